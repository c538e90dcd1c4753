//! Orders a long block so that each value is computed just before it is needed.
//!
//! LLVM moves a computation down to the block that uses it, one result at a time. After a loop with checks has been
//! unrolled, that leaves all the terms of one sum, then all those of the next, and what they share stays in registers
//! throughout. Here the sums advance side by side again, as they do in the source.

use crate::nvptx::function::{Block, Effect};
use std::{cmp::Reverse, collections::HashMap};

/// A shorter block has too few values to crowd the registers.
const FEWEST_INSTRUCTIONS: usize = 256;

/// Sorts the instructions by the longest chain of others that must follow them. Loads and stores keep their order,
/// except loads among themselves.
pub(super) fn just_in_time(block: &mut Block) {
    let is_fixed = |effect| matches!(effect, Effect::Pinned | Effect::Unknown);
    let runs = block.body.split_mut(|instruction| is_fixed(instruction.effect));
    for run in runs.filter(|run| run.len() >= FEWEST_INSTRUCTIONS) {
        let (mut needed_at, mut chains) = (HashMap::<&str, usize>::new(), HashMap::new());
        // The chains of the next write, and of the next access of any kind.
        let (mut write, mut access) = (0, 0);
        for instruction in run.iter().rev() {
            let user = instruction.result.and_then(|result| needed_at.get(result).copied()).unwrap_or(0);
            let chain = 1 + match instruction.effect {
                Effect::Reads => user.max(write),
                Effect::Writes => user.max(access),
                _ => user,
            };
            if instruction.effect != Effect::None {
                access = access.max(chain);
            }
            if instruction.effect == Effect::Writes {
                write = chain;
            }
            for &operand in &instruction.operands {
                let at = needed_at.entry(operand).or_default();
                *at = chain.max(*at);
            }
            chains.insert(instruction.text.as_ptr(), chain);
        }
        run.sort_by_cached_key(|instruction| Reverse(chains[&instruction.text.as_ptr()]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nvptx::function::Function;

    /// The results of a block's instructions after the sort, where a store counts as `store`.
    fn order(body: &str) -> Vec<String> {
        let text = format!("define void @f() {{\nstart:\n{body}  ret void\n}}\n");
        let block = &mut Function::parse(&text).unwrap().blocks[0];
        just_in_time(block);
        block.body.iter().map(|instruction| instruction.result.unwrap_or("store").into()).collect()
    }

    fn lines(line: impl Fn(usize) -> String) -> String {
        (1..=FEWEST_INSTRUCTIONS).map(line).collect()
    }

    #[test]
    fn two_sums_of_the_same_terms_advance_together() {
        let sum = |name: char| lines(|n| format!("  %{name}{n} = add i32 %{name}{}, %x{n}\n", n - 1));
        let body = lines(|n| format!("  %x{n} = load i32, ptr %p\n")) + &sum('a') + &sum('b');
        assert_eq!(order(&body)[..7], ["x1", "x2", "a1", "b1", "x3", "a2", "b2"]);
    }

    #[test]
    fn no_load_passes_a_store() {
        let chain = lines(|n| format!("  %a{n} = add i32 %a{}, 1\n", n - 1));
        let body =
            format!("  %early = load i32, ptr %p\n  store i32 0, ptr %p\n  %a0 = load i32, ptr %p\n{chain}");
        assert_eq!(order(&body)[..3], ["early", "store", "a0"]);
    }
}
