//! Runs each draft and its twin equally often on copies of one input, and compares what they leave.
//!
//! A twin has a `GpuVec` where the draft has an array. Every width is a multiple of 32, so the arrays have no padding
//! either.

use super::{
    Draft, Outcome,
    compare::{ACCUMULATED, BRANCHING, EXACT, ROUNDED},
    inputs::{self, CHANNELS, DIFFUSIVITY, DT, FLIGHTS, Pile, RELAXATION, SEED, SMOOTHING, Splash},
    twins::{Twins, column, stride},
};
use anyhow::Result;
use draft_kernels::{
    chemistry, detector, fast_math, granular, heat, lattice_boltzmann, monte_carlo, mpm, plasma,
    rigid_bodies, sparse, sph,
};
use glam::Vec3;
use gpu_layout::{accumulate::Greatest, cuda::ByValue, prelude::*};

pub fn drafts<'a>() -> [Draft<Twins<'a>>; 15] {
    [
        ("sparse matrix times vector", |twins| multiply(twins, 1 << 21)),
        ("cloud-in-cell deposit", |twins| deposit(twins, 160)),
        ("MPM particle to grid", |twins| particle_to_grid(twins, 128)),
        ("MPM grid to particle", |twins| grid_to_particle(twins, 128, None)),
        ("MPM grid to particle, with Max", |twins| {
            grid_to_particle(
                twins,
                128,
                Some(|p, top, grid, clock, prm| mpm::g2p_top_speed(p, top, grid, clock, prm)),
            )
        }),
        ("granular contacts", |twins| contacts(twins, 104)),
        ("lattice Boltzmann D3Q19", |twins| stream_and_collide(twins, [192, 160, 160])),
        ("one species of 32", |twins| produce(twins, 4_000_000)),
        ("SPH density", |twins| density(twins, 136)),
        ("7-point stencil", |twins| diffuse(twins, [512, 384, 256])),
        ("Monte Carlo with rejection", |twins| scatter(twins, 1 << 22)),
        ("Cholesky solve from nalgebra", |twins| solve_spin(twins, 8_000_000)),
        ("rare reflection at a wall", |twins| reflect(twins, 32_000_000)),
        ("fetch_max into bins", |twins| find_peaks(twins, 1 << 25)),
        ("Boris push", |twins| push(twins, 160)),
    ]
}

/// Measures the draft that is bound by arithmetic with the option `fast_math`, against the same twin.
pub fn with_fast_math(twins: &Twins) -> Result<Outcome> {
    grid_to_particle(
        twins,
        128,
        Some(|p, top, grid, clock, prm| fast_math::g2p_top_speed(p, top, grid, clock, prm)),
    )
}

fn upload<T: GpuLayout>(twins: &Twins, records: &[T]) -> Result<GpuVec<T>> {
    Ok(GpuVec::from_slice(&twins.bench.device, records)?)
}

/// A vector for the draft, and a copy for its twin.
fn pair<T: GpuLayout>(twins: &Twins, records: &[T]) -> Result<(GpuVec<T>, GpuVec<T>)> {
    let copy = upload(twins, records)?;
    Ok((copy.try_clone()?, copy))
}

fn blank<T: GpuLayout + Default>(twins: &Twins, len: usize) -> Result<GpuVec<T>> {
    Ok(GpuVec::filled(&twins.bench.device, len, T::default())?)
}

fn multiply(twins: &Twins, rows: usize) -> Result<Outcome> {
    let (starts, entries) = inputs::matrix(rows);
    let (starts, entries) = (upload(twins, &starts)?, upload(twins, &entries)?);
    let x = upload(twins, &inputs::numbers(rows))?;
    let (mut y, copy) = (blank::<f32>(twins, rows)?, blank(twins, rows)?);
    let matrix = (column(&starts, "")?, column(&entries, "column")?, column(&entries, "value")?);
    let arguments = (rows as i32, column(&copy, "")?, matrix, column(&x, "")?);
    // SAFETY: these are the twin's parameters, and the matrix's indices are in bounds.
    let twin = unsafe { twins.launcher("multiply", [rows, 1, 1], arguments)? };
    let ours = twins.bench.on_device(|| sparse::multiply(&mut y, &starts, &entries, &x))?;
    let peer = twins.bench.on_device(twin)?;
    Ok(Outcome { ours, peer, check: ROUNDED.check("y", &[y.to_vec()?, copy.to_vec()?], |&y| [y]) })
}

