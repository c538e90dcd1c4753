// A tree of points that whole warps walk, tuned by hand.
//
// Points are sorted along a Hilbert curve. Every 32 are a leaf, and every 32 boxes have a parent. A warp takes the points
// of a leaf as its queries, and opens a box when any lane needs it. For each set of points it prints the times of the
// build and of both queries, and then the mean distance to the K-th nearest point and the mean count within the radius.
#pragma once
#include "timing.cuh"
#include <cub/cub.cuh>

namespace tree {

constexpr int K = 16;               // nearest neighbours, the point itself among them
constexpr double IN_RADIUS = 32;    // expected points in a radius query

// x, y, z, and in w the radius that holds IN_RADIUS points at the local density. Uniform in the unit cube, or a
// Plummer sphere of scale 1 cut at 99.9% of its mass (r = 38.7), where the radii differ by a factor of 440.
__global__ void make_points(float4* points, int n, bool plummer) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const double a = random_unit(3ull * i), b = random_unit(3ull * i + 1), c = random_unit(3ull * i + 2);
  if (!plummer) {
    points[i] = make_float4(a, b, c, cbrt(IN_RADIUS * 3 / (4 * M_PI * n)));
    return;
  }
  const double r = rsqrt(pow(0.999 * a + 1e-9, -2. / 3) - 1), z = 2 * b - 1, ring = r * sqrt(1 - z * z);
  points[i] = make_float4(ring * cospi(2 * c), ring * sinpi(2 * c), r * z, cbrt(IN_RADIUS / n * pow(1 + r * r, 2.5)));
}

__host__ __device__ inline float distance2(float4 p, float4 q) {
  return (p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y) + (p.z - q.z) * (p.z - q.z);
}

constexpr int LEVELS = 4, KEY_BITS = 16;
constexpr unsigned ALL = ~0u;

struct Box {
  float4 low, high;
};

struct Tree {
  const float4* points;
  Box* level[LEVELS];  // leaves first; each is padded with empty boxes to a multiple of 32
};

__device__ float gap2(Box a, Box b) {
  const float x = fmaxf(fmaxf(a.low.x - b.high.x, b.low.x - a.high.x), 0);
  const float y = fmaxf(fmaxf(a.low.y - b.high.y, b.low.y - a.high.y), 0);
  const float z = fmaxf(fmaxf(a.low.z - b.high.z, b.low.z - a.high.z), 0);
  return x * x + y * y + z * z;
}

// The largest magnitude of any coordinate, as the bits of a float.
__global__ void find_reach(const float4* points, int n, unsigned* reach) {
  float most = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const float4 p = points[i];
    most = fmaxf(fmaxf(most, fabsf(p.x)), fmaxf(fabsf(p.y), fabsf(p.z)));
  }
  const unsigned bits = __reduce_max_sync(ALL, __float_as_uint(most));
  if (threadIdx.x % 32 == 0) atomicMax(reach, bits);
}

// Hilbert keys, by the method of J. Skilling, "Programming the Hilbert curve" (2004).
__global__ void make_keys(const float4* points, int n, const unsigned* reach, uint64_t* keys, int* order) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float4 p = points[i];
  auto cell = [&](float x) { return unsigned((x / __uint_as_float(*reach) + 1) * ((1 << KEY_BITS) - 1) / 2); };
  unsigned c[3] = {cell(p.x), cell(p.y), cell(p.z)};
  uint64_t key = 0;
#pragma unroll
  for (int bit = KEY_BITS - 1; bit >= 0; bit--)
#pragma unroll
    for (int d = 0; d < 3; d++) {
      const unsigned below = (1u << bit) - 1, set = c[d] >> bit & 1, differ = (c[0] ^ c[d]) & below;
      key = key << 1 | set;
      if (set) c[0] ^= below;
      else c[0] ^= differ, c[d] ^= differ;
    }
  for (int shift = 1; shift < 64; shift *= 2) key ^= key >> shift;  // from Gray code
  keys[i] = key;
  order[i] = i;
}

// Lane 0 gets the box around all lanes' boxes.
__device__ Box around(Box b) {
  for (int step = 16; step > 0; step /= 2) {
    auto other = [&](float x) { return __shfl_down_sync(ALL, x, step); };
    b.low = make_float4(fminf(b.low.x, other(b.low.x)), fminf(b.low.y, other(b.low.y)), fminf(b.low.z, other(b.low.z)), 0);
    b.high = make_float4(fmaxf(b.high.x, other(b.high.x)), fmaxf(b.high.y, other(b.high.y)), fmaxf(b.high.z, other(b.high.z)), 0);
  }
  return b;
}

__global__ void make_leaves(const float4* input, const int* order, int n, float4* sorted, Box* leaves) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float4 p = sorted[i] = input[order[i]];
  const Box box = around({p, p});
  if (i % 32 == 0) leaves[i / 32] = box;
}

// Pads the children, and gives every 32 a parent unless this is the top level.
__global__ void make_parents(Box* children, int count, Box* parents) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i / 32 * 32 >= count) return;
  if (i >= count) children[i] = {make_float4(INFINITY, INFINITY, INFINITY, 0), make_float4(-INFINITY, -INFINITY, -INFINITY, 0)};
  const Box box = around(children[i]);
  if (parents && i % 32 == 0) parents[i / 32] = box;
}

