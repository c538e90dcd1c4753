//! The checks that algorithms make of their arguments.

use crate::Domain;
use gpu_layout::{Error, Real, Result};

/// The most records that an algorithm which works through indices takes.
pub const MAX_LEN: usize = u32::MAX as usize;

pub fn expect_indexable(verb: &str, len: usize) -> Result<()> {
    if len > MAX_LEN {
        return Err(Error::TooLarge { what: format!("a {verb} of {len} records"), limit: MAX_LEN });
    }
    Ok(())
}

pub fn expect_len(what: &str, found: usize, expected: usize) -> Result<()> {
    if found != expected {
        return Err(Error::LengthMismatch(format!("there are {found} {what} for {expected} records")));
    }
    Ok(())
}

pub fn expect_box<R: Real, const D: usize>(what: &str, domain: Domain<R, D>, reach: R) -> Result<()> {
    const { assert!(D == 2 || D == 3, "a domain with cells or bricks has 2 or 3 dimensions") };
    let positive = |length: R| length > R::ZERO && length.is_finite();
    let is_box = domain.side().into_iter().all(positive) && domain.low().into_iter().all(R::is_finite);
    if !positive(reach) || !is_box {
        return Err(Error::Invalid(format!(
            "{what} needs a finite box and reach above zero, not {domain:?} and {reach}"
        )));
    }
    Ok(())
}
