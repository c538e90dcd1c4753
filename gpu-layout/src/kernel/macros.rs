//! The parts of `#[kernel]`'s expansion that differ between the host and the GPU build. Choosing here keeps
//! every `cfg` out of the user's crate.

#[cfg(not(gpu_build))]
#[doc(hidden)]
#[macro_export]
macro_rules! __by_target {
    (host { $($host:tt)* } gpu { $($gpu:tt)* }) => { $($host)* };
}

#[cfg(gpu_build)]
#[doc(hidden)]
#[macro_export]
macro_rules! __by_target {
    (host { $($host:tt)* } gpu { $($gpu:tt)* }) => { $($gpu)* };
}

/// The host files the kernel's PTX under its marker type. The GPU build emits the entry points.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_kernel {
    ($name:ident, $kernel:ty, $hash:literal, $bundle:expr) => {
        const _: () = {
            const __ID: u64 = $crate::__private::mix(
                $crate::__private::mix_text($hash, ::core::module_path!()),
                (::core::line!() as u64) << 32 | ::core::column!() as u64,
            );
            $crate::__private::by_target! {
                host {
                    static __IMAGE: $crate::__private::Image = $crate::__private::Image::new(::core::stringify!($name), __ID, $bundle);
                    extern "C" fn __register() {
                        $crate::__private::register::<$kernel>(&__IMAGE);
                    }
                    #[used]
                    #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
                    #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
                    #[cfg_attr(not(any(windows, target_vendor = "apple")), unsafe(link_section = ".init_array"))]
                    static __AT_START: extern "C" fn() = __register;
                }
                gpu {
                    $crate::__register_kernel!(@entry $name, $kernel, columns);
                    $crate::__register_kernel!(@entry $name, $kernel, batched);
                    $crate::__register_kernel!(@entry $name, $kernel, general);
                }
            }
            <$kernel as $crate::__private::Kernel>::CHECK
        };
    };
    (@entry $name:ident, $kernel:ty, $variant:ident) => {
        $crate::__private::in_root_package! { const _: () = {
            use $crate::__private::{Kernel as __Traits, Param as __Param, gpu as __gpu};
            type __Words = [u64; __gpu::words::<$kernel>()];

            unsafe extern "ptx-kernel" fn entry(words: __Words) {
                if const { __gpu::$variant::exists::<$kernel>() } {
                    // SAFETY: the assembly is a comment, and the host has written the words for this kernel.
                    unsafe {
                        $crate::__private::mark_entry! {
                            name: [::core::module_path!(), "::", ::core::stringify!($name)],
                            variant: $variant,
                            id: __ID,
                            block: <$kernel as __Traits>::BLOCK,
                            resident: <$kernel as __Traits>::RESIDENT,
                            packed: <<$kernel as __Traits>::Params as __Param>::SIGNATURE.fingerprint(<$kernel as __Traits>::BLOCK),
                            native: <<$kernel as __Traits>::Params as __Param>::SIGNATURE.native_hash,
                        };
                        __gpu::$variant::run::<$kernel>(words.as_ptr());
                    }
                }
            }

            #[used]
            static ENTRY: unsafe extern "ptx-kernel" fn(__Words) = entry;
        }; }
    };
}
