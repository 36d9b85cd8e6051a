// Reads a PTX text: its directives, its functions and their statements.
#include <charconv>
#include <set>
#include <tuple>
#include <utility>

#include "declarations.h"
#include "operands.h"
#include "scopes.h"

namespace engine::ptx {
namespace {

class Parser {
public:
    explicit Parser(std::string_view text) : lexer_(text) {}

    Unit read_unit() {
        read_header();
        while (lexer_.next().kind != Token::END) {
            count_statement();
            if (lexer_.accept(".file")) read_file();
            else if (lexer_.accept(".section")) skip_past("}");
            else if (lexer_.accept(".pragma")) skip_past(";");
            else if (lexer_.accept(".alias")) read_alias();
            else read_definition();
        }
        return std::move(unit_);
    }

private:
    void count_statement() {
        if (++statements_ > MAX_STATEMENTS)
            reject(lexer_.next().line,
                   "the text is past the limit of " + std::to_string(MAX_STATEMENTS) + " statements");
    }

    void skip_past(std::string_view closer) {
        while (!lexer_.accept(closer)) {
            if (lexer_.next().kind == Token::END) lexer_.expected(quoted(closer));
            lexer_.take();
        }
    }

    uint64_t number() { return read_integer(lexer_, UINT64_MAX, "a number"); }

    void read_header() {
        lexer_.expect(".version");
        lexer_.expect(Token::NUMBER, "a version");
        lexer_.expect(".target");
        do {
            const std::string_view word = lexer_.expect(Token::WORD, "a target");
            for_debugging_ |= word == "debug";
            if (word.substr(0, 3) == "sm_") std::from_chars(word.data() + 3, word.data() + word.size(), unit_.target);
        } while (lexer_.accept(","));
        if (!unit_.target) lexer_.expected("a target such as sm_80");
        if (!lexer_.accept(".address_size") || !lexer_.accept("64")) lexer_.expected("'.address_size 64'");
    }

    void read_file() {
        std::string& name = unit_.files[number()];
        const std::string_view text = lexer_.expect(Token::STRING, "a file name");
        const auto is_octal = [&](size_t i) { return text[i] >= '0' && text[i] <= '7'; };
        name.clear();
        for (size_t i = 1; i + 1 < text.size(); ++i) {
            if (text[i] == '\\' && is_octal(++i)) {
                unsigned byte = 0;
                for (int digits = 0; digits < 3 && is_octal(i); ++digits) byte = byte * 8 + (text[i++] - '0');
                name += char(byte);
                --i;
            } else {
                name += text[i];
            }
        }
        while (lexer_.accept(",")) number();
    }

    void read_alias() {
        const std::string_view alias = lexer_.expect(Token::WORD, "a name");
        lexer_.expect(",");
        unit_.aliases.emplace_back(alias, lexer_.expect(Token::WORD, "a name"));
        lexer_.expect(";");
    }

    Linkage read_linkage() {
        if (lexer_.accept(".visible")) return Linkage::VISIBLE;
        if (lexer_.accept(".weak") || lexer_.accept(".common")) return Linkage::WEAK;
        return lexer_.accept(".extern") ? Linkage::EXTERNAL : Linkage::PRIVATE;
    }

    void read_definition() {
        const Linkage linkage = read_linkage();
        if (lexer_.at(".entry") || lexer_.at(".func")) return read_function(linkage);
        const DeclaredType type = read_declared_type(lexer_);
        if (type.space >= Space::LOCAL)
            reject(lexer_.next().line, "this kind of variable must be declared in a function");
        do {
            count_statement();
            unit_.variables.push_back(read_declarator(lexer_, type));
            unit_.variables.back().linkage = linkage;
        } while (lexer_.accept(","));
        lexer_.expect(";");
    }

    void read_function(Linkage linkage) {
        if (unit_.functions.size() == MAX_FUNCTIONS)
            reject(lexer_.next().line, "the text is past the limit of " + std::to_string(MAX_FUNCTIONS) + " functions");
        Function& function = unit_.functions.emplace_back();
        Scopes scopes;
        function.linkage = linkage;
        function.for_debugging = for_debugging_;
        function.line = lexer_.next().line;
        function.is_kernel = lexer_.take().text == ".entry";
        if (!function.is_kernel) function.results = read_parameters(function, scopes);
        function.name = lexer_.expect(Token::WORD, "a name");
        function.parameters = read_parameters(function, scopes);
        while (lexer_.next().kind == Token::DIRECTIVE) read_function_directive(function);
        if (lexer_.accept(";")) return;

        function.has_body = true;
        location_ = 0;
        has_joined_value_ = false;
        assigned_.clear(), assigned_again_.clear();
        lexer_.expect("{");
        read_block(function, scopes, 0);
        function.statements.push_back({"ret", {}, {}, lexer_.next().line, location_});
        scopes.resolve(function);
    }