fn deposit(twins: &Twins, side: usize) -> Result<Outcome> {
    let ions = upload(twins, &inputs::ions(side))?;
    let (mut grid, copy) = (GpuArray3::filled(ions.device(), [side; 3], 0f32)?, blank(twins, side.pow(3))?);
    let charges = (ions.len() as i32, stride(&ions), column(&ions, "x[0]")?, column(&ions, "charge")?);
    let arguments = (charges, column(&copy, "")?, side as i32);
    // SAFETY: these are the twin's parameters, and every ion is inside the grid.
    let twin = unsafe { twins.launcher("deposit", [ions.len(), 1, 1], arguments)? };
    let ours = twins.bench.on_device(|| plasma::deposit(&ions, &mut grid))?;
    let peer = twins.bench.on_device(twin)?;
    let check = ACCUMULATED.check("density", &[grid.to_vec()?, copy.to_vec()?], |&density| [density]);
    Ok(Outcome { ours, peer, check })
}

/// The parameters with which each twin of the material point method begins.
fn motion(particles: &GpuVec<mpm::Particle>) -> Result<(i32, i32, u64, u64, u64)> {
    let (x, v, c) = (column(particles, "x[0]")?, column(particles, "v[0]")?, column(particles, "c[0][0]")?);
    Ok((particles.len() as i32, stride(particles), x, v, c))
}

fn particle_to_grid(twins: &Twins, side: usize) -> Result<Outcome> {
    let Splash { particles, clock, params, .. } = inputs::splash(side);
    let ((mut particles, copy), clock) = (pair(twins, &particles)?, upload(twins, &[clock])?);
    let mut grid = GpuArray3::filled(copy.device(), [side; 3], mpm::Node::default())?;
    let nodes = blank(twins, grid.len())?;
    let arguments = (
        motion(&copy)?,
        column(&copy, "f[0][0]")?,
        (column(&copy, "material.kind")?, column(&copy, "material.mu")?, column(&copy, "material.lambda")?),
        (stride(&nodes), column(&nodes, "p[0]")?, column(&nodes, "m")?),
        (column(&clock, "dt")?, ByValue(params)),
    );
    // SAFETY: these are the twin's parameters, and every particle is far inside the grid.
    let twin = unsafe { twins.launcher("p2g", [copy.len(), 1, 1], arguments)? };
    let ours = twins.bench.on_device(|| mpm::p2g(&mut particles, &mut grid, &clock, params))?;
    let peer = twins.bench.on_device(twin)?;
    let (particles, nodes) = ([particles.to_vec()?, copy.to_vec()?], [grid.to_vec()?, nodes.to_vec()?]);
    let check = ACCUMULATED
        .check("f", &particles, |particle| particle.f.to_cols_array())
        .and(ACCUMULATED.check("p", &nodes, |node| node.p))
        .and(ACCUMULATED.check("m", &nodes, |node| [node.m]));
    Ok(Outcome { ours, peer, check })
}

/// With `only_top`, the kernels find the greatest speed instead of storing each.
/// A kernel that moves the particles and finds their greatest speed.
type TopSpeed = fn(
    &mut GpuVec<mpm::Particle>,
    &mut Total<f32, Greatest>,
    &GpuArray3<mpm::Node>,
    &GpuVec<mpm::Clock>,
    mpm::Params,
) -> gpu_layout::Result<()>;

