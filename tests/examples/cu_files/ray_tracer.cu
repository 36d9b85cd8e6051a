// lists: void render(Vec* pixels, Shape** world, Camera camera)
#include <cfloat>
#include <fstream>
class Vec {
    float e[3];
  public:
    __host__ __device__ Vec(float v = 0) : e{v, v, v} {}
    __host__ __device__ float x() const { return e[0]; }
};
struct Shape { __device__ virtual float hit(const Vec&, float limit) const = 0; };
struct Camera { Vec origin; float zoom = 1; };
__global__ void render(Vec* pixels, Shape** world, Camera camera) { *pixels = (*world)->hit(camera.origin, FLT_MAX); }
int main() { std::ofstream("out.ppm") << Vec().x(); }
