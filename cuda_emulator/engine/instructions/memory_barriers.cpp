// mbarrier: a barrier that lives in eight bytes of shared memory, on which cuda::barrier is built.
#include "../execute/addresses.h"
#include "../execute/faults.h"
#include "table.h"

namespace engine {
namespace {

constexpr uint32_t MOST_ARRIVALS = (1 << 20) - 1, VALID = 0x2B5;

struct State {
    uint64_t pending : 20, expected : 20, mark : 23, phase : 1;
};
static_assert(sizeof(State) == 8);

// `step` gets the state and the operand after the address, and returns the result.
template <uint64_t (*step)(Warp&, unsigned lane, State&, uint64_t), uint64_t absent_operand = 0>
void run(Warp& warp, const Instruction& instruction, Mask lanes) {
    const Register* operands = &instruction.operands[instruction.written];
    Pointers pointers;
    const Mask shared = locate(warp, lanes, warp.row(operands[0]), instruction.offsets[0],
                               {instruction.mode.space, 8, Use::UPDATE}, pointers);
    if (shared != lanes)
        fail(warp, lowest_bit(lanes & ~shared), Fault::ILLEGAL_ADDRESS, "An mbarrier is not in shared memory");
    for (unsigned lane : Lanes{lanes}) {
        State state = from_bits<State>(as_atomic<uint64_t>(pointers[lane]));
        const uint64_t result = step(warp, lane, state, absent_operand ? absent_operand : warp.row(operands[1])[lane]);
        std::memcpy(pointers[lane], &state, sizeof state);
        if (instruction.written) warp.row(instruction.operands[0])[lane] = result;
    }
}

void check_valid(Warp& warp, unsigned lane, State state) {
    if (state.mark != VALID) fail(warp, lane, Fault::UNDEFINED, "An mbarrier is used before it is initialised");
}

uint64_t initialise(Warp& warp, unsigned lane, State& state, uint64_t operand) {
    const auto count = uint32_t(operand);
    if (count > MOST_ARRIVALS)
        fail(warp, lane, Fault::UNDEFINED, "An mbarrier cannot expect " + counted(count, "arrival"));
    state = {count, count, VALID, 0};
    return 0;
}

uint64_t invalidate(Warp&, unsigned, State& state, uint64_t) { return state.mark = 0; }

template <bool drops>
uint64_t arrive(Warp& warp, unsigned lane, State& state, uint64_t operand) {
    check_valid(warp, lane, state);
    const auto count = uint32_t(operand);
    if (count > state.pending) fail(warp, lane, Fault::UNDEFINED, "An mbarrier gets more arrivals than it expects");
    release(warp);
    const uint64_t token = to_bits(state);
    if (drops) state.expected -= count;
    state.pending -= count;
    if (!state.pending) state = {state.expected, state.expected, VALID, !state.phase};
    return token;
}

// The thread's copies are complete already, so the barrier need not wait for them.
uint64_t follow_copies(Warp& warp, unsigned lane, State& state, uint64_t) {
    check_valid(warp, lane, state);
    release(warp);
    return 0;
}

template <bool by_parity>
uint64_t test(Warp& warp, unsigned lane, State& state, uint64_t operand) {
    check_valid(warp, lane, state);
    const bool complete = state.phase != (by_parity ? operand & 1 : from_bits<State>(operand).phase);
    if (complete) acquire(warp);
    else warp.note_poll();
    return complete;
}

}  // namespace

void add_memory_barriers(Table& table) {
    const auto add = [&](const std::string& name, const char* operands, Handler handler) {
        table.add(name + ".b64", operands, handler, ".shared.shared::cta.acquire.release.cta");
    };
    add("mbarrier.init", "ai", run<initialise>);
    add("mbarrier.inval", "a", run<invalidate>);
    add("mbarrier.arrive", "da", run<arrive<false>, 1>);
    add("mbarrier.arrive.noComplete", "dai", run<arrive<false>>);
    add("mbarrier.arrive_drop", "da", run<arrive<true>, 1>);
    add("mbarrier.arrive_drop.noComplete", "dai", run<arrive<true>>);
    add("mbarrier.test_wait", "dal", run<test<false>>);
    add("mbarrier.test_wait.parity", "dai", run<test<true>>);
    add("cp.async.mbarrier.arrive", "a", run<follow_copies>);
    add("cp.async.mbarrier.arrive.noinc", "a", run<arrive<false>, 1>);
}

}  // namespace engine
