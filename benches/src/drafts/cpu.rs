//! Runs each draft on the CPU in turns with its hand-written loop, and compares what they leave.

use super::{
    Draft, Outcome,
    by_hand::{self, Shared, columns, rows},
    compare::{ACCUMULATED, EXACT, ROUNDED},
    inputs::{self, CHANNELS, DIFFUSIVITY, DT, FLIGHTS, Pile, RELAXATION, SEED, SMOOTHING, Splash},
};
use crate::harness::{elapsed, race, take_turns};
use anyhow::Result;
use draft_kernels::{
    chemistry, detector, granular, heat, lattice_boltzmann, monte_carlo, mpm, plasma, rigid_bodies, sparse,
    sph,
};
use glam::Vec3;
use gpu_layout::prelude::*;
use std::array;

pub const DRAFTS: [Draft<Device>; 15] = [
    ("sparse matrix times vector", |cpu| multiply(cpu, 1 << 19)),
    ("cloud-in-cell deposit", |cpu| deposit(cpu, 64)),
    ("MPM particle to grid", |cpu| particle_to_grid(cpu, 56)),
    ("MPM grid to particle", |cpu| grid_to_particle(cpu, 72, false)),
    ("MPM grid to particle, with Max", |cpu| grid_to_particle(cpu, 72, true)),
    ("granular contacts", |cpu| contacts(cpu, 68)),
    ("lattice Boltzmann D3Q19", |cpu| stream_and_collide(cpu, [96, 90, 96])),
    ("one species of 32", |cpu| produce(cpu, 1_000_000)),
    ("SPH density", |cpu| density(cpu, 68)),
    ("7-point stencil", |cpu| diffuse(cpu, [256, 200, 192])),
    ("Monte Carlo with rejection", |cpu| scatter(cpu, 1 << 18)),
    ("Cholesky solve from nalgebra", |cpu| solve_spin(cpu, 2_000_000)),
    ("rare reflection at a wall", |cpu| reflect(cpu, 4_000_000)),
    ("fetch_max into bins", |cpu| find_peaks(cpu, 1 << 22)),
    ("Boris push", |cpu| push(cpu, 80)),
];

fn upload<T: GpuLayout>(cpu: &Device, records: &[T]) -> Result<GpuVec<T>> {
    Ok(GpuVec::from_slice(cpu, records)?)
}

fn field<T, U>(records: &[T], field: impl Fn(&T) -> U) -> Vec<U> {
    records.iter().map(field).collect()
}

fn zeros<const N: usize>(len: usize) -> by_hand::Columns<N> {
    array::from_fn(|_| vec![0.0; len])
}

/// The `N` numbers from `first` on.
fn part<const N: usize>(numbers: &[f32], first: usize) -> [f32; N] {
    array::from_fn(|k| numbers[first + k])
}

fn join(a: Vec3, b: Vec3) -> [f32; 6] {
    [a.x, a.y, a.z, b.x, b.y, b.z]
}

fn multiply(cpu: &Device, len: usize) -> Result<Outcome> {
    let ((starts, entries), x) = (inputs::matrix(len), inputs::numbers(len));
    let (indices, values) = (field(&entries, |entry| entry.column), field(&entries, |entry| entry.value));
    let (our_starts, entries, our_x) = (upload(cpu, &starts)?, upload(cpu, &entries)?, upload(cpu, &x)?);
    let (mut y, mut copy) = (our_x.try_clone()?, x.clone());
    let [ours, peer] = race(
        || sparse::multiply(&mut y, &our_starts, &entries, &our_x),
        || by_hand::lists::multiply(&mut copy, &starts, &indices, &values, &x),
    )?;
    Ok(Outcome { ours, peer, check: ROUNDED.check("y", &[y.to_vec()?, copy], |&y| [y]) })
}

fn deposit(cpu: &Device, side: usize) -> Result<Outcome> {
    let ions = inputs::ions(side);
    let (x, charges) = (columns(&ions, |ion| ion.x.to_array()), field(&ions, |ion| ion.charge));
    let (ions, mut grid, copy) =
        (upload(cpu, &ions)?, GpuArray3::filled(cpu, [side; 3], 0f32)?, Shared::new(side.pow(3)));
    let [ours, peer] =
        race(|| plasma::deposit(&ions, &mut grid), || by_hand::records::deposit(&x, &charges, &copy, side))?;
    let check = ACCUMULATED.check("density", &[grid.to_vec()?, copy.to_vec()], |&density| [density]);
    Ok(Outcome { ours, peer, check })
}

