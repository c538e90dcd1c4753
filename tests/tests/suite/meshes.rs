//! Deposits and interpolation against the textbook's B-splines.

use crate::support::*;
use gpu_layout::{GpuArray, Result, prelude::*, random::Random};
use gpu_layout_kernels::{Deposit, Domain, Mesh};
use gpu_layout_tests::meshes::*;
use std::array::from_fn;

const LOW: f64 = -3.0;
const SPACING: f64 = 0.5;

/// The axes are periodic and open in turn. Places that are multiples of 2⁻¹⁰ lose nothing to rounding in it.
fn mesh<R: Real, const D: usize>(cells: [usize; D]) -> Mesh<R, D> {
    let side = cells.map(|count| R::from_f64(count as f64 * SPACING));
    Mesh::new(Domain::new([R::from_f64(LOW); D], side, from_fn(|k| k % 2 == 0)), cells).unwrap()
}

fn place<R: Real>(random: &mut Random, from: f64, to: f64) -> R {
    R::from_f64(((from + (to - from) * random.uniform::<f64>()) * 1024.0).round() / 1024.0)
}

/// The B-spline that is `width` cells wide, by its recurrence.
fn spline(width: usize, x: f64) -> f64 {
    let half = width as f64 / 2.0;
    match width {
        1 => f64::from((-0.5..0.5).contains(&x)),
        _ => {
            ((half + x) * spline(width - 1, x + 0.5) + (half - x) * spline(width - 1, x - 0.5))
                / (width - 1) as f64
        }
    }
}

struct Share<const D: usize> {
    number: usize,
    weight: f64,
    gradient: [f64; D],
    offset: [f64; D],
}

fn shares<R: Real, const D: usize>(cells: [usize; D], width: usize, point: [R; D]) -> Vec<Share<D>> {
    let at: [f64; D] = from_fn(|k| {
        let (at, cells) = ((point[k].to_f64() - LOW) / SPACING, cells[k] as f64);
        if k % 2 == 0 { at.rem_euclid(cells) } else { at.clamp(0.0, cells) }
    });
    let share = |n: usize| {
        let node: [f64; D] = from_fn(|k| at[k].floor() - 1.0 + (n >> (2 * k) & 3) as f64);
        let weight = |k: usize| spline(width, at[k] - node[k]);
        let slope = |k: usize| {
            (spline(width - 1, at[k] - node[k] + 0.5) - spline(width - 1, at[k] - node[k] - 0.5)) / SPACING
        };
        let number = (0..D).rfold(0, |number, k| {
            let count = cells[k] as f64;
            let inside = if k % 2 == 0 { node[k].rem_euclid(count) } else { node[k].clamp(0.0, count) };
            number * (cells[k] + k % 2) + inside as usize
        });
        Share {
            number,
            weight: (0..D).map(weight).product(),
            gradient: from_fn(|axis| (0..D).map(|k| if k == axis { slope(k) } else { weight(k) }).product()),
            offset: from_fn(|k| (node[k] - at[k]) * SPACING),
        }
    };
    (0..1 << (2 * D)).map(share).collect()
}

/// Half crowd into one cell, and some of the others are beyond the sides.
fn carriers<R: Real, const D: usize>(len: usize, cells: [usize; D], size: f64) -> Vec<Carrier<R, D>> {
    random_values(len, |random| {
        let is_crowded = coin(random);
        let pos = cells.map(|count| match is_crowded {
            true => place(random, 0.0, SPACING),
            false => place(random, LOW - 1.0, LOW + 1.0 + SPACING * count as f64),
        });
        let mut pair = || [(); 2].map(|()| R::from_f64(size * (1.25 * random.uniform::<f64>() - 0.25)));
        Carrier { pos, value: pair(), derivatives: from_fn(|_| pair()), visits: 0 }
    })
}

