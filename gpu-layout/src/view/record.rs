//! References to one record, which load and store its scalars only when they are asked for.

use super::{Coordinates, View, ViewMut, Window};
use crate::{
    GpuLayout, Scalar, Split, Whole,
    record::{access, builtin::checked_element},
};
use core::{
    fmt,
    marker::PhantomData,
    ops::{Deref, DerefMut, Index, IndexMut},
};
use gpu_layout_runtime::mapping::{Mapping, Offset};

/// Reads single fields and array elements of one record, straight from their columns.
///
/// Use it in place of `&T` when a kernel indexes an array in the record by a number that is known only at run time.
/// A `&T` is a copy of the record, so the whole array would have to be loaded first. A kernel takes it as a parameter
/// for its own record, or gets it from [`View::record`] for any other.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[derive(Clone, Copy, GpuLayout)]
/// struct Material { cross_sections: [f32; 100] }
///
/// #[kernel]
/// fn look_up(out: &mut f32, material: &u32, group: &u32, materials: View<Material>) {
///     *out = materials.record(*material as usize).fields().cross_sections[*group as usize];
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let material = Material { cross_sections: std::array::from_fn(|group| group as f32) };
/// let materials: GpuVec<Material> = GpuVec::from_slice(&device, &[material])?;
/// let queries: GpuVec<(u32, u32)> = GpuVec::from_slice(&device, &[(0, 42)])?;
/// let mut out: GpuVec<f32> = GpuVec::filled(&device, 1, 0.0)?;
/// look_up(&mut out, queries.fields().0, queries.fields().1, &materials)?;
/// assert_eq!(out.get(0)?, 42.0);
/// # Ok(()) }
/// ```
#[doc(alias = "get<p>")]
pub struct RecordRef<'a, T> {
    mapping: Mapping,
    index: usize,
    record: crate::Borrowing<'a, T>,
}

/// Reads and writes single fields and array elements of one record, straight in their columns.
///
/// Use it in place of `&mut T` when a kernel indexes an array in the record by a number that is known only at run
/// time. A `&mut T` is a copy of the record, so the whole array would have to be loaded and stored. A kernel takes it
/// as a parameter for its own record, or gets it from [`ViewMut::record_mut`].
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[derive(Clone, Copy, GpuLayout)]
/// struct Parcel { fractions: [f32; 32], species: u32, rate: f32 }
///
/// #[kernel]
/// fn produce(mut parcel: RecordMut<Parcel>, dt: f32) {
///     let p = parcel.get();
///     parcel.fields().fractions[p.species as usize] += p.rate * dt;
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let parcel = Parcel { fractions: [0.0; 32], species: 5, rate: 4.0 };
/// let mut parcels: GpuVec<Parcel> = GpuVec::from_slice(&Device::cpu(), &[parcel])?;
/// produce(&mut parcels, 0.5)?;
/// assert_eq!(parcels.get(0)?.fractions[5], 2.0);
/// # Ok(()) }
/// ```
///
/// A reference to a number dereferences to that number, and one to an array of numbers can be indexed. For any other
/// array, [`element`](Self::element) gives a reference to one element.
pub struct RecordMut<'a, T> {
    mapping: Mapping,
    index: usize,
    record: crate::Borrowing<'a, T>,
}

macro_rules! references {
    ($($reference:ident),*) => {$(
        impl<T> $reference<'_, T> {
            /// The window must hold a `T` at this position, which nothing else writes for the reference's lifetime.
            /// For a `RecordMut`, nothing else may read it either.
            #[inline(always)]
            pub(crate) unsafe fn new(window: &Window, position: [usize; 3]) -> Self {
                let (mapping, index) = window.place(position);
                Self { mapping, index, record: PhantomData }
            }
        }

        impl<T: GpuLayout> $reference<'_, T> {
            /// Returns a copy of the record. Only the columns that are then used are loaded.
            #[inline(always)]
            pub fn get(&self) -> T {
                // SAFETY: the reference's invariant.
                unsafe { access::load(&self.mapping, self.index) }
            }
        }

        impl<T, const N: usize> $reference<'_, [T; N]> {
            /// Returns the number of elements in the array.
            #[inline(always)]
            pub const fn len(&self) -> usize {
                N
            }

            /// Returns whether the array has no elements.
            #[inline(always)]
            pub const fn is_empty(&self) -> bool {
                N == 0
            }
        }

        impl<T> crate::Sealed for $reference<'_, T> {}

        impl<'a, T> Split for $reference<'a, T> {
            type Of<F> = $reference<'a, F>;

            #[inline(always)]
            unsafe fn field<F>(&self, offset: Offset) -> Self::Of<F> {
                $reference { mapping: self.mapping.field(offset), index: self.index, record: PhantomData }
            }
        }

        impl<T: Scalar> Deref for $reference<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                // SAFETY: a number lies aligned in its column, and nothing writes it while `self` is borrowed.
                unsafe { &*access::place(&self.mapping, self.index) }
            }
        }

        impl<T: Scalar, const N: usize> Deref for $reference<'_, Whole<[T; N]>> {
            type Target = [T; N];

            #[inline(always)]
            fn deref(&self) -> &[T; N] {
                // SAFETY: the array lies aligned in one wide column, and nothing writes it while `self` is borrowed.
                unsafe { &*access::place::<Whole<[T; N]>>(&self.mapping, self.index) }
            }
        }

        impl<T: Scalar, const N: usize> Index<usize> for $reference<'_, [T; N]> {
            type Output = T;

            #[inline(always)]
            #[track_caller]
            fn index(&self, index: usize) -> &T {
                // SAFETY: the element exists, lies aligned in its column, and is not written while `self` is borrowed.
                unsafe { &*access::place(&self.mapping.field(checked_element::<T, N>(index)), self.index) }
            }
        }

        impl<T: GpuLayout + fmt::Debug> fmt::Debug for $reference<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.get().fmt(f)
            }
        }
    )*};
}

