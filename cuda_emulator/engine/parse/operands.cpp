#include "operands.h"

#include <charconv>
#include <locale>
#include <sstream>

#include "../bits.h"

namespace engine::ptx {
namespace {

Operand read_number(Lexer& lexer) {
    const Token token = lexer.next();
    std::string_view text = lexer.expect(Token::NUMBER, "a number");
    const auto digits = [&](size_t skipped, int base) {
        uint64_t value = 0;
        const char* end = text.data() + text.size();
        const auto result = std::from_chars(text.data() + skipped, end, value, base);
        if (result.ec != std::errc() || result.ptr != end)
            reject(token.line, quoted(token.text) + " is not a 64-bit number");
        return value;
    };
    const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
    if (prefix == 'f' && text.size() == 10) return {Operand::FLOAT32, digits(2, 16)};
    if (prefix == 'd' && text.size() == 18) return {Operand::FLOAT64, digits(2, 16)};
    if (prefix != 'x' && text.find_first_of(".eE") != text.npos) {
        std::istringstream stream{std::string(text)};
        stream.imbue(std::locale::classic());
        double value;
        if (!(stream >> value) || !stream.eof()) reject(token.line, quoted(text) + " is not a number");
        return {Operand::FLOAT64, to_bits(value)};
    }
    if (text.back() == 'U') text.remove_suffix(1);
    if (prefix == 'x' || prefix == 'b') return {Operand::INTEGER, digits(2, prefix == 'x' ? 16 : 2)};
    return {Operand::INTEGER, digits(0, text[0] == '0' ? 8 : 10)};
}

uint64_t integer_of(const Lexer& lexer, const Operand& constant) {
    if (constant.kind != Operand::INTEGER) reject(lexer.next().line, "a float stands where an integer is needed");
    return constant.value;
}

Operand read_factor(Lexer& lexer, unsigned depth) {
    check_nesting(lexer, depth);
    if (lexer.accept("WARP_SZ")) return {Operand::INTEGER, WARP_SIZE};
    if (lexer.accept("+")) return read_factor(lexer, depth + 1);
    if (lexer.accept("~")) return {Operand::INTEGER, ~integer_of(lexer, read_factor(lexer, depth + 1))};
    if (lexer.accept("-")) {
        Operand factor = read_factor(lexer, depth + 1);
        if (factor.kind == Operand::INTEGER) factor.value = 0 - factor.value;
        else factor.value ^= uint64_t{1} << (factor.kind == Operand::FLOAT32 ? 31 : 63);
        return factor;
    }
    if (!lexer.accept("(")) return read_number(lexer);
    Operand inner = read_constant(lexer, depth + 1);
    lexer.expect(")");
    return inner;
}

// Those whose result does not depend on whether the operands are signed, from the loosest.
struct Operator {
    std::string_view text;
    int precedence;
    uint64_t (*apply)(uint64_t, uint64_t);
};
constexpr Operator OPERATORS[] = {
    {"|", 0, [](uint64_t a, uint64_t b) { return a | b; }},
    {"^", 1, [](uint64_t a, uint64_t b) { return a ^ b; }},
    {"&", 2, [](uint64_t a, uint64_t b) { return a & b; }},
    {"<<", 3, [](uint64_t a, uint64_t b) { return b < 64 ? a << b : 0; }},
    {"+", 4, [](uint64_t a, uint64_t b) { return a + b; }},
    {"-", 4, [](uint64_t a, uint64_t b) { return a - b; }},
    {"*", 5, [](uint64_t a, uint64_t b) { return a * b; }},
};

Operand read_expression(Lexer& lexer, int loosest, unsigned depth) {
    Operand left = read_factor(lexer, depth);
    for (;;) {
        const Operator* found = nullptr;
        for (const Operator& candidate : OPERATORS)
            if (candidate.precedence >= loosest && lexer.at(candidate.text)) found = &candidate;
        if (!found) return left;
        lexer.take();
        const uint64_t right = integer_of(lexer, read_expression(lexer, found->precedence + 1, depth + 1));
        left.value = found->apply(integer_of(lexer, left), right);
    }
}

Operand read_name(Lexer& lexer) {
    Operand operand;
    operand.negated = lexer.accept("!");
    operand.name = lexer.expect(Token::WORD, "a name");
    if (operand.name == "_") operand.kind = Operand::SINK;
    operand.offset = read_offset(lexer);
    return operand;
}

Operand group(Operand::Kind kind, std::vector<Operand> parts) {
    Operand operand{kind};
    operand.parts = std::move(parts);
    return operand;
}

bool starts_name(const Token& token) {
    return (token.kind == Token::WORD && token.text != "WARP_SZ") || token.text == "!";
}

}  // namespace

void check_nesting(const Lexer& lexer, size_t depth) {
    if (depth > MAX_NESTING)
        reject(lexer.next().line, "nesting is deeper than the limit of " + std::to_string(MAX_NESTING));
}

uint64_t read_integer(Lexer& lexer, uint64_t largest, const char* what) {
    const uint32_t line = lexer.next().line;
    const uint64_t value = integer_of(lexer, read_number(lexer));
    if (value > largest) reject(line, std::string(what) + " is past the limit of " + std::to_string(largest));
    return value;
}

Operand read_constant(Lexer& lexer, unsigned depth) { return read_expression(lexer, 0, depth); }

uint64_t read_offset(Lexer& lexer) {
    return lexer.at("+") || lexer.at("-") ? integer_of(lexer, read_constant(lexer)) : 0;
}

Operand read_operand(Lexer& lexer, unsigned depth) {
    check_nesting(lexer, depth);
    if (lexer.accept("[")) return group(Operand::ADDRESS, read_operands(lexer, "]", depth + 1));
    if (lexer.at("(")) {
        Lexer ahead = lexer;
        ahead.take();
        if (starts_name(ahead.next()) || ahead.at(")")) {
            lexer.take();
            return group(Operand::LIST, read_operands(lexer, ")", depth + 1));
        }
    }
    Operand first;
    if (lexer.accept("{")) first = group(Operand::VECTOR, read_operands(lexer, "}", depth + 1));
    else if (starts_name(lexer.next())) first = read_name(lexer);
    else return read_constant(lexer, depth);
    if (!lexer.accept("|")) return first;
    const Operand second = read_name(lexer);
    return group(Operand::PAIR, {first, second});
}

std::vector<Operand> read_operands(Lexer& lexer, std::string_view closer, unsigned depth) {
    std::vector<Operand> operands;
    if (lexer.accept(closer)) return operands;
    do {
        if (operands.size() == MAX_OPERANDS)
            reject(lexer.next().line, "a list is past the limit of " + std::to_string(MAX_OPERANDS) + " operands");
        operands.push_back(read_operand(lexer, depth));
    } while (lexer.accept(","));
    lexer.expect(closer);
    return operands;
}

uint64_t float_bits(const Operand& constant, size_t size) {
    if (constant.kind == (size == 4 ? Operand::FLOAT32 : Operand::FLOAT64)) return constant.value;
    const double value = constant.kind == Operand::INTEGER   ? double(int64_t(constant.value))
                         : constant.kind == Operand::FLOAT32 ? from_bits<float>(constant.value)
                                                             : from_bits<double>(constant.value);
    return size == 4 ? to_bits(float(value)) : to_bits(value);
}

}  // namespace engine::ptx
