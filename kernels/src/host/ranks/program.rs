//! Starts a job, and ends all of it when one rank fails.

use super::{Ranks, launcher};
use gpu_layout::Error;
use std::{
    fmt::Display,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    process::{ExitCode, Termination},
    time::Duration,
};

#[cfg(feature = "mpi")]
use super::mpi::start;

/// How long a rank that has failed waits for the others to end too, so that an error of all is printed once.
const PATIENCE: Duration = Duration::from_secs(3);

#[cfg(not(feature = "mpi"))]
fn start() -> gpu_layout::Result<(Ranks, ())> {
    Ok((Ranks::alone(), ()))
}

/// Starts the job, unless that leaves this process on its own beside copies of itself.
fn join() -> gpu_layout::Result<(Ranks, impl Sized)> {
    let started = start()?;
    if started.0.count() == 1 {
        launcher::expect_no_siblings()?;
    }
    Ok(started)
}

impl Ranks {
    /// Starts MPI, calls `work`, and ends MPI. Make it the body of a program's `main`.
    ///
    /// An error, a failing status or a panic on one rank ends them all. If they all return, rank 0 prints the first
    /// error. Otherwise the rank that has it prints it after 3 seconds, and aborts the job.
    ///
    /// If `mpirun` or `srun` has started several processes that cannot reach each other, as in a build without the
    /// feature `mpi`, they fail without calling `work`.
    pub fn main<T: Termination, E: From<Error> + Display>(
        work: impl FnOnce(&Self) -> Result<T, E>,
    ) -> ExitCode {
        let report = |error: &dyn Display| eprintln!("error: {error:#}");
        let Ok((ranks, _running)) = join().inspect_err(|error| report(error)) else {
            return ExitCode::FAILURE;
        };
        let transport = ranks.0.transport.as_ref().filter(|_| ranks.count() > 1);
        let outcome =
            catch_unwind(AssertUnwindSafe(|| work(&ranks).map(T::report))).unwrap_or_else(|panic| {
                transport.map_or_else(|| resume_unwind(panic), |transport| transport.abort())
            });
        let patience =
            if matches!(outcome, Ok(code) if code == ExitCode::SUCCESS) { Duration::MAX } else { PATIENCE };
        if let Some(transport) = transport.filter(|transport| !transport.meet(patience)) {
            let message =
                outcome.map_or_else(|error| format!("{error:#}"), |_| "it has ended with a failure".into());
            report(&Error::Rank { rank: ranks.rank(), message });
            transport.abort();
        }
        match ranks.agree(outcome) {
            Ok(code) => code,
            Err(error) => {
                if ranks.rank() == 0 {
                    report(&error);
                }
                ExitCode::FAILURE
            }
        }
    }
}
