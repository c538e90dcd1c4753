//! Read access to any record.

use super::{Coordinates, Iter, Window};
use crate::{FieldList, GpuLayout, PitchedPtr, Scalar, Selection, record::access};
use core::{fmt, marker::PhantomData, mem::MaybeUninit, ops::RangeBounds};
use gpu_layout_runtime::mapping::{Mapping, Region};

/// Reads any record of a vector or an array, whatever its layout.
///
/// A kernel takes one as a parameter to gather: to read records other than its own. Reading a record loads only the columns
/// that are then used. It is `Copy`, and borrows its container, so it cannot outlive a resize.
///
/// A record lies in several columns, so there is no `view[i]`: [`at`](Self::at) gives a copy.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[kernel]
/// fn look_up(out: &mut f32, which: &u32, table: View<f32>) {
///     *out = table.at(*which as usize);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let table: GpuVec<f32> = GpuVec::from_slice(&device, &[0.5, 1.5, 2.5])?;
/// let which: GpuVec<u32> = GpuVec::from_slice(&device, &[2, 0])?;
/// let mut out: GpuVec<f32> = GpuVec::filled(&device, 2, 0.0)?;
/// look_up(&mut out, &which, &table)?;
/// assert_eq!(out.to_vec()?, [2.5, 0.5]);
/// # Ok(()) }
/// ```
#[doc(alias("vector_gpu_ker", "vector_gpu_ker_ref", "print_size", "operator="))]
pub struct View<'a, T, I = usize> {
    pub(crate) window: Window,
    pub(super) records: crate::Borrowing<'a, (T, I)>,
}

/// A [`View`] of a 2-D array, indexed by `[x, y]`.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let grid = View2::from_slice(&[1, 2, 3, 4, 5, 6], [3, 2]).unwrap();
/// assert_eq!((grid.at([2, 0]), grid.get([3, 0])), (3, None));
/// assert!(grid.row(1).iter().eq([4, 5, 6]));
/// assert!(grid.column(1).iter().eq([2, 5]));
/// assert!(grid.window([1, 0], [2, 2]).iter().eq([2, 3, 5, 6]));
/// ```
pub type View2<'a, T> = View<'a, T, [usize; 2]>;

/// A [`View`] of a 3-D array, indexed by `[x, y, z]`.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let cube = View3::from_slice(&[1, 2, 3, 4], [2, 1, 2]).unwrap();
/// assert_eq!(cube.at([0, 0, 1]), 3);
/// assert!(cube.plane(1).iter().eq([3, 4]));
/// ```
pub type View3<'a, T> = View<'a, T, [usize; 3]>;

impl<T, I> View<'_, T, I> {
    /// The window must hold records of type `T`, in no more dimensions than `I` has, which this processor can
    /// reach and nothing writes for the view's lifetime.
    #[inline(always)]
    pub(crate) const unsafe fn new(window: Window) -> Self {
        Self { window, records: PhantomData }
    }
}

impl<'a, T: GpuLayout, I: Coordinates> View<'a, T, I> {
    /// Returns the capacity of the vector, if this views all of it; otherwise the length.
    #[inline(always)]
    pub const fn capacity(&self) -> usize {
        self.window.capacity
    }

    /// Returns a copy of the record at `index`, or `None` out of bounds.
    #[inline(always)]
    pub fn get(&self, index: I) -> Option<T> {
        // SAFETY: the index is in bounds.
        if self.window.contains(index.widen(0)) { Some(unsafe { self.get_unchecked(index) }) } else { None }
    }

    /// Returns a copy of the record at `index`.
    ///
    /// # Panics
    ///
    /// If an index is out of bounds.
    #[inline(always)]
    #[track_caller]
    #[doc(alias = "get_o")]
    pub fn at(&self, index: I) -> T {
        self.window.check(index);
        // SAFETY: the index is in bounds.
        unsafe { self.get_unchecked(index) }
    }

    /// Returns the record at `offset` from `index`, or the nearest one if that is outside. It has no branches, which
    /// makes it the quickest way to read a stencil's neighbours.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let line: View<u32> = View::from(&[10, 20, 30]);
    /// assert_eq!([line.near(0, -1), line.near(0, 1), line.near(2, 1)], [10, 20, 30]);
    /// ```
    ///
    /// # Panics
    ///
    /// If the view is empty.
    #[inline(always)]
    #[track_caller]
    pub fn near(&self, index: I, offset: I::Offset) -> T {
        assert!(self.window.contains([0; 3]), "an empty view has no nearest record");
        let (index, offset, extent) = (index.widen(0), I::widen_offset(offset), self.window.region.extent);
        let clamped =
            |k: usize| ((index[k] as isize).wrapping_add(offset[k]).max(0) as usize).min(extent[k] - 1);
        // SAFETY: each coordinate is below the extent.
        unsafe { self.get_unchecked(I::narrow([clamped(0), clamped(1), clamped(2)])) }
    }

