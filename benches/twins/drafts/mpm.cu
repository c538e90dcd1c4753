// The twins of the material point method.
#include "common.cuh"

struct Params { int n; float dx, inv_dx, vol, mass; Vec3 gravity; float cfl, sound; };
enum Kind : unsigned char { WATER, JELLY };

// The first of the 27 nodes around a particle, the offset from it in cells, and the weights along each axis.
struct Stencil { int base; Vec3 fx, w[3]; };

HELPER Stencil stencil(Vec3 x, const Params& prm) {
  Vec3 base = round_down(prm.inv_dx * x - splat(0.5f)), fx = prm.inv_dx * x - base;
  Vec3 a = splat(1.5f) - fx, b = fx - splat(1), c = fx - splat(0.5f);
  int node = ((int)base.z * prm.n + (int)base.y) * prm.n + (int)base.x;
  return {node, fx, {0.5f * a * a, splat(0.75f) - b * b, 0.5f * c * c}};
}

KERNEL p2g(int len, int stride, const float* __restrict__ xs, const float* __restrict__ vs,
           const float* __restrict__ cs, float* __restrict__ fs, const Kind* __restrict__ kinds,
           const float* __restrict__ mus, const float* __restrict__ lambdas, int grid_stride,
           float* __restrict__ momenta, float* __restrict__ masses, const float* __restrict__ clock, Params prm) {
  int p = thread_index();
  if (p >= len) return;
  Stencil s = stencil(load_vector(xs + p, stride), prm);
  float dt = *clock, lambda = lambdas[p];
  Mat3 c = load_matrix(cs + p, stride), f = (diagonal(splat(1)) + dt * c) * load_matrix(fs + p, stride), tau;
  float volume = determinant(f);
  if (kinds[p] == WATER) {
    f = diagonal({volume, 1, 1});
    tau = diagonal(splat(lambda * volume * (volume - 1)));
  } else {
    tau = mus[p] * (f * transpose(f) + diagonal(splat(-1))) + diagonal(splat(lambda * logf(volume)));
  }
  store(fs + p, stride, f);
  Mat3 affine = -dt * prm.vol * 4 * prm.inv_dx * prm.inv_dx * tau + prm.mass * c;
  Vec3 momentum = prm.mass * load_vector(vs + p, stride);
#pragma unroll
  for (int q = 0; q < 27; q++) {
    int i = q % 3, j = q / 3 % 3, k = q / 9, node = s.base + (k * prm.n + j) * prm.n + i;
    float weight = s.w[i].x * s.w[j].y * s.w[k].z;
    Vec3 dp = weight * (momentum + affine * (prm.dx * (Vec3{(float)i, (float)j, (float)k} - s.fx)));
    atomicAdd(momenta + node, dp.x);
    atomicAdd(momenta + grid_stride + node, dp.y);
    atomicAdd(momenta + 2 * grid_stride + node, dp.z);
    atomicAdd(masses + node, weight * prm.mass);
  }
}

// Moves one particle with the grid, and returns its speed.
HELPER float gather(int stride, float* x_at, float* v_at, float* c_at, int grid_stride, const float* grid, float dt,
                    const Params& prm) {
  Vec3 x = load_vector(x_at, stride), v = splat(0);
  Stencil s = stencil(x, prm);
  Mat3 c = {};
#pragma unroll
  for (int q = 0; q < 27; q++) {
    int i = q % 3, j = q / 3 % 3, k = q / 9, node = s.base + (k * prm.n + j) * prm.n + i;
    Vec3 dpos = Vec3{(float)i, (float)j, (float)k} - s.fx;
    Vec3 gv = s.w[i].x * s.w[j].y * s.w[k].z * load_vector(grid + node, grid_stride);
    v = v + gv;
    c = c + Mat3{dpos.x * gv, dpos.y * gv, dpos.z * gv};
  }
  store(v_at, stride, v);
  store(c_at, stride, 4 * prm.inv_dx * c);
  store(x_at, stride, x + dt * v);
  return length(v);
}

KERNEL g2p(int len, int stride, float* __restrict__ xs, float* __restrict__ vs, float* __restrict__ cs,
           float* __restrict__ speeds, int grid_stride, const float* __restrict__ grid,
           const float* __restrict__ clock, Params prm) {
  int p = thread_index();
  if (p < len) speeds[p] = gather(stride, xs + p, vs + p, cs + p, grid_stride, grid, *clock, prm);
}

// Speeds are not negative, so their bits are in the same order as their values.
KERNEL g2p_top_speed(int len, int stride, float* __restrict__ xs, float* __restrict__ vs, float* __restrict__ cs,
                     int* __restrict__ top, int grid_stride, const float* __restrict__ grid,
                     const float* __restrict__ clock, Params prm) {
  int p = thread_index();
  float speed = p < len ? gather(stride, xs + p, vs + p, cs + p, grid_stride, grid, *clock, prm) : 0;
  for (int step = 16; step > 0; step /= 2) speed = fmaxf(speed, __shfl_xor_sync(~0u, speed, step));
  if (threadIdx.x % 32 == 0) atomicMax(top, __float_as_int(speed));
}
