//! Runs the generated kernels on the CPU and the GPU, and reports where their results differ.

mod inputs;
mod random;

pub use inputs::Input;

use bits::{INPUTS, STATEMENTS, Words, join, split};
use gpu_layout::{Result, prelude::*};
use inputs::Inputs;
use random::Random;
use std::{
    env,
    process::ExitCode,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

/// The bits of the result of each statement.
type Results = [u128; STATEMENTS];

/// A generated kernel.
pub struct Case {
    pub number: usize,
    pub inputs: [Input; INPUTS],
    pub source: &'static str,
    /// Takes the numbers of the rows, which must all differ, and the words of the rows.
    pub launch: fn(&GpuVec<u32>, &mut GpuVec<u64>) -> Result<()>,
}

/// What came of a kernel that ran.
struct Outcome {
    /// The statements whose result depends on the inputs. The others test little.
    varying: usize,
    mismatch: Option<String>,
}

/// Runs the kernels whose numbers are on the command line, or else all of them.
pub fn run(seed: u64, parts: &[&[Case]]) -> ExitCode {
    let result = select(parts).and_then(|cases| {
        let required = env::var("GPU_LAYOUT_REQUIRE_GPU").is_ok_and(|value| value == "1");
        let gpu = (required || Device::gpu_count() != Ok(0)).then(|| Device::gpu(0)).transpose();
        let gpu = gpu.map_err(|error| format!("nothing was compared, since no GPU can be used: {error}"))?;
        Ok(summarise(seed, gpu.as_ref(), &check_all(seed, &cases, gpu.is_some())))
    });
    result.unwrap_or_else(|message| {
        eprintln!("error: {message}");
        ExitCode::FAILURE
    })
}

fn select<'a>(parts: &[&'a [Case]]) -> Result<Vec<&'a Case>, String> {
    let all = Vec::from_iter(parts.iter().copied().flatten());
    let find = |argument: String| {
        let case = all.iter().find(|case| argument.parse() == Ok(case.number));
        case.copied()
            .ok_or(format!("`{argument}` is not the number of a kernel, from 0 to {}", all.len() - 1))
    };
    if env::args().len() > 1 { env::args().skip(1).map(find).collect() } else { Ok(all) }
}

/// Uses every core, since the driver takes far longer to compile a kernel than the GPU takes to run it.
fn check_all(seed: u64, cases: &[&Case], on_gpu: bool) -> Vec<Result<Outcome>> {
    let next = AtomicUsize::new(0);
    let work = || {
        // A handle of its own keeps one thread's errors from reaching another.
        let (cpu, gpu) = (Device::cpu_with_threads(1), on_gpu.then(|| Device::gpu(0)).transpose());
        let (cpu, gpu) = (cpu.expect("the CPU should open"), gpu.expect("the GPU should open again"));
        let mut outcomes = Vec::new();
        while let Some(case) = cases.get(next.fetch_add(1, Ordering::Relaxed)) {
            let outcome = case.check(seed, &cpu, gpu.as_ref());
            match &outcome {
                Ok(Outcome { mismatch: None, .. }) => {}
                Ok(Outcome { mismatch: Some(text), .. }) => {
                    println!("MISMATCH in kernel {}: {text}{}", case.number, case.source);
                }
                Err(error) => println!("FAILURE of kernel {}: {error}\n{}", case.number, case.source),
            }
            outcomes.push(outcome);
        }
        outcomes
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let workers = Vec::from_iter((0..cores).map(|_| scope.spawn(work)));
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker should not panic")).collect()
    })
}

impl Case {
    fn check(&self, seed: u64, cpu: &Device, gpu: Option<&Device>) -> Result<Outcome> {
        let rows = inputs::rows(self.inputs, &mut Random::new(!seed, self.number));
        let expected = self.results(cpu, &rows)?;
        let varies = |&n: &usize| expected.iter().any(|results| results[n] != expected[0][n]);
        let found = gpu.map(|gpu| self.results(gpu, &rows)).transpose()?;
        Ok(Outcome {
            varying: (0..STATEMENTS).filter(varies).count(),
            mismatch: found.and_then(|found| self.mismatch(&rows, &expected, &found)),
        })
    }

    fn results(&self, device: &Device, rows: &[Inputs]) -> Result<Vec<Results>> {
        let mut words = vec![Words::default(); rows.len()];
        words.iter_mut().zip(rows).for_each(|(words, row)| words[..INPUTS].copy_from_slice(&row.map(split)));
        let mut on_device = GpuVec::from_slice(device, words.as_flattened().as_flattened())?;
        (self.launch)(&GpuVec::from_slice(device, &Vec::from_iter(0..rows.len() as u32))?, &mut on_device)?;
        words.as_flattened_mut().as_flattened_mut().copy_from_slice(&on_device.to_vec()?);
        Ok(words.iter().map(|words| std::array::from_fn(|n| join(words[INPUTS + n]))).collect())
    }

    /// Describes the first row whose results differ, if there is one.
    fn mismatch(&self, rows: &[Inputs], cpu: &[Results], gpu: &[Results]) -> Option<String> {
        let differing = Vec::from_iter((0..rows.len()).filter(|&row| cpu[row] != gpu[row]));
        let &row = differing.first()?;
        let mut text = format!("{} of {} rows differ, and the first has\n", differing.len(), rows.len());
        for (n, (input, word)) in self.inputs.iter().zip(rows[row]).enumerate() {
            text += &format!("  in{n} = {}\n", input.show(word));
        }
        for (n, (cpu, gpu)) in cpu[row].iter().zip(&gpu[row]).enumerate().filter(|(_, (cpu, gpu))| cpu != gpu)
        {
            text += &format!("  v{n} = {cpu:#x} on the CPU, but {gpu:#x} on the GPU\n");
        }
        Some(text)
    }
}

fn summarise(seed: u64, gpu: Option<&Device>, outcomes: &[Result<Outcome>]) -> ExitCode {
    let ran = Vec::from_iter(outcomes.iter().flatten());
    let (kernels, failures) = (outcomes.len(), outcomes.len() - ran.len());
    let mismatches = ran.iter().filter(|outcome| outcome.mismatch.is_some()).count();
    let varying: usize = ran.iter().map(|outcome| outcome.varying).sum();
    let percent = 100 * varying / (ran.len() * STATEMENTS).max(1);
    println!("Seed {seed}: {kernels} kernels, each on {} rows of inputs.", inputs::ROWS);
    println!("{failures} failed to run. In the others, {percent}% of the results vary with the inputs.");
    match gpu {
        Some(gpu) => println!("{mismatches} differ between the CPU and {gpu}."),
        None => println!("NOTHING WAS COMPARED: there is no GPU, so the kernels ran on the CPU only."),
    }
    if failures + mismatches == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
