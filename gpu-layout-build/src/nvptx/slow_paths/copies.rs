//! Finds the stack slots into which a kernel copies columns or parameters, of which it may need only one.
//!
//! A local array on the stack is no such slot: it costs the same in CUDA C++.

use crate::nvptx::function::{Function, Instruction};
use gpu_layout_abi::names::LANES_WORD;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// A copy of fewer columns than this, or of fewer scalars of a parameter, costs too little to mention.
const FEWEST_COLUMNS: usize = 4;
const FEWEST_PARAMETERS: usize = 8;

/// Addresses are not followed further than this many instructions back.
const DEPTH: usize = 8;

pub(super) struct Copied<'a> {
    pub is_parameter: bool,
    /// The instructions that index the slot at run time, the calls that are given it, and those that use an element of a
    /// large array.
    pub causes: Vec<&'a Instruction<'a>>,
}

#[derive(Default)]
struct Slot<'a> {
    /// Each column, as the values that give its place.
    columns: BTreeSet<Vec<&'a str>>,
    is_filled_by_loop: bool,
    parameters: usize,
    causes: Vec<&'a Instruction<'a>>,
    /// The loads at constant offsets.
    loads: Vec<&'a Instruction<'a>>,
}

struct Values<'a> {
    definitions: HashMap<&'a str, &'a Instruction<'a>>,
    /// The words of the parameter that hold the distance between a container's columns.
    lanes: HashSet<usize>,
}

/// Returns what an entry point for plain columns copies. If it copies both, columns come before parameters.
pub(super) fn find<'a>(function: &'a Function<'a>) -> Option<Copied<'a>> {
    let all = || function.blocks.iter().flat_map(|block| &block.body);
    let definitions = all().filter_map(|each| Some((each.result?, each))).collect();
    let mut values = Values { definitions, lanes: HashSet::new() };
    let bases = all().filter(|each| each.operation.contains("\"cvta.global."));
    values.lanes =
        bases.filter_map(|base| Some(word(values.uncast(base.operands.first()?)?)? + LANES_WORD)).collect();

    let mut slots = BTreeMap::<&str, Slot>::new();
    for instruction in all() {
        let address = instruction.operands.last().filter(|_| instruction.is("load "));
        if let Some((slot, true)) = address.and_then(|address| values.slot(address)) {
            slots.entry(slot).or_default().loads.push(instruction);
        }
        if instruction.is_real_call() || (instruction.is("getelementptr ") && instruction.operands.len() > 1)
        {
            for (slot, _) in instruction.operands.iter().filter_map(|name| values.slot(name)) {
                slots.entry(slot).or_default().causes.push(instruction);
            }
        } else if let (true, &[value, address]) = (instruction.is("store "), &instruction.operands[..])
            && let (Some(source), Some((slot, is_fixed))) = (values.uncast(value), values.slot(address))
        {
            values.note(slots.entry(slot).or_default(), source, is_fixed);
        }
    }
    // A large array goes from the slot that a loop fills to the one that the kernel uses.
    for copy in all().filter(|each| each.operation.contains("@llvm.memcpy.")) {
        if let [(to, _), (from, _)] =
            Vec::from_iter(copy.operands.iter().filter_map(|name| values.slot(name)))[..]
        {
            slots.entry(to).or_default().is_filled_by_loop |=
                slots.get(from).is_some_and(|slot| slot.is_filled_by_loop);
        }
    }

    let (columns, others): (Vec<_>, Vec<_>) =
        slots.into_values().partition(|slot| slot.is_filled_by_loop || slot.columns.len() >= FEWEST_COLUMNS);
    let is_parameter = columns.is_empty();
    let tables = others.into_iter().filter(|slot| is_parameter && slot.parameters >= FEWEST_PARAMETERS);
    // A view that is passed to a call is a parameter on the stack too, but no table.
    let indexing = tables.flat_map(|slot| slot.causes).filter(|cause| !cause.is("call "));
    let mut causes = Vec::from_iter(columns.iter().flat_map(|slot| &slot.causes).copied().chain(indexing));
    let loads = columns.iter().filter(|slot| slot.is_filled_by_loop).flat_map(|slot| &slot.loads);
    let mut elements = HashSet::<&str>::from_iter(loads.filter_map(|load| load.result));
    for user in all() {
        if user.operands.iter().any(|name| elements.contains(name)) {
            elements.extend(user.result.filter(|_| user.is("phi ") || user.is("bitcast ")));
            causes.push(user);
        }
    }
    (!causes.is_empty()).then_some(Copied { is_parameter, causes })
}

