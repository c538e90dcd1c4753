// The twins that stream over records: chemistry, the detector, plasma and rigid bodies.
#include "common.cuh"

KERNEL produce(int len, int stride, float* __restrict__ fractions, const int* __restrict__ species,
               const float* __restrict__ rate, float dt) {
  int i = thread_index();
  if (i < len) fractions[species[i] * stride + i] += rate[i] * dt;
}

// CUDA has no atomic maximum of floats. Their bits rise with the value if it is positive, and fall otherwise.
KERNEL find_peaks(int len, const int* __restrict__ channel, const float* __restrict__ signal,
                  float* __restrict__ peaks) {
  int i = thread_index();
  if (i >= len) return;
  int bits = __float_as_int(signal[i]);
  if (bits >= 0) atomicMax((int*)peaks + channel[i], bits);
  else atomicMin((unsigned*)peaks + channel[i], (unsigned)bits);
}

KERNEL deposit(int len, int stride, const float* __restrict__ xs, const float* __restrict__ charges,
               float* __restrict__ density, int side) {
  int p = thread_index();
  if (p >= len) return;
  Vec3 x = load_vector(xs + p, stride), cell = round_down(x), w[2] = {splat(1) - (x - cell), x - cell};
  float charge = charges[p];
  int base = ((int)cell.z * side + (int)cell.y) * side + (int)cell.x;
  for (int k = 0; k < 2; k++)
    for (int j = 0; j < 2; j++)
      for (int i = 0; i < 2; i++)
        atomicAdd(density + base + (k * side + j) * side + i, charge * w[i].x * w[j].y * w[k].z);
}

struct Spot { Vec3 centre; float waist; Vec3 electric, magnetic; };

KERNEL push(int len, int stride, float* __restrict__ xs, float* __restrict__ us, const float* __restrict__ charges,
            Spot spot, float dt) {
  int i = thread_index();
  if (i >= len) return;
  Vec3 x = load_vector(xs + i, stride), offset = x - spot.centre;
  float envelope = expf(-dot(offset, offset) / (spot.waist * spot.waist)), half = 0.5f * charges[i] * dt;
  Vec3 kick = half * envelope * spot.electric, before = load_vector(us + i, stride) + kick;
  Vec3 t = half / sqrtf(1 + dot(before, before)) * spot.magnetic, s = 2 / (1 + dot(t, t)) * t;
  Vec3 u = before + cross(before + cross(before, t), s) + kick;
  store(us + i, stride, u);
  store(xs + i, stride, x + dt / sqrtf(1 + dot(u, u)) * u);
}

KERNEL reflect(int len, float* __restrict__ z, float* __restrict__ uz, float wall) {
  int i = thread_index();
  if (i < len && z[i] > wall) {
    z[i] = 2 * wall - z[i];
    uz[i] = -uz[i];
  }
}

// Replaces the lower triangle of `a[column][row]` by its Cholesky factor, in nalgebra's order of operations.
HELPER bool cholesky(float (&a)[3][3]) {
#pragma unroll
  for (int j = 0; j < 3; j++) {
    for (int k = 0; k < j; k++)
      for (int row = j; row < 3; row++) a[j][row] -= a[k][j] * a[k][row];
    if (!(a[j][j] > 0)) return false;
    a[j][j] = sqrtf(a[j][j]);
    for (int row = j + 1; row < 3; row++) a[j][row] /= a[j][j];
  }
  return true;
}

KERNEL solve_spin(int len, int stride, const float* __restrict__ inertia, const float* __restrict__ momentum,
                  float* __restrict__ spin) {
  int i = thread_index();
  if (i >= len) return;
  float a[3][3], b[3];
  for (int j = 0; j < 3; j++) {
    b[j] = momentum[j * stride + i];
    for (int row = 0; row < 3; row++) a[j][row] = inertia[(3 * j + row) * stride + i];
  }
  if (!cholesky(a)) return store(spin + i, stride, splat(0));
  for (int j = 0; j < 3; j++) {
    b[j] /= a[j][j];
    for (int row = j + 1; row < 3; row++) b[row] -= b[j] * a[j][row];
  }
  for (int j = 2; j >= 0; j--) {
    for (int row = j + 1; row < 3; row++) b[j] -= a[j][row] * b[row];
    b[j] /= a[j][j];
  }
  store(spin + i, stride, Vec3{b[0], b[1], b[2]});
}
