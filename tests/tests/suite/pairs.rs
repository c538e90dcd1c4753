//! Sums over pairs against a loop over all pairs, in `f64`.

use crate::support::*;
use glam::Vec3;
use gpu_layout::{Result, Vector, prelude::*, random::Random};
use gpu_layout_kernels::{CellList, Domain, NeighborList};
use gpu_layout_tests::pairs::*;
use std::{array, f64::consts::PI};

fn listed<V: Vector<R, D>, R: Real, const D: usize>(
    points: &GpuVec<V>,
    domain: Domain<R, D>,
    reach: R,
) -> Result<NeighborList> {
    let (mut cells, mut list) =
        (CellList::new(points.device(), domain, reach)?, NeighborList::new(points.device())?);
    cells.build(points)?;
    list.build(&cells, points).map(|_| list)
}

/// The other points within the cutoff of point `i`, each with the vector from it and the length of that.
fn near<const D: usize>(
    points: &[[f64; D]],
    i: usize,
    periods: [Option<f64>; D],
    cutoff: f64,
) -> Vec<(usize, [f64; D], f64)> {
    let pair = |j: usize| {
        let direct = |k: usize| points[i][k] - points[j][k];
        let apart: [f64; D] =
            array::from_fn(|k| direct(k) - periods[k].map_or(0.0, |side| side * (direct(k) / side).round()));
        (j, apart, apart.iter().map(|x| x * x).sum::<f64>().sqrt())
    };
    (0..points.len()).map(pair).filter(|&(j, _, r)| j != i && r < cutoff).collect()
}

#[test]
fn a_morse_potential_matches_a_loop_over_all_pairs_after_the_points_have_moved() {
    const CUTOFF: f32 = 2.5;
    let (mut random, domain) = (Random::new(5, 0, 0), Domain::new([0.0; 3], [9.0; 3], [true, true, false]));
    let mut noise = |size: f32| size * (Vec3::from_array(array::from_fn(|_| random.uniform())) - 0.5);
    let start = Vec::from_iter(
        (0..729).map(|i| Vec3::from_array([i % 9, i / 9 % 9, i / 81].map(|n| n as f32)) + noise(0.3)),
    );
    let moved = Vec::from_iter(start.iter().map(|&point| point + noise(0.17)));
    let found = same_on_each_device(|device| {
        let list = listed(&upload(device, start.clone()), domain, CUTOFF + 0.3)?;
        let (points, mut out) = (upload(device, moved.clone()), upload(device, [(Vec3::ZERO, 0.0); 729]));
        let (forces, energies) = out.fields_mut();
        morse(
            forces,
            energies,
            list.pairs(&points, domain, CUTOFF)?,
            Morse { depth: 0.5, stiffness: 1.5, length: 1.125 },
        )?;
        out.to_vec()
    });
    let exact = Vec::from_iter(moved.iter().map(|point| point.as_dvec3().to_array()));
    for (i, (force, energy)) in found.into_iter().enumerate() {
        let (mut expected, mut scale) = ([0.0; 4], 0.0);
        for (_, apart, r) in near(&exact, i, [Some(9.0), Some(9.0), None], CUTOFF.into()) {
            let decay = (-1.5 * (r - 1.125)).exp();
            (0..3).for_each(|k| expected[k] += 1.5 * (decay * decay - decay) * apart[k] / r);
            expected[3] += 0.5 * (decay * decay - 2.0 * decay);
            scale += decay * decay + 2.0 * decay;
        }
        // A separation across the box is rounded at the size of the box, which is about 8 of the distances that matter.
        let errors =
            force.extend(energy).to_array().into_iter().zip(expected).map(|(a, b)| (f64::from(a) - b).abs());
        assert!(
            errors.into_iter().all(|error| error < 8.0 * f64::from(f32::EPSILON) * scale),
            "{i}: {force} {energy} {expected:?}"
        );
    }
}

