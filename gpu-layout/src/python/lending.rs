//! Checks that an argument has a parameter's records, and shows it to a kernel as those.

use super::{
    block::columns,
    call::Parameter,
    container::Memory,
    dlpack::Dtype,
    errors::raise,
    export::Scratch,
    field::{Field, is_open},
    import::Imported,
    inputs::Need,
    strided::Strided,
};
use crate::{Result, container::span::Span, record::shape::Shape, view::Window};
use gpu_layout_runtime::{buffer::Access, mapping::Region};
use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
};
use std::{borrow::Cow, sync::Arc};

pub enum Source {
    Own(Field),
    Foreign(Imported),
}

impl Source {
    pub fn memory(&self) -> Option<&Memory> {
        if let Self::Own(field) = self { Some(&field.memory) } else { None }
    }
}

pub fn is_same(a: &Shape, b: &Shape) -> bool {
    (a.packed_hash, a.native_hash) == (b.packed_hash, b.native_hash)
}

pub struct Lent<'a> {
    parameter: &'a Parameter,
    source: &'a Source,
    is_written: bool,
    /// All the records of its container, or none for another library's array.
    home: Span<'a>,
    window: Window,
    /// An array whose strides no mapping describes, and the copy that the window is of.
    staged: Option<Box<(Strided, Scratch)>>,
}

impl<'a> Lent<'a> {
    pub fn new(parameter: &'a Parameter, source: &'a Source, home: Span<'a>) -> PyResult<Self> {
        let Need::Records { shape, is_written, rank, .. } = parameter.need else { unreachable!() };
        let lent = |window, staged| Ok(Self { parameter, source, is_written, home, window, staged });
        let wrong_type = |cause: &str| PyTypeError::new_err(parameter.about(cause));
        let wrong_value = |cause: &str| PyValueError::new_err(parameter.about(cause));
        let block = parameter.block.as_ref().filter(|block| is_open(block.scalar));
        let array = match source {
            Source::Own(field) if is_same(field.shape, shape) && rank.is_none_or(|rank| rank == 1) => {
                return lent(field.span(home).window, None);
            }
            Source::Own(field) => {
                let is_numbers = block.is_some()
                    && !field.path.is_empty()
                    && field.shape.block().is_some_and(|(scalar, _)| is_open(scalar));
                let array = field.array(home).ok().filter(|_| is_numbers);
                Cow::Owned(array.ok_or_else(|| {
                    wrong_type("it has records of another type, or with fewer axes, than the parameter")
                })?)
            }
            Source::Foreign(Imported { is_read_only: true, .. }) if is_written => {
                return Err(wrong_value("it is written, but the array is read-only"));
            }
            Source::Foreign(imported) => Cow::Borrowed(&imported.array),
        };
        let block = block.ok_or_else(|| {
            wrong_type("its records are not plain numbers of one type, so it must be a container")
        })?;
        if array.dtype != Dtype::of(block.scalar) {
            return Err(wrong_type(&format!(
                "its dtype must be {}, not {}",
                Dtype::of(block.scalar),
                array.dtype
            )));
        }
        let outer = &array.axes[..array.axes.len().saturating_sub(block.axes.len())];
        let has_rank = rank.map_or(outer.len() <= 3, |rank| outer.len() == rank);
        if !has_rank || !array.lens().skip(outer.len()).eq(block.axes.iter().map(|axis| axis.len)) {
            let mut wanted = Vec::from_iter(
                ["depth", "height", "n"][3 - rank.unwrap_or(1)..].iter().map(ToString::to_string),
            );
            wanted.extend(block.axes.iter().map(|axis| axis.len.to_string()));
            let found = Vec::from_iter(array.lens().map(|len| len.to_string()));
            return Err(wrong_value(&format!(
                "its shape must be ({}), not ({})",
                wanted.join(", "),
                found.join(", ")
            )));
        } else if is_written && array.overlaps_itself() {
            return Err(wrong_value("it is written, but its elements overlap each other"));
        }
        if let Some(window) = block.window(&array) {
            return lent(window, None);
        }

        let copy = Scratch::new(home.buffer.device(), block.structs(0, outer)).map_err(raise)?;
        // SAFETY: the array is held or locked, and the copy is new.
        unsafe { copy.array.copy_from(&array, [copy.buffer(), home.buffer]) }.map_err(raise)?;
        let extent = [0, 1, 2].map(|k| outer.iter().nth_back(k).map_or(1, |axis| axis.len));
        let window = Window::new(block.mapping_of_structs(copy.array.address), Region::dense(extent));
        lent(window, Some(Box::new((array.into_owned(), copy))))
    }

    pub fn span(&self) -> Span<'_> {
        Span {
            buffer: self.staged.as_ref().map_or(self.home.buffer, |staged| staged.1.buffer()),
            window: self.window,
        }
    }

    /// Puts what was written in its place, in the order of the current stream.
    pub fn give_back(&self) -> Result<()> {
        if matches!(self.parameter.need, Need::Records { is_slice: true, .. }) {
            Access::lend(&self.home.stream(), &[self.home.buffer.all(true)], || ())?;
        }
        let Some((array, copy)) = self.staged.as_deref().filter(|_| self.is_written) else { return Ok(()) };
        // SAFETY: the array is held or locked, may be written, and takes any such numbers.
        unsafe { array.copy_from(&copy.array, [self.home.buffer, copy.buffer()]) }
    }

    fn overlaps(&self, other: &Self) -> bool {
        match (self.source, other.source) {
            (Source::Own(a), Source::Own(b)) => {
                Arc::ptr_eq(&a.memory, &b.memory) && a.path.iter().zip(&b.path).all(|(a, b)| a == b)
            }
            (Source::Foreign(a), Source::Foreign(b)) => a.array.overlaps(&b.array),
            (Source::Foreign(_), Source::Own(_)) => other.overlaps(self),
            (Source::Own(field), Source::Foreign(Imported { array, .. })) => {
                let (bytes, start, mut own) = (array.bytes(), self.home.buffer.base().addr(), Vec::new());
                if bytes.start < start + self.home.buffer.bytes() && start < bytes.end {
                    columns(
                        field.span(self.home).window.mapping,
                        field.shape,
                        self.home.window.region.count(),
                        &mut own,
                    );
                }
                own.iter().any(|column| column.overlaps(array))
            }
        }
    }
}

/// Checks that nothing which is written shares memory with another argument.
pub fn expect_apart(all: &[Lent]) -> PyResult<()> {
    for (position, later) in all.iter().enumerate() {
        if let Some(earlier) = all[..position]
            .iter()
            .find(|earlier| (earlier.is_written || later.is_written) && earlier.overlaps(later))
        {
            let written = if later.is_written { later } else { earlier };
            let cause = format!(
                "it overlaps `{}`, and `{}` is written",
                earlier.parameter.name, written.parameter.name
            );
            return Err(PyValueError::new_err(later.parameter.about(cause)));
        }
    }
    Ok(())
}
