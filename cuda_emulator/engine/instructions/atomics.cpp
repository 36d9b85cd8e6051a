// atom and red. Blocks run on several cores, so these are the host's atomics.
#include <algorithm>

#include "../execute/addresses.h"
#include "float_rules.h"
#include "lanewise.h"

namespace engine {
namespace {

// Each gives the new value of a place from its old one.
struct Sources {
    uint64_t old, first, second;
    const NumberType& type;
    bool shared;
};

bool first_is_less(const Sources& in) {
    const uint64_t flip = in.type.kind == NumberType::SIGNED ? in.type.sign_bit() : 0;
    return (in.first ^ flip) < (in.old ^ flip);
}

uint64_t sum(const Sources& in) { return in.old + in.first; }
uint64_t both(const Sources& in) { return in.old & in.first; }
uint64_t either(const Sources& in) { return in.old | in.first; }
uint64_t differing(const Sources& in) { return in.old ^ in.first; }
uint64_t exchange(const Sources& in) { return in.first; }
uint64_t exchange_if_equal(const Sources& in) { return in.old == in.first ? in.second : in.old; }
uint64_t increment(const Sources& in) { return in.old >= in.first ? 0 : in.old + 1; }
uint64_t decrement(const Sources& in) { return in.old == 0 || in.old > in.first ? in.first : in.old - 1; }
uint64_t minimum(const Sources& in) { return first_is_less(in) ? in.first : in.old; }
uint64_t maximum(const Sources& in) { return first_is_less(in) ? in.old : in.first; }

uint64_t float_sum(const Sources& in) {
    const bool flush = &in.type == &F32 && !in.shared;  // Only global memory has its own adders, which do so.
    uint64_t bits = 0;
    for (unsigned part = 0; part < in.type.count; ++part) {
        // A double has over twice the digits of the narrower types, so rounding twice does no harm.
        const double total = read_float(in.type, in.old, part, flush) + read_float(in.type, in.first, part, flush);
        bits |= write_float(in.type, total, Rounding::NEAREST, flush) << part * in.type.bits;
    }
    return bits;
}

using Operation = uint64_t (*)(const Sources&);

template <class T>
void update(Warp& warp, const Instruction& instruction, Mask lanes, Operation operation) {
    const Mode& mode = instruction.mode;
    const bool returns = instruction.written;
    const Register* operands = &instruction.operands[returns];
    Pointers pointers;
    const Mask shared = locate(warp, lanes, warp.row(operands[0]), instruction.offsets[0],
                               {mode.space, sizeof(T), Use::UPDATE}, pointers);
    const uint64_t *firsts = warp.row(operands[1]), *seconds = warp.row(operands[2]);
    uint64_t* results = returns ? warp.row(instruction.operands[0]) : warp.frame_row(SINK_ROW);
    bool any_unchanged = false;
    for (unsigned lane : Lanes{lanes}) {
        std::atomic<T>& place = as_atomic<T>(pointers[lane]);
        const bool is_shared = shared & bit(lane);
        T old = place.load(std::memory_order_relaxed), updated;
        do updated = T(operation({old, T(firsts[lane]), T(seconds[lane]), *mode.to, is_shared}));
        while (!is_shared && !place.compare_exchange_weak(old, updated));
        if (is_shared) place.store(updated, std::memory_order_relaxed);  // One core runs the whole block.
        any_unchanged |= old == updated;
        results[lane] = old;
    }
    acquire(warp);
    if (shared) warp.block.races.write(warp, shared, pointers, sizeof(T), true, 0);
    if (mode.releases) release(warp);
    if (returns && any_unchanged) warp.note_poll();
}

template <Operation operation>
void run(Warp& warp, const Instruction& instruction, Mask lanes) {
    const unsigned size = instruction.mode.access_bytes;
    (size == 2   ? update<uint16_t>
     : size == 4 ? update<uint32_t>
                 : update<uint64_t>)(warp, instruction, lanes, operation);
}

}  // namespace

void add_atomics(Table& table) {
    const auto add = [&](const std::string& name, const NumberType* type, Handler handler, unsigned sources = 1) {
        Mode mode{type};
        mode.access_bytes = uint8_t(type->bits * type->count / 8);
        const std::string operands = "a" + std::string(sources, letter_of(*type));
        table.add("atom" + name, "d" + operands, handler, SPACES + ORDERS).mode = mode;
        table.add("red" + name, operands, handler, SPACES + ORDERS).mode = mode;
    };
    for (const NumberType* type : {&U32, &S32, &U64, &S64}) {
        const std::string name(type->name);
        add(".add" + name, type, run<sum>);
        add(".min" + name, type, run<minimum>);
        add(".max" + name, type, run<maximum>);
    }
    for (const NumberType* type : {&U32, &U64}) {
        const std::string name = ".b" + std::to_string(type->bits);
        add(".and" + name, type, run<both>);
        add(".or" + name, type, run<either>);
        add(".xor" + name, type, run<differing>);
        add(".exch" + name, type, run<exchange>);
        add(".cas" + name, type, run<exchange_if_equal>, 2);
    }
    add(".cas.b16", &U16, run<exchange_if_equal>, 2);
    add(".inc.u32", &U32, run<increment>);
    add(".dec.u32", &U32, run<decrement>);
    add(".add.f32", &F32, run<float_sum>);
    add(".add.f64", &F64, run<float_sum>);
    for (const NumberType* type : HALF_TYPES) add(".add.noftz" + std::string(type->name), type, run<float_sum>);
}

}  // namespace engine
