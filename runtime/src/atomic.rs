//! Relaxed atomic operations, which each target implements. Their scope is the whole device, which covers every
//! thread that can share a container.

/// A number with atomic operations. Those that change it return the value before.
///
/// Every method needs an address that is valid, aligned, and accessed only atomically meanwhile.
#[allow(clippy::missing_safety_doc)]
pub trait Primitive: Copy {
    unsafe fn load(at: *mut Self) -> Self;
    unsafe fn store(at: *mut Self, value: Self);
    unsafe fn swap(at: *mut Self, value: Self) -> Self;
    /// Compares bits.
    unsafe fn compare_exchange(at: *mut Self, current: Self, new: Self) -> Result<Self, Self>;
    unsafe fn fetch_add(at: *mut Self, value: Self) -> Self;
    unsafe fn fetch_min(at: *mut Self, value: Self) -> Self;
    unsafe fn fetch_max(at: *mut Self, value: Self) -> Self;
}

/// An integer with atomic bit operations, under the same conditions as [`Primitive`].
#[allow(clippy::missing_safety_doc)]
pub trait Bitwise: Primitive {
    unsafe fn fetch_and(at: *mut Self, value: Self) -> Self;
    unsafe fn fetch_or(at: *mut Self, value: Self) -> Self;
    unsafe fn fetch_xor(at: *mut Self, value: Self) -> Self;
}

/// Applies `change` by compare-and-swap, and returns the value before.
#[inline(always)]
pub(crate) unsafe fn update<T: Primitive>(at: *mut T, change: impl Fn(T) -> T) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        let mut seen = T::load(at);
        while let Err(other) = T::compare_exchange(at, seen, change(seen)) {
            seen = other;
        }
        seen
    }
}
