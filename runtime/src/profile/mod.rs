//! Measures kernels, algorithms and transfers: their times, the fields that they move, and what to try to make them faster.
//!
//! Set `GPU_LAYOUT_PROFILE=1` to have a whole program print a table, or measure a part of it with [`Profile::of`].

mod advice;
pub(crate) mod environment;
mod names;
#[doc(hidden)]
pub mod notes;
mod nvtx;
mod rate;
mod rows;
mod table;
pub(crate) mod tally;
mod trace;
mod traffic;
pub(crate) mod watch;

pub use advice::Advice;
pub use watch::{Algorithm, algorithm, is_wanted};

use crate::{Device, Error, Result, Stream};
use std::{fmt, fs::File, io::BufWriter, path::Path, time::Duration};
use tally::{Entry, Tally};
use trace::Trace;

/// The kernels, algorithms and transfers of some work. `Display` prints the table that `GPU_LAYOUT_PROFILE=1` does.
///
/// ```
/// use gpu_layout::{prelude::*, profile::{self, Kind, Profile}};
///
/// let mut numbers: GpuVec<u32> = GpuVec::filled(&Device::cpu(), 1000, 0)?;
/// let profile = Profile::of(|| {
///     let _call = profile::algorithm("reset"); // Gives what follows one row, under this name.
///     numbers.fill(7)
/// })?;
/// let row = profile.row("reset").unwrap();
/// assert_eq!((row.kind, row.calls, row.bytes), (Kind::Algorithm, 1, Some(4000)));
/// assert_eq!(row.parts[0].name, "fill");
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub struct Profile {
    rows: Vec<Row>,
    advice: Vec<Advice>,
    /// Each device, with the bytes that it copies in a second.
    devices: Vec<(Device, Option<f64>)>,
    entries: Vec<Entry>,
    trace: Trace,
}

/// What a [`Row`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A function marked `#[kernel]`.
    Kernel,
    /// Several kernels and transfers that count as one call, as in a sort. See [`algorithm`].
    Algorithm,
    /// An `upload`, a `download`, a `fill`, a `copy`, or a `copy by index`.
    Transfer,
}

/// All the calls of one kernel, algorithm or transfer on one device. [`Profile`] has an example.
///
/// A kernel's fields are named from its parameters, as in `p.pos` or `p.pos[2]`, and a transfer's from the type of the
/// records. A name stands for all the scalars in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The name of the kernel or the algorithm, or the verb for the transfer.
    pub name: String,
    /// Whether it is a kernel, an algorithm or a transfer.
    pub kind: Kind,
    /// Where it ran.
    pub device: Device,
    /// How often it ran.
    pub calls: u64,
    /// The time of all the calls, by the device's clock.
    pub time: Duration,
    /// The bytes that all the calls have loaded and stored. A call counts each value once, as if the caches were perfect, and
    /// leaves out the stores to an invocation's own record that happen only under a condition.
    ///
    /// It is `None` for a kernel that was not compiled for the GPU. Its four lists of fields are then empty.
    pub bytes: Option<u64>,
    /// The fields that it loads at an index which follows from the invocation's position, as a neighbour's in a stencil does.
    pub reads: Vec<String>,
    /// The fields that it loads at an index which comes from memory, or from a hash.
    pub gathers: Vec<String>,
    /// The fields that it stores, or changes atomically, at an index which follows from the invocation's position.
    pub writes: Vec<String>,
    /// The fields that it stores, or changes atomically, at an index which comes from memory, or from a hash.
    pub scatters: Vec<String>,
    /// What a kernel takes of a GPU.
    pub resources: Option<Resources>,
    /// The kernels and transfers of an algorithm, the slowest first.
    pub parts: Vec<Row>,
    /// The four lists as the table prints them.
    marked: [Vec<String>; 4],
}

/// What a kernel takes of a GPU, as the driver reports it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// The registers of each thread.
    pub registers: usize,
    /// The threads that a multiprocessor can hold of this kernel, as a fraction of the most that it can hold of any.
    pub occupancy: f64,
    /// The local memory of each thread, for its stack and for spilled registers.
    pub stack_bytes: usize,
}

impl Profile {
    /// Runs `work`, waits for what this thread has queued in it, and returns the profile of that.
    ///
    /// # Errors
    ///
    /// Returns any error of `work`. A kernel's panic is left for the next wait on its stream.
    pub fn of(work: impl FnOnce() -> Result<()>) -> Result<Self> {
        let mut tally = watch::count(work)?;
        tally.finish()?;
        Ok(Self::new(tally, rate::of))
    }

    /// `rate` gives the bytes that a stream's device copies in a second.
    fn new(tally: Tally, rate: impl Fn(&Stream) -> Option<f64>) -> Self {
        let stream = |place| {
            tally.devices.iter().find(|stream| stream.place() == place).expect("an entry's device is listed")
        };
        let rows = rows::rows(&tally, |place| stream(place).device());
        let advise = |stream: &Stream| {
            let entries = Vec::from_iter(tally.entries.iter().filter(|entry| entry.place == stream.place()));
            rate(stream).map(|rate| advice::advise(&entries, rate, stream.device().is_gpu()))
        };
        let advice = Vec::from_iter(tally.devices.iter().filter_map(advise).flatten());
        let devices = Vec::from_iter(tally.devices.iter().map(|stream| (stream.device(), rate(stream))));
        Self { rows, advice, devices, entries: tally.entries, trace: tally.trace.unwrap_or_default() }
    }

    /// Returns the rows, the slowest first. A kernel or a transfer has several if it has moved different fields.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// Returns the slowest row with this name.
    pub fn row(&self, name: &str) -> Option<&Row> {
        self.rows.iter().find(|row| row.name == name)
    }

    /// Returns the changes that may make the work faster.
    pub fn advice(&self) -> &[Advice] {
        &self.advice
    }

    /// Writes the first million calls as a trace that [Perfetto](https://ui.perfetto.dev) opens. Each stream is a track,
    /// and each device's time starts at its first call.
    pub fn write_trace(&self, path: impl AsRef<Path>) -> Result<()> {
        let devices =
            Vec::from_iter(self.devices.iter().map(|(device, _)| (device.place(), device.to_string())));
        let written = File::create(&path)
            .and_then(|file| self.trace.write(&self.entries, &devices, &mut BufWriter::new(file)));
        written.map_err(|error| Error::in_file(path.as_ref(), &error, Some(error.kind())))
    }
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile")
            .field("rows", &self.rows)
            .field("advice", &self.advice)
            .finish_non_exhaustive()
    }
}
