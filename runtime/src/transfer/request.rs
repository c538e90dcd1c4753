//! What a container asks for when it copies, and the plainer copies that this breaks down into.

use crate::{
    Result, Stream,
    buffer::Access,
    copy_plan::{End, Piece},
    mapping::{Column, Mapping, Offset, Region},
    profile::{notes::Records, tally::Work, watch},
    recording::{self, Step},
};
use std::{borrow::Cow, ops::Range, ptr, sync::Arc};

/// The records on one end of a transfer.
#[derive(Clone, Copy, Debug)]
pub struct Side(pub(crate) End);

impl Side {
    pub fn new(mapping: Mapping, region: Region) -> Self {
        Self(End { mapping, region, skip: 0, order: ptr::null(), repeat: false, after_panic: false })
    }

    /// The first record, over and over.
    pub fn repeated(self) -> Self {
        Self(End { repeat: true, ..self.0 })
    }

    /// The records that an array of indices on the device names, in its order.
    pub fn ordered(self, order: *const u32) -> Self {
        Self(End { order, ..self.0 })
    }

    /// Without the first `count` records.
    pub fn skip(self, count: usize) -> Self {
        Self(End { skip: self.0.skip + count, ..self.0 })
    }

    pub(super) fn is_consecutive(&self) -> bool {
        !self.0.repeat && self.0.order.is_null() && self.0.region.is_dense()
    }

    /// Whether this is one run of whole structs.
    pub(crate) fn is_structs(&self, size: usize) -> bool {
        self.is_consecutive() && self.0.mapping.lanes == 1 && self.0.mapping.tile_bytes == size
    }

    fn address(&self, column: Column) -> *mut u8 {
        self.0.mapping.address(column, self.0.skip)
    }
}

#[derive(Clone, Debug)]
pub struct Transfer {
    pub source: Side,
    pub target: Side,
    pub count: usize,
    pub columns: Arc<[Column]>,
    /// The size of the struct when `columns` are all of its columns, so that padding may be copied too.
    pub record_bytes: Option<usize>,
    /// If set, the target is plain runs of bytes, which are set to this. The source is not read.
    pub constant: Option<u8>,
}

pub(crate) struct ByteRun {
    pub source: *mut u8,
    pub target: *mut u8,
    pub bytes: usize,
}

impl Transfer {
    /// A staging area holds a multiple of this many records, which keeps its columns aligned.
    pub(crate) const STAGED_LANES: usize = 16;

    /// Queues a copy within the stream's device.
    ///
    /// # Safety
    ///
    /// Both sides must lie within `accesses`, which the caller holds borrows for, and must not overlap.
    pub unsafe fn copy(&self, stream: &Stream, accesses: &[Access]) -> Result<()> {
        recording::admit(stream)?;
        let containers = self.containers(accesses);
        // SAFETY: the caller's promise.
        Access::order(stream, accesses, || unsafe { self.enqueue_copy(stream, containers) })?;
        recording::log(stream, accesses, || Step::Copy(Box::new((self.clone(), containers))));
        Ok(())
    }

    /// The conditions of [`Transfer::copy`] must hold, and the stream must have been ordered.
    pub(crate) unsafe fn enqueue_copy(
        &self,
        stream: &Stream,
        [source, target]: [Option<Records>; 2],
    ) -> Result<()> {
        let (verb, source) = match [&self.source.0, &self.target.0] {
            [source, _] if source.repeat || self.constant.is_some() => ("fill", None),
            ends if ends.iter().any(|end| !end.order.is_null()) => ("copy by index", source),
            _ => ("copy", source),
        };
        // SAFETY: the caller's promise.
        self.watched(verb, stream, [source, target], || unsafe { stream.queue().copy(self) })
    }

    /// The containers that the source and the target are in, if a profile wants to know.
    fn containers(&self, accesses: &[Access]) -> [Option<Records>; 2] {
        [&self.source, &self.target].map(|side| {
            let holds = |access: &&Access| {
                side.0.mapping.base.addr().wrapping_sub(access.buffer.base().addr()) < access.buffer.bytes()
            };
            watch::is_wanted().then(|| accesses.iter().find(holds)?.buffer.records())?
        })
    }

    fn watched(
        &self,
        verb: &'static str,
        stream: &Stream,
        containers: [Option<Records>; 2],
        mut enqueue: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        if !watch::is_wanted() || self.count == 0 {
            return enqueue();
        }
        watch::queue(stream, Work::Transfer(verb, self, containers), None, &mut enqueue)
    }

    /// Queues a copy from host memory, which has been read when this returns.
    ///
    /// # Safety
    ///
    /// The source must be readable, and the target lie within `accesses`, which the caller holds borrows for.
    pub unsafe fn upload(&self, stream: &Stream, accesses: &[Access]) -> Result<()> {
        recording::refuse("upload from the host")?;
        // SAFETY: the caller's promise.
        let enqueue = || unsafe { stream.queue().upload(self) };
        Access::order(stream, accesses, || self.watched("upload", stream, self.containers(accesses), enqueue))
    }

