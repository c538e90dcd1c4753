//! The `std` of the GPU build: `core` and `alloc` under `std`'s paths, and the methods that `std` adds to floats.
//!
//! It lets ordinary crates compile. The heap, thread-local variables and the printing macros call functions that do not exist, so the build
//! refuses exactly the kernels that reach them.

#![no_std]
#![feature(core_float_math, ffi_const, rustc_attrs)]

extern crate alloc as alloc_crate;

#[macro_use]
mod builtins;
mod floats;

pub use alloc_crate::{alloc, borrow, boxed, collections, fmt, format, rc, slice, str, string, vec};
pub use core::*;

pub mod sync {
    pub use alloc_crate::sync::*;
    pub use core::sync::*;
}

macro_rules! preludes {
    ($($edition:ident)*) => {$(
        pub mod $edition {
            pub use crate::{dbg, eprint, eprintln, format, prelude_macros::vec, print, println, thread_local};
            pub use alloc_crate::{borrow::ToOwned, boxed::Box, string::{String, ToString}, vec::Vec};
            pub use core::prelude::$edition::*;
        }
    )*};
}

pub mod prelude {
    preludes!(v1 rust_2015 rust_2018 rust_2021 rust_2024);
}

/// The macro `vec`, without the module of that name.
mod prelude_macros {
    mod vec {}
    pub use alloc_crate::*;
}

unsafe extern "C" {
    #[link_name = missing_symbol!(heap)]
    safe fn no_heap() -> *mut u8;
    #[link_name = missing_symbol!(print)]
    pub safe fn __no_print();
    #[link_name = missing_symbol!(thread_local)]
    safe fn no_thread_locals() -> !;
}

struct NoHeap;

// SAFETY: no code that calls these methods is ever run.
unsafe impl alloc::GlobalAlloc for NoHeap {
    unsafe fn alloc(&self, _: alloc::Layout) -> *mut u8 {
        no_heap()
    }

    unsafe fn dealloc(&self, _: *mut u8, _: alloc::Layout) {
        no_heap();
    }
}

#[global_allocator]
static ALLOCATOR: NoHeap = NoHeap;

pub mod thread {
    pub struct LocalKey<T>(#[doc(hidden)] pub fn() -> T);

    impl<T> LocalKey<T> {
        pub fn with<R>(&'static self, _: impl FnOnce(&T) -> R) -> R {
            crate::no_thread_locals()
        }
    }
}

#[macro_export]
macro_rules! __thread_local {
    ($($(#[$attribute:meta])* $vis:vis static $name:ident: $type:ty = $value:expr);* $(;)?) => {$(
        $(#[$attribute])* $vis const $name: $crate::thread::LocalKey<$type> = $crate::thread::LocalKey(|| $value);
    )*};
}

#[macro_export]
macro_rules! println {
    ($($($format:tt)+)?) => {{
        $(let _ = $crate::format_args!($($format)+);)?
        $crate::__no_print()
    }};
}

pub use {__thread_local as thread_local, println as eprint, println as eprintln, println as print};

#[macro_export]
macro_rules! dbg {
    ($($value:expr),* $(,)?) => {{
        $crate::__no_print();
        ($($value),*)
    }};
}
