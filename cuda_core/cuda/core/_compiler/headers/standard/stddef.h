#pragma once
// libcu++'s own offsetof is not a constant expression.
#undef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#include <cuda/std/cstddef>
