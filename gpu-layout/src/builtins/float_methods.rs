//! `x.sin()` and the other methods of floats that are not instructions.

/// The function behind a method: that of `math` where there is one, and otherwise `libm`'s.
macro_rules! function {
    ($type:ident, powf) => {
        crate::math::pow
    };
    ($type:ident, __remainder) => {
        crate::math::fmod
    };
    ($type:ident, exp_m1) => {
        libm::Libm::<$type>::expm1
    };
    ($type:ident, ln_1p) => {
        libm::Libm::<$type>::log1p
    };
    ($type:ident, abs_sub) => {
        libm::Libm::<$type>::fdim
    };
    ($type:ident, sin) => {
        crate::math::sin
    };
    ($type:ident, cos) => {
        crate::math::cos
    };
    ($type:ident, tan) => {
        crate::math::tan
    };
    ($type:ident, exp) => {
        crate::math::exp
    };
    ($type:ident, ln) => {
        crate::math::ln
    };
    ($type:ident, $name:ident) => {
        libm::Libm::<$type>::$name
    };
}

macro_rules! define {
    ($type:ident: $($name:ident($($argument:ident)?))*) => {$(
        const _: () = {
            // Unlike one that is only exported, such a symbol is dropped from a program that does not call it.
            #[rustc_std_internal_symbol]
            #[unsafe(export_name = gpu_layout_abi::builtin_symbol!($name, $type))]
            fn builtin(x: $type $(, $argument: $type)?) -> $type {
                function!($type, $name)(x $(, $argument)?)
            }
        };
    )*};
}

gpu_layout_abi::for_each_float_builtin!(define, f32);
gpu_layout_abi::for_each_float_builtin!(define, f64);
