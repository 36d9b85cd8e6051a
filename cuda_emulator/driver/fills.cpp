// The cuMemset functions.
#include <cstring>

#include "region.h"
#include "stream.h"

namespace driver {
namespace {

template <class Element>
void fill_elements(std::byte* bytes, uint64_t size, Element value) {
    if (!value) std::memset(bytes, 0, size);
    else for (uint64_t offset = 0; offset < size; offset += sizeof value) std::memcpy(bytes + offset, &value, sizeof value);
}

void fill(CUdeviceptr address, size_t pitch, unsigned value, unsigned element_size, size_t width, size_t height, CUstream handle) {
    auto stream = find_stream(handle);
    if (!width || !height) return;
    Operation operation(CU_GRAPH_NODE_TYPE_MEMSET);
    operation.parameters.memset = {address, pitch, value, element_size, width, height, stream->context().handle<CUcontext>()};
    enqueue(*stream, std::move(operation));
}

// Despite their names, these wait only for memory that the host can see.
void fill_synchronously(CUdeviceptr address, size_t pitch, unsigned value, unsigned element_size, size_t width, size_t height) {
    fill(address, pitch, value, element_size, width, height, nullptr);
    AllocationPtr allocation = allocation_holding(address);
    if (allocation && (allocation->place != Allocation::DEVICE || allocation->synchronizes_copies))
        synchronize(find_stream(nullptr)->frontier());
}

}  // namespace

Task fill_task(const CUDA_MEMSET_NODE_PARAMS_v2& fill) {
    const unsigned element = fill.elementSize, value = fill.value;
    require(element == 1 || element == 2 || element == 4, "the element size must be 1, 2 or 4");
    require(fill.dst % element == 0 && (fill.height <= 1 || fill.pitch % element == 0), "the destination is not aligned to its elements");
    require(fill.width <= SIZE_MAX / element, "the extent is larger than any memory");
    Extent extent{fill.width * element, fill.height, 1};
    Region target("destination", CU_MEMORYTYPE_DEVICE, fill.dst, fill.pitch, 0, extent);
    return {Task::DEVICE, [=] {
        target.check_usable(true);
        for (uint64_t y = 0; y < extent.height; ++y) {
            for (uint64_t x = 0; x < extent.width;) {
                auto [bytes, size] = target.run_at(x, y, 0, extent.width - x);
                if (element == 1) std::memset(bytes, uint8_t(value), size);
                else if (element == 2) fill_elements(bytes, size, uint16_t(value));
                else fill_elements(bytes, size, uint32_t(value));
                x += size;
            }
        }
    }};
}

#define FILLS(bits, Element)                                                                                              \
    DRIVER_FUNCTION(cuMemsetD##bits, 3020, (CUdeviceptr address, Element value, size_t count)) {                          \
        fill_synchronously(address, 0, value, sizeof value, count, 1);                                                    \
    }                                                                                                                     \
    DRIVER_FUNCTION(cuMemsetD##bits##Async, 3020, (CUdeviceptr address, Element value, size_t count, CUstream stream)) {  \
        fill(address, 0, value, sizeof value, count, 1, stream);                                                          \
    }                                                                                                                     \
    DRIVER_FUNCTION(cuMemsetD2D##bits, 3020, (CUdeviceptr address, size_t pitch, Element value, size_t width, size_t height)) { \
        fill_synchronously(address, pitch, value, sizeof value, width, height);                                           \
    }                                                                                                                     \
    DRIVER_FUNCTION(cuMemsetD2D##bits##Async, 3020,                                                                       \
                    (CUdeviceptr address, size_t pitch, Element value, size_t width, size_t height, CUstream stream)) {   \
        fill(address, pitch, value, sizeof value, width, height, stream);                                                 \
    }

FILLS(8, unsigned char)
FILLS(16, unsigned short)
FILLS(32, unsigned int)

}  // namespace driver
