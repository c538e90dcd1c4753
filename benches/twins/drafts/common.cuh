// Small vectors and matrices, and their place in columns.
//
// A field with several numbers is passed as the address of its first column. The others follow it, each `stride`
// numbers after the one before. Grids are stored row by row, with no padding.
#pragma once

#define KERNEL extern "C" __global__ void
#define HELPER __device__ __forceinline__

HELPER int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

struct Vec3 { float x, y, z; };

HELPER Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
HELPER Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
HELPER Vec3 operator-(Vec3 a) { return {-a.x, -a.y, -a.z}; }
HELPER Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
HELPER Vec3 operator*(float s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
HELPER Vec3 operator/(Vec3 a, float s) { return {a.x / s, a.y / s, a.z / s}; }
HELPER Vec3 splat(float s) { return {s, s, s}; }
HELPER Vec3 round_down(Vec3 a) { return {floorf(a.x), floorf(a.y), floorf(a.z)}; }
HELPER float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
HELPER float length(Vec3 a) { return sqrtf(dot(a, a)); }
HELPER Vec3 cross(Vec3 a, Vec3 b) { return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }

HELPER Vec3 load_vector(const float* at, int stride) { return {at[0], at[stride], at[2 * stride]}; }
HELPER void store(float* at, int stride, Vec3 v) { at[0] = v.x, at[stride] = v.y, at[2 * stride] = v.z; }

// A matrix is its three columns, as in glam.
struct Mat3 { Vec3 x, y, z; };

HELPER Mat3 diagonal(Vec3 d) { return {{d.x, 0, 0}, {0, d.y, 0}, {0, 0, d.z}}; }
HELPER Mat3 operator+(Mat3 m, Mat3 n) { return {m.x + n.x, m.y + n.y, m.z + n.z}; }
HELPER Mat3 operator*(float s, Mat3 m) { return {s * m.x, s * m.y, s * m.z}; }
HELPER Vec3 operator*(Mat3 m, Vec3 v) { return v.x * m.x + v.y * m.y + v.z * m.z; }
HELPER Mat3 operator*(Mat3 m, Mat3 n) { return {m * n.x, m * n.y, m * n.z}; }
HELPER Mat3 transpose(Mat3 m) { return {{m.x.x, m.y.x, m.z.x}, {m.x.y, m.y.y, m.z.y}, {m.x.z, m.y.z, m.z.z}}; }
HELPER float determinant(Mat3 m) { return dot(m.z, cross(m.x, m.y)); }

HELPER Mat3 load_matrix(const float* at, int stride) {
  return {load_vector(at, stride), load_vector(at + 3 * stride, stride), load_vector(at + 6 * stride, stride)};
}
HELPER void store(float* at, int stride, Mat3 m) {
  store(at, stride, m.x), store(at + 3 * stride, stride, m.y), store(at + 6 * stride, stride, m.z);
}
