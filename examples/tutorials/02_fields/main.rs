//! Splitting a vector by field, so that a kernel writes one while it gathers from another.

use gpu_layout::prelude::*;
use tutorials::fields::{Bead, BeadFields, springs};

fn main() -> gpu_layout::Result<()> {
    let host = [0.0, 1.0, 3.0, 6.0].map(|x| Bead { x, force: 0.0 });
    let mut chain: GpuVec<Bead> = GpuVec::from_slice(&Device::best()?, &host)?;

    // The derive declared `BeadFields`. Passing `x` for both parameters would not compile.
    let BeadFields { x, force } = chain.fields_mut();
    springs(force, x)?;

    // Only the column that is asked for crosses the bus.
    let forces = chain.fields().force.to_vec()?;
    assert_eq!(forces, [1.0, 1.0, 1.0, -3.0]);
    println!("forces: {forces:?}");
    Ok(())
}
