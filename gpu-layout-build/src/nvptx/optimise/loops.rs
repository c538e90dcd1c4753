//! Marks the loops that gain from being unrolled, though their number of turns is known only at run time.
//!
//! `nvcc` unrolls a small loop so that the loads of several turns are under way at once. `rustc` unrolls no loop with a
//! bounds check, since that is a second way out of it. This picks the loops that load and compute in a straight line
//! between their checks. Once they are unrolled, `checks` moves the loads together.

use super::checks::panics;
use crate::nvptx::{
    function::{Effect, Function},
    reports::is_mark,
};
use std::collections::{HashMap, HashSet};

/// The most instructions that a loop may have, and how many turns of such a loop are written out.
const UNROLLING: [(usize, usize); 2] = [(40, 8), (80, 4)];

/// The numbers of the metadata that this adds start here, above any that `rustc` uses.
const FIRST_METADATA: usize = 2_000_000_000;

/// Rewrites the text of a function, or returns `None` if it has no such loop.
pub(super) fn mark_for_unrolling(text: &str) -> Option<String> {
    let function = Function::parse(text)?;
    let panics = panics(&function);
    let marks: HashMap<_, _> = (0..function.blocks.len())
        .filter_map(|last| Some((function.blocks[last].end.text.as_ptr(), turns(&function, &panics, last)?)))
        .collect();
    if marks.is_empty() {
        return None;
    }
    let mut text = function.text(|instruction, text| match marks.get(&instruction.text.as_ptr()) {
        Some(turns) => {
            let branch = instruction.text.split(", !").next().unwrap_or_default();
            *text += &format!("{branch}, !llvm.loop !{}", FIRST_METADATA + turns);
        }
        None => *text += instruction.text,
    });
    for (_, turns) in UNROLLING {
        let node = FIRST_METADATA + turns;
        text += &format!("!{node} = distinct !{{!{node}, !{{!\"llvm.loop.unroll.count\", i32 {turns}}}}}\n");
    }
    Some(text)
}

/// How many turns to write out, if this block is the last of a loop that gains from it.
fn turns(function: &Function, panics: &HashSet<&str>, last: usize) -> Option<usize> {
    let going_on = |block| {
        Vec::from_iter(
            function.successors(block).filter(|&next| !panics.contains(function.blocks[next].label)),
        )
    };
    let starts =
        Some(going_on(last)).filter(|next| next.len() == 2 && function.blocks[last].end.is("br i1"))?;
    starts.into_iter().find_map(|mut block| {
        let (mut size, mut loads, mut checks) = (0, 0, 0);
        loop {
            let body = &function.blocks[block].body;
            size += body.iter().filter(|each| !is_mark(each.operation)).count() + 1;
            loads += body.iter().filter(|each| each.effect == Effect::Reads).count();
            let turns = UNROLLING.iter().find(|(most, _)| size <= *most)?.1;
            if body.iter().any(|each| matches!(each.effect, Effect::Writes | Effect::Unknown)) {
                return None;
            } else if block == last {
                return (loads > 0 && checks > 0).then_some(turns);
            }
            checks += function.successors(block).count().saturating_sub(1);
            [block] = going_on(block).try_into().ok()?;
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(work: &str) -> Option<String> {
        mark_for_unrolling(&format!(
            "define void @f(ptr %p, i1 %c) {{\nstart:\n  br label %top\n\ntop:\n  br i1 %c, label %work, label %fail\n\n\
             work:\n{work}  br i1 %c, label %end, label %top\n\nend:\n  ret void\n\n\
             fail:\n  call void asm sideeffect \"exit;\", \"\"()\n  unreachable\n}}\n"
        ))
    }

    const LOAD: &str = "  %x = load i32, ptr %p\n";

    #[test]
    fn a_longer_loop_is_unrolled_less() {
        for (loads, turns) in [(1, 8), (60, 4)] {
            let text = marked(&LOAD.repeat(loads)).unwrap();
            assert!(
                text.contains(&format!("label %top, !llvm.loop !{}\n", FIRST_METADATA + turns)),
                "{text}"
            );
        }
        assert_eq!(marked(&LOAD.repeat(100)), None);
    }

    #[test]
    fn a_loop_whose_loads_cannot_be_moved_together_is_left_alone() {
        let branch = "  br i1 %c, label %then, label %on\n\nthen:\n  br label %on\n\non:\n";
        for work in [String::new(), format!("{LOAD}  store i32 0, ptr %p\n"), format!("{LOAD}{branch}")] {
            assert_eq!(marked(&work), None, "{work}");
        }
    }
}
