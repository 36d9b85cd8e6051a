#include <cstdio>
int main() { cudaDeviceProp p; cudaGetDeviceProperties(&p, 0); printf("%s\n", p.name); }
