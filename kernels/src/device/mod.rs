//! The kernels. `host` has a module of the same name for most, which launches them.
//!
//! A *team* is a CUDA thread block, and a *lane* is one of its threads. A *tile* is the part of the input that one team works
//! on, usually in shared memory.

pub mod bricks;
pub mod cells;
pub mod chain;
#[cfg(feature = "contacts")]
pub mod contacts;
pub mod domain;
pub mod halo;
pub mod hashed;
pub mod histogram;
pub mod jagged;
pub mod lattice;
#[cfg(feature = "meshes")]
pub mod mesh;
pub mod nearby;
pub mod neighbors;
pub mod pairs;
pub mod population;
pub mod rearrange;
pub mod reduce;
pub mod scan;
pub mod search;
#[cfg(feature = "segments")]
pub mod segments;
pub mod select;
pub mod shared_search;
pub mod skin;
pub mod slots;
pub mod sort;
#[cfg(feature = "trees")]
pub mod tree;

/// The lanes of every team here.
pub const LANES: usize = 256;

/// A lane's number, in a form from which the optimiser sees its range.
#[inline(always)]
fn number(lane: gpu_layout::team::Lane) -> usize {
    lane.index() % LANES
}

/// Visits each row below `rows`, a constant of no more than `MOST`, so that arrays by row stay in registers.
#[inline(always)]
fn for_rows<const MOST: usize>(rows: usize, mut visit: impl FnMut(usize)) {
    gpu_layout::unroll::<MOST>(
        #[inline(always)]
        |row| {
            if row < rows {
                visit(row);
            }
        },
    );
}

/// Makes an array, with no call that the CPU's compiler might leave in place, as it does with `from_fn`.
#[inline(always)]
fn each<T: Copy, const N: usize>(make: impl Fn(usize) -> T) -> [T; N] {
    let mut all = [core::mem::MaybeUninit::uninit(); N];
    for (k, item) in all.iter_mut().enumerate() {
        item.write(make(k));
    }
    // SAFETY: the loop has written each item.
    unsafe { all.as_ptr().cast::<[T; N]>().read() }
}

#[inline(always)]
fn is_finite<R: gpu_layout::Real, const D: usize>(point: [R; D]) -> bool {
    point.iter().fold(true, |all, x| all & x.is_finite())
}

/// How many of the rising `starts` are not above `place`.
#[inline(always)]
fn count_up_to(starts: gpu_layout::View<u32>, place: usize) -> usize {
    let (mut low, mut high) = (0, starts.len());
    while low < high {
        let middle = (low + high) / 2;
        (low, high) = if starts.at(middle) as usize <= place { (middle + 1, high) } else { (low, middle) };
    }
    low
}
