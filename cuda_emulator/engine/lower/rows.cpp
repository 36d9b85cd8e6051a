// PTX has a register for each value. Sharing rows among them keeps a block's frames in the host's cache.
#include "lowering.h"

namespace engine {
namespace {

// Calls `visit(register, is_written)`, for those that are read first.
template <class Visit>
void each_register(Instruction& instruction, const Visit& visit) {
    const auto consider = [&](Register& each, bool written) {
        if (each.bank == Register::FRAME && each.row >= FIRST_FREE_ROW) visit(each, written);
    };
    consider(instruction.guard, false);
    for (const bool written : {false, true})
        for (unsigned i = 0; i < instruction.operands.size(); ++i)
            if (bool(instruction.written & bit(i)) == written) consider(instruction.operands[i], written);
}

struct Life {
    const Instruction *stretch = nullptr, *last = nullptr;  // A stretch runs from one label to the next.
    bool brief = false;                                     // It is set, and then used, in one stretch.
    uint32_t row = 0;
};

}  // namespace

uint32_t share_rows(Instruction* first, Instruction* end, uint32_t rows, const std::vector<bool>& labelled) {
    std::vector<Life> lives(rows);
    const Instruction* stretch = first;
    for (Instruction* at = first; at != end; ++at) {
        if (labelled[at - first]) stretch = at;
        each_register(*at, [&](Register each, bool written) {
            Life& life = lives[each.row];
            life.brief = life.stretch ? life.brief && life.stretch == stretch : written && !at->guarded;
            life.stretch = stretch;
            life.last = at;
        });
    }

    uint32_t used = FIRST_FREE_ROW;
    std::vector<uint32_t> spare, ended;
    for (Instruction* at = first; at != end; ++at) {
        each_register(*at, [&](Register& each, bool) {
            Life& life = lives[each.row];
            if (!life.row && life.brief && !spare.empty()) {
                life.row = spare.back();
                spare.pop_back();
            }
            if (!life.row) life.row = used++;
            if (life.brief && life.last == at) {
                ended.push_back(life.row);
                life.last = nullptr;
            }
            each.row = life.row;
        });
        spare.insert(spare.end(), ended.begin(), ended.end());
        ended.clear();
    }
    return used;
}

}  // namespace engine
