//! Loops that are certain to be written out.

/// Calls `body` with each number below `N`. On a GPU the first 64 calls are written out, so an array that they
/// index stays in registers, and their loads can overlap.
///
/// ```
/// let mut squares = [0; 4];
/// gpu_layout::unroll::<4>(|k| squares[k] = k * k);
/// assert_eq!(squares, [0, 1, 4, 9]);
/// ```
#[inline(always)]
pub fn unroll<const N: usize>(body: impl FnMut(usize)) {
    gpu_layout_runtime::target::unroll::<N>(body);
}
