//! An array of numbers with any strides: whether two share memory, and how to copy one.

use super::dlpack::Dtype;
use crate::{
    Result,
    container::span::{Moved, Span, side},
    view::Window,
};
use gpu_layout_runtime::{
    buffer::Buffer,
    launch::SmallVec,
    mapping::{Mapping, Region},
};
use std::{ops::Range, ptr};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Axis {
    pub len: usize,
    /// In bytes.
    pub stride: isize,
}

pub type Axes = SmallVec<[Axis; 4]>;

#[derive(Clone)]
pub struct Strided {
    /// The address of the first element.
    pub address: usize,
    pub dtype: Dtype,
    /// Outermost first.
    pub axes: Axes,
}

/// Axes in C's order, around elements of this size.
pub fn dense(lens: impl DoubleEndedIterator<Item = usize>, mut size: usize) -> Axes {
    let mut axes = Axes::new();
    for len in lens.rev() {
        axes.insert(0, Axis { len, stride: size as isize });
        size = size.saturating_mul(len);
    }
    axes
}

impl Strided {
    pub fn is_empty(&self) -> bool {
        self.axes.iter().any(|axis| axis.len == 0)
    }

    pub fn lens(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.axes.iter().map(|axis| axis.len)
    }

    /// From its lowest byte to past its highest.
    pub fn bytes(&self) -> Range<usize> {
        if self.is_empty() { 0..0 } else { self.bytes_along(|_| true) }
    }

    fn bytes_along(&self, counts: impl Fn(&Axis) -> bool) -> Range<usize> {
        let reaches =
            self.axes.iter().filter(|axis| counts(axis)).map(|axis| (axis.len as isize - 1) * axis.stride);
        reaches.fold(self.address..self.address + self.dtype.size(), |Range { start, end }, reach| {
            start.wrapping_add_signed(reach.min(0))..end.wrapping_add_signed(reach.max(0))
        })
    }

    /// Whether two of its elements may be at one place.
    pub fn overlaps_itself(&self) -> bool {
        let mut axes = Axes::from_iter(self.axes.iter().copied().filter(|axis| axis.len > 1));
        axes.sort_by_key(|axis| axis.stride.unsigned_abs());
        let grow = |size: usize, axis: &Axis| {
            let step = axis.stride.unsigned_abs();
            (step >= size).then(|| size + step * (axis.len - 1))
        };
        !self.is_empty() && axes.iter().try_fold(self.dtype.size(), grow).is_none()
    }

    /// Whether the two may share a byte. Columns of one table do not: modulo the length of a row, they lie apart.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.bytes(), other.bytes());
        let lie_apart_modulo = |period: usize| {
            let [ours, theirs] =
                [self, other].map(|array| array.bytes_along(|axis| axis.stride % period as isize != 0));
            let gap = (theirs.start % period + period - ours.start % period) % period;
            ours.len() <= gap && gap + theirs.len() <= period
        };
        let mut periods = self.axes.iter().chain(&other.axes).map(|axis| axis.stride.unsigned_abs());
        ours.start < theirs.end
            && theirs.start < ours.end
            && !periods.any(|period| period > 0 && lie_apart_modulo(period))
    }

    /// Queues a copy from another array of the same shape and type.
    ///
    /// # Safety
    ///
    /// Both must be memory of the device of `buffers`, which order the work on the target and on the source, and they must not
    /// overlap. The source's elements must be valid in the target.
    pub unsafe fn copy_from(&self, source: &Self, buffers: [&Buffer; 2]) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let (size, ends) = (self.dtype.size(), [self, source]);
        let mut order = Vec::from_iter(0..self.axes.len());
        order.sort_by_key(|&axis| self.axes[axis].len);
        // One transfer takes the longest axis, and the next too unless a stride is negative.
        let rises = |axis: &usize| ends.iter().all(|end| end.axes[*axis].stride >= 0);
        let taken = if order.iter().rev().take(2).all(rises) { 2 } else { 1 };
        let mut inner = order.split_off(order.len().saturating_sub(taken));
        inner.sort_by_key(|&axis| self.axes[axis].stride.unsigned_abs());
        let window = |end: &Self, address: usize| {
            let (base, axis) = (ptr::with_exposed_provenance_mut(address), |k: usize| end.axes[inner[k]]);
            match inner.len() {
                0 => Window::new(Mapping::structs(base, size), Region::line(1)),
                1 => Window::new(Mapping::structs(base, axis(0).stride as usize), Region::line(axis(0).len)),
                _ => {
                    let pitch = [0, 1].map(|k| axis(k).stride as usize / size);
                    Window::new(
                        Mapping::structs(base, size),
                        Region { extent: [1, axis(0).len, axis(1).len], pitch },
                    )
                }
            }
        };
        for mut number in 0..order.iter().map(|&axis| self.axes[axis].len).product() {
            let mut addresses = ends.map(|end| end.address);
            for &axis in &order {
                let index = (number % self.axes[axis].len) as isize;
                addresses =
                    [0, 1].map(|k| addresses[k].wrapping_add_signed(index * ends[k].axes[axis].stride));
                number /= self.axes[axis].len;
            }
            let [target, source] =
                [0, 1].map(|k| Span { buffer: buffers[k], window: window(ends[k], addresses[k]) });
            let transfer = numbers(size).to(target.window, side(source.window));
            // SAFETY: the caller's promise, and each window is a part of its array.
            unsafe { transfer.copy(&target.stream(), &[buffers[1].all(false), buffers[0].all(true)]) }?;
        }
        Ok(())
    }
}

fn numbers(size: usize) -> Moved {
    match size {
        1 => Moved::all::<u8>(),
        2 => Moved::all::<u16>(),
        4 => Moved::all::<u32>(),
        8 => Moved::all::<u64>(),
        _ => Moved::all::<u128>(),
    }
}
