// The rule follows the machine code that ptxas makes. A product is fused if all its uses, through moves
// and negations, are sums before the next branch or label. Products with one use go first, and of two
// products in one sum, the left.
#include "fusion.h"

#include <algorithm>
#include <tuple>

namespace engine {
namespace {

using ptx::Operand;
using ptx::Statement;

constexpr std::string_view TYPES[] = {".f32", ".ftz.f32", ".f64", ".f16", ".f16x2", ".bf16", ".bf16x2"};

bool is_plain(const Statement& statement, std::string_view name, std::string_view type, size_t operands) {
    return statement.name() == name && statement.opcode.substr(name.size()) == type &&
           statement.operands.size() == operands &&
           std::all_of(statement.operands.begin(), statement.operands.end(), [](const Operand& operand) {
               return operand.kind <= Operand::FLOAT64 && !operand.negated && !operand.offset;
           });
}

class Fuser {
public:
    explicit Fuser(const ptx::Function& function)
        : statements_(function.statements), registers_(function.registers), blocks_(statements_.size()) {
        fusion_.registers = function.registers;
        for (const size_t label : function.labels) blocks_[label] = 1;
        for (size_t at = 0, block = 0; at < statements_.size(); ++at) {
            const Statement& statement = statements_[at];
            blocks_[at] = block += blocks_[at];
            const std::string_view name = statement.name();
            block += name == "bra" || name == "brx" || name == "call" || name == "ret" || name == "exit";
            for (size_t i = 0; i < statement.operands.size(); ++i)
                ptx::each_leaf(statement.operands[i], [&](const Operand& leaf) {
                    if (leaf.kind != Operand::REGISTER) return;
                    if (i == 0 && statement.operands[0].kind != Operand::ADDRESS) ++registers_[leaf.value].writes;
                    else registers_[leaf.value].reads.push_back({at, i});
                });
        }
    }

    Fusion run() {
        std::vector<Product> products;
        for (size_t at = 0; at < statements_.size(); ++at)
            for (const std::string_view type : TYPES)
                if (Product product{at, type, {}}; is_plain(statements_[at], "mul", type, 3) && find_sums(product))
                    products.push_back(std::move(product));
        const auto rank = [](const Product& product) {
            return std::tuple(product.sums.size() > 1, product.sums[0].statement, product.sums[0].operand);
        };
        std::sort(products.begin(), products.end(),
                  [&](const Product& a, const Product& b) { return rank(a) < rank(b); });
        for (const Product& product : products)
            if (std::none_of(product.sums.begin(), product.sums.end(),
                             [&](Read sum) { return fusion_.replacements.count(sum.statement); }))
                fuse(product);
        return std::move(fusion_);
    }

private:
    struct Read {
        size_t statement, operand;
    };
    struct Uses {
        unsigned writes = 0;
        std::vector<Read> reads;
    };
    struct Product {
        size_t statement;
        std::string_view type;
        std::vector<Read> sums;
    };

    bool find_sums(Product& product) const {
        for (std::vector<size_t> pending{product.statement}; !pending.empty();) {
            const size_t at = pending.back();
            pending.pop_back();
            const Operand& result = statements_[at].operands[0];
            if (statements_[at].guard || result.kind != Operand::REGISTER || registers_[result.value].writes != 1)
                return false;
            for (const Read read : registers_[result.value].reads) {
                const Statement& user = statements_[read.statement];
                if (read.statement <= at || blocks_[read.statement] != blocks_[at]) return false;
                if (is_plain(user, "add", product.type, 3) || is_plain(user, "sub", product.type, 3))
                    product.sums.push_back(read);
                else if (is_plain(user, "neg", product.type, 2) || is_copy(user)) pending.push_back(read.statement);
                else return false;
            }
        }
        std::vector<Read>& sums = product.sums;
        std::sort(sums.begin(), sums.end(), [](Read a, Read b) { return a.statement < b.statement; });
        return !sums.empty() && std::adjacent_find(sums.begin(), sums.end(), [](Read a, Read b) {
                                    return a.statement == b.statement;
                                }) == sums.end();
    }

    static bool is_copy(const Statement& statement) {
        return statement.name() == "mov" && is_plain(statement, "mov", statement.opcode.substr(3), 2);
    }
    Operand new_register() { return {Operand::REGISTER, fusion_.registers++}; }

    void emit(size_t at, const std::string& opcode, std::vector<Operand> operands) {
        Statement& added = fusion_.replacements[at].emplace_back(statements_[at]);
        added.opcode = opcode;
        added.operands = std::move(operands);
        if (added.name() != "fma") added.guard.reset();
    }

    // The product's register takes the first factor, so that moves and negations of it stay right.
    void fuse(const Product& product) {
        const std::string type(product.type), copy = type == ".f64" ? "mov.f64" : "mov.f32";
        const std::vector<Operand>& factors = statements_[product.statement].operands;
        const Operand second = new_register();
        emit(product.statement, copy, {second, factors[2]});
        emit(product.statement, copy, {factors[0], factors[1]});
        for (const auto [at, side] : product.sums) {
            std::vector<Operand> terms = statements_[at].operands;
            if (statements_[at].name() == "sub") {
                const Operand negated = new_register();
                emit(at, "neg" + type, {negated, terms[2]});
                terms[2] = negated;
            }
            emit(at, "fma.rn" + type, {terms[0], terms[side], second, terms[3 - side]});
        }
    }

    const std::vector<Statement>& statements_;
    std::vector<Uses> registers_;
    std::vector<size_t> blocks_;  // For each statement, the number of its basic block.
    Fusion fusion_;
};

}  // namespace

Fusion fuse_products(const ptx::Function& function) {
    return function.for_debugging ? Fusion{{}, function.registers} : Fuser(function).run();
}

}  // namespace engine
