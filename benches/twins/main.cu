// Hand-written CUDA C++ for the work that the benchmarks time. `twins GROUP` checks its own results, and
// prints one time in milliseconds on each line: the median of 21 runs after 3 warm-ups, on random data.
#include "algorithms.cuh"
#include "mpm.cuh"
#include "timing.cuh"
#include "tree.cuh"
#include <cooperative_groups.h>
#include <map>
#include <string>

// Records of 12 floats in tiles of LANES; 0 stands for plain columns.
template <int LANES> __host__ __device__ size_t cell(size_t i, int column, size_t n) {
  if constexpr (LANES == 0) return column * n + i;
  else return i / LANES * 12 * LANES + column * LANES + i % LANES;
}
template <int LANES> __global__ void drift(float* __restrict__ p, size_t n, float dt) {
  size_t i = tid();
  if (i >= n) return;
  float x[3], v[3];
  for (int k = 0; k < 3; k++) x[k] = p[cell<LANES>(i, k, n)], v[k] = p[cell<LANES>(i, 3 + k, n)];
  for (int k = 0; k < 3; k++) p[cell<LANES>(i, k, n)] = x[k] + v[k] * dt;
}
template <int LANES> void time_drift() {
  const size_t n = 1 << 26;
  float* p = values(12 * n);
  print(on_device([&] { drift<LANES><<<n / 256, 256>>>(p, n, 1e-3f); }));
  size_t x = cell<LANES>(n - 1, 2, n), v = cell<LANES>(n - 1, 5, n);
  REQUIRE(near(fetch(p + x), value(x) + RUNS * 1e-3 * value(v)));
  cudaFree(p);
}

void time_copies() {
  float *from = values(3 * GIB / 4), *to = values(3 * GIB / 4);
  for (size_t bytes : {3 * GIB, GIB}) {
    CK(cudaMemset(to, 0, bytes));
    print(on_device([&] { cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice); }));
    REQUIRE(fetch(to + bytes / 4 - 1) == value(bytes / 4 - 1));
  }
}

void time_round_trip(float* host) {
  const size_t n = GIB / 4;
  float* device = values(n);
  for (size_t i = 0; i < n; i++) host[i] = value(i + 1);
  print(on_device([&] { cudaMemcpyAsync(device, host, GIB, cudaMemcpyHostToDevice); }));
  host[n - 1] = 0;
  print(on_device([&] { cudaMemcpyAsync(host, device, GIB, cudaMemcpyDeviceToHost); }));
  REQUIRE(host[n - 1] == value(n));
}

__global__ void sum(const float4* p, size_t n, double* total) {
  double own = 0;
  for (size_t i = tid(); i < n; i += gridDim.x * (size_t)blockDim.x) own += (double)p[i].x + p[i].y + p[i].z + p[i].w;
  for (int d = 16; d; d /= 2) own += __shfl_down_sync(~0u, own, d);
  if (threadIdx.x % 32 == 0) atomicAdd(total, own);
}
void time_pinned() {
  float* host;
  CK(cudaHostAlloc(&host, GIB, cudaHostAllocMapped));
  time_round_trip(host);
  double *total = (double*)values(2), expected = 0;
  CK(cudaMemset(total, 0, 8));
  print(on_device([&] { sum<<<1056, 256>>>((float4*)host, GIB / 16, total); }));
  for (size_t i = 0; i < GIB / 4; i++) expected += host[i];
  REQUIRE(near(fetch(total), RUNS * expected));
}

void time_pool() {
  cudaMemPool_t pool;
  unsigned long long keep = ~0ull;
  CK(cudaDeviceGetDefaultMemPool(&pool, 0));
  CK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
  void* p;
  print(per_call(500, [&] { CK(cudaMallocAsync(&p, 4 << 20, 0)); cudaFreeAsync(p, 0); }));
}

__global__ void stencil(const float* __restrict__ in, float* __restrict__ out, int w, int h, size_t pitch) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y0 = blockIdx.y * 8;
  if (x < 1 || x >= w - 1) return;
#pragma unroll
  for (int y = y0; y < y0 + 8; y++) {
    size_t i = y * pitch + x;
    if (y >= 1 && y < h - 1) out[i] = .25f * (in[i - 1] + in[i + 1] + in[i - pitch] + in[i + pitch]);
  }
}
void time_stencil() {
  const int w = 16001, h = 16000;
  const size_t pitch = 16128, i = (h - 2) * pitch + w - 2;
  float *in = values(pitch * h), *out = values(pitch * h);
  print(on_device([&] { stencil<<<dim3((w + 255) / 256, h / 8), 256>>>(in, out, w, h, pitch); }));
  REQUIRE(near(fetch(out + i), .25 * (value(i - 1) + value(i + 1) + value(i - pitch) + value(i + pitch))));
}

