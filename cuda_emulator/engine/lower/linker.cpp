#include "linker.h"

#include <algorithm>

#include "../parse/lexer.h"

namespace engine {

using ptx::Linkage;

namespace {

// Each module gets its own, so that a pointer to another module's function is not taken for one of this.
uint64_t reserve_function_addresses(const std::vector<ptx::Unit>& units) {
    static std::atomic<uint64_t> reserved{0};
    uint64_t count = 0;
    for (const ptx::Unit& unit : units) count += unit.functions.size();
    return FUNCTION_WINDOW + uint32_t(reserved.fetch_add(count * FUNCTION_STEP));
}

}  // namespace

Linker::Linker(const std::vector<ptx::Unit>& units, const PlaceVariable& place)
    : place_(place), private_(units.size()), first_function_address_(reserve_function_addresses(units)) {
    for (const bool weak : {false, true})
        for (size_t index = 0; index < units.size(); ++index) define_all(index, units[index], weak);
    for (size_t index = 0; index < units.size(); ++index) {
        for (const auto& [alias, name] : units[index].aliases)
            if (const Symbol* symbol = find(index, name)) private_[index].emplace(alias, *symbol);
        for (const ptx::Declaration& variable : units[index].variables)
            if (variable.space == Space::SHARED && !find(index, variable.name))
                private_[index][variable.name] = define(index, variable);
    }
}

// Where a definition goes. Null if it is weak and another is there already.
Linker::Names* Linker::names_for(size_t unit, std::string_view name, Linkage linkage, uint32_t line) {
    Names& names = linkage == Linkage::PRIVATE ? private_[unit] : visible_;
    if (!names.count(name)) return &names;
    if (linkage != Linkage::WEAK) ptx::reject(line, ptx::quoted(name) + " is defined twice");
    return nullptr;
}

void Linker::define_all(size_t index, const ptx::Unit& unit, bool weak) {
    for (const ptx::Function& function : unit.functions) {
        if (!function.has_body || (function.linkage == Linkage::WEAK) != weak) continue;
        if (Names* names = names_for(index, function.name, function.linkage, function.line)) {
            (*names)[function.name] = {first_function_address_ + bodies.size() * FUNCTION_STEP,
                                       uint32_t(bodies.size())};
            bodies.push_back({index, &function});
        }
    }
    for (const ptx::Declaration& variable : unit.variables) {
        if (variable.linkage == Linkage::EXTERNAL || (variable.linkage == Linkage::WEAK) != weak) continue;
        if (Names* names = names_for(index, variable.name, variable.linkage, variable.line))
            (*names)[variable.name] = define(index, variable);
    }
}

const Symbol* Linker::find(size_t unit, std::string_view name) const {
    for (const Names* names : {&private_[unit], &visible_})
        if (const auto found = names->find(name); found != names->end()) return &found->second;
    return nullptr;
}

Symbol Linker::define(size_t unit, const ptx::Declaration& declared) {
    const std::string name(declared.name);
    if (declared.space != Space::SHARED) {
        Variable variable{name, std::max<uint64_t>(declared.size, 1), declared.alignment,
                          declared.space == Space::CONSTANT, declared.managed};
        placed_.push_back({unit, &declared, place_(variable)});
        variable.address = placed_.back().memory.address;
        variables.push_back(variable);
        return {variable.address};
    }
    if (declared.linkage == Linkage::EXTERNAL) return {slot_address(DYNAMIC_SLOT)};
    if (declared.size > MAX_SHARED_BYTES_PER_BLOCK)
        ptx::reject(declared.line, ptx::quoted(name) + " is past the limit of " +
                                       std::to_string(MAX_SHARED_BYTES_PER_BLOCK) + " bytes of shared memory");
    if (next_slot_ == SHARED_SLOTS)
        ptx::reject(declared.line, "the module is past the limit of " +
                                       std::to_string(SHARED_SLOTS - FIRST_VARIABLE_SLOT) + " shared variables");
    const uint32_t slot = next_slot_++;
    return {slot_address(slot), {}, SharedVariable{name, slot, uint32_t(declared.size), uint32_t(declared.alignment)}};
}

void Linker::finish(Code& code) {
    code.first_function_address = first_function_address_;
    for (const auto& [unit, declared, memory] : placed_) {
        std::byte* end = std::copy(declared->first_bytes.begin(), declared->first_bytes.end(), memory.bytes);
        std::fill(end, memory.bytes + declared->size, std::byte{0});
        for (const ptx::Relocation& relocation : declared->relocations) {
            const Symbol* symbol = find(unit, relocation.name);
            if (!symbol) ptx::reject(declared->line, ptx::quoted(relocation.name) + " is not defined");
            if (symbol->function) code.functions[*symbol->function].address_taken = true;
            const uint64_t value = (symbol->address + relocation.offset) >> relocation.shift;
            std::memcpy(memory.bytes + relocation.at, &value, relocation.size);
        }
    }
}

}  // namespace engine