fn particle_to_grid(cpu: &Device, side: usize) -> Result<Outcome> {
    let Splash { particles, clock, params, .. } = inputs::splash(side);
    let (motion, mut f) =
        (columns(&particles, by_hand::mpm::motion), columns(&particles, |p| p.f.to_cols_array()));
    let kinds = field(&particles, |p| p.material.kind);
    let moduli = columns(&particles, |p| [p.material.mu, p.material.lambda]);
    let (mut particles, our_clock) = (upload(cpu, &particles)?, upload(cpu, &[clock])?);
    let mut grid = GpuArray3::filled(cpu, [side; 3], mpm::Node::default())?;
    let copy = array::from_fn(|_| Shared::new(side.pow(3)));
    let [ours, peer] = race(
        || mpm::p2g(&mut particles, &mut grid, &our_clock, params),
        || by_hand::mpm::p2g(&mut f, &motion, &kinds, &moduli, &copy, clock.dt, &params),
    )?;
    let nodes = [
        field(&grid.to_vec()?, |n| [n.p[0], n.p[1], n.p[2], n.m]),
        rows(&copy.map(|column| column.to_vec())),
    ];
    let check = ACCUMULATED
        .check("f", &[field(&particles.to_vec()?, |p| p.f.to_cols_array()), rows(&f)], |&f| f)
        .and(ACCUMULATED.check("p", &nodes, |node| part::<3>(node, 0)))
        .and(ACCUMULATED.check("m", &nodes, |node| [node[3]]));
    Ok(Outcome { ours, peer, check })
}

/// With `only_top`, both sides find the greatest speed instead of storing each.
fn grid_to_particle(cpu: &Device, side: usize, only_top: bool) -> Result<Outcome> {
    let Splash { particles, nodes, clock, params } = inputs::splash(side);
    let (mut motion, velocities) =
        (columns(&particles, by_hand::mpm::motion), columns(&nodes, |node| node.p));
    let (mut particles, our_clock) = (upload(cpu, &particles)?, upload(cpu, &[clock])?);
    let grid = GpuArray3::from_slice(cpu, [side; 3], &nodes)?;
    let ([ours, peer], speeds) = if only_top {
        let (mut top, mut copy) = (Total::new(cpu)?, 0.0);
        let times = race(
            || mpm::g2p_top_speed(&mut particles, &mut top, &grid, &our_clock, params),
            || copy = by_hand::mpm::g2p_top_speed(&mut motion, &velocities, clock.dt, &params),
        )?;
        (times, [vec![top.get()?], vec![copy]])
    } else {
        let mut copy = vec![0.0; particles.len()];
        let mut speeds = upload(cpu, &copy)?;
        let times = race(
            || mpm::g2p(&mut particles, &mut speeds, &grid, &our_clock, params),
            || by_hand::mpm::g2p(&mut motion, &mut copy, &velocities, clock.dt, &params),
        )?;
        (times, [speeds.to_vec()?, copy])
    };
    let motions = [field(&particles.to_vec()?, by_hand::mpm::motion), rows(&motion)];
    let check = ROUNDED
        .check("x", &motions, |motion| part::<3>(motion, 0))
        .and(ROUNDED.check("v", &motions, |motion| part::<3>(motion, 3)))
        .and(ROUNDED.check("c", &motions, |motion| part::<9>(motion, 6)))
        .and(ROUNDED.check("speed", &speeds, |&speed| [speed]));
    Ok(Outcome { ours, peer, check })
}

