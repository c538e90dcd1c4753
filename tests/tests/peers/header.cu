// Writes every field of an `Awkward` through its generated view, on the host or on the GPU.

#include "view.cuh"

__host__ __device__ void write(Awkward v, std::size_t i) {
  const int n = static_cast<int>(i);
  v.class_2(i) = n;
  v.class_(i) = 2 * n;
  v.size_(i) = n % 3 == 0;
  v.struct_(i) = 300;
  v.EOF_(i) = -(static_cast<__int128>(n) << 70);
  v.gru00f6u00dfe(i) = 'a' + n % 26;
  v.pair_0(i) = n / 4.0;
  v.pair_0_2(i) = n / 2.0f;
  for (int k = 0; k < 3; ++k) {
    for (int m = 0; m < 2; ++m) {
      v.pair_1(i, m, k) = n + 10 * m + k;
      v.wide_a(i, m) = n + m;
      v.wide_b(i, m) = -n - m;
      v.wide_c(i, m) = 3 * n + m;
    }
    v.narrow_a(i, k) = k;
    v.narrow_b(i, k) = n * k;
    v.narrow_c(i, k) = n + k;
  }
  v.matter_tag(i) = 1 + n % 3;
  if (v.matter_is_Fluid(i)) {
    v.matter_Fluid_density(i) = n;
    v.matter_Fluid_is_hot(i) = true;
  } else if (v.matter_is_Solid(i)) {
    v.matter_Solid_0(i, 0) = n;
    v.matter_Solid_0(i, 1) = 0.5;
    v.matter_Solid_1(i) = 'q';
  } else {
    v.matter_Label_0(i) = 9;
    v.matter_Label_1_tag(i) = 1;
    v.matter_Label_1_Some(i) = n;
    v.matter_Label_2(i) = -n;
  }
  for (int m = 0; m < 2; ++m) {
    v.partners_tag(i, m) = n % 2 == m;
    if (v.partners_is_Some(i, m)) v.partners_Some(i, m) = n;
    v.couples_0(i, m) = m;
    v.couples_1(i, m) = n;
    v.couples_2(i, m, 0) = n;
    v.couples_2(i, m, 1) = m;
  }
}

extern "C" void on_host(Awkward v) {
  for (std::size_t i = 0; i < v.size(); ++i) write(v, i);
}

#ifdef __CUDACC__
extern "C" __global__ void on_gpu(Awkward v) {
  const std::size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < v.size()) write(v, i);
}
#endif
