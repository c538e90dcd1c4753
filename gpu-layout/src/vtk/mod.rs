//! Writes records in VTK's XML formats, for ParaView. Needs the feature `vtk`.
//!
//! A vector of records becomes points, and a 2-D or 3-D array an image. A [`Series`] holds the frames of a run.
//!
//! ```
//! use gpu_layout::{prelude::*, vtk};
//!
//! #[derive(Clone, Copy, GpuLayout)]
//! struct Star { pos: [f32; 3], vel: [f32; 3], mass: f64 }
//!
//! let (device, folder) = (Device::best()?, std::env::temp_dir().join(format!("stars-{}", std::process::id())));
//! # std::fs::create_dir_all(&folder).unwrap();
//! let stars: GpuVec<_> = GpuVec::filled(&device, 10, Star { pos: [0.0; 3], vel: [1.0; 3], mass: 2.0 })?;
//! vtk::save_points(folder.join("stars.vtp"), &stars, "pos")?;
//!
//! let density = GpuArray2::filled(&device, [64, 32], 1.0_f32)?;
//! vtk::save_image(folder.join("density.vti"), &density, [0.0, 0.0], [0.5, 0.5])?;
//! assert!(std::fs::read(folder.join("density.vti")).unwrap().starts_with(b"<?xml"));
//! # std::fs::remove_dir_all(folder).unwrap();
//! # Ok::<(), gpu_layout::Error>(())
//! ```
//!
//! Each field becomes an array of point data, named by its path: `mass`, `spin.rate`. A record that is itself a number or a vector
//! has the name `value`. The numbers are stored in binary, with all their bits.
//!
//! | Rust | VTK |
//! |---|---|
//! | an integer of up to 64 bits, `f32`, `f64` | the same |
//! | an array, vector or matrix, or a struct of `x`, `y`, `z` and `w`, or of `re` and `im` | one array with that many components, in the order in which they are stored, which for `glam` and `nalgebra` is column by column |
//! | `bool`, `char`, a fieldless enum | its value as an integer |
//! | `f16`, `bf16` | `Float32` |
//! | `i128`, `u128` | two components of `UInt64`, the low half first |
//! | an enum with fields, `state` | the variant's position in `state`, and its fields in arrays such as `state.Moving.speed`, which for other variants are NaN or 0 |
//! | an `Option`, `partner` | 0 or 1 in `partner.is_some`, and its value in `partner`, which for `None` is NaN or 0 |

mod arrays;
mod collection;
mod dataset;
mod series;

pub use series::Series;

use crate::{Coordinates, Records, Result};
use dataset::Dataset;
use std::path::Path;

/// Waits for the device, and writes records as points. ParaView expects the file's name to end in `.vtp`.
///
/// `position` names the field that places them, which is a vector of 1 to 3 numbers. For a record with a field for each axis, it
/// lists those, as in `"x, y, z"`. The file is replaced only once the new one is whole. The [module](self) has an example.
pub fn save_points(
    path: impl AsRef<Path>,
    records: impl Records<Index = usize>,
    position: &str,
) -> Result<()> {
    let records = records.into_slice();
    Dataset::points(records, position)?.write(path.as_ref(), records)
}

/// Waits for the device, and writes a 2-D or 3-D array as an image. ParaView expects the file's name to end in `.vti`.
///
/// The first record lies at `origin`, and neighbours are `spacing` apart; each has one number for each axis of the array. The file is
/// replaced only once the new one is whole. The [module](self) has an example.
pub fn save_image<const D: usize>(
    path: impl AsRef<Path>,
    records: impl Records<Index = [usize; D]>,
    origin: [f64; D],
    spacing: [f64; D],
) -> Result<()>
where
    [usize; D]: Coordinates,
{
    let records = records.into_slice();
    Dataset::image(records, origin, spacing)?.write(path.as_ref(), records)
}
