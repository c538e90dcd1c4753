//! `#[writes(…)] Fields<T>`: some fields of the invocation's own record, and the other fields of all records.

use super::{
    decoder, encoder,
    signature::{GATHERS, PER_RECORD, Signature, ZIPPED},
    words::WINDOW_WORDS,
};
use crate::{Coordinates, GpuLayout, RecordMut, View, view::Window};
use gpu_layout_runtime::mapping::Region;

/// A kernel parameter that writes some fields of the invocation's own record, and reads the other fields of any record.
///
/// The attribute `#[writes(…)]` names the fields to write. In the kernel's body, each of those is a `&mut` to the field of
/// the own record, and every other field is a [`View`] of that field in all the records. The caller passes the container
/// by `&mut`. For an array, `I` is `[usize; 2]` or `[usize; 3]`.
///
/// ```
/// use gpu_layout::{Fields, prelude::*};
///
/// #[derive(Clone, Copy, GpuLayout)]
/// pub struct Bead { pos: f32, force: f32 }
///
/// #[kernel]
/// pub fn pull(#[writes(force)] beads: Fields<Bead>, #[index] i: usize) {
///     *beads.force = beads.pos.near(i, -1) + beads.pos.near(i, 1) - 2.0 * beads.pos.at(i);
/// }
///
/// # fn main() -> gpu_layout::Result<()> {
/// let mut beads: GpuVec<Bead> = GpuVec::from_slice(&Device::cpu(), &[0.0, 1.0, 4.0].map(|pos| Bead { pos, force: 0.0 }))?;
/// pull(&mut beads)?;
/// assert_eq!(beads.fields().force.to_vec()?, [1.0, 2.0, -3.0]);
/// # Ok(()) }
/// ```
///
/// The parameter's type inside the body has no name, so pass a helper the fields that it needs.
pub struct Fields<'a, T, I = usize> {
    own: RecordMut<'a, T>,
    all: View<'a, T, I>,
}

impl<T, I> core::fmt::Debug for Fields<'_, T, I> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "Fields of {}", core::any::type_name::<T>())
    }
}

/// What `#[kernel]` takes a [`Fields`] apart with.
pub trait Halves {
    /// A reference to each field of the own record.
    type Own;
    /// A view of each field.
    type All;

    /// # Safety
    ///
    /// The only fields to be used in `Own` are those that have been [hidden](hide) in `All`, in every invocation.
    unsafe fn halves(self) -> (Self::Own, Self::All);
}

#[doc(hidden)]
impl<'a, T: GpuLayout, I> Halves for Fields<'a, T, I> {
    type Own = T::Fields<RecordMut<'a, T>>;
    type All = T::Fields<View<'a, T, I>>;

    #[inline(always)]
    unsafe fn halves(self) -> (Self::Own, Self::All) {
        // SAFETY: both refer to records of this type, and by the caller's promise no field is reached through both.
        unsafe { (T::split(&self.own), T::split(&self.all)) }
    }
}

/// Leaves a view without records.
#[inline(always)]
pub fn hide<T, I>(view: &mut View<T, I>) {
    view.window.region = Region { extent: [0, 1, 1], ..view.window.region };
}

/// Lends a field to the kernel's body, and stores what has changed.
#[inline(always)]
pub fn update<T: GpuLayout>(mut field: RecordMut<T>, body: impl FnOnce(&mut T)) {
    field.update(body);
}

/// Lets a pattern name a struct that is an associated type. Unlike a field access, a pattern never goes through `Deref`.
pub type Same<T> = T;

encoder! {
    [T: GpuLayout, I, A: Writable<Record = T, Rank = I>] A => fn(Fields<T, I>), |records, call| {
        let operand = records.operand();
        call.zip(operand, operand.span.window.region.extent, true)?;
        call.window(operand, false).map(drop)
    };
}

decoder! {
    [T: GpuLayout, I: Coordinates] fn(Fields<T, I>), lent as Fields<'a, T, I>,
    Signature::new::<T>("fields", 2 * WINDOW_WORDS, ZIPPED | GATHERS | PER_RECORD),
    decode: |words| -> (Window, Window) { (words.window::<I>(), words.window_for::<I, false>()) }
    lend: |(own, all), at| Fields { own: RecordMut::new(&own, at), all: View::new(all) }
}
