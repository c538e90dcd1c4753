//! Checks a draft's results against its peer's.

use anyhow::{Result, ensure};
use rayon::prelude::*;

/// How far two results may differ.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// The difference allowed, as a fraction of the largest magnitude among the peer's values.
    rounding: f32,
    /// The fraction of the records that may differ by more.
    outliers: f64,
}

/// For results that involve no rounding.
pub const EXACT: Tolerance = Tolerance { rounding: 0.0, outliers: 0.0 };

/// For arithmetic. `nvcc` fuses multiplications with additions, and the two sides have their own `exp` and `ln`.
pub const ROUNDED: Tolerance = Tolerance { rounding: 1e-5, outliers: 0.0 };

/// For rounding that builds up over all the runs, or in atomic sums of any order.
pub const ACCUMULATED: Tolerance = Tolerance { rounding: 5e-4, outliers: 0.0 };

/// For kernels in which rounding can tip a branch, such as whether two grains touch or a sample is rejected.
pub const BRANCHING: Tolerance = Tolerance { outliers: 2e-5, ..ACCUMULATED };

impl Tolerance {
    /// Compares the numbers that `field` takes from each record. A NaN differs from everything.
    pub fn check<T: Sync, const N: usize>(
        self,
        name: &str,
        [ours, peer]: &[Vec<T>; 2],
        field: impl Fn(&T) -> [f32; N] + Sync,
    ) -> Result<()> {
        ensure!(
            ours.len() == peer.len(),
            "`{name}` has {} records, and the peer's {}",
            ours.len(),
            peer.len()
        );
        let largest = |record| field(record).into_iter().map(f32::abs).fold(0.0, f32::max);
        let scale = peer.par_iter().map(largest).reduce(|| 0.0, f32::max);
        ensure!(scale > 0.0 && scale.is_finite(), "the peer's largest `{name}` is {scale}");
        let allowed = self.rounding * scale;
        let differs = |&i: &usize| {
            !field(&ours[i]).into_iter().zip(field(&peer[i])).all(|(a, b)| (a - b).abs() <= allowed)
        };
        let wrong: Vec<_> = (0..ours.len()).into_par_iter().filter(differs).collect();
        ensure!(
            wrong.len() as f64 <= self.outliers * ours.len() as f64,
            "`{name}` differs by more than {allowed:e} in {} of {} records; record {} has {:?}, and the peer's {:?}",
            wrong.len(),
            ours.len(),
            wrong[0],
            field(&ours[wrong[0]]),
            field(&peer[wrong[0]]),
        );
        Ok(())
    }
}
