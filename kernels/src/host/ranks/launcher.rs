//! Tells from the environment whether this process is one of several that a launcher has started.

use gpu_layout::{Error, Result};

/// Where launchers put the number of processes. The first that is set decides, since `mpirun` may run inside a job
/// of Slurm.
const COUNTS: [&str; 4] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"];

/// Launchers that give no count still number the processes, from 0.
const RANKS: [&str; 4] = ["PMIX_RANK", "PMI_RANK", "PALS_RANKID", "ALPS_APP_PE"];

/// Slurm's step numbers from here on mean a batch script or an interactive shell, and not a launch by `srun`.
const FIRST_SPECIAL_STEP: u64 = 0xffff_fff0;

/// Fails if a process that finds itself the only rank has siblings, as all would write the same files.
pub(super) fn expect_no_siblings() -> Result<()> {
    let Some((name, alone)) = sign_of_siblings() else { return Ok(()) };
    let cause = if cfg!(feature = "mpi") {
        "MPI has not joined the processes that were started; use the `mpirun` of the MPI that this program was built \
         with, or `srun --mpi=pmix`"
    } else {
        "this program cannot run on several ranks; build it with the feature `mpi`"
    };
    Err(Error::Invalid(format!(
        "{cause}; or, if each process is meant to run on its own, set {name}={alone}"
    )))
}

/// The variable that shows other processes, and the value that it has for a process on its own.
fn sign_of_siblings() -> Option<(&'static str, u64)> {
    let tasks = (!is_slurm_script()).then_some("SLURM_NTASKS");
    match COUNTS.into_iter().chain(tasks).find_map(|name| Some((name, number(name)?))) {
        Some((name, count)) => (count > 1).then_some((name, 1)),
        None => RANKS.into_iter().find(|name| number(name) > Some(0)).map(|name| (name, 0)),
    }
}

/// In the script of `sbatch` or the shell of `salloc`, `SLURM_NTASKS` counts the tasks that have only been reserved.
fn is_slurm_script() -> bool {
    number("SLURM_JOB_ID").is_some()
        && number("SLURM_STEP_ID").is_none_or(|step| step >= FIRST_SPECIAL_STEP)
        && number("SLURM_PROCID").is_none_or(|task| task == 0)
}

fn number(name: &str) -> Option<u64> {
    std::env::var(name).ok()?.parse().ok()
}