fn sums<R: Real, const D: usize>(
    device: &Device,
    deposit: &Deposit<[R; 2], R, D>,
) -> Result<Vec<Option<[R; 2]>>> {
    let counts = deposit.mesh().nodes();
    let index = |n: usize| from_fn::<_, D, _>(|k| n / counts[..k].iter().product::<usize>() % counts[k]);
    let nodes = upload(device, (0..counts.iter().product()).map(index));
    let mut sums = upload(device, vec![None; nodes.len()]);
    read_sums::<R, D>(&mut sums, &nodes, deposit).and_then(|()| sums.to_vec())
}

/// The carriers move by `shift` after they are sorted, have values of about `size` for a scale of 1, and deposit several `times`.
fn check_deposit<R: Real, const D: usize>(cells: [usize; D], len: usize, shift: f64, size: f64, times: u32) {
    let given = carriers::<R, D>(len, cells, size);
    for (method, width) in [(Method::Linear, 2), (Method::QuadraticAffine, 3), (Method::CubicByNode, 4)] {
        let found = same_on_each_device(|device| {
            let mut deposit = Deposit::new(device, mesh(cells), [R::ONE; 2])?;
            let (mut unsorted, mut sorted) = (upload(device, given.clone()), upload(device, given.clone()));
            carry::<R, D>(deposit.of(&mut unsorted)?, method, R::from_f64(shift), times)?;
            let found = sums(device, &deposit)?;

            deposit.clear()?;
            assert!(sums(device, &deposit)?.iter().all(Option::is_none));
            let map = deposit.sort(&mut sorted, |all| all.fields().pos)?;
            carry::<R, D>(deposit.of(&mut sorted)?, method, R::from_f64(shift), times)?;
            assert!(sums(device, &deposit)? == found, "the order of the particles has changed a sum");
            map.apply(&mut unsorted)?;
            assert!(sorted.to_vec()? == unsorted.to_vec()?);
            assert!(sorted.fields().visits.to_vec()?.iter().all(|&visits| visits == 1));
            Ok(found)
        });

        // Each term is rounded to the stated step, after a few roundings of its own.
        let step = if size_of::<R>() == 4 { 2_f64.powi(-20) } else { 2_f64.powi(-41) };
        let mut expected = vec![([0.0; 2], 0.0); found.len()];
        for carrier in &given {
            for share in shares(cells, width, carrier.pos.map(|x| x + R::from_f64(shift))) {
                let rise = |c: usize| {
                    (0..D).map(|k| share.offset[k] * carrier.derivatives[k][c].to_f64()).sum::<f64>()
                };
                let (sum, error) = &mut expected[share.number];
                for (c, sum) in sum.iter_mut().enumerate() {
                    let value = carrier.value[c].to_f64();
                    *sum += f64::from(times)
                        * match (method, c) {
                            (Method::QuadraticAffine, _) => share.weight * (value + rise(c)),
                            (Method::CubicByNode, 1) => share.gradient[0] * value,
                            _ => share.weight * value,
                        };
                }
                *error += f64::from(times) * (step / 2.0 + 4.0 * size * R::EPSILON.to_f64());
            }
        }
        for (found, (expected, error)) in found.iter().zip(expected) {
            let found = found.unwrap_or_default().map(R::to_f64);
            assert!(
                (0..2).all(|c| (found[c] - expected[c]).abs() <= error),
                "{method:?}: {found:?} for {expected:?}"
            );
        }
    }
}

#[test]
fn a_deposit_is_the_sum_of_its_terms_with_the_same_bits_in_any_order() {
    for (len, shift) in [(0, 0.0), (1, 0.0), (3000, 0.0), (3000, 0.75)] {
        check_deposit::<f32, 3>([16, 9, 4], len, shift, 1.0, 1);
        check_deposit::<f64, 2>([64, 33], len, shift, 1.0, 1);
    }
}

#[test]
fn values_that_would_overflow_a_tile_are_deposited_whole() {
    for (size, times) in [(3.9, 1), (1e6, 1), (1.0, 20)] {
        check_deposit::<f32, 3>([8, 8, 8], 2500, 0.0, size, times);
        check_deposit::<f64, 2>([8, 8], 2500, 0.0, size, times);
    }
}

