// 3-D MLS-MPM of a weakly compressible fluid, tuned by hand: sorted, fused, with tiles of fixed-point sums.
//
// 2^21 particles, uniform in [0.15, 0.55]^3, fall at 3 m/s for 0.08 s, so the second half is the splash. Each run prints
// its time for a substep, sorts included, and then the particles' mean height, volume ratio and kinetic energy.
#pragma once
#include "timing.cuh"
#include <cub/cub.cuh>

namespace mpm {

constexpr int COUNT = 1 << 21;
constexpr int SORT_EVERY = 25;
constexpr float STIFFNESS = 400, GRAVITY = 9.8f, FIXED_ONE = 1 << 19;

// Columns of COUNT floats. Position and volume ratio are all that lives from a scatter to the next gather.
struct Particles {
  float* place;   // x, y, z, J
  float* motion;  // v (3), C (9)
};

struct Grid {
  int n;
  float dt;
  float4* sums;      // momentum and mass, in particle masses; zero between substeps
  float4* velocity;
  int* touched;      // a flag for each brick
  int* bricks;       // the list of flagged bricks
  int* brick_count;
  __device__ int node(int x, int y, int z) const { return (x * n + y) * n + z; }
  __device__ void touch(int x, int y, int z) const {
    const int brick = ((x >> 2) * (n >> 2) + (y >> 2)) * (n >> 2) + (z >> 2);
    if (!touched[brick] && !atomicExch(&touched[brick], 1)) bricks[atomicAdd(brick_count, 1)] = brick;
  }
};

struct Particle {
  float x[3], J, v[3], C[3][3];
};

// The first node of a particle's 3^3, its offset from there in cells, and the quadratic B-spline's weights.
struct Stencil {
  int base[3];
  float offset[3], weight[3][3];
  __device__ Stencil(const float* x, int n) {
#pragma unroll
    for (int d = 0; d < 3; d++) {
      base[d] = min(max(int(x[d] * n - 0.5f), 0), n - 3);
      const float f = offset[d] = x[d] * n - base[d];
      weight[d][0] = 0.5f * (1.5f - f) * (1.5f - f);
      weight[d][1] = 0.75f - (f - 1) * (f - 1);
      weight[d][2] = 0.5f * (f - 0.5f) * (f - 0.5f);
    }
  }
};

__device__ __forceinline__ void load_place(Particle& p, Particles all, int i) {
#pragma unroll
  for (int d = 0; d < 3; d++) p.x[d] = all.place[d * COUNT + i];
  p.J = all.place[3 * COUNT + i];
}

__device__ __forceinline__ void store(const Particle& p, Particles all, int i) {
#pragma unroll
  for (int d = 0; d < 3; d++) all.place[d * COUNT + i] = p.x[d];
  all.place[3 * COUNT + i] = p.J;
#pragma unroll
  for (int k = 0; k < 12; k++) __stcs(&all.motion[k * COUNT + i], k < 3 ? p.v[k] : p.C[k / 3 - 1][k % 3]);
}

// Grid to particle, one axis at a time, and the move.
__device__ __forceinline__ void gather(Particle& p, const Grid& grid) {
  const Stencil s(p.x, grid.n);
  float v[3] = {}, moment[3][3] = {};
#pragma unroll
  for (int a = 0; a < 3; a++)
#pragma unroll
    for (int b = 0; b < 3; b++) {
      const float4* row = grid.velocity + grid.node(s.base[0] + a, s.base[1] + b, s.base[2]);
      float sum[3] = {}, along[3] = {};
#pragma unroll
      for (int c = 0; c < 3; c++) {
        const float4 g = __ldg(row + c);
        const float u[3] = {g.x, g.y, g.z}, w = s.weight[2][c], arm = w * (c - s.offset[2]);
#pragma unroll
        for (int d = 0; d < 3; d++) sum[d] += w * u[d], along[d] += arm * u[d];
      }
      const float w = s.weight[0][a] * s.weight[1][b];
#pragma unroll
      for (int d = 0; d < 3; d++) {
        v[d] += w * sum[d];
        moment[d][0] += w * (a - s.offset[0]) * sum[d];
        moment[d][1] += w * (b - s.offset[1]) * sum[d];
        moment[d][2] += w * along[d];
      }
    }
#pragma unroll
  for (int d = 0; d < 3; d++) {
    p.v[d] = v[d];
    p.x[d] += grid.dt * v[d];
#pragma unroll
    for (int e = 0; e < 3; e++) p.C[d][e] = 4 * grid.n * moment[d][e];
  }
  p.J *= 1 + grid.dt * (p.C[0][0] + p.C[1][1] + p.C[2][2]);
}

// Calls add(a, b, c, momentum and mass) for the 27 nodes, with the values multiplied by `scale`.
template <class Add>
__device__ __forceinline__ void scatter(const Particle& p, const Stencil& s, const Grid& grid, float scale, Add add) {
  const float dx = 1.f / grid.n, stress = -grid.dt * 4 * STIFFNESS * (p.J - 1) * grid.n * grid.n;
  float slope[3][3], corner[3];
#pragma unroll
  for (int d = 0; d < 3; d++) {
    corner[d] = p.v[d];
#pragma unroll
    for (int e = 0; e < 3; e++) {
      slope[d][e] = (p.C[d][e] + (d == e ? stress : 0.f)) * dx;
      corner[d] -= slope[d][e] * s.offset[e];
    }
  }
#pragma unroll
  for (int a = 0; a < 3; a++)
#pragma unroll
    for (int b = 0; b < 3; b++)
#pragma unroll
      for (int c = 0; c < 3; c++) {
        const float w = scale * s.weight[0][a] * s.weight[1][b] * s.weight[2][c];
        float q[3];
#pragma unroll
        for (int d = 0; d < 3; d++) {
          q[d] = corner[d];
          if (a) q[d] += a * slope[d][0];
          if (b) q[d] += b * slope[d][1];
          if (c) q[d] += c * slope[d][2];
        }
        add(a, b, c, make_float4(w * q[0], w * q[1], w * q[2], w));
      }
}

__device__ __forceinline__ void add_node(float4* sum, float4 q) {
#if __CUDA_ARCH__ >= 900
  atomicAdd(sum, q);
#else
  atomicAdd(&sum->x, q.x), atomicAdd(&sum->y, q.y), atomicAdd(&sum->z, q.z), atomicAdd(&sum->w, q.w);
#endif
}

// Scatters straight to global memory.
__device__ __forceinline__ void scatter_global(const Particle& p, const Stencil& s, const Grid& grid) {
  scatter(p, s, grid, 1.f, [&](int a, int b, int c, float4 q) {
    add_node(grid.sums + grid.node(s.base[0] + a, s.base[1] + b, s.base[2] + c), q);
  });
  for (int k = 0; k < 8; k++) grid.touch(s.base[0] + (k >> 1 & 2), s.base[1] + (k & 2), s.base[2] + (k << 1 & 2));
}

__global__ void particle_to_grid(Particles all, Grid grid) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  Particle p;
  load_place(p, all, i);
#pragma unroll
  for (int k = 0; k < 12; k++) (k < 3 ? p.v[k] : p.C[k / 3 - 1][k % 3]) = all.motion[k * COUNT + i];
  scatter_global(p, Stencil(p.x, grid.n), grid);
}

