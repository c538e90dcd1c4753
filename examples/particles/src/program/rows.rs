//! The rows on standard output, and what is sampled with each.

use super::cli::{Arguments, Format};
use crate::simulation::{Displacement, RadialDistribution, Saving, Simulation, Thermo, together};
use anyhow::Result;
use gpu_layout::{Device, Real, Soa, checkpoint::Reader};
use std::io::{self, Write};

/// The checkpoint's part with the rows that a picture draws.
const HISTORY: &str = "history";

pub struct Rows {
    format: Format,
    /// Those after `step`, until they have been printed.
    names: Option<Vec<String>>,
    has_tensor: bool,
    pub by_type: bool,
    displacement: Option<Displacement>,
    pub rdf: Option<RadialDistribution>,
    /// Kept only for a picture.
    pub history: Option<Vec<(u64, Thermo)>>,
}

impl Rows {
    pub fn new<R: Real>(
        arguments: &Arguments,
        run: &Simulation<R>,
        mut saved: Option<&mut Reader>,
    ) -> Result<Self> {
        let &Arguments { format, msd, pressure_tensor, by_type, .. } = arguments;
        let mut names = Vec::from(["temp", "pe", "ke", "etotal", "press"].map(String::from));
        names.extend(msd.then(|| "msd".into()));
        names.extend((1..=run.kinds()).filter(|_| msd && by_type).map(|kind| format!("msd_{kind}")));
        names.extend(
            ["pxx", "pyy", "pzz", "pxy", "pxz", "pyz"]
                .into_iter()
                .filter(|_| pressure_tensor)
                .map(String::from),
        );

        let mut displacement =
            saved.as_mut().map(|saved| Displacement::load(run, saved)).transpose()?.flatten();
        if msd && displacement.is_none() {
            displacement = Some(Displacement::new(run)?);
        }
        let history = match saved.as_mut().filter(|saved| saved.contains(HISTORY)) {
            Some(saved) => Some(saved.load::<_, Soa>(&Device::cpu(), HISTORY)?.to_vec()?),
            None => arguments.picture.is_some().then(Vec::new),
        };
        let needs_rdf = arguments.rdf.is_some()
            || history.is_some()
            || saved.as_deref().is_some_and(RadialDistribution::is_in);
        let rdf = needs_rdf.then(|| RadialDistribution::new(run, by_type, saved)).transpose()?;
        Ok(Self {
            format,
            names: Some(names),
            has_tensor: pressure_tensor,
            by_type,
            displacement,
            rdf,
            history,
        })
    }

    pub fn save<R: Real>(&self, run: &Simulation<R>, to: &mut Saving) -> Result<()> {
        self.displacement.iter().try_for_each(|displacement| displacement.save(to))?;
        self.rdf.iter().try_for_each(|rdf| rdf.save(run, to))?;
        self.history.iter().try_for_each(|history| to.list(HISTORY, history))
    }

    /// Returns the values of a row. Unless it is the first, it is a sample of g(r).
    pub fn measure<R: Real>(&mut self, run: &mut Simulation<R>) -> Result<Vec<f64>> {
        let thermo @ Thermo { temp, pe, ke, etotal, press } = run.thermo()?;
        let mut values = vec![temp, pe, ke, etotal, press];
        values.extend(
            self.displacement
                .as_ref()
                .map(|from| from.measure(run, self.by_type))
                .transpose()?
                .into_iter()
                .flatten(),
        );
        values.extend(self.has_tensor.then(|| run.pressure_tensor()).transpose()?.into_iter().flatten());
        if let Some(rdf) = self.rdf.as_mut().filter(|_| self.names.is_none()) {
            rdf.sample(run)?;
        }
        if let Some(history) =
            self.history.as_mut().filter(|history| self.names.is_none() || history.is_empty())
        {
            history.push((run.step(), thermo));
        }
        Ok(values)
    }

    pub fn print<R: Real>(&mut self, run: &Simulation<R>, values: &[f64]) -> Result<()> {
        let (step, names) = (run.step(), self.names.take());
        let (header, row) = match self.format {
            Format::Csv => (
                names.map(|names| names.iter().fold("step".into(), |line, name| format!("{line},{name}"))),
                values.iter().fold(format!("{step}"), |line, value| format!("{line},{value}")),
            ),
            Format::Table => (
                names.map(|names| {
                    names.iter().fold(format!("{:>10}", "step"), |line, name| format!("{line} {name:>14}"))
                }),
                values.iter().fold(format!("{step:10}"), |line, value| format!("{line} {value:14.8}")),
            ),
        };
        let mut lines = header.iter().chain([&row]).filter(|_| run.ranks().rank() == 0);
        together(run.ranks(), lines.try_for_each(|line| Ok(writeln!(io::stdout(), "{line}")?)))
    }
}
