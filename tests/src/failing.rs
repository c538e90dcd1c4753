//! Kernels that panic in one invocation, in each kind of entry point.

use gpu_layout::prelude::*;

#[kernel]
pub fn look_up_in_a_plane(out: &mut u8, shift: &u8, #[index] [x, y]: [usize; 2], plane: View2<u8>) {
    *out = plane.at([x + usize::from(*shift), y]);
}

#[kernel]
pub fn look_up_in_an_array(value: &mut u32, table: [u32; 5]) {
    *value = table[*value as usize];
}

#[kernel]
pub fn sum_of_positives(value: &f32, sum: Sum<f32>) {
    assert!(*value > 0.0);
    sum.add(*value);
}