// Turns the touched bricks' sums into velocities, and clears them. `next_count` is the coming scatter's counter.
__global__ void update_grid(Grid grid, int* next_count) {
  const int first = blockIdx.x * blockDim.x + threadIdx.x, side = grid.n >> 2, end = *grid.brick_count * 64;
  if (first == 0) *next_count = 0;
  for (int i = first; i < end; i += gridDim.x * blockDim.x) {
    const int brick = grid.bricks[i >> 6];
    const int at[3] = {brick / (side * side) * 4 + (i >> 4 & 3), brick / side % side * 4 + (i >> 2 & 3),
                       brick % side * 4 + (i & 3)};
    const int node = grid.node(at[0], at[1], at[2]);
    const float4 sum = grid.sums[node];
    float v[3] = {sum.x, sum.y, sum.z};
#pragma unroll
    for (int d = 0; d < 3; d++) {
      v[d] = sum.w > 0 ? v[d] / sum.w : 0;
      if (d == 1) v[d] -= grid.dt * GRAVITY;
      if ((at[d] < 3 && v[d] < 0) || (at[d] > grid.n - 3 && v[d] > 0)) v[d] = 0;
    }
    grid.velocity[node] = make_float4(v[0], v[1], v[2], 0);
    grid.sums[node] = make_float4(0, 0, 0, 0);
    if ((i & 63) == 0) grid.touched[brick] = 0;
  }
}

