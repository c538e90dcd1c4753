//! The rules, on runs whose times are made up.

use super::*;
use crate::{
    backend::{
        Place,
        cuda::accesses::{Access, Action},
    },
    mapping::{Column, Mapping, Offset},
    profile::notes::{Argument, Field, RecordType},
};
use std::{ptr, time::Duration};

const FIELDS: [&str; 8] = ["a", "b", "c", "r#type", "e", "f", "g", "h"];
const RECORDS: usize = 1_000_000;

/// The device copies one column in a millisecond.
const RATE: f64 = 4e9;

/// A record of eight fields of four bytes, with its name and the number of the group of its last two.
struct Eight(&'static str, usize);

impl RecordType for Eight {
    fn name(&self) -> &'static str {
        self.0
    }

    fn leaves(&self) -> Vec<Leaf> {
        let column = |number: usize| Column::new(Offset::bytes(4 * number), Offset::bytes(4), 4);
        Vec::from_iter((0..).zip(FIELDS).map(|(number, name)| Leaf {
            path: format!(".{}", name.replace("r#", "")),
            column: column(number),
        }))
    }

    fn fields(&self) -> Vec<Field> {
        FIELDS
            .map(|name| Field { name, bytes: 4, group: if FIELDS[6..].contains(&name) { self.1 } else { 0 } })
            .into()
    }
}

const SOA: Records =
    Records { of: &Eight("demo::Star", 0), mapping: Mapping::columns(ptr::null_mut(), RECORDS) };
const AOS: Records = Records { mapping: Mapping::structs(ptr::null_mut(), 32), ..SOA };

/// Each of 100 calls takes `milliseconds`. A letter of `code` says what it does to a field: `r` reads it, `w` writes it, `o`
/// writes its old value, `g` gathers it, `h` gathers it at a later stage, and `a` adds to it atomically.
fn kernel(records: Records, milliseconds: u64, code: &str) -> Entry {
    let one = |(leaf, letter): (usize, char)| {
        let action = match letter {
            'r' | 'g' | 'h' => Action::Load,
            'w' | 'o' => Action::Store,
            'a' => Action::Atomic,
            _ => return None,
        };
        let (stores_old_value, stage) = (letter == 'o', usize::from(letter == 'h'));
        let access = Access {
            pieces: vec![(0, 4)],
            is_in_loop: false,
            is_conditional: false,
            is_uniform: false,
            stores_old_value,
            stage,
        };
        let is_irregular = "gha".contains(letter);
        Some(Use {
            column: (4 * leaf, 4),
            leaves: vec![leaf],
            action,
            is_irregular,
            access,
            choices: 1,
            records: 100.0 * RECORDS as f64,
        })
    };
    let argument = Argument {
        name: "star",
        word: 0,
        records,
        container: Some(records),
        count: RECORDS,
        is_own: true,
        is_writable: true,
    };
    let usage = Usage {
        argument,
        leaves: records.of.leaves(),
        uses: Vec::from_iter(code.chars().enumerate().filter_map(one)),
    };
    let what = What::Kernel { usages: Some(vec![usage]), resources: None };
    Entry {
        name: "step",
        algorithm: None,
        place: Place::Cpu,
        calls: 100,
        time: Duration::from_millis(100 * milliseconds),
        what,
    }
}

/// The text of each piece of advice, or its reason if it has none.
fn advice<const N: usize>(kernels: [Entry; N]) -> Vec<String> {
    Vec::from_iter(
        advise(&kernels.each_ref(), RATE, false)
            .into_iter()
            .map(|advice| advice.text.unwrap_or(advice.reason)),
    )
}

#[test]
fn fields_that_are_gathered_together_are_grouped_by_stage() {
    assert_eq!(advice([kernel(SOA, 20, "ghhh")]), ["#[gpu_layout(group(a, b, c, r#type))]"]);
    assert_eq!(advice([kernel(SOA, 20, "gh.hghhh")]), ["#[gpu_layout(group(a, e), group(b, r#type, f, g))]"]);
    assert_eq!(
        advice([kernel(Records { of: &Eight("glam::Eight", 0), ..SOA }, 20, "gggggggg")]),
        ["Whole<Eight>"]
    );
    let grouped = Records { of: &Eight("demo::Star", 1), ..SOA };
    assert_eq!(advice([kernel(grouped, 20, "gg")]), ["#[gpu_layout(group(a, b), group(g, h))]"]);
    assert!(advice([kernel(SOA, 20, "grrr")]).is_empty());
}

#[test]
fn the_reason_for_a_group_names_the_kernel_that_gains_most() {
    let (main, minor) = (kernel(SOA, 90, "gggg"), Entry { name: "probe", ..kernel(SOA, 10, "gggg") });
    for kernels in [[&main, &minor], [&minor, &main]] {
        assert!(advise(&kernels, RATE, false)[0].reason.starts_with("`step` takes 90% of the time"));
    }
}

#[test]
fn no_group_is_advised_that_gains_little_or_costs_other_kernels_much() {
    let gathering = || kernel(SOA, 10, "gggg");
    assert_eq!(advice([gathering(), kernel(SOA, 4, "rrrr")]).len(), 1);
    assert!(advice([gathering(), kernel(SOA, 1000, "....r")]).is_empty());
    assert!(advice([gathering(), kernel(SOA, 1, "r")]).is_empty());
    assert!(advice([gathering(), kernel(SOA, 10, "aaaa")]).is_empty());
}

#[test]
fn structs_are_advised_against_only_where_kernels_stream_over_a_part() {
    assert_eq!(advice([kernel(AOS, 8, "rr")]), ["GpuVec<Star, Soa>"]);
    assert!(advice([kernel(AOS, 8, "rrrrrrrr")]).is_empty());
    assert!(advice([kernel(AOS, 8, "rr"), kernel(AOS, 20, "gggg")]).is_empty());
    assert!(advice([kernel(SOA, 2, "rr")]).is_empty());
}

#[test]
fn a_store_is_needless_if_it_changes_nothing_or_is_never_read() {
    assert!(
        advice([kernel(SOA, 3, "roo")])[0].contains("stores `Star.b` and `Star.c` as it has loaded them")
    );
    assert!(
        advice([kernel(SOA, 3, "rww"), kernel(SOA, 1, ".r")])[0]
            .contains("stores `Star.c` in each of its 100 calls")
    );
    assert!(advice([kernel(SOA, 3, "rww"), kernel(SOA, 2, ".rr")]).is_empty());
    assert!(advice([kernel(SOA, 300, "roo")]).is_empty() && advice([kernel(SOA, 2, "ww")]).is_empty());
}

#[test]
fn an_algorithms_kernels_get_no_advice_but_count_against_it() {
    let inside = |entry| Entry { algorithm: Some("sort"), ..entry };
    assert!(
        advice([kernel(SOA, 20, "gggg"), kernel(AOS, 8, "rr"), kernel(SOA, 3, "....roo")].map(inside))
            .is_empty()
    );
    assert!(advice([kernel(SOA, 10, "gggg"), inside(kernel(SOA, 1, "r"))]).is_empty());
}
