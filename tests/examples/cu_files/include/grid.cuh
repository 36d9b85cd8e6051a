#pragma once
struct Grid { int nx, ny; float dx; };
__device__ inline int at(Grid grid, int x, int y) { return y * grid.nx + x; }
