//! A kernel gets the stack that it needs, or an error after which the device still works.

use crate::support::*;
use gpu_layout::{Error, Result, prelude::*};
use gpu_layout_tests::stacks::*;

#[test]
fn a_local_array_is_sorted_at_every_length() {
    on_each_device(|device| {
        let mut sums = upload(device, [0; 1000]);
        sort_locally(&mut sums)?;
        assert_eq!(sums.to_vec()?, Vec::from_iter((0..1000).map(|i| sorted_sum(i, i as usize % 129))));
        Ok(())
    });
}

fn check_depths(
    device: &Device,
    deepest: u32,
    kernel: fn(&mut GpuVec<u32>) -> Result<()>,
    expected: fn(u32) -> u32,
) -> Result<()> {
    let mut depths = upload(device, 0..=deepest);
    kernel(&mut depths)?;
    assert_eq!(depths.to_vec()?, Vec::from_iter((0..=deepest).map(expected)));
    Ok(())
}

#[test]
fn recursion_gives_the_hosts_results() {
    on_each_device(|device| {
        check_depths(device, 32, |depths| recurse_to(depths), |depth| descend(depth, &[1; 16]))?;
        check_depths(device, 200, |depths| recurse_further(depths), |depth| descend(depth, &[1; 16]))?;
        check_depths(device, 16, |depths| recurse_through_pointers(depths), bounce)
    });
}

/// On the CPU it ends the process, as it does in any Rust program.
#[test]
fn runaway_recursion_on_a_gpu_is_an_error_and_the_device_lives() -> Result<()> {
    let Some(device) = &gpu_or_skip() else { return Ok(()) };
    let mut depths = upload(device, (0..100_000).map(|i| i % 7 * 1_000_000));
    recurse_to(&mut depths)?;
    let message = device.synchronize().unwrap_err().to_string();
    assert!(message.contains("stacks::recurse_to") && message.contains("stack overflow"), "{message}");
    depths.fill(1_000_000)?;
    recurse_through_pointers(&mut depths)?;
    assert_fails(device.synchronize(), "stack overflow");
    check_depths(device, 16, |depths| recurse_to(depths), |depth| descend(depth, &[1; 16]))
}

#[test]
fn a_local_array_that_is_too_large_is_an_error_with_the_kernel_and_the_size() {
    on_each_device(|device| {
        let mut values = upload(device, [3; 20_000]);
        // Whether 400 KB for each thread fit depends on the card.
        match tally_locally::<100_000>(&mut values) {
            Err(Error::TooLarge { what, .. }) if device.is_gpu() => {
                assert_eq!(what, "a stack of 400000 bytes for each thread of kernel `tally_locally`");
            }
            outcome => outcome.and_then(|()| values.fill(3))?,
        }
        // The size is the GPU build's figure.
        if std::fs::exists(concat!(env!("GPU_LAYOUT_PTX"), "/unavailable")).unwrap() {
            skip::<()>("there is no GPU build to measure the stack");
        } else {
            assert_fails(
                tally_locally::<{ 1 << 20 }>(&mut values),
                "4194304 bytes for each thread of kernel `tally_locally`",
            );
        }
        tally_locally::<1000>(&mut values)?;
        assert_eq!(values.to_vec()?, [1; 20_000]);
        Ok(())
    });
}
