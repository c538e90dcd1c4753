//! Printing, through the driver's `vprintf`.

use core::{arch::nvptx, fmt};

/// Text that is cut at 255 bytes, and so always ends with a zero.
struct Buffer([u8; 256], usize);

impl fmt::Write for Buffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for (slot, byte) in self.0[..255].iter_mut().skip(self.1).zip(text.bytes()) {
            *slot = byte;
            self.1 += 1;
        }
        Ok(())
    }
}

/// Prints a line to standard output. It is an argument to the format, so a `%` in it stays text.
pub fn print_line(text: fmt::Arguments) {
    let mut buffer = Buffer([0; 256], 0);
    let _ = fmt::write(&mut buffer, text);
    let line = buffer.0.as_ptr();
    // SAFETY: the format takes one string, which is terminated since the last byte is never written.
    unsafe { nvptx::vprintf(c"%s\n".as_ptr().cast(), (&raw const line).cast()) };
}
