//! Kernels over jagged data.

use crate::{enums::Matter, records::Padded};
use gpu_layout::prelude::*;
use gpu_layout_kernels::{ListMut, Lists};

/// Turns each list round.
#[kernel(for <Padded>, <Matter>)]
pub fn reverse_lists<T: GpuLayout>(mut list: ListMut<T>) {
    for k in 0..list.len() / 2 {
        let (front, back) = (list.at(k), list.at(list.len() - 1 - k));
        list.set(k, back);
        list.update(list.len() - 1 - k, |item| *item = front);
    }
}

/// Fills each list from the start of the next one of `source`, as far as that goes.
#[kernel(for <Padded>, <Matter>)]
pub fn copy_next_list<T: GpuLayout>(mut list: ListMut<T>, #[index] i: usize, source: Lists<T>) {
    for (k, item) in source.at((i + 1) % source.len()).iter().take(list.len()).enumerate() {
        list.set(k, item);
    }
}

#[kernel]
pub fn write_past_the_end(mut list: ListMut<u32>) {
    list.set(list.len(), 0);
}
