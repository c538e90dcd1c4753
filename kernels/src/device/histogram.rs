//! Counts values in bins.

use super::{LANES, number};
use gpu_layout::{prelude::*, team::*};

/// The values that one team counts.
pub const TILE: usize = 64 * LANES;

/// Equal bins from `low` up to `high`.
#[derive(Clone, Copy, GpuLayout)]
pub struct Bins {
    low: f64,
    high: f64,
    count: u32,
    /// The bins to a length, as a fraction.
    density: [f64; 2],
}

impl Bins {
    /// A value on an edge must not be rounded into the bin below. Dividing by an exact width never does that.
    /// Without one, multiplying first keeps whole numbers exact.
    pub fn new(low: f64, high: f64, count: u32) -> Self {
        let (span, bins) = (high - low, f64::from(count));
        let is_exact = (span / bins).mul_add(bins, -span) == 0.0;
        Self { low, high, count, density: if is_exact { [1.0, span / bins] } else { [bins, span] } }
    }

    #[inline(always)]
    fn of(&self, value: f64) -> Option<usize> {
        let bin = ((value - self.low) * self.density[0] / self.density[1]) as u32;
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

#[cfg(test)]
mod tests {
    #[test]
    fn each_of_a_great_many_integers_is_in_its_own_bin() {
        let bins = super::Bins::new(0.0, 100_000_001.0, 100_000_001);
        (99_990_000..100_000_001).for_each(|value| assert_eq!(bins.of(value as f64), Some(value)));
    }
}
