//! The layout of enums with fields, among them `Option` and `Result`.

use super::GpuLayout;

/// Implements `GpuLayout` for a type that implements `Coded`.
#[doc(hidden)]
#[macro_export]
macro_rules! __coded_layout {
    ([$($declared:tt)*] $type:ty, [$($bounds:tt)*] $shape:expr) => {
        // SAFETY: all of it is one coded part.
        #[automatically_derived]
        #[allow(private_bounds, clippy::all)]
        unsafe impl<$($declared)*> $crate::GpuLayout for $type where $($bounds)* {
            type Fields<__V: $crate::Split> = ();

            const SHAPE: &'static $crate::__private::Shape = &$shape;

            #[inline(always)]
            unsafe fn visit(visitor: &mut impl $crate::__private::Visitor, at: $crate::__private::Cursor) {
                // SAFETY: the caller's promise.
                unsafe { $crate::__private::Visitor::coded::<Self>(visitor, at) }
            }

            unsafe fn split<__V: $crate::Split>(_: &__V) {}
        }
    };
}

/// Implements `GpuLayout` for an enum with fields. Each field comes with two free names, for its new and its old value.
#[doc(hidden)]
#[macro_export]
macro_rules! __enum_layout {
    (
        [$($declared:tt)*] $type:ty, [$($bounds:tt)*]
        $($variant:ident { $($field:tt $new:ident $old:ident: $field_type:ty => $stored:ty,)* })*
    ) => { const _: () = {
        #[repr(u8)]
        #[allow(dead_code, non_camel_case_types, clippy::all)]
        enum __Tag { $($variant),* }

        $crate::__coded_layout!([$($declared)*] $type, [$($bounds)*] $crate::__private::Shape::variants::<Self>(&[$(
            $crate::__private::Variant {
                name: ::core::stringify!($variant),
                fields: &[$((::core::stringify!($field), <$stored as $crate::GpuLayout>::SHAPE)),*],
            }
        ),*]));

        // SAFETY: both methods move the tag, and then the fields of its variant, as the shape lists them. The compiler checks
        // that no variant or field is missing.
        #[automatically_derived]
        #[allow(unused, deprecated, unreachable_patterns, private_bounds, clippy::all)]
        unsafe impl<$($declared)*> $crate::__private::Coded for $type where $($bounds)* {
            #[inline(always)]
            unsafe fn decode(from: &mut $crate::__private::Decoder<impl $crate::__private::Source>) -> Self {
                // SAFETY: by the caller's promise, `encode` wrote these slots.
                unsafe {
                    // A `match` with no default arm lets the optimiser take the tag for the discriminant.
                    match ::core::mem::transmute::<u8, __Tag>(from.field()) {
                        $(__Tag::$variant => Self::$variant {
                            $($field: $crate::__private::unwrapped::<$stored, $field_type>(from.field())),*
                        },)*
                    }
                }
            }

            // Matching both values at once lets the optimiser see that a field, or all of the enum, has not changed.
            #[inline(always)]
            unsafe fn encode(self, __old: Self, __is_stored: bool, __to: &mut $crate::__private::Encoder<impl $crate::__private::Sink>) {
                use $crate::__private::stored_bits as __bits;
                match &self {
                    $(Self::$variant { $($field: $new),* } => {
                        let (__is_stored, $($old,)*) = match &__old {
                            Self::$variant { $($field: $old),* } => (__is_stored, $(__bits::<$stored, $field_type>($old),)*),
                            _ => (false, $(__bits($new),)*),
                        };
                        // SAFETY: the caller's promise. The slots hold the old fields only if the variant is the same.
                        unsafe {
                            __to.field(&(__Tag::$variant as u8), &(__Tag::$variant as u8), __is_stored);
                            $(__to.field($old.assume_init_ref(), __bits($new).assume_init_ref(), __is_stored);)*
                        }
                    })*
                }
            }
        }
    }; };
}

crate::__enum_layout! {
    [T: GpuLayout] Option<T>, []
    None {}
    Some { 0 new old: T => T, }
}

crate::__enum_layout! {
    [T: GpuLayout, E: GpuLayout] Result<T, E>, []
    Ok { 0 new old: T => T, }
    Err { 0 new old: E => E, }
}
