//! Saves the whole state of a run in one file, and reads it back. Needs the feature `checkpoint`.
//!
//! A checkpoint holds named *parts*: vectors, arrays, plain values and texts. It replaces the last one only when it is whole and on
//! the disk, so a killed job or a full disk leaves the old one. It loads into any layout, on either device.
//!
//! ```
//! use gpu_layout::{checkpoint, prelude::*};
//!
//! #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
//! struct Star { pos: [f32; 2], mass: f64 }
//!
//! let (device, star) = (Device::best()?, Star { pos: [1.0, 2.0], mass: 3.0 });
//! let path = std::env::temp_dir().join(format!("run-{}.checkpoint", std::process::id()));
//!
//! let mut out = checkpoint::Writer::create(&path)?;
//! out.save("stars", &GpuVec::<Star>::filled(&device, 10, star)?)?;
//! out.save_value("step", 700_u64)?;
//! out.commit()?;
//!
//! let mut saved = checkpoint::Reader::open(&path)?;
//! let stars: GpuVec<Star, Aos> = saved.load(&device, "stars")?;
//! assert_eq!((stars.to_vec()?, saved.load_value::<u64>("step")?), (vec![star; 10], 700));
//! # std::fs::remove_file(path).unwrap();
//! # Ok::<(), gpu_layout::Error>(())
//! ```
//!
//! Records pass through the host in batches of 64 MiB, so a checkpoint may be far larger than the host's memory.
//!
//! # The format
//!
//! The file is a ZIP archive with no compression, in which every entry has a CRC-32. The entry `gpu-layout-checkpoint` holds the
//! format's version, which is `1`. A text is the entry `NAME.txt`, in UTF-8. Any other part is the Arrow IPC file `NAME.arrow`,
//! with the columns that `arrow::save` writes, and with its number of rows under `gpu-layout:rows` in the schema's metadata. A plain
//! value is a table of one row. So Python reads a part with `pandas.read_feather(zipfile.ZipFile(path).open("stars.arrow"))`.

mod fields;
mod reader;
mod writer;

pub use reader::Reader;
pub use writer::Writer;

use crate::{Error, file};
use std::path::Path;
use zip::result::ZipError;

/// The entry that has the format's version.
const MARK: &str = "gpu-layout-checkpoint";

const VERSION: u32 = 1;

/// What the name of a part's entry ends in.
const TABLE: &str = ".arrow";
const TEXT: &str = ".txt";

/// The key in a schema's metadata that has the number of rows.
const ROWS: &str = "gpu-layout:rows";

fn zip_failure(path: &Path, error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => file::refusal(path, error),
        other => file::failure(path, other),
    }
}
