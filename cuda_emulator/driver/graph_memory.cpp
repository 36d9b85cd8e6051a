// Memory that a graph allocates. Its address is fixed when the node is made, and is valid from node to free.
#include <algorithm>

#include "device.h"
#include "graph.h"
#include "memory.h"

namespace driver {
namespace {

uint64_t used = 0, most_used = 0, reserved = 0, most_reserved = 0;

// Listed for as long as a node has it, or a launch has left it allocated.
struct Listing {
    AllocationPtr allocation;
    ~Listing() {
        if (!allocation) return;
        allocation->has_node = false;
        if (!allocation->is_live) unlist(*allocation);
    }
};

}  // namespace

Operation graph_allocation(const CUmemPoolProps& properties, uint64_t size) {
    require(size, "the size is 0");
    if (properties.allocType != CU_MEM_ALLOCATION_TYPE_PINNED || !is_device(properties.location))
        refuse("host or managed memory that a graph allocates");
    auto listing = std::make_shared<Listing>();
    listing->allocation = allocate(size, Allocation::DEVICE, Allocation::GRAPH);
    listing->allocation->name = "graph's buffer";
    listing->allocation->has_node = true;
    Operation operation(CU_GRAPH_NODE_TYPE_MEM_ALLOC);
    operation.memory = AllocationPtr(listing, listing->allocation.get());
    operation.parameters.alloc = {properties, nullptr, 0, size, operation.memory->address};
    return operation;
}

Operation graph_free(CUdeviceptr address) {
    Operation operation(CU_GRAPH_NODE_TYPE_MEM_FREE);
    operation.memory = allocation_at(address);
    require(operation.memory->origin == Allocation::GRAPH, "a graph can free only memory that a graph allocates");
    operation.parameters.free.dptr = address;
    return operation;
}

void allocate_graph_memory(Allocation& allocation) {
    if (allocation.is_live) return;
    allocation.show_to_kernels();
    most_used = std::max(most_used, used += allocation.size);
    most_reserved = std::max(most_reserved, reserved = std::max(reserved, used));
}

void free_graph_memory(Allocation& allocation) {
    if (allocation.is_live) used -= allocation.size;
    allocation.hide_from_kernels();
    if (!allocation.has_node) unlist(allocation);
}

DRIVER_FUNCTION(cuDeviceGraphMemTrim, 11040, (CUdevice device)) {
    check_device(device);
    reserved = used;
}

DRIVER_FUNCTION(cuDeviceGetGraphMemAttribute, 11040, (CUdevice device, CUgraphMem_attribute attribute, void* place)) {
    check_device(device);
    uint64_t& value = at(static_cast<uint64_t*>(place));
    switch (attribute) {
        case CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT: value = used; break;
        case CU_GRAPH_MEM_ATTR_USED_MEM_HIGH: value = most_used; break;
        case CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT: value = reserved; break;
        case CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH: value = most_reserved; break;
        default: fail(CUDA_ERROR_INVALID_VALUE, "there is no such attribute");
    }
}

DRIVER_FUNCTION(cuDeviceSetGraphMemAttribute, 11040, (CUdevice device, CUgraphMem_attribute attribute, void* place)) {
    check_device(device);
    require(!at(static_cast<uint64_t*>(place)), "a high-water mark can only be reset, with 0");
    if (attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH) most_used = used;
    else if (attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH) most_reserved = reserved;
    else fail(CUDA_ERROR_INVALID_VALUE, "this attribute cannot be set");
}

}  // namespace driver
