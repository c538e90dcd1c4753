//! A kernel in CUDA C++ updates a `GpuVec` in place, between two kernels in Rust.

use anyhow::Result;
use gpu_layout::{
    Layout,
    cuda::{Function, Module, Pointer},
    prelude::*,
};
use interop::{COUNT, drift, weigh};

fn step<L: Layout>(device: &Device, kick: Function) -> Result<()> {
    let mut particles = interop::start::<L>(device)?;
    let mut charges: GpuVec<f32> = GpuVec::filled(device, COUNT, 0.0)?;
    weigh(&mut charges, &particles)?;
    let shape = particles.as_slice().launch_shape(None);
    // SAFETY: these are the kernel's parameters, and each thread writes one particle.
    unsafe { kick.launch(shape, (&mut particles, Pointer(&charges), 0.5_f32))? };
    drift(&mut particles, 0.5)?;
    interop::check(&particles)
}

fn main() -> Result<()> {
    let device = Device::gpu(0)?;
    let ptx = Module::from_ptx(&device, str::from_utf8(&interop::compile(&["--ptx"])?)?)?;
    // SAFETY: `nvcc` has just written it.
    let cubin = unsafe { Module::from_cubin(&device, &interop::compile(&["--cubin", "-arch=native"])?)? };
    for module in [ptx, cubin] {
        step::<Soa>(&device, module.function("kick_soa")?)?;
        step::<Aos>(&device, module.function("kick_aos")?)?;
        step::<Aosoa<32>>(&device, module.function("kick_tiled")?)?;
    }
    Ok(())
}
