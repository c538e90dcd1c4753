//! Decides which kernels keep the entry point that gives each thread several records.

use super::ptx::{Item, bytes_moved};

/// Batches pay only for light kernels: those that move fewer bytes than it takes to keep the memory busy, in few enough
/// instructions to unroll.
const LIGHT_BYTES: usize = 32;
const LIGHT_INSTRUCTIONS: usize = 300;

/// Most of what a stencil loads comes from the cache, and its threads share the work on indices when they take batches.
const STENCIL_BYTES: usize = 64;

/// `entry` is the kernel's entry point for plain columns.
pub(super) fn pays(entry: &Item, skips_stores: bool) -> bool {
    let bytes: usize = entry.instructions().map(bytes_moved).sum();
    let limit = if entry.text.contains("%tid.y") { STENCIL_BYTES } else { LIGHT_BYTES };
    bytes <= limit
        && entry.instructions().count() <= LIGHT_INSTRUCTIONS
        && !(skips_stores && loads_mostly_late(entry))
}

/// Whether most loads come after a branch that follows the first. A batch would load them all, whatever the condition.
fn loads_mostly_late(entry: &Item) -> bool {
    let loaded =
        |instruction: &&str| if instruction.starts_with("ld.") { bytes_moved(instruction) } else { 0 };
    let from_first = Vec::from_iter(entry.instructions().skip_while(|instruction| loaded(instruction) == 0));
    let early = from_first.iter().take_while(|instruction| !instruction.contains(" bra"));
    2 * early.map(loaded).sum::<usize>() < from_first.iter().map(loaded).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_are_for_kernels_that_move_little_and_load_most_of_it_anyway() {
        let pays = |start: &str, loads: usize, skips_stores| {
            let text = format!("e()\n{{\n{start}\n{}}}", "ld.b32 %r1, [%rd1];\n".repeat(loads));
            pays(&Item { name: "e", text: &text }, skips_stores)
        };
        assert_eq!(
            [pays("", 8, false), pays("", 9, false), pays("mov.u32 %r2, %tid.y;", 9, false)],
            [true, false, true]
        );
        let branch = "ld.b32 %r1, [%rd1];\n@%p1 bra $L;";
        assert_eq!(
            [pays(branch, 1, true), pays(branch, 2, true), pays(branch, 2, false)],
            [true, false, true]
        );
    }
}
