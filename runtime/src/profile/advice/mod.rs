//! Turns what has been measured into changes to try.
//!
//! Each rule looks at all the containers of one type of record and one layout. It estimates what its change would save in
//! some kernels and cost in the others, from their times and from the rate at which the device copies.

mod groups;
mod layouts;
mod stores;
#[cfg(test)]
mod tests;

use super::{
    names,
    notes::{Leaf, Records},
    tally::{Entry, What},
    traffic::{Usage, Use},
};
use std::collections::{BTreeMap, HashMap};

/// A change must be expected to save this share of all the time.
const LEAST_GAIN: f64 = 0.02;

/// A change may be expected to cost other kernels this share of all the time, or a quarter of what it saves.
const MOST_LOSS: f64 = 0.02;

/// A change that may make a program faster, from [`Profile::advice`](super::Profile::advice).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advice {
    /// What was measured, and what to change, as sentences.
    pub reason: String,
    /// The text to paste, if the change is one line.
    pub text: Option<String>,
}

/// All that is done to the containers of one type and layout.
struct Subject<'a> {
    records: Records,
    name: String,
    leaves: Vec<Leaf>,
    visits: Vec<Visit<'a>>,
    /// How many transfers have read each leaf.
    copies: Vec<u64>,
    /// The seconds of all the work on the device.
    total: f64,
    /// The bytes that the device copies in a second.
    rate: f64,
    is_on_gpu: bool,
}

/// One argument of one kernel.
struct Visit<'a> {
    entry: &'a Entry,
    usage: &'a Usage,
    /// The container's leaf for each of the argument's, which are fewer if it is a view of a field.
    leaves: Vec<usize>,
    /// The seconds that the kernel has taken beyond what a copy would need for the bytes that it streams.
    excess: f64,
}

impl Visit<'_> {
    fn uses(&self) -> impl Iterator<Item = &Use> + Clone {
        self.usage.uses.iter()
    }

    /// The container's leaves that a use moves.
    fn leaves_of<'a>(&'a self, each: &'a Use) -> impl Iterator<Item = usize> + Clone {
        each.leaves.iter().map(|&leaf| self.leaves[leaf])
    }

    fn seconds(&self) -> f64 {
        self.entry.time.as_secs_f64()
    }

    /// Whether advice may be given for its sake. The kernels and the scratch space of an algorithm are not the user's to change.
    fn is_users(&self) -> bool {
        self.entry.algorithm.is_none()
    }
}

impl Subject<'_> {
    /// Returns the seconds that a change saves in all, if it is worth making. A negative saving is a cost.
    fn net_gain(&self, savings: &[f64]) -> Option<f64> {
        let [gain, loss] =
            [1.0, -1.0].map(|sign| savings.iter().map(|saving| (sign * saving).max(0.0)).sum::<f64>());
        let pays = gain - loss >= LEAST_GAIN * self.total && loss <= (MOST_LOSS * self.total).max(gain / 4.0);
        pays.then_some(gain - loss)
    }

    /// Starts a reason, as in "`drift` takes 40% of the time".
    fn share_of(&self, visit: &Visit) -> String {
        format!("`{}` takes {:.0}% of the time", visit.entry.name, 100.0 * visit.seconds() / self.total)
    }

    fn names(&self, is_chosen: impl Fn(usize) -> bool) -> String {
        names::list(names::cover(&self.name, &self.leaves, &is_chosen))
    }
}

fn subjects<'a>(entries: &[&'a Entry], rate: f64, is_on_gpu: bool) -> impl Iterator<Item = Subject<'a>> {
    let total = entries.iter().map(|entry| entry.time.as_secs_f64()).sum();
    let mut subjects = BTreeMap::new();
    let key = |records: Records| (records.of.name(), records.layout().to_string());
    let new = |records: Records| {
        let (name, leaves) = (names::short(records.of.name()), records.of.leaves());
        Subject {
            records,
            name,
            copies: vec![0; leaves.len()],
            leaves,
            visits: Vec::new(),
            total,
            rate,
            is_on_gpu,
        }
    };
    for &entry in entries {
        match &entry.what {
            What::Kernel { usages: Some(usages), .. } => {
                let streams = |usage: &&Usage| usage.uses.iter().all(|each| !each.is_irregular);
                let excess = (entry.time.as_secs_f64()
                    - usages.iter().filter(streams).map(Usage::bytes).sum::<f64>() / rate)
                    .max(0.0);
                for usage in usages {
                    let Some(container) = usage.argument.container else { continue };
                    let subject = subjects.entry(key(container)).or_insert_with(|| new(container));
                    let places =
                        subject.leaves.iter().map(|leaf| container.place_in(&container, leaf.column));
                    let places = HashMap::<_, _>::from_iter(places.zip(0..));
                    let own = |leaf: &Leaf| {
                        places.get(&usage.argument.records.place_in(&container, leaf.column)).copied()
                    };
                    let leaves = usage.leaves.iter().map(own).collect::<Option<_>>();
                    subject.visits.extend(leaves.map(|leaves| Visit { entry, usage, leaves, excess }));
                }
            }
            What::Transfer { ends: [Some((container, moved)), _], .. } => {
                let subject = subjects.entry(key(*container)).or_insert_with(|| new(*container));
                subject
                    .copies
                    .iter_mut()
                    .zip(moved)
                    .for_each(|(copies, &is_moved)| *copies += entry.calls * u64::from(is_moved));
            }
            _ => {}
        }
    }
    subjects.into_values()
}

/// `entries` are those of one device, which copies `rate` bytes in a second.
pub(super) fn advise(entries: &[&Entry], rate: f64, is_on_gpu: bool) -> Vec<Advice> {
    let mut advice = Vec::new();
    for subject in subjects(entries, rate, is_on_gpu) {
        let storage =
            if subject.records.mapping.flat { groups::advise(&subject) } else { layouts::advise(&subject) };
        for each in storage.into_iter().chain(stores::advise(&subject)) {
            if !advice.contains(&each) {
                advice.push(each);
            }
        }
    }
    advice
}
