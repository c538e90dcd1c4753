//! Runs of keys and totals of segments, against plain loops.

use crate::support::*;
use gpu_layout::{
    Layout, Result,
    accumulate::{Add, Operator},
    prelude::*,
    random::Random,
};
use gpu_layout_kernels::{
    Key, reduce_by_key, reduce_by_key_into, segmented_reduce, segmented_reduce_into, unique, unique_into,
};
use gpu_layout_tests::algorithms::*;
use std::fmt::Debug;

/// A team takes this many values of 4 bytes.
const TILE: usize = 31 * 256;

/// The starts of segments of about this length, and then the end.
fn starts(len: usize, mean: u32) -> Vec<u32> {
    let is_start = |&i: &u32| i == 0 || Random::new(mean.into(), i.into(), 0).next_u32().is_multiple_of(mean);
    (0..len as u32).filter(is_start).chain([len as u32]).collect()
}

fn totals<T: Copy, Op: Operator<T>>(values: &[T], starts: &[u32]) -> Vec<T> {
    let total = |bounds: &[u32]| {
        values[bounds[0] as usize..bounds[1] as usize].iter().copied().fold(Op::IDENTITY, Op::combine)
    };
    starts.windows(2).map(total).collect()
}

/// `key` must differ between neighbouring segments.
fn check<K: Key + PartialEq, T: GpuLayout + PartialEq + Debug, Op: Operator<T>, L: Layout>(
    (len, mean): (usize, u32),
    key: fn(usize) -> K,
    value: fn(u64) -> T,
    operator: fn() -> Op,
) {
    let (starts, values) =
        (starts(len, mean), Vec::from_iter((0..len as u64).map(|i| value(Random::new(7, i, 0).next_u64()))));
    let (firsts, expected) =
        (Vec::from_iter((0..starts.len() - 1).map(key)), totals::<T, Op>(&values, &starts));
    let keys =
        starts.windows(2).zip(&firsts).flat_map(|(bounds, &key)| (bounds[0]..bounds[1]).map(move |_| key));
    let pairs = Vec::from_iter(keys.zip(values));
    on_each_device(|device| {
        let pairs = GpuVec::<_, L>::from_slice(device, &pairs)?;
        let ((keys, values), case) = (pairs.fields(), format!("{len} values in segments of about {mean}"));
        assert!(unique(keys)?.to_vec()? == firsts, "{case}");
        let by_key = reduce_by_key(keys, values, operator())?;
        assert!(by_key.0.to_vec()? == firsts && by_key.1.to_vec()? == expected, "{case}");
        assert!(
            segmented_reduce(values, &upload(device, starts.clone()), operator())?.to_vec()? == expected,
            "{case}"
        );
        Ok(())
    });
}

fn affine(bits: u64) -> Affine {
    Affine { scale: bits | 1, shift: (bits >> 40) as u16 }
}

#[test]
fn segments_of_every_length_are_reduced_in_order() {
    for len in [0, 1, 30, 32, TILE - 1, TILE, TILE + 1, 2 * TILE, 35 * TILE + 7] {
        for mean in [1, 4, 64, 5000, u32::MAX] {
            check::<u32, u32, Add, Soa>((len, mean), |n| !(n as u32 % 3), |bits| bits as u32, || Add);
            check::<f32, Affine, Compose, Soa>((len, mean), |n| n as f32, affine, || Compose);
        }
    }
}

#[test]
fn any_key_and_value_is_reduced_in_any_layout() {
    check::<u8, i64, Add, Aos>((2 * TILE + 5, 3), |n| n as u8, |bits| bits as i64, || Add);
    check::<i16, u32, Add, Aosoa<4>>((TILE + 1, 700), |n| -(n as i16), |bits| bits as u32, || Add);
    check::<u64, Affine, Compose, Aosoa<32>>((TILE, 9), |n| (n as u64) << 32, affine, || Compose);
    check::<i32, Moments, Merge, Soa>(
        (1000, 40),
        |n| n as i32,
        |bits| Moments { count: 1, sums: [bits as i64 >> 20; 9] },
        || Merge,
    );
}

