//! A list of any length for each record, which follows its owner through a sort and a removal.

use gpu_layout::prelude::*;
use gpu_layout_kernels::{IndexMap, Jagged, remove_with_map};
use tutorials::bonds::{Bond, pull, renumber};

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    let mut x: GpuVec<f32> = GpuVec::from_slice(&device, &[5.0, 9.0, 1.0, 2.0])?;

    // Atom 0 is bonded to each of the others. A bond's key is the atom that it belongs to.
    let ends = [(0, 1), (0, 2), (0, 3), (1, 0), (2, 0), (3, 0)];
    let keyed: GpuVec<(u32, Bond)> =
        GpuVec::from_slice(&device, &ends.map(|(i, j)| (i, Bond { partner: Some(j), stiffness: 1.0 })))?;
    let mut bonds: Jagged<Bond> = Jagged::from_keys(x.len(), keyed.fields().0, keyed.fields().1)?;

    let by_position = IndexMap::sorting(&x)?;
    by_position.apply((&mut x, &mut bonds))?;
    renumber(&mut bonds, &by_position.destinations()?)?;

    let is_gone: GpuVec<bool> = GpuVec::from_slice(&device, &[true, false, false, false])?;
    let removal = remove_with_map(&mut x, &is_gone)?;
    removal.apply(&mut bonds)?;
    renumber(&mut bonds, &removal.destinations()?)?;

    let mut forces: GpuVec<f32> = GpuVec::filled(&device, x.len(), 0.0)?;
    pull(&mut forces, &bonds, &x)?;
    assert_eq!((x.to_vec()?, forces.to_vec()?), (vec![2.0, 5.0, 9.0], vec![3.0, 1.0, -4.0]));
    println!("the atom in the middle has the bonds {:?}", bonds.get(1)?);
    Ok(())
}
