//! Cell lists and neighbour lists against a search of all pairs.

use crate::support::*;
use gpu_layout::{prelude::*, random::Random};
use gpu_layout_kernels::{CellList, Domain, NeighborList};
use gpu_layout_tests::algorithms::sum_neighbors;

/// Each point's neighbours, after checking that kernels see the same.
fn download(list: &NeighborList) -> gpu_layout::Result<Vec<Vec<usize>>> {
    let mut sums: GpuVec<_> = GpuVec::filled(list.counts().device(), list.counts().len(), [0; 2])?;
    sum_neighbors(&mut sums, list.counts(), list.quads())?;
    let (counts, quads) = (list.counts().to_vec()?, list.quads().to_vec()?);
    let of =
        |i: usize| (0..counts[i] as usize).map(|k| quads[k / 4 * counts.len() + i][k % 4] as usize).collect();
    let lists: Vec<Vec<usize>> = (0..counts.len()).map(of).collect();
    assert!(sums.to_vec()?.into_iter().eq(lists.iter().map(|list| [list.iter().sum::<usize>() as u64; 2])));
    Ok(lists)
}

/// Builds the lists of each set of points in turn, with the same objects.
fn check<R: Real, const D: usize>(side: [f64; D], periodic: [bool; D], reach: f64, sets: &[Vec<[f64; D]>]) {
    let (domain, reach) =
        (Domain::new([R::from_f64(-1.0); D], side.map(R::from_f64), periodic), R::from_f64(reach));
    let sets = Vec::from_iter(
        sets.iter().map(|set| Vec::from_iter(set.iter().map(|point| Whole(point.map(R::from_f64))))),
    );
    let lists = same_on_each_device(|device| {
        let (mut cells, mut list) = (CellList::new(device, domain, reach)?, NeighborList::new(device)?);
        let each = sets.iter().map(|set| {
            let mut points = upload(device, set.clone());
            cells.build(&points)?;
            let longest = list.build(&cells, &points)?;
            let lists = download(&list)?;
            assert_eq!(longest, lists.iter().map(Vec::len).max().unwrap_or(0));

            // Moving the points into the order of the cells renames them, and changes nothing else.
            let order = cells.order().to_vec()?;
            let (starts, lattice) = (cells.starts().to_vec()?, cells.lattice());
            // Where the cells are far larger than the reach, the list has searched others, in another order.
            let volume =
                (0..D).map(|k| side[k] / lattice.cells()[k] as f64 / reach.to_f64()).product::<f64>();
            let assert_same = |mut found: Vec<usize>, mut expected: Vec<usize>| {
                if volume > 2.0 {
                    found.sort();
                    expected.sort();
                }
                assert_eq!(found, expected);
            };
            for (i, point) in set.iter().enumerate().step_by(20) {
                let mut near = Vec::new();
                lattice.for_each_run(point.0, View::from(&starts), |run| {
                    near.extend(order[run].iter().map(|&j| j as usize))
                });
                near.retain(|j| lists[i].contains(j));
                assert_same(near, lists[i].clone());
            }
            cells.reorder(&mut points)?;
            list.refill(&cells, &points)?;
            for (moved, &i) in download(&list)?.into_iter().zip(&order) {
                assert_same(moved.iter().map(|&j| order[j] as usize).collect(), lists[i as usize].clone());
            }
            Ok(lists)
        });
        each.collect::<gpu_layout::Result<Vec<_>>>()
    });
    for (set, lists) in sets.iter().zip(lists) {
        for (i, mut found) in lists.into_iter().enumerate() {
            found.sort();
            assert_eq!(
                found,
                Vec::from_iter((0..set.len()).filter(|&j| j != i
                    && domain.separation(domain.wrap(set[i].0).0, domain.wrap(set[j].0).0).1
                        < reach * reach)),
                "point {i}"
            );
        }
    }
}

fn scattered<const D: usize>(count: u64, spread: f64) -> Vec<[f64; D]> {
    let point = |mut random: Random| [(); D].map(|()| spread * (random.uniform::<f64>() - 0.3));
    (0..count).map(|i| point(Random::new(count, i, 0))).collect()
}

