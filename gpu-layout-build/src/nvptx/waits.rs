//! Lets a thread that waits for another give up when that one has panicked.
//!
//! A kernel can wait only by looping on an atomic operation, as a spin lock does. So every loop that uses the result
//! of one looks at the stream's status now and then, and ends its thread if there is a panic.

use super::ptx::repeated_registers;
use gpu_layout_abi::read_status;
use std::collections::HashMap;

/// The instructions of `AtomicView` that return what another thread has written. The runtime's `poll` spells its
/// type with `u` to stay out of this list, since its loop has a check of its own.
const READS: [&str; 2] = ["ld.relaxed.gpu.b", "atom.relaxed.gpu."];

/// Looking takes as long as a turn of such a loop, so an entry point does it once in this many.
const TURNS: u32 = 64;

fn look(period: u32) -> String {
    format!(
        "\t{{ .reg .b64 status; .reg .b32 flag; .reg .pred look; add.u32 gpu_layout_turn, gpu_layout_turn, 1; \
         and.b32 flag, gpu_layout_turn, {}; setp.eq.u32 look, flag, 0; {} \
         @look ld.relaxed.gpu.global.u32 flag, [status]; setp.ne.and.u32 look, flag, 0, look; @look exit; }}\n",
        period - 1,
        read_status!()
    )
}

/// Rewrites the text of one function. One that is not an entry point may be called from a loop, so it looks after
/// each such operation.
pub(super) fn add_looks(function: &str, is_entry: bool) -> String {
    if !READS.iter().any(|read| function.contains(read)) {
        return function.into();
    }
    let (lines, used) = (Vec::from_iter(function.split_inclusive('\n')), repeated_registers(function));
    let result = |line: &str| {
        let mut words = line.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        words.next().is_some_and(|opcode| READS.iter().any(|read| opcode.starts_with(read)))
            && words.next().is_none_or(|result| used.contains(result))
    };
    let reads = Vec::from_iter((0..lines.len()).filter(|&at| result(lines[at])));

    // However a loop is laid out, it has a branch from at or after each of its instructions to one before.
    let labels: HashMap<_, _> =
        (0..lines.len()).filter_map(|at| Some((lines[at].split_once(':')?.0, at))).collect();
    let closes_a_wait = |at: usize| {
        let target = lines[at]
            .split_once("bra")
            .and_then(|(_, rest)| rest.split_whitespace().find(|word| word.ends_with(';')));
        let start = target.and_then(|target| labels.get(target.trim_end_matches(';')));
        start.is_some_and(|&start| reads.iter().any(|read| (start..at).contains(read)))
    };
    let mut text = String::new();
    for (at, line) in lines.iter().enumerate() {
        if is_entry && closes_a_wait(at) {
            text += &look(TURNS);
        }
        text += line;
        if !is_entry && reads.contains(&at) {
            text += &look(1);
        }
    }
    if text.len() == function.len() {
        return text;
    }
    // If this does not match, the driver refuses the module for the name that it lacks.
    text.replacen("\n{\n", "\n{\n\t.reg .b32 gpu_layout_turn; mov.b32 gpu_layout_turn, 0;\n", 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPIN: &str = "f()\n{\n$L1: // loop\n\tatom.relaxed.gpu.cas.b32 %r1, [%rd1], 0, 1;\n\tsetp.ne.b32 %p1, %r1, 0;\n\t@%p1 bra \t$L1;\n}\n";

    #[test]
    fn a_loop_on_an_atomic_result_looks_before_it_turns() {
        let text = add_looks(SPIN, true);
        assert!(
            text.contains("@look exit; }\n\t@%p1 bra") && text.contains(".reg .b32 gpu_layout_turn"),
            "{text}"
        );
    }

    #[test]
    fn a_result_that_is_unused_or_outside_any_loop_costs_nothing() {
        let straight = SPIN.replace("$L1: // loop\n", "").replace("}\n", "$L1:\n}\n");
        for function in [&SPIN.replace("%p1, %r1,", "%p1, %r11,"), &straight] {
            assert_eq!(add_looks(function, true), *function);
        }
        assert!(add_looks(&straight, false).contains("@look exit"), "its caller may loop");
    }
}