#[test]
fn what_a_deposit_cannot_hold_is_an_error() {
    on_each_device(|device| {
        let cells = [8, 8, 8];
        let fine = Carrier { pos: [0.0; 3], value: [1.0; 2], derivatives: [[0.0; 2]; 3], visits: 0 };
        for method in [Method::Linear, Method::QuadraticAffine, Method::CubicByNode] {
            let attempt = |odd, count| {
                let mut deposit = Deposit::new(device, mesh(cells), [1.0; 2])?;
                let mut all = upload(device, [vec![fine; 50], vec![odd; count]].concat());
                deposit.sort(&mut all, |all| all.fields().pos)?;
                carry::<f32, 3>(deposit.of(&mut all)?, method, 0.0, 1)?;
                device.synchronize()
            };
            for bad in [f32::NAN, f32::INFINITY] {
                assert_fails(attempt(Carrier { value: [1.0, bad], ..fine }, 1), "not finite");
                assert_fails(
                    attempt(Carrier { pos: [LOW as f32, bad, LOW as f32], ..fine }, 20),
                    "not finite",
                );
            }
            assert_fails(attempt(Carrier { value: [1e12, 0.0], ..fine }, 1), "far above the deposit's scale");
            assert_fails(attempt(Carrier { value: [5e8, 0.0], ..fine }, 9000), "may overflow");
            attempt(Carrier { value: [5e8, 0.0], ..fine }, 100)?;
        }
        let mut deposit = Deposit::new(device, mesh([8, 8]), 1.0)?;
        on_another_mesh(deposit.of(&mut upload(device, [[0.0; 2]]))?, mesh([16, 8]))?;
        assert_fails(device.synchronize(), "not of the deposit's mesh");

        for scale in [0.0, -1.0, 1e-38, f32::NAN, f32::INFINITY] {
            assert_fails(Deposit::new(device, mesh([8, 8]), scale), "finite scale");
        }
        assert_fails(Deposit::new(device, mesh([1 << 20; 3]), 1.0_f32), "a deposit on");
        let domain = Domain::new([0.0_f32; 2], [1.0; 2], [true, false]);
        assert_fails(Mesh::new(domain, [3, 1]), "4 on a periodic one");
        assert_fails(Mesh::new(domain, [4, 0]), "1 cell on an open axis");
        assert_fails(Mesh::new(domain, [4, usize::MAX]), "an axis of a mesh");
        Ok(())
    });
}

#[test]
fn particles_are_sorted_more_often_the_faster_they_move() {
    let sorts = |shift: f64| {
        same_on_each_device(|device| {
            let mut deposit = Deposit::new(device, mesh([64, 33]), [1.0; 2])?;
            let (mut all, mut sorts) = (upload(device, carriers::<f64, 2>(200, [64, 33], 1.0)), Vec::new());
            for step in 0..100 {
                if step == 99 {
                    all.truncate(150);
                }
                sorts.extend(deposit.keep_sorted(&mut all, |all| all.fields().pos)?.map(|_| step));
                carry::<f64, 2>(deposit.of(&mut all)?, Method::Linear, shift, 1)?;
            }
            Ok(sorts)
        })
    };
    assert_eq!(sorts(0.0), [0, 16, 40, 76, 99]);
    assert!(sorts(3.0).len() > 15);
}

