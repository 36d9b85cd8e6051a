#include "images.h"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "device.h"

namespace driver {
namespace {

constexpr uint32_t ELF_MAGIC = 0x464C457F, FATBIN_MAGIC = 0xBA55ED50, FATBIN_WRAPPER_MAGIC = 0x466243B1;
// With line information, the assembler keeps its input in a section of this name, with NULs for line ends.
constexpr std::string_view PTX_SECTION = ".nv_debug_ptx_txt";

struct Bytes {
    const char* data;
    uint64_t size;

    Bytes part(uint64_t start, uint64_t length) const {
        require(start <= size && length <= size - start, "the image is cut off or damaged", CUDA_ERROR_INVALID_IMAGE);
        return {data + start, length};
    }

    template <class T>
    T read(uint64_t start) const {
        T value;
        std::memcpy(&value, part(start, sizeof value).data, sizeof value);
        return value;
    }

    std::string_view text_at(uint64_t start) const {
        const char* first = part(start, 0).data;
        uint64_t length = 0;
        while (length < size - start && first[length]) ++length;
        return {first, length};
    }
};

std::vector<std::string> ptx_in_cubin(Bytes image) {
    const uint64_t table = image.read<uint64_t>(40), stride = image.read<uint16_t>(58);
    auto header = [&](uint64_t index) { return image.part(table + index * stride, 64); };
    auto content = [&](uint64_t index) { return image.part(header(index).read<uint64_t>(24), header(index).read<uint64_t>(32)); };
    const Bytes names = content(image.read<uint16_t>(62));
    std::vector<std::string> units;
    for (unsigned index = 0; index < image.read<uint16_t>(60); ++index) {
        if (names.text_at(header(index).read<uint32_t>(0)).substr(0, PTX_SECTION.size()) != PTX_SECTION) continue;
        std::string& text = units.emplace_back(content(index).data, content(index).size);
        std::replace(text.begin(), text.end(), '\0', '\n');
    }
    return units;
}

std::vector<std::string> ptx_in_fatbin(Bytes image) {
    constexpr uint16_t PTX = 1, CUBIN = 2;
    constexpr uint64_t COMPRESSED = 0x2000 | 0x8000;
    const Bytes entries = image.part(image.read<uint16_t>(6), image.read<uint64_t>(8));
    std::vector<std::string> best;
    uint64_t best_rank = 0;
    for (uint64_t start = 0; start < entries.size;) {
        const Bytes header = entries.part(start, entries.read<uint32_t>(start + 4));
        const Bytes content = entries.part(start + header.size, header.read<uint64_t>(8));
        start += header.size + content.size;
        const uint16_t kind = header.read<uint16_t>(0);
        const uint32_t architecture = header.read<uint32_t>(28);
        const uint64_t rank = 2 * architecture + (kind == PTX);
        if (header.read<uint64_t>(40) & COMPRESSED || architecture > ARCHITECTURE || rank <= best_rank) continue;
        std::vector<std::string> units;
        if (kind == PTX) units.emplace_back(content.text_at(0));
        else if (kind == CUBIN) units = ptx_in_cubin(content);
        if (!units.empty()) best = std::move(units), best_rank = rank;
    }
    return best;
}

}  // namespace

std::vector<std::string> ptx_in(const void* pointer, uint64_t size) {
    Bytes image{&at(static_cast<const char*>(pointer)), size};
    // Text may end before a magic number would.
    uint32_t magic = 0;
    for (unsigned i = 0; i < sizeof magic && i < size && image.data[i]; ++i) magic |= uint32_t(uint8_t(image.data[i])) << 8 * i;
    if (magic == FATBIN_WRAPPER_MAGIC && size == UNKNOWN_SIZE) return ptx_in(image.read<const void*>(8), size);
    if (magic != ELF_MAGIC && magic != FATBIN_MAGIC) return {std::string(image.text_at(0))};
    std::vector<std::string> units = magic == ELF_MAGIC ? ptx_in_cubin(image) : ptx_in_fatbin(image);
    require(!units.empty(),
            magic == ELF_MAGIC
                ? "the emulated device runs PTX, and this cubin holds only machine code. Load the PTX, or compile it again "
                  "for sm_80, either while the emulator is chosen or with -lineinfo, which keeps the PTX in the cubin"
                : "the emulated device runs PTX, and this fatbin holds no uncompressed PTX for compute_80 or older. "
                  "Build it with `-gencode arch=compute_80,code=compute_80 --no-compress`",
            CUDA_ERROR_NO_BINARY_FOR_GPU);
    return units;
}

}  // namespace driver
