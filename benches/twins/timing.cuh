// Timing as in `src/harness.rs`, and random data.
#pragma once
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

#define REQUIRE(condition) \
  do { if (!(condition)) { fprintf(stderr, "line %d: %s\n", __LINE__, #condition); exit(1); } } while (0)
#define CK(call) REQUIRE((call) == cudaSuccess)

constexpr int WARM_UPS = 3, RUNS = WARM_UPS + 21;
constexpr size_t GIB = 1 << 30;

template <class F> double median(F measure) {
  std::vector<double> times;
  for (int i = 0; i < RUNS; i++) times.push_back(measure());
  std::sort(times.begin() + WARM_UPS, times.end());
  return times[(WARM_UPS + RUNS) / 2];
}
template <class F> double on_device(F work) {
  cudaEvent_t start, end;
  cudaEventCreate(&start), cudaEventCreate(&end);
  return median([&] {
    float ms;
    cudaEventRecord(start), work(), cudaEventRecord(end);
    CK(cudaEventSynchronize(end));
    CK(cudaGetLastError());
    cudaEventElapsedTime(&ms, start, end);
    return ms;
  });
}
template <class F> double per_call(int calls, F work) {
  return median([&] {
    auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < calls; k++) work();
    std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    CK(cudaDeviceSynchronize());
    return time.count() / calls;
  });
}
void print(double ms) { printf("%.9g\n", ms); }

__device__ size_t tid() { return blockIdx.x * (size_t)blockDim.x + threadIdx.x; }
__host__ __device__ unsigned hash(unsigned x) {
  x = (x ^ x >> 16) * 0x7feb352du, x = (x ^ x >> 15) * 0x846ca68bu;
  return x ^ x >> 16;
}
__host__ __device__ float value(unsigned x) { return 1 + (hash(x) >> 9) / 8388608.f; }
__global__ void fill(float* p, size_t n) { if (tid() < n) p[tid()] = value(tid()); }
float* values(size_t n) {
  float* p;
  CK(cudaMalloc(&p, 4 * n));
  fill<<<(n + 255) / 256, 256>>>(p, n);
  return p;
}
template <class T> T fetch(const T* p) {
  T result;
  CK(cudaMemcpy(&result, p, sizeof(T), cudaMemcpyDefault));
  return result;
}
bool near(double found, double expected) { return std::abs(found - expected) <= 1e-4 * std::abs(expected); }
