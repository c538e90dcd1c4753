//! The methods that floats have only with `std`. The exact ones are instructions, and `gpu-layout` defines the rest.

macro_rules! methods {
    ($($type:ident)*) => {$(
        impl $type {
            methods!(@ const $type: floor() ceil() trunc() fract() round_ties_even() mul_add(factor, term));
            for_each_float_builtin!(builtins, $type);

            #[rustc_allow_incoherent_impl]
            pub fn sqrt(self) -> Self {
                core::$type::math::sqrt(self)
            }

            /// Written out, since PTX has no instruction for it.
            #[rustc_allow_incoherent_impl]
            pub const fn round(self) -> Self {
                let whole = self.trunc();
                if (self - whole).abs() >= 0.5 { whole + Self::copysign(1.0, self) } else { whole }
            }

            /// By squaring, which a constant power reduces to its multiplications.
            #[rustc_allow_incoherent_impl]
            pub fn powi(self, n: i32) -> Self {
                let (mut square, mut power, mut bits) = (self, 1.0, n.unsigned_abs());
                while bits != 0 {
                    power = if bits & 1 == 1 { power * square } else { power };
                    (square, bits) = (square * square, bits >> 1);
                }
                if n < 0 { 1.0 / power } else { power }
            }

            #[rustc_allow_incoherent_impl]
            pub fn rem_euclid(self, period: Self) -> Self {
                let remainder = self.__remainder(period);
                if remainder < 0.0 { remainder + period.abs() } else { remainder }
            }

            #[rustc_allow_incoherent_impl]
            pub fn div_euclid(self, divisor: Self) -> Self {
                let quotient = (self / divisor).trunc();
                if self.__remainder(divisor) < 0.0 { quotient - Self::copysign(1.0, divisor) } else { quotient }
            }

            #[rustc_allow_incoherent_impl]
            pub fn log(self, base: Self) -> Self {
                self.ln() / base.ln()
            }

            #[rustc_allow_incoherent_impl]
            pub fn sin_cos(self) -> (Self, Self) {
                (self.sin(), self.cos())
            }
        }
    )*};
    (@ const $type:ident: $($name:ident($($argument:ident),*))*) => {$(
        #[rustc_allow_incoherent_impl]
        pub const fn $name(self $(, $argument: Self)*) -> Self {
            core::$type::math::$name(self $(, $argument)*)
        }
    )*};
}

/// Declares the methods that `gpu-layout` defines.
macro_rules! builtins {
    ($type:ident: $($name:ident($($argument:ident)?))*) => {$(
        #[rustc_allow_incoherent_impl]
        pub fn $name(self $(, $argument: Self)?) -> Self {
            unsafe extern "Rust" {
                #[unsafe(ffi_const)]
                #[rustc_std_internal_symbol]
                #[link_name = builtin_symbol!($name, $type)]
                safe fn builtin(x: $type $(, $argument: $type)?) -> $type;
            }
            builtin(self $(, $argument)?)
        }
    )*};
}

methods!(f32 f64);
