//! Sizes a kernel's stack from its call graph, and guards one whose depth cannot be known.
//!
//! A thread that overruns its stack makes the driver fail every later call of the process. So where calls are
//! recursive or go through pointers, each function first compares its frame's address with a floor that the entry
//! point has set, and reports a panic if it is below.

use super::{
    edit::replace_first,
    ptx::{Item, words},
    reports::text_variable,
};
use crate::Result;
use gpu_layout_abi::{bundle::Properties, read_status, report_panic};

/// What a frame is expected to hold beside its variables: the return address and the saved registers.
const SAVED_BYTES: u64 = 128;

/// Unless the kernel has a `stack` option, there is room for this many levels of its largest recursive function,
/// within these bounds. The driver reserves the stack of every thread that the card can hold, so each KiB is dear.
const LEVELS: u64 = 32;
const RECURSION_BYTES: [u64; 2] = [8 << 10, 32 << 10];

/// Calls through pointers may recurse unseen. Most are those of formatting, which do not, so they get less room.
const POINTER_BYTES: u64 = 4 << 10;

/// Below the floor there is room for the registers that the entry point spills, and that a function saves before its
/// check.
const SPILLED_BYTES: u64 = 3 << 10;

const FLOOR: &str = "gpu_layout_stack_floor";

/// Leaves an address in this function's frame in the register `here`.
const PROBE: &str = ".local .align 4 .b8 probe[4]; .reg .b32 here; mov.u32 here, probe;";

pub(super) struct Stack {
    /// The bytes that each thread needs.
    pub bytes: u64,
    /// The bytes that calls may use, if they are to be checked.
    budget: Option<u64>,
}

/// The bytes of a function's own variables.
fn frame(function: &Item) -> u64 {
    let declarations = function.text.lines().filter(|line| line.trim_start().starts_with(".local"));
    declarations.filter_map(|line| line.split(['[', ']']).nth(1)?.parse::<u64>().ok()).sum()
}

impl Stack {
    /// `asked` is the kernel's `stack` option, or 0.
    pub fn new(entry: &Item, needed: &[&Item], asked: u64) -> Self {
        let functions =
            Vec::from_iter(needed.iter().copied().filter(|item| item.is_function_body()).chain([entry]));
        let frames = Vec::from_iter(functions.iter().map(|function| frame(function)));
        let callees = Vec::from_iter(functions.iter().map(|caller| {
            let mentioned = std::collections::HashSet::<_>::from_iter(words(caller.body()));
            Vec::from_iter((0..functions.len()).filter(|&callee| mentioned.contains(functions[callee].name)))
        }));

        // The depth of a function is known once those of its callees are. What stays unknown leads to a cycle.
        let mut depths = vec![None; functions.len()];
        let deepest = |depths: &[Option<u64>], caller: usize| {
            callees[caller]
                .iter()
                .try_fold(0, |deepest: u64, &callee| Some(deepest.max(SAVED_BYTES + depths[callee]?)))
        };
        while let Some((function, below)) = (0..functions.len())
            .filter(|&each| depths[each].is_none())
            .find_map(|each| Some((each, deepest(&depths, each)?)))
        {
            depths[function] = Some(frames[function] + below);
        }

        let own = functions.len() - 1;
        let has_pointers = functions.iter().any(|function| function.text.contains(".callprototype"));
        if let (Some(bytes), false) = (depths[own], has_pointers) {
            return Self { bytes, budget: None };
        }
        let recursive =
            (0..own).filter(|&each| depths[each].is_none()).map(|each| frames[each] + SAVED_BYTES).max();
        let room = recursive
            .map_or(POINTER_BYTES, |frame| (LEVELS * frame).clamp(RECURSION_BYTES[0], RECURSION_BYTES[1]));
        let each_once: u64 = frames[..own].iter().map(|frame| frame + SAVED_BYTES).sum();
        // The entry point's probe may lie above its variables.
        let budget = frames[own] + if asked == 0 { each_once + room } else { asked };
        // The function that passes its check, and the next, may each have their variables below the floor.
        let margin = 2 * frames[..own].iter().max().unwrap_or(&0) + SPILLED_BYTES;
        Self { bytes: frames[own] + budget + margin, budget: Some(budget) }
    }