#[test]
fn a_million_floats_have_the_same_totals_on_every_device() {
    let (len, value) = (1 << 20, |i: u64| Random::new(3, i, 0).normal::<f32>());
    let (starts, values) = (starts(len, 30_000), Vec::from_iter((0..len as u64).map(value)));
    let found = same_on_each_device(|device| {
        let (values, bounds) = (upload(device, values.clone()), upload(device, starts.clone()));
        let keys =
            upload(device, (0..len as u32).map(|i| starts.partition_point(|&start| start <= i) as u32));
        let by_start = segmented_reduce(&values, &bounds, Add)?.to_vec()?;
        assert_eq!(reduce_by_key(&keys, &values, Add)?.1.to_vec()?, by_start);
        Ok(by_start)
    });
    let exact = totals::<f64, Add>(&Vec::from_iter(values.into_iter().map(f64::from)), &starts);
    assert!(found.into_iter().zip(exact).all(|(found, exact)| (f64::from(found) - exact).abs() < 1e-3));
}

#[test]
fn empty_segments_give_the_identity_and_values_outside_all_are_ignored() {
    let (values, tile) = (Vec::from_iter(1..=3 * TILE as u32), TILE as u32);
    let many_empty = [vec![0; 600], vec![tile; 600], vec![3 * tile; 600]].concat();
    on_each_device(|device| {
        for starts in
            [vec![0], vec![5], vec![5, 5, 9, tile + 1], vec![tile, 2 * tile - 1], many_empty.clone()]
        {
            let found =
                segmented_reduce(&upload(device, values.clone()), &upload(device, starts.clone()), Add)?;
            assert_eq!(found.to_vec()?, totals::<u32, Add>(&values, &starts));
        }
        assert_eq!(
            segmented_reduce(&upload(device, [0.0; 0]), &upload(device, [0; 3]), Add)?.to_vec()?,
            [0.0_f64; 2]
        );
        Ok(())
    });
}

#[test]
fn keys_are_equal_if_their_bits_are() {
    on_each_device(|device| {
        let firsts = unique(&upload(device, [0.0, -0.0, -0.0, f64::NAN, f64::NAN]))?.to_vec()?;
        assert_eq!(format!("{firsts:?}"), "[0.0, -0.0, NaN]");
        Ok(())
    });
}

#[test]
fn bad_starts_and_a_panic_in_the_operator_are_errors() {
    on_each_device(|device| {
        let (values, tile) = (upload(device, vec![u32::MAX / 2; 3 * TILE]), TILE as u32);
        for starts in
            [vec![0, 9, 8], vec![3 * tile + 1], vec![0, 3 * tile, 0, tile, 3 * tile], vec![0, u32::MAX]]
        {
            let totals = segmented_reduce(&values, &upload(device, starts), Add)?;
            assert_fails(totals.to_vec(), "must not fall, nor pass the end");
        }
        assert_fails(reduce_by_key(&values, &values, CheckedAdd), "the sum overflows");
        Ok(())
    });
}

#[test]
fn lengths_that_do_not_agree_are_refused() -> Result<()> {
    let vector = |len| upload(&Device::cpu(), vec![0_u32; len]);
    let mut count = upload(&Device::cpu(), [0]);
    assert_fails(reduce_by_key(&vector(3), &vector(2), Add), "3 keys for 2 records");
    assert_fails(
        reduce_by_key_into(&mut vector(3), &mut vector(2), &mut count, &vector(3), &vector(3), Add),
        "2 places for totals",
    );
    assert_fails(unique_into(&mut vector(2), &mut count, &vector(3)), "2 places for 3");
    assert_fails(segmented_reduce_into(&mut vector(2), &vector(3), &vector(2), Add), "there are 2 starts");
    assert_fails(segmented_reduce(&vector(3), &vector(0), Add), "there are 0 starts");
    Ok(())
}
