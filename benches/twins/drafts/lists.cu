// The twins that follow lists of indices: sparse matrices, SPH and granular contacts.
//
// Entry `k` of particle `i` in a list of neighbours is at `k * len + i`.
#include "common.cuh"

KERNEL multiply(int rows, float* __restrict__ y, const int* __restrict__ starts, const int* __restrict__ columns,
                const float* __restrict__ values, const float* __restrict__ x) {
  int row = thread_index();
  if (row >= rows) return;
  float sum = 0;
  for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
  y[row] = sum;
}

HELPER float spline(float r, float h) {
  float q = r / h, shape = 0;
  if (q < 1) shape = 1 - 1.5f * (q * q) + 0.75f * (q * q * q);
  else if (q < 2) shape = 0.25f * ((2 - q) * (2 - q) * (2 - q));
  return shape / (3.14159265f * (h * h * h));
}

KERNEL density(int len, int stride, float* __restrict__ rho, const float* __restrict__ xs,
               const float* __restrict__ mass, const int* __restrict__ counts, const int* __restrict__ neighbors,
               float h) {
  int i = thread_index();
  if (i >= len) return;
  Vec3 x = load_vector(xs + i, stride);
  float sum = mass[i] * spline(0, h);
  for (int k = 0; k < counts[i]; k++) {
    int j = neighbors[k * len + i];
    sum += mass[j] * spline(length(x - load_vector(xs + j, stride)), h);
  }
  rho[i] = sum;
}

constexpr int WALLS = 4;
struct Wall { Vec3 normal; float offset, end; };
struct Params { float young, shear, beta, mu, dt, skin; Vec3 gravity; Wall walls[WALLS]; };
struct Force { Vec3 total, tangential; };

HELPER Force hertz_mindlin(Vec3 n, float overlap, Vec3 vrel, float r, float m, Vec3& shear, const Params& prm) {
  float a = sqrtf(r * overlap), sn = 2 * prm.young * a, st = 8 * prm.shear * a, vn = dot(vrel, n);
  Vec3 vt = vrel - vn * n;
  float normal = fmaxf(2.f / 3 * sn * overlap - prm.beta * sqrtf(sn * m) * vn, 0);
  shear = shear - dot(shear, n) * n + prm.dt * vt;
  Vec3 ft = -st * shear - prm.beta * sqrtf(st * m) * vt;
  float size = length(ft);
  if (size > prm.mu * normal) {
    ft = prm.mu * normal / size * ft;
    shear = -ft / st;
  }
  return {normal * n + ft, ft};
}

HELPER Vec3 xyz(float4 a) { return {a.x, a.y, a.z}; }

// Each grain is packed by hand into three float4: position and radius, velocity and mass, and spin.
KERNEL contacts_packed(int len, const float4* __restrict__ grains, float* __restrict__ loads,
                       const int* __restrict__ counts, const int* __restrict__ partners, int history_stride,
                       float* __restrict__ shears, Params prm) {
  int i = thread_index();
  if (i >= len) return;
  float4 place = grains[i], motion = grains[len + i];
  Vec3 x = xyz(place), v = xyz(motion), w = xyz(grains[2 * len + i]);
  float r = place.w, m = motion.w;
  Vec3 force = m * prm.gravity, torque = splat(0);
#pragma unroll
  for (int k = 0; k < WALLS; k++) {
    Vec3 n = prm.walls[k].normal, shear = splat(0);
    float overlap = r - (dot(x, n) - prm.walls[k].offset);
    if (overlap > 0 && overlap < r && x.x < prm.walls[k].end) {
      shear = load_vector(shears + k * len + i, history_stride);
      Force f = hertz_mindlin(n, overlap, v - cross(r * w, n), r, m, shear, prm);
      force = force + f.total;
      torque = torque - r * cross(n, f.tangential);
    }
    store(shears + k * len + i, history_stride, shear);
  }
  for (int k = WALLS, end = counts[i]; k < end; k++) {
    int j = partners[k * len + i];
    float4 other = grains[j];
    Vec3 d = x - xyz(other), shear = splat(0);
    float reach = r + other.w;
    if (dot(d, d) < reach * reach) {
      float4 its = grains[len + j];
      Vec3 spin = xyz(grains[2 * len + j]);
      shear = load_vector(shears + k * len + i, history_stride);
      float distance = length(d);
      Vec3 n = d / distance, vrel = v - xyz(its) - cross(r * w + other.w * spin, n);
      Force f = hertz_mindlin(n, reach - distance, vrel, r * other.w / reach, m * its.w / (m + its.w), shear, prm);
      force = force + f.total;
      torque = torque - r * cross(n, f.tangential);
    }
    store(shears + k * len + i, history_stride, shear);
  }
  store(loads + i, len, force);
  store(loads + 3 * len + i, len, torque);
}

KERNEL contacts(int len, int stride, const float4* __restrict__ xs, const float* __restrict__ vs,
                const float* __restrict__ ws, const float* __restrict__ rs, const float* __restrict__ ms,
                int load_stride, float* __restrict__ forces, float* __restrict__ torques, int history_stride,
                const int* __restrict__ counts, const int* __restrict__ partners, float* __restrict__ shears,
                Params prm) {
  int i = thread_index();
  if (i >= len) return;
  Vec3 x = xyz(xs[i]), v = load_vector(vs + i, stride), w = load_vector(ws + i, stride);
  float r = rs[i], m = ms[i];
  Vec3 force = m * prm.gravity, torque = splat(0);
#pragma unroll
  for (int k = 0; k < WALLS; k++) {
    Vec3 n = prm.walls[k].normal, shear = splat(0);
    float overlap = r - (dot(x, n) - prm.walls[k].offset);
    if (overlap > 0 && overlap < r && x.x < prm.walls[k].end) {
      shear = load_vector(shears + k * len + i, history_stride);
      Force f = hertz_mindlin(n, overlap, v - cross(r * w, n), r, m, shear, prm);
      force = force + f.total;
      torque = torque - r * cross(n, f.tangential);
    }
    store(shears + k * len + i, history_stride, shear);
  }
  for (int k = WALLS; k < counts[i]; k++) {
    int j = partners[k * len + i];
    Vec3 d = x - xyz(xs[j]), shear = splat(0);
    float reach = r + rs[j];
    if (dot(d, d) < reach * reach) {
      shear = load_vector(shears + k * len + i, history_stride);
      float distance = length(d);
      Vec3 n = d / distance;
      Vec3 vrel = v - load_vector(vs + j, stride) - cross(r * w + rs[j] * load_vector(ws + j, stride), n);
      Force f = hertz_mindlin(n, reach - distance, vrel, r * rs[j] / reach, m * ms[j] / (m + ms[j]), shear, prm);
      force = force + f.total;
      torque = torque - r * cross(n, f.tangential);
    }
    store(shears + k * len + i, history_stride, shear);
  }
  store(forces + i, load_stride, force);
  store(torques + i, load_stride, torque);
}
