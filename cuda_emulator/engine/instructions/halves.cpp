// Arithmetic on half and bfloat16, and on pairs of them. It is done in double and rounded once.
#include "float_rules.h"
#include "lanewise.h"

namespace engine {
namespace {

double sum(double a, double b, double) { return sum_rounded_to_odd(a, b); }
double difference(double a, double b, double) { return sum_rounded_to_odd(a, -b); }
double product(double a, double b, double) { return a * b; }
double fused(double a, double b, double c) { return sum_rounded_to_odd(a * b, c); }
double negative(double a, double, double) { return -a; }
double absolute(double a, double, double) { return std::abs(a); }
double minimum(double a, double b, double) { return float_minimum(a, b); }
double maximum(double a, double b, double) { return float_maximum(a, b); }
double power_of_two(double a, double, double) { return std::exp2(a); }
double hyperbolic_tangent(double a, double, double) { return std::tanh(a); }

using Operation = double (*)(double, double, double);

void calculate(Warp& warp, const Instruction& instruction, Mask lanes, Operation operation) {
    const Mode& mode = instruction.mode;
    const NumberType& type = *mode.to;
    map_lanes<uint32_t, uint32_t, uint32_t>(
        warp, instruction, lanes, [&](uint32_t first, uint32_t second, uint32_t third) {
            uint64_t bits = 0;
            for (unsigned part = 0; part < type.count; ++part) {
                const auto read = [&](uint32_t source) { return read_float(type, source, part, mode.flush); };
                const double a = read(first), b = read(second);
                const double result = mode.keep_nan && std::isunordered(a, b) ? NAN : operation(a, b, read(third));
                bits |= write_float(type, clamp_by_mode(result, mode), Rounding::NEAREST, mode.flush)
                        << part * type.bits;
            }
            return bits;
        });
}

template <Operation operation>
void run(Warp& warp, const Instruction& instruction, Mask lanes) {
    calculate(warp, instruction, lanes, operation);
}

}  // namespace

void add_halves(Table& table) {
    for (const NumberType* type : HALF_TYPES) {
        const auto add = [&](std::string name, const char* operands, Handler handler, const char* options) {
            table.add(name.append(type->name), operands, handler, options).mode.to = type;
        };
        add("add", "dii", run<sum>, ".rn.ftz.sat");
        add("sub", "dii", run<difference>, ".rn.ftz.sat");
        add("mul", "dii", run<product>, ".rn.ftz.sat");
        add("fma", "diii", run<fused>, ".rn.ftz.sat.relu");
        add("neg", "di", run<negative>, ".ftz");
        add("abs", "di", run<absolute>, ".ftz");
        add("min", "dii", run<minimum>, ".ftz.NaN");
        add("max", "dii", run<maximum>, ".ftz.NaN");
        add("ex2.approx", "di", run<power_of_two>, ".ftz");
        add("tanh.approx", "di", run<hyperbolic_tangent>, "");
    }
}

}  // namespace engine
