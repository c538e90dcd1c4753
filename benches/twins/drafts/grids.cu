// The twins with a thread for each site of a grid: heat and lattice Boltzmann.
#include "common.cuh"

HELPER int3 site_index() {
  return make_int3(thread_index(), blockIdx.y * blockDim.y + threadIdx.y, blockIdx.z);
}

KERNEL diffuse(int nx, int ny, int nz, float* __restrict__ next, const float* __restrict__ u, float alpha) {
  auto [x, y, z] = site_index();
  if (x >= nx || y >= ny) return;
  int i = (z * ny + y) * nx + x;
  if (x == 0 || y == 0 || z == 0 || x == nx - 1 || y == ny - 1 || z == nz - 1) {
    next[i] = u[i];
  } else {
    float around = u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + u[i - nx * ny] + u[i + nx * ny];
    next[i] = u[i] + alpha * (around - 6 * u[i]);
  }
}

KERNEL stream_and_collide(int nx, int ny, int nz, int stride, float* __restrict__ next,
                          const float* __restrict__ old, float omega) {
  constexpr int CX[19] = {0, 1, -1, 0, 0, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1, 0, 0, 0, 0};
  constexpr int CY[19] = {0, 0, 0, 1, -1, 0, 0, 1, -1, -1, 1, 0, 0, 0, 0, 1, -1, 1, -1};
  constexpr int CZ[19] = {0, 0, 0, 0, 0, 1, -1, 0, 0, 0, 0, 1, -1, -1, 1, 1, -1, -1, 1};
  auto [x, y, z] = site_index();
  if (x >= nx || y >= ny) return;

  float f[19], rho = 0;
  Vec3 u = splat(0);
#pragma unroll
  for (int q = 0; q < 19; q++) {
    int from = ((z - CZ[q] + nz) % nz * ny + (y - CY[q] + ny) % ny) * nx + (x - CX[q] + nx) % nx;
    f[q] = old[q * stride + from];
    rho += f[q];
    u = u + f[q] * Vec3{(float)CX[q], (float)CY[q], (float)CZ[q]};
  }
  u = u / rho;
#pragma unroll
  for (int q = 0; q < 19; q++) {
    float weight = q == 0 ? 1.f / 3 : q < 7 ? 1.f / 18 : 1.f / 36, cu = CX[q] * u.x + CY[q] * u.y + CZ[q] * u.z;
    float equilibrium = weight * rho * (1 + 3 * cu + 4.5f * cu * cu - 1.5f * dot(u, u));
    next[q * stride + (z * ny + y) * nx + x] = f[q] + omega * (equilibrium - f[q]);
  }
}
