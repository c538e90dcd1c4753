use gpu_layout::{prelude::*, team::*};

// An atomic's result differs from block to block, so only a phase may see it.
#[kernel]
fn the_first_block_returns(grid: Grid, tickets: AtomicView<u32>) {
    if tickets.fetch_add(0, 1) == 0 {
        return;
    }
    grid.barrier();
}

fn main() {}
