//! Pointers into rows that are padded to a pitch.

use core::{
    cmp::Ordering,
    fmt,
    ops::{Add, AddAssign, Sub, SubAssign},
};

macro_rules! pitched_pointer {
    ($(#[$doc:meta])* $name:ident, $raw:ty, $null:expr) => {
        $(#[$doc])*
        ///
        /// It knows neither the width of a row nor its own column, so `+` and `-` move by elements and ignore
        /// the padding. Comparisons look at the address alone. Moving it is safe; only access is not.
        #[doc(alias("padded_ptr", "operator++", "operator--", "operator+", "operator-", "operator+=", "operator-="))]
        #[doc(alias("operator==", "operator!=", "operator<", "operator<=", "operator>", "operator>="))]
        pub struct $name<T> {
            pointer: $raw,
            pitch: usize,
        }

        // SAFETY: it is only an address. Whoever reads or writes through it answers for that.
        unsafe impl<T: Send + Sync> Send for $name<T> {}
        // SAFETY: as for `Send`.
        unsafe impl<T: Send + Sync> Sync for $name<T> {}

        impl<T> $name<T> {
            /// Makes a pointer into rows that start `pitch` bytes apart.
            pub const fn new(pointer: $raw, pitch: usize) -> Self {
                Self { pointer, pitch }
            }

            /// Returns the raw pointer.
            #[doc(alias = "get")]
            pub const fn as_ptr(self) -> $raw {
                self.pointer
            }

            /// Returns the distance between rows, in bytes.
            #[doc(alias = "get_pitch")]
            pub const fn pitch(self) -> usize {
                self.pitch
            }

            /// Returns whether the pointer is null, as the default one is.
            #[doc(alias = "operator bool")]
            pub fn is_null(self) -> bool {
                self.pointer.is_null()
            }

            /// Moves by a signed number of bytes, to step over padding.
            #[must_use]
            #[doc(alias = "skip_bytes")]
            pub const fn byte_offset(self, bytes: isize) -> Self {
                Self { pointer: self.pointer.wrapping_byte_offset(bytes), ..self }
            }

            /// Moves by a signed number of rows, staying in the same column.
            #[must_use]
            pub const fn row_offset(self, rows: isize) -> Self {
                self.byte_offset(rows.wrapping_mul(self.pitch as isize))
            }

            /// Reads the element pointed at.
            ///
            /// # Safety
            ///
            /// It must be initialised, reachable from the processor that runs this, and not being written.
            #[doc(alias("operator*", "operator->", "operator[]"))]
            pub const unsafe fn read(self) -> T
            where
                T: Copy,
            {
                // SAFETY: the caller's promise.
                unsafe { self.pointer.read() }
            }
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> Default for $name<T> {
            fn default() -> Self {
                Self::new($null, 0)
            }
        }

        impl<T> Add<isize> for $name<T> {
            type Output = Self;

            fn add(self, elements: isize) -> Self {
                Self { pointer: self.pointer.wrapping_offset(elements), ..self }
            }
        }

        impl<T> Sub<isize> for $name<T> {
            type Output = Self;

            fn sub(self, elements: isize) -> Self {
                self.add(elements.wrapping_neg())
            }
        }

        impl<T> AddAssign<isize> for $name<T> {
            fn add_assign(&mut self, elements: isize) {
                *self = *self + elements;
            }
        }

        impl<T> SubAssign<isize> for $name<T> {
            fn sub_assign(&mut self, elements: isize) {
                *self = *self - elements;
            }
        }

        impl<T> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.pointer == other.pointer
            }
        }

        impl<T> Eq for $name<T> {}

        impl<T> PartialOrd for $name<T> {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }

        impl<T> Ord for $name<T> {
            fn cmp(&self, other: &Self) -> Ordering {
                self.pointer.cmp(&other.pointer)
            }
        }

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{:p} with pitch {}", self.pointer, self.pitch)
            }
        }
    };
}

pitched_pointer! {
    /// A pointer to read through, with the byte pitch of its rows.
    ///
    /// ```
    /// use gpu_layout::PitchedPtr;
    ///
    /// let rows = [1_u32, 2, 0, 3, 4, 0]; // Two rows of two, each padded to 12 bytes.
    /// let first = PitchedPtr::new(rows.as_ptr(), 12);
    /// // SAFETY: the element is within `rows`.
    /// assert_eq!(unsafe { (first.row_offset(1) + 1).read() }, 4);
    /// ```
    PitchedPtr, *const T, core::ptr::null()
}

pitched_pointer! {
    /// A pointer to read and write through, with the byte pitch of its rows. [`PitchedPtr`] has an example.
    PitchedPtrMut, *mut T, core::ptr::null_mut()
}

impl<T> PitchedPtrMut<T> {
    /// Overwrites the element pointed at.
    ///
    /// # Safety
    ///
    /// It must be reachable from the processor that runs this, and nothing else may be using it.
    #[doc(alias("operator*", "operator[]"))]
    pub const unsafe fn write(self, value: T) {
        // SAFETY: the caller's promise.
        unsafe { self.pointer.write(value) }
    }
}

impl<T> From<PitchedPtrMut<T>> for PitchedPtr<T> {
    fn from(pointer: PitchedPtrMut<T>) -> Self {
        Self::new(pointer.pointer, pointer.pitch)
    }
}