/// Without `top_speed`, it measures the kernel that notes every particle's speed.
fn grid_to_particle(twins: &Twins, side: usize, top_speed: Option<TopSpeed>) -> Result<Outcome> {
    let Splash { particles, nodes, clock, params } = inputs::splash(side);
    let ((mut particles, copy), clock) = (pair(twins, &particles)?, upload(twins, &[clock])?);
    let (grid, nodes) = (GpuArray3::from_slice(copy.device(), [side; 3], &nodes)?, upload(twins, &nodes)?);
    let (name, outputs) = if top_speed.is_some() { ("g2p_top_speed", 1) } else { ("g2p", copy.len()) };
    let mut twin_speeds = blank::<f32>(twins, outputs)?;
    let arguments = (
        motion(&copy)?,
        column(&twin_speeds, "")?,
        (stride(&nodes), column(&nodes, "p[0]")?),
        (column(&clock, "dt")?, ByValue(params)),
    );
    // SAFETY: these are the parameters of either twin, and all the runs move a particle by less than a cell.
    let twin = unsafe { twins.launcher(name, [copy.len(), 1, 1], arguments)? };
    let (ours, speeds, peer) = if let Some(kernel) = top_speed {
        // Both sides clear a number before each run, so that the same work is queued ahead of the timing.
        let mut state = (blank::<f32>(twins, 1)?, &mut particles, Total::new(copy.device())?);
        let ours = twins.bench.on_fresh(
            &mut state,
            |state| state.0.fill(0.0),
            |(_, particles, top)| kernel(particles, top, &grid, &clock, params),
        )?;
        (ours, vec![state.2.get()?], twins.bench.on_fresh(&mut twin_speeds, |top| top.fill(0.0), |_| twin())?)
    } else {
        let mut speeds = blank::<f32>(twins, outputs)?;
        let ours = twins.bench.on_device(|| mpm::g2p(&mut particles, &mut speeds, &grid, &clock, params))?;
        (ours, speeds.to_vec()?, twins.bench.on_device(twin)?)
    };
    let particles = [particles.to_vec()?, copy.to_vec()?];
    let check = ROUNDED
        .check("x", &particles, |particle| particle.x.to_array())
        .and(ACCUMULATED.check("v", &particles, |particle| particle.v.to_array()))
        .and(ACCUMULATED.check("c", &particles, |particle| particle.c.to_cols_array()))
        .and(ACCUMULATED.check("speed", &[speeds, twin_speeds.to_vec()?], |&speed| [speed]));
    Ok(Outcome { ours, peer, check })
}

fn contacts(twins: &Twins, side: usize) -> Result<Outcome> {
    let Pile { grains, counts, history, params } = inputs::pile(side);
    let (len, grains, counts) = (grains.len(), upload(twins, &grains)?, upload(twins, &counts)?);
    let twin_history = upload(twins, &history)?;
    let mut history = GpuArray2::from_slice(grains.device(), [len, history.len() / len], &history)?;
    let (mut loads, twin_loads) = (blank::<granular::Load>(twins, len)?, blank(twins, len)?);
    let arguments = (
        (len as i32, stride(&grains), column(&grains, "x")?),
        (column(&grains, "v[0]")?, column(&grains, "w[0]")?, column(&grains, "r")?, column(&grains, "m")?),
        (stride(&twin_loads), column(&twin_loads, "force[0]")?, column(&twin_loads, "torque[0]")?),
        (stride(&twin_history), column(&counts, "")?),
        (column(&twin_history, "j")?, column(&twin_history, "shear[0]")?, ByValue(params)),
    );
    // SAFETY: these are the twin's parameters, and the counts and the partners are in bounds.
    let twin = unsafe { twins.launcher("contacts", [len, 1, 1], arguments)? };
    let ours = twins
        .bench
        .on_device(|| granular::contacts(&mut loads, &grains, &counts, &mut history, &grains, params))?;
    let peer = twins.bench.on_device(twin)?;
    let loads = [loads.to_vec()?, twin_loads.to_vec()?];
    let shears = [history.fields().shear.to_vec()?, twin_history.fields().shear.to_vec()?];
    let check = BRANCHING
        .check("force", &loads, |load| load.force.to_array())
        .and(BRANCHING.check("torque", &loads, |load| load.torque.to_array()))
        .and(BRANCHING.check("shear", &shears, Vec3::to_array));
    Ok(Outcome { ours, peer, check })
}

fn stream_and_collide(twins: &Twins, extent: [usize; 3]) -> Result<Outcome> {
    let sites = inputs::sites(extent.iter().product());
    let (old, twin_old) =
        (GpuArray3::from_slice(&twins.bench.device, extent, &sites)?, upload(twins, &sites)?);
    let (mut next, copy) = (old.try_clone()?, twin_old.try_clone()?);
    anyhow::ensure!(stride(&copy) == stride(&twin_old), "the twin takes one stride for both grids");
    let [nx, ny, nz] = extent.map(|n| n as i32);
    let arguments =
        (nx, ny, nz, stride(&copy), column(&copy, "f[0]")?, column(&twin_old, "f[0]")?, RELAXATION);
    // SAFETY: these are the twin's parameters, and both grids have this extent.
    let twin = unsafe { twins.launcher("stream_and_collide", extent, arguments)? };
    let ours =
        twins.bench.on_device(|| lattice_boltzmann::stream_and_collide(&mut next, &old, RELAXATION))?;
    let peer = twins.bench.on_device(twin)?;
    Ok(Outcome { ours, peer, check: ROUNDED.check("f", &[next.to_vec()?, copy.to_vec()?], |site| site.f) })
}

