//! The ways in which a vector's records can lie in memory.

use crate::{
    Device, Error, GpuLayout, Result, Sealed, description::record_type, memory::MemoryResource,
    record::shape::Shape,
};
use gpu_layout_runtime::{
    buffer::Buffer,
    mapping::Mapping,
    profile::notes::{RecordType, Records},
};
use std::{ptr, sync::Arc};

/// Columns start on lines of this many bytes.
pub(crate) const CACHE_LINE: usize = 128;

/// Here a tile is a layout's run of records, and its lanes are those records. Narrower tiles could misalign packed columns,
/// so they use the struct's own offsets.
pub(crate) const FEWEST_PACKED_LANES: usize = 16;

/// How a vector's columns lie in memory: [`Soa`], [`Aos`] or [`Aosoa`]. The same kernels run on each. Sealed.
///
/// ```
/// use gpu_layout::{Layout, prelude::*};
///
/// fn record_bytes<L: Layout>(device: &Device) -> gpu_layout::Result<usize> {
///     Ok(GpuVec::<(u8, f64), L>::with_capacity(device, 1)?.describe().record_bytes)
/// }
///
/// let device = Device::best()?;
/// assert_eq!(record_bytes::<Soa>(&device)?, 9);
/// assert_eq!(record_bytes::<Aosoa<32>>(&device)?, 9);
/// assert_eq!(record_bytes::<Aos>(&device)?, 16); // The struct's padding is stored too.
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub trait Layout: Sealed + Send + Sync + 'static {
    /// The records in a tile, or `None` if one tile holds them all.
    #[doc(hidden)]
    const LANES: Option<usize>;
}

/// Struct of arrays: one column for each scalar. The default, and the fastest for most kernels.
///
/// [`Layout`] has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Soa;

/// Array of structs: the same bytes as a `Vec` of the records, unless they hold an enum with fields or a converted type.
///
/// [`Layout`] has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aos;

/// Array of structs of arrays: the records lie in tiles of `L`, each a small struct of arrays. `L` is a power of two, up to
/// 2³⁰. These tiles are runs of records, and are unrelated to a team's [`Tile`](crate::team::Tile) of shared memory.
///
/// [`Layout`] has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aosoa<const L: usize>;

impl Sealed for Soa {}
impl Sealed for Aos {}
impl<const L: usize> Sealed for Aosoa<L> {}

impl Layout for Soa {
    const LANES: Option<usize> = None;
}

impl Layout for Aos {
    const LANES: Option<usize> = Some(1);
}

impl<const L: usize> Layout for Aosoa<L> {
    const LANES: Option<usize> = {
        assert!(
            L.is_power_of_two() && L <= 1 << 30,
            "the tile of an `Aosoa` must be a power of two, up to 2^30"
        );
        Some(L)
    };
}

/// A type of record in a layout. Code that takes this value in place of the two types is compiled only once.
pub(crate) struct Format {
    pub shape: &'static Shape,
    lanes: Option<usize>,
    /// Of the Rust type, which for a coded record may differ from that of its stored form.
    align: usize,
    profiled: &'static dyn RecordType,
}

/// Room for some records, not yet at any address.
pub(crate) struct Placement {
    pub mapping: Mapping,
    pub capacity: usize,
    pub memory: std::alloc::Layout,
}

impl Format {
    pub const fn of<T: GpuLayout, L: Layout>() -> &'static Self {
        const { &Self { shape: T::SHAPE, lanes: L::LANES, align: align_of::<T>(), profiled: record_type::<T>() } }
    }

    /// Allocates room for some records. It returns their mapping too, and how many fit.
    pub fn allocate(
        &self,
        device: &Device,
        records: usize,
        resource: Arc<dyn MemoryResource>,
    ) -> Result<(Buffer, Mapping, usize)> {
        let Placement { mapping, capacity, memory } = self.place(records)?;
        let buffer = Buffer::new(device, resource, memory)?;
        let mapping = Mapping { base: buffer.base(), ..mapping };
        buffer.label(Records { of: self.profiled, mapping });
        Ok((buffer, mapping, capacity))
    }

    pub fn place(&self, records: usize) -> Result<Placement> {
        // No mapping could describe one field of a group in packed tiles.
        let native = self.lanes.is_some_and(|lanes| lanes < FEWEST_PACKED_LANES || self.shape.has_groups);
        let width = if native { self.shape.size } else { self.shape.packed };
        let place = || {
            let (mapping, capacity) = match self.lanes {
                Some(lanes) => {
                    let (tile_bytes, shift) = (lanes.checked_mul(width)?, lanes.ilog2());
                    let mapping =
                        Mapping { lanes, shift, native, ..Mapping::structs(ptr::null_mut(), tile_bytes) };
                    (mapping, records.checked_next_multiple_of(lanes)?)
                }
                None => {
                    // An odd number of lines keeps the columns from competing for the same sets of a cache.
                    let lines = if records == 0 { 0 } else { records.div_ceil(CACHE_LINE) | 1 };
                    let lanes = lines.checked_mul(CACHE_LINE)?;
                    (Mapping::columns(ptr::null_mut(), lanes), lanes)
                }
            };
            let memory =
                std::alloc::Layout::from_size_align(capacity.checked_mul(width)?, CACHE_LINE.max(self.align))
                    .ok()?;
            (capacity <= isize::MAX as usize).then_some(Placement { mapping, capacity, memory })
        };
        place().ok_or_else(|| Error::too_many_bytes(records, width))
    }
}
