//! The kernel that `doctor` tries on each GPU.

use gpu_layout::prelude::*;

/// Doubles a number.
#[kernel]
pub fn double(number: &mut u32) {
    *number *= 2;
}
