//! Headers and loans, as far as they need no other library. `peers/cpp.rs` and `examples/interop` have the rest.

use crate::support::*;
use gpu_layout::{
    Result,
    cuda::{self, ByValue, Geometry, Module, Pointer},
    prelude::*,
};
use gpu_layout_tests::{basics::*, records::*};

/// Programs keep their headers, so the view's words and its tag must stay as they are.
#[test]
fn a_header_is_that_of_the_first_release() {
    assert_eq!(cuda::header::<Padded, Aosoa<4>>("Tiles").unwrap(), include_str!("../data/padded.cuh"));
}

#[test]
fn a_name_that_is_not_a_plain_identifier_is_refused() {
    for name in ["", "class", "size", "9lives", "a b", "X {}; int y", "a__b", "größe"] {
        assert_fails(cuda::header::<Padded, Soa>(name), "cannot be the name of a view");
    }
}

#[test]
fn a_loan_gives_views_addresses_and_values() {
    on_each_device(|device| {
        let mut columns = upload(device, Padded::many(1, 10));
        let (structs, b) = (columns.to_layout::<Aos>()?, columns.describe().columns[1].offset as u64);
        let stream = device.stream();
        let base = cuda::lend(&stream, &mut columns, |view| view.base())?;
        let arguments =
            (Pointer(columns.slice(2..)?.fields().b), (structs.slice(..4)?, 3_u8), ByValue([1, 2]));
        cuda::lend(&stream, arguments, |(address, (view, number), value)| {
            assert_eq!((address, view.len(), number, value), (base + b + 16, 4, 3, [1, 2]));
        })?;
        assert_fails(cuda::lend(&stream, Pointer(structs.fields().b), drop), "only a plain column");
        if device.is_gpu() {
            assert_fails(cuda::lend(&Device::cpu().stream(), &columns, drop), "different devices");
        }
        Ok(())
    });
}

#[test]
fn a_shared_stream_runs_our_kernels_and_reports_their_panics() -> Result<()> {
    assert_eq!(cuda::raw_stream(&Device::cpu().stream()), None);
    let Some(device) = &gpu_or_skip() else { return Ok(()) };
    let owner = Stream::new(device)?;
    let raw = cuda::raw_stream(&owner).unwrap();
    for raw in [raw, std::ptr::null_mut()] {
        // SAFETY: the owner keeps the one, and the other is the default stream.
        let shared = unsafe { cuda::share_raw_stream(device, raw, owner.clone())? };
        let mut values = upload(&shared.device(), [1.0, -1.0]);
        expect_positive(&mut values)?;
        assert_fails(shared.synchronize(), "must be positive");
        values.fill(4.0)?;
        expect_positive(&mut values)?;
        assert_eq!(values.to_vec()?, [5.0; 2]);
    }
    Ok(())
}

#[test]
fn a_foreign_kernel_gets_its_shared_memory_up_to_the_limit() -> Result<()> {
    const PTX: &str = ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry measure(.param .u64 out) { \
        .reg .b64 at; .reg .b32 bytes; ld.param.u64 at, [out]; mov.u32 bytes, %dynamic_smem_size; st.u32 [at], bytes; ret; }";
    assert_fails(Module::from_ptx(&Device::cpu(), PTX), "the device is the CPU");
    let Some(device) = &gpu_or_skip() else { return Ok(()) };
    let (module, mut out) = (Module::from_ptx(device, PTX), upload(device, [0_u32]));
    let (function, one) = (module?.function("measure")?, Geometry::new([1; 3], [1; 3]));
    // SAFETY: one thread writes one number.
    let mut launch = |bytes| unsafe { function.launch(one.with_shared_bytes(bytes), Pointer(&mut out)) };
    assert_fails(launch(1 << 20), "shared bytes is past the limit");
    launch(60 << 10)?;
    assert_eq!(out.get(0)?, 60 << 10);
    Ok(())
}
