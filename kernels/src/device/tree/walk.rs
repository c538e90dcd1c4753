//! Goes through those leaves of a tree whose boxes pass a test, in order.

use super::{Corners, FAN, query::Tree};
use crate::device::each;
use gpu_layout::prelude::*;

/// The families of leaves that a walk finds before it visits any.
const HELD: usize = 16;

/// Calls `visit` with the number of each leaf. No test may pass an empty box, which has no children. A visit may change `state`
/// so that the test grows stricter.
///
/// Opening boxes and visiting leaves are separate loops, so that the threads of a warp stay together in each.
#[inline(always)]
pub fn for_each_leaf<R: Real, const D: usize, S>(
    tree: &Tree<R, D>,
    state: &mut S,
    test: impl Fn(&S, Corners<R, D>) -> bool,
    mut visit: impl FnMut(&mut S, usize),
) {
    // The family to open next, and a byte for each above it, with a bit for each box there that is yet to be opened.
    let (mut family, mut above, mut is_done) = (0_u32, 0_u64, false);
    // Each has a family's number among the lowest, and then a byte with a bit for each leaf that has passed.
    let mut held = [0; HELD];
    while !is_done {
        let mut len = 0;
        while !is_done && len < HELD {
            let (boxes, mut pending) = (tree.families.at(family as usize), 0_u32);
            let corners = |n: usize| each(|end| each(|k| boxes[k][end][n]));
            for n in 0..FAN {
                pending |= u32::from(test(state, corners(n))) << n;
            }
            if family >= tree.lowest && pending != 0 {
                held[len] = (family - tree.lowest) << FAN | pending;
                (len, pending) = (len + 1, 0);
            }
            if pending == 0 {
                is_done = above == 0;
                // Each empty byte is a level to climb, and the first families of the levels are 0, 1, 9, 73 and so on.
                let levels = above.trailing_zeros() % u64::BITS / FAN as u32;
                let first: u32 = 0o1111_1111 >> (3 * (7 - levels));
                (family, above) =
                    (family.wrapping_sub(first) >> (3 * (levels + 1)), above >> (FAN as u32 * levels));
                (pending, above) = (u32::from(above as u8), above >> FAN);
            }
            family = (FAN as u32).wrapping_mul(family).wrapping_add(pending.trailing_zeros() + 1);
            above = above << FAN | u64::from(pending & pending.wrapping_sub(1));
        }
        let (mut next, mut entry) = (0, 0_u32);
        while entry as u8 != 0 || next < len {
            if entry as u8 == 0 {
                (entry, next) = (held[next % HELD], next + 1);
            }
            visit(state, FAN * (entry >> FAN) as usize + entry.trailing_zeros() as usize);
            entry &= entry - 1;
        }
    }
}
