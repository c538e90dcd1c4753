//! Advises plain columns for records in structs or tiles that kernels mostly stream over.

use super::{Advice, Subject, Visit};
use crate::profile::traffic::Use;
use std::collections::BTreeSet;

/// The share of a streaming kernel's time that a GPU loses when neighbouring threads do not reach neighbouring addresses.
const UNCOALESCED_SHARE: f64 = 0.5;

/// With fewer lanes than this, the values of a warp are not neighbours.
const FEWEST_COALESCED_LANES: usize = 8;

/// The seconds that `Soa` would save one argument of a kernel, or cost it if negative.
fn saving(subject: &Subject, visit: &Visit) -> f64 {
    let lanes = subject.records.mapping.lanes;
    let gathered = BTreeSet::from_iter(visit.uses().filter(|each| each.is_irregular).map(|each| each.column));
    if !gathered.is_empty() {
        return if lanes == 1 { -visit.excess * (gathered.len() - 1) as f64 } else { 0.0 };
    }
    let needed = visit.uses().map(Use::bytes).sum::<f64>();
    let wasted = ((visit.usage.bytes() - needed) / subject.rate).clamp(0.0, visit.seconds());
    let is_uncoalesced = subject.is_on_gpu
        && lanes < FEWEST_COALESCED_LANES
        && subject.leaves.len() > 1
        && visit.usage.argument.is_own;
    wasted.max(if is_uncoalesced { UNCOALESCED_SHARE * visit.excess } else { 0.0 })
}

pub(super) fn advise(subject: &Subject) -> Option<Advice> {
    let savings = Vec::from_iter(subject.visits.iter().map(|visit| saving(subject, visit)));
    subject.net_gain(&savings)?;
    let gaining =
        savings.iter().zip(&subject.visits).filter(|(saving, visit)| **saving > 0.0 && visit.is_users());
    let (_, visit) = gaining.max_by(|a, b| a.0.total_cmp(b.0))?;
    let used = BTreeSet::from_iter(visit.uses().flat_map(|each| visit.leaves_of(each)));
    let bytes = used.iter().map(|&leaf| subject.leaves[leaf].column.width.native).sum::<usize>();
    let (name, layout, mapping) = (&subject.name, subject.records.layout(), subject.records.mapping);
    let reason = format!(
        "{}, and streams over {bytes} of the {} bytes of each `{name}`. In `{layout}` the values of a field are not \
         neighbours, so memory is moved for nothing. Give the vector this type:",
        subject.share_of(visit),
        mapping.tile_bytes / mapping.lanes,
    );
    Some(Advice { reason, text: Some(format!("GpuVec<{name}, Soa>")) })
}
