//! The files that a run writes. All are checked before it starts, so that it is not wasted.
//! Rank 0 writes them, and the others take part in gathering what goes in.

use super::{
    cli::Arguments,
    flags::{self, resolve},
    frames::Frames,
    rows::Rows,
};
use crate::{
    formats::{self, Trajectory, Truncation},
    log::tell,
    picture,
    simulation::{Settings, Simulation, Snapshot, together},
    system::System,
};
use anyhow::{Result, ensure};
use gpu_layout::{Real, checkpoint::Reader};
use std::{
    io::Write,
    path::{Path, PathBuf},
};

/// The checkpoint's part that says how far the trajectory has come.
const BOOKMARK: &str = "trajectory";

pub struct Files<'a, R: Real> {
    arguments: &'a Arguments,
    truncation: Truncation,
    /// Only rank 0 has one.
    frames: Option<Frames<R>>,
    /// The step of the last checkpoint that this run has written.
    saved_at: Option<u64>,
}

/// Whether writing to `pattern`, in whose name a `*` stands for any step, can replace `other`.
fn may_clash(pattern: &Path, other: &Path) -> bool {
    let [pattern, other] = [pattern, other].map(|path| resolve(path).to_string_lossy().into_owned());
    let is_step = |text: &str| text.parse::<u64>().is_ok();
    let fits = |(before, after)| {
        other.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).is_some_and(is_step)
    };
    pattern == other || pattern.rsplit_once('*').is_some_and(fits)
}

/// Checks that each file has a name of its own that says its format, and can be written.
pub fn check(arguments: &Arguments, settings: Settings) -> Result<()> {
    let Arguments { input, resume, output, checkpoint, rdf, picture, trajectory, .. } = arguments;
    let all = [input, output, resume, checkpoint, rdf, picture, trajectory];
    for (a, b) in (0..all.len()).flat_map(|a| (a + 1..all.len()).map(move |b| (a, b))) {
        // The final state may replace the input, and a checkpoint the one that the run has resumed from. A run may also start from
        // its own trajectory, if that is one file.
        let may_share = [(0, 1), (2, 3)].contains(&(a, b))
            || (a, b) == (0, 6) && !all[b].iter().any(|path| path.to_string_lossy().contains('*'));
        if let (Some(first), Some(second), false) = (all[a], all[b], may_share) {
            ensure!(
                !may_clash(first, second) && !may_clash(second, first),
                "{} is named for two things",
                first.display()
            );
        }
    }
    output.iter().try_for_each(|path| formats::expect_known(path))?;
    if let Some(path) = picture {
        let is_svg = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
        ensure!(is_svg, "{}: end the name of a picture in .svg", path.display());
    }
    [output, checkpoint, rdf, picture]
        .into_iter()
        .flatten()
        .try_for_each(|path| formats::expect_writable(path))?;
    trajectory.iter().try_for_each(|path| Trajectory::new(path, settings.dt, settings.truncation()).map(drop))
}

impl<'a, R: Real> Files<'a, R> {
    pub fn open(
        arguments: &'a Arguments,
        settings: Settings,
        run: &Simulation<R>,
        saved: Option<&mut Reader>,
    ) -> Result<Self> {
        let ranks = run.ranks();
        let start = |path: &PathBuf| {
            let mut trajectory = Trajectory::new(path, settings.dt, settings.truncation())?;
            if let Some(saved) = saved.filter(|_| arguments.has_same_trajectory) {
                trajectory.resume(saved.load_value(BOOKMARK)?, run.step().saturating_add(arguments.steps));
            }
            Ok(Frames::start(trajectory))
        };
        let frames = together(
            ranks,
            arguments.trajectory.as_ref().filter(|_| ranks.rank() == 0).map(start).transpose(),
        )?;
        Ok(Self { arguments, truncation: settings.truncation(), frames, saved_at: None })
    }

    pub fn write_frame(&mut self, run: &mut Simulation<R>) -> Result<()> {
        if self.arguments.trajectory.is_none() {
            return Ok(());
        }
        let frame = run.snapshot()?;
        together(run.ranks(), self.frames.as_mut().map_or(Ok(()), |frames| frames.write(frame)))
    }

