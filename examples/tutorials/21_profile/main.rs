//! A slow kernel, its profile, the advice at the end of that, and the faster result.
//!
//! `GPU_LAYOUT_PROFILE=1` prints such a profile for any program, with no change to it.

use gpu_layout::{prelude::*, profile::Profile, random::Random, time_layouts};
use tutorials::profile::{Star, advised, pull};

const LEN: u32 = 1 << 22;

fn main() -> gpu_layout::Result<()> {
    let (device, mut random) = (Device::best()?, Random::new(1, 0, 0));
    let partners: GpuVec<_> =
        GpuVec::from_slice(&device, &Vec::from_iter((0..LEN).map(|_| random.next_u32() % LEN)))?;
    let host = Vec::from_iter((0..LEN).map(|id| Star { x: id as f32, y: 1.0, z: 2.0, mass: 3.0, id }));
    let mut potentials: GpuVec<_> = GpuVec::filled(&device, partners.len(), 0.0)?;

    // Each of the four fields is in a column of its own, so each costs a trip to memory.
    let stars: GpuVec<_> = GpuVec::from_slice(&device, &host)?;
    let before = Profile::of(|| (0..5).try_for_each(|_| pull(&mut potentials, &partners, &stars)))?;
    let expected = potentials.to_vec()?;
    println!("{before}");

    let grouped =
        Vec::from_iter(host.iter().map(|&Star { x, y, z, mass, id }| advised::Star { x, y, z, mass, id }));
    let stars: GpuVec<_> = GpuVec::from_slice(&device, &grouped)?;
    potentials.as_mut_slice().fill(0.0)?;
    let after = Profile::of(|| (0..5).try_for_each(|_| advised::pull(&mut potentials, &partners, &stars)))?;
    assert!(potentials.to_vec()? == expected);
    let gain = before.rows()[0].time.div_duration_f64(after.rows()[0].time);
    println!("{after}\n\nWith the group, `pull` is {gain:.1} times as fast.\n");

    // A layout needs no change to the struct, so the layouts can simply be tried.
    let times = time_layouts!(&device, |L| {
        let (stars, potentials, partners) =
            (GpuVec::<_, L>::from_slice(&device, &host)?, &mut potentials, &partners);
        move || pull(&mut *potentials, partners, &stars)
    })?;
    println!("{times}");
    Ok(())
}