__global__ void barriers(unsigned* done, int rounds) {
  auto grid = cooperative_groups::this_grid();
  for (int k = 0; k < rounds; k++) grid.sync();
  if (tid() == 0) *done += rounds;
}
// The first line is the number of multiprocessors.
void time_barriers() {
  int multiprocessors, rounds = 1000;
  CK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  print(multiprocessors);
  unsigned* done = (unsigned*)values(1);
  CK(cudaMemset(done, 0, 4));
  void* arguments[] = {&done, &rounds};
  for (int each : {1, 4, 8})
    print(on_device([&] { CK(cudaLaunchCooperativeKernel((void*)barriers, each * multiprocessors, 256, arguments)); }));
  REQUIRE(fetch(done) == 3u * RUNS * rounds);
}

__global__ void __launch_bounds__(256) nbody(const float4* __restrict__ bodies, float* __restrict__ out, int n) {
  __shared__ float4 tile[256];
  float4 here = bodies[tid()];
  float3 total = {0, 0, 0};
  for (int start = 0; start < n; start += 256) {
    tile[threadIdx.x] = bodies[start + threadIdx.x];
    __syncthreads();
#pragma unroll 32
    for (int j = 0; j < 256; j++) {
      float x = tile[j].x - here.x, y = tile[j].y - here.y, z = tile[j].z - here.z, inverse;
      asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmaf(z, z, fmaf(y, y, fmaf(x, x, 1e-4f)))));
      float strength = tile[j].w * inverse * inverse * inverse;
      total.x += x * strength, total.y += y * strength, total.z += z * strength;
    }
    __syncthreads();
  }
  out[tid()] = total.x, out[n + tid()] = total.y, out[2 * n + tid()] = total.z;
}
void time_nbody() {
  const int n = 131072;
  float *bodies = values(4 * n), *out = values(3 * n);
  print(on_device([&] { nbody<<<n / 256, 256>>>((float4*)bodies, out, n); }));
  double expected = 0;
  for (int j = 0; j < n; j++) {
    double x = value(4 * j) - value(0), y = value(4 * j + 1) - value(1), z = value(4 * j + 2) - value(2);
    expected += x * value(4 * j + 3) * std::pow(x * x + y * y + z * z + 1e-4, -1.5);
  }
  REQUIRE(near(fetch(out), expected));
}

template <int WHICH> __host__ __device__ float function(float x) {
  return WHICH == 0 ? expf(x) : WHICH == 1 ? sinf(x) : sqrtf(x);
}
template <int WHICH> __global__ void apply(const float4* __restrict__ in, float4* __restrict__ out) {
  float4 x = in[tid()];
  out[tid()] = {function<WHICH>(x.x), function<WHICH>(x.y), function<WHICH>(x.z), function<WHICH>(x.w)};
}
template <int WHICH> void time_function() {
  const size_t n = 1 << 28;
  float *in = values(n), *out = values(n);
  print(on_device([&] { apply<WHICH><<<n / 1024, 256>>>((float4*)in, (float4*)out); }));
  REQUIRE(near(fetch(out + n - 1), function<WHICH>(value(n - 1))));
}

__global__ void count(unsigned* counters, size_t n) { if (tid() < n) counters[tid()]++; }
void time_launch() {
  cudaStream_t stream;
  CK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  unsigned* counters = (unsigned*)values(32);
  CK(cudaMemset(counters, 0, 128));
  CK(cudaDeviceSynchronize());
  print(per_call(500, [&] { count<<<1, 256, 0, stream>>>(counters, 32); }));
  REQUIRE(fetch(counters + 31) == 500 * RUNS);
}

int main(int argc, char** argv) {
  std::map<std::string, void (*)()> groups = {
      {"drift", [] { time_drift<0>(), time_drift<1>(), time_drift<32>(); }},
      {"copy", time_copies},
      {"pageable", [] { time_round_trip(std::vector<float>(GIB / 4).data()); }},
      {"pinned", time_pinned},
      {"pool", time_pool},
      {"stencil", time_stencil},
      {"barrier", time_barriers},
      {"nbody", time_nbody},
      {"math", [] { time_function<0>(), time_function<1>(), time_function<2>(); }},
      {"launch", time_launch},
      {"reduce", time_reduce_and_scan},
      {"select", time_select},
      {"segments", time_segments},
      {"mpm", mpm::time_all},
      {"tree", tree::time_all},
      {"sort", [] { time_sort_pairs(), time_sort_records(); }},
  };
  REQUIRE(argc == 2 && groups.count(argv[1]));
  groups[argv[1]]();
}
