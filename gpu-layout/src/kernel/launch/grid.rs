//! The GPU's grid for a kernel that runs once for each record.

use crate::kernel::params::signature::{GATHERS, Signature};
use gpu_layout_runtime::{image::Variant, launch::GpuWork};

/// Fewer records than this do not fill a GPU once threads take several each.
const WORTH_BATCHING: usize = 1 << 20;

/// The most blocks that a grid has along `y`, and along `z`.
const MAX_GRID_HEIGHT: usize = 65_535;

/// A block that gathers is at most this wide, so that it has several rows, which share their neighbours in its cache.
const GATHERING_WIDTH: usize = 64;

/// Sets the grid, the block and the entry point. `offsets` has the zipped arguments' first positions, or-ed together.
pub(super) fn arrange(
    gpu: &mut GpuWork,
    signature: Signature,
    [width, height, depth]: [usize; 3],
    offsets: usize,
) {
    let threads = gpu.block[0];
    if signature.rank == 3 && height.max(depth) > MAX_GRID_HEIGHT {
        gpu.variant = Variant::General;
    }
    let is_flat = gpu.variant == Variant::Columns;
    let is_aligned = signature.rank > 1 || offsets.is_multiple_of(signature.batch());
    let mut batch = 1;
    if is_flat && is_aligned && width * height * depth >= WORTH_BATCHING && gpu.image.has(Variant::Batched) {
        (gpu.variant, batch) = (Variant::Batched, signature.batch());
    }
    if is_flat && signature.rank == 1 {
        gpu.grid[0] = width.div_ceil(threads * batch);
        return;
    }
    let shares_rows = signature.has(GATHERS)
        && batch == 1
        && height >= threads / GATHERING_WIDTH
        && threads > GATHERING_WIDTH;
    let columns = block_width(width, height, if shares_rows { GATHERING_WIDTH } else { threads });
    gpu.block = [columns, threads / columns];
    let (across, bands) = (width.div_ceil(columns), height.div_ceil(gpu.block[1] * batch));
    gpu.grid = if is_flat && signature.rank == 3 {
        [across, bands, depth]
    } else {
        // Two nearly equal factors leave few blocks over.
        let layers = (bands * depth).div_ceil(MAX_GRID_HEIGHT);
        [across, (bands * depth).div_ceil(layers.max(1)), layers]
    };
}

/// The widest block, up to `most`, that leaves few threads idle at the end of a row.
fn block_width(width: usize, height: usize, most: usize) -> usize {
    if width < most / 2 {
        return width.next_power_of_two();
    }
    let wastes_little = |columns: usize| width.next_multiple_of(columns) - width <= width / 8;
    let mut columns = most;
    while height > 1 && columns.is_multiple_of(64) && !wastes_little(columns) {
        columns /= 2;
    }
    columns
}

#[cfg(test)]
mod tests {
    use super::block_width;

    #[test]
    fn a_block_narrows_until_it_fits_the_rows() {
        let widths = [0, 5, 130, 256, 300, 16_001].map(|width| block_width(width, 100, 256));
        assert_eq!(widths, [1, 8, 32, 256, 64, 256]);
        assert_eq!(block_width(300, 1, 256), 256);
    }
}
