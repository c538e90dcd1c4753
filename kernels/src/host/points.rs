//! Brings points of any vector type into the one form that the kernels are compiled for.

use super::scratch::unspecified;
use crate::device::cells::pack;
use gpu_layout::{Error, Records, Result, Vector, prelude::*};

/// The user's own records where they have that form already, and otherwise a copy.
pub enum Points<'a, R, const D: usize> {
    InPlace(GpuSlice<'a, Whole<[R; D]>>),
    Packed(GpuVec<Whole<[R; D]>>),
}

impl<'a, R: Real, const D: usize> Points<'a, R, D> {
    pub fn new(points: impl Records<Item: Vector<R, D>, Index = usize> + 'a) -> Result<Self> {
        let points = points.into_slice();
        if let Some(points) = points.cast() {
            return Ok(Self::InPlace(points));
        }
        let mut packed = unspecified(points, points.len())?;
        match points.cast() {
            Some(columns) => pack::<R, D>(&mut packed, columns as GpuSlice<[R; D]>)?,
            // A wide column of an over-aligned vector is like neither form, but a struct has no columns.
            None => {
                let reordered =
                    || Error::Invalid(format!("the fields of {points:?} are out of order; add `#[repr(C)]`"));
                packed
                    .as_mut_slice()
                    .copy_from(points.to_layout::<Aos>()?.as_slice().cast().ok_or_else(reordered)?)?;
            }
        }
        Ok(Self::Packed(packed))
    }

    pub fn as_slice(&self) -> GpuSlice<'_, Whole<[R; D]>> {
        match self {
            Self::InPlace(points) => *points,
            Self::Packed(points) => points.as_slice(),
        }
    }
}
