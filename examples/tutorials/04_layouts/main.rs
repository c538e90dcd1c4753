//! One type parameter changes the layout, and the kernel stays as it is.

use gpu_layout::{Layout, prelude::*};
use tutorials::layouts::{Drop, State, land};

fn try_in<L: Layout>(drops: &GpuVec<Drop>) -> gpu_layout::Result<()> {
    let mut drops: GpuVec<Drop, L> = drops.to_layout()?;
    land(&mut drops)?;
    assert_eq!(drops.fields().state.to_vec()?, [State::Landed, State::Flying]);
    println!("{}\n{}\n", std::any::type_name::<L>(), drops.describe());
    Ok(())
}

fn main() -> gpu_layout::Result<()> {
    let host = [-0.1, 5.0].map(|z| Drop { pos: [0.0, 0.0, z], speed: 1.0, state: State::Flying });
    let drops = GpuVec::from_slice(&Device::best()?, &host)?;
    try_in::<Soa>(&drops)?;
    try_in::<Aos>(&drops)?;
    try_in::<Aosoa<32>>(&drops)
}
