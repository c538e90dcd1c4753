//! Shows which columns each kernel moves and how long it takes, and suggests how else to store the records.
//!
//! With `GPU_LAYOUT_PROFILE=1` in the environment, any program prints its profile to standard error when it ends. With a
//! file's name in place of `1`, it also writes a trace for Perfetto there. [`Profile::of`] gives the same for a part of a
//! program:
//!
//! ```
//! use gpu_layout::{prelude::*, profile::Profile};
//!
//! let mut values: GpuVec<(f32, u8)> = GpuVec::filled(&Device::best()?, 1000, (0.0, 0))?;
//! let profile = Profile::of(|| values.fields_mut().0.upload(&[1.0; 1000]))?;
//! let upload = profile.row("upload").unwrap();
//! assert_eq!((upload.calls, upload.bytes), (1, Some(4000)));
//! assert_eq!(upload.writes, ["(f32, u8).0"]);
//! println!("{profile}");
//! # Ok::<(), gpu_layout::Error>(())
//! ```
//!
//! A kernel's columns are read from its GPU code, on either device. So a test can check them where there is no GPU, as long
//! as the kernel is in a library whose `build.rs` compiles kernels.

mod layouts;

pub use gpu_layout_runtime::profile::{Advice, Algorithm, Kind, Profile, Resources, Row, algorithm};
pub use layouts::LayoutTimes;
