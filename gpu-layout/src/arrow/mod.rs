//! Saves and loads records as Apache Arrow IPC files, which pandas knows as Feather. Needs the feature `arrow`.
//!
//! ```
//! # #[cfg(feature = "arrow")] {
//! use gpu_layout::{arrow, prelude::*};
//!
//! #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
//! struct Star { pos: [f32; 2], mass: f64 }
//!
//! let (device, star) = (Device::best()?, Star { pos: [1.0, 2.0], mass: 3.0 });
//! let path = std::env::temp_dir().join(format!("stars-{}.arrow", std::process::id()));
//! arrow::save(&path, &GpuVec::<Star>::filled(&device, 10, star)?)?; // columns pos[0], pos[1] and mass
//! let stars: GpuVec<Star, Aos> = arrow::load(&device, &path)?;
//! assert_eq!(stars.to_vec()?, [star; 10]);
//! # std::fs::remove_file(path).unwrap();
//! # }
//! # Ok::<(), gpu_layout::Error>(())
//! ```
//!
//! Each scalar is a column, named by its path: `mass`, `pos[1]`, `spin.x`. A record that is a number or an array
//! has the name `value`.
//!
//! | Rust | Arrow |
//! |---|---|
//! | an integer of up to 64 bits, `f16`, `f32`, `f64`, `bool` | the same |
//! | a fieldless enum | its discriminant, in an integer of its size, which is signed if any is negative |
//! | an `Option` | the columns of its value, which are null for `None` |
//! | an enum with fields, `state` | the variant's name in the text column `state`; its fields in `state.Moving.speed`, or in `state.Stuck` for the only one of a tuple variant, which are null in the rows of other variants |
//! | an `Option` whose value may be all nulls itself | as an enum with the variants `None` and `Some` |
//! | a `NonZero` integer; a converted type | the integer; the record that it is stored as |
//! | `char`, `bf16` | their bits, as `uint32` and `uint16` |
//! | `i128`, `u128` | `fixed_size_binary[16]`, little-endian; Polars' `Int128` and `UInt128` load too |

pub(crate) mod load;
pub(crate) mod open;
mod route;
pub(crate) mod save;
mod schema;
mod types;

pub use load::{load, load_array};
pub use save::save;

/// The key in a schema's metadata that has an array's extent.
const EXTENT: &str = "gpu-layout:extent";
