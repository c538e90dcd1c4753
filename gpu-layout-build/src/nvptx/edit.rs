//! Edits to text that the compiler supplies, which fail if the text is not as expected.
//!
//! An edit that did not match would leave GPU code that is wrong, or unsafe, and that still builds.

use crate::{Error, Result};

/// The error for text that is missing from `place`.
pub(super) fn unexpected(place: &str, missing: &str) -> Error {
    format!(
        "gpu-layout cannot adapt this compiler's code for the GPU, since {place} lacks `{}`; build with a version \
         of Rust that it was tested with, or update gpu-layout",
        missing.escape_debug()
    )
    .into()
}

pub(super) fn expect(text: &str, part: &str, place: &str) -> Result<()> {
    if text.contains(part) { Ok(()) } else { Err(unexpected(place, part)) }
}

pub(super) fn replace_all(text: &str, from: &str, to: &str, place: &str) -> Result<String> {
    expect(text, from, place).map(|()| text.replace(from, to))
}

pub(super) fn replace_first(text: &str, from: &str, to: &str, place: &str) -> Result<String> {
    expect(text, from, place).map(|()| text.replacen(from, to, 1))
}

#[cfg(test)]
#[track_caller]
pub(super) fn assert_lacks<T>(result: Result<T>, missing: &str) {
    let message = result.err().expect("the edit should fail").to_string();
    assert!(message.contains(&format!("lacks `{}", missing.escape_debug())), "{message}");
}
