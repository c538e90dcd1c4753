//! `Team`, and the team's own part of a vector: `Chunk<T>`.

use super::{
    decoder, encoder,
    signature::{NEEDS_TEAM, Signature, TEAM},
    words::WINDOW_WORDS,
};
use crate::{
    GpuLayout,
    team::{Chunk, Team, Teams},
    view::Window,
};
use gpu_layout_runtime::mapping::Region;

encoder! {
    [] Teams => fn(Team), |teams, call| {
        call.teams.teams = Some(teams);
        Ok(())
    };
}

decoder! {
    [] fn(Team), lent as Team<'a>, Signature::new::<()>("team", 0, TEAM),
    decode: |words| -> [usize; 3] { words.domain }
    lend: |[count, lanes, _], [index, _, _]| Team::new(index, count, lanes)
}

encoder! {
    [T: GpuLayout, A: Writable<Record = T, Rank = usize>] A => fn(Chunk<T>), |records, call| {
        let operand = records.operand();
        call.teams.longest_chunk = call.teams.longest_chunk.max(operand.span.window.region.count());
        call.window(operand, true).map(drop)
    };
}

decoder! {
    [T: GpuLayout] fn(Chunk<T>), lent as Chunk<'a, T>, Signature::new::<T>("chunk", WINDOW_WORDS, NEEDS_TEAM),
    decode: |words| -> (Window, usize) { (words.window::<usize>(), words.domain[2]) }
    lend: |(all, each), [team, _, _]| {
        let start = (team * each).min(all.region.count());
        let window = Window::new(all.mapping.skip(start), Region::line(each.min(all.region.count() - start)));
        Chunk::new(window)
    }
}
