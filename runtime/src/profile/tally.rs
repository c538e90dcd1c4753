//! Adds up the calls of each kernel and transfer, and reads their times once the device has passed them.

use super::{
    Resources,
    notes::{Argument, Note, Records},
    trace::Trace,
    traffic::{self, Usage},
};
use crate::{
    Result, Stream,
    backend::{Mark, Place},
    image::Image,
    transfer::Transfer,
};
use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    ptr,
    sync::Arc,
    time::Duration,
};

/// The device is asked whether it has passed the oldest marks only when this many calls are waiting.
const PATIENCE: usize = 64;

/// One piece of work, as it is queued.
#[derive(Clone, Copy)]
pub(crate) enum Work<'a> {
    Kernel(&'static Image, &'a Note),
    /// A transfer, with the verb for it, and the containers that it reads and writes, where those are on the device.
    Transfer(&'static str, &'a Transfer, [Option<Records>; 2]),
}

/// The calls that are alike in all but their sizes.
pub(super) struct Entry {
    pub name: &'static str,
    /// The algorithm that has made them, if any.
    pub algorithm: Option<&'static str>,
    pub place: Place,
    pub calls: u64,
    pub time: Duration,
    pub what: What,
}

pub(super) enum What {
    /// The usages are unknown if it has no GPU code.
    Kernel { usages: Option<Vec<Usage>>, resources: Option<Resources> },
    /// Each end on the device has the container's leaves that are moved.
    Transfer { ends: [Option<(Records, Vec<bool>)>; 2], bytes: f64 },
}

#[derive(PartialEq, Eq, Hash)]
struct Key(bool, &'static str, Option<&'static str>, Place, Vec<usize>);

pub(super) struct Call {
    pub entry: usize,
    pub stream: u64,
    pub marks: [Arc<dyn Mark>; 2],
}

#[derive(Default)]
pub(super) struct Tally {
    pub entries: Vec<Entry>,
    /// A stream of each device that has been used.
    pub devices: Vec<Stream>,
    pub algorithm_calls: BTreeMap<(&'static str, Option<usize>), u64>,
    pub trace: Option<Trace>,
    positions: HashMap<Key, usize>,
    waiting: VecDeque<Call>,
}

/// What tells one kind of records from another, whatever their address and capacity: their type, their layout, and which
/// field of their container they are.
fn identity(records: Records, container: Option<Records>) -> [usize; 5] {
    let Records { of, mapping } = container.unwrap_or(records);
    let (offset, lanes) =
        (records.mapping.base.addr().wrapping_sub(mapping.base.addr()), mapping.lanes.max(1));
    let layout = if mapping.flat { 0 } else { 2 * lanes } + usize::from(container.is_some());
    [records.of.name().as_ptr().addr(), of.name().as_ptr().addr(), layout, offset / lanes, offset % lanes]
}

/// The views that a transfer has of its containers.
fn views(transfer: &Transfer, containers: [Option<Records>; 2]) -> [Option<(Records, Records)>; 2] {
    let sides = [&transfer.source, &transfer.target];
    [0, 1].map(|end| {
        containers[end].map(|container| (Records { mapping: sides[end].0.mapping, ..container }, container))
    })
}

impl Work<'_> {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kernel(image, _) => image.name,
            Self::Transfer(verb, ..) => verb,
        }
    }

    fn key(self) -> Vec<usize> {
        match self {
            Self::Kernel(image, note) => {
                let arguments = note
                    .arguments
                    .iter()
                    .flat_map(|&Argument { records, container, .. }| identity(records, container));
                Vec::from_iter(arguments.chain([ptr::from_ref(image).addr()]))
            }
            Self::Transfer(_, transfer, containers) => {
                let ends = views(transfer, containers)
                    .map(|end| end.map_or([0; 5], |(view, container)| identity(view, Some(container))));
                Vec::from_iter(
                    ends.into_iter()
                        .flatten()
                        .chain(transfer.columns.iter().map(|column| column.start.value)),
                )
            }
        }
    }

    fn describe(self) -> What {
        match self {
            Self::Kernel(image, note) => {
                What::Kernel { usages: traffic::usages(image, &note.arguments), resources: None }
            }
            Self::Transfer(_, transfer, containers) => {
                let moved = |(view, container): (Records, Records)| {
                    let mut places = Vec::from_iter(
                        transfer.columns.iter().map(|&column| view.place_in(&container, column)),
                    );
                    places.sort_unstable();
                    let is_moved =
                        |column| places.binary_search(&container.place_in(&container, column)).is_ok();
                    (
                        container,
                        Vec::from_iter(container.of.leaves().iter().map(|leaf| is_moved(leaf.column))),
                    )
                };
                What::Transfer { ends: views(transfer, containers).map(|end| end.map(moved)), bytes: 0.0 }
            }
        }
    }
}

impl Tally {
    pub fn tracing() -> Self {
        Self { trace: Some(Trace::default()), ..Self::default() }
    }

    /// Counts a call that lies between two marks on a stream.
    pub fn add(
        &mut self,
        (work, algorithm): (Work, Option<&'static str>),
        stream: &Stream,
        used: Option<Resources>,
        marks: [Arc<dyn Mark>; 2],
    ) -> Result<()> {
        let (name, place) = (work.name(), stream.place());
        if self.devices.iter().all(|known| known.place() != place) {
            self.devices.push(stream.clone());
        }
        let position = *self
            .positions
            .entry(Key(matches!(work, Work::Kernel(..)), name, algorithm, place, work.key()))
            .or_insert_with(|| {
                self.entries.push(Entry {
                    name,
                    algorithm,
                    place,
                    calls: 0,
                    time: Duration::ZERO,
                    what: work.describe(),
                });
                self.entries.len() - 1
            });
        let entry = &mut self.entries[position];
        match (work, &mut entry.what) {
            (Work::Kernel(_, Note { is_preparation: true, .. }), _) => {}
            (Work::Kernel(_, note), What::Kernel { usages, resources }) => {
                (entry.calls, *resources) = (entry.calls + 1, used);
                usages
                    .iter_mut()
                    .flatten()
                    .zip(&note.arguments)
                    .for_each(|(usage, argument)| usage.add(note, argument.count));
            }
            (Work::Transfer(_, transfer, containers), What::Transfer { bytes, .. }) => {
                let record = transfer.columns.iter().map(|column| column.width.native).sum::<usize>();
                let is_read_too = containers.iter().all(Option::is_some);
                entry.calls += 1;
                *bytes += (transfer.count * record) as f64 * if is_read_too { 2.0 } else { 1.0 };
            }
            _ => unreachable!("the key says which kind of work an entry is"),
        }
        self.waiting.push_back(Call { entry: position, stream: stream.id(), marks });
        while self.waiting.len() > PATIENCE && self.waiting[0].marks[1].is_done()? {
            self.time_oldest()?;
        }
        Ok(())
    }

    /// Waits for all the calls, and reads their times.
    pub fn finish(&mut self) -> Result<()> {
        (0..self.waiting.len()).try_for_each(|_| self.time_oldest())
    }

    fn time_oldest(&mut self) -> Result<()> {
        let Some(call) = self.waiting.pop_front() else { return Ok(()) };
        let ([start, end], entry) = (&call.marks, &mut self.entries[call.entry]);
        end.wait()?;
        let time = end.since(&**start)?;
        entry.time += time;
        self.trace.iter_mut().try_for_each(|trace| trace.add(entry.place, &call, time))
    }
}
