//! Says what this machine lacks for running kernels on a GPU, and how to get it.

use gpu_layout::{Error, prelude::*};
use std::{env, process::ExitCode};

const GET_A_DRIVER: &str = "install NVIDIA's driver, version 525 or later, from your distribution or from nvidia.com/drivers, and \
    restart. In a container, pass the GPU in, as with `docker run --gpus all`. No CUDA toolkit is needed";

const GET_A_CARD: &str = "kernels need an NVIDIA card of compute capability 7.5 or later. If `nvidia-smi` lists one, check \
    CUDA_VISIBLE_DEVICES, and on a cluster ask the scheduler for a GPU";

/// What was checked, and either what was found or what is wrong.
type Finding = (&'static str, Result<String, String>);

fn main() -> ExitCode {
    let findings = [check_the_compiler(), check_the_gpus()].concat();
    for (what, finding) in &findings {
        match finding {
            Ok(found) => println!("ok       {what}: {found}"),
            Err(cure) => println!("MISSING  {what}: {cure}."),
        }
    }
    if findings.iter().all(|(_, finding)| finding.is_ok()) {
        println!("This machine is ready.");
        return ExitCode::SUCCESS;
    }
    println!("Whatever is missing, kernels still run on `Device::cpu()`.");
    ExitCode::FAILURE
}

fn check_the_compiler() -> Vec<Finding> {
    let or = |problem: Option<String>, fine: &str| problem.map_or(Ok(fine.into()), Err);
    match gpu_layout_build::__problems(&env::var("RUSTC").unwrap_or("rustc".into())) {
        Ok([version, sources]) => vec![
            ("compiler", or(version, "its version is supported")),
            ("rust-src", or(sources, "it is installed")),
        ],
        Err(error) => vec![("compiler", Err(format!("{error}; install Rust from rustup.rs")))],
    }
}

fn check_the_gpus() -> Vec<Finding> {
    let driver = ("driver", Ok("it supports CUDA 12 or later".into()));
    match (Device::gpu_count(), Device::gpu(0)) {
        (Err(error), _) => vec![("driver", Err(format!("{error}; {GET_A_DRIVER}")))],
        (Ok(0), Err(Error::NoGpu(cause))) if cause.contains("not installed") => {
            vec![
                ("driver", Err(GET_A_DRIVER.into())),
                ("card", Err(format!("none can be seen without the driver; {GET_A_CARD}"))),
            ]
        }
        (Ok(0), _) => vec![driver, ("card", Err(format!("the driver finds none; {GET_A_CARD}")))],
        (Ok(count), _) => {
            [driver].into_iter().chain((0..count).map(|ordinal| ("card", try_a_kernel(ordinal)))).collect()
        }
    }
}

fn try_a_kernel(ordinal: usize) -> Result<String, String> {
    let run = || {
        let mut numbers: GpuVec<u32> = GpuVec::from_slice(&Device::gpu(ordinal)?, &[21])?;
        doctor::double(&mut numbers)?;
        Ok::<_, Error>((numbers.device().clone(), numbers.get(0)?))
    };
    match run() {
        Ok((device, 42)) => Ok(format!("{device} has run a kernel")),
        Ok((device, wrong)) => {
            Err(format!("{device} has doubled 21 to {wrong}; try another version of the driver"))
        }
        Err(error) => Err(format!("GPU {ordinal} cannot run a kernel: {error}")),
    }
}
