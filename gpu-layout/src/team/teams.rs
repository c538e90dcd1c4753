//! How many teams a launch has.

/// What a caller passes for a [`Team`](super::Team) parameter: how many teams (CUDA's blocks) to launch.
///
/// The [module](super) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Teams {
    pub(crate) count: usize,
    pub(crate) records: usize,
    pub(crate) lanes: Option<usize>,
}

impl Teams {
    /// Asks for `count` teams. A [`Chunk`](super::Chunk) then has one record.
    pub const fn new(count: usize) -> Self {
        Self { count, records: 1, lanes: None }
    }

    /// Asks for enough teams for `len` records, if each takes `each` of them.
    pub const fn covering(len: usize, each: usize) -> Self {
        Self { count: if each == 0 { 0 } else { len.div_ceil(each) }, records: each, lanes: None }
    }

    /// Sets the lanes (threads) in a team, up to the kernel's `block`, which is the default and the most that it was
    /// compiled for. The number must be a multiple of 32.
    #[must_use]
    pub const fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes: Some(lanes), ..self }
    }
}
