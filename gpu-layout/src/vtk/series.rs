//! The frames of a run, which another thread writes.

use super::{
    collection::{Collection, Frame},
    dataset::Dataset,
};
use crate::{
    Coordinates, Error, GpuLayout, GpuSlice, GpuVec, Records, Result, Stream,
    file::{failure, refusal},
};
use std::{
    fmt, fs, io,
    path::{Path, PathBuf},
    sync::mpsc::{SyncSender, sync_channel},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

/// A frame's time, the extension of its file, and what writes that. `None` asks the thread to catch up.
type Request = Option<(f64, &'static str, Box<dyn FnOnce(&Path) -> Result<()> + Send>)>;

/// A time series for ParaView: a `.pvd` file that lists frames, and a folder of the same name beside it that holds them.
///
/// Adding a frame copies the records on their device, and another thread writes the copy while the run goes on. The call waits only
/// if the frame before is still being written. The `.pvd` file is valid at every moment and lists only whole frames, so ParaView can
/// open it during the run, or after the run was killed. Its frames are all points, or all images.
///
/// ```
/// use gpu_layout::{prelude::*, vtk::Series};
///
/// let folder = std::env::temp_dir().join(format!("series-{}", std::process::id()));
/// let mut points: GpuVec<[f32; 2]> = GpuVec::filled(&Device::best()?, 100, [0.0; 2])?;
/// let mut series = Series::create(folder.join("fall.pvd"))?;
/// for step in 0..3 {
///     points.fill([0.0, -step as f32])?;
///     series.add_points(0.1 * f64::from(step), &points, "value")?;
/// }
/// series.finish()?;
/// assert!(folder.join("fall/000002.vtp").exists());
/// # std::fs::remove_dir_all(folder).unwrap();
/// # Ok::<(), gpu_layout::Error>(())
/// ```
///
/// # Errors
///
/// An error in writing a frame comes back from a later call, as does the panic of a kernel that made its records. The series then
/// takes no more frames. Dropping it waits for the last one too, but cannot report an error.
pub struct Series {
    path: PathBuf,
    last_time: f64,
    /// That of the files of its frames, once it has one.
    extension: Option<String>,
    /// The thread ends at its first error.
    writer: Result<(SyncSender<Request>, JoinHandle<Result<()>>)>,
}

impl Series {
    /// Starts a series with no frames, and makes its folders. It fails if the path has a series with frames already.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let collection = existing(path.as_ref())?;
        if !collection.frames.is_empty() {
            let cause = "it holds an earlier series; remove it, or choose another name";
            return Err(Error::in_file(path.as_ref(), cause, Some(io::ErrorKind::AlreadyExists)));
        }
        Self::start(collection)
    }

    /// Goes on with a series, for a run that resumes at `time`. Later frames are dropped, since the run will write them again. If
    /// there is no such series it starts one.
    pub fn resume(path: impl AsRef<Path>, time: f64) -> Result<Self> {
        if time.is_nan() {
            return Err(Error::Invalid("a series cannot resume at the time NaN".into()));
        }
        let mut collection = existing(path.as_ref())?;
        collection.frames.retain(|frame| frame.time <= time);
        Self::start(collection)
    }

    fn start(collection: Collection) -> Result<Self> {
        let path = collection.path.clone();
        let name =
            path.file_stem().and_then(|name| name.to_str()).filter(|name| !name.contains(char::is_control));
        let (Some(name), Some("pvd")) =
            (name.map(String::from), path.extension().and_then(|ending| ending.to_str()))
        else {
            return Err(failure(&path, "the name of a series must be plain text, and end in `.pvd`"));
        };
        let folder = path.with_file_name(&name);
        fs::create_dir_all(&folder).map_err(|error| refusal(&folder, error))?;
        collection.write()?;
        let last_time = collection.frames.iter().fold(f64::NEG_INFINITY, |last, frame| last.max(frame.time));
        // Someone may have taken frames out of the list, or added files of their own.
        let own = |frame: &Frame| {
            let (number, extension) = frame.file.strip_prefix(&name)?.strip_prefix('/')?.split_once('.')?;
            Some((u64::from(number.parse::<u32>().ok()?) + 1, extension.to_owned()))
        };
        let (next, extension) = collection.frames.iter().filter_map(own).max().unzip();

        let (sender, frames) = sync_channel::<Request>(0);
        let write = move || {
            let mut listing = Listing { collection, is_current: true, next: Instant::now() };
            let mut number = next.unwrap_or(0);
            let outcome = frames.iter().try_for_each(|frame| {
                let Some((time, extension, write)) = frame else { return listing.update() };
                let file = format!("{name}/{number:06}.{extension}");
                number += 1;
                write(&listing.collection.path.with_file_name(&file))?;
                listing.add(time, file)
            });
            outcome.and(listing.update())
        };
        let thread = thread::Builder::new().name("vtk series".into()).spawn(write);
        Ok(Self {
            writer: Ok((sender, thread.map_err(|error| refusal(&path, error))?)),
            path,
            last_time,
            extension,
        })
    }

    /// Returns the time of the last frame, if there is one.
    pub fn last_time(&self) -> Option<f64> {
        Some(self.last_time).filter(|time| time.is_finite())
    }

    /// Adds a frame of points, as [`save_points`](super::save_points) writes them. Times must rise.
    pub fn add_points(
        &mut self,
        time: f64,
        records: impl Records<Index = usize>,
        position: &str,
    ) -> Result<()> {
        let records = records.into_slice();
        self.add(time, Dataset::points(records, position)?, records)
    }

    /// Adds a frame that is an image, as [`save_image`](super::save_image) writes it. Times must rise.
    pub fn add_image<const D: usize>(
        &mut self,
        time: f64,
        records: impl Records<Index = [usize; D]>,
        origin: [f64; D],
        spacing: [f64; D],
    ) -> Result<()>
    where
        [usize; D]: Coordinates,
    {
        let records = records.into_slice();
        self.add(time, Dataset::image(records, origin, spacing)?, records)
    }

    /// Waits until every frame so far is on the disk and listed. Call it before a checkpoint is committed, so that a run which resumes
    /// from that misses no frame.
    pub fn flush(&mut self) -> Result<()> {
        // The thread takes the second request only when it has done the first.
        self.send(None).and_then(|()| self.send(None))
    }

    /// Waits until every frame is on the disk and listed.
    pub fn finish(mut self) -> Result<()> {
        self.join()
    }

    fn add<T: GpuLayout, I: Coordinates>(
        &mut self,
        time: f64,
        dataset: Dataset,
        records: GpuSlice<T, I>,
    ) -> Result<()> {
        if !time.is_finite() || time <= self.last_time {
            let last = self.last_time().map_or(String::new(), |last| format!(" after {last}"));
            return Err(Error::Invalid(format!(
                "the times of a series must be finite and rise, but {time} comes{last}"
            )));
        }
        let extension = dataset.extension();
        if self.extension.as_ref().is_some_and(|earlier| earlier != extension) {
            return Err(Error::Invalid(
                "ParaView cannot play a series of both points and images; make one for each".into(),
            ));
        }
        let (mut copy, stream) = (GpuVec::<T>::new(records.device()), Stream::new(records.device())?);
        copy.extend_from(records)?;
        // This orders the other stream now, so that it does not wait for work that is queued later.
        stream.run(|| GpuVec::<T>::new(records.device()).extend_from(copy.slice(..copy.len().min(1))?))?;
        let write = move |path: &Path| stream.run(|| dataset.write(path, copy.as_slice()));
        self.send(Some((time, extension, Box::new(write))))?;
        (self.last_time, self.extension) = (time, Some(extension.into()));
        Ok(())
    }

    fn send(&mut self, frame: Request) -> Result<()> {
        let (sender, _) = self.writer.as_ref().map_err(Error::clone)?;
        sender.send(frame).or_else(|_| self.join())
    }

    fn join(&mut self) -> Result<()> {
        let ended = Err(failure(&self.path, "the series has ended after an error"));
        let (sender, thread) = std::mem::replace(&mut self.writer, ended)?;
        drop(sender);
        thread
            .join()
            .unwrap_or_else(|_| Err(failure(&self.path, "the thread that writes its frames has panicked")))
    }
}

impl Drop for Series {
    fn drop(&mut self) {
        let _ = self.join();
    }
}

impl fmt::Debug for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Series {}", self.path.display())
    }
}

fn existing(path: &Path) -> Result<Collection> {
    if path.exists() {
        Collection::read(path)
    } else {
        Ok(Collection { path: path.into(), frames: Vec::new() })
    }
}

/// Rewrites a collection after each frame. A long one is rewritten less often, or the time for that would grow with the square of
/// the frames.
struct Listing {
    collection: Collection,
    is_current: bool,
    next: Instant,
}

impl Listing {
    const ALWAYS_UP_TO: usize = 1000;
    const PAUSE_FOR_EACH_FRAME: Duration = Duration::from_micros(20);

    fn add(&mut self, time: f64, file: String) -> Result<()> {
        self.collection.frames.push(Frame { time, file, others: String::new() });
        self.is_current = false;
        if self.collection.frames.len() <= Self::ALWAYS_UP_TO || Instant::now() >= self.next {
            self.update()
        } else {
            Ok(())
        }
    }

    fn update(&mut self) -> Result<()> {
        if !self.is_current {
            self.collection.write()?;
            self.is_current = true;
            self.next = Instant::now() + Self::PAUSE_FOR_EACH_FRAME * self.collection.frames.len() as u32;
        }
        Ok(())
    }
}
