//! Gathers a launch's arguments, and checks them against each other.

use super::{
    argument::{Bind, ToKernel},
    words::{HEADER_WORDS, window_words},
};
use crate::{
    Device, Error, Result,
    container::{
        Operand,
        span::{Span, shape},
        total::GroupCount,
    },
    team::{Teams, exec::SCRATCH_BYTES},
};
use gpu_layout_runtime::{
    launch::{Accesses, SmallVec, Words},
    mapping::Region,
    profile::{
        self,
        notes::{Argument, Records},
    },
};

/// No GPU has this much, so the CPU refuses it too.
const MAX_SHARED_BYTES: usize = 1 << 20;

/// What the arguments say about a launch whose threads cooperate.
#[derive(Default)]
pub(crate) struct TeamRequest<'a> {
    pub teams: Option<Teams>,
    /// The teams asked of a grid, and where to note how many there were.
    pub grid: Option<(Option<usize>, &'a mut usize)>,
    pub tile_bytes: usize,
    pub longest_chunk: usize,
}

/// The arguments of one launch, as far as they have been bound.
#[doc(hidden)]
pub struct Call<'a> {
    pub(crate) kernel: &'static str,
    /// The parameter being bound.
    pub(crate) parameter: &'static str,
    pub(crate) words: Words,
    pub(crate) accesses: Accesses<'a>,
    pub(crate) totals: SmallVec<[GroupCount<'a>; 4]>,
    /// The rounds that finish the totals which the kernel reads.
    pub(crate) rounds: usize,
    pub(crate) teams: TeamRequest<'a>,
    pub(crate) device: Option<(&'a Device, &'static str)>,
    pub(crate) extent: Option<([usize; 3], &'static str)>,
    /// The address of the length on the device that limits the launch, or 0.
    pub(crate) limit: usize,
    pub(crate) flat: bool,
    pub(crate) native: bool,
    /// Whether a zipped argument is stored at its struct's own offsets.
    pub(crate) zips_native: bool,
    /// The extents of all windows, the pitches of their rows, and a quarter of their spans, or-ed together.
    pub(crate) sizes: usize,
    /// The positions of the zipped arguments in their storage, or-ed together.
    pub(crate) offsets: usize,
    /// The arguments that are records, if a profile may want them.
    pub(crate) notes: Option<Vec<Argument>>,
}

impl<'a> Call<'a> {
    #[inline]
    pub fn new(kernel: &'static str) -> Self {
        Self {
            kernel,
            parameter: "",
            words: Words::from_elem(0, HEADER_WORDS),
            accesses: Accesses::new(),
            totals: SmallVec::new(),
            rounds: 0,
            teams: TeamRequest::default(),
            device: None,
            extent: None,
            limit: 0,
            flat: true,
            native: false,
            zips_native: false,
            sizes: 0,
            offsets: 0,
            notes: profile::is_wanted().then(Vec::new),
        }
    }

    #[inline]
    pub fn bind<P: 'a>(&mut self, parameter: &'static str, argument: impl ToKernel<P> + 'a) -> Result<()> {
        self.parameter = parameter;
        argument.to_kernel().bind(self)
    }

    fn on(&mut self, device: &'a Device) -> Result<()> {
        let (first, name) = *self.device.get_or_insert((device, self.parameter));
        first.expect_same(
            device,
            format_args!("`{name}` and `{}` of kernel `{}`", self.parameter, self.kernel),
        )
    }

    /// Passes records as a window.
    pub(crate) fn window(&mut self, Operand { span, limit, of }: Operand<'a>, write: bool) -> Result<usize> {
        self.on(span.buffer.device())?;
        self.accesses.push(span.access(write));
        let mut address = 0;
        if let Some(limit) = limit {
            self.on(limit.buffer.device())?;
            self.accesses.push(limit.access(false));
            address = limit.first_scalar::<u64>().expose_provenance();
        }
        if let Some(notes) = &mut self.notes {
            notes.push(Argument {
                name: self.parameter,
                word: self.words.len(),
                records: Records { of, mapping: span.window.mapping },
                container: span.buffer.records(),
                count: span.window.region.count(),
                is_own: false,
                is_writable: write,
            });
        }
        self.words.extend_from_slice(&window_words(&span.window, address));
        self.flat &= span.window.mapping.flat && address == 0;
        self.native |= span.window.mapping.native;
        let region @ Region { extent: [width, height, depth], pitch } = span.window.region;
        self.sizes |= width | height | depth | pitch[0] | (region.span() / 4);
        Ok(address)
    }

    /// Passes records of which each invocation takes the part at its own position within `extent`.
    pub(crate) fn zip(&mut self, operand: Operand<'a>, extent: [usize; 3], write: bool) -> Result<()> {
        let (kernel, parameter) = (self.kernel, self.parameter);
        let (expected, name) = *self.extent.get_or_insert((extent, parameter));
        if extent != expected {
            let (expected, found) = (shape(expected), shape(extent));
            return Err(Error::LengthMismatch(format!(
                "kernel `{kernel}`: `{name}` has {expected} records, but `{parameter}` has {found}"
            )));
        }
        self.offsets |= operand.span.window.mapping.first;
        self.zips_native |= operand.span.window.mapping.native;
        let limit = self.window(operand, write)?;
        if let Some(note) = self.notes.as_mut().and_then(|notes| notes.last_mut()) {
            note.is_own = extent == operand.span.window.region.extent;
        }
        match (limit, self.limit) {
            (0, _) => {}
            (limit, 0) => self.limit = limit,
            (limit, earlier) if limit == earlier => {}
            _ => {
                return Err(Error::LengthMismatch(format!(
                    "kernel `{kernel}`: its arguments are limited by different lengths"
                )));
            }
        }
        Ok(())
    }

    /// Passes the address of storage that the launch may write.
    pub(crate) fn storage(&mut self, span: Span<'a>) -> Result<()> {
        self.on(span.buffer.device())?;
        self.accesses.push(span.access(true));
        self.words.push(span.window.mapping.base.expose_provenance() as u64);
        Ok(())
    }

    /// Reserves shared memory for `len` records, and passes its offset in units of 16 bytes.
    pub(crate) fn shared_memory(&mut self, bytes: Option<usize>, len: usize) -> Result<()> {
        let Some(bytes) = bytes.filter(|&bytes| bytes <= MAX_SHARED_BYTES - self.teams.tile_bytes) else {
            let Self { kernel, parameter, .. } = self;
            let what =
                format!("the shared memory of kernel `{kernel}`, with {len} records in `{parameter}`,");
            return Err(Error::TooLarge { what, limit: MAX_SHARED_BYTES });
        };
        self.words.push((SCRATCH_BYTES + self.teams.tile_bytes) as u64 / 16);
        self.teams.tile_bytes += bytes;
        Ok(())
    }
}