    /// Returns a copy of the record at `index`, with no bounds check.
    ///
    /// # Safety
    ///
    /// The index must be in bounds.
    #[inline(always)]
    pub unsafe fn get_unchecked(&self, index: I) -> T {
        self.window.look_ahead::<T, I>(index);
        let (mapping, index) = self.window.place_to_gather::<T, I>(index);
        // SAFETY: the caller's promise, and the view's invariant.
        unsafe { access::load(&mapping, index) }
    }

    /// Starts loading a record into the cache, so that a later read waits less. It does nothing for an index out of bounds.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// #[kernel]
    /// fn add_up(total: &mut f32, #[column] terms: View<f32>) {
    ///     for row in 0..terms.len() {
    ///         terms.prefetch(row + 4);
    ///         *total += terms.at(row);
    ///     }
    /// }
    ///
    /// # fn main() -> gpu_layout::Result<()> {
    /// let mut totals: GpuVec<f32> = GpuVec::filled(&Device::cpu(), 2, 0.0)?;
    /// let terms = GpuArray2::from_slice(totals.device(), [2, 2], &[1.0_f32, 2.0, 3.0, 4.0])?;
    /// add_up(&mut totals, &terms)?;
    /// assert_eq!(totals.to_vec()?, [4.0, 6.0]);
    /// # Ok(()) }
    /// ```
    #[inline(always)]
    pub fn prefetch(&self, index: I) {
        if self.window.contains(index.widen(0)) {
            let (mapping, index) = self.window.place_to_gather::<T, I>(index);
            access::prefetch::<T>(&mapping, index, 0);
        }
    }

    /// Returns an iterator over the records, row by row, without the padding.
    #[inline(always)]
    pub fn iter(&self) -> Iter<'a, T, I> {
        Iter::new(*self)
    }

    /// Returns a view of each field.
    #[inline(always)]
    #[doc(alias = "get<p>")]
    pub fn fields(&self) -> T::Fields<Self> {
        // SAFETY: this is a view of `T` that only reads.
        unsafe { T::split(self) }
    }

    /// Returns a tuple of views of the chosen fields.
    #[inline(always)]
    pub fn select<S: FieldList<Record = T>>(&self, fields: Selection<S>) -> S::Views<Self> {
        // SAFETY: this is a view of `T` that only reads.
        unsafe { fields.0.views(self) }
    }

    /// Returns the box of records that starts at `origin`.
    ///
    /// # Panics
    ///
    /// If that part does not lie inside the view.
    #[inline(always)]
    #[track_caller]
    #[must_use]
    #[doc(alias("rectangle", "submatrix"))]
    pub fn window(&self, origin: I, extent: I) -> Self {
        self.narrowed(self.window.part(origin.widen(0), extent.widen(1)))
    }

    /// Returns where the untyped storage below this view starts.
    #[inline(always)]
    #[doc(alias = "getBase")]
    pub const fn base_ptr(&self) -> *const u8 {
        self.window.mapping.base
    }

    /// Returns the number of the column that holds the byte at `address`, and the record's index, if the byte belongs
    /// to this view. Columns count in order of declaration, as in a [`Description`](crate::Description).
    ///
    /// ```
    /// use gpu_layout::HostVec;
    ///
    /// let pairs = HostVec::from_iter([(1_u8, 0.5_f32); 4]);
    /// let address = &raw const pairs.columns().1[3];
    /// assert_eq!(pairs.view().locate(address.cast()), Some((1, 3)));
    /// ```
    #[doc(alias = "check_device_pointer")]
    pub fn locate(&self, address: *const u8) -> Option<(usize, I)> {
        self.window.locate::<T>(address).map(|(column, position)| (column, I::narrow(position)))
    }

    #[inline(always)]
    #[track_caller]
    fn narrowed<J>(&self, part: Option<Window>) -> View<'a, T, J> {
        let Some(part) = part else { panic!("range out of bounds") };
        // SAFETY: callers pass a part of this view with the dimensions of `J`.
        unsafe { View::new(part) }
    }
}

