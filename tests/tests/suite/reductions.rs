//! Reductions, scans and histograms against the standard library.

use crate::support::*;
use gpu_layout::{
    Result,
    accumulate::{Add, Operator},
    prelude::*,
};
use gpu_layout_kernels::*;
use gpu_layout_tests::algorithms::{Affine, CheckedAdd, Compose, Merge, Moments};
use std::fmt::Debug;

fn running<T: Copy, Op: Operator<T>>(values: &[T]) -> Vec<T> {
    let mut totals = vec![Op::IDENTITY];
    values.iter().for_each(|&value| totals.push(Op::combine(totals[totals.len() - 1], value)));
    totals
}

/// Both scans, in place and not, in two layouts.
fn check_scans<T: GpuLayout + PartialEq + Debug, Op: Operator<T>>(
    device: &Device,
    values: &[T],
    op: fn() -> Op,
) -> Result<()> {
    let (expected, len) = (running::<T, Op>(values), values.len());
    let (mut columns, mut structs): (GpuVec<T>, GpuVec<T, Aos>) =
        (GpuVec::from_slice(device, values)?, GpuVec::from_slice(device, values)?);
    let mut target = columns.try_clone()?;
    exclusive_scan_into(&mut target, &columns, op())?;
    assert!(target.to_vec()? == expected[..len], "{len} records");
    inclusive_scan_into(&mut target, &structs, op())?;
    assert!(target.to_vec()? == expected[1..], "{len} records");
    inclusive_scan(&mut columns, op())?;
    exclusive_scan(&mut structs, op())?;
    assert!(columns.to_vec()? == expected[1..] && structs.to_vec()? == expected[..len], "{len} records");
    Ok(())
}

#[test]
fn integers_reduce_and_scan_as_in_the_standard_library() {
    on_each_device(|device| {
        for len in awkward_lengths().chain([33 * 7936 + 5]) {
            let host = random_values(len, |random| random.next_u32() as i32 >> 8);
            let values = upload(device, host.clone());
            let (low, high) = (host.iter().min(), host.iter().max());
            assert_eq!(sum(&values)?, host.iter().fold(0_i32, |a, &b| a.wrapping_add(b)), "{len}");
            assert_eq!(
                (min(&values)?, max(&values)?),
                (*low.unwrap_or(&i32::MAX), *high.unwrap_or(&i32::MIN))
            );
            let position = |wanted| host.iter().position(|value| Some(value) == wanted);
            assert_eq!((argmin(&values)?, argmax(&values)?), (position(low), position(high)));
            check_scans(device, &host, || Add)?;
            check_scans(device, &Vec::from_iter(host.iter().map(|&value| value as u64)), || Add)?;
        }
        Ok(())
    });
}

#[test]
fn a_users_operator_works_on_a_users_record() {
    on_each_device(|device| {
        // With a tile of 256 records, the last length has three levels of totals.
        for len in [0, 1, 255, 256, 257, 1791, 1792, 1793, 16_385, 256 * 1024 + 300] {
            let maps = random_values(len, |r| Affine { scale: r.next_u64() | 1, shift: r.next_u32() as u16 });
            check_scans(device, &maps, || Compose)?;
            let moments =
                random_values(len, |r| Moments { count: 1, sums: [(); 9].map(|()| r.next_u32().into()) });
            let mut tiled: GpuVec<_, Aosoa<32>> = GpuVec::from_slice(device, &moments)?;
            let expected = running::<_, Merge>(&moments);
            assert_eq!(reduce(&tiled, Merge)?, expected[len]);
            inclusive_scan(&mut tiled, Merge)?;
            assert!(tiled.to_vec()? == expected[1..], "{len} records");
        }
        Ok(())
    });
}

#[test]
fn float_results_have_the_same_bits_on_every_run_and_device() {
    let host = random_values(1_000_003, |random| (random.uniform::<f32>() - 0.4) * 1e3);
    let (total, prefixes) = same_on_each_device(|device| {
        let mut values = upload(device, host.clone());
        let total = sum(&values)?.to_bits();
        inclusive_scan(&mut values, Add)?;
        Ok((total, Vec::from_iter(values.to_vec()?.into_iter().map(f32::to_bits))))
    });
    let exact = running::<_, Add>(&Vec::from_iter(host.iter().map(|&value| f64::from(value))));
    let is_close =
        |bits, exact: f64| (f64::from(f32::from_bits(bits)) - exact).abs() <= 1e-6 * exact.abs().max(1e4);
    assert!(is_close(total, exact[host.len()]));
    assert!(prefixes.into_iter().zip(&exact[1..]).all(|(bits, &exact)| is_close(bits, exact)));
}

