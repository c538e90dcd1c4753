//! A kernel's arguments travel as 64-bit words, whose meaning does not depend on how a target lays out types.

use crate::{Coordinates, accumulate::rounds::MAX_ROUNDS, view::Window};
use core::ptr;
use gpu_layout_abi::names::LANES_WORD;
use gpu_layout_runtime::{
    mapping::{Mapping, Region},
    target,
};

/// The stream's status, the three numbers of the domain, the address of a length, and the bytes of shared
/// memory. For teams, the domain is their number, their lanes, and the records of each. In a round that finishes totals,
/// the last word is the complement of the round's number.
pub(crate) const HEADER_WORDS: usize = gpu_layout_abi::names::HEADER_WORDS;

/// The number of words that [`Reader::window`] reads.
pub(crate) const WINDOW_WORDS: usize = 12;

/// In a narrow launch, every extent is below this, and every container spans fewer than four times as many records. Any
/// other launch of the kernel takes the entry point for any layout.
pub(crate) const NARROW_LIMIT: usize = 1 << 30;

pub struct Reader {
    next: *const u64,
    /// Whether every mapping is plain columns. It is a constant in each driver.
    flat: bool,
    /// Whether the launch is narrow. It is a constant too.
    narrow: bool,
    /// Whether the domain has several rows, and the launch is narrow.
    pub(crate) narrow_rows: bool,
    pub(crate) domain: [usize; 3],
    pub(crate) shared_bytes: usize,
    /// The team's shared memory.
    pub(crate) shared: *mut u8,
}

/// # Safety
///
/// Each method must meet the words that the host wrote for it.
impl Reader {
    #[inline(always)]
    pub(crate) unsafe fn new(words: *const u64, flat: bool, narrow: bool) -> Self {
        // SAFETY: the header is always there, and its address is null or that of a length.
        unsafe {
            let [_, width, height, depth, limit, shared_bytes] = words.cast::<[u64; HEADER_WORDS]>().read();
            Self {
                next: words.add(HEADER_WORDS),
                flat,
                narrow,
                narrow_rows: false,
                domain: [
                    if flat { extent(width, narrow) } else { limited(width as usize, limit) },
                    extent(height, narrow),
                    extent(depth, narrow),
                ],
                shared_bytes: shared_bytes as usize,
                shared: ptr::null_mut(),
            }
        }
    }

    /// The number of the round, if this launch only finishes totals.
    #[inline(always)]
    pub(crate) fn round(&self) -> Option<usize> {
        (!self.shared_bytes < MAX_ROUNDS).then_some(!self.shared_bytes)
    }

    /// Passes over some words, and returns the address of the first.
    #[inline(always)]
    pub(crate) unsafe fn skip(&mut self, count: usize) -> *const u64 {
        // SAFETY: the caller's promise.
        unsafe {
            self.next = self.next.add(count);
            self.next.sub(count)
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn word(&mut self) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { self.skip(1).read() }
    }

    #[inline(always)]
    pub(crate) unsafe fn size(&mut self) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.word() as usize }
    }

    #[inline(always)]
    unsafe fn extent(&mut self) -> usize {
        // SAFETY: the caller's promise.
        extent(unsafe { self.word() }, self.narrow)
    }

    #[inline(always)]
    pub(crate) unsafe fn address(&mut self) -> *mut u8 {
        // SAFETY: the caller's promise. The host has no addresses in a GPU's shared memory.
        unsafe { target::device_address(ptr::with_exposed_provenance_mut(self.size())) }
    }

    /// The dimensions that `I` lacks come out as constants.
    #[inline(always)]
    pub(crate) unsafe fn window<I: Coordinates>(&mut self) -> Window {
        // SAFETY: the caller's promise.
        unsafe { self.window_for::<I, true>() }
    }

    /// Unless the launch may `WRITE` the records, their loads are free to move past its stores.
    #[inline(always)]
    pub(crate) unsafe fn window_for<I: Coordinates, const WRITE: bool>(&mut self) -> Window {
        // SAFETY: the caller's promise. What an argument lends for reading, nothing writes until the launch has ended.
        unsafe {
            let base = match WRITE {
                true => self.address(),
                false => target::read_only_address(ptr::with_exposed_provenance_mut(self.size())),
            };
            let (first, lanes, tile_bytes, mode) = (self.size(), self.size(), self.size(), self.word());
            let (width, height, depth, pitch) =
                (self.extent(), self.extent(), self.extent(), [self.extent(), self.extent()]);
            let (capacity, limit) = (self.size(), self.word());
            let (mapping, width) = if self.flat {
                (Mapping::columns(base, lanes).skip(first), width)
            } else {
                let (shift, native) = (mode as u32, mode >> 32 != 0);
                (
                    Mapping { base, first, lanes, tile_bytes, shift, native, flat: false, values: false },
                    limited(width, limit),
                )
            };
            let extent = I::narrow([width, height, depth]).widen(1);
            Window {
                mapping,
                region: Region { extent, pitch },
                step: 1,
                is_column: false,
                capacity,
                narrow: self.narrow && I::RANK > 1,
                global: true,
            }
        }
    }
}

#[inline(always)]
fn extent(word: u64, narrow: bool) -> usize {
    if narrow { target::keep_narrow(word as u32) as usize } else { word as usize }
}

/// `len`, or the length at `address` if there is one and it is smaller.
#[inline(always)]
unsafe fn limited(len: usize, address: u64) -> usize {
    // SAFETY: the caller's promise.
    let limit = unsafe { ptr::with_exposed_provenance::<u64>(address as usize).as_ref() };
    limit.map_or(len, |&limit| limit.min(len as u64) as usize)
}

/// The words that [`Reader::window`] reads. `limit` is the address of a length on the device, or 0.
pub(crate) fn window_words(
    &Window { mapping, region, capacity, .. }: &Window,
    limit: usize,
) -> [u64; WINDOW_WORDS] {
    let Mapping { base, first, lanes, tile_bytes, shift, native, .. } = mapping;
    let ([width, height, depth], [row, plane]) = (region.extent, region.pitch);
    let mut words = [
        base.expose_provenance(),
        first,
        0,
        tile_bytes,
        0,
        width,
        height,
        depth,
        row,
        plane,
        capacity,
        limit,
    ]
    .map(|word| word as u64);
    words[LANES_WORD] = lanes as u64;
    words[4] = u64::from(shift) | u64::from(native) << 32;
    words
}