references!(RecordRef, RecordMut);

impl<T: GpuLayout> RecordRef<'_, T> {
    /// Returns a reference to each field.
    #[inline(always)]
    pub fn fields(&self) -> T::Fields<Self> {
        // SAFETY: this refers to a `T`, and only reads.
        unsafe { T::split(self) }
    }
}

impl<'a, T: GpuLayout, const N: usize> RecordRef<'a, [T; N]> {
    /// Returns a reference to one element of the array.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn element(&self, index: usize) -> RecordRef<'a, T> {
        // SAFETY: the array has this element.
        unsafe { self.field(checked_element::<T, N>(index)) }
    }
}

impl<T> Clone for RecordRef<'_, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for RecordRef<'_, T> {}

impl<T: GpuLayout> RecordMut<'_, T> {
    /// Overwrites the record.
    #[inline(always)]
    pub fn set(&mut self, record: T) {
        // SAFETY: the reference's invariant.
        unsafe { access::store(&self.mapping, self.index, record) }
    }

    /// Lends the record to code that takes a `&mut T`. Only the columns that `change` uses are moved.
    #[inline(always)]
    pub fn update<R>(&mut self, change: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the reference's invariant.
        unsafe { access::update(&self.mapping, self.index, change) }
    }

    /// Returns a reference to each field. They are disjoint, so all can be written at once.
    #[inline(always)]
    pub fn fields(&mut self) -> T::Fields<RecordMut<'_, T>> {
        // SAFETY: this refers to a `T`, and stays borrowed while the results live.
        unsafe { T::split(&self.reborrow()) }
    }

    /// Returns a reference to the same record that lasts for a shorter time, to pass to a helper.
    #[inline(always)]
    pub fn reborrow(&mut self) -> RecordMut<'_, T> {
        RecordMut { mapping: self.mapping, index: self.index, record: PhantomData }
    }

    /// Returns a reference to the same record that only reads.
    #[inline(always)]
    pub fn as_record_ref(&self) -> RecordRef<'_, T> {
        RecordRef { mapping: self.mapping, index: self.index, record: PhantomData }
    }
}

impl<T: GpuLayout, const N: usize> RecordMut<'_, [T; N]> {
    /// Returns a reference to one element of the array.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn element(&mut self, index: usize) -> RecordMut<'_, T> {
        // SAFETY: the array has this element, and stays borrowed while the result lives.
        unsafe { self.reborrow().field(checked_element::<T, N>(index)) }
    }
}

impl<T: Scalar> DerefMut for RecordMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: a number lies aligned in its column, and nothing else uses it while `self` is borrowed.
        unsafe { &mut *access::place(&self.mapping, self.index) }
    }
}

impl<T: Scalar, const N: usize> DerefMut for RecordMut<'_, Whole<[T; N]>> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T; N] {
        // SAFETY: the array lies aligned in one wide column, and nothing else uses it while `self` is borrowed.
        unsafe { &mut *access::place::<Whole<[T; N]>>(&self.mapping, self.index) }
    }
}

impl<T: Scalar, const N: usize> IndexMut<usize> for RecordMut<'_, [T; N]> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: the element exists, lies aligned in its column, and has no other user while `self` is borrowed.
        unsafe { &mut *access::place(&self.mapping.field(checked_element::<T, N>(index)), self.index) }
    }
}

impl<'a, T: GpuLayout, I: Coordinates> View<'a, T, I> {
    /// Returns a reference to a record, through which an array in it can be indexed without loading all of it.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn record(&self, index: I) -> RecordRef<'a, T> {
        self.window.check(index);
        // SAFETY: the index is in bounds, and nothing writes the view's records.
        unsafe { RecordRef::new(&self.window, index.widen(0)) }
    }
}

impl<T: GpuLayout, I: Coordinates> ViewMut<'_, T, I> {
    /// Returns a reference to a record, through which an array in it can be indexed without moving all of it.
    ///
    /// # Panics
    ///
    /// If the index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn record_mut(&mut self, index: I) -> RecordMut<'_, T> {
        self.window.check(index);
        // SAFETY: the index is in bounds, and the view stays borrowed while the result lives.
        unsafe { RecordMut::new(&self.window, index.widen(0)) }
    }
}
