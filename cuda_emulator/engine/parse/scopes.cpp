#include "scopes.h"

#include <charconv>

#include "lexer.h"

namespace engine::ptx {

void Scopes::open() {
    scopes_.emplace_back().parent = current_;
    current_ = uint32_t(scopes_.size() - 1);
}

void Scopes::declare(std::string_view name, Operand meaning, uint32_t line) {
    if (!scopes_[current_].names.emplace(name, std::move(meaning)).second)
        reject(line, quoted(name) + " is declared twice");
}

const Operand* Scopes::find(std::string_view name, uint32_t index) {
    const size_t digits = name.find_last_not_of("0123456789") + 1;
    uint64_t number = 0;
    const bool numbered = std::from_chars(name.data() + digits, name.data() + name.size(), number).ec == std::errc();
    for (;; index = scopes_[index].parent) {
        Scope& scope = scopes_[index];
        if (const auto found = scope.names.find(name); found != scope.names.end()) return &found->second;
        // A register of a range exists from its first use, so a large range costs nothing.
        const auto range = scope.ranges.find(name.substr(0, digits));
        if (numbered && range != scope.ranges.end() && number < range->second)
            return &(scope.names[name] = {Operand::REGISTER, registers_++});
        if (index == 0) return nullptr;
    }
}

void Scopes::resolve(Operand& operand, uint32_t scope) {
    const Operand* meaning = operand.kind == Operand::NAME ? find(operand.name, scope) : nullptr;
    if (!meaning) return;
    operand.kind = meaning->kind;
    operand.value = meaning->value;
    operand.parts = meaning->parts;
    copied_labels_ += operand.parts.size();
    for (Operand& label : operand.parts)
        if (const Operand* target = find(label.name, scope); target && target->kind == Operand::LABEL) label = *target;
}

void Scopes::resolve(Function& function) {
    for (Statement& statement : function.statements) {
        if (statement.guard) resolve(*statement.guard, statement.scope);
        for (Operand& operand : statement.operands)
            each_leaf(operand, [&](Operand& leaf) { resolve(leaf, statement.scope); });
        if (copied_labels_ > MAX_STATEMENTS)
            reject(statement.line, "branch targets are past the limit of " + std::to_string(MAX_STATEMENTS));
    }
    function.registers = registers_;
}

}  // namespace engine::ptx
