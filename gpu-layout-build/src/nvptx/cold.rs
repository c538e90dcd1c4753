//! Keeps the code of panics out of the way of the code that runs.
//!
//! NVIDIA's compiler takes no hint on which way a branch goes, and puts the side that is not branched to first. If that is a
//! panic, every thread has to jump over it. So each such branch is turned round.

use gpu_layout_abi::invocation_register;
use std::collections::HashMap;

/// Rewrites the text of a module's functions.
pub(super) fn branch_to_panics(code: &str) -> String {
    let lines = Vec::from_iter(code.split_inclusive('\n'));
    let labels: HashMap<_, _> =
        (0..lines.len()).filter_map(|at| Some((lines[at].split_once(':')?.0, at))).collect();
    // The limit ends a loop that has no way out.
    let panics = |start: usize| {
        let mut at = start;
        for _ in 0..lines.len() {
            let line = lines.get(at)?;
            if line.contains(concat!(", ", invocation_register!())) {
                return Some(());
            }
            at = match Vec::from_iter(line.split_whitespace())[..] {
                ["bra" | "bra.uni", target] => *labels.get(target.trim_end_matches(';'))?,
                [_, "bra" | "bra.uni", ..] | ["ret;" | "exit;" | "brx.idx", ..] => return None,
                _ => at + 1,
            };
        }
        None
    };
    let turned = |at: usize| {
        let (predicate, target) = lines[at].strip_prefix("\t@")?.split_once(" bra \t")?;
        panics(at + 1)?;
        let opposite = predicate.strip_prefix('!').map_or(format!("!{predicate}"), String::from);
        Some(format!(
            "\t@{opposite} bra \t$gpu_layout_cold{at};\n\tbra.uni \t{target}$gpu_layout_cold{at}:\n"
        ))
    };
    (0..lines.len()).map(|at| turned(at).unwrap_or_else(|| lines[at].into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PANIC: &str = "\t{ st.u32 [details+56], %gpu_layout_at0; exit; }\n";

    #[test]
    fn only_a_branch_that_would_fall_into_a_panic_is_turned() {
        let turned = "\t@!%p1 bra \t$gpu_layout_cold0;\n\tbra.uni \t$on;\n$gpu_layout_cold0:\n";
        for rest in
            [format!("{PANIC}$on:\n\tret;\n"), format!("\tbra.uni \t$fail;\n$on:\n\tret;\n$fail:\n{PANIC}")]
        {
            assert_eq!(branch_to_panics(&format!("\t@%p1 bra \t$on;\n{rest}")), format!("{turned}{rest}"));
        }
        for kept in [
            format!("\t@%p1 bra \t$fail;\n\tret;\n$fail:\n{PANIC}"),
            "\t@%p1 bra \t$a;\n$a:\n\tbra.uni \t$a;\n".into(),
        ] {
            assert_eq!(branch_to_panics(&kept), kept);
        }
    }
}
