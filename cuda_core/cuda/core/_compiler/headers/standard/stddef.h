#pragma once
#if __has_include(<cuda/std/cstddef>) && (__cplusplus >= 201703L || __CUDACC_VER_MAJOR__ < 13)
#include <cuda/std/cstddef>
#endif

// libcu++'s own offsetof is not a constant expression.
#undef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
