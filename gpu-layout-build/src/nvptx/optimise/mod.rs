//! What the build does to an entry point's LLVM IR between `rustc` and the code generator.

mod checks;
mod loops;
mod schedule;
mod write_backs;

use super::{function::with_names, lower, reports};
use gpu_layout_abi::{
    bundle::{Properties, Variant},
    shared_memory_symbol,
};

/// A loop may be unrolled though it has several exits. Its odd turns come last, so that the threads of a warp stay at the
/// same turn as long as they can.
pub(super) const LLVM_OPTIONS: &str = "-unroll-runtime-multi-exit -unroll-runtime-epilog";

/// Makes branches of the conditions that `write_backs` adds, and moves loads into the branches that use them.
const SKIP_STORES: &str = "function(lower-constant-intrinsics,instcombine<no-verify-fixpoint>,simplifycfg,early-cse,\
                           instcombine<no-verify-fixpoint>,adce,sink)";

/// Unrolls the loops that `loops` has marked, and no others.
const UNROLL: &str =
    "function(loop-unroll<O3;no-runtime;no-partial;no-peeling;no-upperbound;full-unroll-max=0>,early-cse)";

/// What is to be done to one entry point and the functions that it calls.
#[derive(Default)]
pub(super) struct Plan {
    lowers: bool,
    pub skips_stores: bool,
    unrolls: bool,
}

impl Plan {
    /// Edits a function before LLVM's passes, and notes which of them it needs.
    pub fn prepare(&mut self, text: &str, properties: Properties) -> Option<String> {
        let unmarked = is_entry(text).then(|| reports::drop_unused_marks(text)).flatten();
        let lowered =
            lower::lower(unmarked.as_deref().unwrap_or(text)).inspect(|_| self.lowers = true).or(unmarked);
        let text = lowered.as_deref().unwrap_or(text);
        // A team's code is arranged around its barriers, and its author chooses what to unroll.
        if !is_entry(text) || text.contains(shared_memory_symbol!()) || text.contains("bar.") {
            return lowered;
        }
        let named = with_names(text, "v");
        let skipping = write_backs::skip_unassigned(&named).inspect(|_| self.skips_stores = true);
        // A batched entry has several copies of the kernel's body already.
        let unrolled = (properties.variant != Variant::Batched)
            .then(|| loops::mark_for_unrolling(skipping.as_ref().unwrap_or(&named)))
            .flatten();
        unrolled.inspect(|_| self.unrolls = true).or(skipping).or(lowered)
    }

    /// LLVM's passes, in the syntax of `opt -passes`.
    pub fn passes(&self) -> String {
        let all = [(self.lowers, lower::PASSES), (self.skips_stores, SKIP_STORES), (self.unrolls, UNROLL)];
        Vec::from_iter(all.into_iter().filter_map(|(is_needed, passes)| is_needed.then_some(passes)))
            .join(",")
    }
}

/// Edits a module after LLVM's passes.
pub(super) fn finish(module: &str) -> String {
    let entry = module.match_indices("\ndefine ").find_map(|(at, _)| {
        let text = &module[at + 1..];
        is_entry(text).then_some(at + 1..at + 1 + text.find("\n}\n")? + 3)
    });
    let mut module = module.to_owned();
    if let Some(entry) = entry {
        let named = with_names(&module[entry.clone()], "w");
        module.replace_range(entry, &reports::keep_positions(&checks::gather(&named).unwrap_or(named)));
    }
    module
}

fn is_entry(function: &str) -> bool {
    function.lines().next().is_some_and(|line| line.starts_with("define ") && line.contains(" ptx_kernel "))
}
