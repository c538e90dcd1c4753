//! Copies from one device to another.

use super::Transfer;
use crate::{
    Error, Result, Stream,
    buffer::{Access, Buffer},
    memory::{MemoryKind, StreamOrdered},
    recording,
};
use std::{alloc::Layout, slice, sync::Arc};

/// Between GPUs, records travel in parcels of this size at most.
const PARCEL_BYTES: usize = 64 << 20;

impl Transfer {
    /// Copies between buffers of different devices, on the stream of each. Only a copy to the CPU waits.
    ///
    /// # Safety
    ///
    /// Each side must lie within its access, which the caller holds a borrow for.
    pub unsafe fn cross(&self, source: Access, target: Access) -> Result<()> {
        recording::refuse("copy between devices")?;
        let [from, to] = [&source, &target].map(|access| access.buffer.device().stream());
        let (source, target) = (slice::from_ref(&source), slice::from_ref(&target));
        // SAFETY: the caller's promise. The CPU has no work in flight, so its memory is ordinary host memory.
        let copied = unsafe {
            match [&from, &to].map(|stream| stream.backend().host_reaches(MemoryKind::Device)) {
                [false, false] => self.in_parcels((&from, source), (&to, target), PARCEL_BYTES),
                [false, true] => Access::order(&to, target, || self.download(&from, source)),
                [true, _] => Access::order(&from, source, || self.upload(&to, target)),
            }
        };
        copied.map(|()| to.inherit_panics(&from))
    }

    /// One GPU packs each parcel and sends it, and the other unpacks it. So each kernel stays in its own memory.
    unsafe fn in_parcels(
        &self,
        (from, source): (&Stream, &[Access]),
        (to, target): (&Stream, &[Access]),
        parcel_bytes: usize,
    ) -> Result<()> {
        let record = self.staged_record_bytes();
        if self.count == 0 || record == 0 {
            return Ok(());
        }
        let whole = |records: usize| records.next_multiple_of(Self::STAGED_LANES);
        let step = whole((parcel_bytes / record).clamp(1, self.count));
        let layout =
            Layout::from_size_align(step * record, 256).map_err(|_| Error::too_many_bytes(step, record))?;
        let parcel = |stream: &Stream| Buffer::new(&stream.device(), Arc::new(StreamOrdered), layout);
        let (packed, arrived) = (parcel(from)?, parcel(to)?);
        for start in (0..self.count).step_by(step) {
            let part = self.part(start..self.count.min(start + step));
            // SAFETY: the caller vouches for the ends, and each parcel holds the part. The streams take turns, so
            // a parcel is neither written nor freed while the other stream uses it.
            unsafe {
                part.through(packed.base()).0.copy(from, source)?;
                from.follow(to)?;
                from.queue().send(packed.base(), to.queue(), arrived.base(), whole(part.count) * record)?;
                to.follow(from)?;
                part.through(arrived.base()).1.copy(to, target)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        device::take_for_test,
        mapping::{Column, Mapping, Offset, Region},
        transfer::Side,
    };

    /// The route between two GPUs, taken between two streams of the one device that there may be.
    #[test]
    fn parcels_carry_structs_into_columns() -> Result<()> {
        const LEN: usize = 1000;
        let (_turn, device) = take_for_test()?;
        let (from, to) = (Stream::new(&device)?, Stream::new(&device)?);
        let (mut sent, mut received) = (Vec::from_iter((0..LEN as u32).map(|i| [i, !i])), vec![[0; 2]; LEN]);
        let room = |stream: &Stream| {
            Buffer::new(&stream.device(), Arc::new(StreamOrdered), Layout::new::<[u64; 1024]>())
        };
        let (structs, columns) = (room(&from)?, room(&to)?);
        let transfer = |source: Mapping, target: Mapping| {
            let [source, target] = [source, target].map(|mapping| Side::new(mapping, Region::line(LEN)));
            let columns = [0, 4]
                .map(|start| Column { start: Offset::bytes(start), width: Offset::bytes(4), align: 4 })
                .into();
            Transfer { source, target, count: LEN, columns, record_bytes: Some(8), constant: None }
        };
        let on_host = |records: &mut Vec<[u32; 2]>| Mapping::structs(records.as_mut_ptr().cast(), 8);
        let (here, there) = (Mapping::structs(structs.base(), 8), Mapping::columns(columns.base(), 1024));
        // SAFETY: every mapping has room for `LEN` records.
        unsafe {
            transfer(on_host(&mut sent), here).upload(&from, &[structs.all(true)])?;
            transfer(here, there).in_parcels(
                (&from, &[structs.all(false)]),
                (&to, &[columns.all(true)]),
                900,
            )?;
            transfer(there, on_host(&mut received)).download(&to, &[columns.all(false)])?;
        }
        assert_eq!(received, sent);
        Ok(())
    }
}
