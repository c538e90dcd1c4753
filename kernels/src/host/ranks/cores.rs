//! Divides a machine's cores among its ranks.

use mpi::traits::CommunicatorCollectives;

/// The most cores that the system's `cpu_set_t` describes.
const MAX_CORES: usize = 1024;

/// The threads that this process may use, divided by the mean number of ranks that may run on each of its cores. So
/// ranks that the launcher has bound to cores of their own keep them all. All ranks of `machine` make this call.
pub(super) fn threads_of_rank(machine: &impl CommunicatorCollectives) -> usize {
    let own = allowed_cores().unwrap_or([1; MAX_CORES]);
    let mut all = vec![0_u8; MAX_CORES * machine.size() as usize];
    machine.all_gather_into(&own[..], &mut all[..]);
    let in_common = |other: &[u8]| own.iter().zip(other).filter(|&(own, other)| own & other != 0).count();
    let claims: usize = all.chunks(MAX_CORES).map(in_common).sum();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    (threads * in_common(&own) / claims).max(1)
}

/// 1 for each core that this thread may run on, where the system tells. There is at least one.
#[cfg(target_os = "linux")]
fn allowed_cores() -> Option<[u8; MAX_CORES]> {
    // SAFETY: zeros are an empty set, the call is told the set's size, and the set has a bit for each of the cores.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        (libc::sched_getaffinity(0, size_of_val(&set), &mut set) == 0)
            .then(|| std::array::from_fn(|core| libc::CPU_ISSET(core, &set).into()))
    }
}

#[cfg(not(target_os = "linux"))]
fn allowed_cores() -> Option<[u8; MAX_CORES]> {
    None
}
