//! How many teams a launch has.

/// What a caller passes for a [`Team`](super::Team) parameter: how many teams to launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Teams {
    pub(crate) count: usize,
    pub(crate) records: usize,
    pub(crate) lanes: Option<usize>,
}

impl Teams {
    /// This many teams. A [`Chunk`](super::Chunk) then has one record.
    pub const fn new(count: usize) -> Self {
        Self { count, records: 1, lanes: None }
    }

    /// Enough teams for `len` records, if each takes `each` of them.
    pub const fn covering(len: usize, each: usize) -> Self {
        Self { count: if each == 0 { 0 } else { len.div_ceil(each) }, records: each, lanes: None }
    }

    /// With fewer lanes in a team than the kernel's `block`, which is the default and the most that it was
    /// compiled for. It must be a multiple of 32.
    #[must_use]
    pub const fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes: Some(lanes), ..self }
    }
}
