//! A vector's memory and length. It does not know the type of its records, so it is compiled only once.

use super::span::{Moved, Span};
use crate::{Device, Error, Result, layout::Format, memory::MemoryResource, view::Window};
use gpu_layout_runtime::{
    buffer::Buffer,
    mapping::{Mapping, Region},
};
use std::sync::Arc;

/// Every method must be given the format that it was made with.
pub(super) struct Storage {
    pub buffer: Buffer,
    pub mapping: Mapping,
    /// The records before this are initialised, or will be in stream order.
    pub len: usize,
    pub capacity: usize,
}

impl Storage {
    pub fn new(
        format: &Format,
        device: &Device,
        capacity: usize,
        resource: Arc<dyn MemoryResource>,
    ) -> Result<Self> {
        let (buffer, mapping, capacity) = format.allocate(device, capacity, resource)?;
        Ok(Self { buffer, mapping, len: 0, capacity })
    }

    /// Makes one on the device of another buffer, and from its allocator.
    pub fn beside(format: &Format, other: &Buffer, capacity: usize) -> Result<Self> {
        Self::new(format, other.device(), capacity, other.resource().clone())
    }

    /// Copies records of the format's type, from any layout.
    pub unsafe fn copy_of(format: &Format, source: Span, capacity: usize) -> Result<Self> {
        let mut copy = Self::beside(format, source.buffer, capacity)?;
        // SAFETY: the caller's promise.
        unsafe { copy.extend_from(format, source) }.map(|()| copy)
    }

    /// The records that are initialised.
    #[inline]
    pub fn span(&self) -> Span<'_> {
        let window = Window { capacity: self.capacity, ..Window::new(self.mapping, Region::line(self.len)) };
        Span { buffer: &self.buffer, window }
    }

    pub fn reserve(&mut self, format: &Format, additional: usize) -> Result<()> {
        let needed = self.len.checked_add(additional);
        let needed = needed.ok_or_else(|| Error::too_many_bytes(additional, format.shape.size))?;
        if needed > self.capacity {
            // SAFETY: our own records have the format's type.
            let copy = |capacity| unsafe { Self::copy_of(format, self.span(), capacity) };
            let generous = needed.max(2 * self.capacity);
            *self = copy(generous).or_else(|error| match error {
                Error::OutOfMemory { .. } | Error::TooLarge { .. } if generous > needed => copy(needed),
                other => Err(other),
            })?;
        }
        Ok(())
    }

    /// Appends records of the format's type, from any device and layout.
    pub unsafe fn extend_from(&mut self, format: &Format, source: Span) -> Result<()> {
        // SAFETY: the caller's promise. `grow` gives room for records of that type, and all of it is written.
        self.grow(format, source.len(), &mut |room| unsafe {
            room.copy_from(source, Moved::of(format.shape))
        })
    }

    /// Lengthens it by `count`, if `initialise` succeeds in filling the new part.
    pub fn grow(
        &mut self,
        format: &Format,
        count: usize,
        initialise: &mut dyn FnMut(Span) -> Result<()>,
    ) -> Result<()> {
        if count != 0 {
            self.reserve(format, count)?;
            initialise(Span {
                buffer: &self.buffer,
                window: Window::new(self.mapping.skip(self.len), Region::line(count)),
            })?;
            self.change_len(self.len + count);
        }
        Ok(())
    }

    pub fn change_len(&mut self, len: usize) {
        if std::mem::replace(&mut self.len, len) != len {
            self.buffer.note_resize();
        }
    }
}
