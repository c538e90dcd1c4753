//! Matches the accesses in a kernel's code with the columns of its arguments, and counts their bytes.

use super::notes::{Argument, Leaf, Note, Records};
use crate::{
    backend::cuda::accesses::{Access, Action, Columns, Site, accesses},
    image::{Image, Variant},
    mapping::Column,
};
use std::collections::BTreeMap;

/// The bytes that a GPU moves at a time. A CPU moves twice as many.
pub(super) const SECTOR: usize = 32;

/// What a kernel does with one of its arguments.
pub(super) struct Usage {
    pub argument: Argument,
    pub leaves: Vec<Leaf>,
    pub uses: Vec<Use>,
}

/// One way in which a kernel uses one column.
pub(super) struct Use {
    /// The column's start in a packed record, and its width.
    pub column: (usize, usize),
    /// The leaves in it that are moved. Only a group has several.
    pub leaves: Vec<usize>,
    pub action: Action,
    pub is_irregular: bool,
    pub access: Access,
    /// The number of columns of which each access takes one.
    pub choices: usize,
    /// The records that it has reached in all calls.
    pub records: f64,
}

impl Use {
    pub fn is_gather(&self) -> bool {
        self.is_irregular && self.action == Action::Load
    }

    /// The bytes of its column that it has reached in all calls.
    pub fn bytes(&self) -> f64 {
        self.records * self.column.1 as f64
    }
}

/// Returns `None` if the kernel has no GPU code to read.
pub(super) fn usages(image: &Image, arguments: &[Argument]) -> Option<Vec<Usage>> {
    let ptx = image.entry(Variant::Columns).ok()?.code.ok()?;
    let sites = accesses(ptx, &Vec::from_iter(arguments.iter().map(|argument| argument.word)))?;
    let usage = |&argument: &Argument| {
        let leaves = argument.records.of.leaves();
        let own = sites.iter().filter(|(site, _)| site.word == argument.word);
        let possible = own.filter(|(site, _)| site.action == Action::Load || argument.is_writable);
        let uses = Vec::from_iter(possible.flat_map(|(site, access)| uses(site, access, &leaves)));
        Usage { argument, leaves, uses }
    };
    Some(Vec::from_iter(arguments.iter().map(usage)))
}

fn uses(site: &Site, access: &Access, leaves: &[Leaf]) -> Vec<Use> {
    let at = |start| leaves.iter().find(|leaf| leaf.column.start.packed == start);
    let is_moved = |leaf: &Leaf| match site.columns {
        Columns::One(start) if at(start).is_some() => {
            leaf.column.start.packed == start && is_in_pieces(leaf.column, access)
        }
        Columns::Among(start) => at(start)
            .and_then(|first| first.path.split_once('['))
            .is_none_or(|(array, _)| leaf.path.strip_prefix(array).is_some_and(|rest| rest.starts_with('['))),
        _ => true,
    };
    let mut columns = BTreeMap::<_, Vec<_>>::new();
    for (index, leaf) in leaves.iter().enumerate().filter(|(_, leaf)| is_moved(leaf)) {
        columns.entry((leaf.column.start.packed, leaf.column.width.packed)).or_default().push(index);
    }
    let (choices, Site { action, is_irregular, .. }) =
        (if access.is_in_loop { 1 } else { columns.len() }, *site);
    let each = columns.into_iter();
    Vec::from_iter(each.map(|(column, leaves)| Use {
        column,
        leaves,
        action,
        is_irregular,
        access: access.clone(),
        choices,
        records: 0.0,
    }))
}

/// Whether an access to a column moves this part of it.
fn is_in_pieces(Column { start, width, .. }: Column, access: &Access) -> bool {
    start.group == 0
        || access.pieces.iter().any(|&(constant, bytes)| {
            let first = constant.rem_euclid(start.group as i64) as usize;
            first < start.inner + width.native && start.inner < first + bytes
        })
}

impl Usage {
    /// Adds a call. `count` is the number of records that the argument has in it.
    pub fn add(&mut self, &Note { invocations, .. }: &Note, count: usize) {
        for each in &mut self.uses {
            let Access { pieces, is_in_loop, is_conditional, is_uniform, .. } = &each.access;
            let records = match invocations {
                // One load fetches a sector for its neighbours too, and a batch loads whatever the condition.
                Some(_) if self.argument.is_own => {
                    count * usize::from(!is_conditional || each.action == Action::Load)
                }
                _ if *is_in_loop => count,
                _ if *is_uniform => count.min(pieces.len()),
                Some(invocations) => count.min(invocations.saturating_mul(pieces.len())),
                None => count,
            };
            each.records += records as f64 / each.choices as f64;
        }
    }

    /// The bytes that have been loaded, and those stored. A column counts once in each direction, however often it is used.
    pub fn bytes(&self) -> f64 {
        let direction =
            |is_store: bool| {
                let mut columns = BTreeMap::<_, f64>::new();
                for each in self.uses.iter().filter(|each| {
                    each.action == Action::Atomic || (each.action == Action::Store) == is_store
                }) {
                    columns
                        .entry(each.column)
                        .and_modify(|records| *records = records.max(each.records))
                        .or_insert(each.records);
                }
                let Records { mapping, .. } = self.argument.records;
                if mapping.lanes == 1 && !mapping.flat {
                    // The fields between those that are used come along.
                    let records = columns.values().copied().fold(0.0, f64::max);
                    let apart = columns.keys().map(|(_, width)| width.max(&SECTOR)).sum::<usize>();
                    let together = self.span(|each| columns.contains_key(&each.column)) + SECTOR - 1;
                    records * mapping.tile_bytes.min(apart).min(together) as f64
                } else {
                    columns.iter().map(|((_, width), records)| *width as f64 * records).sum()
                }
            };
        direction(false) + direction(true)
    }

    /// The bytes of a struct from the first leaf of some uses to the last.
    fn span(&self, is_chosen: impl Fn(&Use) -> bool) -> usize {
        let columns = self
            .uses
            .iter()
            .filter(|each| is_chosen(each))
            .flat_map(|each| &each.leaves)
            .map(|&leaf| self.leaves[leaf].column);
        let ends = columns.map(|Column { start, width, .. }| (start.native, start.native + width.native));
        ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).map_or(0, |(first, end)| end - first)
    }
}
