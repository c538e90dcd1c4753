//! Reads from the PTX of a kernel's entry point for plain columns which of them it loads and stores.

mod paths;
mod syntax;
mod values;

use paths::Paths;
use std::collections::{BTreeMap, HashMap};
use syntax::{Instruction, registers};
use values::{IRREGULAR, LAUNCH, THREAD, Values};

/// Where in a container an instruction reaches, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Site {
    /// The word of the kernel's parameter that holds the container's address.
    pub word: usize,
    pub columns: Columns,
    pub action: Action,
    /// Whether the index comes from memory or from a hash, and not from the invocation's position.
    pub is_irregular: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Columns {
    /// The one that starts at this byte of a packed record.
    One(usize),
    /// One that is chosen at run time, in the array that has this one.
    Among(usize),
    /// The address goes where it cannot be followed, as to the stack.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Action {
    Load,
    Store,
    Atomic,
}

/// What all the instructions with one [`Site`] do.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Access {
    /// The constant in each one's address, and the bytes that it moves.
    pub pieces: Vec<(i64, usize)>,
    pub is_in_loop: bool,
    /// Whether some invocations may run none of them.
    pub is_conditional: bool,
    /// Whether all invocations use the same address.
    pub is_uniform: bool,
    /// Whether each stores what has been loaded from its address.
    pub stores_old_value: bool,
    /// Sites that are first reached together have the same stage, and later ones mostly a higher one.
    pub stage: usize,
}

/// `bases` are the words of the parameter that hold the containers' addresses.
pub(crate) fn accesses(ptx: &str, bases: &[usize]) -> Option<BTreeMap<Site, Access>> {
    let body = syntax::body(ptx)?;
    let (instructions, blocks) = syntax::parse(&body);
    let values = Values::new(&instructions, bases);
    let is_guard = |predicate: &str| {
        values.of(predicate).is_some_and(|value| value.sources & (LAUNCH | IRREGULAR) == LAUNCH)
    };
    let paths = Paths::new(&blocks, is_guard);
    let (lines, mut loops) = (paths.lines(), HashMap::new());

    let mut sites = BTreeMap::<_, Vec<&Instruction>>::new();
    for instruction in &instructions {
        self::sites(instruction, &values)
            .into_iter()
            .for_each(|site| sites.entry(site).or_default().push(instruction));
    }
    let address = |each: &Instruction| {
        each.address().and_then(|(register, offset)| Some((values.of(register)?, offset)))
    };
    let stores_old_value = |store: &&Instruction| {
        let load = store.operands.last().and_then(|source| values.of(source)?.loaded_by);
        store.name() == "st"
            && load.is_some_and(|load| {
                instructions[load].name() == "ld" && instructions[load].address() == store.address()
            })
    };
    let summaries = sites.into_iter().map(|(site, all)| {
        let addresses = Vec::from_iter(all.iter().filter_map(|each| Some((address(each)?, each.bytes()))));
        let certain =
            Vec::from_iter(all.iter().filter(|each| each.predicate.is_none()).map(|each| each.block));
        let is_lost = site.columns == Columns::Any;
        let access = Access {
            pieces: Vec::from_iter(
                addresses
                    .iter()
                    .map(|((value, offset), bytes)| (value.constant.wrapping_add(*offset), *bytes)),
            ),
            is_in_loop: is_lost
                || all.iter().any(|each| {
                    *loops.entry(lines[each.block]).or_insert_with(|| paths.is_in_loop(each.block))
                }),
            is_conditional: paths.can_avoid(&certain),
            is_uniform: !is_lost
                && addresses.iter().all(|((value, _), _)| value.sources & (THREAD | IRREGULAR) == 0),
            stores_old_value: all.iter().all(stores_old_value),
            stage: lines[all[0].block],
        };
        (site, access)
    });
    Some(summaries.collect())
}

