//! Goes through those leaves of a tree whose boxes pass a test, in order, with no stack in memory.

use super::{Corners, FAN};
use gpu_layout::{prelude::*, unroll};

pub struct Walk<'a, R, const D: usize> {
    boxes: View<'a, Corners<R, D>>,
    first_leaf: u32,
    /// The family in hand, and a bit for each of its boxes that is yet to be opened.
    family: u32,
    pending: u32,
    /// A byte of such bits for each family above it.
    above: u64,
}

impl<'a, R: Real, const D: usize> Walk<'a, R, D> {
    /// No test may pass an empty box, which has no children.
    #[inline(always)]
    pub fn new(
        boxes: View<'a, Corners<R, D>>,
        first_leaf: u32,
        test: impl Fn(Corners<R, D>) -> bool,
    ) -> Self {
        let mut walk = Self { boxes, first_leaf, family: 0, pending: 0, above: 0 };
        walk.open(0, test);
        walk
    }

    #[inline(always)]
    fn open(&mut self, family: u32, test: impl Fn(Corners<R, D>) -> bool) {
        let boxes = self.boxes.slice(FAN * family as usize..FAN * family as usize + FAN);
        (self.family, self.pending) = (family, 0);
        unroll::<FAN>(
            #[inline(always)]
            |n| self.pending |= u32::from(test(boxes.at(n))) << n,
        );
    }

    /// Returns the number of the next leaf. The test may grow stricter from call to call.
    #[inline(always)]
    pub fn next(&mut self, test: impl Fn(Corners<R, D>) -> bool) -> Option<usize> {
        loop {
            while self.pending == 0 {
                self.family = self.family.checked_sub(1)? / FAN as u32;
                (self.pending, self.above) = (u32::from(self.above as u8), self.above >> FAN);
            }
            let node = FAN as u32 * self.family + self.pending.trailing_zeros();
            self.pending &= self.pending - 1;
            if let Some(leaf) = node.checked_sub(self.first_leaf) {
                return Some(leaf as usize);
            }
            self.above = self.above << FAN | u64::from(self.pending);
            self.open(node + 1, &test);
        }
    }
}