fn check_probes<R: Real, const D: usize>(
    cells: [usize; D],
    probe: impl Fn(&GpuVec<[R; D]>, &[R]) -> Result<Vec<[Probe<R, D>; 3]>>,
) {
    let points = Vec::from_iter(carriers::<R, D>(300, cells, 1.0).iter().map(|carrier| carrier.pos));
    let field = random_values(mesh::<R, D>(cells).nodes().iter().product(), Random::uniform::<R>);
    let found = same_on_each_device(|device| probe(&upload(device, points.clone()), &field));
    let assert_near = |found: R, expected: f64| {
        assert!((found.to_f64() - expected).abs() < 16.0 * R::EPSILON.to_f64(), "{found} for {expected}");
    };
    for (&point, found) in points.iter().zip(found) {
        for (width, found) in (2..).zip(found) {
            let shares = shares(cells, width, point);
            let sum = |factor: &dyn Fn(&Share<D>) -> f64| {
                shares.iter().map(|share| factor(share) * field[share.number].to_f64()).sum::<f64>()
            };
            for value in [found.value, found.affine.0, found.by_node.0] {
                assert_near(value, sum(&|share| share.weight));
            }
            for k in 0..D {
                assert_near(found.gradient[k], sum(&|share| share.gradient[k]));
                assert_near(found.by_node.1[k], 0.0);
                let variance: f64 = shares.iter().map(|share| share.weight * share.offset[k].powi(2)).sum();
                if variance > 0.0 {
                    assert_near(found.affine.1[k], sum(&|share| share.weight * share.offset[k]) / variance);
                }
            }
        }
    }
}

#[test]
fn interpolation_has_the_values_and_slopes_of_b_splines() {
    let (space, plane) = ([16, 5, 4], [8, 1]);
    check_probes::<f32, 3>(space, |points, field| {
        let (device, mesh) = (points.device(), mesh(space));
        let blank =
            Probe { value: 0.0, gradient: [0.0; 3], affine: Default::default(), by_node: Default::default() };
        let mut found = upload(device, vec![[blank; 3]; points.len()]);
        probe_space(&mut found, points, mesh, &GpuArray3::from_slice(device, mesh.nodes(), field)?)?;
        found.to_vec()
    });
    check_probes::<f64, 2>(plane, |points, field| {
        let (device, mesh) = (points.device(), mesh(plane));
        let blank =
            Probe { value: 0.0, gradient: [0.0; 2], affine: Default::default(), by_node: Default::default() };
        let mut found = upload(device, vec![[blank; 3]; points.len()]);
        probe_plane(&mut found, points, mesh, &GpuArray2::from_slice(device, mesh.nodes(), field)?)?;
        found.to_vec()
    });
}

#[test]
fn collecting_visits_each_node_with_a_sum_once_and_leaves_the_deposit_clear() {
    fn check<R: Real, const D: usize>(cells: [usize; D])
    where
        [usize; D]: gpu_layout::Coordinates,
    {
        on_each_device(|device| {
            let mut deposit = Deposit::new(device, mesh(cells), [R::ONE; 2])?;
            let (counts, unvisited) = (deposit.mesh().nodes(), ([R::ONE; 2], [0; D], 0));
            let (mut kept, mut given) = (
                GpuArray::filled(device, counts, unvisited)?,
                upload(device, carriers::<R, D>(200, cells, 1.0)),
            );
            carry::<R, D>(deposit.of(&mut given)?, Method::Linear, R::ZERO, 1)?;
            let expected = Vec::from_iter(sums(device, &deposit)?.into_iter().enumerate().map(|(n, sum)| {
                let node = from_fn(|k| n / counts[..k].iter().product::<usize>() % counts[k]);
                sum.map_or(unvisited, |sum| (sum, node, 1))
            }));
            assert!((50..expected.len() / 2).contains(&expected.iter().filter(|node| node.2 == 1).count()));
            for _twice in 0..2 {
                collect_sums::<R, D>(deposit.collect(&mut kept)?)?;
                assert!(kept.to_vec()? == expected && sums(device, &deposit)?.iter().all(Option::is_none));
            }
            assert_fails(
                deposit.collect(&mut GpuArray::filled(device, [2; D], unvisited)?).map(drop),
                "the array has [2, 2",
            );
            Ok(())
        });
    }
    check::<f32, 3>([37, 20, 29]);
    check::<f64, 2>([61, 50]);
}
