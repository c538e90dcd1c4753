//! The centres, radii and ids of spheres, in the form that a contact list reads.

use super::{
    checks::expect_len,
    hashed::Balls,
    points::Points,
    scratch::{none, room, unspecified},
    sort::{Key, bits},
};
use crate::device::{
    contacts::ids::widen,
    hashed::{Ball, make_balls},
};
use gpu_layout::{Error, Lend, Loan, Records, Result, Vector, prelude::*, profile};

/// A copy of the centres and radii of spheres, for a [`ContactList`](crate::ContactList), which has an example. Each sphere is
/// packed so that one load fetches it. Make a new one whenever they have moved; that does not wait.
#[derive(Debug)]
pub struct Spheres<R: Real = f32, const D: usize = 3> {
    balls: GpuVec<Whole<Ball<R, D>>>,
    pub(super) ids: Option<GpuVec<u64>>,
}

impl<R: Real, const D: usize> Spheres<R, D> {
    /// The most spheres that a set takes.
    pub const MAX_LEN: usize = 1 << 30;

    /// Copies the centres, which may be any [`Vector`], and the radii. Each may be a field of some records.
    pub fn new(
        centres: impl Records<Item: Vector<R, D>, Index = usize>,
        radii: impl Records<Item = R, Index = usize>,
    ) -> Result<Self> {
        let _call = profile::algorithm("Spheres::new");
        let (centres, radii) = (centres.into_slice(), radii.into_slice());
        expect_len("radii", radii.len(), centres.len())?;
        if radii.len() > Self::MAX_LEN {
            return Err(Error::TooLarge {
                what: format!("a set of {} spheres", radii.len()),
                limit: Self::MAX_LEN,
            });
        }
        let mut balls = room(centres, centres.len(), Ball::NOWHERE)?;
        match centres.cast::<[R; D]>() {
            Some(columns) => make_balls::<R, D>(&mut balls, columns, &none(centres), radii, R::ZERO)?,
            None => make_balls::<R, D>(
                &mut balls,
                &none(centres),
                Points::new(centres)?.as_slice(),
                radii,
                R::ZERO,
            )?,
        }
        Ok(Self { balls, ids: None })
    }

    /// Gives each sphere a number of its own, by which a list knows it after the spheres have been reordered, added to or removed
    /// from. Only a build uses them. Without them, a sphere is known by its index.
    pub fn with_ids<K: Key>(self, ids: impl Records<Item = K, Index = usize>) -> Result<Self> {
        let _call = profile::algorithm("Spheres::with_ids");
        let (ids, mut wide) = (ids.into_slice(), unspecified(&self.balls, self.len())?);
        expect_len("ids", ids.len(), self.len())?;
        widen::<K::Bits>(&mut wide, bits(ids))?;
        Ok(Self { ids: Some(wide), ..self })
    }

    /// Returns the number of spheres.
    pub fn len(&self) -> usize {
        self.balls.len()
    }

    /// Returns whether there are no spheres.
    pub fn is_empty(&self) -> bool {
        self.balls.is_empty()
    }

    pub(super) fn balls(&self) -> Balls<'_, R, D> {
        self.balls.as_slice()
    }
}

impl<R: Real, const D: usize> Lend for Spheres<R, D> {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        self.balls.lend(loan);
    }
}
