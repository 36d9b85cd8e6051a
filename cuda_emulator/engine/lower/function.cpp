// Finds each statement of a function in the table.
#include <algorithm>

#include "../execute/calls.h"
#include "../execute/faults.h"
#include "../parse/lexer.h"
#include "fusion.h"
#include "harmless_reads.h"
#include "operands.h"

namespace engine {
namespace {

using ptx::Operand;
using ptx::Statement;

constexpr uint32_t MAX_ROWS = 1 << 16;

// The load is made in pieces, each of which is wholly used or wholly left out.
void narrow_to_used_bytes(Mode& mode, uint32_t used) {
    mode.used_bytes = uint16_t(used &= low_bits(mode.access_bytes));
    for (uint32_t changes = used ^ used << 1; changes; changes &= changes - 1)
        while (lowest_bit(changes) % mode.access_bytes) mode.access_bytes /= 2;
}

class FunctionLowering {
public:
    FunctionLowering(ModuleLowering& module, uint32_t index)
        : module_(module),
          code_(module.code),
          index_(index),
          body_(module.linker.bodies[index]),
          text_(*body_.function),
          fusion_(fuse_products(text_)),
          operands_(module, index, fusion_.registers, needs_) {}

    Needs run() {
        Function& function = code_.functions[index_];
        function.name = text_.name;
        function.is_kernel = text_.is_kernel;
        function.entry = size();
        needs_.lacking = text_.unsupported;
        if (!needs_.lacking.empty()) return needs_;

        const std::vector<bool> harmless = find_harmless_reads(text_);
        std::vector<uint32_t> starts;  // Of each statement.
        for (const Statement& statement : text_.statements) {
            const auto fused = fusion_.replacements.find(starts.size());
            starts.push_back(size());
            Instruction instruction;
            instruction.ptx_line = statement.line;
            instruction.may_race = harmless[starts.size() - 1];
            instruction.merged = statement.merged;
            if (statement.location) instruction.location = module_.first_locations[body_.unit] + statement.location;
            try {
                if (fused == fusion_.replacements.end()) append(statement, instruction);
                else
                    for (const Statement& replacement : fused->second) append(replacement, instruction);
            } catch (const Lacking& lacking) {
                needs_.lacking = lacking.what + " at " + describe_line(code_, instruction);
                code_.instructions.resize(function.entry);
                return needs_;
            }
        }
        const std::vector<bool> labelled = resolve_labels(function.entry, starts);
        function.rows = share_rows(&code_.instructions[function.entry], code_.instructions.data() + size(),
                                   operands_.rows(), labelled);
        if (function.rows > MAX_ROWS)
            ptx::reject(text_.line, ptx::quoted(text_.name) + " is past the limit of " + std::to_string(MAX_ROWS) +
                                        " registers in use");
        return needs_;
    }

private:
    uint32_t size() const { return uint32_t(code_.instructions.size()); }

    // A kernel's thread ends at the branch that leads it to `ret`, so that the way that it left by is known.
    bool ends_thread(const Statement* statement) const {
        if (!text_.is_kernel) return false;
        for (unsigned hops = 0; hops < 8; ++hops) {
            if (statement->opcode == "ret") return statement->operands.empty();
            if ((statement->opcode != "bra" && statement->opcode != "bra.uni") || !fits(statement->operands, "t"))
                return false;
            statement = &text_.statements[text_.labels[statement->operands[0].value]];
            if (statement->guard) return false;
        }
        return false;
    }

    void append(const Statement& statement, Instruction instruction) {
        if (statement.guard) {
            if (statement.guard->kind != Operand::REGISTER)
                ptx::reject(statement.line, ptx::quoted(statement.guard->name) + " is no declared predicate");
            instruction.guard = operands_.source({Operand::REGISTER, statement.guard->value}, 'i', statement.line);
            instruction.guarded = true;
            instruction.guard_negated = statement.guard->negated;
        }
        if (statement.opcode == "call" || statement.opcode == "call.uni") lower_call(statement, instruction);
        else if (ends_thread(&statement) || (text_.is_kernel && statement.name() == "ret"))
            lower_by_table({"exit", {}, {}}, instruction);
        else lower_by_table(statement, instruction);
        if (size() >= MAX_INSTRUCTIONS)
            ptx::reject(statement.line,
                        "the module is past the limit of " + std::to_string(MAX_INSTRUCTIONS) + " instructions");
        code_.instructions.push_back(instruction);
    }

