//! Turns the entries of a tally into the rows of a profile.

use super::{
    Kind, Row, names,
    tally::{Entry, Tally, What},
    traffic::{Usage, Use},
};
use crate::{
    Device,
    backend::{Place, cuda::accesses::Action},
};
use std::cmp::Reverse;

/// Which uses belong in each of a row's lists: reads, gathers, writes and scatters.
const LISTS: [fn(&Use) -> bool; 4] = [
    |each| each.action == Action::Load && !each.is_irregular,
    Use::is_gather,
    |each| each.action != Action::Load && !each.is_irregular,
    |each| each.action != Action::Load && each.is_irregular,
];

impl Usage {
    /// Whether any of some uses moves each leaf.
    pub fn moved(&self, is_chosen: impl Fn(&Use) -> bool) -> Vec<bool> {
        let mut moved = vec![false; self.leaves.len()];
        self.uses
            .iter()
            .filter(|each| is_chosen(each))
            .flat_map(|each| &each.leaves)
            .for_each(|&leaf| moved[leaf] = true);
        moved
    }

    fn names(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<String> {
        names::cover(self.argument.name, &self.leaves, &is_chosen)
    }
}

/// Adds the names that a list lacks.
fn extend(list: &mut Vec<String>, names: impl IntoIterator<Item = String>) {
    for name in names {
        if !list.contains(&name) {
            list.push(name);
        }
    }
}

impl Row {
    fn empty(name: &str, kind: Kind, device: &Device) -> Self {
        let [reads, gathers, writes, scatters] = Default::default();
        Self {
            name: name.into(),
            kind,
            device: device.clone(),
            calls: 0,
            time: Default::default(),
            bytes: Some(0),
            reads,
            gathers,
            writes,
            scatters,
            resources: None,
            parts: Vec::new(),
            marked: Default::default(),
        }
    }

    fn of(entry: &Entry, device: &Device) -> Self {
        let (mut lists, mut row) =
            (<[Vec<String>; 4]>::default(), Self::empty(entry.name, Kind::Kernel, device));
        match &entry.what {
            What::Kernel { usages, resources } => {
                row.bytes = usages.as_ref().map(|usages| usages.iter().map(Usage::bytes).sum::<f64>() as u64);
                row.resources = *resources;
                for usage in usages.iter().flatten() {
                    for (number, is_listed) in LISTS.into_iter().enumerate() {
                        let all = usage.moved(is_listed);
                        let certain = usage.moved(|each| {
                            is_listed(each) && !(usage.argument.is_own && each.access.is_conditional)
                        });
                        let uncertain = usage
                            .names(|leaf| all[leaf] && !certain[leaf])
                            .into_iter()
                            .map(|name| name + "?");
                        extend(&mut lists[number], usage.names(|leaf| all[leaf]));
                        extend(
                            &mut row.marked[number],
                            usage.names(|leaf| certain[leaf]).into_iter().chain(uncertain),
                        );
                    }
                }
            }
            What::Transfer { ends, bytes } => {
                (row.kind, row.bytes) = (Kind::Transfer, Some(*bytes as u64));
                for (end, number) in ends.iter().zip([0, 2]) {
                    let Some((records, moved)) = end else { continue };
                    lists[number] =
                        names::cover(&names::short(records.of.name()), &records.of.leaves(), &|leaf| {
                            moved[leaf]
                        });
                }
                row.marked = lists.clone();
            }
        }
        let [reads, gathers, writes, scatters] = lists;
        Self { calls: entry.calls, time: entry.time, reads, gathers, writes, scatters, ..row }
    }

    fn add(&mut self, other: &Self) {
        self.time += other.time;
        self.bytes = self.bytes.zip(other.bytes).map(|(own, other)| own + other);
    }
}

/// Adds a row to one that reads the same, if there is one.
fn insert(rows: &mut Vec<Row>, row: Row) {
    let is_alike = |known: &&mut Row| {
        (&known.name, known.kind, &known.device, &known.marked)
            == (&row.name, row.kind, &row.device, &row.marked)
    };
    match rows.iter_mut().find(is_alike) {
        Some(known) => {
            known.calls += row.calls;
            known.add(&row);
        }
        None => rows.push(row),
    }
}

/// The rows, the slowest first.
pub(super) fn rows(tally: &Tally, device: impl Fn(Place) -> Device) -> Vec<Row> {
    let mut rows = Vec::<Row>::new();
    for entry in &tally.entries {
        let row = Row::of(entry, &device(entry.place));
        let Some(name) = entry.algorithm else {
            insert(&mut rows, row);
            continue;
        };
        let is_whole =
            |known: &Row| known.kind == Kind::Algorithm && known.name == name && known.device == row.device;
        let position = rows.iter().position(is_whole).unwrap_or_else(|| {
            let calls = tally.algorithm_calls.get(&(name, row.device.ordinal())).copied().unwrap_or(0);
            rows.push(Row { calls, ..Row::empty(name, Kind::Algorithm, &row.device) });
            rows.len() - 1
        });
        rows[position].add(&row);
        insert(&mut rows[position].parts, row);
    }
    rows.iter_mut().for_each(|row| row.parts.sort_by_key(|part| Reverse(part.time)));
    rows.sort_by_key(|row| Reverse(row.time));
    rows
}
