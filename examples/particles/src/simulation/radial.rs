//! The radial distribution function, g(r).

use super::{Simulation, checkpoint::Saving, kinds};
use crate::physics::measure;
use anyhow::{Result, ensure};
use gpu_layout::{accumulate::Add, checkpoint::Reader, prelude::*};
use std::f64::consts::PI;

const BINS: usize = 100;

/// The rows of bins that the atoms share, over all pairs of types.
const ROWS: usize = 1024;

/// It has a column for each pair of types, so it tells no more than this many apart.
const MOST_TYPES: usize = 32;

/// Averages over samples, up to the longest cutoff.
pub struct RadialDistribution {
    /// A plane for each ordered pair of the types that it tells apart.
    counts: GpuArray3<u64>,
    types: usize,
    width: f64,
    samples: u64,
}

impl RadialDistribution {
    /// Starts with no samples, or with those of a checkpoint.
    pub fn new<R: Real>(run: &Simulation<R>, by_type: bool, saved: Option<&mut Reader>) -> Result<Self> {
        let types = if by_type { run.kinds() } else { 1 };
        ensure!(types <= MOST_TYPES, "g(r) by type takes up to {MOST_TYPES} types, not {types}");
        let mut counts =
            GpuArray3::filled(run.pos.device(), [BINS, ROWS / (types * types), types * types], 0)?;
        let mut samples = 0;
        if let Some(saved) = saved.filter(|saved| Self::is_in(saved)) {
            let sums = saved.load::<u64, Soa>(&Device::cpu(), "rdf")?.to_vec()?;
            samples = saved.load_value("rdf samples")?;
            if run.ranks.rank() == 0 {
                counts.as_mut_slice().window([0; 3], [BINS, 1, types * types])?.upload(&sums)?;
            }
        }
        Ok(Self {
            counts,
            types,
            width: run.system.longest_cutoff(run.settings.cutoff) / BINS as f64,
            samples,
        })
    }

    /// Whether a checkpoint has one.
    pub fn is_in(saved: &Reader) -> bool {
        saved.contains("rdf")
    }

    /// Whether it has no sample yet.
    pub fn is_empty(&self) -> bool {
        self.samples == 0
    }

    /// Adds it to a checkpoint.
    pub fn save<R: Real>(&self, run: &Simulation<R>, to: &mut Saving) -> Result<()> {
        to.list("rdf", self.sums(run)?.as_flattened())?;
        to.value("rdf samples", self.samples)
    }

    /// Adds the present state.
    pub fn sample<R: Real>(&mut self, run: &Simulation<R>) -> Result<()> {
        let (pairs, kinds) = (
            run.list.pairs(&run.pos, run.model.domain, run.model.cutoff)?,
            kinds(&run.ghosts, run.atoms.fields().kind),
        );
        measure::distances(
            pairs,
            kinds,
            (R::from_f64(self.width.recip()), self.types as u32),
            &mut self.counts,
        )?;
        self.samples += 1;
        Ok(())
    }

    /// The counts of all ranks, for each ordered pair of types.
    fn sums<R: Real>(&self, run: &Simulation<R>) -> Result<Vec<[u64; BINS]>> {
        let sum = |plane: &[u64]| {
            run.ranks.reduce(std::array::from_fn(|bin| plane[bin..].iter().step_by(BINS).sum()), Add)
        };
        Ok(Vec::from_iter(self.counts.to_vec()?.chunks(BINS * self.counts.extent()[1]).map(sum)))
    }

    /// Named columns: the middle of each bin, g there, and if asked for g of each pair of types.
    pub fn table<R: Real>(&self, run: &Simulation<R>, by_type: bool) -> Result<Vec<(String, [f64; BINS])>> {
        let sums = self.sums(run)?;
        let ball = |bins: usize| 4.0 / 3.0 * PI * (bins as f64 * self.width).powi(3);
        // `pairs` is how many ordered pairs of such atoms there are.
        let g = |found: &dyn Fn(usize) -> u64, pairs: f64| {
            let ideal = self.samples as f64 * pairs / run.system.volume();
            std::array::from_fn(|bin| {
                if found(bin) == 0 { 0.0 } else { found(bin) as f64 / (ideal * (ball(bin + 1) - ball(bin))) }
            })
        };
        let all = run.count as f64;
        let mut table = vec![
            ("r".into(), std::array::from_fn(|bin| (bin as f64 + 0.5) * self.width)),
            ("g".into(), g(&|bin| sums.iter().map(|plane| plane[bin]).sum(), all * (all - 1.0))),
        ];
        for (a, b) in (0..self.types).flat_map(|a| (a..self.types).map(move |b| (a, b))).filter(|_| by_type) {
            let [first, second] = [a, b].map(|kind| run.model.populations[kind] as f64);
            let pairs = first * (second - f64::from(a == b));
            table.push((format!("g_{}_{}", a + 1, b + 1), g(&|bin| sums[a * self.types + b][bin], pairs)));
        }
        Ok(table)
    }
}
