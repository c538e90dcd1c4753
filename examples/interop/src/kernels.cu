// Existing CUDA C++, changed only to go through the generated views.

#include "particles_aos.cuh"
#include "particles_soa.cuh"
#include "particles_tiled.cuh"

template <class Particles> __device__ void kick(Particles p, const float *charge, float dt) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < p.size()) {
    for (int k = 0; k < 3; ++k) p.vel(i, k) += charge[i] / p.mass(i) * dt;
    p.class_(i) += 1;
  }
}

extern "C" __global__ void kick_soa(ParticlesSoa p, const float *charge, float dt) { kick(p, charge, dt); }
extern "C" __global__ void kick_aos(ParticlesAos p, const float *charge, float dt) { kick(p, charge, dt); }
extern "C" __global__ void kick_tiled(ParticlesTiled p, const float *charge, float dt) { kick(p, charge, dt); }

// For the tests of ordering: takes its time, and then doubles one value for each thread.
extern "C" __global__ void slow_double(float *values) {
  for (const auto start = clock64(); clock64() - start < 50'000'000;) {}
  values[threadIdx.x] *= 2;
}
