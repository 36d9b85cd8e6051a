// Makes a handler, and its line in the table, from a function of one lane's values.
#pragma once

#include <utility>

#include "../execute/machine.h"
#include "table.h"

namespace engine {

// Sets `result[lane] = value(lane)`. A whole warp takes a loop that compilers vectorise.
template <class Value>
void fill_lanes(uint64_t* result, Mask lanes, const Value& value) {
    if (lanes == ALL_LANES) {
        Row values;
        for (unsigned lane = 0; lane < WARP_SIZE; ++lane) values[lane] = value(lane);
        std::memcpy(result, values.data(), sizeof values);
    } else {
        for (unsigned lane : Lanes{lanes}) result[lane] = value(lane);
    }
}

template <class... Sources, class Function, size_t... index>
void map_lanes(Warp& warp, const Instruction& instruction, Mask lanes, const Function& function,
               std::index_sequence<index...>) {
    const uint64_t* const sources[] = {warp.row(instruction.operands[1 + index])...};
    fill_lanes(warp.row(instruction.operands[0]), lanes,
               [&](unsigned lane) { return to_bits(function(from_bits<Sources>(sources[index][lane])...)); });
}

// The first operand gets `function` of the others, read as `Sources`.
template <class... Sources, class Function>
void map_lanes(Warp& warp, const Instruction& instruction, Mask lanes, const Function& function) {
    map_lanes<Sources...>(warp, instruction, lanes, function, std::index_sequence_for<Sources...>());
}

template <class T>
constexpr char LETTER = std::is_floating_point_v<T> ? (sizeof(T) == 8 ? 'F' : 'f') : (sizeof(T) == 8 ? 'l' : 'i');

inline char letter_of(const NumberType& type) {
    return &type == &F64 ? 'F' : &type == &F32 ? 'f' : type.bits == 64 ? 'l' : 'i';
}

template <class T>
constexpr unsigned WIDTH = 8 * sizeof(T);

// ".s32" for int32_t, or ".b32" if `kind` is 'b'.
template <class T>
std::string suffix(char kind = std::is_floating_point_v<T> ? 'f'
                               : std::is_signed_v<T>       ? 's'
                                                           : 'u') {
    return std::string{'.', kind} + std::to_string(WIDTH<T>);
}

template <auto function>
struct Lanewise;

template <class Result, class... Sources, Result (*function)(Sources...)>
struct Lanewise<function> {
    static void run(Warp& warp, const Instruction& instruction, Mask lanes) {
        map_lanes<Sources...>(warp, instruction, lanes, [](Sources... values) { return function(values...); });
    }
    static std::string operands() { return {'d', LETTER<Sources>...}; }
};

template <auto function>
Form& add_lanewise(Table& table, const std::string& opcode, std::string options = "") {
    return table.add(opcode, Lanewise<function>::operands(), Lanewise<function>::run, std::move(options));
}

}  // namespace engine