fn sites(instruction: &Instruction, values: &Values) -> Vec<Site> {
    let action = match instruction.name() {
        "ld" => Action::Load,
        "st" => Action::Store,
        "atom" | "red" => Action::Atomic,
        _ => return Vec::new(),
    };
    let mut sites = Vec::new();
    if let Some(address) = instruction.address().and_then(|(register, _)| values.of(register)) {
        sites.extend(address.terms.iter().filter_map(|term| {
            let columns = match usize::try_from(term.start) {
                Ok(start) if term.varies => Columns::Among(start),
                Ok(start) => Columns::One(start),
                Err(_) => Columns::Any,
            };
            Some(Site { word: term.base?, columns, action, is_irregular: address.sources & IRREGULAR != 0 })
        }));
    }
    if action == Action::Store {
        let stored = instruction
            .operands
            .iter()
            .skip(1)
            .flat_map(|operand| registers(operand))
            .filter_map(|name| values.of(name));
        for word in stored.flat_map(|value| value.terms).filter_map(|term| term.base) {
            sites.extend([Action::Load, Action::Store].map(|action| Site {
                word,
                columns: Columns::Any,
                action,
                is_irregular: false,
            }));
        }
    }
    sites
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The container's address is in `%rd1`, its lanes in `%rd2`, and the thread's position in `%rd3`.
    fn sites_of(code: &str) -> Vec<(Columns, Action, Access)> {
        let ptx = format!(
            ".entry k()\n{{\nld.param.b64 %rd1, [gpu_layout_parameters+48];\nld.param.b64 %rd2, [gpu_layout_parameters+64];\n\
             mov.u32 %r1, %tid.x; cvt.u64.u32 %rd3, %r1;\nld.param.b64 %rd4, [gpu_layout_parameters+8];\n\
             setp.le.u64 %p1, %rd4, %rd3; // a comment; with a semicolon\n@%p1 bra $end;\n{code}\n$end:\nret;\n}}\n"
        );
        Vec::from_iter(
            accesses(&ptx, &[6])
                .unwrap()
                .into_iter()
                .map(|(site, access)| (site.columns, site.action, access)),
        )
    }

    #[test]
    fn a_choice_between_two_addresses_reaches_both_columns() {
        let found =
            sites_of("mad.lo.s64 %rd5, %rd2, 12, %rd1; selp.b64 %rd6, %rd5, %rd1, %p1; ld.b32 %r2, [%rd6];");
        assert!(
            matches!(found[..], [(Columns::One(0), Action::Load, _), (Columns::One(12), Action::Load, _)]),
            "{found:?}"
        );
    }

    #[test]
    fn an_address_that_steps_through_columns_in_a_loop_is_among_an_array() {
        let found = sites_of(
            "mov.b64 %rd5, %rd1;\n$top: st.b32 [%rd5], 0; mad.lo.s64 %rd5, %rd2, 4, %rd5; @%p1 bra $top;",
        );
        assert!(
            matches!(found.last(), Some((Columns::Among(0), _, Access { is_in_loop: true, .. }))),
            "{found:?}"
        );
    }

    #[test]
    fn an_address_that_is_put_on_the_stack_may_reach_anything() {
        let found = sites_of("st.local.b64 [%SP], %rd1;");
        assert!(
            matches!(found[..], [(Columns::Any, Action::Load, _), (Columns::Any, Action::Store, _)]),
            "{found:?}"
        );
    }

    #[test]
    fn a_loop_over_a_threads_records_is_entered_though_its_guard_comes_first() {
        let code = "$top: setp.le.u64 %p2, %rd4, %rd3; @%p2 bra $end; st.b32 [%rd1], 0; add.s64 %rd3, %rd3, 32; bra.uni $top;";
        assert!(matches!(sites_of(code)[..], [(.., Access { is_conditional: false, is_in_loop: true, .. })]));
    }

    #[test]
    fn neither_the_guard_nor_a_panic_makes_an_access_conditional() {
        let code = "ld.b32 %r2, [%rd1]; setp.eq.b32 %p2, %r2, 0; @%p2 bra $other; st.b32 [%rd1], %r2; bra.uni $end;\n$other: ";
        for (other, is_conditional) in [("exit;", false), ("", true)] {
            let found = sites_of(&format!("{code}{other}"));
            let summary = Vec::from_iter(
                found.iter().map(|(.., access)| (access.is_conditional, access.stores_old_value)),
            );
            assert_eq!(summary, [(false, false), (is_conditional, true)]);
        }
    }
}
