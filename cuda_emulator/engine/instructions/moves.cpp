// Copying and choosing registers, packing them, and addresses from one space to another.
#include <algorithm>

#include "lanewise.h"

namespace engine {
namespace {

uint64_t same(uint64_t a) { return a; }
uint64_t select(uint64_t a, uint64_t b, uint64_t predicate) { return b ^ ((a ^ b) & (0 - (predicate & 1))); }
template <class T> uint64_t select_by_sign(uint64_t a, uint64_t b, T sign) { return sign >= 0 ? a : b; }

template <class T> uint64_t join_two(T a, T b) { return uint64_t{b} << WIDTH<T> | a; }
template <class T> uint64_t join_four(T a, T b, T c, T d) { return join_two(c, d) << 2 * WIDTH<T> | join_two(a, b); }

template <class T, unsigned count>
void split(Warp& warp, const Instruction& instruction, Mask lanes) {
    Row whole;
    std::memcpy(whole.data(), warp.row(instruction.operands[count]), sizeof whole);
    for (unsigned part = 0; part < count; ++part)
        fill_lanes(warp.row(instruction.operands[part]), lanes,
                   [&](unsigned lane) { return T(whole[lane] >> part * WIDTH<T>); });
}

template <uint64_t window> uint64_t into_window(uint32_t address) { return window | address; }
uint32_t out_of_window(uint64_t address) { return uint32_t(address); }
template <uint64_t window> bool is_in_window(uint64_t address) { return window_of(address) == window; }

// Constant memory has no window of its own: it is the variables that were declared so.
template <bool constant>
void is_in_device_memory(Warp& warp, const Instruction& instruction, Mask lanes) {
    const std::vector<Variable>& variables = warp.block.grid.code.variables;
    map_lanes<uint64_t>(warp, instruction, lanes, [&](uint64_t address) {
        const auto holds = [&](const Variable& each) { return each.constant && address - each.address < each.size; };
        return window_of(address) != SHARED_WINDOW && window_of(address) != LOCAL_WINDOW &&
               std::any_of(variables.begin(), variables.end(), holds) == constant;
    });
}

template <unsigned shift>
void read_clock(Warp& warp, const Instruction& instruction, Mask lanes) {
    const uint64_t now = device_time();
    fill_lanes(warp.row(instruction.operands[0]), lanes, [&](unsigned) { return now >> shift; });
}

template <class T>
void add_parts(Table& table) {
    const std::string two = "mov.b" + std::to_string(2 * WIDTH<T>), four = "mov.b" + std::to_string(4 * WIDTH<T>);
    table.add(two, "d{ii}", Lanewise<join_two<T>>::run);
    table.add(two, "{dd}l", split<T, 2>);
    if constexpr (sizeof(T) < 4) {
        table.add(four, "d{iiii}", Lanewise<join_four<T>>::run);
        table.add(four, "{dddd}l", split<T, 4>);
    }
}

template <uint64_t window>
void add_window(Table& table, const std::string& space) {
    add_lanewise<into_window<window>>(table, "cvta" + space + ".u64");
    add_lanewise<out_of_window>(table, "cvta.to" + space + ".u64");
    add_lanewise<is_in_window<window>>(table, "isspacep" + space);
}

}  // namespace

void add_moves(Table& table) {
    const std::pair<std::string, char> types[] = {{".b16", 'i'}, {".u16", 'i'}, {".s16", 'i'}, {".b32", 'i'},
                                                  {".u32", 'i'}, {".s32", 'i'}, {".f32", 'f'}, {".b64", 'l'},
                                                  {".u64", 'l'}, {".s64", 'l'}, {".f64", 'F'}};
    for (const auto& [type, letter] : types) {
        table.add("mov" + type, {'d', letter}, Lanewise<same>::run);
        table.add("selp" + type, {'d', letter, letter, 'i'}, Lanewise<select>::run);
        table.add("slct" + type + ".s32", {'d', letter, letter, 'i'}, Lanewise<select_by_sign<int32_t>>::run);
        table.add("slct" + type + ".f32", {'d', letter, letter, 'f'}, Lanewise<select_by_sign<float>>::run);
    }
    add_lanewise<same>(table, "mov.pred");
    add_parts<uint8_t>(table);
    add_parts<uint16_t>(table);
    add_parts<uint32_t>(table);

    add_window<SHARED_WINDOW>(table, ".shared");
    add_window<SHARED_WINDOW>(table, ".shared::cta");
    add_window<LOCAL_WINDOW>(table, ".local");
    add_lanewise<same>(table, "cvta.u64", ".to.global.const.param.param::entry");
    table.add("isspacep.global", "dl", is_in_device_memory<false>);
    table.add("isspacep.const", "dl", is_in_device_memory<true>);
    add_lanewise<is_in_window<PARAMETER_WINDOW>>(table, "isspacep.param");

    // Special registers that change: lowering reads them with an instruction of their own name.
    for (const char* name : {"%clock", "%clock64", "%globaltimer", "%globaltimer_lo"})
        table.add(name, "d", read_clock<0>);
    for (const char* name : {"%clock_hi", "%globaltimer_hi"}) table.add(name, "d", read_clock<32>);
}

}  // namespace engine
