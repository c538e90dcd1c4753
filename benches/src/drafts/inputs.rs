//! States like those in the middle of a simulation, made directly. Particles are in spatial order.

use draft_kernels::{
    chemistry::{Parcel, SPECIES},
    detector::Hit,
    granular::{self, Contact, Grain, WALLS, Wall},
    lattice_boltzmann::{Site, WEIGHTS},
    mpm::{self, Clock, Kind, Material, Node, Particle},
    plasma::{Ion, Spot},
    rigid_bodies::Body,
    sparse::Entry,
    sph::Droplet,
};
use glam::{Mat3, Vec3};
use gpu_layout::random::Random;
use rayon::prelude::*;
use std::{array, f32::consts::PI};

pub const DT: f32 = 0.05;
pub const DIFFUSIVITY: f32 = 0.1;
pub const RELAXATION: f32 = 1.6;
pub const SEED: u64 = 0x0123_4567_89ab_cdef;
pub const FLIGHTS: u32 = 16;
pub const CHANNELS: usize = 1 << 16;

/// The smoothing length of the droplets, in lattice spacings.
pub const SMOOTHING: f32 = 0.95;

/// Makes each record from its index and its own random numbers.
fn generate<T: Send>(len: usize, make: impl Fn(usize, &mut Random) -> T + Sync) -> Vec<T> {
    (0..len).into_par_iter().map(|i| make(i, &mut Random::new(len as u64, i as u64, 0))).collect()
}

fn in_unit_cube(random: &mut Random) -> Vec3 {
    Vec3::new(random.uniform(), random.uniform(), random.uniform())
}

/// A vector whose components are between `-size` and `size`.
fn noise(random: &mut Random, size: f32) -> Vec3 {
    (2.0 * in_unit_cube(random) - 1.0) * size
}

fn matrix_noise(random: &mut Random, size: f32) -> Mat3 {
    Mat3::from_cols(noise(random, size), noise(random, size), noise(random, size))
}

/// The coordinates of place `i` in a cubic lattice.
fn place(i: usize, side: usize) -> Vec3 {
    Vec3::new((i % side) as f32, (i / side % side) as f32, (i / side / side) as f32)
}

/// Lists, for each place of a cubic lattice, those of the 26 around it that are `near`. Returns the lists' lengths,
/// and the lists as the columns of a table, padded with zeros.
fn neighbors(side: usize, near: impl Fn(usize, usize) -> bool + Sync) -> (Vec<u32>, Vec<u32>) {
    let len = side.pow(3);
    let around = |k: usize| k.saturating_sub(1)..side.min(k + 2);
    let lists = generate(len, |i, _| {
        let (mut list, mut count) = ([0; 26], 0);
        for z in around(i / side / side) {
            for y in around(i / side % side) {
                for j in around(i % side).map(|x| (z * side + y) * side + x).filter(|&j| j != i && near(i, j))
                {
                    list[count] = j as u32;
                    count += 1;
                }
            }
        }
        (count as u32, list)
    });
    let counts: Vec<_> = lists.iter().map(|list| list.0).collect();
    let rows = counts.iter().copied().fold(0, u32::max) as usize;
    (counts, generate(rows * len, |at, _| lists[at % len].1[at / len]))
}

/// Numbers between 0 and 1.
pub fn numbers(len: usize) -> Vec<f32> {
    generate(len, |_, random| random.uniform())
}

/// The rows' starts and the entries of a square matrix. A row has 8 to 24 entries, in a band around the diagonal.
pub fn matrix(rows: usize) -> (Vec<u32>, Vec<Entry>) {
    let lengths = generate(rows, |_, random| 8 + random.next_u32() % 17);
    let mut starts = vec![0];
    lengths.iter().enumerate().for_each(|(row, length)| starts.push(starts[row] + length));
    let entries = (0..rows).into_par_iter().flat_map_iter(|row| {
        let (mut random, length) = (Random::new(SEED, row as u64, 0), lengths[row] as usize);
        (0..length).map(move |k| {
            let column = (row + rows + 64 * k - 32 * length + random.next_u32() as usize % 64) % rows;
            Entry { column: column as u32, value: random.uniform::<f32>() - 0.5 }
        })
    });
    (starts, entries.collect())
}

/// Four ions in each cell of a grid with `side` nodes along each axis.
pub fn ions(side: usize) -> Vec<Ion> {
    generate(4 * (side - 1).pow(3), |i, random| Ion {
        x: place(i / 4, side - 1) + 0.999 * in_unit_cube(random),
        u: noise(random, 0.5),
        charge: 0.5 + random.uniform::<f32>(),
    })
}

pub fn spot(side: usize) -> Spot {
    let (electric, magnetic) = (Vec3::new(0.8, 0.3, -0.1), Vec3::new(0.1, -0.2, 1.0));
    Spot { centre: Vec3::splat(0.5 * side as f32), waist: 0.3 * side as f32, electric, magnetic }
}

/// Ions in no order, of which one in a thousand has passed the wall, and the wall's place.
pub fn ions_at_wall(len: usize) -> (Vec<Ion>, f32) {
    (generate(len, |_, random| Ion { x: in_unit_cube(random), u: noise(random, 0.5), charge: 1.0 }), 0.999)
}

