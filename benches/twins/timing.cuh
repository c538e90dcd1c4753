// Timing as in `src/harness.rs`, and random data.
#pragma once
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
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
template <class F> double once_on_device(F work) {
  cudaEvent_t start, end;
  float ms;
  cudaEventCreate(&start), cudaEventCreate(&end);
  cudaEventRecord(start), work(), cudaEventRecord(end);
  CK(cudaEventSynchronize(end));
  CK(cudaGetLastError());
  cudaEventElapsedTime(&ms, start, end);
  cudaEventDestroy(start), cudaEventDestroy(end);
  return ms;
}
template <class F> double on_device(F work) {
  return median([&] { return once_on_device(work); });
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

// A zeroed device array that frees itself.
template <class T>
struct Buffer {
  T* data;
  size_t size;
  explicit Buffer(size_t n) : size(n) {
    CK(cudaMalloc(&data, std::max<size_t>(n, 1) * sizeof(T)));
    CK(cudaMemset(data, 0, n * sizeof(T)));
  }
  explicit Buffer(const std::vector<T>& host) : Buffer(host.size()) {
    CK(cudaMemcpy(data, host.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { cudaFree(data); }
  void clear() { CK(cudaMemsetAsync(data, 0, size * sizeof(T))); }
  std::vector<T> to_host() const {
    std::vector<T> host(size);
    CK(cudaMemcpy(host.data(), data, size * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
  }
};

// The i-th output of SplitMix64 from seed 0.
__host__ __device__ inline uint64_t random_bits(uint64_t i) {
  uint64_t z = (i + 1) * 0x9e3779b97f4a7c15ull;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebull;
  return z ^ (z >> 31);
}

// Uniform in [0, 1), with 24 bits.
__host__ __device__ inline float random_unit(uint64_t i) { return float(random_bits(i) >> 40) / 16777216.f; }

inline unsigned blocks_for(size_t n, unsigned threads = 256) { return unsigned((n + threads - 1) / threads); }