    /// The variables that the checks need.
    pub fn declarations(&self, kernel: Properties) -> String {
        self.budget.map_or(String::new(), |budget| {
            let strings = text_variable("gpu_layout_path", kernel.name)
                + &text_variable("gpu_layout_overflow", &message(budget));
            format!(".shared .align 4 .u32 {FLOOR};\n{strings}")
        })
    }

    /// What the entry point does first. All threads store the same number, since each has its own address space.
    pub fn prologue(&self) -> String {
        self.budget.map_or(String::new(), |budget| {
            format!("\t{{ {PROBE} sub.u32 here, here, {budget}; st.shared.u32 [{FLOOR}], here; }}\n")
        })
    }

    /// The text of an item, with the check if it is a function that needs one.
    pub fn guard(&self, item: &Item, kernel: Properties, place: &str) -> Result<String> {
        let Some(budget) = self.budget.filter(|_| item.is_function_body()) else {
            return Ok(item.text.into());
        };
        let report = format!(
            concat!(read_status!(), " ", report_panic!("file", "{}", "message", "{}", "{}")),
            kernel.name.len(),
            message(budget).len(),
            kernel.line.max(1)
        );
        let check = format!(
            "\n{{\n\t{{ {PROBE} .reg .b32 floor; .reg .pred fits; ld.shared.u32 floor, [{FLOOR}]; \
             setp.ge.s32 fits, here, floor; @fits bra gpu_layout_fits; .reg .b64 status, file, message; \
             cvta.global.u64 file, gpu_layout_path; cvta.global.u64 message, gpu_layout_overflow; {report} }}\n\
             gpu_layout_fits:\n"
        );
        replace_first(item.text, "\n{\n", &check, place)
    }
}

fn message(budget: u64) -> String {
    format!("stack overflow: its calls need more than {budget} bytes; allow more with `#[kernel(stack = …)]`")
}

#[cfg(test)]
mod tests {
    use super::{super::ptx::Module, *};

    /// Each function is its name, the bytes of its variables, and what it calls. The first is the entry point.
    fn stack(functions: &[(&str, u64, &str)], asked: u64) -> Stack {
        let text = String::from_iter(functions.iter().map(|(name, bytes, calls)| {
            format!(".func {name}()\n{{\n\t.local .b8 depot[{bytes}];\n\t{calls};\n}}\n")
        }));
        let module = Module::parse(&text);
        Stack::new(&module.items[0], &module.needed_by(&module.items[0]), asked)
    }

    #[test]
    fn without_a_cycle_the_deepest_path_is_the_size_and_nothing_is_checked() {
        let found = stack(
            &[("e", 1, "call a; call b"), ("a", 1000, "ret"), ("b", 20, "call c"), ("c", 300, "ret")],
            0,
        );
        assert_eq!((found.bytes, found.budget), (1 + 1000 + SAVED_BYTES, None));
    }

    #[test]
    fn a_cycle_or_a_pointer_gets_a_budget_and_a_margin_below_it() {
        let mutual = [("e", 0, "call a"), ("a", 400, "call b"), ("b", 16, "call a")];
        let found = stack(&mutual, 0);
        assert!(found.budget.unwrap() > LEVELS * 400 && found.bytes > found.budget.unwrap() + 2 * 400);
        assert_eq!(stack(&mutual, 100_000).budget, Some(100_000));
        assert!(
            stack(&[("e", 0, "p : .callprototype (); mov x, a"), ("a", 64, "ret")], 0).budget.unwrap() >= 64
        );
    }
}