pub fn parcels(len: usize) -> Vec<Parcel> {
    generate(len, |_, random| Parcel {
        fractions: array::from_fn(|_| random.uniform()),
        species: random.next_u32() % SPECIES as u32,
        rate: random.uniform(),
    })
}

/// Hits in random channels. A tenth of the signals are negative.
pub fn hits(len: usize) -> Vec<Hit> {
    generate(len, |_, random| Hit {
        channel: random.next_u32() % CHANNELS as u32,
        signal: random.uniform::<f32>() - 0.1,
    })
}

pub fn bodies(len: usize) -> Vec<Body> {
    generate(len, |_, random| {
        let root = matrix_noise(random, 1.0);
        let inertia = (root * root.transpose() + Mat3::IDENTITY).to_cols_array_2d();
        Body { inertia, momentum: noise(random, 1.0).into(), spin: [0.0; 3] }
    })
}

/// A fluid that is nearly at rest.
pub fn sites(len: usize) -> Vec<Site> {
    generate(len, |_, random| Site {
        f: WEIGHTS.map(|weight| weight * (0.9 + 0.2 * random.uniform::<f32>())),
    })
}

/// A jittered lattice of droplets, with the lengths and the table of their lists of neighbours.
pub fn droplets(side: usize) -> (Vec<Droplet>, Vec<u32>, Vec<u32>) {
    let droplets = generate(side.pow(3), |i, random| Droplet {
        x: place(i, side) + noise(random, 0.25),
        mass: 0.9 + 0.2 * random.uniform::<f32>(),
    });
    let (counts, table) = neighbors(side, |i, j| droplets[i].x.distance(droplets[j].x) < 2.1 * SMOOTHING);
    (droplets, counts, table)
}

/// A cube of grains between walls, in which about three listed contacts in ten touch.
pub struct Pile {
    pub grains: Vec<Grain>,
    pub counts: Vec<u32>,
    /// A column for each grain, given row by row.
    pub history: Vec<Contact>,
    pub params: granular::Params,
}

pub fn pile(side: usize) -> Pile {
    let (len, spacing, skin) = (side.pow(3), 1.65e-3, 0.5e-3);
    let grains = generate(len, |i, random| {
        let r = 0.6e-3 + 0.4e-3 * random.uniform::<f32>();
        let x = (place(i, side) + 0.5 + noise(random, 0.05)) * spacing;
        let (v, w, m) = (noise(random, 0.05), noise(random, 20.0), 2500.0 * 4.0 / 3.0 * PI * r.powi(3));
        Grain { x: x.into(), v, w, r, m, id: i as u32, anchor: x, column: i as u32 }
    });
    let (counts, table) = neighbors(side, |i, j| {
        grains[i].anchor.distance(grains[j].anchor) < grains[i].r + grains[j].r + skin
    });
    let history = generate(WALLS * len + table.len(), |at, random| {
        let j = at.checked_sub(WALLS * len).map_or(0, |at| table[at]);
        Contact { j, id: j, shear: noise(random, 2e-5) }
    });
    let width = side as f32 * spacing;
    let walls = [(Vec3::Z, 0.0), (Vec3::X, 0.0), (Vec3::Y, 0.0), (-Vec3::Y, -width)]
        .map(|(normal, offset)| Wall { normal, offset, end: width });
    let gravity = -9.8 * Vec3::Z;
    let params =
        granular::Params { young: 5.5e6, shear: 1.1e6, beta: 0.39, mu: 0.5, dt: 1e-5, skin, gravity, walls };
    Pile { grains, counts: counts.iter().map(|count| count + WALLS as u32).collect(), history, params }
}

/// A block of swirling water around a ball of jelly, with eight particles in each cell.
pub struct Splash {
    pub particles: Vec<Particle>,
    /// The grid as the particles read it, when it holds velocities.
    pub nodes: Vec<Node>,
    pub clock: Clock,
    pub params: mpm::Params,
}

/// The grid has `side` nodes along each axis, and the block fills the middle of it.
pub fn splash(side: usize) -> Splash {
    let (dx, block) = (1.0 / side as f32, side * 9 / 16);
    let swirl = |x: Vec3| (x - 0.5).cross(Vec3::new(1.0, 2.0, 3.0));
    let particles = generate(8 * block.pow(3), |i, random| {
        // Each run of eight shares its 27 nodes, as it does after a sort.
        let x = (place(i / 8, block) + (side / 4) as f32 + 0.5 + in_unit_cube(random)) * dx;
        let kind = if x.distance(Vec3::splat(0.5)) < 0.15 { Kind::Jelly } else { Kind::Water };
        Particle {
            x,
            v: swirl(x) + noise(random, 0.1),
            c: matrix_noise(random, 5.0),
            f: Mat3::IDENTITY + matrix_noise(random, 0.02),
            material: Material { kind, mu: 100.0, lambda: 400.0 },
            tracer: i as u32,
        }
    });
    let nodes = generate(side.pow(3), |i, random| Node {
        p: (swirl(place(i, side) * dx) + noise(random, 0.1)).into(),
        m: 1.0,
    });
    let (vol, gravity, cfl, sound) = ((0.5 * dx).powi(3), -9.8 * Vec3::Z, 0.4, 25.0);
    let params = mpm::Params { n: side as u32, dx, inv_dx: side as f32, vol, mass: vol, gravity, cfl, sound };
    Splash { particles, nodes, clock: Clock { dt: cfl * dx / sound, ..Clock::default() }, params }
}
