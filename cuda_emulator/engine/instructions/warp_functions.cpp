// Shuffles, votes, matches and reductions. The lanes of a mask may wait at different instructions.
#include <algorithm>

#include "lanewise.h"

namespace engine {
namespace {

template <class T>
Row values_of(Warp& warp, Mask group, unsigned operand) {
    Row values;
    values.fill(POISON);
    for (unsigned lane : Lanes{group}) values[lane] = from_bits<T>(warp.operand_of(lane, operand));
    return values;
}

Mask lanes_with(const Row& values, Mask group, uint64_t value) {
    Mask found = 0;
    for (unsigned lane : Lanes{group}) found |= Mask{values[lane] == value} << lane;
    return found;
}

enum class Shuffle { UP, DOWN, BUTTERFLY, INDEX };

template <Shuffle kind>
void shuffle(Warp& warp, Mask group) {
    const Row values = values_of<uint32_t>(warp, group, 2);
    for (unsigned lane : Lanes{group}) {
        const int own = int(lane), given = warp.operand_of(lane, 3) & 31;
        const uint64_t bounds = warp.operand_of(lane, 4);
        const int segment = bounds >> 8 & 31, limit = (own & segment) | (bounds & 31 & ~segment);
        const int source = kind == Shuffle::UP          ? own - given
                           : kind == Shuffle::DOWN      ? own + given
                           : kind == Shuffle::BUTTERFLY ? own ^ given
                                                        : (own & segment) | (given & ~segment);
        const bool in_range = kind == Shuffle::UP ? source >= limit : source <= limit;
        warp.operand_of(lane, 1) = in_range;
        warp.operand_of(lane, 0) = values[in_range ? source : own];
    }
}

uint64_t all(Mask yes, Mask group) { return yes == group; }
uint64_t any(Mask yes, Mask) { return yes != 0; }
uint64_t uniform(Mask yes, Mask group) { return yes == 0 || yes == group; }
uint64_t ballot(Mask yes, Mask) { return yes; }

template <uint64_t (*outcome)(Mask, Mask)>
void vote(Warp& warp, Mask group) {
    const uint64_t result = outcome(lanes_with(values_of<bool>(warp, group, 1), group, 1), group);
    for (unsigned lane : Lanes{group}) warp.operand_of(lane, 0) = result;
}

template <class T>
void match_any(Warp& warp, Mask group) {
    const Row values = values_of<T>(warp, group, 1);
    for (unsigned lane : Lanes{group}) warp.operand_of(lane, 0) = lanes_with(values, group, values[lane]);
}

template <class T>
void match_all(Warp& warp, Mask group) {
    const Row values = values_of<T>(warp, group, 2);
    const bool same = lanes_with(values, group, values[lowest_bit(group)]) == group;
    for (unsigned lane : Lanes{group}) {
        warp.operand_of(lane, 1) = same;
        warp.operand_of(lane, 0) = same ? group : 0;
    }
}

struct Least {
    template <class T> T operator()(T a, T b) const { return std::min(a, b); }
};
struct Greatest {
    template <class T> T operator()(T a, T b) const { return std::max(a, b); }
};

template <class T, class Combine>
void reduce(Warp& warp, Mask group) {
    T result = T(warp.operand_of(lowest_bit(group), 1));
    for (unsigned lane : Lanes{group & (group - 1)}) result = Combine()(result, T(warp.operand_of(lane, 1)));
    for (unsigned lane : Lanes{group}) warp.operand_of(lane, 0) = to_bits(result);
}

void only_wait(Warp&, Mask) {}

template <Warp::Collective finish, unsigned mask_operand>
void gather(Warp& warp, const Instruction& instruction, Mask lanes) {
    warp.gather(lanes, instruction.operands[mask_operand], finish);
}

void active_mask(Warp& warp, const Instruction& instruction, Mask lanes) {
    fill_lanes(warp.row(instruction.operands[0]), lanes, [=](unsigned) { return lanes; });
}

}  // namespace

void add_warp_functions(Table& table) {
    table.add("shfl.up.b32", "Diiii", gather<shuffle<Shuffle::UP>, 5>, ".sync");
    table.add("shfl.down.b32", "Diiii", gather<shuffle<Shuffle::DOWN>, 5>, ".sync");
    table.add("shfl.bfly.b32", "Diiii", gather<shuffle<Shuffle::BUTTERFLY>, 5>, ".sync");
    table.add("shfl.idx.b32", "Diiii", gather<shuffle<Shuffle::INDEX>, 5>, ".sync");
    table.add("vote.all.pred", "dii", gather<vote<all>, 2>, ".sync");
    table.add("vote.any.pred", "dii", gather<vote<any>, 2>, ".sync");
    table.add("vote.uni.pred", "dii", gather<vote<uniform>, 2>, ".sync");
    table.add("vote.ballot.b32", "dii", gather<vote<ballot>, 2>, ".sync");
    table.add("match.any.b32", "dii", gather<match_any<uint32_t>, 2>, ".sync");
    table.add("match.any.b64", "dli", gather<match_any<uint64_t>, 2>, ".sync");
    table.add("match.all.b32", "Dii", gather<match_all<uint32_t>, 3>, ".sync");
    table.add("match.all.b64", "Dli", gather<match_all<uint64_t>, 3>, ".sync");
    table.add("redux.add.s32", "dii", gather<reduce<uint32_t, std::plus<>>, 2>, ".sync");
    table.add("redux.add.u32", "dii", gather<reduce<uint32_t, std::plus<>>, 2>, ".sync");
    table.add("redux.min.s32", "dii", gather<reduce<int32_t, Least>, 2>, ".sync");
    table.add("redux.min.u32", "dii", gather<reduce<uint32_t, Least>, 2>, ".sync");
    table.add("redux.max.s32", "dii", gather<reduce<int32_t, Greatest>, 2>, ".sync");
    table.add("redux.max.u32", "dii", gather<reduce<uint32_t, Greatest>, 2>, ".sync");
    table.add("redux.and.b32", "dii", gather<reduce<uint32_t, std::bit_and<>>, 2>, ".sync");
    table.add("redux.or.b32", "dii", gather<reduce<uint32_t, std::bit_or<>>, 2>, ".sync");
    table.add("redux.xor.b32", "dii", gather<reduce<uint32_t, std::bit_xor<>>, 2>, ".sync");
    table.add("bar.warp.sync", "i", gather<only_wait, 0>);
    table.add("activemask.b32", "d", active_mask);
}

}  // namespace engine
