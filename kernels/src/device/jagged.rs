//! A kernel's access to jagged data, and the kernels that build and move it.

use super::count_up_to;
use gpu_layout::{Parameter, accumulate::Operator, prelude::*};

/// Reads any list of a [`Jagged`](crate::Jagged), as a kernel's parameter. The caller passes that by `&`.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{Jagged, Lists};
///
/// #[kernel]
/// fn cell_mass(mass: &mut f32, #[index] cell: usize, corners: Lists<u32>, masses: View<f32>) {
///     *mass = corners.at(cell).iter().map(|corner| masses.at(corner as usize)).sum();
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let corners: Jagged<u32> = Jagged::from_lists(&device, [vec![0, 1], vec![1, 2]])?;
/// let masses: GpuVec<f32> = GpuVec::from_slice(&device, &[1.0, 2.0, 4.0])?;
/// let mut totals: GpuVec<f32> = GpuVec::filled(&device, 2, 0.0)?;
/// cell_mass(&mut totals, &corners, &masses)?;
/// assert_eq!(totals.to_vec()?, [3.0, 6.0]);
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Parameter)]
pub struct Lists<'a, T> {
    pub(crate) starts: View<'a, u32>,
    pub(crate) items: View<'a, T>,
}

impl<'a, T: GpuLayout> Lists<'a, T> {
    /// Returns the number of lists.
    #[inline(always)]
    pub const fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Returns whether there are no lists.
    #[inline(always)]
    pub const fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns one list.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, index: usize) -> View<'a, T> {
        self.items.slice(self.starts.at(index) as usize..self.starts.at(index + 1) as usize)
    }
}

/// Reads and writes the invocation's own list of a [`Jagged`](crate::Jagged), as a kernel's parameter. The caller passes that
/// by `&mut`, and the kernel runs once for each list. It cannot change the list's length.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{Jagged, ListMut};
///
/// #[kernel]
/// fn age(mut contacts: ListMut<f32>, dt: f32) {
///     for k in 0..contacts.len() {
///         contacts.update(k, |age| *age += dt);
///     }
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let mut ages: Jagged<f32> = Jagged::from_lists(&Device::cpu(), [vec![0.0, 1.0], vec![]])?;
/// age(&mut ages, 0.5)?;
/// assert_eq!(ages.to_vecs()?, [vec![0.5, 1.5], vec![]]);
/// # Ok(()) }
/// ```
#[derive(Parameter)]
pub struct ListMut<'a, T> {
    /// No other invocation's range overlaps the one between these two.
    #[own]
    pub(crate) start: u32,
    #[own]
    pub(crate) end: u32,
    pub(crate) items: UnsafeView<'a, T>,
}

impl<T: GpuLayout> ListMut<'_, T> {
    /// Returns the number of items.
    #[inline(always)]
    pub const fn len(&self) -> usize {
        (self.end - self.start) as usize
    }

    /// Returns whether there are no items.
    #[inline(always)]
    pub const fn is_empty(&self) -> bool {
        self.start == self.end
    }

    /// Returns the items, to read. Every method of [`View`] is one call away.
    #[inline(always)]
    pub fn as_view(&self) -> View<'_, T> {
        // SAFETY: the range is this invocation's own, and it writes nothing while `self` is borrowed.
        unsafe { self.items.assume_unwritten() }.slice(self.start as usize..self.end as usize)
    }

    /// Returns the items, to write. Every method of [`ViewMut`] is one call away.
    #[inline(always)]
    pub fn as_view_mut(&mut self) -> ViewMut<'_, T> {
        // SAFETY: the range is this invocation's own, and `self` is unusable while the result lives.
        unsafe { self.items.assume_exclusive() }.slice(self.start as usize..self.end as usize)
    }

    /// Returns one item. It panics if the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn at(&self, index: usize) -> T {
        self.as_view().at(index)
    }

    /// Overwrites one item. It panics if the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(&mut self, index: usize, item: T) {
        self.as_view_mut().set(index, item);
    }

    /// Changes one item in place, moving only the columns that `change` uses. It panics if the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn update<R>(&mut self, index: usize, change: impl FnOnce(&mut T) -> R) -> R {
        self.as_view_mut().update(index, change)
    }
}

impl<T: GpuLayout> core::fmt::Debug for Lists<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{} lists", self.len())
    }
}

impl<T: GpuLayout> core::fmt::Debug for ListMut<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "List of {}", self.len())
    }
}

/// An addition that stops at the largest number, so that running totals never fall.
pub struct Saturating;

impl Operator<u32> for Saturating {
    const IDENTITY: u32 = 0;

    #[inline(always)]
    fn combine(a: u32, b: u32) -> u32 {
        a.saturating_add(b)
    }
}

gpu_layout::instantiate!(super::scan::scan<u32, Saturating>);

#[kernel]
pub fn count_keys(key: &u32, counts: AtomicView<u32>) {
    assert!((*key as usize) < counts.len(), "a key is not the index of a list");
    counts.fetch_add(*key as usize, 1);
}

#[kernel]
pub fn measure(count: &mut u32, start: &u32, end: &u32) {
    *count = end - start;
}

#[kernel]
pub fn find_owners(owner: &mut u32, #[index] item: usize, starts: View<u32>) {
    *owner = count_up_to(starts, item) as u32 - 1;
}

/// Where each item comes from, when list `i` comes from the old list `sources[i]`.
#[kernel]
pub fn trace_items(
    source: &mut u32,
    #[index] item: usize,
    starts: View<u32>,
    sources: View<u32>,
    old_starts: View<u32>,
) {
    let list = count_up_to(starts, item) - 1;
    *source = old_starts.at(sources.at(list) as usize) + (item as u32 - starts.at(list));
}
