//! A program that a launcher has started several times must not run as several jobs.

use gpu_layout_kernels::Ranks;
use std::{
    env,
    process::{Command, ExitCode, Output},
};

/// The other test runs this one as a program.
#[test]
fn rank() {
    let status = Ranks::main(|ranks| {
        assert_eq!(ranks.count(), 1);
        Ok::<_, gpu_layout::Error>(ExitCode::SUCCESS)
    });
    assert_eq!(status, ExitCode::SUCCESS);
}

/// Starts one process with the variables that each launcher sets.
#[test]
fn one_of_several_processes_that_are_not_joined_is_refused() {
    let sbatch = "SLURM_JOB_ID=7 SLURM_NTASKS=4 SLURM_PROCID=0";
    let refused = [
        "SLURM_NTASKS=4".into(),
        "PMI_SIZE=4".into(),
        "OMPI_COMM_WORLD_SIZE=4".into(),
        "MV2_COMM_WORLD_SIZE=4".into(),
        "PALS_RANKID=3".into(),
        format!("{sbatch} SLURM_STEP_ID=0"),
        format!("{sbatch} SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4"),
    ];
    let admitted = [
        sbatch.into(),
        format!("{sbatch} SLURM_STEP_ID=4294967290"),
        format!("{sbatch} SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1"),
        format!("{sbatch} SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 OMPI_COMM_WORLD_SIZE=1"),
        "PMI_SIZE=1 PMI_RANK=0".into(),
    ];
    // Open MPI acts on Slurm's variables itself, and looks for the rest of Slurm.
    let applies = |variables: &&String| cfg!(not(feature = "mpi")) || !variables.contains("SLURM");
    for variables in refused.iter().chain(&admitted).filter(applies) {
        let mut command = Command::new(env::current_exe().unwrap());
        command
            .args(["--exact", "rank", "--nocapture"])
            .envs(variables.split(' ').filter_map(|pair| pair.split_once('=')));
        let Output { status, stderr, .. } = command.output().unwrap();
        let (log, is_refused) = (String::from_utf8_lossy(&stderr), refused.contains(variables));
        assert_eq!(
            (!status.success(), log.contains("on its own")),
            (is_refused, is_refused),
            "{variables}: {log}"
        );
    }
}
