//! The transport over MPI.

use super::{
    Ranks, cores,
    transport::{Message, Transport},
};
use gpu_layout::{Error, Result};
use mpi::{
    Threading,
    datatype::{DynBuffer, DynBufferMut},
    environment, ffi,
    point_to_point::Status,
    topology::SimpleCommunicator,
    traits::{AsRaw, Communicator, CommunicatorCollectives, Equivalence, Root},
};
use std::{
    env,
    ffi::c_int,
    mem::{ManuallyDrop, MaybeUninit},
    ptr,
    time::{Duration, Instant},
};

/// MPI counts in 32 bits, so a longer message goes in pieces.
const PIECE_BYTES: usize = 1 << 30;

unsafe extern "C" {
    safe fn MPIX_Query_cuda_support() -> c_int;
}

struct Mpi {
    work: ManuallyDrop<SimpleCommunicator>,
    /// A communicator for `meet` alone, so that a meeting cannot be mistaken for another call.
    meeting: ManuallyDrop<SimpleCommunicator>,
}

impl Ranks {
    /// The ranks of a communicator, for a program that starts and ends MPI itself. Their messages stay apart from
    /// its own. Needs the feature `mpi`, and is a call that all of them make. Open MPI is CUDA-aware only if the
    /// GPU was opened before it started.
    pub fn from_communicator(communicator: &impl Communicator) -> Self {
        let (rank, node) = (communicator.rank(), communicator.split_shared(communicator.rank()));
        let [work, meeting] = [(); 2].map(|()| ManuallyDrop::new(communicator.duplicate()));
        let is_cuda_aware = MPIX_Query_cuda_support() != 0 && may_be_direct();
        let job = [rank, communicator.size()].map(|n| n as usize);
        let machine = (node.rank() as usize, (node.size() > 1).then(|| cores::threads_of_rank(&node)));
        Self::over(Some(Box::new(Mpi { work, meeting })), job, machine, is_cuda_aware)
    }
}

fn may_be_direct() -> bool {
    !env::var("GPU_LAYOUT_STAGE_MPI").is_ok_and(|value| value == "1")
}

/// Starts MPI, which ends when the second value is dropped.
pub(super) fn start() -> Result<(Ranks, impl Sized)> {
    // Open MPI leaves out its support for GPUs unless the thread has a context when it starts.
    let on_machine = ["OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"]
        .into_iter()
        .find_map(|name| env::var(name).ok()?.parse().ok());
    // It hangs if only some ranks of a machine have one, so a rank that the driver refuses ends the job. If there is
    // no GPU to use at all, whoever asks for one hears of it.
    if let Some(Err(Error::Driver { message, .. })) =
        on_machine.filter(|_| may_be_direct()).map(super::gpu_in_turn)
    {
        return Err(Error::NoGpu(format!(
            "{message}; to start MPI without opening a GPU, set GPU_LAYOUT_STAGE_MPI=1"
        )));
    }
    let (universe, _) = mpi::initialize_with_threading(Threading::Funneled).ok_or_else(|| {
        Error::Invalid("MPI has been started before; use `Ranks::from_communicator`".into())
    })?;
    Ok((Ranks::from_communicator(&universe.world()), universe))
}

impl Mpi {
    fn work(&self) -> &SimpleCommunicator {
        assert!(!environment::is_finalized(), "MPI has ended, so these ranks cannot be used");
        &self.work
    }
}

impl Transport for Mpi {
    fn all_gather(&self, bytes: &[MaybeUninit<u8>]) -> Vec<MaybeUninit<u8>> {
        let mut all = vec![MaybeUninit::new(0); bytes.len() * self.work().size() as usize];
        let count = |len: usize| len.try_into().expect("MPI counts in 32 bits");
        // SAFETY: each buffer is its slice, which outlives the call. MPI only copies the bytes.
        let (own, mut room) = unsafe {
            (
                DynBuffer::from_raw(bytes.as_ptr(), count(bytes.len()), u8::equivalent_datatype()),
                DynBufferMut::from_raw(all.as_mut_ptr(), count(all.len()), u8::equivalent_datatype()),
            )
        };
        self.work().all_gather_into(&own, &mut room);
        all
    }

    fn broadcast(&self, root: usize, bytes: &mut [u8]) {
        self.work().process_at_rank(root as i32).broadcast_into(bytes);
    }

    fn all_to_all(&self, counts: &[u64]) -> Vec<u64> {
        let mut received = vec![0; counts.len()];
        self.work().all_to_all_into(counts, &mut received[..]);
        received
    }

    // The safe calls take slices, which memory on a GPU must not be made into.
    unsafe fn exchange(&self, tag: usize, sends: &[Message], receives: &[Message]) -> bool {
        let (byte, work, tag) = (u8::equivalent_datatype(), self.work().as_raw(), tag as c_int);
        let mut requests = Vec::new();
        // SAFETY: the caller's promise. Every request is complete before this returns, and zeros are a status.
        unsafe {
            for (rank, start, bytes) in pieces(receives) {
                let mut request = ffi::RSMPI_REQUEST_NULL;
                ffi::MPI_Irecv(start, bytes, byte.as_raw(), rank, ffi::RSMPI_ANY_TAG, work, &mut request);
                requests.push(request);
            }
            for (rank, start, bytes) in pieces(sends) {
                let mut request = ffi::RSMPI_REQUEST_NULL;
                ffi::MPI_Isend(start, bytes, byte.as_raw(), rank, tag, work, &mut request);
                requests.push(request);
            }
            let mut statuses = vec![std::mem::zeroed(); requests.len()];
            let code =
                ffi::MPI_Waitall(requests.len() as c_int, requests.as_mut_ptr(), statuses.as_mut_ptr());
            if code != ffi::MPI_SUCCESS as c_int {
                // The program has asked MPI to return its errors, and a request may still be writing.
                self.abort();
            }
            let mut received = pieces(receives).zip(statuses.into_iter().map(Status::from_raw));
            received.all(|((_, _, bytes), status)| status.tag() == tag && status.count(byte) == bytes)
        }
    }

    fn meet(&self, patience: Duration) -> bool {
        let (mut barrier, start) = (self.meeting.immediate_barrier(), Instant::now());
        while let Err(pending) = barrier.test() {
            if start.elapsed() > patience {
                std::mem::forget(pending);
                return false;
            }
            std::thread::sleep(Duration::from_millis(1));
            barrier = pending;
        }
        true
    }

    fn abort(&self) -> ! {
        self.work().abort(1)
    }
}

fn pieces(messages: &[Message]) -> impl Iterator<Item = (c_int, *mut std::ffi::c_void, c_int)> {
    messages.iter().flat_map(|&Message { rank, address, bytes }| {
        (0..bytes).step_by(PIECE_BYTES).map(move |done| {
            let start = ptr::with_exposed_provenance_mut(address as usize + done);
            (rank as c_int, start, PIECE_BYTES.min(bytes - done) as c_int)
        })
    })
}

impl Drop for Mpi {
    fn drop(&mut self) {
        if !environment::is_finalized() {
            // SAFETY: the fields are not used again.
            unsafe {
                ManuallyDrop::drop(&mut self.work);
                ManuallyDrop::drop(&mut self.meeting);
            }
        }
    }
}
