// Gives each function and variable of a module its address, and finds them by name.
#pragma once

#include <unordered_map>

#include "../code.h"

namespace engine {

struct Symbol {
    uint64_t address = 0;  // In its own space.
    std::optional<uint32_t> function = {};
    std::optional<SharedVariable> shared = {};
};

class Linker {
public:
    Linker(const std::vector<ptx::Unit>& units, const PlaceVariable& place);

    const Symbol* find(size_t unit, std::string_view name) const;
    // For a variable of any space but .local and .param. Its first value is written by `finish`.
    Symbol define(size_t unit, const ptx::Declaration& variable);
    void finish(Code& code);

    struct Body {
        size_t unit;
        const ptx::Function* function;
    };
    std::vector<Body> bodies;  // In the order of Code::functions.
    std::vector<Variable> variables;

private:
    using Names = std::unordered_map<std::string_view, Symbol>;
    Names* names_for(size_t unit, std::string_view name, ptx::Linkage linkage, uint32_t line);
    void define_all(size_t index, const ptx::Unit& unit, bool weak);

    struct Placed {
        size_t unit;
        const ptx::Declaration* declaration;
        Allocation memory;
    };
    const PlaceVariable& place_;
    Names visible_;
    std::vector<Names> private_;
    std::vector<Placed> placed_;
    const uint64_t first_function_address_;
    uint32_t next_slot_ = FIRST_VARIABLE_SLOT;
};

}  // namespace engine
