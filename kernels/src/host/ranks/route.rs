//! Who sends how many records to whom, and their journey.

use super::{
    Ranks, Traffic,
    transport::{Message, Transport},
};
use crate::{argsort, histogram};
use gpu_layout::{Error, Result, Stream, cuda, prelude::*};
use std::{
    any::{TypeId, type_name},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    ops::Range,
};

/// Records on their way. As structs, those for one rank are one run of bytes.
pub(super) type Parcel<T> = GpuVec<T, Aos>;

/// The part of a parcel for each rank that has any, in their order.
#[derive(Debug)]
pub(super) struct Shares(Vec<(usize, Range<usize>)>);

impl Shares {
    pub fn new(counts: &[u64]) -> Self {
        let mut end = 0;
        let ranks = counts.iter().enumerate().filter(|(_, count)| **count != 0);
        let shares = ranks.map(|(rank, &count)| {
            end += count as usize;
            (rank, end - count as usize..end)
        });
        Self(shares.collect())
    }

    pub fn total(&self) -> usize {
        self.0.last().map_or(0, |(_, share)| share.end)
    }

    fn of(&self, rank: usize) -> Range<usize> {
        self.0.iter().find(|share| share.0 == rank).map_or(0..0, |(_, share)| share.clone())
    }

    /// The shares of all ranks but our own, in a parcel at `base` whose records have `size` bytes.
    fn messages(&self, own: usize, base: u64, size: usize) -> Vec<Message> {
        let others = self.0.iter().filter(|(rank, _)| *rank != own);
        Vec::from_iter(others.map(|(rank, share)| Message {
            rank: *rank,
            address: base + (share.start * size) as u64,
            bytes: share.len() * size,
        }))
    }
}

impl Ranks {
    /// The indices of `ranks` in sorted order, and how often each rank is there.
    pub(super) fn sort_by_rank(&self, ranks: GpuSlice<u32>) -> Result<(GpuVec<u32>, Vec<u64>)> {
        let order = argsort(ranks)?;
        let counts = histogram(ranks, 0.0..self.count() as f64, self.count())?.to_vec()?;
        if counts.iter().sum::<u64>() != ranks.len() as u64 {
            let (rank, count) = (ranks.get(order.get(order.len() - 1)? as usize)?, self.count());
            return Err(Error::OutOfRange(format!("rank {rank} is out of range for {count} ranks")));
        }
        Ok((order, counts))
    }

    /// What this rank receives when each sends its `counts`.
    pub(super) fn counterpart(&self, counts: &[u64]) -> Shares {
        Shares::new(
            &self.0.transport.as_ref().map_or(counts.into(), |transport| transport.all_to_all(counts)),
        )
    }

    /// An empty parcel, in memory that both the device and the transport can reach.
    pub(super) fn parcel<T: GpuLayout>(&self, device: &Device, capacity: usize) -> Result<Parcel<T>> {
        if self.is_cuda_aware() || self.count() == 1 {
            GpuVec::with_capacity_in(device, capacity, self.0.direct.clone())
        } else {
            GpuVec::with_capacity_in(device, capacity, self.0.pinned.clone())
        }
    }

    /// Sends one parcel, and returns the other, filled. That must have room for its shares.
    pub(super) fn exchange<T: GpuLayout>(
        &self,
        (leaving, sent): (&Parcel<T>, &Shares),
        (mut arriving, received): (Parcel<T>, &Shares),
    ) -> Result<Parcel<T>> {
        assert!(leaving.len() == sent.total() && arriving.capacity() >= received.total());
        let ((tag, size), stream, own) = (self.tag(leaving)?, leaving.device().stream(), self.rank());
        // SAFETY: there is room. Nothing reads the parcel unless every share has been written.
        unsafe { arriving.set_len(received.total()) };
        arriving.slice_mut(received.of(own))?.copy_from(leaving.slice(sent.of(own))?)?;
        let Some(transport) = &self.0.transport else { return Ok(arriving) };

        let is_as_expected = cuda::lend(&stream, (leaving, &mut arriving), |(from, to)| {
            let (sends, receives) =
                (sent.messages(own, from.base(), size), received.messages(own, to.base(), size));
            // SAFETY: the shares lie inside the parcels, whose memory suits the transport, and which are lent to the stream.
            unsafe { self.post(&**transport, &stream, tag, &sends, &receives) }
        })??;
        if is_as_expected { Ok(arriving) } else { Err(out_of_step::<T>()) }
    }

    /// Waits for the stream, and then exchanges the messages. Their memory must suit the transport, and be in use by nothing else.
    unsafe fn post(
        &self,
        transport: &dyn Transport,
        stream: &Stream,
        tag: usize,
        sends: &[Message],
        receives: &[Message],
    ) -> Result<bool> {
        // A kernel's panic must not leave the other ranks waiting, so it is reported afterwards.
        let packed = stream.synchronize();
        if !matches!(packed, Ok(()) | Err(Error::Panic(_))) {
            return packed.map(|()| false);
        }
        let Traffic { messages, bytes } = self.traffic();
        let bytes = bytes + sends.iter().map(|message| message.bytes as u64).sum::<u64>();
        self.0.traffic.set(Traffic { messages: messages + sends.len() as u64, bytes });
        // SAFETY: the caller's promise, and the device is done.
        let is_as_expected = unsafe { transport.exchange(tag, sends, receives) };
        packed.map(|()| is_as_expected)
    }

    /// Bytes are taken for a `T` only if they were sent as one. So all ranks compare a type when they first use it.
    /// Returns the tag of its messages, and the bytes of a record in them.
    fn tag<T: GpuLayout>(&self, parcel: &Parcel<T>) -> Result<(usize, usize)> {
        let mut types = self.0.types.borrow_mut();
        if let Some(tag) = types.iter().position(|known| known.0 == TypeId::of::<T>()) {
            return Ok((tag, types[tag].1));
        }
        let identity = (TypeId::of::<T>(), gpu_layout::layout_hash::<T>(), types.len());
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(identity);
        if self.all_gather(hash).iter().any(|&other| other != hash) {
            return Err(out_of_step::<T>());
        }
        let size = parcel.describe().record_bytes;
        types.push((TypeId::of::<T>(), size));
        Ok((types.len() - 1, size))
    }
}

fn out_of_step<T>() -> Error {
    let name = type_name::<T>();
    Error::Invalid(format!(
        "this rank exchanges `{name}`, and another does not; all must run one program, in step"
    ))
}
