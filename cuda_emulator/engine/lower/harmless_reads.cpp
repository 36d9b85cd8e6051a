#include "harmless_reads.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace engine {
namespace {

using ptx::Operand;
using ptx::Statement;

constexpr size_t FURTHEST = 1024;  // Statements that are searched after a load.

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

bool has(const Statement& statement, std::string_view text) { return statement.opcode.find(text) != std::string::npos; }

class Finder {
public:
    explicit Finder(const ptx::Function& function)
        : statements_(function.statements), labels_(function.labels), writers_(function.registers) {
        for (const Statement& statement : statements_)
            if (!statement.operands.empty() && statement.operands[0].kind == Operand::REGISTER)
                writers_[statement.operands[0].value].push_back(&statement);
    }

    bool is_harmless(size_t at) const {
        const Statement& load = statements_[at];
        const bool is_plain =
            load.name() == "ld" && !has(load, ".volatile") && !has(load, ".acquire") && !has(load, ".relaxed");
        const std::optional<Place> place =
            is_plain && !has(load, ".global") && !has(load, ".param") ? place_of(load) : std::nullopt;
        if (!place) return false;
        // The compiler moves a read out of its `if` only where the address is fixed, and so known to be valid.
        const bool is_fixed = std::get<Operand::Kind>(*place) != Operand::REGISTER;
        return (is_fixed && !is_surely_used(at)) || precedes_retry(at, *place);
    }

private:
    using Registers = std::set<uint64_t>;
    using Place = std::tuple<Operand::Kind, uint64_t, std::string_view, uint64_t>;  // A base, and an offset.

    std::optional<Place> place_of(const Statement& access) const {
        const auto address = std::find_if(access.operands.begin(), access.operands.end(),
                                          [](const Operand& each) { return each.kind == Operand::ADDRESS; });
        if (address == access.operands.end() || address->parts.size() != 1) return std::nullopt;
        const Operand* base = &address->parts[0];
        uint64_t offset = base->offset;
        for (unsigned hops = 0; hops < 4 && base->kind == Operand::REGISTER && writers_[base->value].size() == 1;
             ++hops) {
            const Statement& writer = *writers_[base->value][0];
            const std::vector<Operand>& operands = writer.operands;
            const bool adds_constant =
                writer.name() == "add" && operands.size() == 3 && operands[2].kind == Operand::INTEGER;
            if (!adds_constant && !(writer.name() == "mov" && operands.size() == 2)) break;
            base = &operands[1];
            offset += base->offset + (adds_constant ? operands[2].value : 0);
        }
        return Place{base->kind, base->value, base->name, offset};
    }

    // Whether the value has an effect on every path, whatever any select or `&&` chooses.
    bool is_surely_used(size_t load) const {
        std::vector<std::pair<size_t, Registers>> paths{{load + 1, {}}};
        set_results(statements_[load], paths[0].second, true);
        std::map<size_t, Registers> seen;  // At the targets of branches.
        for (size_t steps = 0; !paths.empty(); ++steps) {
            auto& [at, dependent] = paths.back();
            const Statement& statement = statements_[at++];
            if (has_effect(statement, dependent)) {
                paths.pop_back();
                continue;
            }
            if (steps == FURTHEST || is_one_of(statement.name(), {"brx", "ret", "exit", "trap"})) return false;
            if (statement.name() != "bra") continue;
            if (statement.operands.empty() || statement.operands[0].kind != Operand::LABEL) return false;
            const size_t target = labels_[statement.operands[0].value];
            const Registers now = dependent;
            if (!statement.guard) paths.pop_back();
            const auto [before, is_new] = seen.emplace(target, now);
            if (is_new || !std::includes(now.begin(), now.end(), before->second.begin(), before->second.end()))
                paths.emplace_back(target, before->second = now);
        }
        return true;
    }

    // If it has none, `dependent` is brought up to date.
    static bool has_effect(const Statement& statement, Registers& dependent) {
        const std::string_view name = statement.name();
        if (statement.guard && dependent.count(statement.guard->value)) return true;
        bool depends = false;
        const auto consider = [&](const Operand& leaf) {
            depends |= leaf.kind == Operand::REGISTER && dependent.count(leaf.value);
        };
        for (size_t i = name == "selp" ? 3 : 0; i < statement.operands.size(); ++i)
            if (i || statement.operands[i].kind == Operand::ADDRESS) ptx::each_leaf(statement.operands[i], consider);
        if (statement.guard || (is_one_of(name, {"and", "or"}) && has(statement, ".pred"))) depends = false;
        if (depends && is_one_of(name, {"st", "atom", "red", "shfl", "vote", "match", "redux"})) return true;
        set_results(statement, dependent, depends);
        return false;
    }

    static void set_results(const Statement& statement, Registers& dependent, bool depends) {
        if (statement.operands.empty() || statement.operands[0].kind == Operand::ADDRESS) return;
        ptx::each_leaf(statement.operands[0], [&](const Operand& leaf) {
            if (leaf.kind != Operand::REGISTER) return;
            if (depends) dependent.insert(leaf.value);
            else dependent.erase(leaf.value);
        });
    }

    // A first guess for atomicCAS, or a look at whether atomicMax is needed: the atomic puts a stale value right.
    bool precedes_retry(size_t load, const Place& place) const {
        for (size_t at = load + 1; at < std::min(load + FURTHEST, statements_.size()); ++at) {
            const Statement& statement = statements_[at];
            const std::string_view name = statement.name();
            if (name == "bar" || name == "barrier") return false;
            if ((name == "atom" || name == "red") &&
                (has(statement, ".cas") || has(statement, ".min") || has(statement, ".max")) &&
                place_of(statement) == place)
                return true;
        }
        return false;
    }

    const std::vector<Statement>& statements_;
    const std::vector<size_t>& labels_;
    std::vector<std::vector<const Statement*>> writers_;  // Of each register.
};

}  // namespace

std::vector<bool> find_harmless_reads(const ptx::Function& function) {
    const Finder finder(function);
    std::vector<bool> harmless(function.statements.size());
    for (size_t at = 0; at < harmless.size(); ++at) harmless[at] = finder.is_harmless(at);
    return harmless;
}

}  // namespace engine