#[test]
fn the_lists_hold_exactly_the_pairs_within_reach() {
    for periodic in [[true; 3], [false; 3], [true, false, true]] {
        for side in [[9.0, 7.1, 11.0], [1.5, 3.0, 4.5], [5.999_999, 4.499_999, 7.499_999]] {
            // Sparse, then crowded into one cell, so that the list has to grow.
            let sets =
                [vec![], scattered(1, 1.0), scattered(700, 15.0), scattered(150, 0.3), scattered(1500, 12.0)];
            check::<f32, 3>(side, periodic, 1.5, &sets);
            check::<f64, 2>(
                [side[0], side[2]],
                [periodic[0], periodic[1]],
                1.5,
                &[scattered(400, 15.0), vec![]],
            );
        }
    }
}

#[test]
fn a_nearly_empty_box_and_one_of_many_cells_work() {
    check::<f64, 3>([1e9; 3], [true; 3], 1.0, &[scattered(30, 3.0)]);
    check::<f32, 2>([80.0; 2], [true; 2], 1.0, &[scattered(3000, 80.0)]);
}

#[test]
fn clusters_and_points_that_are_not_finite_get_their_lists() {
    let odd = [f64::NAN, f64::INFINITY].map(|x| [0.0, x, 0.0]).repeat(20);
    let sets = [[scattered(300, 4.0), odd.clone(), scattered(200, 900.0)].concat(), odd];
    for (side, is_periodic) in [(6.0, true), (800.0, true), (800.0, false)] {
        check::<f32, 3>([side; 3], [is_periodic; 3], 1.0, &sets);
    }
}

/// Either would take minutes if the points of one cell were tested against each other.
#[test]
fn a_hundred_thousand_points_in_one_cell_or_at_nan_take_no_longer_than_their_pairs() {
    on_each_device(|device| {
        for (side, x, longest) in [(1e6, 0.0, 4), (1e6, f32::NAN, 0), (3.0, f32::NAN, 0)] {
            let points = upload(device, (0..300_000).map(|i| [x + (i % 500) as f32, (i / 500) as f32]));
            let mut cells = CellList::new(device, Domain::new([0.0; 2], [side; 2], [false; 2]), 1.1)?;
            cells.build(&points)?;
            assert_eq!(NeighborList::new(device)?.build(&cells, &points)?, longest);
        }
        Ok(())
    });
}

#[test]
fn the_nearest_image_is_across_the_boundary() {
    let domain = Domain::new([-5.0; 2], [10.0; 2], [true, false]);
    assert_eq!(domain.separation([-4.0, -4.0], [24.5, 4.0]), ([1.5, -8.0], 66.25));
    assert_eq!(domain.wrap([-17.0, 30.0]), ([3.0, 30.0], [-2, 0]));
    assert_fails(CellList::new(&Device::cpu(), domain, f64::NAN), "above zero");
}

#[test]
fn reordering_puts_records_in_the_order_of_the_cells() {
    on_each_device(|device| {
        let mut records = upload(
            device,
            [3.5, 0.2, 3.2, 1.5, 0.1].into_iter().zip(0_u8..).map(|(x, tag)| (Whole([x, 0.5_f32]), tag)),
        );
        let mut cells = CellList::new(device, Domain::new([0.0; 2], [4.0, 1.0], [true; 2]), 0.99)?;
        cells.build(records.fields().0)?;
        let (starts, order, lattice) = (cells.starts().to_vec()?, cells.order().to_vec()?, cells.lattice());
        assert_eq!(
            (starts.len(), &order[..]),
            (lattice.cells().iter().product::<usize>() + 1, &[1, 4, 3, 0, 2][..])
        );
        for (place, i) in (0..).zip(order) {
            let cell = lattice.cell_of(records.get(i as usize)?.0.0);
            assert!((starts[cell]..starts[cell + 1]).contains(&place));
        }
        cells.reorder(&mut records)?;
        assert_eq!(
            (records.fields().1.to_vec()?, cells.order().to_vec()?),
            (vec![1, 4, 3, 0, 2], vec![0, 1, 2, 3, 4])
        );
        Ok(())
    });
}

#[test]
fn a_list_that_is_refilled_past_its_room_fails_the_kernel_that_reads_it() {
    on_each_device(|device| {
        let line = |step: f32| upload(device, (0..50).map(|i| Whole([step * i as f32, 0.5])));
        let mut cells = CellList::new(device, Domain::new([0.0; 2], [50.0, 1.0], [false; 2]), 1.5)?;
        let (mut list, sparse, dense) = (NeighborList::new(device)?, line(1.0), line(0.01));
        cells.build(&sparse)?;
        assert_eq!(list.build(&cells, &sparse)?, 2);
        cells.build(&dense)?;
        list.refill(&cells, &dense)?;
        assert_fails(download(&list).map(drop), "more neighbours than the list has room for");
        Ok(())
    });
}
