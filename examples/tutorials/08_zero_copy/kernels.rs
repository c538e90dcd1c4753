use gpu_layout::prelude::*;

#[kernel]
pub fn square(value: &mut u64) {
    *value *= *value;
}
