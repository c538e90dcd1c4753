//! Finds the fields that a kernel stores without need.

use super::{Advice, Subject, Visit};
use crate::{backend::cuda::accesses::Action, profile::traffic::Use};
use std::collections::BTreeSet;

/// A field is stored in vain if a kernel stores it more than this many times for each time that anything reads it.
const STORES_FOR_A_READ: u64 = 10;

pub(super) fn advise(subject: &Subject) -> Vec<Advice> {
    let mut reads = subject.copies.clone();
    for visit in &subject.visits {
        let read =
            visit.uses().filter(|each| each.action != Action::Store).flat_map(|each| visit.leaves_of(each));
        BTreeSet::from_iter(read).into_iter().for_each(|leaf| reads[leaf] += visit.entry.calls);
    }

    let mut advice = Vec::new();
    for visit in subject.visits.iter().filter(|visit| visit.is_users()) {
        let (start, calls) = (subject.share_of(visit), visit.entry.calls);
        if let Some(fields) = costly(subject, visit, |each| each.access.stores_old_value) {
            let reason = format!(
                "{start}, and stores {fields} as it has loaded them. Assign only the fields that change, with `update` in \
                 place of `at` and `set`."
            );
            advice.push(Advice { reason, text: None });
        }
        let is_unread =
            |each: &Use| visit.leaves_of(each).all(|leaf| calls > STORES_FOR_A_READ * reads[leaf].max(1));
        // A record that is never read at all is the program's result, or that of a benchmark.
        if visit.uses().any(|each| !is_unread(each))
            && let Some(fields) = costly(subject, visit, is_unread)
        {
            let reason = format!(
                "{start}, and stores {fields} in each of its {calls} calls, but kernels and transfers hardly ever read that. \
                 Compute it in a kernel of its own, when it is needed."
            );
            advice.push(Advice { reason, text: None });
        }
    }
    advice
}

/// Names the fields of some stores, if those take long enough to mention.
fn costly(subject: &Subject, visit: &Visit, is_chosen: impl Fn(&Use) -> bool) -> Option<String> {
    let stores = Vec::from_iter(visit.uses().filter(|each| each.action == Action::Store && is_chosen(each)));
    let seconds = stores.iter().map(|each| each.bytes()).sum::<f64>() / subject.rate;
    let leaves = BTreeSet::from_iter(stores.iter().flat_map(|each| visit.leaves_of(each)));
    subject.net_gain(&[seconds.min(visit.seconds())]).map(|_| subject.names(|leaf| leaves.contains(&leaf)))
}
