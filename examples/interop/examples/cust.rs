//! A `cust` program keeps its context, its stream and its buffer, and launches its kernel on a `GpuVec`.

use anyhow::Result;
use cust::{function::Function, prelude::*};
use gpu_layout::{Aos, Aosoa, Device, Layout, Soa, cuda};
use interop::{COUNT, drift, weigh};
use std::sync::Arc;

fn step<L: Layout>(stream: &Arc<Stream>, kick: Function) -> Result<()> {
    let shared = cuda::share_stream(&Device::gpu(0)?, stream.clone())?;
    let device = shared.device();
    let (mut particles, mut charges) = (interop::start::<L>(&device)?, DeviceBuffer::<f32>::zeroed(COUNT)?);

    cuda::borrow_mut(&device, &mut charges, |charges| weigh(charges, &particles))?;
    cuda::lend(&shared, &mut particles, |view| {
        let blocks = view.len().div_ceil(256) as u32;
        // SAFETY: these are the kernel's parameters, and each thread writes one particle.
        unsafe { launch!(kick<<<blocks, 256, 0, stream>>>(view, charges.as_device_ptr(), 0.5_f32)) }
    })??;
    drift(&mut particles, 0.5)?;
    interop::check(&particles)
}

fn main() -> Result<()> {
    let _context = cust::quick_init()?;
    let module = Module::from_ptx(String::from_utf8(interop::compile(&["--ptx"])?)?, &[])?;
    let stream = Arc::new(Stream::new(StreamFlags::NON_BLOCKING, None)?);
    step::<Soa>(&stream, module.get_function("kick_soa")?)?;
    step::<Aos>(&stream, module.get_function("kick_aos")?)?;
    step::<Aosoa<32>>(&stream, module.get_function("kick_tiled")?)
}
