//! The grid barrier.

use crate::support::*;
use gpu_layout::{Error, Result, memory::*, prelude::*, team::GridBarrier};
use gpu_layout_tests::teams::*;
use std::sync::Arc;

const NO_VICTIM: usize = usize::MAX;

/// Runs `relay` with one record for each lane.
fn run(device: &Device, barrier: &mut GridBarrier, teams: usize, rounds: u32, victim: usize) -> Result<()> {
    let (mut even, mut odd) =
        (GpuVec::<u32>::filled(device, 256 * teams, 0)?, GpuVec::<u32>::filled(device, 256 * teams, 0)?);
    barrier.set_teams(Some(teams));
    relay(barrier, &mut even, &mut odd, rounds, victim)?;
    even.to_vec().map(|all| assert!(all.iter().all(|&value| value == 2 * rounds)))
}

fn largest_grid(device: &Device, barrier: &mut GridBarrier) -> Result<usize> {
    barrier.set_teams(None);
    relay(&mut *barrier, &mut upload(device, [0; 256]), &mut upload(device, [0; 256]), 1, NO_VICTIM)?;
    Ok(barrier.last_teams())
}

#[test]
fn a_hundred_thousand_barriers_show_no_stale_value() {
    on_each_device(|device| {
        let mut barrier = GridBarrier::new(device);
        let largest = largest_grid(device, &mut barrier)?;
        // The CPU's barrier is the end of a parallel loop, and its largest grid would take minutes.
        run(device, &mut barrier, largest, if device.is_gpu() { 50_000 } else { 20 }, NO_VICTIM)?;
        run(device, &mut barrier, 1, 50_000, NO_VICTIM)?;
        [2, largest / 2 + 1, 7, largest]
            .into_iter()
            .try_for_each(|teams| run(device, &mut barrier, teams, 5, NO_VICTIM))
    });
}

#[test]
fn a_grid_that_cannot_be_resident_is_refused_with_the_limit() {
    on_each_device(|device| {
        let mut barrier = GridBarrier::new(device);
        let largest = largest_grid(device, &mut barrier)?;
        assert!(
            matches!(run(device, &mut barrier, largest + 1, 1, NO_VICTIM), Err(Error::TooLarge { limit, .. }) if limit == largest)
        );
        assert_fails(run(device, &mut barrier, 0, 1, NO_VICTIM), "at least one team");
        run(device, &mut barrier, 3, 1, NO_VICTIM)
    });
}

#[test]
fn a_panic_before_the_barrier_ends_the_launch_and_the_next_one_works() {
    on_each_device(|device| {
        let mut barrier = GridBarrier::new(device);
        let largest = largest_grid(device, &mut barrier)?;
        for (teams, victim) in [(1, 0), (5, 256), (5, 777), (largest, 256 * largest - 1)] {
            assert_fails(run(device, &mut barrier, teams, u32::MAX / 2, victim), "one lane of a grid");
            run(device, &mut barrier, teams, 4, NO_VICTIM)?;
        }
        Ok(())
    });
}

#[test]
fn a_barrier_is_set_up_lazily_and_freed_by_reset_and_by_drop() {
    on_each_device(|device| {
        let counted = Arc::new(Statistics::new(StreamOrdered));
        let (mut barrier, is_set_up) =
            (GridBarrier::new_in(device, counted.clone())?, || counted.usage().bytes > 0);
        assert!(!is_set_up());
        barrier.set_up()?;
        assert!(is_set_up());
        for _ in 0..2 {
            barrier.reset()?;
            assert!(!is_set_up());
            run(device, &mut barrier, 2, 3, NO_VICTIM)?;
            assert!(is_set_up());
        }
        drop(barrier);
        assert!(!is_set_up());
        Ok(())
    });
}

#[test]
fn a_grids_reduction_does_not_depend_on_the_device_or_the_grid() {
    for len in [0, 1, 513, 2_200_001] {
        let found = same_on_each_device(|device| {
            let [few, many] = [1, 33].map(|teams| {
                let (mut barrier, mut values, mut lanes) = (
                    GridBarrier::new(device),
                    upload(device, (0..len).map(|i| (i as f32 + 1.0).sqrt())),
                    upload(device, [0]),
                );
                barrier.set_teams(Some(teams));
                normalise(&mut barrier, &mut values, &mut lanes)?;
                assert_eq!(lanes.get(0)? as usize, 256 * teams);
                values.to_vec()
            });
            assert!(few == many);
            many
        });
        assert!(len == 0 || (found.iter().map(|&x| f64::from(x)).sum::<f64>() - 1.0).abs() < 1e-5);
    }
}

#[test]
fn a_barrier_first_used_by_one_team_serves_the_largest_grid() {
    on_each_device(|device| {
        let (largest, mut barrier) =
            (largest_grid(device, &mut GridBarrier::new(device))?, GridBarrier::new(device));
        [1, 2, largest].into_iter().try_for_each(|teams| run(device, &mut barrier, teams, 3, NO_VICTIM))
    });
}