impl<T: GpuLayout> View<'_, T> {
    /// Returns the first record, if any.
    #[inline(always)]
    pub fn first(&self) -> Option<T> {
        self.get(0)
    }

    /// Returns the records at several indices. One check covers them all, so their loads overlap.
    ///
    /// ```
    /// use gpu_layout::prelude::*;
    ///
    /// let letters: View<char> = View::from(&['a', 'b', 'c']);
    /// assert_eq!(letters.at_each([2, 0]), ['c', 'a']);
    /// ```
    ///
    /// # Panics
    ///
    /// If an index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn at_each<const N: usize>(&self, indices: [u32; N]) -> [T; N] {
        let mut highest = 0;
        crate::unroll::<N>(|n| highest = indices[n].max(highest));
        if N != 0 {
            self.window.check(highest as usize);
        }
        let mut records = MaybeUninit::<[T; N]>::uninit();
        // SAFETY: the indices are in bounds, and each record is written.
        unsafe {
            let first = records.as_mut_ptr().cast::<T>();
            crate::unroll::<N>(
                #[inline(always)]
                |n| first.add(n).write(self.get_unchecked(indices[n] as usize)),
            );
            records.assume_init()
        }
    }

    /// Returns the last record, if any.
    #[inline(always)]
    pub fn last(&self) -> Option<T> {
        self.get(self.len().wrapping_sub(1))
    }

    /// Returns a range of the records.
    ///
    /// # Panics
    ///
    /// If that part does not lie inside the view.
    #[inline(always)]
    #[track_caller]
    #[must_use]
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Self {
        self.narrowed(self.window.range(range))
    }
}

impl<'a, T: GpuLayout> View2<'a, T> {
    /// Returns one row.
    ///
    /// # Panics
    ///
    /// If an index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, y: usize) -> View<'a, T> {
        self.narrowed(self.window.row(y))
    }

    /// Returns one column of the array.
    ///
    /// # Panics
    ///
    /// If an index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn column(&self, x: usize) -> View<'a, T> {
        self.narrowed((x < self.extent()[0]).then(|| self.window.column(x)))
    }
}

impl<'a, T: GpuLayout> View3<'a, T> {
    /// Returns one plane.
    ///
    /// # Panics
    ///
    /// If an index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn plane(&self, z: usize) -> View2<'a, T> {
        self.narrowed(self.window.plane(z))
    }
}

impl<'a, T: Scalar> View<'a, T> {
    /// Returns the column as a plain slice, if its layout makes it one.
    ///
    /// ```
    /// use gpu_layout::{HostVec, View};
    ///
    /// let structs = [(1_u8, 0.5_f32), (2, 1.5)];
    /// let columns = HostVec::from_iter(structs);
    /// assert_eq!(columns.view().fields().1.as_slice(), Some(&[0.5, 1.5][..]));
    /// assert_eq!(View::from(&structs).fields().1.as_slice(), None);
    /// ```
    #[inline(always)]
    #[doc(alias = "getPointer")]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        // SAFETY: the scalars are adjacent, aligned, and not written for `'a`.
        self.window.scalars().map(|first| unsafe { core::slice::from_raw_parts(first, self.len()) })
    }
}

impl<T: Scalar> View2<'_, T> {
    /// Returns a pointer to the first element with the pitch of the rows, if the layout makes them plain arrays.
    #[inline(always)]
    pub fn as_pitched_ptr(&self) -> Option<PitchedPtr<T>> {
        self.window.pitched().map(PitchedPtr::from)
    }
}

impl<'a, T: GpuLayout, I: Coordinates> View<'a, T, I> {
    /// Views structs in ordinary memory, which are given row by row. `None` unless they fill the extent.
    #[inline(always)]
    pub fn from_slice(records: &'a [T], extent: I) -> Option<Self> {
        let [width, height, depth] = extent.widen(1);
        (width.checked_mul(height)?.checked_mul(depth)? == records.len()).then(|| {
            let mapping = Mapping::values(records.as_ptr().cast_mut());
            // SAFETY: the window is the borrowed slice.
            unsafe { Self::new(Window::new(mapping, Region::dense(extent.widen(1)))) }
        })
    }
}

impl<'a, T: GpuLayout, S: AsRef<[T]> + ?Sized> From<&'a S> for View<'a, T> {
    #[inline(always)]
    fn from(records: &'a S) -> Self {
        let records = records.as_ref();
        Self::from_slice(records, records.len()).expect("a slice fills its own length")
    }
}

impl<T: GpuLayout + fmt::Debug, I: Coordinates> fmt::Debug for View<'_, T, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View of {:?} ", self.extent())?;
        f.debug_list().entries(self.iter()).finish()
    }
}