/// Which word of the entry point's parameter an instruction takes, if it takes one.
fn word(instruction: &Instruction) -> Option<usize> {
    instruction.operation.strip_prefix("extractvalue [")?.split(", ").nth(1)?.parse().ok()
}

impl<'a> Values<'a> {
    /// The instruction whose result, or a part of it, this value is.
    fn uncast(&self, name: &str) -> Option<&'a Instruction<'a>> {
        let instruction = *self.definitions.get(name)?;
        match instruction.operands[..] {
            [source]
                if ["bitcast ", "trunc ", "lshr ", "inttoptr "].iter().any(|cast| instruction.is(cast)) =>
            {
                self.uncast(source)
            }
            _ => Some(instruction),
        }
    }

    /// The stack slot that an address is in, and whether its offset there is a constant.
    fn slot(&self, mut name: &'a str) -> Option<(&'a str, bool)> {
        let mut is_fixed = true;
        loop {
            let instruction = self.definitions.get(name)?;
            if instruction.is("alloca ") {
                return Some((name, is_fixed));
            }
            name = instruction.operands.first().filter(|_| instruction.is("getelementptr "))?;
            is_fixed &= instruction.operands.len() == 1;
        }
    }

    /// Notes that the result of `source` is stored in a slot.
    fn note(&self, slot: &mut Slot<'a>, source: &'a Instruction<'a>, is_fixed: bool) {
        slot.parameters += usize::from(is_fixed && word(source).is_some());
        let (true, &[address]) = (source.is("load "), &source.operands[..]) else { return };
        let (mut place, mut varies) = (Vec::new(), false);
        if !self.trace(address, DEPTH, &mut place, &mut varies) {
            return;
        }
        // Each piece of a wide column counts as a column.
        place.extend(
            self.definitions
                .get(address)
                .filter(|offset| source.is("load i128") && offset.operands.len() == 1)
                .and_then(|offset| offset.operation.split(", ").nth(2)),
        );
        slot.is_filled_by_loop |= varies && !is_fixed;
        slot.columns.extend(is_fixed.then_some(place));
    }

    /// Collects the multiples of the distance between columns that a value adds up, and whether one of them varies.
    /// Returns whether the value is an address in a container.
    fn trace(&self, name: &'a str, depth: usize, place: &mut Vec<&'a str>, varies: &mut bool) -> bool {
        let Some(instruction) = self.definitions.get(name).filter(|_| depth > 0) else { return false };
        if self.is_multiple_of_lanes(name) {
            place.push(name);
        } else if ["getelementptr ", "add ", "shl ", "mul "].iter().any(|opcode| instruction.is(opcode)) {
            let known = place.len();
            let found =
                instruction.operands.iter().filter(|name| self.trace(name, depth - 1, place, varies)).count();
            *varies |= instruction.is("mul ") && instruction.operands.len() == 2 && place.len() > known;
            return found > 0;
        }
        instruction.operation.contains("\"cvta.global.")
    }

    fn is_multiple_of_lanes(&self, name: &str) -> bool {
        self.definitions.get(name).is_some_and(|instruction| match instruction.operands[..] {
            [factor] if instruction.is("shl ") || instruction.is("mul ") => self.is_multiple_of_lanes(factor),
            _ => word(instruction).is_some_and(|word| self.lanes.contains(&word)),
        })
    }
}
