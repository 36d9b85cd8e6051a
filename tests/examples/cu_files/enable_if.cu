// lists: void convert<int, (Mode)1, 0>(int* x, Options options)
#include <type_traits>
enum class Mode { exact, fast };
struct Options { Mode mode; bool clamp : 1; };
template <class T, Mode M, typename std::enable_if<std::is_integral<T>::value, int>::type = 0>
__global__ void convert(T* x, Options options) { *x = options.clamp; }
template __global__ void convert<int, Mode::fast>(int*, Options);
