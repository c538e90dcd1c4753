//! Tells, on the device, when a point has moved too far for a list.

use super::domain::Domain;
use gpu_layout::{Parameter, Vector, prelude::*};

/// A kernel's parameter that tells whether a neighbour list is stale. The caller passes a [`Skin`](crate::Skin) by `&mut`, and
/// the kernel runs once for each of its points. [`Skin`](crate::Skin) has an example.
#[derive(Debug, Parameter)]
pub struct Leash<'a, R: Real = f32, const D: usize = 3> {
    #[index]
    own: usize,
    #[own]
    pub(crate) anchor: [R; D],
    pub(crate) domain: Domain<R, D>,
    pub(crate) limit_squared: R,
    /// Each is one flag: whether the list is stale in this step, and in the next.
    pub(crate) now: View<'a, u32>,
    pub(crate) next: AtomicView<'a, u32>,
}

impl<R: Real, const D: usize> Leash<'_, R, D> {
    /// Returns whether an earlier step has made the list stale. The kernel must then return without changing anything.
    #[inline(always)]
    #[must_use]
    pub fn is_stale(&self) -> bool {
        let is_stale = self.now.at(0) != 0;
        if is_stale && self.own == 0 {
            self.next.store(0, 1);
        }
        is_stale
    }

    /// Says where the invocation's own point has moved to. If that is too far, this step is the last before a build.
    #[inline(always)]
    pub fn follow(&self, point: impl Vector<R, D>) {
        if self.domain.separation(point.into_components(), self.anchor).1 > self.limit_squared {
            self.next.store(0, 1);
        }
    }
}
