//! Parcels of a reacting mixture.

use gpu_layout::prelude::*;

pub const SPECIES: usize = 32;

#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Parcel {
    pub fractions: [f32; SPECIES],
    /// The species that this parcel produces.
    pub species: u32,
    pub rate: f32,
}

#[kernel]
pub fn produce(p: &mut Parcel, dt: f32) {
    p.fractions[p.species as usize] += p.rate * dt;
}
