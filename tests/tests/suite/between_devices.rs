//! Copies between every two devices of the machine.

use crate::support::*;
use gpu_layout::{Result, prelude::*};
use gpu_layout_tests::{basics::*, records::*};

/// With a handle of its own at each end, even where the two are one processor.
fn on_each_pair(test: impl Fn(&Device, &Device) -> Result<()>) {
    let all =
        || devices().into_iter().chain((1..Device::gpu_count().unwrap()).map(|n| Device::gpu(n).unwrap()));
    for (from, to) in all().flat_map(|from| all().map(move |to| (from.clone(), to))) {
        eprintln!("from {from} to {to}");
        test(&from, &to).unwrap();
    }
}

#[test]
fn records_cross_in_any_layout_and_in_part() {
    on_each_pair(|from, to| {
        let mut records = Wide::many(1, 1000);
        let source: GpuVec<Wide, Aosoa<32>> = GpuVec::from_slice(from, &records)?;
        assert_same_bits(&source.to_device(to)?.to_vec()?, &records);

        let array = GpuArray2::from_slice(from, [25, 40], &records)?.clone().to_device(to)?;
        assert_eq!((array.len(), array.device()), (1000, to));
        assert_same_bits(&array.to_vec()?, &records);

        let mut target: GpuVec<Wide, Aos> = GpuVec::new(to);
        target.extend_from(&source)?;
        target.slice_mut(3..503)?.copy_fields_from(source.slice(500..)?, select!(Wide { id }))?;
        (0..500).for_each(|i| records[3 + i].id = source.get(500 + i).unwrap().id);
        assert_same_bits(&target.to_vec()?, &records);
        Ok(())
    });
}

#[test]
fn a_copy_follows_the_kernels_on_both_ends_and_passes_a_panic_on() {
    on_each_pair(|from, to| {
        let (mut source, mut target) = (upload(from, [10_u32; 4000]), upload(to, [0; 4000]));
        slow_increment(&mut source, slow_turns(from))?;
        slow_increment(&mut target, slow_turns(to))?;
        target.as_mut_slice().copy_from(&source)?;
        source.fill(0)?;
        assert_eq!(target.to_vec()?, [11; 4000]);

        let mut negative = upload(from, [-1.0]);
        expect_positive(&mut negative)?;
        assert_fails(negative.to_device(to).and_then(|copy| copy.to_vec()), "must be positive");
        Ok(())
    });
}
