//! An address that the host must not dereference.

use std::{alloc::Layout, cmp::Ordering, fmt, hash, num::NonZero, ptr::NonNull};

/// A typed, non-null address in a device's memory. It has no way to read or write. An [`Allocator`](super::Allocator) returns
/// one, and has an example.
#[doc(alias("device_ptr", "device_ptr_memory_resource"))]
#[repr(transparent)]
pub struct DevicePtr<T>(NonNull<T>);

// SAFETY: it is only an address.
unsafe impl<T> Send for DevicePtr<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for DevicePtr<T> {}

impl<T> DevicePtr<T> {
    /// Wraps a raw pointer, unless it is null.
    pub fn from_raw(pointer: *mut T) -> Option<Self> {
        NonNull::new(pointer).map(Self)
    }

    /// Returns the raw pointer, for a kernel or another library.
    #[doc(alias = "raw_pointer_cast")]
    pub const fn as_raw(self) -> *mut T {
        self.0.as_ptr()
    }

    /// Returns the address as a number.
    pub fn addr(self) -> usize {
        self.0.addr().get()
    }

    /// Casts to a pointer of another type, with the same address.
    pub const fn cast<U>(self) -> DevicePtr<U> {
        DevicePtr(self.0.cast())
    }

    /// Returns the address `count` elements further on.
    ///
    /// # Panics
    ///
    /// If the address overflows.
    #[must_use]
    pub fn offset(self, count: usize) -> Self {
        let moved = count.checked_mul(size_of::<T>()).and_then(|bytes| self.0.addr().checked_add(bytes));
        Self(self.0.with_addr(moved.expect("the address overflows")))
    }
}

impl DevicePtr<u8> {
    /// Returns an aligned address that stands for a block of no bytes.
    pub fn dangling(layout: Layout) -> Self {
        Self(NonNull::without_provenance(NonZero::new(layout.align()).unwrap_or(NonZero::<usize>::MIN)))
    }
}

impl<T> Clone for DevicePtr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DevicePtr<T> {}

impl<T> PartialEq for DevicePtr<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for DevicePtr<T> {}

impl<T> PartialOrd for DevicePtr<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for DevicePtr<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T> hash::Hash for DevicePtr<T> {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T> fmt::Debug for DevicePtr<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DevicePtr({:p})", self.0)
    }
}
