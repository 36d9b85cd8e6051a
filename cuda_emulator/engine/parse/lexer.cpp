#include "lexer.h"

#include "../engine.h"

namespace engine::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$'; }
bool continues_name(char c) { return is_letter(c) || is_digit(c); }

}  // namespace

void reject(uint32_t line, const std::string& problem) {
    throw InvalidPtx("line " + std::to_string(line) + " of the PTX: " + problem);
}

std::string quoted(std::string_view text) {
    constexpr size_t LONGEST = 200;
    return "'" + std::string(text.substr(0, LONGEST)) + (text.size() > LONGEST ? "...'" : "'");
}

void Lexer::skip_blanks() {
    for (;;) {
        if (peek() == '/' && peek(1) == '/') {
            while (at_ < text_.size() && peek() != '\n') ++at_;
        } else if (peek() == '/' && peek(1) == '*') {
            const size_t end = text_.find("*/", at_ + 2);
            if (end == text_.npos) reject(line_, "a comment is never closed");
            for (; at_ < end + 2; ++at_) line_ += peek() == '\n';
        } else if (peek() == ' ' || (peek() >= '\t' && peek() <= '\r')) {
            line_ += peek() == '\n';
            ++at_;
        } else {
            return;
        }
    }
}

Token::Kind Lexer::scan() {
    if (at_ == text_.size()) return Token::END;
    const char first = text_[at_++];
    if (is_letter(first) || first == '%' || (first == '.' && is_letter(peek()))) {
        // An opcode or "%tid.x" is one word, but ".reg.b32" is two directives.
        for (;;) {
            if (continues_name(peek()) || (peek() == '.' && first != '.')) ++at_;
            else if (peek() == ':' && peek(1) == ':') at_ += 2;
            else return first == '.' ? Token::DIRECTIVE : Token::WORD;
        }
    }
    if (is_digit(first) || (first == '.' && is_digit(peek()))) {
        const bool decimal = first != '0' || !is_letter(peek()) || peek() == 'e' || peek() == 'E';
        const auto signs_exponent = [&] {
            return decimal && (peek() == '-' || peek() == '+') && (text_[at_ - 1] | 0x20) == 'e';
        };
        while (continues_name(peek()) || peek() == '.' || signs_exponent()) ++at_;
        return Token::NUMBER;
    }
    if (first == '"') {
        for (; peek() != '"'; ++at_) {
            if (peek() == '\\' && peek(1) != '\n') ++at_;
            if (at_ >= text_.size() || peek() == '\n') reject(line_, "a string is never closed");
        }
        ++at_;
        return Token::STRING;
    }
    if (first < '!' || first > '~') reject(line_, "byte " + std::to_string(uint8_t(first)) + " is not PTX text");
    if ((first == '<' || first == '>') && peek() == first) ++at_;
    return Token::PUNCTUATION;
}

Token Lexer::take() {
    const Token taken = next_;
    skip_blanks();
    const size_t start = at_;
    const Token::Kind kind = scan();
    next_ = {kind, text_.substr(start, at_ - start), line_};
    return taken;
}

bool Lexer::accept(std::string_view text) {
    if (!at(text)) return false;
    take();
    return true;
}

void Lexer::expect(std::string_view text) {
    if (!accept(text)) expected(quoted(text));
}

std::string_view Lexer::expect(Token::Kind kind, const char* what) {
    if (next_.kind != kind) expected(what);
    return take().text;
}

void Lexer::expected(const std::string& what) const {
    const char* other = next_.kind == Token::END      ? "the end of the text"
                        : next_.kind == Token::STRING ? "a string"
                                                      : nullptr;
    reject(next_.line, "expected " + what + ", but found " + (other ? other : quoted(next_.text)));
}

}  // namespace engine::ptx
