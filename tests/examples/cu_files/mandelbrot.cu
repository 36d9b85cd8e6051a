// lists: void escape(int* counts, double2 corner)
#include <cmath>
#include <cuComplex.h>
#include <limits>
__global__ void escape(int* counts, cuDoubleComplex corner) {
    cuDoubleComplex z = corner;
    while (std::abs(cuCreal(z)) < M_PI && *counts < std::numeric_limits<short>::max()) z = cuCadd(cuCmul(z, z), corner), ++*counts;
}
