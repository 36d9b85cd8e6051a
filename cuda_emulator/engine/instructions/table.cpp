#include "table.h"

namespace engine {
namespace {

template <auto member, auto value>
void set(Mode& mode) {
    mode.*member = value;
}
template <Rounding rounding>
void round_to_integer(Mode& mode) {
    mode.rounding = rounding, mode.to_integer = true;
}
template <unsigned relations>
void compare(Mode& mode) {
    mode.relations = relations;
}
void release(Mode& mode) { mode.strong = mode.releases = true; }

// Options that are not here, such as cache hints and scopes, change no result on this device.
constexpr std::pair<std::string_view, void (*)(Mode&)> EFFECTS[] = {
    {".global", set<&Mode::space, Space::GLOBAL>},
    {".const", set<&Mode::space, Space::CONSTANT>},
    {".shared", set<&Mode::space, Space::SHARED>},
    {".shared::cta", set<&Mode::space, Space::SHARED>},
    {".local", set<&Mode::space, Space::LOCAL>},
    {".param", set<&Mode::space, Space::PARAMETER>},
    {".param::entry", set<&Mode::space, Space::PARAMETER>},
    {".param::func", set<&Mode::space, Space::PARAMETER>},
    {".rz", set<&Mode::rounding, Rounding::ZERO>},
    {".rm", set<&Mode::rounding, Rounding::DOWN>},
    {".rp", set<&Mode::rounding, Rounding::UP>},
    {".rni", round_to_integer<Rounding::NEAREST>},
    {".rzi", round_to_integer<Rounding::ZERO>},
    {".rmi", round_to_integer<Rounding::DOWN>},
    {".rpi", round_to_integer<Rounding::UP>},
    {".ftz", set<&Mode::flush, true>},
    {".sat", set<&Mode::saturate, true>},
    {".relu", set<&Mode::relu, true>},
    {".NaN", set<&Mode::keep_nan, true>},
    {".volatile", set<&Mode::strong, true>},
    {".relaxed", set<&Mode::strong, true>},
    {".acquire", set<&Mode::strong, true>},
    {".cv", set<&Mode::strong, true>},
    {".release", release},
    {".acq_rel", release},
    {".aligned", set<&Mode::aligned, true>},
    {".and", set<&Mode::logic, Logic::AND>},
    {".or", set<&Mode::logic, Logic::OR>},
    {".xor", set<&Mode::logic, Logic::XOR>},
    {".eq", compare<EQUAL>},
    {".ne", compare<LESS | GREATER>},
    {".lt", compare<LESS>},
    {".le", compare<LESS | EQUAL>},
    {".gt", compare<GREATER>},
    {".ge", compare<GREATER | EQUAL>},
    {".lo", compare<LESS>},
    {".ls", compare<LESS | EQUAL>},
    {".hi", compare<GREATER>},
    {".hs", compare<GREATER | EQUAL>},
    {".equ", compare<UNORDERED | EQUAL>},
    {".neu", compare<UNORDERED | LESS | GREATER>},
    {".ltu", compare<UNORDERED | LESS>},
    {".leu", compare<UNORDERED | LESS | EQUAL>},
    {".gtu", compare<UNORDERED | GREATER>},
    {".geu", compare<UNORDERED | GREATER | EQUAL>},
    {".num", compare<LESS | EQUAL | GREATER>},
    {".nan", compare<UNORDERED>},
};

// Removes the first word of `words`, and returns it with the dot that it starts with.
std::string_view take_word(std::string_view& words) {
    const std::string_view word = words.substr(0, words.find('.', 1));
    words.remove_prefix(word.size());
    return word;
}

bool has_word(std::string_view words, std::string_view word) {
    while (!words.empty())
        if (take_word(words) == word) return true;
    return false;
}

void apply_option(std::string_view option, Mode& mode) {
    for (const auto& [word, effect] : EFFECTS)
        if (word == option) effect(mode);
}

std::optional<Mode> match(const Form& form, std::string_view opcode) {
    Mode mode = form.mode;
    std::string_view required = form.opcode, next = take_word(required);
    while (!opcode.empty()) {
        const std::string_view word = take_word(opcode);
        if (word == next) next = take_word(required);
        else if (!has_word(form.options, word)) return std::nullopt;
        else apply_option(word, mode);
    }
    return next.empty() ? std::optional(mode) : std::nullopt;
}

}  // namespace

Form& Table::add(const std::string& opcode, std::string operands, Handler run, std::string options) {
    std::vector<Form>& forms = forms_[opcode.substr(0, opcode.find('.'))];
    return forms.emplace_back(Form{opcode, std::move(operands), run, std::move(options)});
}

std::vector<Form> Table::find(std::string_view opcode) const {
    std::vector<Form> found;
    const auto named = forms_.find(std::string(opcode.substr(0, opcode.find('.'))));
    if (named == forms_.end()) return found;
    for (const Form& form : named->second)
        if (const std::optional<Mode> mode = match(form, opcode)) found.emplace_back(form).mode = *mode;
    return found;
}

const Table& instruction_table() {
    static const Table& table = *[] {  // Never destroyed: a thread may be loading while the process exits.
        Table* all = new Table;
        for (const auto add :
             {add_atomics, add_bit_operations, add_comparisons, add_conversions, add_floats, add_flow, add_halves,
              add_integers, add_memory, add_memory_barriers, add_moves, add_warp_functions})
            add(*all);
        return all;
    }();
    return table;
}

}  // namespace engine