fn contacts(cpu: &Device, side: usize) -> Result<Outcome> {
    let Pile { grains, counts, history, params } = inputs::pile(side);
    let (len, our_counts) = (grains.len(), upload(cpu, &counts)?);
    let plain = by_hand::lists::Grains {
        x: field(&grains, |grain| [grain.x[0], grain.x[1], grain.x[2], 0.0]),
        v: columns(&grains, |grain| grain.v.to_array()),
        w: columns(&grains, |grain| grain.w.to_array()),
        r: field(&grains, |grain| grain.r),
        m: field(&grains, |grain| grain.m),
        counts,
        partners: field(&history, |contact| contact.j),
    };
    let (mut copy, mut shears) = (zeros(len), columns(&history, |contact| contact.shear.to_array()));
    let (grains, mut loads) = (upload(cpu, &grains)?, upload(cpu, &vec![granular::Load::default(); len])?);
    let mut history = GpuArray2::from_slice(cpu, [len, history.len() / len], &history)?;
    let [ours, peer] = race(
        || granular::contacts(&mut loads, &grains, &our_counts, &mut history, &grains, params),
        || by_hand::lists::contacts(&mut copy, &mut shears, &plain, &params),
    )?;
    let loads = [field(&loads.to_vec()?, |load| join(load.force, load.torque)), rows(&copy)];
    let shears = [field(&history.to_vec()?, |contact| contact.shear.to_array()), rows(&shears)];
    let check = ROUNDED
        .check("force", &loads, |load| part::<3>(load, 0))
        .and(ROUNDED.check("torque", &loads, |load| part::<3>(load, 3)))
        .and(ROUNDED.check("shear", &shears, |&shear| shear));
    Ok(Outcome { ours, peer, check })
}

fn stream_and_collide(cpu: &Device, extent: [usize; 3]) -> Result<Outcome> {
    let sites = inputs::sites(extent.iter().product());
    let (old, plain) = (GpuArray3::from_slice(cpu, extent, &sites)?, columns(&sites, |site| site.f));
    let (mut next, mut copy) = (old.try_clone()?, plain.clone());
    let [ours, peer] = race(
        || lattice_boltzmann::stream_and_collide(&mut next, &old, RELAXATION),
        || by_hand::grids::stream_and_collide(&mut copy, &plain, extent, RELAXATION),
    )?;
    Ok(Outcome { ours, peer, check: ROUNDED.check("f", &[next.fields().f.to_vec()?, rows(&copy)], |&f| f) })
}

fn produce(cpu: &Device, len: usize) -> Result<Outcome> {
    let parcels = inputs::parcels(len);
    let (species, rates) = (field(&parcels, |parcel| parcel.species), field(&parcels, |parcel| parcel.rate));
    let (mut copy, mut parcels) = (columns(&parcels, |parcel| parcel.fractions), upload(cpu, &parcels)?);
    let [ours, peer] = race(
        || chemistry::produce(&mut parcels, DT),
        || by_hand::records::produce(&mut copy, &species, &rates, DT),
    )?;
    let fractions = [parcels.fields().fractions.to_vec()?, rows(&copy)];
    Ok(Outcome { ours, peer, check: ROUNDED.check("fractions", &fractions, |&fractions| fractions) })
}

fn density(cpu: &Device, side: usize) -> Result<Outcome> {
    let (droplets, counts, table) = inputs::droplets(side);
    let (len, plain) =
        (droplets.len(), columns(&droplets, |droplet| droplet.x.extend(droplet.mass).to_array()));
    let (droplets, our_counts) = (upload(cpu, &droplets)?, upload(cpu, &counts)?);
    let neighbors = GpuArray2::from_slice(cpu, [len, table.len() / len], &table)?;
    let mut copy = vec![0.0; len];
    let mut rho = upload(cpu, &copy)?;
    let [ours, peer] = race(
        || sph::density(&mut rho, &droplets, &our_counts, &neighbors, &droplets, SMOOTHING),
        || by_hand::lists::density(&mut copy, &plain, &counts, &table, SMOOTHING),
    )?;
    Ok(Outcome { ours, peer, check: ROUNDED.check("rho", &[rho.to_vec()?, copy], |&rho| [rho]) })
}

fn diffuse(cpu: &Device, extent: [usize; 3]) -> Result<Outcome> {
    let plain = inputs::numbers(extent.iter().product());
    let old = GpuArray3::from_slice(cpu, extent, &plain)?;
    let (mut next, mut copy) = (GpuArray3::filled(cpu, extent, 0f32)?, vec![0.0; plain.len()]);
    let [ours, peer] = race(
        || heat::diffuse(&mut next, &old, DIFFUSIVITY),
        || by_hand::grids::diffuse(&mut copy, &plain, extent, DIFFUSIVITY),
    )?;
    Ok(Outcome { ours, peer, check: ROUNDED.check("u", &[next.to_vec()?, copy], |&u| [u]) })
}

