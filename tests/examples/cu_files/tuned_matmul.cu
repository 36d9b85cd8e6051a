// lists: void matmul(const double* A, const double* B, double* C, int n)
// arguments: -DTILE=16 -DREAL=double
extern "C" __global__ void __launch_bounds__(TILE * TILE) matmul(const REAL* A, const REAL* B, REAL* C, int n) {
    __shared__ REAL a[TILE][TILE], b[TILE][TILE];
    a[threadIdx.y][threadIdx.x] = A[threadIdx.y * n + threadIdx.x];
    b[threadIdx.y][threadIdx.x] = B[threadIdx.y * n + threadIdx.x];
    __syncthreads();
    REAL sum = 0;
#pragma unroll
    for (int k = 0; k < TILE; ++k) sum += a[threadIdx.y][k] * b[k][threadIdx.x];
    C[threadIdx.y * n + threadIdx.x] = sum;
}
