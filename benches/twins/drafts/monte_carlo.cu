// The twin of the scattering photons, with the same random numbers as `gpu_layout::random::Random`.
#include "common.cuh"

// Philox4x32-10, which gives four words for each value of its counter.
class Random {
  uint2 key;
  unsigned item, blocks = 0;
  uint4 unused = {};
  int remaining = 0;

  HELPER uint4 philox(uint4 c) const {
    uint2 k = key;
#pragma unroll
    for (int round = 0; round < 10; round++) {
      unsigned long long first = c.x * 0xd2511f53ull, second = c.z * 0xcd9e8d57ull;
      c = {unsigned(second >> 32) ^ c.y ^ k.x, unsigned(second), unsigned(first >> 32) ^ c.w ^ k.y, unsigned(first)};
      k = {k.x + 0x9e3779b9u, k.y + 0xbb67ae85u};
    }
    return c;
  }

 public:
  HELPER Random(unsigned long long seed, unsigned item) : key{unsigned(seed), unsigned(seed >> 32)}, item(item) {}

  HELPER float uniform() {
    if (remaining == 0) unused = philox({blocks++, item, 0, 0}), remaining = 4;
    unsigned next = unused.x;
    unused = {unused.y, unused.z, unused.w, 0}, remaining--;
    return (next >> 8) * 0x1p-24f;
  }
};

HELPER Vec3 direction(Random& random) {
  while (true) {
    Vec3 point = 2 * Vec3{random.uniform(), random.uniform(), random.uniform()} - splat(1);
    float squared = dot(point, point);
    if (squared < 1 && squared > 0) return point / sqrtf(squared);
  }
}

KERNEL scatter(int len, int stride, float* __restrict__ ends, unsigned long long seed, int flights) {
  int i = thread_index();
  if (i >= len) return;
  Random random(seed, i);
  Vec3 x = splat(0);
  for (int flight = 0; flight < flights; flight++) {
    float path = -logf(1 - random.uniform());
    x = x + path * direction(random);
  }
  store(ends + i, stride, x);
}
