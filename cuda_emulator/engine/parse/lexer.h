// PTX text as tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace engine::ptx {

struct Token {
    enum Kind { END, WORD, DIRECTIVE, NUMBER, STRING, PUNCTUATION } kind = END;
    std::string_view text;
    uint32_t line = 1;
};

[[noreturn]] void reject(uint32_t line, const std::string& problem);
std::string quoted(std::string_view text);

class Lexer {
public:
    explicit Lexer(std::string_view text, uint32_t line = 1) : text_(text), line_(line) { take(); }

    const Token& next() const { return next_; }
    bool at(std::string_view text) const { return next_.text == text; }
    Token take();
    bool accept(std::string_view text);
    void expect(std::string_view text);
    std::string_view expect(Token::Kind kind, const char* what);
    [[noreturn]] void expected(const std::string& what) const;

private:
    char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
    void skip_blanks();
    Token::Kind scan();

    std::string_view text_;
    size_t at_ = 0;
    uint32_t line_;
    Token next_;
};

}  // namespace engine::ptx
