//! How a GPU's thread reports a panic. The runtime's `Report` lays out the words that these instructions write.

/// The name of the variable that holds a kernel's name. The build defines it, and replaces the same with `_len` after it.
#[macro_export]
macro_rules! kernel_name_symbol {
    () => {
        "gpu_layout_kernel"
    };
}

/// With 0 to 5 after it, the register that holds that 32-bit word of the running invocation's position. The build declares
/// and sets these. They hold all ones where the position is unknown.
#[macro_export]
macro_rules! invocation_register {
    () => {
        "%gpu_layout_at"
    };
}

/// The intrinsic with which an invocation says that it starts. Its first argument is the word of its position that the
/// last one names. LLVM optimises across it, and drops it unless the build has replaced it.
#[macro_export]
macro_rules! invocation_intrinsic {
    () => {
        "llvm.annotation.i32.p0"
    };
}

/// How each instruction starts that reports a number which the kernel has computed, such as an index.
#[macro_export]
macro_rules! store_of_detail {
    () => {
        "st.u32 [details+"
    };
}

/// The function that `core` is made to call when an index is out of bounds. The runtime defines it.
#[macro_export]
macro_rules! out_of_bounds_symbol {
    () => {
        "gpu_layout_out_of_bounds"
    };
}

/// The instructions that end a thread with a panic, once `read_status!` has run. Each argument is the text of a 64-bit
/// operand, but for the optional last, which is more instructions that write to the report at `details`. Only the thread that
/// sets the status's flag writes the report, whose address follows the flag.
#[macro_export]
#[rustfmt::skip]
macro_rules! report_panic {
    ($file:literal, $file_len:literal, $message:literal, $message_len:literal, $line:literal $(, $more:literal)?) => {
        ::core::concat!(
            ".reg .b32 before; .reg .b64 kernel, details; .reg .pred late; atom.global.exch.b32 before, [status], 1; ",
            "setp.ne.u32 late, before, 0; @late exit; ld.global.u64 status, [status+8]; ",
            "st.u64 [status+8], ", $file, "; st.u64 [status+16], ", $file_len, "; ",
            "st.u64 [status+24], ", $message, "; st.u64 [status+32], ", $message_len, "; ",
            "mov.u64 kernel, ", $crate::kernel_name_symbol!(), "; st.u64 [status+40], kernel; ",
            "st.u64 [status+48], ", $crate::kernel_name_symbol!(), "_len; mov.u64 details, status; ",
            "st.u32 [details+56], ", $crate::invocation_register!(), "0; st.u32 [details+60], ", $crate::invocation_register!(), "1; ",
            "st.u32 [details+64], ", $crate::invocation_register!(), "2; st.u32 [details+68], ", $crate::invocation_register!(), "3; ",
            "st.u32 [details+72], ", $crate::invocation_register!(), "4; st.u32 [details+76], ", $crate::invocation_register!(), "5; ",
            $($more, " ",)?
            "fence.acq_rel.sys; st.relaxed.sys.u64 [status], ", $line, "; exit;"
        )
    };
}
