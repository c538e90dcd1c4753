//! A pool's free blocks on one device, each tied to the stream that last used it.

use crate::{Result, Stream, memory::DevicePtr};
use std::{
    alloc::Layout,
    collections::{BTreeMap, BTreeSet},
};

/// Every block's address and size are multiples of this.
pub(super) const GRANULE: usize = 256;

#[derive(Default)]
pub(super) struct FreeList {
    chunks: BTreeMap<usize, (DevicePtr<u8>, Layout)>,
    /// Size and stream by address. Holding the stream keeps its identity from being confused with another's.
    blocks: BTreeMap<usize, (usize, Stream)>,
    /// Stream, size and address, for the best fit.
    by_size: BTreeSet<(u64, usize, usize)>,
}

impl FreeList {
    pub fn reserved(&self) -> usize {
        self.chunks.values().map(|(_, layout)| layout.size()).sum()
    }

    pub fn any_stream(&self) -> Option<Stream> {
        self.blocks.values().next().map(|(_, stream)| stream.clone())
    }

    pub fn add_chunk(&mut self, chunk: DevicePtr<u8>, layout: Layout, stream: &Stream) {
        self.chunks.insert(chunk.addr(), (chunk, layout));
        self.insert(chunk.addr(), layout.size(), stream);
    }

    /// Cuts a block from the smallest of the stream's own that it fits.
    pub fn take(&mut self, layout: Layout, stream: &Stream) -> Option<DevicePtr<u8>> {
        let mut candidates = self.by_size.range((stream.id(), layout.size(), 0)..(stream.id() + 1, 0, 0));
        let (address, size, gap) = candidates.find_map(|&(_, size, address)| {
            let gap = address.checked_next_multiple_of(layout.align())? - address;
            (gap <= size - layout.size()).then_some((address, size, gap))
        })?;
        self.remove(address);
        self.insert(address, gap, stream);
        self.insert(address + gap + layout.size(), size - gap - layout.size(), stream);
        let (&start, (chunk, _)) = self.chunks.range(..=address).next_back()?;
        Some(chunk.offset(address + gap - start))
    }

    /// Frees a block, and merges it with the stream's free neighbours in the same chunk.
    pub fn give(&mut self, mut address: usize, mut size: usize, stream: &Stream) {
        let end = address + size;
        if !self.chunks.contains_key(&end) && self.blocks.get(&end).is_some_and(|(_, owner)| owner == stream)
        {
            size += self.remove(end);
        }
        if let Some((&before, (length, owner))) = self.blocks.range(..address).next_back()
            && before + length == address
            && owner == stream
            && !self.chunks.contains_key(&address)
        {
            size += self.remove(before);
            address = before;
        }
        self.insert(address, size, stream);
    }

    /// Makes `stream` follow every other stream that has free blocks, and gives it those.
    pub fn gather_on(&mut self, stream: &Stream) -> Result<()> {
        let others =
            self.by_size.range(..(stream.id(), 0, 0)).chain(self.by_size.range((stream.id() + 1, 0, 0)..));
        let mut followed = stream.id();
        for (id, size, address) in others.copied().collect::<Vec<_>>() {
            if id != followed {
                stream.follow(&self.blocks[&address].1)?;
                followed = id;
            }
            self.remove(address);
            self.give(address, size, stream);
        }
        Ok(())
    }

    /// Removes the chunks that are one free block.
    pub fn take_unused_chunks(&mut self) -> Vec<(DevicePtr<u8>, Layout)> {
        let blocks = &self.blocks;
        let unused = |address: &usize, (_, layout): &mut (_, Layout)| {
            blocks.get(address).is_some_and(|block| block.0 == layout.size())
        };
        let chunks: Vec<_> = self.chunks.extract_if(.., unused).map(|(_, chunk)| chunk).collect();
        for (chunk, _) in &chunks {
            self.remove(chunk.addr());
        }
        chunks
    }

    fn insert(&mut self, address: usize, size: usize, stream: &Stream) {
        if size != 0 {
            self.by_size.insert((stream.id(), size, address));
            self.blocks.insert(address, (size, stream.clone()));
        }
    }

    /// Returns the block's size.
    fn remove(&mut self, address: usize) -> usize {
        let (size, stream) = self.blocks.remove(&address).expect("only listed blocks are removed");
        self.by_size.remove(&(stream.id(), size, address));
        size
    }
}
