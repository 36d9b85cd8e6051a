// The names that a function declares, block by block.
#pragma once

#include <unordered_map>

#include "syntax.h"

namespace engine::ptx {

class Scopes {
public:
    uint32_t current() const { return current_; }
    void open();
    void close() { current_ = scopes_[current_].parent; }

    void declare(std::string_view name, Operand meaning, uint32_t line);
    void declare_register(std::string_view name, uint32_t line) {
        declare(name, {Operand::REGISTER, registers_++}, line);
    }
    void declare_registers(std::string_view prefix, uint64_t count) {
        scopes_[current_].ranges[prefix] = count;
    }  // %r<9>

    // Replaces these names in the statements. Labels may follow their uses, so this comes last.
    void resolve(Function& function);

private:
    struct Scope {
        uint32_t parent = 0;
        std::unordered_map<std::string_view, Operand> names;
        std::unordered_map<std::string_view, uint64_t> ranges;
    };
    const Operand* find(std::string_view name, uint32_t scope);
    void resolve(Operand& operand, uint32_t scope);

    std::vector<Scope> scopes_{1};
    uint32_t current_ = 0, registers_ = 0;
    size_t copied_labels_ = 0;
};

}  // namespace engine::ptx
