//! `Grid`, and the vectors that it writes: `GridView<T>`.

use super::{
    decoder, encoder,
    signature::{GRID, NEEDS_GRID, Signature},
    words::WINDOW_WORDS,
};
use crate::{
    GpuLayout,
    team::{Grid, GridView},
    view::Window,
};

encoder! {
    [] &mut crate::team::GridBarrier => fn(Grid), |barrier, call| {
        barrier.clear()?;
        call.storage(barrier.memory.as_slice().span)?;
        call.teams.grid = Some((barrier.teams, &mut barrier.launched));
        Ok(())
    };
}

decoder! {
    [] fn(Grid), lent as Grid<'a>, Signature::new::<()>("grid", 1, GRID),
    decode: |words| -> (*mut u8, [usize; 3]) { (words.address(), words.domain) }
    lend: |(memory, [teams, lanes, _]), _| Grid::new(teams, lanes, memory)
}

encoder! {
    [T: GpuLayout, A: Writable<Record = T, Rank = usize>] A => fn(GridView<T>), |records, call| {
        call.window(records.operand(), true).map(drop)
    };
}

decoder! {
    [T: GpuLayout] fn(GridView<T>), lent as GridView<'a, T>, Signature::new::<T>("grid view", WINDOW_WORDS, NEEDS_GRID),
    decode: |words| -> Window { words.window::<usize>() }
    lend: |window, _| GridView::new(window)
}
