//! Kernels that reach a part of a large record, and that add whole records.

use gpu_layout::{prelude::*, team::*};

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Mixture {
    pub species: u32,
    pub fractions: [f32; 100],
    pub history: [[u16; 2]; 3],
    #[gpu_layout(whole)]
    pub corner: [u8; 3],
}

#[kernel]
pub fn next_species(mixture: &mut Mixture) {
    mixture.species += 1;
}

/// The build warns that this is slow. It must still be right.
#[kernel]
pub fn react_by_copy(mixture: &mut Mixture) {
    mixture.fractions[mixture.species as usize] += 1.0;
}

/// What `react_by_reference` does.
pub fn react(mixture: &mut Mixture) {
    let species = mixture.species as usize;
    mixture.fractions[species] += 1.0;
    mixture.history[species % 3] = [species as u16, 9];
    mixture.corner[species % 3] = 5;
    mixture.species += 1;
}

#[kernel]
pub fn react_by_reference(mut mixture: RecordMut<Mixture>) {
    let species = mixture.get().species as usize;
    let mut fields = mixture.fields();
    fields.fractions[species] += 1.0;
    fields.history.element(species % 3).set([species as u16, 9]);
    fields.corner[species % 3] = 5;
    mixture.update(|mixture| mixture.species += 1);
}

/// Finds how much of its own species the first mixture has.
#[kernel]
pub fn share_in_first(out: &mut [f32; 2], own: RecordRef<Mixture>, all: View<Mixture>) {
    let species = *own.fields().species as usize;
    *out = [all.record(0).fields().fractions[species], all.fields().fractions.element(species).at(0)];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Moments {
    pub count: i32,
    #[gpu_layout(whole)]
    pub momentum: [f32; 3],
    pub energy: f64,
}

#[kernel(for <Moments>, <[f32; 4]>, <Whole<[f32; 2]>>, <Whole<[f32; 9]>>)]
pub fn add_to_bins<T: GpuLayout>(term: &T, #[index] i: usize, bins: AtomicView<T>) {
    bins.add(i % bins.len(), *term);
}

#[kernel(block = 64)]
pub fn add_in_tile(
    team: Team,
    #[shared(1)] mut tile: Tile<Whole<[f32; 4]>>,
    mut out: Chunk<Whole<[f32; 4]>>,
) {
    team.write_atomically(&mut tile, |_, sums| sums.add(0, Whole([1.0, 2.0, 3.0, 4.0])));
    team.write(&mut out, |_, _, sum| *sum = tile.view().at(0));
}
