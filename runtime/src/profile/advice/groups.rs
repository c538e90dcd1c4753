//! Advises a group for the fields of plain columns that a kernel gathers together.

use super::{Advice, Subject, Visit};
use crate::{
    backend::cuda::accesses::Action,
    mapping::column_width,
    profile::{
        names,
        notes::Field,
        traffic::{SECTOR, Use},
    },
};
use std::collections::{BTreeMap, BTreeSet};

/// The bytes of the widest load.
const PIECE: usize = 16;

/// No field wider than this is put in a group, since a kernel seldom gathers all of it.
const WIDEST_FIELD: usize = 4 * SECTOR;

/// The share of a kernel's excess time that is put down to its gathers or its scatters. The rest is arithmetic.
const MEMORY_SHARE: f64 = 0.5;

/// The crates whose types the library stores, and which a user cannot mark.
const FOREIGN: [&str; 5] = ["(", "[", "glam::", "nalgebra::", "num_complex::"];

/// Some of the record's own fields, by their positions.
type Group = BTreeSet<usize>;

struct Grouping<'a> {
    subject: &'a Subject<'a>,
    fields: Vec<Field>,
    /// The field that each leaf is in.
    owners: Vec<usize>,
}

pub(super) fn advise(subject: &Subject) -> Option<Advice> {
    let mut fields = subject.records.of.fields();
    let is_foreign =
        fields.is_empty() || FOREIGN.iter().any(|start| subject.records.of.name().starts_with(start));
    if is_foreign {
        fields = vec![Field {
            name: "",
            group: 0,
            bytes: subject.leaves.iter().map(|leaf| leaf.column.width.native).sum(),
        }];
    }
    let owner =
        |leaf| fields.iter().position(|field| field.name.trim_start_matches("r#") == names::field(leaf));
    let owners = Vec::from_iter(subject.leaves.iter().map(|leaf| owner(leaf).unwrap_or(0)));
    let grouping = Grouping { subject, fields, owners };

    let candidates = subject.visits.iter().filter(|visit| visit.is_users()).filter_map(|visit| {
        let groups = grouping.with_present(grouping.for_gathers(visit));
        let savings = Vec::from_iter(subject.visits.iter().map(|other| grouping.saving(other, &groups)));
        let own = grouping.saving(visit, &groups);
        let gain = subject.net_gain(&savings).filter(|_| own > 0.0)?;
        Some((gain, own, visit, groups))
    });
    // Of the kernels that ask for the same groups, the reason names the one that gains most.
    let (.., visit, groups) = candidates.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)))?;

    let gathered = BTreeSet::from_iter(
        visit.uses().filter(|each| each.is_gather()).flat_map(|each| visit.leaves_of(each)),
    );
    let [before, after] = grouping.loads(visit, &groups);
    let finding = format!(
        "{}, and gathers {} with {before} loads for each record. Stored together, they would take {after}.",
        subject.share_of(visit),
        subject.names(|leaf| gathered.contains(&leaf)),
    );
    let name = &subject.name;
    Some(if is_foreign {
        let reason =
            format!("{finding} Store each `{name}` as one wide column, with this type for the records:");
        Advice { reason, text: Some(format!("Whole<{name}>")) }
    } else {
        let list =
            |group: &Group| Vec::from_iter(group.iter().map(|&field| grouping.fields[field].name)).join(", ");
        let has_groups = grouping.fields.iter().any(|field| field.group != 0);
        let place = if has_groups { ", in place of its present groups" } else { "" };
        let groups = Vec::from_iter(groups.iter().map(|group| format!("group({})", list(group)))).join(", ");
        let reason = format!("{finding} Put this under the `derive` of `{name}`{place}:");
        Advice { reason, text: Some(format!("#[gpu_layout({groups})]")) }
    })
}

