//! All pairs, through tiles in shared memory.

use gpu_layout::{prelude::*, random::Random, team::Teams};
use tutorials::nbody::{Body, LANES, attract, gravity};

fn main() -> gpu_layout::Result<()> {
    let (device, mut random) = (Device::best()?, Random::new(1, 0, 0));
    let host: Vec<_> =
        (0..1000).map(|_| Body { pos: [(); 3].map(|()| random.normal()), mass: random.uniform() }).collect();
    let bodies: GpuVec<Body> = GpuVec::from_slice(&device, &host)?;
    let mut accelerations: GpuVec<_> = GpuVec::filled(&device, host.len(), [0.0; 3])?;

    gravity(Teams::covering(host.len(), LANES), &bodies, &mut accelerations)?;

    for (&here, found) in host.iter().zip(accelerations.to_vec()?) {
        let mut expected = [0.0; 3];
        host.iter().for_each(|&there| attract(&mut expected, here, there));
        assert_eq!(found, expected);
    }
    println!("a million pairs on {device} give the bits of a plain loop");
    Ok(())
}
