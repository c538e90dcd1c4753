//! What a kernel can do about the shape of its loops.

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

/// Returns whether the launch has no more than a quarter of the threads that the GPU can hold. It is `false` on the CPU.
///
/// Few threads cannot hide each other's waits for memory, but have registers to spare. So a small launch may gain from a loop that
/// loads far ahead, where a large one would lose. The driver compiles the kernel apart for small launches, and each copy has only
/// its own branch. Both branches should give the same result, since the answer depends on the card.
///
/// ```
/// use gpu_layout::{is_small_launch, prelude::*};
///
/// #[kernel]
/// fn add_up(total: &mut u32, #[column] terms: View<u32>) {
///     let ahead = if is_small_launch() { 16 } else { 2 };
///     for row in 0..terms.len() {
///         terms.prefetch(row + ahead);
///         *total += terms.at(row);
///     }
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let mut totals: GpuVec<u32> = GpuVec::filled(&Device::cpu(), 2, 0)?;
/// let terms = GpuArray2::from_slice(totals.device(), [2, 2], &[1_u32, 2, 3, 4])?;
/// add_up(&mut totals, &terms)?;
/// assert_eq!(totals.to_vec()?, [4, 6]);
/// # Ok(()) }
/// ```
#[inline(always)]
pub fn is_small_launch() -> bool {
    gpu_layout_runtime::target::is_small_launch()
}
