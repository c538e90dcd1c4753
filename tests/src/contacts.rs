//! Kernels that go through contacts, and that heed a skin.

use crate::trees::{Digest, add};
use gpu_layout::prelude::*;
use gpu_layout_kernels::{Contacts, Leash};

/// A pair's state: the ids of its spheres, and the launches for which they have touched.
pub type Bond = Option<([u64; 2], u32)>;

/// It digests the index of each partner, and again with the age of the pair.
#[kernel(for <f32, 3>, <f64, 2>)]
pub fn bond<R: Real, const D: usize>(
    found: &mut [Digest; 2],
    id: &u64,
    others: View<u64>,
    mut contacts: Contacts<[R; D], Bond, R, D>,
) {
    let mut last = None;
    *found = Default::default();
    contacts.for_each(|contact, bond| {
        assert!(last < Some(contact.other) && contact.is_new == bond.is_none());
        let pair = [*id, others.at(contact.other)];
        let (ids, age) = bond.get_or_insert((pair, 0));
        assert!(*ids == pair, "a state has gone to another pair");
        (*age, last) = (*age + 1, Some(contact.other));
        add(&mut found[0], contact.other);
        add(&mut found[1], contact.other * *age as usize);
    });
}

/// The normal, the distance, the overlap and the other radius of the last contact.
#[kernel]
pub fn measure(found: &mut ([f32; 2], [f32; 3]), mut contacts: Contacts<[f32; 2], u8, f32, 2>) {
    contacts.for_each(|contact, _| {
        *found = (contact.normal, [contact.distance, contact.overlap, contact.other_radius])
    });
}

#[kernel]
pub fn count_step(steps: &mut u32, leash: Leash<f64, 2>) {
    if !leash.is_stale() {
        *steps += 1;
    }
}

#[kernel]
pub fn fly((pos, vel): &mut ([f64; 2], f64), leash: Leash<f64, 2>) {
    if !leash.is_stale() {
        pos[0] = (pos[0] + *vel) % 8.0;
        leash.follow(*pos);
    }
}
