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

/// It takes a reference, as the build's warning advises for an array that is indexed at run time.
#[kernel]
pub fn produce(mut parcel: RecordMut<Parcel>, dt: f32) {
    let p = parcel.get();
    parcel.fields().fractions[p.species as usize] += p.rate * dt;
}
