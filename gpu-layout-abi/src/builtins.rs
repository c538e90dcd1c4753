//! The functions that GPU code may call although its source does not name them. `gpu-layout` defines them, and the
//! `std` of the GPU build declares them from a copy of this file.

/// The symbol of a function for one type of float.
#[macro_export]
macro_rules! builtin_symbol {
    ($name:ident, $type:ident) => {
        ::core::concat!("gpu_layout_", ::core::stringify!($name), "_", ::core::stringify!($type))
    };
}

/// Calls a macro with a type of float, and with each of its methods that is such a function. Each is followed by the
/// name of its second argument, if it has one.
#[macro_export]
macro_rules! for_each_float_builtin {
    ($each:ident, $type:ident) => {
        $each! {
            $type: sin() cos() tan() asin() acos() atan() atan2(other) sinh() cosh() tanh() asinh() acosh() atanh()
            exp() exp2() exp_m1() ln() ln_1p() log2() log10() powf(power) cbrt() hypot(other) abs_sub(other)
            __remainder(divisor)
        }
    };
}

/// A symbol that nothing defines. Code calls it where it needs something that a GPU lacks, and the build then refuses
/// the kernels that reach the call.
#[macro_export]
macro_rules! missing_symbol {
    ($what:ident) => {
        ::core::concat!("gpu_layout_lacks_", ::core::stringify!($what))
    };
}
