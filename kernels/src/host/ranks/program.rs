//! Starts a job, and ends all of it when one rank fails.

use super::Ranks;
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
    if std::env::var_os("OMPI_COMM_WORLD_SIZE").is_some_and(|count| count != "1") {
        return Err(Error::Invalid(
            "this program cannot run on several ranks; build it with the feature `mpi`".into(),
        ));
    }
    Ok((Ranks::alone(), ()))
}

impl Ranks {
    /// The body of a program's `main`: starts MPI, calls `work`, and ends MPI.
    ///
    /// An error or a panic on one rank ends them all, with a failure. If they all return, rank 0 prints the first
    /// error. Otherwise the rank that has it prints it after 3 seconds, and aborts the job.
    pub fn main<T: Termination, E: From<Error> + Display>(
        work: impl FnOnce(&Self) -> Result<T, E>,
    ) -> ExitCode {
        let report = |error: &dyn Display| eprintln!("error: {error:#}");
        let Ok((ranks, _running)) = start().inspect_err(|error| report(error)) else {
            return ExitCode::FAILURE;
        };
        let link = ranks.0.link.as_ref().filter(|_| ranks.count() > 1);
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&ranks)))
            .unwrap_or_else(|panic| link.map_or_else(|| resume_unwind(panic), |link| link.abort()));
        match (link, &outcome) {
            (Some(link), Err(error)) if !link.meet(PATIENCE) => {
                report(&Error::Rank { rank: ranks.rank(), message: format!("{error:#}") });
                link.abort()
            }
            (Some(link), Ok(_)) => _ = link.meet(Duration::MAX),
            _ => {}
        }
        match ranks.agree(outcome) {
            Ok(result) => result.report(),
            Err(error) => {
                if ranks.rank() == 0 {
                    report(&error);
                }
                ExitCode::FAILURE
            }
        }
    }
}