// A key is (tile of SIDE^3 cells, rank within the cell, cell), so that the lanes of a warp hit different nodes.
constexpr int RANK_BITS = 6;
template <int SIDE> constexpr int CELL_BITS = SIDE == 4 ? 6 : 9;

template <int SIDE>
__global__ void make_keys(Particles all, int n, int* filled, uint32_t* keys, int* order) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, tiles = n / SIDE;
  Particle p;
  load_place(p, all, i);
  const Stencil s(p.x, n);
  const int tile = (s.base[0] / SIDE * tiles + s.base[1] / SIDE) * tiles + s.base[2] / SIDE;
  const int cell = (s.base[0] % SIDE * SIDE + s.base[1] % SIDE) * SIDE + s.base[2] % SIDE;
  const int rank = min(atomicAdd(&filled[tile << CELL_BITS<SIDE> | cell], 1), (1 << RANK_BITS) - 1);
  keys[i] = (tile << RANK_BITS | rank) << CELL_BITS<SIDE> | cell;
  order[i] = i;
}

struct Tiles {
  int *list, *count, *begin, *end;
};

// Moves the particles into key order, and lists the tiles that have any.
__global__ void reorder(const float* from, float* to, const uint32_t* keys, const int* order, int shift, Tiles tiles) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, tile = keys[i] >> shift;
  for (int k = 0; k < 4; k++) to[k * COUNT + i] = from[k * COUNT + order[i]];
  if (i == 0 || keys[i - 1] >> shift != tile) tiles.begin[tile] = i, tiles.list[atomicAdd(tiles.count, 1)] = tile;
  if (i == COUNT - 1 || keys[i + 1] >> shift != tile) tiles.end[tile] = i + 1;
}

// One block to a tile: gather, move, and scatter the next substep into shared memory, in fixed point.
// The tile has a margin of one cell, and a particle that has drifted past it scatters to global memory.
template <int SIDE>
__global__ __launch_bounds__(256, 3) void fused(Particles all, Grid grid, Tiles tiles) {
  constexpr int WIDTH = SIDE + 4, PLANE = WIDTH * WIDTH + 4, NODES = WIDTH * PLANE;
  __shared__ int sums[4][NODES];
  for (int k = threadIdx.x; k < 4 * NODES; k += blockDim.x) (&sums[0][0])[k] = 0;
  const int tile = tiles.list[blockIdx.x], side = grid.n / SIDE, end = tiles.end[tile];
  const int origin[3] = {tile / (side * side) * SIDE - 1, tile / side % side * SIDE - 1, tile % side * SIDE - 1};
  __syncthreads();
  for (int i = tiles.begin[tile] + threadIdx.x; i < end; i += blockDim.x) {
    Particle p;
    load_place(p, all, i);
    gather(p, grid);
    store(p, all, i);
    const Stencil s(p.x, grid.n);
    const unsigned x = s.base[0] - origin[0], y = s.base[1] - origin[1], z = s.base[2] - origin[2];
    if (max(x, max(y, z)) > SIDE + 1) {
      scatter_global(p, s, grid);
      continue;
    }
    const int first = x * PLANE + y * WIDTH + z;
    scatter(p, s, grid, FIXED_ONE, [&](int a, int b, int c, float4 q) {
      const float parts[4] = {q.x, q.y, q.z, q.w};
#pragma unroll
      for (int k = 0; k < 4; k++) atomicAdd(&sums[k][first + a * PLANE + b * WIDTH + c], __float2int_rn(parts[k]));
    });
  }
  __syncthreads();
  for (int k = threadIdx.x; k < WIDTH * WIDTH * WIDTH; k += blockDim.x) {
    const int a = k / (WIDTH * WIDTH), b = k / WIDTH % WIDTH, c = k % WIDTH, at = a * PLANE + b * WIDTH + c;
    if (sums[3][at] == 0) continue;
    const int x = origin[0] + a, y = origin[1] + b, z = origin[2] + c;
    add_node(grid.sums + grid.node(x, y, z),
             make_float4(sums[0][at] / FIXED_ONE, sums[1][at] / FIXED_ONE, sums[2][at] / FIXED_ONE, sums[3][at] / FIXED_ONE));
    grid.touch(x, y, z);
  }
}

