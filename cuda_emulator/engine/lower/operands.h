// Gives the variables of one function their places, and turns its operands into rows.
#pragma once

#include "lowering.h"

namespace engine {

// Thrown for something that may be valid PTX, but is not emulated.
struct Lacking {
    std::string what;
};

class OperandLowering {
public:
    OperandLowering(ModuleLowering& module, uint32_t function, uint32_t registers, Needs& needs);

    // Fills in the operands of `instruction`. What they need is appended to the code first.
    void lower(const ptx::Statement& statement, std::string_view letters, Instruction& instruction);
    Register source(const ptx::Operand& operand, char letter, uint32_t line);
    Register constant(uint64_t value, uint32_t line);
    std::vector<Span> spans(const ptx::Operand& list) const;
    uint32_t rows() const { return rows_; }

private:
    struct Address {
        Register base;
        uint64_t offset;
    };
    void lay_out(Function& function);
    Register destination(const ptx::Operand& operand, uint32_t line) const;
    Address address(const ptx::Operand& operand, uint32_t line);
    uint64_t use(const Symbol& symbol);
    std::optional<Register> special(std::string_view name, uint32_t line);
    Register compute(const std::string& opcode, Register a, Register b, uint32_t line);

    ModuleLowering& module_;
    const size_t unit_;
    const ptx::Function& text_;
    Needs& needs_;
    std::vector<std::optional<Span>> locals_;  // For each variable, this or the next.
    std::vector<Symbol> symbols_;
    uint32_t rows_;
};

// Whether a statement's operands have the shape that a form's letters describe.
bool fits(const std::vector<ptx::Operand>& operands, std::string_view letters);

}  // namespace engine
