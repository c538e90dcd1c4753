//! Gathers a run of bounds checks and assertions ahead of the work between them.
//!
//! Each check is a branch, and NVIDIA's compiler does not move a load above one. So a stencil that checks 27 indices
//! waits for memory 27 times, where C++ waits once. This moves the loads and the arithmetic that no check needs below
//! the later checks. Checks and stores stay in order, so the same check fails, after the same stores.

use super::schedule;
use crate::nvptx::function::{Block, Effect, Function, Instruction};
use std::collections::{HashMap, HashSet};

/// The results of loads that checks need stay in registers until the work comes, so a run has this many at most.
const MOST_LOADS: usize = 8;

impl Block<'_> {
    /// Whether it ends the thread, or goes to one of `known` that does, and does nothing else.
    fn panics(&self, known: &HashSet<&str>) -> bool {
        let is_exit = |instruction: &Instruction| {
            instruction.text.contains("exit;") && !instruction.text.contains("bar.")
        };
        let is_idle = |instruction: &Instruction| matches!(instruction.effect, Effect::None | Effect::Pinned);
        let goes_on = self.end.is("br label") && self.end.operands.iter().all(|label| known.contains(label));
        (goes_on || self.end.is("unreachable")) && self.body.iter().all(|each| is_idle(each) || is_exit(each))
    }
}

/// The labels of the blocks that do nothing but panic.
pub(super) fn panics<'a>(Function { blocks, .. }: &Function<'a>) -> HashSet<&'a str> {
    let mut panics = HashSet::new();
    while let Some(block) = blocks.iter().find(|block| !panics.contains(block.label) && block.panics(&panics))
    {
        panics.insert(block.label);
    }
    panics
}

/// Rewrites the text of a function, or returns `None` if it has no such run.
pub(super) fn gather(text: &str) -> Option<String> {
    let mut function = Function::parse(text)?;
    let panics = panics(&function);
    let Function { blocks, numbers, .. } = &mut function;
    let of_panics = blocks.iter().filter(|block| panics.contains(block.label)).flat_map(|block| &block.body);
    let mut staying = HashSet::<&str>::from_iter(of_panics.flat_map(|each| each.operands.iter().copied()));
    staying.extend(checked_loads(blocks, &panics));

    // A check goes on to a block that nothing else goes to, and where no `phi` needs a value first.
    let mut entrances = HashMap::<&str, usize>::new();
    blocks
        .iter()
        .flat_map(|block| &block.end.operands)
        .for_each(|label| *entrances.entry(label).or_default() += 1);
    let next = Vec::from_iter(blocks.iter().map(|block| match block.end.operands[..] {
        [_, a, b] if block.end.is("br i1") && panics.contains(a) != panics.contains(b) => {
            let passed = if panics.contains(a) { b } else { a };
            let has_phi = |block: usize| blocks[block].body.first().is_some_and(|first| first.is("phi "));
            numbers.get(passed).copied().filter(|&block| entrances[passed] == 1 && !has_phi(block))
        }
        _ => None,
    }));
    let followers = HashSet::<usize>::from_iter(next.iter().flatten().copied());

    let mut has_changed = false;
    for first in (0..blocks.len()).filter(|number| !followers.contains(number)) {
        let (mut number, mut deferred, mut loads) = (first, Vec::new(), 0);
        loop {
            let block = &mut blocks[number];
            let has_gained = !deferred.is_empty();
            block.body.splice(..0, deferred);
            let Some(following) = next[number] else {
                if has_gained {
                    schedule::just_in_time(block);
                }
                break;
            };
            deferred = if loads < MOST_LOADS { defer(block, &staying) } else { Vec::new() };
            loads += block.body.iter().filter(|each| each.effect == Effect::Reads).count();
            loads *= usize::from(!deferred.is_empty());
            has_changed |= deferred.iter().any(|each| each.effect == Effect::Reads);
            number = following;
        }
    }
    has_changed.then(|| function.text(|instruction, text| *text += instruction.text))
}

