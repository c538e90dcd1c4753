//! Checks the size of a mesh.

use super::checks::expect_box;
use crate::{Domain, Mesh};
use gpu_layout::{Error, Real, Result};

impl<R: Real, const D: usize> Mesh<R, D> {
    /// The most cells that a mesh takes along one axis.
    pub const MAX_CELLS: usize = 1 << 20;

    /// Cuts a domain into this many cells along each axis. A periodic axis needs at least 4, which is the widest stencil.
    pub fn new(domain: Domain<R, D>, cells: [usize; D]) -> Result<Self> {
        expect_box("a mesh", domain, R::ONE)?;
        if cells.iter().any(|&count| count > Self::MAX_CELLS) {
            return Err(Error::TooLarge {
                what: format!("an axis of a mesh of {cells:?} cells"),
                limit: Self::MAX_CELLS,
            });
        } else if (0..D).any(|k| cells[k] < if domain.is_periodic(k) { 4 } else { 1 }) {
            return Err(Error::Invalid(format!(
                "a mesh needs at least 1 cell on an open axis and 4 on a periodic one, not {cells:?}"
            )));
        }
        Ok(Self::with_cells(domain, cells.map(|count| count as i32)))
    }
}