#[test]
fn an_sph_density_matches_a_loop_over_all_pairs_and_counts_points_at_one_place() {
    const H: f64 = 0.4;
    let (mut random, domain) = (Random::new(6, 0, 0), Domain::new([0.0; 2], [5.0; 2], [true, false]));
    let mut points = Vec::from_iter((0..800).map(|_| array::from_fn(|_| 5.0 * random.uniform::<f64>())));
    points.extend([points[0], [2.0, 50.0]]);
    let masses = Vec::from_iter(points.iter().map(|_| 1.0 + random.uniform::<f64>()));
    let found = same_on_each_device(|device| {
        let (on_device, mut out) =
            (upload(device, points.clone()), upload(device, vec![(0.0, [0; 2]); points.len()]));
        let (list, (densities, indices)) = (listed(&on_device, domain, H + 0.1)?, out.fields_mut());
        density(densities, list.pairs(&on_device, domain, H)?, &upload(device, masses.clone()), H)?;
        sum_indices(indices, list.pairs(&on_device, domain, H)?)?;
        out.to_vec()
    });
    let weight = |r: f64| 4.0 / (PI * H.powi(8)) * (H * H - r * r).powi(3);
    for (i, (density, indices)) in found.into_iter().enumerate() {
        let others = near(&points, i, [Some(5.0), None], H);
        let expected =
            masses[i] * weight(0.0) + others.iter().map(|&(j, _, r)| masses[j] * weight(r)).sum::<f64>();
        assert!((density / expected - 1.0).abs() < 1e-13, "{i}: {density} {expected}");
        assert_eq!(indices, [others.iter().map(|pair| pair.0 as u64).sum::<u64>(); 2]);
    }
}

#[test]
fn pairs_are_refused_beyond_the_reach_of_the_list_or_with_other_points() {
    on_each_device(|device| {
        let (points, domain) =
            (upload(device, [[1.0, 1.0], [1.5, 1.0]]), Domain::new([0.0; 2], [5.0; 2], [true; 2]));
        let list = listed(&points, domain, 1.0)?;
        for cutoff in [1.5, -0.5, f64::NAN] {
            assert_fails(list.pairs(&points, domain, cutoff).map(drop), "from 0 to the list's reach of 1");
        }
        assert_fails(
            list.pairs(points.slice(..1)?, domain, 1.0).map(drop),
            "built from 2 points, and there are 1",
        );
        Ok(())
    });
}

#[test]
fn a_neighbour_whole_periods_outside_the_box_counts_by_its_nearest_image() {
    let domain = Domain::new([0.0; 2], [9.0; 2], [true; 2]);
    on_each_device(|device| {
        let (points, mut sums) =
            (upload(device, [[4.5, 4.5], [5.0 + 18.0, 4.5 - 9.0]]), upload(device, [[0; 2]; 2]));
        sum_indices(&mut sums, listed(&points, domain, 1.0)?.pairs(&points, domain, 1.0)?)?;
        assert_eq!(sums.get(0)?, [1; 2]);
        Ok(())
    });
}

/// A GPU has one loop for launches of up to a quarter of its threads, and another for the rest.
#[test]
fn a_hundred_thousand_points_have_the_same_sums_on_each_device_as_a_few() {
    let (mut random, domain) = (Random::new(7, 0, 0), Domain::new([0.0; 3], [42.0; 3], [true; 3]));
    let points =
        Vec::from_iter((0..100_000).map(|_| 42.0 * Vec3::from_array(array::from_fn(|_| random.uniform()))));
    for len in [9000, points.len()] {
        let found = same_on_each_device(|device| {
            let (points, mut out) =
                (upload(device, points[..len].to_vec()), upload(device, vec![(Vec3::ZERO, 0.0); len]));
            let (list, (forces, energies)) = (listed(&points, domain, 2.0)?, out.fields_mut());
            morse(
                forces,
                energies,
                list.pairs(&points, domain, 1.8)?,
                Morse { depth: 0.5, stiffness: 1.5, length: 0.1 },
            )?;
            out.to_vec()
        });
        let (total, size) = found.iter().fold((glam::DVec3::ZERO, 0.0), |(total, size), (force, _)| {
            (total + force.as_dvec3(), size + f64::from(force.length()))
        });
        assert!(total.length() < 1e-6 * size, "each pair counts for both its points: {total} {size}");
    }
}

#[test]
fn a_list_forgets_its_neighbours_when_a_build_for_fewer_points_is_skipped() {
    let domain = Domain::new([0.0; 2], [5.0; 2], [true; 2]);
    on_each_device(|device| {
        let many = upload(device, (0..50).map(|i| [1.0, 1.0 + 0.01 * f64::from(i)]));
        let (mut list, few, mut sums) =
            (listed(&many, domain, 1.0)?, many.slice(..2)?, upload(device, [[7; 2]; 2]));
        let mut cells = CellList::new(device, domain, 1.0)?;
        cells.build(few)?;
        let mut densities = upload(device, [0.0; 50]);
        density(&mut densities, list.pairs(&many, domain, 1.0)?, &upload(device, [1.0]), 1.0)?;
        list.refill(&cells, few)?;
        assert_fails(device.synchronize(), "index out of bounds");
        let outcome = sum_indices(&mut sums, list.pairs(few, domain, 1.0)?).and_then(|()| sums.to_vec());
        assert!(outcome.is_err() || outcome? == [[0; 2]; 2], "no index of the earlier points may be left");
        Ok(())
    });
}
