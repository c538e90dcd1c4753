//! Timing, the CUDA C++ twins, and the table. `twins/timing.cuh` times in the same way.

use anyhow::{Context, Result, ensure};
use gpu_layout::{
    Device,
    memory::{MemoryResource, StreamOrdered},
};
use std::{cell::OnceCell, fs, path::PathBuf, process::Command, time::Instant};
use tempfile::TempDir;

const WARM_UPS: usize = 3;

/// How often each piece of work runs, warm-ups included. A figure is the median of the rest.
pub const RUNS: usize = WARM_UPS + 21;

const SOURCES: [(&str, &str); 5] = [
    ("main.cu", include_str!("../twins/main.cu")),
    ("algorithms.cuh", include_str!("../twins/algorithms.cuh")),
    ("mpm.cuh", include_str!("../twins/mpm.cuh")),
    ("tree.cuh", include_str!("../twins/tree.cuh")),
    ("timing.cuh", include_str!("../twins/timing.cuh")),
];

pub struct Bench {
    pub device: Device,
    /// If there are any, only the drafts whose names contain one of these are run.
    pub rows: Vec<String>,
    twins: OnceCell<PathBuf>,
    folder: TempDir,
}

impl Bench {
    /// Unless it is given the twins' program, it builds that when a group first needs it.
    pub fn new(device: Device, twins: Option<PathBuf>) -> Result<Self> {
        let twins = twins.map_or_else(OnceCell::new, OnceCell::from);
        Ok(Self { device, rows: Vec::new(), twins, folder: TempDir::new()? })
    }

    fn twins_program(&self) -> Result<&PathBuf> {
        if let Some(program) = self.twins.get() {
            return Ok(program);
        }
        SOURCES.iter().try_for_each(|(name, text)| fs::write(self.folder.path().join(name), text))?;
        let status = Command::new("nvcc")
            .args(["-O3", "-std=c++17", "-arch=native", "main.cu", "-o", "twins"])
            .current_dir(&self.folder)
            .status()
            .context("the twins need `nvcc` on the PATH")?;
        ensure!(status.success(), "nvcc could not build the twins");
        Ok(self.twins.get_or_init(|| self.folder.path().join("twins")))
    }

    /// The numbers that one of the twins' groups prints: the milliseconds of each measurement, and any results to compare.
    pub fn twins<const N: usize>(&self, group: &str) -> Result<[f64; N]> {
        StreamOrdered.release(&self.device.stream());
        let output = Command::new(self.twins_program()?).arg(group).output()?;
        ensure!(
            output.status.success(),
            "twin `{group}` failed: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let times =
            String::from_utf8(output.stdout)?.lines().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        times.try_into().ok().context("a twin printed another number of times")
    }

    /// The device's milliseconds between events around `work`.
    pub fn on_device(&self, mut work: impl FnMut() -> gpu_layout::Result<()>) -> Result<f64> {
        let stream = self.device.stream();
        median(|| {
            let start = stream.record()?;
            work()?;
            Ok(stream.record()?.duration_since(&start)?.as_secs_f64() * 1e3)
        })
    }

    /// Times work on the device that changes its input, which `reset` restores outside the timing.
    pub fn on_fresh<S>(
        &self,
        state: &mut S,
        reset: impl Fn(&mut S) -> gpu_layout::Result<()>,
        work: impl Fn(&mut S) -> gpu_layout::Result<()>,
    ) -> Result<f64> {
        let stream = self.device.stream();
        median(|| {
            reset(state)?;
            let start = stream.record()?;
            work(state)?;
            Ok(stream.record()?.duration_since(&start)?.as_secs_f64() * 1e3)
        })
    }

    /// The host's milliseconds for each of many calls, which does not include waiting for the device.
    pub fn per_call(&self, calls: usize, mut work: impl FnMut() -> gpu_layout::Result<()>) -> Result<f64> {
        median(|| {
            let time = elapsed(|| (0..calls).try_for_each(|_| work()))?;
            self.device.synchronize()?;
            Ok(time / calls as f64)
        })
    }
}

/// The host's milliseconds for one call.
pub fn elapsed(work: impl FnOnce() -> gpu_layout::Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

pub fn median(mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    Ok(middle((0..RUNS).map(|_| measure()).collect::<Result<_>>()?))
}

/// The median of `RUNS` times, without the warm-ups.
pub fn middle(mut times: Vec<f64>) -> f64 {
    let timed = &mut times[WARM_UPS..];
    timed.sort_by(f64::total_cmp);
    timed[timed.len() / 2]
}

/// The medians of two measurements that take turns, so that both meet the same noise.
pub fn take_turns(
    mut ours: impl FnMut() -> Result<f64>,
    mut peer: impl FnMut() -> Result<f64>,
) -> Result<[f64; 2]> {
    let times: (Vec<_>, Vec<_>) = (0..RUNS).map(|_| Ok((ours()?, peer()?))).collect::<Result<_>>()?;
    Ok([middle(times.0), middle(times.1)])
}

/// The host's milliseconds for our work and for a hand-written peer, which take turns.
pub fn race(mut ours: impl FnMut() -> gpu_layout::Result<()>, mut peer: impl FnMut()) -> Result<[f64; 2]> {
    let mut peer = || {
        peer();
        Ok(())
    };
    take_turns(|| elapsed(&mut ours), || elapsed(&mut peer))
}

/// Runs `work` compiled for the widest vectors that this processor has.
pub fn vectorised(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f")]
        fn avx512(work: impl FnOnce()) {
            work();
        }
        #[target_feature(enable = "avx2")]
        fn avx2(work: impl FnOnce()) {
            work();
        }
        if is_x86_feature_detected!("avx512f") {
            // SAFETY: the processor has the feature.
            return unsafe { avx512(work) };
        } else if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has the feature.
            return unsafe { avx2(work) };
        }
    }
    work();
}

/// Number `i` of a sequence that is uniform from 0 to 1. `twins/timing.cuh` has the same.
pub fn random_unit(i: usize) -> f32 {
    let mut z = (i as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    ((z ^ z >> 31) >> 40) as f32 / 16_777_216.0
}

/// Indices to check: both ends, and a spread between them.
pub fn samples(len: usize) -> impl Iterator<Item = usize> {
    (0..len).step_by((len / 211) | 1).chain([len - 1])
}

pub fn heading(device: &Device) {
    println!("\n{device}\n{:44} {:>11} {:>11} {:>7}", "benchmark", "ours, ms", "peer, ms", "ratio");
}

/// The ratio is our speed over the peer's.
pub fn report(name: &str, ours: f64, peer: f64) {
    println!("{name:44} {ours:11.5} {peer:11.5} {:7.3}", peer / ours);
}
