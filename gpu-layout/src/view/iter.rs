//! Iteration over a view.

use super::{Coordinates, View};
use crate::GpuLayout;
use core::iter::FusedIterator;

/// The records of a [`View`], by value and row by row.
///
/// In a hot loop on a GPU, `for_each`, `fold` and `sum` are the surest to be unrolled.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// let values: View<u32> = View::from(&[1, 2, 4]);
/// assert_eq!(values.iter().sum::<u32>(), 7);
/// assert!(values.iter().rev().eq([4, 2, 1]));
/// ```
#[derive(Clone)]
pub struct Iter<'a, T, I = usize> {
    view: View<'a, T, I>,
    next: [usize; 3],
    remaining: usize,
}

impl<'a, T: GpuLayout, I: Coordinates> Iter<'a, T, I> {
    #[inline(always)]
    pub(super) fn new(view: View<'a, T, I>) -> Self {
        Self { view, next: [0; 3], remaining: view.len() }
    }
}

impl<T: GpuLayout, I: Coordinates> Iterator for Iter<'_, T, I> {
    type Item = T;

    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        self.remaining = self.remaining.checked_sub(1)?;
        let ([x, y, z], [width, height, _]) = (self.next, self.view.window.region.extent);
        self.next = if I::RANK == 1 || x + 1 < width {
            [x + 1, y, z]
        } else if y + 1 < height {
            [0, y + 1, z]
        } else {
            [0, 0, z + 1]
        };
        // SAFETY: a record remained, so the position is in bounds.
        Some(unsafe { self.view.get_unchecked(I::narrow([x, y, z])) })
    }

    /// A counted loop, which the GPU's compiler unrolls. It may not see through the `Option` of `next`.
    #[inline(always)]
    fn fold<B, F: FnMut(B, T) -> B>(mut self, mut state: B, mut step: F) -> B {
        if I::RANK > 1 {
            for record in &mut self {
                state = step(state, record);
            }
            return state;
        }
        for x in self.next[0]..self.next[0] + self.remaining {
            // SAFETY: these are the records that remain.
            state = step(state, unsafe { self.view.get_unchecked(I::narrow([x, 0, 0])) });
        }
        state
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }
}

impl<T: GpuLayout> DoubleEndedIterator for Iter<'_, T> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<T> {
        self.remaining = self.remaining.checked_sub(1)?;
        // SAFETY: this is the last of the records that remained.
        Some(unsafe { self.view.get_unchecked(self.next[0] + self.remaining) })
    }
}

impl<T: GpuLayout, I: Coordinates> ExactSizeIterator for Iter<'_, T, I> {}

impl<T: GpuLayout, I: Coordinates> FusedIterator for Iter<'_, T, I> {}

impl<'a, T: GpuLayout, I: Coordinates> IntoIterator for View<'a, T, I> {
    type Item = T;
    type IntoIter = Iter<'a, T, I>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T, I> core::fmt::Debug for Iter<'_, T, I> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Iter").field("remaining", &self.remaining).finish()
    }
}
