//! The processes of one job, and the records that pass between them.

pub mod bricks;
#[cfg(feature = "mpi")]
mod cores;
pub mod halo;
mod launcher;
mod migration;
#[cfg(feature = "mpi")]
mod mpi;
mod program;
mod route;
mod transport;

use gpu_layout::{
    Device, Error, Result,
    accumulate::{Number, Operator},
    memory::{Pinned, Pool},
};
use std::{
    any::TypeId,
    cell::{Cell, RefCell},
    fmt,
    rc::Rc,
    sync::Arc,
};
use transport::Transport;

/// The processes (*ranks*) that `mpirun` has started, as one of them sees them. Without the feature `mpi` there is only
/// one, and the same program runs.
///
/// ```
/// use gpu_layout::{accumulate::Add, prelude::*};
/// use gpu_layout_kernels::Ranks;
///
/// fn main() -> std::process::ExitCode {
///     Ranks::main(|ranks| {
///         let mut numbers: GpuVec<u32> = GpuVec::from_slice(&ranks.best()?, &[1, 2, 3])?;
///         let owners: GpuVec<u32> = GpuVec::filled(numbers.device(), 3, 0)?;
///         ranks.migrate(&mut numbers, &owners)?; // all go to rank 0
///         assert_eq!(ranks.reduce(numbers.len(), Add), 3 * ranks.count());
///         Ok::<(), gpu_layout::Error>(())
///     })
/// }
/// ```
///
/// All ranks must make the calls that communicate, here and of [`Halo`](crate::Halo) and
/// [`Bricks`](crate::Bricks), in the same order. Those wait for the device. Records are packed on it, and travel
/// through pinned memory, or straight from its own if MPI is CUDA-aware. Set `GPU_LAYOUT_STAGE_MPI=1` to use pinned
/// memory even then.
#[derive(Clone)]
#[doc(alias("MPI_Comm", "communicator", "Distributor"))]
pub struct Ranks(Rc<Shared>);

struct Shared {
    /// `None` for a process on its own.
    transport: Option<Box<dyn Transport>>,
    /// This rank and their number.
    job: [usize; 2],
    rank_on_machine: usize,
    /// This rank's share of the CPU; `None` if it has the machine to itself.
    threads: Option<usize>,
    is_cuda_aware: bool,
    /// The pools for messages. MPI registers the memory that it meets, so that is kept.
    pinned: Arc<Pool<Pinned>>,
    direct: Arc<Pool>,
    /// The types of records that all ranks have agreed on, with their stored sizes. A message's tag is a place in this list.
    types: RefCell<Vec<(TypeId, usize)>>,
    traffic: Cell<Traffic>,
}

/// Counts what one rank has sent to others. [`Ranks::traffic`] returns it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The number of messages. A call sends one to each rank that it has anything for.
    pub messages: u64,
    /// The bytes in all the messages.
    pub bytes: u64,
}

impl Ranks {
    /// Makes a job of this process alone, whether or not there are others.
    pub fn alone() -> Self {
        Self::over(None, [0, 1], (0, None), false)
    }

    fn over(
        transport: Option<Box<dyn Transport>>,
        job: [usize; 2],
        (rank_on_machine, threads): (usize, Option<usize>),
        is_cuda_aware: bool,
    ) -> Self {
        let (pinned, direct, types, traffic) = Default::default();
        Self(Rc::new(Shared {
            transport,
            job,
            rank_on_machine,
            threads,
            is_cuda_aware,
            pinned,
            direct,
            types,
            traffic,
        }))
    }

    /// Returns the number of this process, from 0.
    pub fn rank(&self) -> usize {
        self.0.job[0]
    }

    /// Returns how many processes there are.
    pub fn count(&self) -> usize {
        self.0.job[1]
    }

    /// Returns whether records on a GPU travel without passing through the host's memory.
    pub fn is_cuda_aware(&self) -> bool {
        self.0.is_cuda_aware
    }

    /// Returns what this rank has sent so far.
    pub fn traffic(&self) -> Traffic {
        self.0.traffic.get()
    }

    /// Opens this rank's [`gpu`](Self::gpu), or its [`cpu`](Self::cpu) if the machine has none.
    pub fn best(&self) -> Result<Device> {
        if Device::gpu_count()? == 0 { self.cpu() } else { self.gpu() }
    }

    /// Opens this rank's GPU. The ranks of a machine take its GPUs in turn, and share them if there are too few.
    pub fn gpu(&self) -> Result<Device> {
        gpu_in_turn(self.0.rank_on_machine)
    }

    /// Opens the CPU, with this rank's share of the threads. Ranks that the launcher has bound to cores of their own use all
    /// of those, and ranks that may run on the same cores divide them.
    pub fn cpu(&self) -> Result<Device> {
        self.0.threads.map_or_else(|| Ok(Device::cpu()), Device::cpu_with_threads)
    }

    /// Returns every rank's `value`, in the order of the ranks.
    #[doc(alias = "MPI_Allgather")]
    pub fn all_gather<T: Number>(&self, value: T) -> Vec<T> {
        let Some(transport) = self.0.transport.as_ref().filter(|_| size_of::<T>() != 0) else {
            return vec![value; self.count()];
        };
        // SAFETY: the bytes may be padding, and are not taken to be more. Whatever bits the numbers have, they are a value.
        unsafe {
            let all =
                transport.all_gather(std::slice::from_raw_parts((&raw const value).cast(), size_of::<T>()));
            all.chunks_exact(size_of::<T>())
                .map(|bytes| bytes.as_ptr().cast::<T>().read_unaligned())
                .collect()
        }
    }

    /// Combines the values of the ranks in their order, so that all get the same bits on every run.
    #[doc(alias = "MPI_Allreduce")]
    pub fn reduce<T: Number, Op: Operator<T>>(&self, value: T, _: Op) -> T {
        self.all_gather(value).into_iter().reduce(Op::combine).unwrap_or(value)
    }

    /// Fails on every rank if `outcome` is an error on any. Those without one get [`Error::Rank`].
    pub fn agree<T, E: From<Error> + fmt::Display>(&self, outcome: Result<T, E>) -> Result<T, E> {
        match self.first_failure(outcome.as_ref().err().map(|error| error as &dyn fmt::Display)) {
            Some(error) => outcome.and(Err(error.into())),
            None => outcome,
        }
    }

    /// Returns the error of the lowest rank that has one. Without MPI there is nobody to ask.
    fn first_failure(&self, own: Option<&dyn fmt::Display>) -> Option<Error> {
        let transport = self.0.transport.as_ref()?;
        let mut text = own.map(|error| format!("{error:#}").into_bytes());
        let lengths = self.all_gather(text.as_ref().map_or(-1, |text| text.len() as i64));
        let rank = lengths.iter().position(|&len| len >= 0)?;
        let text = text.get_or_insert_default();
        text.resize(lengths[rank] as usize, 0);
        transport.broadcast(rank, text);
        Some(Error::Rank { rank, message: String::from_utf8_lossy(text).into_owned() })
    }
}

fn gpu_in_turn(rank_on_machine: usize) -> Result<Device> {
    Device::gpu(rank_on_machine % Device::gpu_count()?.max(1))
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {}", self.rank(), self.count())
    }
}