    /// Sets every record of the target to the one record of the source, which is in host memory. If all of
    /// that record's bytes are `byte`, plain columns need no upload.
    ///
    /// # Safety
    ///
    /// The safety conditions of [`Transfer::upload`] must hold.
    pub unsafe fn fill(&self, byte: Option<u8>, stream: &Stream, accesses: &[Access]) -> Result<()> {
        let Some(rest) = self.count.checked_sub(1) else { return Ok(()) };
        let constant = Self { source: self.target, constant: byte, ..self.clone() };
        if byte.is_some() && constant.byte_runs().is_some() {
            // SAFETY: the caller's promise.
            return unsafe { constant.copy(stream, accesses) };
        }
        // SAFETY: the caller's promise. The copy reads the first record and writes only the others.
        unsafe {
            self.part(0..1).upload(stream, accesses)?;
            let (source, target) = (self.target.repeated(), self.target.skip(1));
            Self { source, target, count: rest, ..self.clone() }.copy(stream, accesses)
        }
    }

    /// Copies to host memory, waits for that, and reports a kernel's panic.
    ///
    /// # Safety
    ///
    /// The target must be writable, and the source lie within `accesses`, which the caller holds borrows for.
    pub unsafe fn download(&self, stream: &Stream, accesses: &[Access]) -> Result<()> {
        recording::refuse("download to the host")?;
        // SAFETY: the caller's promise.
        let enqueue = || unsafe { stream.queue().download(self) };
        Access::order(stream, accesses, || {
            self.watched("download", stream, self.containers(accesses), enqueue)
        })?;
        stream.synchronize()
    }

    /// What is done instead while the stream holds a panic.
    pub(crate) fn after_panic(&self) -> Self {
        let [source, target] =
            [self.source, self.target].map(|side| Side(End { after_panic: true, ..side.0 }));
        Self { source, target, ..self.clone() }
    }

    pub(crate) fn part(&self, records: Range<usize>) -> Self {
        let (source, target) = (self.source.skip(records.start), self.target.skip(records.start));
        Self { source, target, count: records.len(), ..self.clone() }
    }

    /// Whole structs are staged as they are, which is the host's quickest copy. All else is staged as columns.
    fn staged_struct_bytes(&self) -> Option<usize> {
        self.record_bytes.filter(|&size| self.source.is_structs(size) || self.target.is_structs(size))
    }

    pub(crate) fn staged_record_bytes(&self) -> usize {
        let columns = || self.columns.iter().map(|column| column.start.packed + column.width.packed).max();
        self.staged_struct_bytes().or_else(columns).unwrap_or(0)
    }

    /// The two halves of this transfer when it passes through a staging area.
    pub(crate) fn through(&self, area: *mut u8) -> (Self, Self) {
        let columns = Mapping::columns(area, self.count.next_multiple_of(Self::STAGED_LANES));
        let mapping = self.staged_struct_bytes().map_or(columns, |size| Mapping::structs(area, size));
        let staged = Side::new(mapping, Region::line(self.count));
        (Self { target: staged, ..self.clone() }, Self { source: staged, ..self.clone() })
    }

    /// The columns to move. Where whole records go from packed columns to packed columns, a group is one.
    fn widest_columns(&self) -> Cow<'_, [Column]> {
        let is_packed = !self.source.0.mapping.native && !self.target.0.mapping.native;
        if is_packed
            && self.record_bytes.is_some()
            && self.columns.iter().any(|column| column.start.group != 0)
        {
            Column::joining_groups(&self.columns).into()
        } else {
            (&*self.columns).into()
        }
    }

    /// The transfer as plain copies of bytes, if no change of layout is involved.
    pub(crate) fn byte_runs(&self) -> Option<Vec<ByteRun>> {
        let (source, target) = (&self.source, &self.target);
        let run = |column: Column, width: usize| ByteRun {
            source: source.address(column),
            target: target.address(column),
            bytes: self.count * width,
        };
        if let Some(size) =
            self.record_bytes.filter(|&size| source.is_structs(size) && target.is_structs(size))
        {
            return Some(vec![run(Column { start: Offset::ZERO, width: Offset::ZERO, align: 1 }, size)]);
        }
        let plain = |side: &Side, column: &Column| {
            let scalars = column.width.packed == column.width.native && side.is_structs(column.width.native);
            scalars || (side.is_consecutive() && side.0.mapping.flat && column.start.group == 0)
        };
        let columns = self.widest_columns();
        let runs = columns.iter().map(|column| {
            (plain(source, column) && plain(target, column)).then(|| run(*column, column.width.packed))
        });
        runs.collect()
    }

    /// The aligned pieces that make up a record, widest first.
    pub(crate) fn pieces(&self) -> Vec<Piece> {
        let mappings = [self.source.0.mapping, self.target.0.mapping];
        let native = mappings.iter().any(|mapping| mapping.native);
        let mut pieces = Vec::new();
        for column in self.widest_columns().iter() {
            let (width, align) = if native || column.start.group != 0 {
                (column.width.native, column.align)
            } else {
                (column.width.packed, 16)
            };
            let bytes = align.min(width).clamp(1, 16);
            pieces.extend((0..width).step_by(bytes).map(|inner| Piece {
                offset: mappings.map(|mapping| mapping.start(column.start) + inner),
                stride: mappings.map(|mapping| mapping.pick(column.width)),
                bytes,
            }));
        }
        pieces.sort_by_key(|piece| std::cmp::Reverse(piece.bytes));
        pieces
    }
}
