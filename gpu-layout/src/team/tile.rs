//! Records that belong to one team: in shared memory, or its part of a vector.

use super::Team;
use crate::{
    GpuLayout, UnsafeView, View,
    kernel::{
        param::simple_param,
        signature::{NEEDS_TEAM, Signature},
        words::{Reader, WINDOW_WORDS},
    },
    record::access,
    view::Window,
};
use core::{fmt, marker::PhantomData};
use gpu_layout_runtime::mapping::{Mapping, Region};

/// Says that a [`Tile`] is in shared memory.
#[derive(Debug)]
pub enum InShared {}

/// Says that a [`Tile`] is part of a vector.
#[derive(Debug)]
pub enum InGlobal {}

/// Records that all lanes of a team read through [`view`](Self::view), and write through [`Team::write`].
#[doc(alias = "__shared__")]
pub struct Tile<'a, T, Home = InShared> {
    pub(super) window: Window,
    records: crate::Borrowing<'a, (T, Home)>,
}

/// A team's own part of a vector: [`Teams::covering`](super::Teams::covering) says how many records that is.
/// The last team's part may be shorter.
pub type Chunk<'a, T> = Tile<'a, T, InGlobal>;

impl<T: GpuLayout, Home> Tile<'_, T, Home> {
    /// The number of records.
    #[inline(always)]
    pub const fn len(&self) -> usize {
        self.window.region.count()
    }

    /// Whether there are no records.
    #[inline(always)]
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The records, to read.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T> {
        // SAFETY: writing needs `&mut self` in every lane, and starts and ends with a barrier.
        unsafe { View::new(self.window) }
    }
}

impl<T: GpuLayout, Home> fmt::Debug for Tile<'_, T, Home> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tile of {}", self.len())
    }
}

/// Stands for a `#[shared(N)]` parameter.
pub struct Fixed<P, const N: usize>(PhantomData<P>);

/// A tile's columns have room for a multiple of this many records, which aligns them.
pub(super) const TILE_LANES: usize = 16;

/// Reads a tile's offset in shared memory.
#[inline(always)]
unsafe fn shared_window(words: &mut Reader, len: usize) -> Window {
    // SAFETY: the caller's promise. The offset is written in units of 16, which shows the alignment.
    let base = unsafe { words.shared.add(16 * words.size()) };
    Window::new(Mapping::columns(base, len.next_multiple_of(TILE_LANES)), Region::line(len))
}

/// The whole team must call this, with shared memory that is not in use.
#[inline(always)]
unsafe fn with_defaults<'a, T: GpuLayout + Default>(
    window: Window,
    [count, lanes, _]: [usize; 3],
) -> Tile<'a, T> {
    // SAFETY: the caller's promise; each record has one lane, and a barrier follows.
    unsafe {
        Team::new(0, count, lanes).phase(|lane| {
            let mut index = lane.index();
            while index < window.region.count() {
                access::store(&window.mapping, index, T::default());
                index += lanes;
            }
        });
    }
    Tile { window, records: PhantomData }
}

simple_param! {
    [T: GpuLayout + Default] fn(Tile<T>), lent as Tile<'a, T>, Signature::new::<T>("tile", 2, NEEDS_TEAM),
    decode: |words| -> (Window, [usize; 3]) {
        let len = words.size();
        (shared_window(words, len), words.domain)
    }
    lend: |(window, domain), _| with_defaults(window, domain)
}

simple_param! {
    [T: GpuLayout + Default, const N: usize] Fixed<fn(Tile<T>), N>, lent as Tile<'a, T>, Signature::new::<[T; N]>("fixed tile", 1, NEEDS_TEAM),
    decode: |words| -> (Window, [usize; 3]) { (shared_window(words, N), words.domain) }
    lend: |(window, domain), _| with_defaults(window, domain)
}

simple_param! {
    [T: GpuLayout, const N: usize] Fixed<fn(UnsafeView<T>), N>, lent as UnsafeView<'a, T>, Signature::new::<[T; N]>("raw tile", 1, NEEDS_TEAM),
    decode: |words| -> Window { shared_window(words, N) }
    lend: |window, _| UnsafeView::new(window)
}

simple_param! {
    [T: GpuLayout] fn(Chunk<T>), lent as Chunk<'a, T>, Signature::new::<T>("chunk", WINDOW_WORDS, NEEDS_TEAM),
    decode: |words| -> (Window, usize) { (words.window::<usize>(), words.domain[2]) }
    lend: |(all, each), [team, _, _]| {
        let start = (team * each).min(all.region.count());
        let window = Window::new(all.mapping.skip(start), Region::line(each.min(all.region.count() - start)));
        Tile { window, records: PhantomData }
    }
}
