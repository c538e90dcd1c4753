use gpu_layout::prelude::*;
use gpu_layout_kernels::{ListMut, Lists};

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Bond {
    /// The index of the other atom, while that is there.
    pub partner: Option<u32>,
    pub stiffness: f32,
}

/// `Lists` reads the list of any atom.
#[kernel]
pub fn pull(force: &mut f32, #[index] i: usize, bonds: Lists<Bond>, x: View<f32>) {
    let tension = |bond: Bond| bond.partner.map_or(0.0, |j| bond.stiffness * (x.at(j as usize) - x.at(i)));
    *force = bonds.at(i).iter().map(tension).sum();
}

/// `ListMut` writes the atom's own list.
#[kernel]
pub fn renumber(mut bonds: ListMut<Bond>, destinations: View<Option<u32>>) {
    for k in 0..bonds.len() {
        bonds.update(k, |bond| bond.partner = bond.partner.and_then(|j| destinations.at(j as usize)));
    }
}