// Opens the 32 boxes from `first`, nearest to the warp's own leaf first. That leaf has been searched already.
template <int LEVEL, class Query>
__device__ __forceinline__ void walk(const Tree& tree, int first, int own_leaf, Query& query) {
  const int lane = threadIdx.x % 32;
  const Box* boxes = tree.level[LEVEL] + first;
  unsigned rank = (__float_as_uint(gap2(boxes[lane], tree.level[0][own_leaf])) & ~31u) | lane;
  if (LEVEL == 0 && first + lane == own_leaf) rank = ALL;
  while (true) {
    const unsigned nearest = __reduce_min_sync(ALL, rank);
    if ((nearest & ~31u) > __reduce_max_sync(ALL, __float_as_uint(query.limit2()))) return;
    const int child = nearest & 31;
    if (lane == child) rank = ALL;
    if (!__any_sync(ALL, gap2(boxes[child], {query.at, query.at}) <= query.limit2())) continue;
    if constexpr (LEVEL == 0) query.search(tree.points, (first + child) * 32);
    else walk<LEVEL - 1>(tree, (first + child) * 32, own_leaf, query);
  }
}

// The K nearest, sorted, in registers. A leaf is first filtered into a mask, so that lanes insert together.
struct Nearest {
  float4 at;
  float d2[K];
  int id[K];
  __device__ float limit2() const { return d2[K - 1]; }
  __device__ __forceinline__ void search(const float4* points, int first) {
    unsigned closer = 0;
#pragma unroll
    for (int j = 0; j < 32; j++)
      if (distance2(__ldg(points + first + j), at) < limit2()) closer |= 1u << j;
    for (; closer; closer &= closer - 1) {
      const int j = first + __ffs(closer) - 1;
      const float d = distance2(__ldg(points + j), at);
#pragma unroll
      for (int k = K - 1; k >= 0; k--) {
        const float before = k > 0 ? d2[k - 1] : 0;
        if (d < d2[k]) id[k] = k > 0 && d < before ? id[k - 1] : j;
        d2[k] = fmaxf(before, fminf(d, d2[k]));
      }
    }
  }
};

struct Within {
  float4 at;
  int count;
  __device__ float limit2() const { return at.w * at.w; }
  __device__ __forceinline__ void search(const float4* points, int first) {
#pragma unroll
    for (int j = 0; j < 32; j++) count += distance2(__ldg(points + first + j), at) <= limit2();
  }
};

__global__ __launch_bounds__(128, 6) void find_nearest(Tree tree, int n, int* ids, float* kth2) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Nearest query{tree.points[i]};
#pragma unroll
  for (int k = 0; k < K; k++) query.d2[k] = INFINITY;
  query.search(tree.points, i / 32 * 32);
  walk<LEVELS - 1>(tree, 0, i / 32, query);
#pragma unroll
  for (int k = 0; k < K; k++) ids[size_t(k) * n + i] = query.id[k];
  kth2[i] = query.limit2();
}

__global__ __launch_bounds__(128, 8) void count_within(Tree tree, int n, int* counts) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Within query{tree.points[i], 0};
  query.search(tree.points, i / 32 * 32);
  walk<LEVELS - 1>(tree, 0, i / 32, query);
  counts[i] = query.count;
}

void time_all() {
  for (int n : {1000000, 10000000})
    for (bool plummer : {false, true}) {
      Buffer<float4> input(n), sorted(n);
      Buffer<uint64_t> keys(2 * n);
      Buffer<int> order(2 * n), ids(size_t(K) * n), counts(n);
      Buffer<unsigned> reach(1);
      Buffer<float> kth2(n);
      const int room = n / 32 + 32;
      Buffer<Box> boxes(LEVELS * room);
      Tree tree{sorted.data};
      for (int l = 0; l < LEVELS; l++) tree.level[l] = boxes.data + l * room;
      make_points<<<blocks_for(n), 256>>>(input.data, n, plummer);

      size_t bytes = 0;
      auto sort = [&](void* scratch) {
        CK(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.data, keys.data + n, order.data, order.data + n, n, 0,
                                              3 * KEY_BITS));
      };
      sort(nullptr);
      Buffer<char> scratch(bytes);
      const double build = on_device([&] {
        reach.clear();
        find_reach<<<132 * 8, 256>>>(input.data, n, reach.data);
        make_keys<<<blocks_for(n), 256>>>(input.data, n, reach.data, keys.data, order.data);
        sort(scratch.data);
        make_leaves<<<blocks_for(n), 256>>>(input.data, order.data + n, n, sorted.data, tree.level[0]);
        for (int l = 0, count = n / 32; l < LEVELS; l++, count = (count + 31) / 32)
          make_parents<<<blocks_for(count), 256>>>(tree.level[l], count, l + 1 < LEVELS ? tree.level[l + 1] : nullptr);
      });
      const unsigned blocks = blocks_for(n, 128);
      const double nearest = on_device([&] { find_nearest<<<blocks, 128>>>(tree, n, ids.data, kth2.data); });
      const double radius = on_device([&] { count_within<<<blocks, 128>>>(tree, n, counts.data); });
      double distance = 0, count = 0;
      for (float d2 : kth2.to_host()) distance += std::sqrt(d2);
      for (int c : counts.to_host()) count += c;
      print(build), print(nearest), print(radius), print(distance / n), print(count / n);
    }
}

}  // namespace tree
