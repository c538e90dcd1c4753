//! Records in a buffer, of no particular type, and the copies between them and the host.

use crate::{
    Error, FieldList, GpuLayout, Result, Selection, Stream, description,
    record::{coding::for_each_slot, leaf::Cursor, shape::Shape},
    view::Window,
};
use gpu_layout_runtime::{
    buffer::{Access, Buffer},
    mapping::{Column, Offset, Region},
    transfer::{Side, Transfer},
};
use std::{fmt::Debug, ops::Bound, sync::Arc};

#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub(crate) buffer: &'a Buffer,
    /// Where the records are. The window's step is 1.
    pub(crate) window: Window,
}

/// The columns that a copy moves.
pub(crate) struct Moved {
    columns: Arc<[Column]>,
    record_bytes: Option<usize>,
}

impl Moved {
    pub fn all<T: GpuLayout>() -> Self {
        Self::of(T::SHAPE)
    }

    pub fn of(shape: &Shape) -> Self {
        Self { columns: description::columns(&[(Offset::ZERO, shape)]), record_bytes: Some(shape.size) }
    }

    pub fn some<S: FieldList>(fields: Selection<S>) -> Self {
        Self { columns: description::columns(fields.0.places().as_ref()), record_bytes: None }
    }

    pub fn is_all(&self) -> bool {
        self.record_bytes.is_some()
    }

    /// A transfer that fills `target`.
    pub fn to(self, target: Window, source: Side) -> Transfer {
        let Self { columns, record_bytes } = self;
        Transfer {
            source,
            target: side(target),
            count: target.region.count(),
            columns,
            record_bytes,
            constant: None,
        }
    }

    /// Describes the transfer between two windows, which must have one shape unless either is a plain list of records.
    fn between(self, source: Window, target: Window) -> Result<Transfer> {
        let (from, to) = (source.region, target.region);
        let is_list = |region: Region| region.extent[1..] == [1, 1];
        if from.extent == to.extent || (from.count() == to.count() && (is_list(from) || is_list(to))) {
            return Ok(self.to(target, side(source)));
        }
        let (from, to) = (shape(from.extent), shape(to.extent));
        Err(Error::LengthMismatch(format!("cannot copy {from} records over {to}")))
    }
}

/// An extent, for a message.
pub(crate) fn shape(extent: [usize; 3]) -> String {
    match extent {
        [len, 1, 1] => format!("{len}"),
        [width, height, 1] => format!("{width} x {height}"),
        [width, height, depth] => format!("{width} x {height} x {depth}"),
    }
}

/// The byte that all of a record's slots are made of, if there is one.
pub(super) fn only_byte<T: GpuLayout>(record: &T) -> Option<u8> {
    let (mut first, mut alike) = (None, true);
    for_each_slot(record, |bytes, _, bits| {
        alike &= bits.to_le_bytes()[..bytes].iter().all(|byte| byte == first.get_or_insert(*byte));
    });
    first.filter(|_| alike)
}

pub(crate) fn side(window: Window) -> Side {
    let strided = Region { extent: [1, window.region.extent[0], 1], pitch: [window.step, 0] };
    Side::new(window.mapping, if window.step == 1 { window.region } else { strided })
}

impl<'a> Span<'a> {
    pub(crate) fn len(self) -> usize {
        self.window.region.count()
    }

    pub(crate) fn access(self, write: bool) -> Access<'a> {
        let first = self.window.mapping.first;
        Access { buffer: self.buffer, records: first..first + self.window.region.span(), write }
    }

    pub(crate) fn stream(self) -> Stream {
        self.buffer.device().stream()
    }

    pub(crate) fn first_scalar<T>(self) -> *mut T {
        self.window.mapping.address(Cursor::START.leaf::<T>().0, 0).cast()
    }

    pub(crate) fn field(self, offset: Offset) -> Self {
        Self { window: self.window.field(offset), ..self }
    }

    /// A part of the window, or an error that says `what` was asked for.
    pub(crate) fn narrowed(self, part: Option<Window>, what: &dyn Debug) -> Result<Self> {
        let extent = self.window.region.extent;
        let outside = || Error::OutOfRange(format!("{what:?} is out of range for {} records", shape(extent)));
        Ok(Self { window: part.ok_or_else(outside)?, ..self })
    }

    /// A range of a line. An error shows it as `written`.
    pub(crate) fn range(self, bounds: (Bound<usize>, Bound<usize>), written: &dyn Debug) -> Result<Self> {
        self.narrowed(self.window.range(bounds), written)
    }

    /// # Safety
    ///
    /// Both must hold the record type that `moved` is of. The host's window must be writable.
    pub(crate) unsafe fn download(self, host: Window, moved: Moved) -> Result<()> {
        // SAFETY: the caller's promise, and the span's borrow.
        unsafe { moved.between(self.window, host)?.download(&self.stream(), &[self.access(false)]) }
    }

    /// # Safety
    ///
    /// Both must hold the record type that `moved` is of. The span must be borrowed exclusively.
    pub(crate) unsafe fn upload(self, host: Window, moved: Moved) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { moved.between(host, self.window)?.upload(&self.stream(), &[self.access(true)]) }
    }

    /// # Safety
    ///
    /// Both must hold the record type that `moved` is of. The span must be borrowed exclusively.
    pub(crate) unsafe fn copy_from(self, source: Span, moved: Moved) -> Result<()> {
        let transfer = moved.between(source.window, self.window)?;
        // SAFETY: the caller's promise, which also keeps the two from overlapping.
        unsafe {
            if source.buffer.device() == self.buffer.device() {
                transfer.copy(&self.stream(), &[source.access(false), self.access(true)])
            } else {
                transfer.cross(source.access(false), self.access(true))
            }
        }
    }
}
