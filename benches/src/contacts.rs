//! The contacts of `grains` in a settled bed of a million grains, against a twin that packs each grain by hand.

use crate::{
    drafts::twins::{Twins, column, stride},
    harness::{Bench, report},
};
use anyhow::{Result, ensure};
use draft_kernels::granular::{Params, WALLS, Wall};
use glam::Vec3;
use gpu_layout::{cuda::ByValue, prelude::*};
use gpu_layout_kernels::{CellList, Domain, NeighborList};
use grains::{
    Grain, Material, Setup, collide,
    silo::{SKIN, Silo, block, spheres},
};

const YOUNG: f32 = 1.1e7;
/// The damping that `Material` takes for a restitution of a half.
const DAMPING: f32 = 0.481_881;

pub fn run(bench: &Bench) -> Result<()> {
    // With a Poisson's ratio of 0, the twin's law gives the same force for a new contact.
    let (setup, host) = block(330, 10);
    let setup = Setup { material: Material::new(2500.0, YOUNG, 0.0, 0.5, 0.5), outlet_radius: 0.0, ..setup };
    let mut silo = Silo::new(&bench.device, setup, &host)?;
    silo.run(8000)?;
    let host = Vec::from_iter(
        silo.grains.to_vec()?.into_iter().map(|grain| Grain { wall_springs: Default::default(), ..grain }),
    );

    let Silo { mut grains, mut contacts, mut skin, .. } = Silo::new(&bench.device, setup, &host)?;
    contacts.ordering(&spheres(&grains)?)?.apply(&mut grains)?;
    contacts.build(&spheres(&grains)?.with_ids(grains.fields().id)?)?;
    skin.anchor(grains.fields().pos)?;
    let mut step = |grains: &mut GpuVec<Grain>| {
        let spheres = spheres(grains)?;
        collide(grains, contacts.contacts(&spheres)?, &mut skin, setup)
    };
    step(&mut grains)?;
    let peer = twin(bench, setup, grains.try_clone()?)?;
    report("contacts of a million grains", bench.on_device(|| step(&mut grains))?, peer);

    // Every other build finds the grains in another order.
    let mut other = grains.try_clone()?;
    other.as_mut_slice().copy_from(&GpuVec::<_>::from_slice(&bench.device, &host)?)?;
    let rebuild = bench.on_device(|| {
        std::mem::swap(&mut grains, &mut other);
        contacts.build(&spheres(&grains)?.with_ids(grains.fields().id)?)
    })?;
    let (slots, pairs) = (contacts.slots(), contacts.counts().to_vec()?.into_iter().sum::<u32>());
    grains.fields_mut().radius.set(host.len() / 2, 5e-3)?;
    let uneven = bench.on_device(|| contacts.build(&spheres(&grains)?.with_ids(grains.fields().id)?))?;
    let growth = 100.0 * (contacts.slots() as f64 / slots as f64 - 1.0);
    println!("  a rebuild with history takes {rebuild:.3} ms, for {pairs} entries in {slots} slots");
    println!("  with one grain 5 times as large it takes {uneven:.3} ms, and {growth:.3}% more slots");
    Ok(())
}

/// The twin's milliseconds, with the grains in the order of cells. It must find the forces that they have.
fn twin(bench: &Bench, setup: Setup, mut grains: GpuVec<Grain>) -> Result<f64> {
    let (device, half) = (&bench.device, setup.half_width);
    let domain = Domain::new([-half, -half, 0.0], [2.0 * half, 2.0 * half, 0.02], [false; 3]);
    let (mut cells, mut list) = (CellList::new(device, domain, 2e-3 + SKIN)?, NeighborList::new(device)?);
    cells.build(grains.fields().pos)?;
    cells.reorder(&mut grains)?;
    list.build(&cells, grains.fields().pos)?;
    let (grains, near, quads) = (grains.to_vec()?, list.counts().to_vec()?, list.quads().to_vec()?);
    let (len, mut counts, mut partners) = (grains.len(), Vec::new(), Vec::new());
    for (i, own) in grains.iter().enumerate() {
        let is_near = |&j: &u32| {
            own.pos.distance(grains[j as usize].pos) < own.radius + grains[j as usize].radius + SKIN
        };
        let mut count = WALLS;
        for j in (0..near[i] as usize).map(|k| quads[k / 4 * len + i][k % 4]).filter(is_near) {
            partners.resize(partners.len().max((count + 1) * len), 0);
            partners[count * len + i] = j;
            count += 1;
        }
        counts.push(count as u32);
    }
    let parts: [fn(&Grain) -> Vec3; 3] = [|grain| grain.pos, |grain| grain.vel, |grain| grain.spin];
    let fourth =
        |k: usize, grain: &Grain| if k == 0 { grain.radius } else { setup.material.mass(grain.radius) };
    let packed = (0..3).flat_map(|k| {
        grains.iter().map(move |grain| Whole(parts[k](grain).extend(fourth(k, grain)).to_array()))
    });
    let packed: GpuVec<_> = GpuVec::from_slice(device, &Vec::from_iter(packed))?;
    let (loads, shears) = (
        GpuVec::<f32>::filled(device, 6 * len, 0.0)?,
        GpuVec::<_>::filled(device, partners.len(), Vec3::ZERO)?,
    );
    let (counts, partners) =
        (GpuVec::<_>::from_slice(device, &counts)?, GpuVec::<_>::from_slice(device, &partners)?);
    let walls = [(Vec3::Z, 0.0), (Vec3::X, -half), (Vec3::Y, -half), (-Vec3::Y, -half)];
    let params = Params {
        young: YOUNG / 2.0,
        shear: YOUNG / 8.0,
        beta: DAMPING * (2.0_f32 / 3.0).sqrt(),
        mu: 0.5,
        dt: setup.dt,
        skin: SKIN,
        gravity: setup.gravity,
        walls: walls.map(|(normal, offset)| Wall { normal, offset, end: half }),
    };
    let arguments = (
        (len as i32, column(&packed, "")?, column(&loads, "")?, column(&counts, "")?, column(&partners, "")?),
        (stride(&shears), column(&shears, "[0]")?, ByValue(params)),
    );
    // SAFETY: these are the twin's parameters, and the counts and the partners are in bounds.
    let launch = unsafe { Twins::build(bench)?.launcher("contacts_packed", [len, 1, 1], arguments) }?;
    launch()?;

    // An overlap is a few thousandths of a radius, and the two round it differently. The twin has no wall at the high end of `x`.
    let loads_found = loads.to_vec()?;
    let (error, size) = grains
        .iter()
        .enumerate()
        .filter(|(_, grain)| grain.pos.x < half - grain.radius)
        .fold((0.0, 0.0), |(error, size), (i, grain)| {
            let force = Vec3::from([0, 1, 2].map(|k| loads_found[k * len + i]));
            (error + f64::from(force.distance(grain.force)), size + f64::from(force.length()))
        });
    ensure!(error < 0.01 * size, "the forces differ by {} of their size", error / size);
    bench.on_device(launch)
}
