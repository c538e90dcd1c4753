//! An enum with fields as a record, in place of a tag and sentinel values.

use gpu_layout::prelude::*;
use tutorials::enums::{Flake, count_settled, fall};

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    let cloud =
        Vec::from_iter((1..=100_u8).map(|height| Flake::Falling { height: height.into(), speed: 1.0 }));
    let (mut flakes, mut settled) = (GpuVec::<Flake>::from_slice(&device, &cloud)?, Total::new(&device)?);
    for step in 1..=50 {
        fall(&mut flakes, step, Some(20))?;
    }
    count_settled(&flakes, &mut settled)?;

    // One flake has landed in each step, and has lain for 20.
    assert_eq!(settled.get()?, 20);
    assert_eq!(flakes.slice(29..31)?.to_vec()?, [Flake::Melted, Flake::Settled { at_step: 31 }]);
    assert_eq!(flakes.get(99)?, Flake::Falling { height: 50.0, speed: 1.0 });
    println!(
        "{} flakes lie on the ground; each takes {} bytes",
        settled.get()?,
        flakes.describe().record_bytes
    );
    Ok(())
}