fn scatter(cpu: &Device, len: usize) -> Result<Outcome> {
    let (mut ends, mut copy) = (upload(cpu, &vec![Vec3::ZERO; len])?, zeros(len));
    let [ours, peer] = race(
        || monte_carlo::scatter(&mut ends, SEED, FLIGHTS),
        || by_hand::records::scatter(&mut copy, SEED, FLIGHTS),
    )?;
    let ends = [field(&ends.to_vec()?, Vec3::to_array), rows(&copy)];
    Ok(Outcome { ours, peer, check: ROUNDED.check("end", &ends, |&end| end) })
}

fn solve_spin(cpu: &Device, len: usize) -> Result<Outcome> {
    let bodies = inputs::bodies(len);
    let inertia = columns(&bodies, |body| part(body.inertia.as_flattened(), 0));
    let (momenta, mut copy) = (columns(&bodies, |body| body.momentum), zeros(len));
    let mut bodies = upload(cpu, &bodies)?;
    let [ours, peer] = race(
        || rigid_bodies::solve_spin(&mut bodies),
        || by_hand::records::solve_spin(&mut copy, &inertia, &momenta),
    )?;
    let check = ROUNDED.check("spin", &[bodies.fields().spin.to_vec()?, rows(&copy)], |&spin| spin);
    Ok(Outcome { ours, peer, check })
}

/// The host's milliseconds for a hand-written loop.
fn time(work: impl FnOnce()) -> Result<f64> {
    elapsed(|| {
        work();
        Ok(())
    })
}

fn reflect(cpu: &Device, len: usize) -> Result<Outcome> {
    let (start, wall) = inputs::ions_at_wall(len);
    let across = |ion: &plasma::Ion| [ion.x.z, ion.u.z];
    let plain = columns(&start, across);
    let (mut ions, mut copy) = (upload(cpu, &start)?, plain.clone());
    // Each side restores only the two columns that change, so that both find the same in the cache.
    let [ours, peer] = take_turns(
        || {
            let fields = ions.fields_mut();
            fields.x.fields()[2].upload(&plain[0])?;
            fields.u.fields()[2].upload(&plain[1])?;
            elapsed(|| plasma::reflect(&mut ions, wall))
        },
        || {
            copy.iter_mut().zip(&plain).for_each(|(column, start)| column.copy_from_slice(start));
            time(|| by_hand::records::reflect(&mut copy, wall))
        },
    )?;
    let check = EXACT.check("x.z and u.z", &[field(&ions.to_vec()?, across), rows(&copy)], |&pair| pair);
    Ok(Outcome { ours, peer, check })
}

fn find_peaks(cpu: &Device, len: usize) -> Result<Outcome> {
    let hits = inputs::hits(len);
    let (channels, signals) = (field(&hits, |hit| hit.channel), field(&hits, |hit| hit.signal));
    let (hits, mut peaks, copy) =
        (upload(cpu, &hits)?, upload(cpu, &vec![0f32; CHANNELS])?, Shared::new(CHANNELS));
    let [ours, peer] = take_turns(
        || {
            peaks.fill(-1.0)?;
            elapsed(|| detector::find_peaks(&hits, &mut peaks))
        },
        || {
            copy.fill(-1.0);
            time(|| by_hand::records::find_peaks(&channels, &signals, &copy))
        },
    )?;
    Ok(Outcome { ours, peer, check: EXACT.check("peak", &[peaks.to_vec()?, copy.to_vec()], |&peak| [peak]) })
}

fn push(cpu: &Device, side: usize) -> Result<Outcome> {
    let (ions, spot) = (inputs::ions(side), inputs::spot(side));
    let (mut copy, charges) = (columns(&ions, |ion| join(ion.x, ion.u)), field(&ions, |ion| ion.charge));
    let mut ions = upload(cpu, &ions)?;
    let [ours, peer] =
        race(|| plasma::push(&mut ions, spot, DT), || by_hand::records::push(&mut copy, &charges, spot, DT))?;
    let motions = [field(&ions.to_vec()?, |ion| join(ion.x, ion.u)), rows(&copy)];
    let check = ROUNDED.check("x", &motions, |motion| part::<3>(motion, 0)).and(ROUNDED.check(
        "u",
        &motions,
        |motion| part::<3>(motion, 3),
    ));
    Ok(Outcome { ours, peer, check })
}
