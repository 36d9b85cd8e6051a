#include "special_registers.h"

namespace engine {
namespace {

template <uint32_t Dim3::* axis>
uint64_t thread_index(const Warp& warp, unsigned lane) {
    return position_in(warp.block.grid.launch.block, warp.thread(lane)).*axis;
}
template <uint32_t Dim3::* axis>
uint64_t block_index(const Warp& warp, unsigned) {
    return warp.block.position.*axis;
}
template <Dim3 Launch::* extents, uint32_t Dim3::* axis>
uint64_t extent(const Warp& warp, unsigned) {
    return warp.block.grid.launch.*extents.*axis;
}
template <uint64_t value>
uint64_t constant(const Warp&, unsigned) {
    return value;
}

template <unsigned relations>
uint64_t lane_mask(const Warp&, unsigned lane) {
    const Mask below = bit(lane) - 1;
    return (relations & LESS ? below : 0) | (relations & EQUAL ? bit(lane) : 0) |
           (relations & GREATER ? ~below << 1 : 0);
}

uint64_t dynamic_shared(const Warp& warp, unsigned) { return warp.block.grid.launch.dynamic_shared_bytes; }
uint64_t total_shared(const Warp& warp, unsigned) {
    return round_up(warp.block.grid.kernel.static_shared_bytes + dynamic_shared(warp, 0), 128);
}

constexpr uint64_t RESERVED = slot_address(RESERVED_SLOT);

}  // namespace

const SpecialRegister SPECIAL_REGISTERS[] = {
    {"%tid.x", thread_index<&Dim3::x>},
    {"%tid.y", thread_index<&Dim3::y>},
    {"%tid.z", thread_index<&Dim3::z>},
    {"%ctaid.x", block_index<&Dim3::x>, true},
    {"%ctaid.y", block_index<&Dim3::y>, true},
    {"%ctaid.z", block_index<&Dim3::z>, true},
    {"%ntid.x", extent<&Launch::block, &Dim3::x>},
    {"%ntid.y", extent<&Launch::block, &Dim3::y>},
    {"%ntid.z", extent<&Launch::block, &Dim3::z>},
    {"%nctaid.x", extent<&Launch::grid, &Dim3::x>},
    {"%nctaid.y", extent<&Launch::grid, &Dim3::y>},
    {"%nctaid.z", extent<&Launch::grid, &Dim3::z>},
    {"%laneid", [](const Warp&, unsigned lane) -> uint64_t { return lane; }},
    {"%warpid", [](const Warp& warp, unsigned) -> uint64_t { return warp.index; }},
    {"%nwarpid", constant<64>},
    {"%smid", [](const Warp& warp, unsigned) -> uint64_t { return warp.block.index % MULTIPROCESSORS; }, true},
    {"%nsmid", constant<MULTIPROCESSORS>},
    {"%lanemask_eq", lane_mask<EQUAL>},
    {"%lanemask_lt", lane_mask<LESS>},
    {"%lanemask_le", lane_mask<LESS | EQUAL>},
    {"%lanemask_gt", lane_mask<GREATER>},
    {"%lanemask_ge", lane_mask<GREATER | EQUAL>},
    {"%dynamic_smem_size", dynamic_shared},
    {"%total_smem_size", total_shared},
    {"%envreg1", [](const Warp& warp, unsigned) { return warp.block.grid.workspace >> 32; }},
    {"%envreg2", [](const Warp& warp, unsigned) { return warp.block.grid.workspace & low_bits(32); }},
    {"%reserved_smem_offset_begin", constant<RESERVED>},
    {"%reserved_smem_offset_0", constant<RESERVED>},
    {"%reserved_smem_offset_1", constant<RESERVED>},
    {"%reserved_smem_offset_end", constant<RESERVED + RESERVED_SHARED_BYTES>},
    {"%reserved_smem_offset_cap", constant<RESERVED_SHARED_BYTES>},
};

std::optional<unsigned> find_special_register(std::string_view name) {
    for (unsigned index = 0; index < std::size(SPECIAL_REGISTERS); ++index)
        if (SPECIAL_REGISTERS[index].name == name) return index;
    return std::nullopt;
}

}  // namespace engine
