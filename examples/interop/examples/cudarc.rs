//! A `cudarc` program keeps its context, its stream and its buffer, and launches its kernel on a `GpuVec`.

use anyhow::Result;
use cudarc::driver::{CudaContext, CudaFunction, CudaStream, LaunchConfig, PushKernelArg};
use gpu_layout::{Layout, cuda, prelude::*};
use interop::{COUNT, drift, weigh};
use std::sync::Arc;

fn step<L: Layout>(stream: &Arc<CudaStream>, kick: CudaFunction) -> Result<()> {
    // Our own work stays on another stream, and is still ordered with theirs.
    let device = Device::gpu(0)?;
    let shared = cuda::share_stream(&device, stream.clone())?;
    let (mut particles, mut charges) = (interop::start::<L>(&device)?, stream.alloc_zeros::<f32>(COUNT)?);

    cuda::borrow_mut(&device, &mut charges, |charges| weigh(charges, &particles))?;
    cuda::lend(&shared, &mut particles, |view| {
        let config = LaunchConfig::for_num_elems(view.len() as u32);
        // SAFETY: these are the kernel's parameters, and each thread writes one particle.
        unsafe { stream.launch_builder(&kick).arg(&view).arg(&charges).arg(&0.5_f32).launch(config) }
    })??;
    drift(&mut particles, 0.5)?;
    interop::check(&particles)
}

fn main() -> Result<()> {
    let context = CudaContext::new(0)?;
    let module = context.load_module(String::from_utf8(interop::compile(&["--ptx"])?)?.into())?;
    let stream = context.new_stream()?;
    step::<Soa>(&stream, module.load_function("kick_soa")?)?;
    step::<Aos>(&stream, module.load_function("kick_aos")?)?;
    step::<Aosoa<32>>(&stream, module.load_function("kick_tiled")?)
}
