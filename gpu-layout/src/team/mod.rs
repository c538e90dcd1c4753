//! Kernels whose threads cooperate: through shared memory within a [`Team`], or across a whole [`Grid`].
//!
//! - A *team* is what CUDA calls a block: threads that share memory and meet at barriers. The *grid* is all the teams.
//! - A *lane* is one thread of a team. Each run of 32 lanes is a *warp*.
//! - A *phase* is a closure that the lanes run, each for itself, as in [`Team::phase`] or [`Team::write`].
//! - A *tile* is an array of records in a team's shared memory. It is unrelated to the tiles of [`Aosoa`](crate::Aosoa).
//! - A *chunk* is the part of a vector that belongs to one team.
//!
//! The body of such a kernel describes one team, or the one grid. Work for single lanes goes into
//! phases. The code between phases sees only values that are the same for all lanes, so no barrier can
//! sit in a divergent branch, and no lane can leave early. The CPU runs that code once and each phase as a
//! loop. When a lane panics, the others stop at their next barrier or shuffle, and until then its
//! votes are unspecified.
//!
//! | parameter | the caller passes | the kernel gets |
//! |---|---|---|
//! | [`Team`] | [`Teams`] | its team |
//! | [`Tile<T>`](Tile) | a length | shared memory, set to `T::default()` |
//! | `#[shared(N)]` [`Tile<T>`](Tile) | nothing | shared memory for `N` records, set to `T::default()` |
//! | `#[shared(N)]` [`UnsafeView<T>`](crate::UnsafeView) | nothing | uninitialised shared memory |
//! | [`Chunk<T>`](Chunk) | a vector by `&mut` | the team's own part of it |
//! | [`Grid`] | `&mut` a [`GridBarrier`] | the whole launch |
//! | [`GridView<T>`](GridView) | a vector by `&mut` | all of it, to write in one phase and read in the next |
//! | [`InPhase`]`<`[`AtomicView<T>`](crate::AtomicView)`>` | a container by `&mut` | atomics, for use in phases |
//!
//! Plain values, [`View`](crate::View) and [`UnsafeView`](crate::UnsafeView) are as in any kernel.
//!
//! ```
//! use gpu_layout::{prelude::*, team::*};
//!
//! /// Reverses each run of 64 values.
//! #[kernel(block = 64)]
//! fn reverse_runs(team: Team, mut run: Chunk<f32>, #[shared(64)] mut tile: Tile<f32>) {
//!     let len = run.len();
//!     team.write(&mut tile, |_, i, slot| *slot = run.view().get(i).unwrap_or(0.0));
//!     team.write(&mut run, |_, i, value| *value = tile.view().at(len - 1 - i));
//! }
//!
//! # fn main() -> gpu_layout::Result<()> {
//! let mut values: GpuVec<f32> = GpuVec::from_slice(&Device::cpu(), &[1.0, 2.0, 3.0])?;
//! reverse_runs(Teams::covering(values.len(), 64), &mut values)?;
//! assert_eq!(values.to_vec()?, [3.0, 2.0, 1.0]);
//! # Ok(()) }
//! ```

mod collective;
pub(crate) mod exec;
mod grid;
mod lane;
mod phases;
pub(crate) mod teams;
mod tile;

pub use exec::WARP;
pub use grid::{Grid, GridView};
pub use lane::{InPhase, Lane, LaneSet, PerLane};
pub use phases::Team;
pub use teams::Teams;
pub use tile::{Chunk, InGlobal, InShared, Tile};

crate::host_only! {
    mod grid_barrier;

    pub use grid_barrier::GridBarrier;
}
