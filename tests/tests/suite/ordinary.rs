//! Ordinary Rust works in a kernel. `core_methods.rs` sweeps the exact operations on numbers.

use crate::support::*;
use gpu_layout::prelude::*;
use gpu_layout_tests::{ordinary::*, records::*};

#[test]
fn arrays_and_strings_compare_as_on_the_host() {
    let long =
        random_values(2000, |random| [(); 2].map(|()| [0, 1 << 40, random.next_u32() as usize % 5]).into());
    let short =
        random_values(2000, |random| [(); 2].map(|()| [(); 5].map(|()| random.next_u32() % 2 * 200)).into());
    let expected = Vec::from_iter(long.iter().zip(&short).map(|(long, short)| comparisons(long, short)));
    assert!(
        (0..5).all(|k| expected.iter().any(|row| row[k] != expected[0][k])),
        "each comparison should vary"
    );
    on_each_device(|device| {
        let mut found = upload(device, [[9; 5]; 2000]);
        compare(&mut found, &upload(device, long.clone()), &upload(device, short.clone()))?;
        assert_eq!(found.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn a_record_can_be_printed_with_its_debug() {
    on_each_device(|device| {
        debug_print(&upload(device, [Flagged { alive: true, phase: Phase::Gas, age: 3, mass: 1.5 }]))?;
        device.synchronize()
    });
}

/// The two may differ by the errors of both libraries, which are 4 units in the last place at most.
#[track_caller]
fn assert_close<R: Real, const N: usize>(
    found: Vec<[R; N]>,
    expected: impl Iterator<Item = [R; N]>,
    scale: impl Fn(R) -> R,
) {
    for (found, expected) in found.into_iter().zip(expected) {
        for k in 0..N {
            let allowed = R::from_i32(8) * R::EPSILON * scale(expected[k]);
            assert!(
                (found[k] - expected[k]).abs() <= allowed,
                "result {k}: {} for {}",
                found[k],
                expected[k]
            );
        }
    }
}

#[test]
fn the_methods_of_floats_agree_with_the_hosts_to_rounding() {
    let doubles = random_values(2000, |random| [(); 2].map(|()| 0.001 + 0.998 * random.uniform::<f64>()));
    let singles = Vec::from_iter(doubles.iter().map(|pair| pair.map(|x| x as f32)));
    on_each_device(|device| {
        let mut found = upload(device, vec![[0.0; METHODS]; 2000]);
        call_double_methods(&mut found, &upload(device, doubles.clone()))?;
        assert_close(found.to_vec()?, doubles.iter().copied().map(double_methods), f64::abs);
        let mut found = upload(device, vec![[0.0; METHODS]; 2000]);
        call_single_methods(&mut found, &upload(device, singles.clone()))?;
        assert_close(found.to_vec()?, singles.iter().copied().map(single_methods), f32::abs);
        Ok(())
    });
}

#[test]
fn crates_with_code_for_each_processor_agree_to_rounding() {
    let inputs = random_values(2000, |random| [(); 4].map(|()| random.uniform::<f32>()));
    on_each_device(|device| {
        let mut values = upload(device, inputs.clone());
        call_foreign(&mut values)?;
        // These are sums of terms near 1, which may cancel.
        assert_close(values.to_vec()?, inputs.iter().copied().map(foreign_results), |value| {
            value.abs().max(1.0)
        });
        Ok(())
    });
}

#[test]
fn a_computed_nan_that_is_replaced_sorts_last_on_every_device() {
    let sorted = same_on_each_device(|device| {
        let mut values = upload(device, [4.0, -1.0, 1.0]);
        root_or_infinity(&mut values)?;
        gpu_layout_kernels::sort(&mut values)?;
        Ok(Vec::from_iter(values.to_vec()?.into_iter().map(f32::to_bits)))
    });
    assert_eq!(sorted, [1.0, 2.0, f32::INFINITY].map(f32::to_bits));
}

#[test]
fn a_change_of_sign_keeps_the_rest_of_a_nan() {
    on_each_device(|device| {
        let mut narrow = upload(device, [[f32::from_bits(0xff8c_1747); 2]]);
        let mut wide = upload(device, [[f64::from_bits(0xfff0_0000_0123_4567); 2]]);
        change_signs(&mut narrow, &mut wide)?;
        assert_eq!(narrow.get(0)?.map(f32::to_bits), [0x7f8c_1747; 2]);
        assert_eq!(wide.get(0)?.map(f64::to_bits), [0x7ff0_0000_0123_4567; 2]);
        Ok(())
    });
}

#[test]
fn records_may_have_the_names_of_the_standard_librarys_types() {
    use namesakes::{Option, String, Vec, price};
    on_each_device(|device| {
        let mut options = upload(device, [Option { strike: 3.0, payoff: Vec([0.0; 2]) }]);
        price(&mut options, String(5.0))?;
        assert_eq!(options.get(0)?.payoff, Vec([2.0, -2.0]));
        Ok(())
    });
}