    size_t read_parameters(Function& function, Scopes& scopes) {
        if (!lexer_.accept("(") || lexer_.accept(")")) return 0;
        const size_t before = function.variables.size();
        do {
            const DeclaredType type = read_declared_type(lexer_);
            if (type.space == Space::REGISTER) function.unsupported = "a parameter in a register";
            else if (type.space != Space::PARAMETER)
                reject(lexer_.next().line, "a parameter must be declared with .param");
            declare_variable(function, scopes, type, Linkage::PRIVATE);
        } while (lexer_.accept(","));
        lexer_.expect(")");
        return function.variables.size() - before;
    }

    Dim3 read_extents() {
        const auto extent = [&] { return uint32_t(read_integer(lexer_, 1 << 20, "an extent")); };
        Dim3 extents{extent()};
        if (lexer_.accept(",")) extents.y = extent();
        if (lexer_.accept(",")) extents.z = extent();
        return extents;
    }

    void read_function_directive(Function& function) {
        if (lexer_.accept(".maxntid")) {
            function.max_block = read_extents();
        } else if (lexer_.accept(".reqntid")) {
            function.required_block = read_extents();
        } else if (lexer_.accept(".pragma")) {
            skip_past(";");
        } else if (lexer_.accept(".minnctapersm") || lexer_.accept(".maxnctapersm") || lexer_.accept(".maxnreg")) {
            number();
        } else if (!lexer_.accept(".noreturn")) {
            function.unsupported = "the directive " + quoted(lexer_.take().text);
            if (lexer_.next().kind == Token::NUMBER) read_extents();
        }
    }

    void declare_variable(Function& function, Scopes& scopes, const DeclaredType& type, Linkage linkage) {
        count_statement();
        Declaration variable = read_declarator(lexer_, type);
        variable.linkage = linkage;
        if (variable.name != "_")
            scopes.declare(variable.name, {Operand::VARIABLE, function.variables.size()}, variable.line);
        function.variables.push_back(std::move(variable));
    }

    void declare_registers(Scopes& scopes) {
        count_statement();
        const uint32_t line = lexer_.next().line;
        const std::string_view name = lexer_.expect(Token::WORD, "a name");
        if (!lexer_.accept("<")) return scopes.declare_register(name, line);
        scopes.declare_registers(name, number());
        lexer_.expect(">");
    }

    void read_block(Function& function, Scopes& scopes, unsigned depth) {
        check_nesting(lexer_, depth);
        scopes.open();
        while (!lexer_.accept("}")) {
            if (lexer_.accept(".loc")) {
                read_location();
                continue;
            }
            count_statement();
            if (lexer_.accept("{")) read_block(function, scopes, depth + 1);
            else if (lexer_.accept(".pragma")) read_pragma();
            else if (lexer_.next().kind == Token::DIRECTIVE) read_local_declarations(function, scopes);
            else if (!lexer_.accept(";")) read_statement(function, scopes);
        }
        scopes.close();
    }

    void read_pragma() {
        const std::string_view text = lexer_.expect(Token::STRING, "a string");
        constexpr std::string_view START = "\"used_bytes_mask ";
        if (text.substr(0, START.size()) == START) {
            Lexer inner(text.substr(START.size(), text.size() - START.size() - 1), lexer_.next().line);
            used_bytes_ = uint32_t(read_integer(inner, UINT32_MAX, "a mask"));
        }
        skip_past(";");
    }

    void read_local_declarations(Function& function, Scopes& scopes) {
        const Linkage linkage = read_linkage();
        const DeclaredType type = read_declared_type(lexer_);
        if (!type.unsupported.empty()) function.unsupported = type.unsupported;
        do {
            if (type.space == Space::REGISTER) declare_registers(scopes);
            else declare_variable(function, scopes, type, linkage);
        } while (lexer_.accept(","));
        lexer_.expect(";");
    }

