//! The rows on standard output, and what is sampled with each.

use super::cli::{Arguments, Format};
use crate::simulation::{Displacement, RadialDistribution, Simulation, Thermo, together};
use anyhow::Result;
use gpu_layout::Real;
use std::io::{self, Write};

const COLUMNS: [&str; 6] = ["temp", "pe", "ke", "etotal", "press", "msd"];

pub struct Rows {
    format: Format,
    displacement: Option<Displacement>,
    /// Whether the first row is the only one.
    is_still: bool,
    pub rdf: Option<RadialDistribution>,
    /// Kept only for a picture.
    pub history: Option<Vec<(u64, Thermo)>>,
}

impl Rows {
    pub fn new<R: Real>(arguments: &Arguments, simulation: &Simulation<R>) -> Result<Self> {
        let needs_rdf = arguments.rdf.is_some() || arguments.picture.is_some();
        Ok(Self {
            format: arguments.format,
            displacement: arguments.msd.then(|| Displacement::new(simulation)).transpose()?,
            is_still: arguments.steps == 0,
            rdf: needs_rdf.then(|| RadialDistribution::new(simulation)).transpose()?,
            history: arguments.picture.is_some().then(Vec::new),
        })
    }

    pub fn print<R: Real>(&mut self, simulation: &mut Simulation<R>) -> Result<()> {
        let (step, thermo @ Thermo { temp, pe, ke, etotal, press }) =
            (simulation.step(), simulation.thermo()?);
        let mut values = vec![temp, pe, ke, etotal, press];
        values.extend(self.displacement.as_mut().map(|from| from.measure(simulation)).transpose()?);
        if let Some(rdf) = self.rdf.as_mut().filter(|_| step > 0 || self.is_still) {
            rdf.sample(simulation)?;
        }
        self.history.iter_mut().for_each(|history| history.push((step, thermo)));
        let ranks = simulation.ranks();
        together(ranks, if ranks.rank() == 0 { self.write(step, &values) } else { Ok(()) })
    }

    fn write(&self, step: u64, values: &[f64]) -> Result<()> {
        let (mut out, names) = (io::stdout().lock(), COLUMNS[..values.len()].iter());
        let (header, row): (String, String) = match self.format {
            Format::Csv => (
                names.fold("step".into(), |line, name| format!("{line},{name}")),
                values.iter().fold(format!("{step}"), |line, value| format!("{line},{value}")),
            ),
            Format::Table => (
                names.fold(format!("{:>10}", "step"), |line, name| format!("{line} {name:>14}")),
                values.iter().fold(format!("{step:10}"), |line, value| format!("{line} {value:14.8}")),
            ),
        };
        if step == 0 {
            writeln!(out, "{header}")?;
        }
        Ok(writeln!(out, "{row}")?)
    }
}