fn produce(twins: &Twins, len: usize) -> Result<Outcome> {
    let (mut parcels, copy) = pair(twins, &inputs::parcels(len))?;
    let columns = (column(&copy, "fractions[0]")?, column(&copy, "species")?, column(&copy, "rate")?);
    // SAFETY: these are the twin's parameters, and every species has a column.
    let twin = unsafe { twins.launcher("produce", [len, 1, 1], (len as i32, stride(&copy), columns, DT))? };
    let ours = twins.bench.on_device(|| chemistry::produce(&mut parcels, DT))?;
    let peer = twins.bench.on_device(twin)?;
    let check = ROUNDED.check("fractions", &[parcels.to_vec()?, copy.to_vec()?], |parcel| parcel.fractions);
    Ok(Outcome { ours, peer, check })
}

fn density(twins: &Twins, side: usize) -> Result<Outcome> {
    let (droplets, counts, table) = inputs::droplets(side);
    let (len, droplets, counts) = (droplets.len(), upload(twins, &droplets)?, upload(twins, &counts)?);
    let neighbors = GpuArray2::from_slice(droplets.device(), [len, table.len() / len], &table)?;
    let (table, mut rho, copy) = (upload(twins, &table)?, blank::<f32>(twins, len)?, blank(twins, len)?);
    let arguments = (
        (len as i32, stride(&droplets), column(&copy, "")?),
        (column(&droplets, "x[0]")?, column(&droplets, "mass")?),
        (column(&counts, "")?, column(&table, "")?, SMOOTHING),
    );
    // SAFETY: these are the twin's parameters, and the counts and the neighbours are in bounds.
    let twin = unsafe { twins.launcher("density", [len, 1, 1], arguments)? };
    let ours = twins
        .bench
        .on_device(|| sph::density(&mut rho, &droplets, &counts, &neighbors, &droplets, SMOOTHING))?;
    let peer = twins.bench.on_device(twin)?;
    Ok(Outcome { ours, peer, check: ROUNDED.check("rho", &[rho.to_vec()?, copy.to_vec()?], |&rho| [rho]) })
}

fn diffuse(twins: &Twins, extent: [usize; 3]) -> Result<Outcome> {
    let field = inputs::numbers(extent.iter().product());
    let (old, twin_old) =
        (GpuArray3::from_slice(&twins.bench.device, extent, &field)?, upload(twins, &field)?);
    let (mut next, copy) = (GpuArray3::filled(old.device(), extent, 0f32)?, blank(twins, field.len())?);
    let [nx, ny, nz] = extent.map(|n| n as i32);
    let arguments = (nx, ny, nz, column(&copy, "")?, column(&twin_old, "")?, DIFFUSIVITY);
    // SAFETY: these are the twin's parameters, and both grids have this extent.
    let twin = unsafe { twins.launcher("diffuse", extent, arguments)? };
    let ours = twins.bench.on_device(|| heat::diffuse(&mut next, &old, DIFFUSIVITY))?;
    let peer = twins.bench.on_device(twin)?;
    Ok(Outcome { ours, peer, check: ROUNDED.check("u", &[next.to_vec()?, copy.to_vec()?], |&u| [u]) })
}

fn scatter(twins: &Twins, len: usize) -> Result<Outcome> {
    let (mut ends, copy) = (blank::<Vec3>(twins, len)?, blank(twins, len)?);
    let arguments = (len as i32, stride(&copy), column(&copy, "[0]")?, SEED, FLIGHTS);
    // SAFETY: these are the twin's parameters, and each thread writes only its own record.
    let twin = unsafe { twins.launcher("scatter", [len, 1, 1], arguments)? };
    let ours = twins.bench.on_device(|| monte_carlo::scatter(&mut ends, SEED, FLIGHTS))?;
    let peer = twins.bench.on_device(twin)?;
    Ok(Outcome {
        ours,
        peer,
        check: BRANCHING.check("end", &[ends.to_vec()?, copy.to_vec()?], Vec3::to_array),
    })
}

