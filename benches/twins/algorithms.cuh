// CUB's algorithms. Scratch space and outputs are allocated outside the timing.
#pragma once
#include "timing.cuh"
#include <cub/cub.cuh>
#include <numeric>

constexpr int KEYS = 1 << 26;

template <class T> T* allocate(size_t n) {
  T* p;
  CK(cudaMalloc(&p, n * sizeof(T)));
  return p;
}
template <class T> std::vector<T> download(const T* p, size_t n) {
  std::vector<T> host(n);
  CK(cudaMemcpy(host.data(), p, n * sizeof(T), cudaMemcpyDefault));
  return host;
}
template <class T, class F> __global__ void generate(T* p, size_t n, F make) { if (tid() < n) p[tid()] = make(tid()); }
template <class T, class F> T* generated(size_t n, F make) {
  T* p = allocate<T>(n);
  generate<<<(n + 255) / 256, 256>>>(p, n, make);
  return p;
}
struct Key { __device__ unsigned operator()(unsigned i) const { return hash(i); } };
struct Index { __device__ unsigned operator()(unsigned i) const { return i; } };
struct Flag { __device__ bool operator()(unsigned i) const { return hash(i) % 2; } };
struct Odd { __device__ bool operator()(unsigned x) const { return x % 2; } };

// `work` takes scratch space and its size, and is first called with none to learn the size.
template <class F> void time_with_scratch(F work) {
  size_t bytes = 0;
  work(nullptr, bytes);
  char* scratch = allocate<char>(bytes);
  print(on_device([&] { work(scratch, bytes); }));
}

void time_reduce_and_scan() {
  unsigned *keys = generated<unsigned>(KEYS, Key()), *out = allocate<unsigned>(KEYS), total = 0;
  for (int i = 0; i < KEYS; i++) total += hash(i);
  time_with_scratch([&](void* scratch, size_t& bytes) { cub::DeviceReduce::Sum(scratch, bytes, keys, out, KEYS); });
  REQUIRE(fetch(out) == total);
  time_with_scratch([&](void* scratch, size_t& bytes) { cub::DeviceScan::ExclusiveSum(scratch, bytes, keys, out, KEYS); });
  REQUIRE(fetch(out + KEYS - 1) + hash(KEYS - 1) == total);
}

void time_select() {
  unsigned *keys = generated<unsigned>(KEYS, Key()), *out = allocate<unsigned>(KEYS);
  bool* flags = generated<bool>(KEYS, Flag());
  int* count = allocate<int>(1);
  std::vector<unsigned> odd;
  for (int i = 0; i < KEYS; i++) if (hash(i) % 2) odd.push_back(hash(i));
  time_with_scratch([&](void* scratch, size_t& bytes) { cub::DeviceSelect::Flagged(scratch, bytes, keys, flags, out, count, KEYS); });
  REQUIRE(download(out, fetch(count)) == odd);
  CK(cudaMemset(out, 0, 4 * odd.size()));
  time_with_scratch([&](void* scratch, size_t& bytes) { cub::DeviceSelect::If(scratch, bytes, keys, out, count, KEYS, Odd()); });
  REQUIRE(download(out, fetch(count)) == odd);
}

// For each mean length of a run, the reduction by key and then the unique keys.
void time_segments() {
  unsigned *values = generated<unsigned>(KEYS, Key()), *keys = allocate<unsigned>(KEYS);
  unsigned *firsts = allocate<unsigned>(KEYS), *totals = allocate<unsigned>(KEYS);
  int* count = allocate<int>(1);
  for (unsigned mean : {4, 64, 4096}) {
    std::vector<unsigned> on_host(KEYS), starts, sums;
    for (int i = 0; i < KEYS; i++) {
      if (i == 0 || hash(KEYS + i) % mean == 0) starts.push_back(i), sums.push_back(0);
      on_host[i] = starts.back(), sums.back() += hash(i);
    }
    CK(cudaMemcpy(keys, on_host.data(), sizeof(unsigned) * KEYS, cudaMemcpyDefault));
    time_with_scratch([&](void* scratch, size_t& bytes) {
      cub::DeviceReduce::ReduceByKey(scratch, bytes, keys, firsts, values, totals, count, cuda::std::plus<>{}, KEYS);
    });
    REQUIRE(download(firsts, fetch(count)) == starts && download(totals, starts.size()) == sums);
    CK(cudaMemset(firsts, 0, sizeof(unsigned) * KEYS));
    time_with_scratch([&](void* scratch, size_t& bytes) { cub::DeviceSelect::Unique(scratch, bytes, keys, firsts, count, KEYS); });
    REQUIRE(download(firsts, fetch(count)) == starts);
  }
}

void check_sorted(const unsigned* keys, const unsigned* order, int n) {
  auto sorted = download(keys, n), indices = download(order, n);
  REQUIRE(std::is_sorted(sorted.begin(), sorted.end()));
  for (int i = 0; i < n; i++) REQUIRE(sorted[i] == hash(indices[i]));
}

void time_sort_pairs() {
  unsigned *keys = generated<unsigned>(KEYS, Key()), *values = generated<unsigned>(KEYS, Index());
  unsigned *sorted = allocate<unsigned>(KEYS), *order = allocate<unsigned>(KEYS);
  time_with_scratch([&](void* scratch, size_t& bytes) {
    cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted, values, order, KEYS);
  });
  check_sorted(sorted, order, KEYS);
}

// One column at a time keeps the most of it in the L2 cache, and the streaming hints leave the cache to it.
__global__ void gather_column(float4* out, const float* __restrict__ column, const uint4* order) {
  uint4 at = __ldcs(order + tid());
  __stcs(out + tid(), make_float4(column[at.x], column[at.y], column[at.z], column[at.w]));
}

// The key is one of 12 columns, and comes out of the sort itself.
void time_sort_records() {
  const int n = 1 << 24;
  unsigned *keys = generated<unsigned>(n, Key()), *indices = generated<unsigned>(n, Index());
  unsigned *sorted = allocate<unsigned>(n), *order = allocate<unsigned>(n);
  float *columns = values(11 * n), *moved = allocate<float>(11 * n);
  time_with_scratch([&](void* scratch, size_t& bytes) {
    cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted, indices, order, n);
    for (int k = 0; scratch && k < 11; k++) gather_column<<<n / 1024, 256>>>((float4*)(moved + k * n), columns + k * n, (uint4*)order);
  });
  check_sorted(sorted, order, n);
  for (int k = 0; k < 11; k++) REQUIRE(fetch(moved + k * n + n - 1) == value(k * n + fetch(order + n - 1)));
}
