//! Kernels over two and three dimensions.

use gpu_layout::prelude::*;

#[kernel]
pub fn mark2(cell: &mut (u32, u8), #[index] [x, y]: [usize; 2]) {
    *cell = ((100_000 * y + x) as u32, cell.1.wrapping_add(1));
}

#[kernel]
pub fn mark3(cell: &mut [u32; 3], #[index] at: [usize; 3]) {
    *cell = at.map(|n| n as u32);
}

/// For the interior of an array: the view is one cell larger on every side.
#[kernel]
pub fn blur(out: &mut f32, #[index] [x, y]: [usize; 2], around: View2<f32>) {
    *out =
        around.at([x, y + 1]) + around.at([x + 2, y + 1]) + around.at([x + 1, y]) + around.at([x + 1, y + 2]);
}

#[kernel]
pub fn slice_sums(out: &mut [u32; 4], cube: View3<u32>) {
    let plane = cube.plane(1);
    let pointer = plane.as_pitched_ptr().unwrap();
    // SAFETY: callers pass planes of at least 2 x 3.
    let third_row = unsafe { (pointer.row_offset(2) + 1).read() };
    [out[0], out[1], out[2], out[3]] = [
        plane.row(2).iter().sum(),
        plane.column(1).iter().sum(),
        cube.window([1, 1, 0], [2, 2, 2]).iter().sum(),
        third_row,
    ];
}

#[kernel]
pub fn copy_down(_once: &u8, cells: UnsafeView<u32, [usize; 2]>) {
    let first = cells.as_pitched_ptr().unwrap();
    // SAFETY: the test launches one invocation, on 3 x 2 cells.
    unsafe { (first.row_offset(1) + 2).write((first + 1).read()) };
}
