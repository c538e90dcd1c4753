//! The files that a run writes. All are checked before it starts, so that it is not wasted.
//! Rank 0 writes them, and the others take part in gathering what goes in.

use super::{cli::Arguments, rows::Rows};
use crate::{
    formats::{self, Draft, Trajectory},
    picture,
    simulation::{Settings, Simulation, Snapshot, together},
    system::System,
};
use anyhow::{Result, ensure};
use gpu_layout::Real;
use gpu_layout_kernels::Ranks;
use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::mpsc::{SyncSender, sync_channel},
    thread::{self, JoinHandle},
};

pub struct Files<R: Real> {
    settings: Settings,
    output: Option<PathBuf>,
    rdf: Option<PathBuf>,
    picture: Option<PathBuf>,
    has_frames: bool,
    writer: Option<Writer<R>>,
}

/// A thread that writes each frame while the run goes on.
type Writer<R> = (SyncSender<Snapshot<R>>, JoinHandle<Result<()>>);

/// Whether writing to `pattern`, in whose name a `*` stands for any step, can replace `other`.
fn may_clash(pattern: &Path, other: &Path) -> bool {
    let resolve = |path: &Path| {
        let in_folder =
            || Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or(path.into()).to_string_lossy().into_owned()
    };
    let (pattern, other) = (resolve(pattern), resolve(other));
    let is_step = |text: &str| text.parse::<u64>().is_ok();
    let fits = |(before, after)| {
        other.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).is_some_and(is_step)
    };
    pattern == other || pattern.rsplit_once('*').is_some_and(fits)
}

impl<R: Real> Files<R> {
    pub fn new(arguments: &Arguments, settings: Settings, ranks: &Ranks) -> Result<Self> {
        let [output, rdf, picture] =
            [&arguments.output, &arguments.rdf, &arguments.picture].map(Clone::clone);
        let writer =
            together(ranks, if ranks.rank() == 0 { Self::open(arguments, settings) } else { Ok(None) })?;
        Ok(Self { settings, output, rdf, picture, has_frames: arguments.trajectory.is_some(), writer })
    }

    fn open(arguments: &Arguments, settings: Settings) -> Result<Option<Writer<R>>> {
        let Arguments { input, output, rdf, picture, trajectory, .. } = arguments;
        // The final state may replace the input. Nothing else may share a file.
        let others = [rdf, picture, trajectory].into_iter().flatten();
        for (position, path) in others.clone().enumerate() {
            for other in others.clone().skip(position + 1).chain(output).chain(input) {
                ensure!(
                    !may_clash(path, other) && !may_clash(other, path),
                    "{} is named for two things",
                    other.display()
                );
            }
        }
        output.iter().try_for_each(|path| formats::expect_known(path))?;
        if let Some(path) = picture {
            let is_svg = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
            ensure!(is_svg, "{}: end the name of a picture in .svg", path.display());
        }
        [output, rdf, picture].into_iter().flatten().try_for_each(|path| Draft::new(path).map(drop))?;

        let start = |mut trajectory: Trajectory| {
            let (sender, frames) = sync_channel::<Snapshot<R>>(1);
            let write = move || {
                let written = frames.into_iter().try_for_each(|frame| {
                    trajectory.write(frame.step, frame.step as f64 * settings.dt, &frame.into_system())
                });
                written.and(trajectory.close())
            };
            (sender, thread::spawn(write))
        };
        Ok(trajectory.as_deref().map(|path| Trajectory::new(path, settings.cutoff)).transpose()?.map(start))
    }

    pub fn write_frame(&mut self, simulation: &mut Simulation<R>) -> Result<()> {
        if !self.has_frames {
            return Ok(());
        }
        let frame = simulation.snapshot()?;
        // A thread that has stopped has the reason.
        let has_stopped = self.writer.as_ref().is_some_and(|(sender, _)| sender.send(frame).is_err());
        together(simulation.ranks(), if has_stopped { self.close_trajectory() } else { Ok(()) })
    }

    pub fn close_trajectory(&mut self) -> Result<()> {
        let Some((sender, thread)) = self.writer.take() else { return Ok(()) };
        drop(sender);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    pub fn finish(&self, simulation: &mut Simulation<R>, rows: &Rows, was_stopped: bool) -> Result<()> {
        let is_needed = self.output.is_some() || was_stopped || self.picture.is_some();
        let state = is_needed.then(|| simulation.snapshot()).transpose()?;
        let rdf = rows.rdf.as_ref().map(|rdf| rdf.table(simulation)).transpose()?.unwrap_or_default();
        let write =
            || self.write(simulation.step(), state.map(Snapshot::into_system), rows, &rdf, was_stopped);
        together(simulation.ranks(), if simulation.ranks().rank() == 0 { write() } else { Ok(()) })
    }

    fn write(
        &self,
        step: u64,
        system: Option<System>,
        rows: &Rows,
        rdf: &[(f64, f64)],
        was_stopped: bool,
    ) -> Result<()> {
        let rescue = || {
            let names = (0..).map(|n| {
                format!("stopped-at-{step}{}.data", if n == 0 { String::new() } else { format!("-{n}") })
            });
            names.map(PathBuf::from).find(|path| !path.exists()).filter(|_| was_stopped)
        };
        let output = self.output.clone().or_else(rescue);
        if let (Some(path), Some(system)) = (&output, &system) {
            formats::write(path, system, self.settings.cutoff)?;
            if was_stopped {
                eprintln!("stopped at step {step}; go on with --input {}", path.display());
            }
        }
        if let Some(path) = &self.rdf {
            let table = rdf.iter().fold("r,g\n".to_owned(), |table, (r, g)| table + &format!("{r:.6},{g}\n"));
            Draft::new(path)?.finish_with(|out| out.write_all(table.as_bytes()))?;
        }
        if let (Some(path), Some(system), Some(history)) = (&self.picture, &system, &rows.history) {
            let drawing = picture::draw(system, history, rdf)?;
            Draft::new(path)?.finish_with(|out| out.write_all(drawing.as_bytes()))?;
        }
        Ok(())
    }
}

impl<R: Real> Drop for Files<R> {
    /// A run that fails before its first step leaves no draft behind. Its own error is the one to report.
    fn drop(&mut self) {
        let _ = self.close_trajectory();
    }
}