/// The loads that some check depends on. One that moved down to its check would start only after the earlier checks.
fn checked_loads<'a>(blocks: &[Block<'a>], panics: &HashSet<&str>) -> Vec<&'a str> {
    let all = blocks.iter().flat_map(|block| &block.body).filter(|each| !each.is("phi "));
    let mut unseen: HashMap<_, _> = all.filter_map(|each| Some((each.result?, each))).collect();
    let checks = blocks.iter().filter(|block| block.end.operands.iter().any(|label| panics.contains(label)));
    let (mut pending, mut loads) = (Vec::from_iter(checks.flat_map(|block| &block.end.operands)), Vec::new());
    while let Some(name) = pending.pop() {
        let Some(instruction) = unseen.remove(name) else { continue };
        pending.extend(&instruction.operands);
        loads.extend((instruction.effect == Effect::Reads).then_some(*name));
    }
    loads
}

/// Takes out of a block the instructions that need not come before the check at its end.
fn defer<'a>(block: &mut Block<'a>, staying: &HashSet<&str>) -> Vec<Instruction<'a>> {
    let mut needed = HashSet::<&str>::from_iter(block.end.operands.iter().copied());
    // What the instructions that stay do, from the one in hand on.
    let (mut writes, mut unknown) = (false, false);
    let (mut kept, mut deferred) = (Vec::new(), Vec::new());
    for instruction in block.body.drain(..).rev() {
        let is_needed =
            instruction.result.is_some_and(|result| needed.contains(result) || staying.contains(result));
        let must_stay = match instruction.effect {
            Effect::None => unknown,
            Effect::Reads => unknown || writes,
            Effect::Writes | Effect::Pinned | Effect::Unknown => true,
        };
        if is_needed || must_stay {
            needed.extend(&instruction.operands);
            writes |= instruction.effect == Effect::Writes;
            unknown |= instruction.effect == Effect::Unknown;
            kept.push(instruction);
        } else {
            deferred.push(instruction);
        }
    }
    block.body.extend(kept.into_iter().rev());
    deferred.reverse();
    deferred
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The results in each block of a function with two checks, with `between` after the first.
    fn gathered(between: &str, second_index: &str) -> Vec<String> {
        let function = format!(
            "define void @f(ptr %p, i64 %i) {{\nstart:\n  %c = icmp ult i64 %i, 9\n  br i1 %c, label %one, label %fail\n\n\
             one:\n  %x = load i64, ptr %p\n{between}  %d = icmp ult i64 {second_index}, 8\n  br i1 %d, label %two, label %fail\n\n\
             two:\n  %y = load i64, ptr %p\n  ret void\n\n\
             fail:\n  call void asm sideeffect \"exit;\", \"\"()\n  unreachable\n}}\n"
        );
        let text = gather(&function).unwrap_or(function);
        let results = |block: &str| {
            String::from_iter(block.lines().filter_map(|line| line.strip_prefix("  %")?.get(..1)))
        };
        text.split("\n\n").take(3).map(results).collect()
    }

    #[test]
    fn a_load_that_no_check_needs_joins_those_after_the_last_check() {
        assert_eq!(gathered("", "%i"), ["c", "d", "xy"]);
        assert_eq!(gathered("  store i64 0, ptr %p\n  %z = load i64, ptr %p\n", "%i"), ["c", "xd", "zy"]);
    }

    #[test]
    fn a_load_that_a_later_check_needs_stays_early() {
        let between = "  br i1 %c, label %more, label %fail\n\nmore:\n";
        assert_eq!(gathered(between, "%x"), ["c", "x", "d"]);
    }

    #[test]
    fn nothing_moves_past_what_depends_on_it() {
        let atomic = "  %a = call i32 asm sideeffect \"atom.relaxed.gpu.add\", \"\"()\n";
        assert_eq!(gathered(atomic, "%i"), ["c", "xad", "y"]);
        assert_eq!(gathered("", "%x"), ["c", "xd", "y"]);
        assert_eq!(gathered("  store i64 0, ptr %p\n  %z = load i64, ptr %p\n", "%z"), ["c", "xzd", "y"]);
        assert_eq!(gathered("  call void asm sideeffect \"bar.red\", \"\"()\n", "%i"), ["c", "xd", "y"]);
    }
}