#[test]
fn extremes_ignore_nan_and_take_the_first_of_equals() {
    on_each_device(|device| {
        let values = upload(device, [f64::NAN, -2.0, 7.0, -f64::NAN, -2.0, 7.0]);
        assert_eq!(
            (min(&values)?, max(&values)?, argmin(&values)?, argmax(&values)?),
            (-2.0, 7.0, Some(1), Some(2))
        );
        let zeros = upload(device, [0.0_f32, -0.0, 0.0]);
        assert_eq!((argmin(&zeros)?, argmax(zeros.slice(1..)?)?), (Some(0), Some(0)));
        assert_eq!(argmin(&upload(device, [f32::NAN, f32::INFINITY]))?, Some(1));
        assert_eq!(argmax(&upload(device, [f32::NAN; 40]))?, None);
        assert_eq!(argmin(&upload(device, [u64::MAX; 3]))?, Some(0));
        assert_eq!(argmax(&upload(device, [3_i8, -128, 127, 127]))?, Some(2));
        Ok(())
    });
}

#[test]
fn a_panic_in_an_operator_is_an_error_and_the_device_goes_on() {
    on_each_device(|device| {
        for overflow_at in [1, 40, 9000, 299_999] {
            let mut values =
                upload(device, (0..300_000).map(|i| if i == overflow_at { u32::MAX } else { 1 }));
            assert_fails(reduce(&values, CheckedAdd), "the sum overflows");
            inclusive_scan(&mut values, CheckedAdd)?;
            assert_fails(device.synchronize(), "the sum overflows");
        }
        assert_eq!(reduce(&upload(device, [1, 2]), CheckedAdd)?, 3);
        Ok(())
    });
}

#[test]
fn a_histogram_counts_each_value_in_its_bin() {
    on_each_device(|device| {
        for (len, bins) in [(0, 3), (16_385, 1), (50_000, 49), (50_000, 6000)] {
            let host = random_values(len, |random| random.next_u32() as i32 % 7000);
            let mut expected = vec![0; bins];
            for &value in host.iter().filter(|value| (-100..5900).contains(*value)) {
                expected[(value + 100) as usize * bins / 6000] += 1;
            }
            assert_eq!(histogram(&upload(device, host), -100.0..5900.0, bins)?.to_vec()?, expected);
        }
        let odd = upload(device, [f32::NAN, -0.0, 1.0_f32.next_down(), 1.0, f32::NEG_INFINITY, 0.5]);
        assert_eq!(histogram(&odd, 0.0..1.0, 2)?.to_vec()?, [1, 2]);
        assert_fails(histogram(&odd, 1.0..1.0, 2), "not empty");
        assert_fails(histogram(&odd, 0.0..f64::INFINITY, 2), "finite");
        Ok(())
    });
}

#[test]
fn an_array_is_reduced_as_the_vector_of_its_rows() {
    use gpu_layout_kernels::{argmax, histogram, sum};
    let values =
        Vec::from_iter((0..64 * 15).map(|i| gpu_layout::random::Random::new(1, i, 0).normal::<f32>()));
    on_each_device(|device| {
        let (dense, padded) = (
            GpuArray2::from_slice(device, [64, 15], &values)?,
            GpuArray3::from_slice(device, [5, 24, 8], &values)?,
        );
        let (line, window) = (upload(device, values.clone()), dense.as_slice().window([3, 2], [40, 9])?);
        assert_eq!([sum(&dense)?, sum(&padded)?], [sum(&line)?; 2]);
        assert_eq!([argmax(&dense)?, argmax(&padded)?], [argmax(&line)?; 2]);
        assert_eq!(sum(window)?, sum(&upload(device, window.to_vec()?))?);
        assert_eq!(histogram(&padded, -1.0..1.0, 4)?.to_vec()?, histogram(&line, -1.0..1.0, 4)?.to_vec()?);
        assert!(window.flatten().is_none());
        assert_eq!(dense.as_slice().window([3, 2], [2, 1])?.flatten().unwrap().to_vec()?, values[131..133]);
        Ok(())
    });
}