impl Grouping<'_> {
    fn bytes(&self, group: &Group) -> usize {
        group.iter().map(|&field| self.fields[field].bytes).sum()
    }

    fn width(&self, group: &Group) -> usize {
        column_width(self.bytes(group))
    }

    /// A kernel often gathers a few fields of every candidate, and the rest only of those that pass a test. Each lot is a group.
    /// How many pass is unknown, so the second is kept to one load: a wider one costs registers in every invocation.
    fn for_gathers(&self, visit: &Visit) -> Vec<Group> {
        let mut stages = BTreeMap::new();
        for each in visit.uses().filter(|each| each.is_gather()) {
            for field in visit
                .leaves_of(each)
                .map(|leaf| self.owners[leaf])
                .filter(|&field| self.fields[field].bytes <= WIDEST_FIELD)
            {
                stages
                    .entry(field)
                    .and_modify(|stage: &mut usize| *stage = each.access.stage.min(*stage))
                    .or_insert(each.access.stage);
            }
        }
        let (all, earliest) = (Group::from_iter(stages.keys().copied()), stages.values().min());
        let (first, rest): (Group, Group) = all.iter().partition(|field| stages.get(field) == earliest);
        if self.bytes(&all) <= PIECE || self.bytes(&first).min(self.bytes(&rest)) < PIECE / 2 {
            vec![all]
        } else {
            let mut second = Group::new();
            for field in rest {
                if self.bytes(&second) + self.fields[field].bytes <= PIECE {
                    second.insert(field);
                }
            }
            Vec::from_iter([first, second].into_iter().filter(|group| !group.is_empty()))
        }
    }

    /// Adds what would be left of the groups that the record has.
    fn with_present(&self, mut groups: Vec<Group>) -> Vec<Group> {
        let mut present = BTreeMap::<_, Group>::new();
        for (position, field) in self.fields.iter().enumerate() {
            if field.group != 0 && !groups.iter().any(|group| group.contains(&position)) {
                present.entry(field.group).or_default().insert(position);
            }
        }
        groups.extend(present.into_values());
        groups
    }

    /// Whether a use moves any field of a group.
    fn reaches(&self, visit: &Visit, each: &Use, group: &Group) -> bool {
        visit.leaves_of(each).any(|leaf| group.contains(&self.owners[leaf]))
    }

    /// The loads with which a kernel gathers a record, now and with the groups. A view of one field gains nothing.
    fn loads(&self, visit: &Visit, groups: &[Group]) -> [usize; 2] {
        let gathers = visit.uses().filter(|each| each.is_gather());
        let pieces = |columns: BTreeSet<(usize, usize)>| {
            columns.iter().map(|(_, width)| width.div_ceil(PIECE)).sum::<usize>()
        };
        let before = pieces(gathers.clone().map(|each| each.column).collect());
        if visit.leaves.len() < self.owners.len() {
            return [before; 2];
        }
        let apart =
            gathers.clone().filter(|each| !groups.iter().any(|group| self.reaches(visit, each, group)));
        let reached =
            groups.iter().filter(|group| gathers.clone().any(|each| self.reaches(visit, each, group)));
        let together = reached.map(|group| self.width(group).div_ceil(PIECE)).sum::<usize>();
        [before, together + pieces(apart.map(|each| each.column).collect())]
    }

    /// The seconds that the groups would save one argument of a kernel, or cost it if negative.
    fn saving(&self, visit: &Visit, groups: &[Group]) -> f64 {
        let [before, after] = self.loads(visit, groups).map(|loads| loads.max(1) as f64);
        let mut saving = MEMORY_SHARE * visit.excess * (1.0 - after / before);
        for group in groups {
            let uses = visit.uses().filter(|each| self.reaches(visit, each, group));
            // Neighbouring threads add to neighbouring values, which a group puts further apart.
            if uses.clone().any(|each| each.action == Action::Atomic && each.column.1 < self.width(group)) {
                saving -= MEMORY_SHARE * visit.excess;
            }
            // A kernel that streams over a part of a group moves all of it.
            for action in [Action::Load, Action::Store] {
                let streams = uses.clone().filter(|each| each.action == action && !each.is_irregular);
                let now = streams.clone().map(Use::bytes).sum::<f64>();
                let then = streams.map(|each| each.records).fold(0.0, f64::max) * self.width(group) as f64;
                saving -= (then - now).max(0.0) / self.subject.rate;
            }
        }
        saving
    }
}
