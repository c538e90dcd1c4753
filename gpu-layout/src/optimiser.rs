//! Control over the order in which LLVM optimises and inlines.

/// Returns a function pointer, in a way that LLVM sees through only once it has unrolled a loop.
///
/// LLVM inlines what is marked `#[inline(always)]` before all else. Called through this pointer, such a function and its
/// caller are each optimised on their own first, and then together.
#[inline(always)]
pub(crate) fn inlined_late<F: Copy>(function: F) -> F {
    let (mut places, mut turn) = ([None, Some(function)], 0_u8);
    while turn < 3 {
        (places, turn) = ([places[1], places[0]], turn + 1);
    }
    places[0].expect("an odd number of swaps brings it to the front")
}