    // .loc 2 10 5, function_name $L__info_string0, inlined_at 1 20 3
    void read_location() {
        const Position position{number(), number(), number()};
        Location location{std::get<0>(position), std::get<1>(position)};
        if (lexer_.accept(",")) {
            lexer_.expect("function_name");
            lexer_.take();
            read_offset(lexer_);
            lexer_.expect(",");
            lexer_.expect("inlined_at");
            const Position caller{number(), number(), number()};
            if (!latest_at_.count(caller)) add_location(caller, {std::get<0>(caller), std::get<1>(caller)});
            location.inlined_at = latest_at_[caller];
        }
        // Line 0 marks code that belongs to no line. The line before it is the best hint.
        has_own_line_ = location.line && std::get<2>(position);
        if (location.line) location_ = add_location(position, location);
    }

    using Position = std::tuple<uint64_t, uint64_t, uint64_t>;

    uint32_t add_location(Position position, Location location) {
        unit_.locations.push_back(location);
        return latest_at_[position] = uint32_t(unit_.locations.size() - 1);
    }

    void read_statement(Function& function, Scopes& scopes) {
        Statement statement{{}, {}, {}, lexer_.next().line, location_, scopes.current()};
        if (lexer_.accept("@")) {
            statement.guard.emplace().negated = lexer_.accept("!");
            statement.guard->name = lexer_.expect(Token::WORD, "a predicate");
        }
        const std::string_view word = lexer_.expect(Token::WORD, "an instruction");
        if (!statement.guard && lexer_.accept(":"))
            return scopes.declare(word, read_labelled(function), statement.line);
        statement.opcode = word;
        statement.used_bytes = std::exchange(used_bytes_, 0);
        while (lexer_.next().kind == Token::DIRECTIVE) statement.opcode += lexer_.take().text;
        statement.operands = read_operands(lexer_, ";");
        follow_joined_values(statement);
        statement.merged = has_joined_value_ || (location_ && !has_own_line_);
        function.statements.push_back(std::move(statement));
    }

    // The compiler assigns a register twice only where two paths each give it a value.
    void follow_joined_values(const Statement& statement) {
        const bool assigns = !statement.operands.empty() && statement.operands[0].kind != Operand::ADDRESS;
        const auto each_name = [](const Operand& operand, auto visit) {
            if (!operand.name.empty()) visit(operand.name);
            for (const Operand& part : operand.parts)
                if (!part.name.empty()) visit(part.name);
        };
        for (size_t index = assigns; index < statement.operands.size(); index++)
            each_name(statement.operands[index],
                      [&](std::string_view name) { has_joined_value_ |= assigned_again_.count(name) > 0; });
        if (assigns)
            each_name(statement.operands[0], [&](std::string_view name) {
                if (!assigned_.insert(name).second) assigned_again_.insert(name);
            });
    }

    Operand read_labelled(Function& function) {
        if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
            skip_past(";");  // Each call is checked against the function that it reaches.
            return {Operand::SINK};
        }
        if (lexer_.accept(".branchtargets")) {
            Operand targets{Operand::LIST};
            do {
                count_statement();
                targets.parts.emplace_back().name = lexer_.expect(Token::WORD, "a label");
            } while (lexer_.accept(","));
            lexer_.expect(";");
            return targets;
        }
        has_own_line_ = has_joined_value_ = false;
        function.labels.push_back(function.statements.size());
        return {Operand::LABEL, function.labels.size() - 1};
    }

    Lexer lexer_;
    Unit unit_;
    size_t statements_ = 0;
    uint32_t location_ = 0, used_bytes_ = 0;
    bool has_own_line_ = false, for_debugging_ = false;
    bool has_joined_value_ = false;  // Since the last label.
    std::set<std::string_view> assigned_, assigned_again_;
    std::map<Position, uint32_t> latest_at_;
};

}  // namespace

Unit parse(std::string_view text) {
    if (text.size() > MAX_TEXT_BYTES)
        throw InvalidPtx("the PTX is past the limit of " + std::to_string(MAX_TEXT_BYTES) + " bytes");
    while (!text.empty() && text.back() == '\0') text.remove_suffix(1);
    return Parser(text).read_unit();
}

}  // namespace engine::ptx
