//! What a record is: a tree of fields whose leaves are scalars.

pub(crate) mod access;
pub(crate) mod add;
#[doc(hidden)]
pub(crate) mod builtin;
#[doc(hidden)]
pub(crate) mod coding;
mod enums;
mod foreign;
mod group;
pub(crate) mod kind;
#[doc(hidden)]
pub(crate) mod leaf;
mod macros;
#[allow(dead_code, reason = "only optional formats and bindings ask these things")]
mod numbers;
pub(crate) mod parts;
pub(crate) mod select;
#[doc(hidden)]
pub(crate) mod shape;
pub(crate) mod slots;
mod whole;

pub use whole::Whole;

use gpu_layout_runtime::mapping::Offset;
use leaf::{Cursor, Visitor};
use shape::Shape;

/// Plain data that is stored as one column for each scalar in it.
///
/// Derive it on a struct or an enum. It is already there for integers and their `NonZero` forms, floats, `bool`, `char`,
/// arrays, tuples, `Option` and `Result`. The features `glam`, `half`, `nalgebra` and `num-complex` add those crates' types.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[derive(Clone, Copy, GpuLayout)]
/// struct Atom {
///     #[gpu_layout(whole)]
///     pos: [f32; 3],
///     vel: [f32; 3],
///     alive: bool,
/// }
///
/// let atom = Atom { pos: [0.0; 3], vel: [1.0; 3], alive: true };
/// let atoms: GpuVec<Atom> = GpuVec::filled(&Device::best()?, 2, atom)?;
/// assert_eq!(atoms.describe().columns.len(), 5); // One for `pos`, three for `vel`, and one for `alive`.
/// assert_eq!(atoms.fields().alive.to_vec()?, [true, true]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
///
/// The derive also declares `AtomFields<V>`: a struct with a view of each field, as visible as the field. It is
/// `#[non_exhaustive]` if the record is.
///
/// An enum with fields is stored as a column of one-byte tags, and as many columns of each width as any one variant
/// needs. A tag is the position of the variant in the declaration, so there may be 256. A kernel that only tests the variant
/// loads only the tag. Such an enum has no views of its fields, and neither does `whole` have any effect inside it.
///
/// A *group* is some fields that share one wide column. A kernel that gathers them all at a random index then pays for one
/// access to memory, and not for one each. A kernel that streams over only some of them moves the others too.
///
/// ```
/// use gpu_layout::prelude::*;
///
/// #[derive(Clone, Copy, GpuLayout)]
/// #[gpu_layout(group(pos, radius), group(vel, mass))]
/// struct Grain { pos: [f32; 3], vel: [f32; 3], radius: f32, mass: f32, id: u32 }
///
/// let columns = gpu_layout::HostVec::<Grain>::with_capacity(1).describe().columns;
/// assert_eq!((columns[0].name.as_str(), columns[0].width), ("pos[0]", 16));
/// ```
///
/// The fields and their views keep their types. A group's width is rounded up to a power of two, or to a multiple of 16.
/// Groups take effect in `Soa` and in arrays; in `Aos` and `Aosoa`, a record with groups is stored at the struct's own
/// offsets. A field in a group is not a plain array, so its view has no slice and no pointer.
///
/// | attribute | on | effect |
/// |---|---|---|
/// | `#[gpu_layout(whole)]` | a field | stores it as one wide column; see [`Whole`] |
/// | `#[gpu_layout(with = Wrapper)]` | a field | stores another crate's type; see [`foreign_layout!`](crate::foreign_layout) |
/// | `#[gpu_layout(group(a, b))]` | a struct | stores those fields together, as one wide column |
/// | `#[gpu_layout(vector)]` | a struct of numbers | lets it be summed, and be a position; see [`Vector`](crate::Vector) |
/// | `#[gpu_layout(crate = path)]` | the type | names this crate, when the dependency is renamed |
///
/// # Safety
///
/// Implement it only through the derive or [`impl_layout!`](crate::impl_layout); its hidden items change
/// without notice. They must describe every byte of the type that is not padding, as aligned scalars or coded parts.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in columns",
    label = "this type is not `GpuLayout`",
    note = "add `#[derive(Clone, Copy, GpuLayout)]` to it; if it belongs to another crate, see `gpu_layout::foreign_layout!`",
    note = "a record is plain data: for a `String` use bytes, and for a `Vec` an array or a `Jagged`"
)]
pub unsafe trait GpuLayout: Copy + Send + Sync + 'static {
    /// One view for each field, made from the view `V` of whole records.
    type Fields<V: Split>;

    #[doc(hidden)]
    const SHAPE: &'static Shape;

    /// Shows the visitor each leaf, in order of declaration. It is as unsafe as the visitor's methods.
    #[doc(hidden)]
    unsafe fn visit(visitor: &mut impl Visitor, at: Cursor);

    /// `parent` must be a view of `Self`, and if it can write, must not be used while the results live.
    #[doc(hidden)]
    unsafe fn split<V: Split>(parent: &V) -> Self::Fields<V>;
}

/// Returns a hash of a record's fields, with their names, types and offsets. Two processes that exchange records as bytes can
/// compare it first. It may differ between releases of this crate, so do not store it.
///
/// ```
/// use gpu_layout::layout_hash;
///
/// assert_ne!(layout_hash::<(u32, f32)>(), layout_hash::<(f32, u32)>());
/// ```
pub const fn layout_hash<T: GpuLayout>() -> u64 {
    crate::hash::mix(T::SHAPE.packed_hash, T::SHAPE.native_hash)
}

/// A view of records that can be split into views of their fields. Sealed.
///
/// The `fields` method of each view and slice does the splitting. [`GpuSlice`](crate::GpuSlice) has an example.
pub trait Split: crate::Sealed {
    /// The view of a field of type `F`: for a `View<T>`, it is `View<F>`.
    type Of<F>;

    /// The records must have a field stored as `F` at `offset`.
    #[doc(hidden)]
    unsafe fn field<F>(&self, offset: Offset) -> Self::Of<F>;
}

/// A record that is a single number, so that its column is a plain array of it. Sealed.
///
/// [`View::as_slice`](crate::View::as_slice) has an example.
pub trait Scalar: GpuLayout + crate::Sealed {}

/// A `repr(transparent)` wrapper that a field of type `T` can be stored as.
///
/// # Safety
///
/// The two types must have the same layout and the same valid values.
#[diagnostic::on_unimplemented(
    message = "a field of type `{T}` cannot be stored as `{Self}`",
    note = "`with` takes a wrapper that `gpu_layout::foreign_layout!` declared for the field's type"
)]
pub unsafe trait Wraps<T> {}

// SAFETY: a type has its own layout.
unsafe impl<T> Wraps<T> for T {}

/// Makes a copy of a field as the type that it is stored as. It is made as bits, since the optimiser would lose track of a
/// `bool` that had been narrowed to one bit on the way.
#[inline(always)]
pub const fn stored_bits<W: Wraps<T> + Copy, T>(field: &T) -> core::mem::MaybeUninit<W> {
    // SAFETY: the two have the same layout.
    unsafe { *core::ptr::from_ref(field).cast() }
}

/// Returns the field that a stored value stands for.
#[inline(always)]
pub const fn unwrapped<W: Wraps<T> + Copy, T>(wrapper: W) -> T {
    // SAFETY: the two have the same layout and the same values.
    unsafe { core::mem::transmute_copy(&wrapper) }
}

/// The supertraits of [`GpuLayout`] under one name, for generated bounds.
pub trait Plain: Copy + Send + Sync + 'static {}

impl<T: Copy + Send + Sync + 'static> Plain for T {}
