//! Printing from a kernel.

use core::fmt;

/// Prints a line to standard output from a kernel, with the formatting of `println!`.
///
/// It is for debugging: it slows the kernel a great deal. On a GPU, a line is cut at 255 bytes, and appears
/// when the host next waits for the stream.
///
/// ```
/// use gpu_layout::{kernel_println, prelude::*};
///
/// #[kernel]
/// fn report(value: &f32, #[index] i: usize) {
///     if *value < 0.0 {
///         kernel_println!("value {i} is {value:.2}");
///     }
/// }
/// ```
#[macro_export]
macro_rules! kernel_println {
    ($($format:tt)+) => {
        $crate::__private::print_line(::core::format_args!($($format)+))
    };
}

#[cfg(not(target_os = "cuda"))]
#[doc(hidden)]
pub fn print_line(text: fmt::Arguments) {
    println!("{text}");
}

#[cfg(target_os = "cuda")]
#[doc(hidden)]
pub fn print_line(text: fmt::Arguments) {
    struct Line([u8; 256], usize);
    impl fmt::Write for Line {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for (slot, byte) in self.0[..255].iter_mut().skip(self.1).zip(text.bytes()) {
                *slot = byte;
                self.1 += 1;
            }
            Ok(())
        }
    }
    let mut line = Line([0; 256], 0);
    let _ = fmt::write(&mut line, text);
    // SAFETY: the last byte is never written, so the line is terminated.
    unsafe { gpu_layout_runtime::gpu::print_line(line.0.as_ptr()) };
}
