//! The functions of the C library that `core` expects. LLVM itself expands those that copy and fill.

use core::ffi::c_int;

/// Both addresses must be valid for `len` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(a: *const u8, b: *const u8, len: usize) -> c_int {
    let mut at = 0;
    // SAFETY: the caller's promise, and every read ends within `len`.
    unsafe {
        // For a value in registers, such as a small array, whole words make this a few instructions.
        while len - at >= 8 {
            let (a, b) = (a.add(at).cast::<u64>().read_unaligned(), b.add(at).cast::<u64>().read_unaligned());
            if a != b {
                return if a.to_be() < b.to_be() { -1 } else { 1 };
            }
            at += 8;
        }
        while at < len {
            let (a, b) = (a.add(at).read(), b.add(at).read());
            if a != b {
                return c_int::from(a) - c_int::from(b);
            }
            at += 1;
        }
    }
    0
}

/// The text must end with a zero.
#[unsafe(no_mangle)]
unsafe extern "C" fn strlen(text: *const u8) -> usize {
    let mut len = 0;
    // SAFETY: the caller's promise.
    while unsafe { text.add(len).read() } != 0 {
        len += 1;
    }
    len
}
