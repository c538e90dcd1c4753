//! Slow kernels of two libraries take turns on the same numbers, from different streams. It needs a GPU and `nvcc`.

use anyhow::Result;
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg, result, sys};
use cust::{launch, memory::DeviceBuffer, stream::StreamFlags};
use gpu_layout::{
    Recording,
    cuda::{self, Geometry, Module, Pointer},
    prelude::*,
};
use interop::slow_increment;
use std::sync::{Arc, LazyLock};

static PTX: LazyLock<String> =
    LazyLock::new(|| String::from_utf8(interop::compile(&["--ptx"]).unwrap()).unwrap());

const LEN: usize = 37;
const TURNS: u32 = 3_000_000;
const ONE_BLOCK: LaunchConfig =
    LaunchConfig { grid_dim: (1, 1, 1), block_dim: (LEN as u32, 1, 1), shared_mem_bytes: 0 };

/// Adding 1 and doubling, three times over, gives this only if each waits for the one before.
const IN_TURN: [f32; LEN] = [14.0; LEN];

#[track_caller]
fn assert_fails<T>(result: gpu_layout::Result<T>, expected: &str) {
    let message = result.err().expect("this should fail").to_string();
    assert!(message.contains(expected), "`{message}` should mention `{expected}`");
}

#[test]
fn cust_kernels_on_lent_records_are_ordered_with_ours() -> Result<()> {
    let (_context, device) = (cust::quick_init()?, Device::gpu(0)?);
    let module = cust::module::Module::from_ptx(&*PTX, &[])?;
    let stream = Arc::new(cust::stream::Stream::new(StreamFlags::NON_BLOCKING, None)?);
    let shared = cuda::share_stream(&device, stream.clone())?;
    assert_eq!(cuda::raw_stream(&shared), Some(stream.as_inner().cast()));
    let mut values: GpuVec<f32> = GpuVec::filled(&device, LEN, 0.0)?;
    for _ in 0..3 {
        slow_increment(&mut values, TURNS)?;
        // SAFETY: there is a thread for each value.
        cuda::lend(&shared, Pointer(&mut values), |at| unsafe {
            launch!(module.slow_double<<<1, LEN as u32, 0, stream>>>(at))
        })??;
    }
    drop((stream, shared));
    assert_eq!(values.to_vec()?, IN_TURN);
    Ok(())
}

#[test]
fn a_borrowed_cust_buffer_is_ordered_on_the_shared_stream_at_any_alignment() -> Result<()> {
    let _context = cust::quick_init()?;
    let module = cust::module::Module::from_ptx(&*PTX, &[])?;
    let stream = Arc::new(cust::stream::Stream::new(StreamFlags::NON_BLOCKING, None)?);
    let device = cuda::share_stream(&Device::gpu(0)?, stream.clone())?.device();
    let mut buffer = DeviceBuffer::<f32>::zeroed(LEN)?;
    for _ in 0..3 {
        cuda::borrow_mut(&device, &mut buffer, |values| slow_increment(values, TURNS))?;
        // SAFETY: there is a thread for each value.
        unsafe { launch!(module.slow_double<<<1, LEN as u32, 0, stream>>>(buffer.as_device_ptr()))? };
    }
    assert_eq!(cuda::borrow(&device, &buffer, |values| values.to_vec())?, IN_TURN);
    cuda::borrow_mut(&device, &mut buffer, |values| slow_increment(values, TURNS))?;
    assert_eq!(buffer.as_host_vec()?, [15.0; LEN]);

    // Long enough for the loads that need alignment.
    let (long, len) = (DeviceBuffer::<f32>::zeroed((1 << 21) + 2)?, 1 << 21);
    let (default, second) = (std::ptr::null_mut(), long.as_device_ptr().as_raw() + 4);
    // SAFETY: the range is inside the buffer, which is next used on the default stream.
    unsafe { cuda::borrow_raw::<f32, _>(&device, default, second, len, |values| slow_increment(values, 1))? };
    assert!(long.as_host_vec()? == [&[0.0][..], &vec![1.0; len], &[0.0]].concat());
    Ok(())
}