fn solve_spin(twins: &Twins, len: usize) -> Result<Outcome> {
    let (mut bodies, copy) = pair(twins, &inputs::bodies(len))?;
    let columns = (column(&copy, "inertia[0][0]")?, column(&copy, "momentum[0]")?, column(&copy, "spin[0]")?);
    // SAFETY: these are the twin's parameters, and each thread touches only its own record.
    let twin = unsafe { twins.launcher("solve_spin", [len, 1, 1], (len as i32, stride(&copy), columns))? };
    let ours = twins.bench.on_device(|| rigid_bodies::solve_spin(&mut bodies))?;
    let peer = twins.bench.on_device(twin)?;
    let spins = [bodies.fields().spin.to_vec()?, copy.fields().spin.to_vec()?];
    Ok(Outcome { ours, peer, check: ROUNDED.check("spin", &spins, |&spin| spin) })
}

fn reflect(twins: &Twins, len: usize) -> Result<Outcome> {
    let (start, wall) = inputs::ions_at_wall(len);
    let (mut ions, start) = pair(twins, &start)?;
    let mut copy = start.try_clone()?;
    let arguments = (len as i32, column(&copy, "x[2]")?, column(&copy, "u[2]")?, wall);
    // SAFETY: these are the twin's parameters, and each thread touches only its own record.
    let twin = unsafe { twins.launcher("reflect", [len, 1, 1], arguments)? };
    let reset = |ions: &mut GpuVec<plasma::Ion>| ions.as_mut_slice().copy_from(&start);
    let ours = twins.bench.on_fresh(&mut ions, reset, |ions| plasma::reflect(ions, wall))?;
    let peer = twins.bench.on_fresh(&mut copy, reset, |_| twin())?;
    let heights = [ions.fields().x.fields()[2].to_vec()?, copy.fields().x.fields()[2].to_vec()?];
    let momenta = [ions.fields().u.fields()[2].to_vec()?, copy.fields().u.fields()[2].to_vec()?];
    let check = EXACT.check("x.z", &heights, |&z| [z]).and(EXACT.check("u.z", &momenta, |&u| [u]));
    Ok(Outcome { ours, peer, check })
}

fn find_peaks(twins: &Twins, len: usize) -> Result<Outcome> {
    let hits = upload(twins, &inputs::hits(len))?;
    let (mut peaks, mut copy) = (blank(twins, CHANNELS)?, blank(twins, CHANNELS)?);
    let arguments = (len as i32, column(&hits, "channel")?, column(&hits, "signal")?, column(&copy, "")?);
    // SAFETY: these are the twin's parameters, and every channel has a peak.
    let twin = unsafe { twins.launcher("find_peaks", [len, 1, 1], arguments)? };
    let reset = |peaks: &mut GpuVec<f32>| peaks.fill(-1.0);
    let ours = twins.bench.on_fresh(&mut peaks, reset, |peaks| detector::find_peaks(&hits, peaks))?;
    let peer = twins.bench.on_fresh(&mut copy, reset, |_| twin())?;
    Ok(Outcome { ours, peer, check: EXACT.check("peak", &[peaks.to_vec()?, copy.to_vec()?], |&peak| [peak]) })
}

fn push(twins: &Twins, side: usize) -> Result<Outcome> {
    let ((mut ions, copy), spot) = (pair(twins, &inputs::ions(side))?, inputs::spot(side));
    let columns = (column(&copy, "x[0]")?, column(&copy, "u[0]")?, column(&copy, "charge")?);
    let arguments = (copy.len() as i32, stride(&copy), columns, ByValue(spot), DT);
    // SAFETY: these are the twin's parameters, and each thread touches only its own record.
    let twin = unsafe { twins.launcher("push", [copy.len(), 1, 1], arguments)? };
    let ours = twins.bench.on_device(|| plasma::push(&mut ions, spot, DT))?;
    let peer = twins.bench.on_device(twin)?;
    let ions = [ions.to_vec()?, copy.to_vec()?];
    let check = ROUNDED
        .check("x", &ions, |ion| ion.x.to_array())
        .and(ACCUMULATED.check("u", &ions, |ion| ion.u.to_array()));
    Ok(Outcome { ours, peer, check })
}
