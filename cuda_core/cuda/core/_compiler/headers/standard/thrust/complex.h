#pragma once
#include <thrust/version.h>

#if THRUST_VERSION >= 300200
#include_next <thrust/complex.h>
#else
// Older versions have host functions throughout, so libcu++'s type stands in.
#include <cuda/std/complex>

namespace thrust {
using ::cuda::std::complex;
using ::cuda::std::abs; using ::cuda::std::arg; using ::cuda::std::conj; using ::cuda::std::norm;
using ::cuda::std::polar; using ::cuda::std::proj; using ::cuda::std::pow; using ::cuda::std::sqrt;
using ::cuda::std::exp; using ::cuda::std::log; using ::cuda::std::log10;
using ::cuda::std::sin; using ::cuda::std::cos; using ::cuda::std::tan;
using ::cuda::std::sinh; using ::cuda::std::cosh; using ::cuda::std::tanh;
using ::cuda::std::asin; using ::cuda::std::acos; using ::cuda::std::atan;
using ::cuda::std::asinh; using ::cuda::std::acosh; using ::cuda::std::atanh;
}

namespace __cuda_python {
// Thrust's operators also take a number of another type.
template <class _Tp, class _Up, bool = ::cuda::std::is_arithmetic<_Up>::value> struct __mixed {};
template <class _Tp> struct __mixed<_Tp, _Tp, true> {};
template <class _Tp, class _Up> struct __mixed<_Tp, _Up, true> {
    typedef ::cuda::std::complex<decltype(_Tp() + _Up())> type;
};
}
#define __CUDA_PYTHON_MIXED(op) \
    template <class _Tp, class _Up, class _Sum = typename __cuda_python::__mixed<_Tp, _Up>::type> \
    __device__ _Sum operator op(const ::cuda::std::complex<_Tp>& __z, _Up __x) { \
        return _Sum(__z) op typename _Sum::value_type(__x); \
    } \
    template <class _Tp, class _Up, class _Sum = typename __cuda_python::__mixed<_Tp, _Up>::type> \
    __device__ _Sum operator op(_Up __x, const ::cuda::std::complex<_Tp>& __z) { \
        return typename _Sum::value_type(__x) op _Sum(__z); \
    }
__CUDA_PYTHON_MIXED(+) __CUDA_PYTHON_MIXED(-) __CUDA_PYTHON_MIXED(*) __CUDA_PYTHON_MIXED(/)
#undef __CUDA_PYTHON_MIXED
#endif