template <int SIDE>
void run(int n, float dt, int steps) {
  std::vector<float> start(4 * COUNT, 1.f), start_motion(12 * COUNT, 0.f);
  for (int i = 0; i < COUNT; i++) {
    for (int d = 0; d < 3; d++) start[d * COUNT + i] = random_unit(3 * i + d) * 0.4f + 0.15f;
    start_motion[COUNT + i] = -3;
  }
  const int nodes = n * n * n;
  Buffer<float> place(start), spare(4 * COUNT), motion(start_motion);
  Buffer<float4> sums(nodes), velocity(nodes);
  Buffer<int> touched(nodes / 64), bricks(nodes / 64), brick_counts(2), filled(nodes), order(2 * COUNT);
  Buffer<int> tile_list(nodes / 64), tile_count(1), tile_begin(nodes / 64), tile_end(nodes / 64);
  Buffer<uint32_t> keys(2 * COUNT);
  Grid grid{n, dt, sums.data, velocity.data, touched.data, bricks.data, brick_counts.data};
  const Tiles tiles{tile_list.data, tile_count.data, tile_begin.data, tile_end.data};

  size_t bytes = 0;
  const int key_bits = __builtin_ctz(nodes) + RANK_BITS;
  auto sort = [&](void* scratch) {
    CK(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys.data, keys.data + COUNT, order.data, order.data + COUNT,
                                          COUNT, 0, key_bits));
  };
  sort(nullptr);
  Buffer<char> scratch(bytes);

  const unsigned blocks = blocks_for(COUNT);
  int busy_tiles = 0;
  const float ms = once_on_device([&] {
    Particles all{place.data, motion.data};
    particle_to_grid<<<blocks, 256>>>(all, grid);
    for (int step = 0; step < steps; step++) {
      int* next_count = brick_counts.data + (step + 1) % 2;
      update_grid<<<132 * 8, 256>>>(grid, next_count);
      grid.brick_count = next_count;
      if (step % SORT_EVERY == 0) {
        filled.clear();
        tile_count.clear();
        make_keys<SIDE><<<blocks, 256>>>(all, n, filled.data, keys.data, order.data);
        sort(scratch.data);
        reorder<<<blocks, 256>>>(place.data, spare.data, keys.data + COUNT, order.data + COUNT,
                                 RANK_BITS + CELL_BITS<SIDE>, tiles);
        std::swap(place.data, spare.data);
        all.place = place.data;
        busy_tiles = tile_count.to_host()[0];
      }
      fused<SIDE><<<busy_tiles, 256>>>(all, grid, tiles);
    }
  });

  const auto x = place.to_host(), v = motion.to_host();
  double height = 0, volume = 0, energy = 0;
  for (int i = 0; i < COUNT; i++) height += x[COUNT + i], volume += x[3 * COUNT + i];
  for (int i = 0; i < 3 * COUNT; i++) energy += 0.5 * v[i] * v[i];
  print(ms / steps), print(height / COUNT), print(volume / COUNT), print(energy / COUNT);
}

void time_all() { run<4>(128, 8e-5f, 1000), run<8>(128, 8e-5f, 1000), run<8>(256, 4e-5f, 2000); }

}  // namespace mpm
