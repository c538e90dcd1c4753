//! Sparse matrices in compressed rows (CSR).

use gpu_layout::prelude::*;

#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Entry {
    pub column: u32,
    pub value: f32,
}

/// Multiplies the matrix by `x`. A row's entries run from its start to that of the next row.
#[kernel]
pub fn multiply(y: &mut f32, #[index] row: usize, starts: View<u32>, entries: View<Entry>, x: View<f32>) {
    let mut sum = 0.0;
    for k in starts.at(row)..starts.at(row + 1) {
        let entry = entries.at(k as usize);
        sum += entry.value * x.at(entry.column as usize);
    }
    *y = sum;
}
