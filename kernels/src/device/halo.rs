//! Combines the values of ghosts, which are copies of records on other ranks, with the records that they are copies of.

use gpu_layout::{
    accumulate::{Add, Operator},
    prelude::*,
};

/// `order` lists the returned values by record, and `starts` has where each record's are in it.
#[kernel(for <f32, Add>, <f64, Add>, <u32, Add>, <u64, Add>, <i32, Add>, <i64, Add>,
    <[f32; 2], Add>, <[f32; 3], Add>, <[f64; 2], Add>, <[f64; 3], Add>)]
pub fn send_back<T: GpuLayout, Op: Operator<T>>(
    own: &mut T,
    #[index] i: usize,
    starts: View<u64>,
    order: View<u32>,
    returned: View<T>,
) {
    for place in order.slice(starts.at(i) as usize..starts.at(i + 1) as usize) {
        *own = Op::combine(*own, returned.at(place as usize));
    }
}
