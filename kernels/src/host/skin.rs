//! Takes steps for as long as a list of neighbours holds.

use super::{checks::expect_box, points::Points, scratch::unspecified};
use crate::{
    Domain, Leash,
    device::{cells::unpack, skin::LeashArguments},
};
#[cfg(feature = "checkpoint")]
use gpu_layout::checkpoint::{Reader, Writer};
use gpu_layout::{Argument, Lend, Loan, Records, Result, ToKernel, Vector, prelude::*, profile};

/// The fewest and the most steps that are queued between two waits.
const AHEAD: [usize; 2] = [4, 256];

/// Knows when a [`NeighborList`](crate::NeighborList) or a [`ContactList`](crate::ContactList) is stale, without a wait in each step.
///
/// The *skin* is the margin by which a list's search radius exceeds the cutoff of the interaction. No pair is missed until some
/// point has moved by half of it. The host queues many steps, and learns afterwards how many were taken: the kernel that moves
/// the points notices when one has gone too far, and the kernels of later steps then do nothing. So the results are those of a
/// check in every step.
///
/// ```
/// use gpu_layout::prelude::*;
/// use gpu_layout_kernels::{Domain, Leash, Skin};
///
/// #[kernel]
/// fn drift(pos: &mut [f32; 2], leash: Leash<f32, 2>) {
///     if leash.is_stale() {
///         return;
///     }
///     pos[0] += 0.125;
///     leash.follow(*pos);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let device = Device::cpu();
/// let mut points: GpuVec<_> = GpuVec::from_slice(&device, &[[0.0, 0.0]])?;
/// let mut skin = Skin::new(&device, Domain::new([0.0; 2], [9.0; 2], [false; 2]), 1.0)?;
/// let (mut left, mut builds) = (12, 0);
/// while left > 0 {
///     if skin.is_stale() {
///         builds += 1; // Build the list here.
///         skin.anchor(&points)?;
///     }
///     left -= skin.take_steps(left, |skin| drift(&mut points, skin))?;
/// }
/// assert_eq!((points.get(0)?, builds), ([1.5, 0.0], 3));
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[doc(alias("Verlet", "neigh_modify", "stale"))]
pub struct Skin<R: Real = f32, const D: usize = 3> {
    domain: Domain<R, D>,
    width: R,
    anchors: GpuVec<[R; D]>,
    /// Whether the list is stale in each queued step, and after the last.
    flags: GpuVec<u32>,
    step: usize,
    is_stale: bool,
    /// The steps that this list has lasted, and those of the one before.
    age: usize,
    lifetime: usize,
}

impl<R: Real, const D: usize> Skin<R, D> {
    /// Makes a skin of this width, which is stale until it is given points.
    pub fn new(device: &Device, domain: Domain<R, D>, width: R) -> Result<Self> {
        expect_box("a skin", domain, width)?;
        let (anchors, flags) = (GpuVec::new(device), GpuVec::filled(device, AHEAD[1] + 1, 0)?);
        Ok(Self { domain, width, anchors, flags, step: 0, is_stale: true, age: 0, lifetime: 0 })
    }

    /// Returns whether the list must be built before the next step. It does not wait.
    pub fn is_stale(&self) -> bool {
        self.is_stale
    }

    /// Notes where the points are. Call it with each build of the list.
    pub fn anchor(&mut self, points: impl Records<Item: Vector<R, D>, Index = usize>) -> Result<()> {
        let _call = profile::algorithm("Skin::anchor");
        let points = Points::new(points)?;
        let mut anchors = unspecified(points.as_slice(), points.as_slice().len())?;
        unpack::<R, D>(&mut anchors, points.as_slice())?;
        (self.anchors, self.is_stale, self.lifetime, self.age) = (anchors, false, self.age, 0);
        Ok(())
    }

    /// Takes steps until the list is stale, or `most` of them, and returns how many that was. It waits about once for each list.
    ///
    /// `step` launches the kernels of one step. It may be called more often than steps are taken, so every kernel of it that has a
    /// lasting effect must take a [`Leash`] and heed [`Leash::is_stale`]. The points must move after the list is used.
    pub fn take_steps(
        &mut self,
        most: usize,
        mut step: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<usize> {
        let mut taken = 0;
        while taken < most && !self.is_stale {
            let expected = self.lifetime.saturating_sub(self.age).max(self.age / 8) + 1;
            let queued = expected.clamp(AHEAD[0], AHEAD[1]).min(most - taken);
            self.flags.fill(0)?;
            // After an error nobody knows how far the points have moved.
            self.is_stale = true;
            for number in 0..queued {
                self.step = number;
                step(self)?;
            }
            let first_stale = self.flags.slice(..=queued)?.to_vec()?.iter().position(|&flag| flag != 0);
            let steps = first_stale.unwrap_or(queued);
            (taken, self.age, self.is_stale) = (taken + steps, self.age + steps, first_stale.is_some());
        }
        Ok(taken)
    }
}

#[cfg(feature = "checkpoint")]
impl<R: Real, const D: usize> Skin<R, D> {
    /// Adds where the points were at the last build to a checkpoint, as the part `name`. Needs the feature `checkpoint`.
    pub fn save(&self, to: &mut Writer, name: &str) -> Result<()> {
        to.save(name, self.anchors.slice(..if self.is_stale { 0 } else { self.anchors.len() })?)
    }

    /// Takes what [`save`](Self::save) left, so that the list becomes stale in the very step in which it would have.
    pub fn restore(&mut self, from: &mut Reader, name: &str) -> Result<()> {
        self.anchors = from.load(self.flags.device(), name)?;
        (self.is_stale, self.age) = (self.anchors.is_empty(), 0);
        Ok(())
    }
}

impl<R: Real, const D: usize> ToKernel<fn(Leash<R, D>)> for &mut Skin<R, D> {
    fn to_kernel(self) -> impl Argument<Self::Parameter> {
        let flags = self.flags.slice_mut(self.step..self.step + 2).and_then(|flags| flags.split_at(1));
        let ((now, next), limit) = (flags.expect("each step has its flags"), R::from_f64(0.5) * self.width);
        LeashArguments { anchor: &self.anchors, domain: self.domain, limit_squared: limit * limit, now, next }
    }
}

impl<R: Real, const D: usize> Lend for Skin<R, D> {
    fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) {
        self.anchors.lend(loan);
        self.flags.lend(loan);
    }
}
