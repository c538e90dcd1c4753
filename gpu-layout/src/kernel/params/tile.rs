//! A team's shared memory: `Tile<T>`, and `#[shared(N)]` on a `Tile<T>` or an `UnsafeView<T>`.

use super::{
    decoder, encoder,
    signature::{NEEDS_TEAM, Signature},
    words::Reader,
};
use crate::{
    GpuLayout, UnsafeView,
    record::access,
    team::{Team, Tile},
    view::Window,
};
use core::marker::PhantomData;
use gpu_layout_runtime::mapping::{Mapping, Region};

/// Stands for a `#[shared(N)]` parameter.
pub struct Fixed<P, const N: usize>(PhantomData<P>);

/// A tile's columns have room for a multiple of this many records, which aligns them.
const TILE_LANES: usize = 16;

/// The bytes of a tile, unless they overflow.
fn bytes<T: GpuLayout>(len: usize) -> Option<usize> {
    len.checked_next_multiple_of(TILE_LANES)?.checked_mul(T::SHAPE.packed)
}

encoder! {
    [T: GpuLayout] usize => fn(Tile<T>), |len, call| {
        call.words.push(len as u64);
        call.shared_memory(bytes::<T>(len), len)
    };
    [T: GpuLayout, const N: usize] () => Fixed<fn(Tile<T>), N>, |(), call| call.shared_memory(bytes::<T>(N), N);
    [T: GpuLayout, const N: usize] () => Fixed<fn(UnsafeView<T>), N>, |(), call| call.shared_memory(bytes::<T>(N), N);
}

decoder! {
    [T: GpuLayout + Default] fn(Tile<T>), lent as Tile<'a, T>, Signature::new::<T>("tile", 2, NEEDS_TEAM),
    decode: |words| -> (Window, [usize; 3]) {
        let len = words.size();
        (shared_window(words, len), words.domain)
    }
    lend: |(window, domain), _| with_defaults(window, domain)
}

decoder! {
    [T: GpuLayout + Default, const N: usize] Fixed<fn(Tile<T>), N>, lent as Tile<'a, T>, Signature::new::<[T; N]>("fixed tile", 1, NEEDS_TEAM),
    decode: |words| -> (Window, [usize; 3]) { (shared_window(words, N), words.domain) }
    lend: |(window, domain), _| with_defaults(window, domain)
}

decoder! {
    [T: GpuLayout, const N: usize] Fixed<fn(UnsafeView<T>), N>, lent as UnsafeView<'a, T>, Signature::new::<[T; N]>("raw tile", 1, NEEDS_TEAM),
    decode: |words| -> Window { shared_window(words, N) }
    lend: |window, _| UnsafeView::new(window)
}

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
            // Shared memory is small, and a GPU counts quicker in 32 bits.
            let mut index = lane.index() as u32;
            while index < window.region.count() as u32 {
                access::store(&window.mapping, index as usize, T::default());
                index += lanes as u32;
            }
        });
        Tile::new(window)
    }
}
