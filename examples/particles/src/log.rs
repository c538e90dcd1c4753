//! Lines for the person who runs the program.

use std::{
    fmt::Display,
    io::{self, Write},
};

/// Prints a line on standard error. After a hang-up that may be gone, and the run must still save its state.
pub fn tell(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}
