//! The peers that stream over records.

use super::{Columns, Shared, in_runs, parts, set_vector, vector};
use draft_kernels::{chemistry::SPECIES, plasma::Spot};
use glam::Vec3;
use gpu_layout::random::Random;

pub fn produce(fractions: &mut Columns<SPECIES>, species: &[u32], rates: &[f32], dt: f32) {
    in_runs(
        rates.len(),
        fractions.each_mut(),
        #[inline(always)]
        |start, count, fractions| {
            for (i, (&species, rate)) in species[start..][..count].iter().zip(&rates[start..]).enumerate() {
                fractions[species as usize][i] += rate * dt;
            }
        },
    );
}

pub fn find_peaks(channels: &[u32], signals: &[f32], peaks: &Shared) {
    in_runs(
        signals.len(),
        [],
        #[inline(always)]
        |start, count, []| {
            for (&channel, &signal) in channels[start..][..count].iter().zip(&signals[start..]) {
                peaks.raise(channel as usize, signal);
            }
        },
    );
}

pub fn deposit(positions: &Columns<3>, charges: &[f32], density: &Shared, side: usize) {
    in_runs(
        charges.len(),
        [],
        #[inline(always)]
        |start, count, []| {
            let positions = parts(positions, start, count);
            for (p, charge) in charges[start..][..count].iter().enumerate() {
                let x = vector(&positions, p);
                let cell = x.floor();
                let w = [1.0 - (x - cell), x - cell];
                let base = (cell.z as usize * side + cell.y as usize) * side + cell.x as usize;
                for corner in 0..8 {
                    let (i, j, k) = (corner % 2, corner / 2 % 2, corner / 4);
                    density.add(base + (k * side + j) * side + i, charge * w[i].x * w[j].y * w[k].z);
                }
            }
        },
    );
}

/// `motion` holds the positions and then the momenta.
pub fn push(motion: &mut Columns<6>, charges: &[f32], spot: Spot, dt: f32) {
    in_runs(
        charges.len(),
        motion.each_mut(),
        #[inline(always)]
        |start, count, mut motion| {
            for (i, charge) in charges[start..][..count].iter().enumerate() {
                let x = vector(&motion, i);
                let envelope = (-x.distance_squared(spot.centre) / spot.waist.powi(2)).exp();
                let half = 0.5 * charge * dt;
                let kick = half * envelope * spot.electric;
                let before = vector(&motion[3..], i) + kick;
                let t = half / (1.0 + before.length_squared()).sqrt() * spot.magnetic;
                let s = 2.0 / (1.0 + t.length_squared()) * t;
                let u = before + (before + before.cross(t)).cross(s) + kick;
                set_vector(&mut motion[3..], i, u);
                set_vector(&mut motion, i, x + dt / (1.0 + u.length_squared()).sqrt() * u);
            }
        },
    );
}

/// `motion` holds the position and the momentum across the wall.
pub fn reflect(motion: &mut Columns<2>, wall: f32) {
    in_runs(
        motion[0].len(),
        motion.each_mut(),
        #[inline(always)]
        |_, _, [z, u]| {
            for (z, u) in z.iter_mut().zip(u) {
                if *z > wall {
                    (*z, *u) = (2.0 * wall - *z, -*u);
                }
            }
        },
    );
}

#[allow(clippy::needless_range_loop, reason = "the index is that of a record, in each of the columns")]
pub fn solve_spin(spins: &mut Columns<3>, inertia: &Columns<9>, momenta: &Columns<3>) {
    in_runs(
        momenta[0].len(),
        spins.each_mut(),
        #[inline(always)]
        |start, count, mut spins| {
            let (a, momenta) = (parts(inertia, start, count), parts(momenta, start, count));
            for i in 0..count {
                // These are the entries of the lower triangular factor, by row and column.
                let l00 = a[0][i].sqrt();
                let (l10, l20) = (a[1][i] / l00, a[2][i] / l00);
                let l11 = (a[4][i] - l10 * l10).sqrt();
                let l21 = (a[5][i] - l10 * l20) / l11;
                let l22 = (a[8][i] - l20 * l20 - l21 * l21).sqrt();

                let b = vector(&momenta, i);
                let y0 = b.x / l00;
                let y1 = (b.y - l10 * y0) / l11;
                let z = (b.z - l20 * y0 - l21 * y1) / l22 / l22;
                let y = (y1 - l21 * z) / l11;
                let x = (y0 - l10 * y - l20 * z) / l00;
                let is_definite = l00 > 0.0 && l11 > 0.0 && l22 > 0.0;
                set_vector(&mut spins, i, if is_definite { Vec3::new(x, y, z) } else { Vec3::ZERO });
            }
        },
    );
}

pub fn scatter(ends: &mut Columns<3>, seed: u64, flights: u32) {
    in_runs(
        ends[0].len(),
        ends.each_mut(),
        #[inline(always)]
        |start, count, mut ends| {
            for i in 0..count {
                let (mut random, mut x) = (Random::new(seed, (start + i) as u64, 0), Vec3::ZERO);
                for _ in 0..flights {
                    let path = -(1.0 - random.uniform::<f32>()).ln();
                    x += path
                        * loop {
                            let point =
                                2.0 * Vec3::new(random.uniform(), random.uniform(), random.uniform()) - 1.0;
                            let squared = point.length_squared();
                            if squared < 1.0 && squared > 0.0 {
                                break point / squared.sqrt();
                            }
                        };
                }
                set_vector(&mut ends, i, x);
            }
        },
    );
}