    /// Writes a checkpoint, if the run has any and this step has none yet.
    pub fn write_checkpoint(&mut self, run: &mut Simulation<R>, rows: &Rows) -> Result<()> {
        let Some(path) = self.arguments.checkpoint.as_ref().filter(|_| self.saved_at != Some(run.step()))
        else {
            return Ok(());
        };
        let bookmark = together(run.ranks(), self.frames.as_mut().map(Frames::bookmark).transpose())?;
        let mut saving = run.save(path)?;
        saving.text(
            flags::PART,
            &String::from_iter(self.arguments.kept.iter().map(|flag| format!("{flag}\0"))),
        )?;
        saving.value(BOOKMARK, bookmark.unwrap_or_default())?;
        rows.save(run, &mut saving)?;
        let is_of_another_run = self.saved_at.is_none()
            && self.arguments.resume.as_deref().map(resolve) != Some(resolve(path))
            && run.ranks().rank() == 0;
        if let Some(earlier) =
            together(run.ranks(), if is_of_another_run { formats::set_aside(path) } else { Ok(None) })?
        {
            tell(format_args!("warning: the earlier {} is now {}", path.display(), earlier.display()));
        }
        saving.commit()?;
        self.saved_at = Some(run.step());
        Ok(())
    }

    pub fn close_trajectory(&mut self) -> Result<()> {
        self.frames.as_mut().map_or(Ok(()), Frames::close)
    }

    pub fn finish(&self, run: &mut Simulation<R>, rows: &Rows, was_stopped: bool) -> Result<()> {
        let Arguments { output, picture, .. } = self.arguments;
        let needs_rescue = was_stopped && self.saved_at != Some(run.step());
        let state =
            (output.is_some() || needs_rescue || picture.is_some()).then(|| run.snapshot()).transpose()?;
        let rdf = rows.rdf.as_ref().map(|rdf| rdf.table(run, rows.by_type)).transpose()?.unwrap_or_default();
        let write = || {
            let system = state.map(Snapshot::into_system);
            let output = output.clone().or_else(|| {
                system.as_ref().filter(|_| needs_rescue).map(|system| rescue_name(run.step(), system))
            });
            output
                .iter()
                .zip(&system)
                .try_for_each(|(path, system)| formats::write(path, system, self.truncation))?;
            if was_stopped {
                let (flag, path) =
                    if needs_rescue { ("input", &output) } else { ("resume", &self.arguments.checkpoint) };
                path.iter().for_each(|path| {
                    tell(format_args!(
                        "stopped at step {}; go on with --{flag} {}",
                        run.step(),
                        path.display()
                    ))
                });
            }
            self.write_rdf(&rdf)?;
            if let (Some(path), Some(system), Some(history)) = (picture, &system, &rows.history) {
                let drawing =
                    picture::draw(system, history, &Vec::from_iter(rdf[0].1.into_iter().zip(rdf[1].1)))?;
                formats::replace(path, |out| out.write_all(drawing.as_bytes()))?;
            }
            Ok(())
        };
        together(run.ranks(), if run.ranks().rank() == 0 { write() } else { Ok(()) })
    }

    fn write_rdf<const BINS: usize>(&self, columns: &[(String, [f64; BINS])]) -> Result<()> {
        let Some(path) = &self.arguments.rdf else { return Ok(()) };
        let row = |bin: usize| {
            columns[1..]
                .iter()
                .fold(format!("{:.6}", columns[0].1[bin]), |row, (_, g)| format!("{row},{}", g[bin]))
        };
        formats::replace(path, |out| {
            writeln!(out, "{}", Vec::from_iter(columns.iter().map(|(name, _)| &**name)).join(","))?;
            (0..BINS).try_for_each(|bin| writeln!(out, "{}", row(bin)))
        })
    }
}

/// A free name for the state of a run that was stopped, in a format that keeps all of it.
fn rescue_name(step: u64, system: &System) -> PathBuf {
    let ending = if system.atoms.iter().any(|atom| atom.is_fixed) { "extxyz" } else { "data" };
    let name = |n: u64| {
        PathBuf::from(format!(
            "stopped-at-{step}{}.{ending}",
            if n == 0 { String::new() } else { format!("-{n}") }
        ))
    };
    (0..).map(name).find(|path| !path.exists()).expect("the numbers do not run out")
}
