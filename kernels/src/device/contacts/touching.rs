//! Goes through the spheres that touch one sphere.

use super::{Slots, TOUCHED};
use crate::device::{domain::Domain, each, hashed::Ball};
use core::marker::PhantomData;
use gpu_layout::{Parameter, Vector, prelude::*};

/// The spheres that touch the invocation's own, and a state of type `S` for each, as a kernel's parameter. `V` is the type of the
/// vectors that it gives. [`ContactList::contacts`](crate::ContactList::contacts) makes the argument, and the kernel runs once
/// for each list. [`ContactList`](crate::ContactList) has an example.
#[derive(Parameter)]
pub struct Contacts<'a, V: Vector<R, D>, S, R: Real = f32, const D: usize = 3> {
    #[index]
    own: usize,
    #[own]
    pub(crate) ball: Whole<Ball<R, D>>,
    /// By `count` and `starts`, the slots of no two invocations overlap.
    #[own]
    pub(crate) count: u32,
    pub(crate) starts: View<'a, u32>,
    pub(crate) partners: UnsafeView<'a, u32>,
    pub(crate) states: UnsafeView<'a, S>,
    pub(crate) others: View<'a, Whole<Ball<R, D>>>,
    pub(crate) domain: Domain<R, D>,
    pub(crate) vector: PhantomData<V>,
}

/// One sphere that touches the invocation's own, as [`Contacts::for_each`] passes it. What a kernel does not use of it is not
/// computed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Contact<V, R = f32> {
    /// The index of the other sphere.
    pub other: usize,
    /// The radius of the other sphere.
    pub other_radius: R,
    /// The unit vector to the invocation's own centre from the nearest image of the other. It is zero if the two are at one place.
    pub normal: V,
    /// The distance between the centres.
    pub distance: R,
    /// The sum of the radii, less `distance`. It is never negative.
    pub overlap: R,
    /// Whether the two did not touch when a kernel last went through them, so that their state is the default.
    pub is_new: bool,
}

impl<V: Vector<R, D>, S: GpuLayout + Default, R: Real, const D: usize> Contacts<'_, V, S, R, D> {
    /// Returns the index of the invocation's own sphere.
    #[inline(always)]
    pub fn index(&self) -> usize {
        self.own
    }

    /// Calls `visit` for each sphere that overlaps the invocation's own, by rising index, with the state of the pair. A pair that
    /// has come apart loses its state.
    #[inline(always)]
    pub fn for_each(&mut self, mut visit: impl FnMut(Contact<V, R>, &mut S)) {
        let slots = Slots::of(self.own, self.count, self.starts);
        // SAFETY: only the invocation's own slots are used, and `self` is unusable meanwhile.
        let (mut partners, mut states) =
            unsafe { (self.partners.assume_exclusive(), self.states.assume_exclusive()) };
        // Testing and visiting are separate loops, so that the threads of a warp stay together in each.
        let mut first = 0;
        while first < slots.len {
            let (len, mut touching, mut next) = ((slots.len - first).min(u32::BITS), 0_u32, 0);
            while next < len {
                let places: [u32; 4] = each(|n| slots.at(first + (next + n as u32).min(len - 1)) as u32);
                let entries = partners.as_view().at_each(places);
                let others = self.others.at_each::<4>(each(|n| entries[n] & !TOUCHED));
                for n in 0..4 {
                    let reach = self.ball.radius + others[n].radius;
                    let touches =
                        self.domain.separation(self.ball.centre, others[n].centre).1 < reach * reach;
                    if !touches && entries[n] & TOUCHED != 0 {
                        partners.set(places[n] as usize, entries[n] & !TOUCHED);
                    }
                    touching |= u32::from(touches) << (next + n as u32);
                }
                next += 4;
            }
            touching &= u32::MAX >> (u32::BITS - len);
            while touching != 0 {
                let place = slots.at(first + touching.trailing_zeros());
                let entry = partners.at(place);
                let (contact, earlier) = (self.contact(entry), states.at(place));
                let mut state = if contact.is_new { S::default() } else { earlier };
                visit(contact, &mut state);
                states.set(place, state);
                if contact.is_new {
                    partners.set(place, entry | TOUCHED);
                }
                touching &= touching - 1;
            }
            first += len;
        }
    }

    #[inline(always)]
    fn contact(&self, entry: u32) -> Contact<V, R> {
        let other = (entry & !TOUCHED) as usize;
        let Ball { centre, radius } = self.others.at(other).0;
        let (apart, squared) = self.domain.separation(self.ball.centre, centre);
        let distance = squared.sqrt();
        let inverse = if squared > R::ZERO { math::recip_normal(distance) } else { R::ZERO };
        Contact {
            other,
            other_radius: radius,
            normal: V::from_components(each(|k| inverse * apart[k])),
            distance,
            overlap: (self.ball.radius + radius - distance).max(R::ZERO),
            is_new: entry & TOUCHED == 0,
        }
    }
}

impl<V: Vector<R, D>, S, R: Real, const D: usize> core::fmt::Debug for Contacts<'_, V, S, R, D> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Contacts of sphere {}, with {} listed", self.own, self.count)
    }
}
