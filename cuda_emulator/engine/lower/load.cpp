// Loads a module: parses its units, links and lowers them, and describes its kernels.
#include <algorithm>

#include "../parse/lexer.h"
#include "lowering.h"

namespace engine {
namespace {

uint32_t add_locations(Code& code, const ptx::Unit& unit) {
    std::map<uint64_t, uint32_t> files;
    const auto first = uint32_t(code.locations.size());
    for (const ptx::Location& location : unit.locations) {
        const auto [file, is_new] = files.emplace(location.file, uint32_t(code.files.size()));
        if (is_new)
            code.files.push_back(unit.files.count(location.file) ? unit.files.at(location.file) : "an unnamed file");
        code.locations.push_back({file->second, location.inlined_at ? first + location.inlined_at : 0, location.line});
    }
    return first;
}

// The needs of a kernel and of all that it can call.
Needs gather_needs(const Code& code, const std::vector<Needs>& needs, uint32_t kernel) {
    Needs all;
    std::vector<bool> seen(needs.size());
    for (std::vector<uint32_t> pending{kernel}; !pending.empty();) {
        const uint32_t index = pending.back();
        pending.pop_back();
        if (seen[index]) continue;
        seen[index] = true;
        const Needs& own = needs[index];
        if (all.lacking.empty()) all.lacking = own.lacking;
        all.shared.insert(own.shared.begin(), own.shared.end());
        all.smallest_shared_access = std::min(all.smallest_shared_access, own.smallest_shared_access);
        pending.insert(pending.end(), own.callees.begin(), own.callees.end());
        if (!own.calls_through_pointers || all.calls_through_pointers) continue;
        all.calls_through_pointers = true;
        for (uint32_t other = 0; other < needs.size(); ++other)
            if (code.functions[other].address_taken && !code.functions[other].is_kernel) pending.push_back(other);
    }
    return all;
}

Kernel describe_kernel(const std::shared_ptr<Code>& code, uint32_t index, const ptx::Function& text,
                       const Needs& needs) {
    const Function& function = code->functions[index];
    Kernel kernel;
    kernel.name = function.name;
    if (!needs.lacking.empty())
        kernel.refusal =
            "Kernel '" + demangled(kernel.name) + "' uses " + needs.lacking + ", which the emulator does not have.";
    for (const Span parameter : function.parameters) {
        kernel.parameters.push_back({parameter.offset, parameter.size});
        kernel.parameter_bytes = parameter.offset + parameter.size;
    }
    kernel.local_bytes = function.local_bytes;
    kernel.required_block = text.required_block;
    if (const std::optional<Dim3> most = text.required_block ? text.required_block : text.max_block)
        kernel.max_threads = uint32_t(std::min<uint64_t>(uint64_t{most->x} * most->y * most->z, MAX_THREADS_PER_BLOCK));

    Program program{code, index, {}, needs.smallest_shared_access};
    for (const auto& [slot, variable] : needs.shared) {
        program.shared.push_back(variable);
        if (slot != RESERVED_SLOT)
            kernel.static_shared_bytes =
                uint32_t(round_up(kernel.static_shared_bytes, variable.alignment)) + variable.size;
        if (kernel.static_shared_bytes > MAX_SHARED_BYTES_PER_BLOCK)
            ptx::reject(text.line, ptx::quoted(text.name) + " is past the limit of " +
                                       std::to_string(MAX_SHARED_BYTES_PER_BLOCK) + " bytes of shared memory");
    }
    kernel.program = std::make_shared<const Program>(std::move(program));
    return kernel;
}

}  // namespace

Module load(const std::vector<std::string_view>& texts, const PlaceVariable& place) {
    std::vector<ptx::Unit> units;
    for (const std::string_view text : texts) units.push_back(ptx::parse(text));

    Module module;
    Linker linker(units, place);
    const auto code = std::make_shared<Code>();
    ModuleLowering lowering{linker, *code};
    for (const ptx::Unit& unit : units) {
        module.target = std::max(module.target, unit.target);
        lowering.first_locations.push_back(add_locations(*code, unit));
    }
    code->functions.resize(linker.bodies.size());
    std::vector<Needs> needs;
    for (uint32_t index = 0; index < linker.bodies.size(); ++index) needs.push_back(lower_function(lowering, index));
    linker.finish(*code);

    for (uint32_t index = 0; index < linker.bodies.size(); ++index)
        if (code->functions[index].is_kernel)
            module.kernels.push_back(
                describe_kernel(code, index, *linker.bodies[index].function, gather_needs(*code, needs, index)));
    module.variables = code->variables = linker.variables;
    return module;
}

}  // namespace engine