#[test]
fn a_borrowed_cudarc_buffer_is_ordered_with_all_its_streams() -> Result<()> {
    let (context, device) = (CudaContext::new(0)?, Device::gpu(0)?);
    let double = context.load_module(PTX.as_str().into())?.load_function("slow_double")?;
    let other = context.new_stream()?;
    for owner in [context.default_stream(), context.new_stream()?] {
        let mut values = owner.alloc_zeros::<f32>(LEN)?;
        for _ in 0..3 {
            cuda::borrow_mut(&device, &mut values, |values| slow_increment(values, TURNS))?;
            // SAFETY: there is a thread for each value.
            unsafe { other.launch_builder(&double).arg(&mut values).launch(ONE_BLOCK)? };
        }
        assert_eq!(cuda::borrow(&device, &values, |values| values.to_vec())?, IN_TURN);
    }
    let mut often = other.alloc_zeros::<f32>(LEN)?;
    (0..10_000)
        .try_for_each(|_| cuda::borrow_mut(&device, &mut often, |values| slow_increment(values, 1)))?;
    assert_eq!(other.clone_dtoh(&often)?, [1e4; LEN]);
    let (structs, none) = (other.clone_htod(&[[1_u8, 2, 3], [4, 5, 6]])?, other.alloc_zeros::<f32>(0)?);
    assert_eq!(cuda::borrow(&device, &structs, |structs| structs.fields()[1].to_vec())?, [2, 5]);
    assert_eq!(cuda::borrow(&device, &none, |none| none.to_vec())?, [0.0_f32; 0]);
    Ok(())
}

#[test]
fn our_launch_of_their_kernel_is_ordered_too() -> Result<()> {
    let device = Device::gpu(0)?;
    let (double, other) = (Module::from_ptx(&device, &PTX)?.function("slow_double")?, Stream::new(&device)?);
    let mut values: GpuVec<f32> = GpuVec::filled(&device, LEN, 0.0)?;
    // SAFETY: there is a thread for each value, or the launch is refused.
    let launch = |values: &mut _, block| unsafe {
        double.launch(Geometry::new([1; 3], block), Pointer::<&mut GpuVec<f32>>(values))
    };
    for _ in 0..3 {
        slow_increment(&mut values, TURNS)?;
        other.run(|| launch(&mut values, [LEN, 1, 1]))?;
    }
    assert_fails(launch(&mut values, [64, 64, 1]), "4096 threads to a block is past the limit of 1024");
    assert_fails(Recording::new(&device, || launch(&mut values, [LEN, 1, 1])), "a recording cannot lend");
    assert_eq!(values.to_vec()?, IN_TURN);
    Ok(())
}

#[test]
fn what_cannot_be_shared_is_refused_with_the_cause() -> Result<()> {
    let (context, device) = (CudaContext::new(0)?, Device::gpu(0)?);
    assert_fails(cuda::share_stream(&device, context.per_thread_stream()), "per-thread default stream");
    assert_fails(Module::from_ptx(&device, ".version 7.0\nnonsense"), "cannot load the module");
    assert_fails(Module::from_ptx(&device, &PTX)?.function("absent"), "no kernel \"absent\"");
    let (on_host, own) = ([0_u64; 4], cuda::raw_stream(&device.stream()).expect("it is a GPU"));
    // SAFETY: the stream is live, and nothing touches the records.
    assert_fails(
        unsafe { cuda::borrow_raw::<u64, _>(&device, own, on_host.as_ptr() as u64, 4, |_| Ok(())) },
        "can reach",
    );

    let apart = CudaContext::new_non_primary(0, 0)?;
    let stream = apart.new_stream()?;
    assert_fails(cuda::share_stream(&device, apart.default_stream()), "not of the primary context");
    // SAFETY: the owner keeps the stream.
    assert_fails(
        unsafe { cuda::share_raw_stream(&device, stream.cu_stream().cast(), stream) },
        "not of the primary",
    );
    Ok(())
}

#[test]
fn a_thread_has_our_context_during_a_loan_and_keeps_its_own_otherwise() -> Result<()> {
    let (device, primary) = (Device::gpu(0)?, CudaContext::new(0)?.cu_ctx());
    let apart = CudaContext::new_non_primary(0, 0)?;
    apart.bind_to_thread()?;
    let values: GpuVec<f32> = GpuVec::filled(&device, LEN, 1.5)?;
    assert_eq!(cuda::lend(&device.stream(), &values, |_| result::ctx::get_current())??, Some(primary));
    assert_eq!(values.to_vec()?, [1.5; LEN]);
    drop(values);
    assert_eq!(result::ctx::get_current()?, Some(apart.cu_ctx()));
    Ok(())
}

#[test]
fn a_stream_that_they_are_capturing_refuses_our_work() -> Result<()> {
    let stream = CudaContext::new(0)?.new_stream()?;
    let device = cuda::share_stream(&Device::gpu(0)?, stream.clone())?.device();
    let mut values: GpuVec<f32> = GpuVec::filled(&device, LEN, 0.0)?;
    stream.begin_capture(sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED)?;
    assert_fails(slow_increment(&mut values, 1), "is capturing");
    // SAFETY: the stream is live. The empty graph is left to the end of the process.
    unsafe { result::stream::end_capture(stream.cu_stream())? };
    slow_increment(&mut values, 1)?;
    assert_eq!(values.to_vec()?, [1.0; LEN]);
    Ok(())
}
