//! The macros that implement `GpuLayout`. The derive is one more front end to the hidden ones.

/// Gives a layout to a struct of this crate without the derive, as for one that another tool generates.
///
/// Repeat its fields, and name the struct of per-field views. A missing field or a wrong type is a compile
/// error.
///
/// ```
/// #[derive(Clone, Copy)]
/// pub struct Cell { pub density: f32, pub flux: [f32; 2] }
///
/// gpu_layout::impl_layout! {
///     pub struct Cell as CellFields { pub density: f32, pub flux: [f32; 2] }
/// }
///
/// let cells = gpu_layout::HostVec::from_iter([Cell { density: 2.0, flux: [0.0; 2] }]);
/// assert_eq!(*cells.columns().density, [2.0]);
/// ```
#[macro_export]
macro_rules! impl_layout {
    ($vis:vis struct $type:ty as $views:ident { $($field_vis:vis $field:ident: $field_type:ty),+ $(,)? }) => {
        $crate::__struct_layout! {
            named [] [$vis] $views for $type, Self, [] [] [] []
            $([$field_vis] $field: $field_type => $field_type, [])+
        }
    };
}

/// Declares a wrapper that gives a layout to another crate's type.
///
/// A field of that type then takes `#[gpu_layout(with = Wrapper)]`, and its views are of the wrapper. If all the
/// type's fields are public, repeat them:
///
/// ```
/// use gpu_layout::prelude::*;
///
/// mod other_crate {
///     #[derive(Clone, Copy)]
///     pub struct Complex<T> { pub re: T, pub im: T }
/// }
///
/// gpu_layout::foreign_layout! {
///     pub struct Amplitude(other_crate::Complex<f32>) as AmplitudeFields { re: f32, im: f32 }
/// }
///
/// #[derive(Clone, Copy, GpuLayout)]
/// struct Mode {
///     #[gpu_layout(with = Amplitude)]
///     amplitude: other_crate::Complex<f32>,
/// }
///
/// let modes = gpu_layout::HostVec::from_iter([Mode { amplitude: other_crate::Complex { re: 1.0, im: 2.0 } }]);
/// assert_eq!(*modes.columns().amplitude.fields().im, [2.0]);
/// ```
///
/// Otherwise name a record to store in its place, after `via`, with a conversion each way. They run on both devices, whenever
/// the field is loaded or stored. If one panics, the record stays as it was. They must give the same result each time, and
/// storing a value that was loaded should give the record that it was loaded from.
///
/// ```
/// use core::time::Duration;
/// use gpu_layout::prelude::*;
///
/// gpu_layout::foreign_layout! {
///     pub struct Nanoseconds(Duration) via u64 { store: |time| time.as_nanos() as u64, load: Duration::from_nanos }
/// }
///
/// #[derive(Clone, Copy, GpuLayout)]
/// struct Event {
///     #[gpu_layout(with = Nanoseconds)]
///     time: Duration,
/// }
///
/// let events = gpu_layout::HostVec::from_iter([Event { time: Duration::from_millis(3) }]);
/// assert_eq!(events.view().at(0).time.as_micros(), 3000);
/// assert_eq!(events.describe().record_bytes, 8);
/// ```
#[macro_export]
macro_rules! foreign_layout {
    (@wrapper $(#[$attribute:meta])* $vis:vis $wrapper:ident $type:ty) => {
        #[doc = concat!("Stores a `", stringify!($type), "` in columns.")]
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        $vis struct $wrapper(pub $type);

        // SAFETY: it is `repr(transparent)`, with a public field.
        unsafe impl $crate::__private::Wraps<$type> for $wrapper {}
    };
    ($(#[$attribute:meta])* $vis:vis struct $wrapper:ident($type:ty) via $stored:ty { store: $store:expr, load: $load:expr $(,)? }) => {
        $crate::foreign_layout!(@wrapper $(#[$attribute])* $vis $wrapper $type);

        const _: () = {
            const __STORE: fn($type) -> $stored = $store;
            const __LOAD: fn($stored) -> $type = $load;

            $crate::__coded_layout!([] $wrapper, [] $crate::__private::Shape::converted::<Self>(<$stored as $crate::GpuLayout>::SHAPE));

            // SAFETY: both methods move one `$stored`, whose slots the shape has.
            unsafe impl $crate::__private::Coded for $wrapper {
                #[inline(always)]
                unsafe fn decode(from: &mut $crate::__private::Decoder<impl $crate::__private::Source>) -> Self {
                    // SAFETY: the caller's promise.
                    Self(__LOAD(unsafe { from.field() }))
                }

                #[inline(always)]
                unsafe fn encode(self, old: Self, is_stored: bool, to: &mut $crate::__private::Encoder<impl $crate::__private::Sink>) {
                    let old = if is_stored { ::core::option::Option::Some(__STORE(old.0)) } else { ::core::option::Option::None };
                    // SAFETY: the caller's promise.
                    unsafe { to.converted(old, __STORE(self.0)) }
                }
            }
        };
    };
    ($(#[$attribute:meta])* $vis:vis struct $wrapper:ident($type:ty) as $views:ident { $($field:ident: $field_type:ty),+ $(,)? }) => {
        $crate::foreign_layout!(@wrapper $(#[$attribute])* $vis $wrapper $type);

        $crate::__struct_layout! {
            named [] [$vis] $views for $wrapper, $type, [] [] [] []
            $([pub] $field: $field_type => $field_type, [])+
        }
    };
}

/// Implements the trait for `$type`, whose bytes are those of the struct `$source`.
#[doc(hidden)]
#[macro_export]
macro_rules! __struct_layout {
    (
        $style:ident [$($attributes:tt)*] [$($vis:tt)*] $views:ident for $type:ty, $source:path,
        [$($declared:tt)*] [$($passed:tt)*] [$($predicates:tt)*] [$($bounds:tt)*]
        $([$($field_vis:tt)*] $field:tt: $field_type:ty => $stored:ty, [$(wrapped $wrapper:ty)?] $(in $group:literal at $position:literal)?)*
    ) => {
        $crate::__struct_layout! {
            @declare $style [$($attributes)*] [$($vis)*] $views $type, [$($declared)*] [$($predicates)*] $([$($field_vis)*] $field: $stored,)*
        }

        // SAFETY: `SHAPE` proves that these are all the fields, with these types, of a struct. Each is walked
        // at the offset that the compiler gives.
        #[automatically_derived]
        #[allow(unused, private_bounds, private_interfaces, clippy::all)]
        unsafe impl<$($declared)*> $crate::GpuLayout for $type where $($predicates)* $($bounds)* {
            type Fields<__V: $crate::Split> = $crate::__struct_layout!(@type $style $views<__V, $($passed)*>);

            const SHAPE: &'static $crate::__private::Shape = {
                let _ = |record: $source| {
                    let $source { $($field: _),* } = record;
                    $(let _: $field_type = $crate::__private::by_value(record.$field);)*
                };
                $($($crate::__private::assert_wraps::<$wrapper, $field_type>();)?)*
                &$crate::__private::Shape::record::<Self>(&[$(
                    $crate::__private::Member {
                        name: ::core::stringify!($field),
                        offset: $crate::__private::offset_of!($source, $field),
                        group: 0 $(+ $group)?,
                        shape: <$stored as $crate::GpuLayout>::SHAPE,
                    }
                ),*])
            };

            #[inline(always)]
            unsafe fn visit(visitor: &mut impl $crate::__private::Visitor, at: $crate::__private::Cursor) {
                let mut offsets = const { $crate::__private::Offsets::new(false $(| <$stored as $crate::GpuLayout>::SHAPE.coded)*) };
                $(
                    let offset = $crate::__struct_layout!(@next offsets, $stored, $crate::__private::offset_of!($source, $field) $(, $position)?);
                    // SAFETY: the caller's promise.
                    unsafe { <$stored as $crate::GpuLayout>::visit(visitor, at.plus(offset)) };
                )*
            }

            #[inline(always)]
            unsafe fn split<__V: $crate::Split>(parent: &__V) -> Self::Fields<__V> {
                let mut offsets = const { $crate::__private::Offsets::new(false $(| <$stored as $crate::GpuLayout>::SHAPE.coded)*) };
                // SAFETY: the caller's promise; the fields are disjoint.
                unsafe {
                    $crate::__struct_layout!(@value $style $views {
                        $($field: parent.field::<$stored>($crate::__struct_layout!(@next offsets, $stored, $crate::__private::offset_of!($source, $field) $(, $position)?))),*
                    })
                }
            }
        }
    };
    (@next $offsets:ident, $stored:ty, $own:expr) => {
        $offsets.next(const { <$stored as $crate::GpuLayout>::SHAPE.footprint() }, $own)
    };
    (@next $offsets:ident, $stored:ty, $own:expr, $position:literal) => {
        $offsets.next_in_group(
            const { <$stored as $crate::GpuLayout>::SHAPE.footprint() },
            $own,
            const { <Self as $crate::GpuLayout>::SHAPE.place_in_group($position) },
        )
    };
    (@declare empty $($rest:tt)*) => {};
    (@declare named [$($attributes:tt)*] [$($vis:tt)*] $views:ident $type:ty, [$($declared:tt)*] [$($predicates:tt)*] $([$($field_vis:tt)*] $field:ident: $stored:ty,)*) => {
        #[doc = ::core::concat!("A view of each field of `", ::core::stringify!($type), "`, split from the view `V`.")]
        #[allow(dead_code, missing_docs, non_snake_case, private_interfaces, clippy::all)]
        $($attributes)*
        $($vis)* struct $views<__V: $crate::Split, $($declared)*> where $($predicates)* {
            $($($field_vis)* $field: __V::Of<$stored>,)*
        }
    };
    (@declare numbered [$($attributes:tt)*] [$($vis:tt)*] $views:ident $type:ty, [$($declared:tt)*] [$($predicates:tt)*] $([$($field_vis:tt)*] $field:tt: $stored:ty,)*) => {
        #[doc = ::core::concat!("A view of each field of `", ::core::stringify!($type), "`, split from the view `V`.")]
        #[allow(dead_code, missing_docs, non_snake_case, private_interfaces, clippy::all)]
        $($attributes)*
        $($vis)* struct $views<__V: $crate::Split, $($declared)*>($($($field_vis)* __V::Of<$stored>,)*) where $($predicates)*;
    };
    (@type empty $($rest:tt)*) => { () };
    (@type $style:ident $($type:tt)*) => { $($type)* };
    (@value empty $($rest:tt)*) => { () };
    (@value $style:ident $($value:tt)*) => { $($value)* };
}

/// Implements the trait for a type that is one leaf: a fieldless enum with these variants, or a number.
#[doc(hidden)]
#[macro_export]
macro_rules! __scalar_layout {
    ($type:ty: $($variant:ident)*) => {
        // SAFETY: all its bytes are one aligned integer, which is only ever copied.
        #[automatically_derived]
        unsafe impl $crate::GpuLayout for $type {
            type Fields<__V: $crate::Split> = ();

            const SHAPE: &'static $crate::__private::Shape =
                &$crate::__private::Shape::scalar::<Self>(::core::stringify!($type), &[$(Self::$variant as i128),*]);

            #[inline(always)]
            unsafe fn visit(visitor: &mut impl $crate::__private::Visitor, at: $crate::__private::Cursor) {
                // SAFETY: the caller's promise.
                unsafe { $crate::__private::Visitor::scalar::<Self>(visitor, at) }
            }

            unsafe fn split<__V: $crate::Split>(_: &__V) {}
        }
    };
}
