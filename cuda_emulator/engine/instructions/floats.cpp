// Arithmetic on float and double, by the host's own IEEE 754 operations.
#include <cfenv>
#include <limits>

#include "float_rules.h"
#include "lanewise.h"

namespace engine {
namespace {

template <class T> T sum(T a, T b) { return a + b; }
template <class T> T difference(T a, T b) { return a - b; }
template <class T> T product(T a, T b) { return a * b; }
template <class T> T fused(T a, T b, T c) { return std::fma(a, b, c); }
template <class T> T quotient(T a, T b) { return a / b; }
template <class T> T reciprocal(T a) { return 1 / a; }
template <class T> T root(T a) { return std::sqrt(a); }
template <class T> T absolute(T a) { return std::abs(a); }
template <class T> T negative(T a) { return -a; }
template <class T> uint64_t with_sign_of(T sign, T a) { return to_bits(std::copysign(a, sign)); }

template <class T>
T flushed(T a) {
    return std::abs(a) < std::numeric_limits<T>::min() ? std::copysign(T{0}, a) : a;
}

// PTX bounds the error of the approximate instructions, and these are well within it.
template <class T> T reciprocal_root(T a) { return T(1 / std::sqrt(double{a})); }
float sine(float a) { return float(std::sin(double{a})); }
float cosine(float a) { return float(std::cos(double{a})); }
float logarithm(float a) { return float(std::log2(double{a})); }
float power_of_two(float a) { return float(std::exp2(double{a})); }
float hyperbolic_tangent(float a) { return float(std::tanh(double{a})); }
float quick_quotient(float a, float b) { return std::abs(b) > 0x1p126f ? a * std::copysign(0.f, b) : a / b; }

// These see and give only the upper half of a double.
template <double (*function)(double)>
uint64_t of_upper_half(double a) {
    const double result = flushed(function(flushed(from_bits<double>(to_bits(a) & ~low_bits(32)))));
    return (std::isnan(a) || std::isnan(result) ? low_bits(63) : to_bits(result)) & ~low_bits(32);
}

// Hosts differ in the NaNs that they make. A GPU has one for float, and keeps a payload for double.
template <class... Sources>
float with_device_nan(float result, Sources...) {
    return result != result ? from_bits<float>(low_bits(31)) : result;
}

template <class... Sources>
double with_device_nan(double result, Sources... sources) {
    if (result == result) return result;
    for (const double source : {sources...})
        if (std::isnan(source)) return from_bits<double>(to_bits(source) | uint64_t{1} << 51);
    return from_bits<double>(~low_bits(51));
}

template <auto function>
struct Arithmetic;

template <class T, class... Sources, T (*function)(Sources...)>
struct Arithmetic<function> {
    static void run(Warp& warp, const Instruction& instruction, Mask lanes) {
        const Mode& mode = instruction.mode;
        constexpr int DIRECTIONS[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
        // The operands are loaded after this call and stored before the next, so no compiler can move the work out.
        if (mode.rounding != Rounding::NEAREST) std::fesetround(DIRECTIONS[int(mode.rounding)]);
        if (mode.flush || mode.saturate || mode.keep_nan) {
            map_lanes<Sources...>(warp, instruction, lanes, [&](Sources... values) {
                T result = mode.flush ? flushed(function(flushed(values)...)) : function(values...);
                if (mode.keep_nan && (std::isnan(values) || ...)) result = NAN;
                return with_device_nan(clamp_by_mode(result, mode), values...);
            });
        } else {
            map_lanes<Sources...>(warp, instruction, lanes,
                                  [](Sources... values) { return with_device_nan(function(values...), values...); });
        }
        if (mode.rounding != Rounding::NEAREST) std::fesetround(FE_TONEAREST);
    }
};

template <auto function>
void add(Table& table, const std::string& opcode, const std::string& options) {
    table.add(opcode, Lanewise<function>::operands(), Arithmetic<function>::run, options);
}

template <class T> bool is_finite(T a) { return std::isfinite(a); }
template <class T> bool is_infinite(T a) { return std::isinf(a); }
template <class T> bool is_number(T a) { return !std::isnan(a); }
template <class T> bool is_nan(T a) { return std::isnan(a); }
template <class T> bool is_normal(T a) { return std::isnormal(a) || a == 0; }
template <class T> bool is_subnormal(T a) { return std::fpclassify(a) == FP_SUBNORMAL; }

template <class T>
void add_type(Table& table, const std::string& flush, const std::string& saturate, const std::string& keep_nan) {
    const std::string type = suffix<T>(), rounded = ROUNDINGS + flush;
    add<sum<T>>(table, "add" + type, rounded + saturate);
    add<difference<T>>(table, "sub" + type, rounded + saturate);
    add<product<T>>(table, "mul" + type, rounded + saturate);
    add<fused<T>>(table, "fma" + type, rounded + saturate);
    add<fused<T>>(table, "mad" + type, rounded + saturate);
    add<quotient<T>>(table, "div" + type, rounded);
    add<reciprocal<T>>(table, "rcp" + type, rounded);
    add<root<T>>(table, "sqrt" + type, rounded);
    add<absolute<T>>(table, "abs" + type, flush);
    add<negative<T>>(table, "neg" + type, flush);
    add<float_minimum<T>>(table, "min" + type, flush + keep_nan);
    add<float_maximum<T>>(table, "max" + type, flush + keep_nan);
    add<reciprocal_root<T>>(table, "rsqrt.approx" + type, flush);
    add_lanewise<with_sign_of<T>>(table, "copysign" + type);
    add_lanewise<is_finite<T>>(table, "testp.finite" + type);
    add_lanewise<is_infinite<T>>(table, "testp.infinite" + type);
    add_lanewise<is_number<T>>(table, "testp.number" + type);
    add_lanewise<is_nan<T>>(table, "testp.notanumber" + type);
    add_lanewise<is_normal<T>>(table, "testp.normal" + type);
    add_lanewise<is_subnormal<T>>(table, "testp.subnormal" + type);
}

}  // namespace

void add_floats(Table& table) {
    add_type<float>(table, ".ftz", ".sat", ".NaN");
    add_type<double>(table, "", "", "");
    add<quick_quotient>(table, "div.approx.f32", ".ftz");
    add<quotient<float>>(table, "div.full.f32", ".ftz");
    add<reciprocal<float>>(table, "rcp.approx.f32", ".ftz");
    add<root<float>>(table, "sqrt.approx.f32", ".ftz");
    add<sine>(table, "sin.approx.f32", ".ftz");
    add<cosine>(table, "cos.approx.f32", ".ftz");
    add<logarithm>(table, "lg2.approx.f32", ".ftz");
    add<power_of_two>(table, "ex2.approx.f32", ".ftz");
    add<hyperbolic_tangent>(table, "tanh.approx.f32", "");
    add_lanewise<of_upper_half<reciprocal<double>>>(table, "rcp.approx.ftz.f64");
    add_lanewise<of_upper_half<reciprocal_root<double>>>(table, "rsqrt.approx.ftz.f64");
}

}  // namespace engine
