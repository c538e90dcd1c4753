//! The calls on a time line, in the Trace Event Format that Perfetto and Chrome open.

use super::tally::{Call, Entry};
use crate::{
    Result,
    backend::{Mark, Place},
};
use std::{collections::HashMap, io, sync::Arc, time::Duration};
use tinyjson::JsonValue;

/// Later calls are left out, which keeps the file at about 100 MB.
const MOST_CALLS: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Trace {
    /// Each call's entry, stream, start and duration, in microseconds from the first call on its device.
    calls: Vec<(usize, u64, f64, f64)>,
    /// The start of each device's latest call. A GPU gives short times more exactly than long ones, so each start is
    /// measured from the one before.
    latest: HashMap<Place, (Arc<dyn Mark>, f64)>,
    is_cut: bool,
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

fn object<const N: usize>(members: [(&str, JsonValue); N]) -> JsonValue {
    JsonValue::Object(members.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

fn text(text: impl ToString) -> JsonValue {
    text.to_string().into()
}

fn process(place: Place) -> JsonValue {
    JsonValue::Number(if let Place::Gpu(ordinal) = place { ordinal as f64 + 2.0 } else { 1.0 })
}

impl Trace {
    pub fn add(
        &mut self,
        place: Place,
        Call { entry, stream, marks: [mark, _] }: &Call,
        time: Duration,
    ) -> Result<()> {
        self.is_cut |= self.calls.len() == MOST_CALLS;
        if !self.is_cut {
            let (latest, start) = self.latest.entry(place).or_insert((mark.clone(), 0.0));
            // A call on another stream may have started earlier.
            *start += microseconds(mark.since(&**latest)?) - microseconds(latest.since(&**mark)?);
            *latest = mark.clone();
            self.calls.push((*entry, *stream, *start, microseconds(time)));
        }
        Ok(())
    }

    /// Says what is missing from it, if anything is.
    pub fn remark(&self) -> Option<String> {
        self.is_cut.then(|| format!("The trace has only the first {MOST_CALLS} calls."))
    }

    pub fn write(
        &self,
        entries: &[Entry],
        devices: &[(Place, String)],
        file: &mut impl io::Write,
    ) -> io::Result<()> {
        let names = devices.iter().map(|(place, name)| {
            object([
                ("ph", text("M")),
                ("name", text("process_name")),
                ("pid", process(*place)),
                ("args", object([("name", text(name))])),
            ])
        });
        let earliest = self.calls.iter().map(|call| call.2).fold(0.0, f64::min);
        let calls = self.calls.iter().map(|&(entry, stream, start, time)| {
            let Entry { name, algorithm, place, .. } = entries[entry];
            object([
                ("ph", text("X")),
                ("name", text(algorithm.map_or(name.into(), |algorithm| format!("{algorithm}: {name}")))),
                ("pid", process(place)),
                ("tid", (stream as f64 + 1.0).into()),
                ("ts", (start - earliest).into()),
                ("dur", time.into()),
            ])
        });
        file.write_all(b"[")?;
        for (number, event) in names.chain(calls).enumerate() {
            file.write_all(if number == 0 { b"\n" } else { b",\n" })?;
            event.write_to(file)?;
        }
        file.write_all(b"\n]\n")?;
        file.flush()
    }
}
