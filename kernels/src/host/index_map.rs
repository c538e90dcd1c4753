//! A sort, a permutation or a filter that is worked out once, and applied to several containers.

use super::{
    containers::{Containers, private::Move},
    jagged::Jagged,
    rearrange::{gathered, gathered_from_afar, unique},
    scratch::filled,
    select::{Choice, listed},
    sort::{Key, argsort},
};
use crate::device::rearrange::{NONE, as_option, invert};
use gpu_layout::{Layout, Records, Result, prelude::*, profile};

/// Says where records go in a sort, a permutation or a filter, so that several containers can be rearranged together.
///
/// Making one and applying one both wait for the device, and report a kernel's panic.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::IndexMap;
///
/// let device = Device::best()?;
/// let mut ages: GpuVec<u8> = GpuVec::from_slice(&device, &[30, 10, 20])?;
/// let mut initials: GpuVec<char> = GpuVec::from_slice(&device, &['a', 'b', 'c'])?;
/// let by_age = IndexMap::sorting(&ages)?;
/// by_age.apply((&mut ages, &mut initials))?;
/// assert_eq!(initials.to_vec()?, ['b', 'c', 'a']);
/// assert_eq!(by_age.destinations()?.to_vec()?, [Some(2), Some(0), Some(1)]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Debug)]
#[doc(alias("zip_iterator", "permutation"))]
pub struct IndexMap {
    sources: GpuVec<u32>,
    old_len: usize,
    /// Whether the sources may jump about.
    jumps: bool,
}

impl IndexMap {
    pub(super) fn new(sources: GpuVec<u32>, old_len: usize, jumps: bool) -> Result<Self> {
        sources.device().synchronize().map(|()| Self { sources, old_len, jumps })
    }

    /// Makes the map that sorts by these keys. Records with equal keys keep their order.
    pub fn sorting<K: Key>(keys: impl Records<Item = K, Index = usize>) -> Result<Self> {
        let _call = profile::algorithm("IndexMap::sorting");
        let keys = keys.into_slice();
        Self::new(argsort(keys)?, keys.len(), true)
    }

    /// Makes the map after which record `i` is the one that was at `order[i]`. An index out of range or repeated is an error.
    pub fn permuting(order: impl Records<Item = u32, Index = usize>) -> Result<Self> {
        let _call = profile::algorithm("IndexMap::permuting");
        let order = order.into_slice();
        Self::new(unique("permutation", order, order.len())?, order.len(), true)
    }

    /// Makes the map that keeps the chosen records, in their order.
    pub fn selecting<T: GpuLayout>(
        records: impl Records<Item = T, Index = usize>,
        choice: impl Choice<T>,
    ) -> Result<Self> {
        let _call = profile::algorithm("IndexMap::selecting");
        let records = records.into_slice();
        Self::new(listed(records, choice, true)?, records.len(), false)
    }

    /// Makes the map that drops the chosen records, and keeps the others in their order.
    pub fn removing<T: GpuLayout>(
        records: impl Records<Item = T, Index = usize>,
        choice: impl Choice<T>,
    ) -> Result<Self> {
        let _call = profile::algorithm("IndexMap::removing");
        let records = records.into_slice();
        Self::new(listed(records, choice, false)?, records.len(), false)
    }

    /// Rearranges containers that are as long as the one that the map was made from. Each gets a new allocation. After an
    /// error they are all as they were.
    pub fn apply(&self, containers: impl Containers) -> Result<()> {
        let _call = profile::algorithm("IndexMap::apply");
        containers.expect_entries("indices in the map", self.old_len)?;
        let moved = containers.moved(self)?;
        containers.replace_all(moved);
        Ok(())
    }

    /// Returns the old index of each record that is kept, in the new order.
    pub fn sources(&self) -> GpuSlice<'_, u32> {
        self.sources.as_slice()
    }

    /// Returns the new index of each old record, or `None` if it is dropped. With these a kernel can renumber the
    /// references that records hold to each other.
    pub fn destinations(&self) -> Result<GpuVec<Option<u32>>> {
        let _call = profile::algorithm("IndexMap::destinations");
        let mut places = filled(&self.sources, self.old_len, NONE)?;
        invert(&self.sources, &mut places)?;
        let mut destinations = filled(&self.sources, self.old_len, None)?;
        as_option(&mut destinations, &places).map(|()| destinations)
    }
}

// While a stream holds a panic, a gather ignores its indices. The waits keep such a result from replacing anything.
impl Move for IndexMap {
    fn records<T: GpuLayout, L: Layout>(&self, records: GpuSlice<T>) -> Result<GpuVec<T, L>> {
        let moved = if self.jumps {
            gathered_from_afar(records, self.sources())
        } else {
            gathered(records, self.sources())
        }?;
        moved.device().synchronize().map(|()| moved)
    }

    fn lists<T: GpuLayout, L: Layout>(&self, lists: &Jagged<T, L>) -> Result<Jagged<T, L>> {
        let moved = lists.gathered(self.sources())?;
        self.sources.device().synchronize()?;
        moved.device().synchronize().map(|()| moved)
    }
}

/// Takes the chosen records out of a vector, and returns the map of that, for other containers and for references to the
/// records. It waits for the device.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let mut ids: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[7, 8, 9])?;
/// let gone: GpuVec<bool> = GpuVec::from_slice(ids.device(), &[false, true, false])?;
/// let map = gpu_layout_kernels::remove_with_map(&mut ids, &gone)?;
/// assert_eq!(ids.to_vec()?, [7, 9]);
/// assert_eq!(map.destinations()?.to_vec()?, [Some(0), None, Some(1)]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
pub fn remove_with_map<T: GpuLayout, L: Layout>(
    records: &mut GpuVec<T, L>,
    choice: impl Choice<T>,
) -> Result<IndexMap> {
    let _call = profile::algorithm("remove_with_map");
    let map = IndexMap::removing(&*records, choice)?;
    map.apply(records).map(|()| map)
}
