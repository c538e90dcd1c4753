//! Counts values in bins.

use super::{LANES, number};
use gpu_layout::{prelude::*, team::*};

/// The values that one team counts.
pub const TILE: usize = 64 * LANES;

/// Equal bins from `low` up to `high`.
#[derive(Clone, Copy, GpuLayout)]
pub struct Bins {
    pub low: f64,
    pub high: f64,
    pub count: u32,
}

impl Bins {
    /// Multiplying first keeps whole numbers on an edge exact.
    #[inline(always)]
    fn of(&self, value: f64) -> Option<usize> {
        let bin = ((value - self.low) * f64::from(self.count) / (self.high - self.low)) as u32;
        (self.low..self.high).contains(&value).then_some(bin.min(self.count - 1) as usize)
    }
}

/// A team counts the first bins in `own`, and adds them to `counts` at the end.
#[kernel(for <u8>, <u16>, <u32>, <i8>, <i16>, <i32>, <f32>, <f64>, block = LANES)]
pub fn histogram<T: GpuLayout + Into<f64>>(
    team: Team,
    values: View<T>,
    bins: Bins,
    mut own: Tile<u32>,
    counts: InPhase<AtomicView<u64>>,
) {
    let (first, end) = (team.index() * TILE, values.len().min((team.index() + 1) * TILE));
    team.write_atomically(&mut own, |lane, own| {
        for index in (first + number(lane)..end).step_by(LANES) {
            match bins.of(values.at(index).into()) {
                Some(bin) if bin < own.len() => _ = own.fetch_add(bin, 1),
                Some(bin) => _ = counts.get(lane).fetch_add(bin, 1),
                None => {}
            }
        }
    });
    team.write(&mut own, |lane, bin, count| {
        if *count != 0 {
            counts.get(lane).fetch_add(bin, u64::from(*count));
        }
    });
}
