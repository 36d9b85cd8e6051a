#include "operands.h"

#include <algorithm>

#include "../execute/special_registers.h"
#include "../parse/operands.h"

namespace engine {

using ptx::Operand;
using ptx::reject;

namespace {

constexpr size_t MAX_CONSTANTS = 1 << 18;

Register frame_register(uint64_t row) { return {Register::FRAME, uint32_t(row)}; }
bool is_single(const Operand& operand) { return operand.kind <= Operand::SINK && operand.kind != Operand::LABEL; }

bool fits(const Operand& operand, char letter) {
    const auto has_one_part = [&](Operand::Kind kind) {
        return operand.kind == kind && operand.parts.size() == 1 && is_single(operand.parts[0]);
    };
    if (letter == 'a') return has_one_part(Operand::ADDRESS);
    if (letter == 't') return operand.kind == Operand::LABEL;
    if (letter == 'T')
        return operand.kind == Operand::LIST &&
               std::all_of(operand.parts.begin(), operand.parts.end(),
                           [](const Operand& part) { return part.kind == Operand::LABEL; });
    if (letter == 'D' && operand.kind == Operand::PAIR)
        return is_single(operand.parts[0]) && is_single(operand.parts[1]);
    return is_single(operand) || has_one_part(Operand::VECTOR);
}

}  // namespace

bool fits(const std::vector<Operand>& operands, std::string_view letters) {
    for (const Operand& operand : operands) {
        if (letters.empty()) return false;
        const size_t length = letters[0] == '{' ? letters.find('}') + 1 : 1;
        if (length == 1 ? !fits(operand, letters[0])
                        : operand.kind != Operand::VECTOR || operand.parts.size() != length - 2 ||
                              !std::all_of(operand.parts.begin(), operand.parts.end(), is_single))
            return false;
        letters.remove_prefix(length);
    }
    return letters.empty();
}

OperandLowering::OperandLowering(ModuleLowering& module, uint32_t function, uint32_t registers, Needs& needs)
    : module_(module),
      unit_(module.linker.bodies[function].unit),
      text_(*module.linker.bodies[function].function),
      needs_(needs),
      locals_(text_.variables.size()),
      symbols_(text_.variables.size()),
      rows_(FIRST_FREE_ROW + registers) {
    lay_out(module.code.functions[function]);
}

void OperandLowering::lay_out(Function& function) {
    uint32_t parameter_bytes = 0;
    for (size_t i = 0; i < text_.variables.size(); ++i) {
        const ptx::Declaration& variable = text_.variables[i];
        const auto append = [&](uint32_t& end, uint32_t limit, const std::string& space) {
            const uint64_t start = round_up(end, variable.alignment);
            if (start + variable.size > limit)
                reject(variable.line, ptx::quoted(text_.name) + " is past the limit of " + std::to_string(limit) +
                                          " bytes of " + space);
            end = uint32_t(start + variable.size);
            return Span{uint32_t(start), uint32_t(variable.size)};
        };
        const bool is_passed = i < text_.results + text_.parameters;
        if (variable.space < Space::LOCAL) {
            symbols_[i] = module_.linker.define(unit_, variable);
        } else if (is_passed && text_.is_kernel) {
            function.parameters.push_back(append(parameter_bytes, MAX_PARAMETER_BYTES, "parameters"));
            symbols_[i].address = PARAMETER_WINDOW + function.parameters.back().offset;
        } else {
            locals_[i] = append(function.local_bytes, MAX_LOCAL_BYTES, "local memory");
            function.local_alignment = std::max(function.local_alignment, uint32_t(variable.alignment));
            if (is_passed) (i < text_.results ? function.results : function.parameters).push_back(*locals_[i]);
        }
    }
}

void OperandLowering::lower(const ptx::Statement& statement, std::string_view letters, Instruction& instruction) {
    const uint32_t line = statement.line;
    unsigned next = 0, addresses = 0;
    const auto lower_leaf = [&](const Operand& leaf, char letter) {
        if (letter == 'a') {
            const Address place = address(leaf, line);
            instruction.operands[next++] = place.base;
            instruction.offsets[addresses++] = place.offset;
        } else if (letter == 'd' || letter == 'D') {
            instruction.written |= bit(next);
            instruction.operands[next++] = destination(leaf, line);
        } else {
            instruction.operands[next++] = source(leaf, letter, line);
        }
    };
    for (const Operand& operand : statement.operands) {
        const char letter = letters[letters[0] == '{'];  // A vector's parts are all alike.
        letters.remove_prefix(letters[0] == '{' ? letters.find('}') + 1 : 1);
        if (letter == 't') {
            instruction.target = uint32_t(operand.value);
        } else if (letter == 'T') {
            instruction.target = uint32_t(module_.code.jump_tables.size());
            std::vector<uint32_t>& targets = module_.code.jump_tables.emplace_back();
            for (const Operand& label : operand.parts) targets.push_back(uint32_t(label.value));
        } else {
            ptx::each_leaf(operand, [&](const Operand& leaf) { lower_leaf(leaf, letter); });
            if (letter == 'D' && operand.kind != Operand::PAIR) lower_leaf({Operand::SINK}, letter);
        }
    }
}

Register OperandLowering::destination(const Operand& operand, uint32_t line) const {
    if (operand.kind == Operand::SINK) return frame_register(SINK_ROW);
    if (operand.kind != Operand::REGISTER || operand.negated || operand.offset)
        reject(line, "a result goes to " + (operand.name.empty() ? "a constant" : ptx::quoted(operand.name)) +
                         ", which is no declared register");
    return frame_register(FIRST_FREE_ROW + operand.value);
}

Register OperandLowering::source(const Operand& operand, char letter, uint32_t line) {
    const bool is_float = operand.kind == Operand::FLOAT32 || operand.kind == Operand::FLOAT64;
    if (is_float || (operand.kind == Operand::INTEGER && (letter == 'f' || letter == 'F')))
        return constant(ptx::float_bits(operand, letter == 'l' || letter == 'F' ? 8 : 4), line);
    const auto [base, offset] = address(operand, line);
    if (operand.negated) return compute("not.pred", base, {}, line);
    if (!offset) return base;
    if (base.bank == Register::CONSTANT) return constant(module_.code.constants[base.row][0] + offset, line);
    return compute("add.u64", base, constant(offset, line), line);
}

OperandLowering::Address OperandLowering::address(const Operand& operand, uint32_t line) {
    if (operand.kind == Operand::REGISTER) return {frame_register(FIRST_FREE_ROW + operand.value), operand.offset};
    if (operand.kind == Operand::INTEGER) return {constant(operand.value, line), 0};
    if (operand.kind == Operand::VARIABLE) {
        if (const std::optional<Span> local = locals_[operand.value])
            return {frame_register(LOCALS_ROW), local->offset + operand.offset};
        return {constant(use(symbols_[operand.value]), line), operand.offset};
    }
    if (operand.kind != Operand::NAME) reject(line, "an operand is neither a value nor an address");
    if (const Symbol* symbol = module_.linker.find(unit_, operand.name))
        return {constant(use(*symbol), line), operand.offset};
    if (const std::optional<Register> row = special(operand.name, line)) return {*row, operand.offset};
    if (operand.name[0] == '%') throw Lacking{"the register " + ptx::quoted(operand.name)};
    reject(line, ptx::quoted(operand.name) + " is not defined");
}

uint64_t OperandLowering::use(const Symbol& symbol) {
    if (symbol.shared) needs_.shared[symbol.shared->slot] = *symbol.shared;
    if (symbol.function) module_.code.functions[*symbol.function].address_taken = true;
    return symbol.address;
}

std::optional<Register> OperandLowering::special(std::string_view name, uint32_t line) {
    if (name[0] == '%' && !instruction_table().find(name).empty()) return compute(std::string(name), {}, {}, line);
    const std::optional<unsigned> index = find_special_register(name);
    if (!index) return std::nullopt;
    if (name.rfind("%reserved_smem", 0) == 0)
        needs_.shared[RESERVED_SLOT] = {"reserved for CUDA", RESERVED_SLOT, RESERVED_SHARED_BYTES};
    std::vector<unsigned>& used = module_.code.specials;
    const auto row = uint32_t(std::find(used.begin(), used.end(), *index) - used.begin());
    if (row == used.size()) used.push_back(*index);
    return Register{Register::SPECIAL, row};
}

Register OperandLowering::constant(uint64_t value, uint32_t line) {
    std::vector<Row>& constants = module_.code.constants;
    const auto [entry, is_new] = module_.constant_rows.emplace(value, uint32_t(constants.size()));
    if (is_new) {
        if (constants.size() == MAX_CONSTANTS)
            reject(line, "the module is past the limit of " + std::to_string(MAX_CONSTANTS) + " different constants");
        constants.emplace_back().fill(value);
    }
    return {Register::CONSTANT, entry->second};
}

Register OperandLowering::compute(const std::string& opcode, Register a, Register b, uint32_t line) {
    std::vector<Form>& forms = module_.forms[opcode];
    if (forms.empty()) forms = instruction_table().find(opcode);
    Instruction& step = module_.code.instructions.emplace_back();
    step.run = forms[0].run;
    step.operands = {frame_register(rows_++), a, b};
    step.written = 1;
    step.ptx_line = line;
    return step.operands[0];
}

std::vector<Span> OperandLowering::spans(const Operand& list) const {
    std::vector<Span> found;
    for (const Operand& part : list.parts) {
        if (part.kind != Operand::VARIABLE || !locals_[part.value])
            throw Lacking{"a call with an argument that is not in .param space"};
        found.push_back(*locals_[part.value]);
    }
    return found;
}

}  // namespace engine
