//! Kernels whose lanes cooperate within a team.

use crate::support::*;
use gpu_layout::{prelude::*, team::Teams};
use gpu_layout_tests::{records::Padded, teams::*};

#[test]
fn a_tile_sized_at_launch_is_shared_by_the_lanes() {
    on_each_device(|device| {
        // The last is more than the 48 KiB that a GPU gives without being asked.
        for (len, each, lanes) in
            [(0, 5, 32), (1000, 7, 32), (1000, 256, 256), (1000, 300, 96), (6000, 5000, 256)]
        {
            let mut host = Padded::many(1, len);
            let mut records = GpuVec::<_, Aosoa<4>>::from_slice(device, &host)?;
            reverse_runs(Teams::covering(len, each).with_lanes(lanes), &mut records, each)?;
            host.chunks_mut(each).for_each(<[_]>::reverse);
            assert_same_bits(&records.to_vec()?, &host);
        }
        Ok(())
    });
}

#[test]
fn impossible_teams_are_refused() {
    on_each_device(|device| {
        let mut records = upload(device, Padded::many(1, 10));
        assert_fails(reverse_runs(Teams::new(10).with_lanes(48), &mut records, 1), "multiple of 32");
        assert_fails(reverse_runs(Teams::new(10).with_lanes(512), &mut records, 1), "up to 256");
        assert_fails(reverse_runs(Teams::new(9), &mut records, 1), "do not cover 10");
        assert_fails(reverse_runs(Teams::covering(10, 0), &mut records, 1), "do not cover 10");
        for len in [usize::MAX, if device.is_gpu() { 50_000 } else { 100_000 }] {
            assert_fails(reverse_runs(Teams::new(10), &mut records, len), "past the limit");
        }
        Ok(())
    });
}

#[test]
fn collectives_are_right_and_have_the_same_bits_everywhere() {
    for lanes in [32, 96, 256] {
        let input = Vec::from_iter((0..3 * lanes as u32).map(|i| i * 7919 % 1000));
        let found = same_on_each_device(|device| {
            let mut out = upload(device, vec![Collected::default(); input.len()]);
            collect(
                Teams::covering(input.len(), lanes).with_lanes(lanes),
                &upload(device, input.clone()),
                &mut out,
            )?;
            out.to_vec()
        });
        for (team, found) in input.chunks(lanes).zip(found.chunks(lanes)) {
            let roots = |count: usize| team[..count].iter().map(|&x| f64::from(x).sqrt()).sum::<f64>();
            let sum = |count: usize| 5 + team[..count].iter().map(|&x| u64::from(x)).sum::<u64>();
            for (lane, found) in found.iter().enumerate() {
                let warp = &team[lane / 32 * 32..][..32];
                assert!(
                    (f64::from(found.total) - roots(lanes)).abs() < 1e-2
                        && (f64::from(found.inclusive) - roots(lane + 1)).abs() < 1e-2
                );
                assert_eq!(Some(found.composed), team.iter().map(|&x| [x | 1, x]).reduce(compose));
                assert_eq!(found.exclusive, (sum(lane), sum(lanes)));
                assert_eq!(Some(&found.group), team[lane / 8 * 8..][..8].iter().max());
                assert_eq!(
                    found.mirrored,
                    Padded { a: warp[31 - lane % 32] as u8, b: warp[31 - lane % 32].into(), c: 1 }
                );
                let odd = warp.iter().enumerate().map(|(bit, x)| (x % 2) << bit).sum();
                assert_eq!(found.votes, (odd, team.contains(&0), !team.contains(&999)));
            }
        }
    }
}

#[test]
fn several_lanes_work_on_one_record() {
    on_each_device(|device| {
        let (rows, mut sums) =
            (GpuArray2::from_slice(device, [21, 19], &Vec::from_iter(0..21 * 19))?, upload(device, [0; 19]));
        row_sums(Teams::covering(19, 8), &rows, &mut sums)?;
        assert_eq!(sums.to_vec()?, Vec::from_iter((0..19).map(|y| 21 * 21 * y + 210)));
        Ok(())
    });
}

#[test]
fn atomics_work_on_tiles_and_in_phases() {
    on_each_device(|device| {
        let mut counts = upload(device, [0; 10]);
        histogram(Teams::covering(10_003, 256), &upload(device, 0..10_003), &mut counts)?;
        assert_eq!(counts.to_vec()?, [1001, 1001, 1001, 1000, 1000, 1000, 1000, 1000, 1000, 1000]);
        Ok(())
    });
}

#[test]
fn unchecked_writes_are_seen_after_a_barrier() {
    on_each_device(|device| {
        let mut values = upload(device, 0..128);
        swap_halves(Teams::new(2), &mut values, 3)?;
        assert_eq!(values.to_vec()?, Vec::from_iter((0..128).map(|i| 3 * (i ^ 32))));
        Ok(())
    });
}

#[test]
fn a_panic_in_one_lane_stops_its_team_at_the_barrier() {
    on_each_device(|device| {
        for victim in [0, 300, 1023] {
            let mut out = upload(device, [0; 4]);
            team_panic(Teams::new(4), &mut out, victim)?;
            assert_fails(out.to_vec(), "one lane of a team");
            assert_eq!(out.get(victim / 256)?, 0);
            team_panic(Teams::new(4), &mut out, usize::MAX)?;
            assert_eq!(out.to_vec()?, [256; 4]);
        }
        Ok(())
    });
}