    void lower_by_table(const Statement& statement, Instruction& instruction) {
        std::vector<Form>& forms = module_.forms[statement.opcode];
        if (forms.empty()) forms = instruction_table().find(statement.opcode);
        const auto form = std::find_if(forms.begin(), forms.end(),
                                       [&](const Form& each) { return fits(statement.operands, each.operands); });
        if (form == forms.end())
            throw Lacking{"the instruction " + ptx::quoted(statement.opcode) +
                          (forms.empty() ? "" : " with these operands")};
        instruction.run = form->run;
        instruction.mode = form->mode;
        instruction.flow = form->flow;
        operands_.lower(statement, form->operands, instruction);
        Mode& mode = instruction.mode;
        if (statement.used_bytes && statement.name() == "ld") narrow_to_used_bytes(mode, statement.used_bytes);
        if (mode.access_bytes && (mode.space == Space::SHARED || mode.space == Space::GENERIC))
            needs_.smallest_shared_access = std::min<unsigned>(needs_.smallest_shared_access, mode.access_bytes);
    }

    // call (results), function, (arguments), prototype;
    void lower_call(const Statement& statement, Instruction& instruction) {
        auto next = statement.operands.begin();
        const auto end = statement.operands.end();
        const auto list = [&] {
            return next != end && next->kind == Operand::LIST ? operands_.spans(*next++) : std::vector<Span>();
        };
        Call call{index_, {}, list(), {}};
        if (next == end) ptx::reject(statement.line, "a call names no function");
        const Operand& callee = *next++;
        call.arguments = list();

        instruction.run = call_function;
        instruction.flow = Flow::CALL;
        instruction.target = uint32_t(code_.calls.size());
        if (callee.kind == Operand::REGISTER) {
            needs_.calls_through_pointers = true;
            instruction.operands[0] = operands_.source(callee, 'l', statement.line);
        } else if (const Symbol* symbol = module_.linker.find(body_.unit, callee.name); symbol && symbol->function) {
            needs_.callees.insert(*(call.callee = symbol->function));
            instruction.operands[0] = operands_.constant(symbol->address, statement.line);
        } else if (const SystemFunction* system = find_system_function(callee.name)) {
            if (call.arguments.size() != system->arguments)
                ptx::reject(statement.line,
                            ptx::quoted(callee.name) + " takes " + counted(system->arguments, "argument"));
            instruction.run = system->run;
        } else if (callee.name.rfind("cuda", 0) == 0 || callee.name.rfind("__cuda", 0) == 0 ||
                   callee.name.rfind("__nv_", 0) == 0) {
            throw Lacking{"the function " + ptx::quoted(callee.name)};
        } else {
            ptx::reject(statement.line,
                        "the function " + ptx::quoted(demangled(std::string(callee.name))) + " is not defined");
        }
        code_.calls.push_back(std::move(call));
    }

    // Returns, for each instruction of the function, whether a branch leads to it.
    std::vector<bool> resolve_labels(uint32_t entry, const std::vector<uint32_t>& starts) {
        std::vector<bool> labelled(size() - entry);
        const auto resolve = [&](uint32_t& target) {
            target = starts[text_.labels[target]];
            labelled[target - entry] = true;
        };
        for (uint32_t at = entry; at < size(); ++at) {
            Instruction& instruction = code_.instructions[at];
            if (instruction.flow == Flow::JUMP) resolve(instruction.target);
            if (instruction.flow == Flow::JUMP_BY_TABLE)
                for (uint32_t& target : code_.jump_tables[instruction.target]) resolve(target);
        }
        return labelled;
    }

    ModuleLowering& module_;
    Code& code_;
    const uint32_t index_;
    const Linker::Body body_;
    const ptx::Function& text_;
    const Fusion fusion_;
    Needs needs_;
    OperandLowering operands_;
};

}  // namespace

Needs lower_function(ModuleLowering& module, uint32_t index) { return FunctionLowering(module, index).run(); }

}  // namespace engine
