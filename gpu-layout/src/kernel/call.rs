//! Gathers a launch's arguments, checks them against each other, and picks the grid.

use super::{
    Kernel,
    argument::Argument,
    cpu,
    param::Param,
    registry,
    signature::{ACCUMULATES, GATHERS, GRID, Signature, TEAM},
    words::{HEADER_WORDS, window_words},
};
use crate::{
    Device, Error, Result,
    accumulate::{LANES, MAX_GROUPS, group_len},
    container::{Operand, span::shape, total::GroupCount},
    team::launch::Plan,
};
use gpu_layout_runtime::{
    image::{Fingerprint, Image, Variant},
    launch::{Accesses, CpuEntry, CpuWork, GpuWork, Launch, SmallVec, Words},
};

/// Fewer records than this do not fill a GPU once threads take several each.
const WORTH_BATCHING: usize = 1 << 20;

/// The fewest records that are worth another CPU thread, when a kernel streams and when it gathers.
const GRAINS: (usize, usize) = (16_384, 256);

const MAX_GRID_HEIGHT: usize = 65_535;

/// The blocks that cover some records with one thread each, for a kernel launched by other means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchShape {
    /// The number of blocks.
    pub blocks: usize,
    /// The threads in each.
    pub threads: usize,
}

#[doc(hidden)]
pub struct Call<'a> {
    pub(crate) kernel: &'static str,
    /// The parameter being bound.
    pub(crate) parameter: &'static str,
    pub(crate) words: Words,
    pub(crate) accesses: Accesses<'a>,
    pub(crate) totals: SmallVec<[GroupCount<'a>; 4]>,
    pub(crate) teams: Plan<'a>,
    device: Option<(&'a Device, &'static str)>,
    extent: Option<([usize; 3], &'static str)>,
    /// The address of the length on the device that limits the launch, or 0.
    limit: usize,
    flat: bool,
    native: bool,
    /// The positions of the zipped arguments in their storage, or-ed together.
    offsets: usize,
}

impl<'a> Call<'a> {
    #[inline]
    #[allow(clippy::new_without_default)]
    pub fn new<K: Kernel>() -> Self {
        Self {
            kernel: K::NAME,
            parameter: "",
            words: Words::from_elem(0, HEADER_WORDS),
            accesses: Accesses::new(),
            totals: SmallVec::new(),
            teams: Plan::default(),
            device: None,
            extent: None,
            limit: 0,
            flat: true,
            native: false,
            offsets: 0,
        }
    }

    #[inline]
    pub fn bind<P>(&mut self, parameter: &'static str, argument: impl Argument<P> + 'a) -> Result<()> {
        self.parameter = parameter;
        argument.bind(self)
    }

    pub(crate) fn on(&mut self, device: &'a Device) -> Result<()> {
        let (first, name) = *self.device.get_or_insert((device, self.parameter));
        first.expect_same(
            device,
            format_args!("`{name}` and `{}` of kernel `{}`", self.parameter, self.kernel),
        )
    }

    /// Passes records as a window.
    pub(crate) fn window(&mut self, Operand { span, limit }: Operand<'a>, write: bool) -> Result<usize> {
        self.on(span.buffer.device())?;
        self.accesses.push(span.access(write));
        let mut address = 0;
        if let Some(limit) = limit {
            self.on(limit.buffer.device())?;
            self.accesses.push(limit.access(false));
            address = limit.first_scalar::<u64>().expose_provenance();
        }
        self.words.extend_from_slice(&window_words(&span.window, address));
        self.flat &= span.window.mapping.flat && address == 0;
        self.native |= span.window.mapping.native;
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
        match (self.window(operand, write)?, self.limit) {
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

    /// # Safety
    ///
    /// Each of `K`'s parameters must have been bound, in order.
    #[inline]
    pub unsafe fn launch<K: Kernel>(&mut self) -> Result<()> {
        let signature = const {
            let () = K::CHECK;
            K::Params::SIGNATURE
        };
        // SAFETY: the caller's promise.
        unsafe { self.submit(signature, K::BLOCK, registry::image::<K>(), cpu::entry_points::<K>()) }
    }

    unsafe fn submit(
        &mut self,
        signature: Signature,
        block: usize,
        image: &'static Image,
        run: [CpuEntry; 2],
    ) -> Result<()> {
        let Some((device, _)) = self.device else {
            return Err(Error::Invalid(format!(
                "kernel `{}` has no container to say where it runs",
                self.kernel
            )));
        };
        let extent = self.extent.map_or([0, 1, 1], |(extent, _)| extent);
        let ([width, height, depth], count) = (extent, extent.iter().product::<usize>());
        let rank = if depth != 1 {
            3
        } else if height != 1 {
            2
        } else {
            1
        };
        if signature.rank == 2 && rank == 3 {
            return Err(Error::LengthMismatch(format!(
                "kernel `{}` has a 2-D index, and was given a 3-D array",
                self.kernel
            )));
        }
        let flat = self.flat && rank <= signature.rank;
        let mut gpu = GpuWork {
            image,
            variant: if flat { Variant::Columns } else { Variant::General },
            fingerprint: Fingerprint { packed: signature.fingerprint(block), native: signature.native_hash },
            native: self.native,
            grid: [1; 3],
            block: [block, 1],
            shared_bytes: 0,
            cooperative: false,
        };
        let grain = if signature.has(GATHERS) { GRAINS.1 } else { GRAINS.0 };
        let mut cpu = CpuWork { run: run[usize::from(flat)], tasks: count, grain };
        let (stream, mut domain) = (device.stream(), extent);

        if signature.has(TEAM | GRID) {
            domain = self.teams.arrange(self.kernel, &stream, &mut gpu, &mut cpu)?;
        } else if signature.has(ACCUMULATES) {
            // Enough groups for any shorter length too, since the true one may be on the device.
            let groups = count.div_ceil(LANES).min(MAX_GROUPS);
            gpu.grid[0] = (groups * LANES).div_ceil(block);
            (cpu.tasks, cpu.grain) = (groups, grain.div_ceil(group_len(count, MAX_GROUPS)));
            self.totals.iter_mut().for_each(|total| total.set(groups));
        } else {
            let aligned = signature.rank > 1 || self.offsets.is_multiple_of(signature.batch());
            let batched = flat && aligned && count >= WORTH_BATCHING && image.has(Variant::Batched);
            let batch = if batched { signature.batch() } else { 1 };
            gpu.variant = if batched { Variant::Batched } else { gpu.variant };
            if flat && signature.rank == 1 {
                gpu.grid[0] = width.div_ceil(block * batch);
            } else {
                // Narrow arrays get blocks of several rows.
                let columns = if width < block / 2 { width.next_power_of_two() } else { block };
                gpu.block = [columns, block / columns];
                let bands = height.div_ceil(gpu.block[1] * batch) * depth;
                gpu.grid =
                    [width.div_ceil(columns), bands.min(MAX_GRID_HEIGHT), bands.div_ceil(MAX_GRID_HEIGHT)];
            }
        }

        let header = [domain[0], domain[1], domain[2], self.limit, gpu.shared_bytes];
        self.words[1..HEADER_WORDS].copy_from_slice(&header.map(|word| word as u64));
        assert_eq!(
            self.words.len(),
            HEADER_WORDS + signature.words,
            "each argument writes the words of its parameter"
        );
        // SAFETY: the words match the parameters, and each argument's borrow is behind its access.
        let queued = unsafe {
            Launch { words: std::mem::take(&mut self.words), gpu, cpu }.submit(&stream, &self.accesses)
        };
        queued.inspect_err(|_| self.totals.iter_mut().for_each(GroupCount::restore))
    }
}
