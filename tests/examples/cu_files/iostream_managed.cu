// lists: void scale(int n, float* x)
#include <iostream>
#include <math.h>
using namespace std;
__global__
void scale(int n, float *x) { for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = sqrt(x[i]); }
int main() {
  float *x;
  cudaMallocManaged(&x, 4096);
  scale<<<1, 32>>>(1024, x);
  cout << "first: " << x[0] << endl;
}
