//! The GPU build's own optimisations change no result, and no panic.

use crate::support::*;
use gpu_layout::{Layout, Result, prelude::*};
use gpu_layout_tests::rewritten::*;

const WALL: f32 = 0.9;

fn check_walkers<L: Layout>(
    len: usize,
    kernel: fn(&mut GpuVec<Walker, L>) -> Result<()>,
    by_hand: fn(&mut Walker),
) {
    let before = random_values(len, |random| Walker {
        x: random.uniform(),
        steps: random.next_u32() % 100,
        bounces: (random.next_u32() % 3) as u8,
        seen: [random.next_u32(); 3],
    });
    let mut after = before.clone();
    after.iter_mut().for_each(by_hand);
    on_each_device(|device| {
        let mut walkers = GpuVec::from_slice(device, &before)?;
        kernel(&mut walkers)?;
        assert!(walkers.to_vec()? == after);
        Ok(())
    });
}

#[test]
fn a_field_that_is_assigned_sometimes_is_stored_then() {
    check_walkers::<Soa>(1000, |walkers| wander_all(walkers, WALL), |walker| wander(walker, WALL));
    check_walkers::<Aos>(1000, |walkers| wander_all(walkers, WALL), |walker| wander(walker, WALL));
    check_walkers::<Aosoa<32>>(1000, |walkers| wander_all(walkers, WALL), |walker| wander(walker, WALL));
    let by_hand = |walker: &mut Walker| {
        if walker.x > WALL {
            (walker.steps, walker.bounces) = (0, 0);
        }
    };
    check_walkers::<Soa>(1000, |walkers| restart(walkers, WALL), by_hand);
}

#[test]
fn a_million_records_in_batches_keep_their_rare_changes() {
    let by_hand = |walker: &mut Walker| walker.x -= if walker.x > WALL { WALL } else { 0.0 };
    check_walkers::<Soa>((1 << 20) + 3, |walkers| wrap(walkers, WALL), by_hand);
}

#[test]
fn a_value_that_is_carried_to_the_next_record_is_stored() {
    on_each_device(|device| {
        let mut cells = GpuArray2::from_slice(device, [1, 5], &[1, 2, 2, 3, 4])?;
        shift_down(&upload(device, [0]), &mut cells)?;
        assert_eq!(cells.to_vec()?, [0, 1, 2, 2, 3]);
        Ok(())
    });
}

#[test]
fn an_unrolled_loop_adds_in_order_for_any_number_of_turns() {
    let terms = random_values(40, |random| random.uniform::<f32>());
    let expected =
        Vec::from_iter((0..=40).map(|count| terms.iter().rev().take(count).fold(0.0, |a, b| a + b)));
    on_each_device(|device| {
        let (mut sums, list) = (upload(device, [1.0; 41]), upload(device, (0..40).rev()));
        sum_listed(&mut sums, &upload(device, 0..=40), &list, &upload(device, terms.clone()))?;
        assert_eq!(sums.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn the_first_check_that_fails_in_an_unrolled_loop_is_the_one_reported() {
    on_each_device(|device| {
        let (mut sum, count, terms) = (upload(device, [0.0]), upload(device, [19]), upload(device, [1.0]));
        for (len, bad) in (0..19).flat_map(|len| [(len, len), (len + 1, len)]) {
            let list = upload(device, (0..len).map(|k| if k == bad { u32::MAX } else { 0 }));
            sum_listed(&mut sum, &count, &list, &terms)?;
            assert_fails(
                device.synchronize(),
                &format!("rewritten.rs:{}:", LOOK_UP_LINES[usize::from(bad < len)]),
            );
        }
        Ok(())
    });
}

#[test]
fn an_index_is_checked_in_all_its_bits() {
    on_each_device(|device| {
        let cells = GpuArray3::from_slice(device, [2, 3, 4], &Vec::from_iter(0..24))?;
        let mut out = upload(device, [0]);
        look_up_cell(&mut out, &upload(device, [[1, 2, 3]]), &cells)?;
        assert_eq!(out.to_vec()?, [23]);
        for (axis, index) in
            (0..3).flat_map(|axis| [2 + axis, 1 << 32, usize::MAX].map(|index| (axis, index)))
        {
            let mut at = [0; 3];
            at[axis] = index;
            look_up_cell(&mut out, &upload(device, [at]), &cells)?;
            assert_fails(device.synchronize(), "out of bounds");
        }
        Ok(())
    });
}

/// The first array is large enough for batches, and the others have more rows or planes than a grid has blocks.
#[test]
fn a_million_cells_in_any_shape_find_their_neighbours() {
    for extent @ [nx, ny, nz] in [[130, 91, 90], [2, 70_000, 2], [3, 2, 70_000]] {
        let cells = random_values(nx * ny * nz, |random| random.next_u32() >> 8);
        let mixed = |i: usize| {
            let next = |step, len| if i / step % len + 1 < len { cells[i + step] } else { 0 };
            cells[i] ^ (3 * next(1, nx) + 5 * next(nx, ny) + 7 * next(nx * ny, nz))
        };
        on_each_device(|device| {
            let mut out = GpuArray3::filled(device, extent, 0)?;
            mix_with_next(&mut out, &GpuArray3::from_slice(device, extent, &cells)?)?;
            assert!(out.to_vec()?.into_iter().eq((0..cells.len()).map(mixed)), "{extent:?}");
            Ok(())
        });
    }
}

#[test]
fn fast_math_stays_close_and_leaves_other_kernels_exact() {
    let inputs = random_values(1000, |random| 0.5 + 2.0 * random.uniform::<f32>());
    on_each_device(|device| {
        let x = upload(device, inputs.clone());
        let [mut exact, mut fast] = [(); 2].map(|()| upload(device, [[0.0; 4]; 1000]));
        evaluate(&mut exact, &x)?;
        evaluate_fast(&mut fast, &x)?;
        let (exact, fast) = (exact.to_vec()?, fast.to_vec()?);
        for ((&x, exact), fast) in inputs.iter().zip(&exact).zip(&fast) {
            assert_eq!(exact[..2], formula(x)[..2]);
            let mut pairs = fast.iter().zip(formula(x));
            assert!(
                pairs.all(|(found, expected)| (found - expected).abs() <= 2e-6 * expected.abs().max(1.0)),
                "{x}"
            );
        }
        assert_eq!(exact != fast, device.is_gpu());
        Ok(())
    });
}
