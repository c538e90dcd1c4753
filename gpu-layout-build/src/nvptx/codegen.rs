//! Compiles each entry point on its own, so that one which LLVM cannot compile costs the others nothing.

use super::{
    checks,
    edit::unexpected,
    entry::{self, Finished},
    ir::{Module, with_names},
    lower::{PASSES, lower},
};
use crate::{
    Result,
    bundle::Kernel,
    cache::digest,
    tool::{Llvm, Session},
};
use gpu_layout_abi::bundle::{Properties, Variant};
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

/// The work of compiling one module's entry points.
struct Job<'a> {
    llvm: &'a Llvm,
    module: Module<'a>,
    threads: usize,
    /// Holds the PTX of earlier builds, each file under a hash of its IR.
    cache: &'a Path,
    used: Mutex<BTreeSet<PathBuf>>,
}

pub(super) fn compile(llvm: &Llvm, llvm_ir: &str, threads: usize, cache: &Path) -> Result<Vec<Finished>> {
    fs::create_dir_all(cache)?;
    let job = Job { llvm, module: Module::parse(llvm_ir), threads, cache, used: Mutex::default() };
    let (marked, mut entries) = (Vec::from_iter(job.module.entries()), Vec::new());
    for (text, marker) in &marked {
        entries.push((*text, Properties::parse(marker).ok_or_else(|| unexpected(marker, "a property"))?));
    }
    // Most kernels turn out to have no use for a batched entry, which is the largest.
    let (mut batched, others): (Vec<_>, _) =
        entries.into_iter().partition(|entry| entry.1.variant == Variant::Batched);
    let mut finished = job.compile_all(&others)?;
    let light = entry::light_kernels(&finished);
    batched.retain(|(_, properties)| light.contains(&properties.id));
    finished.extend(job.compile_all(&batched)?);

    let used = job.used.into_inner().expect("a worker should not panic");
    for file in fs::read_dir(cache)?.flatten().filter(|file| !used.contains(&file.path())) {
        fs::remove_file(file.path())?;
    }
    Ok(finished)
}

impl<'a> Job<'a> {
    fn compile_all(&self, entries: &[(&'a str, Properties)]) -> Result<Vec<Finished>> {
        let next = AtomicUsize::new(0);
        let work = || {
            let (mut session, mut done) = (None, Vec::new());
            while let Some(&(text, properties)) = entries.get(next.fetch_add(1, Ordering::Relaxed)) {
                done.extend(self.compile_one(&mut session, text, properties)?);
            }
            Ok(done)
        };
        let shares: Result<Vec<_>> = thread::scope(|scope| {
            let workers = Vec::from_iter((0..self.threads.min(entries.len())).map(|_| scope.spawn(work)));
            workers.into_iter().map(|worker| worker.join().expect("a worker should not panic")).collect()
        });
        Ok(shares?.into_iter().flatten().collect())
    }

    fn compile_one(
        &self,
        session: &mut Option<Session>,
        text: &'a str,
        properties: Properties,
    ) -> Result<Vec<Finished>> {
        let mut passes = "";
        let parts = self.module.extract(text, |function| {
            let lowered = lower(function).inspect(|_| passes = PASSES);
            let function = lowered.as_deref().unwrap_or(function);
            let is_entry = function.lines().next().is_some_and(|line| line.contains(" ptx_kernel "));
            is_entry.then(|| checks::gather(&with_names(function))).flatten().or(lowered)
        });
        let module = self.module.assemble(&parts);
        let file = self.cache.join(digest((passes, &module)));
        self.used.lock().expect("a worker should not panic").insert(file.clone());
        if !file.exists() {
            let mut running = session.take().map_or_else(|| self.llvm.start(), Ok)?;
            match running.compile(passes, &module) {
                Ok(ptx) => fs::write(file.with_extension("new"), ptx)?,
                Err(cause) => {
                    let refusal = format!("cannot be compiled for the GPU, since LLVM reports: {cause}");
                    return Ok(vec![Finished {
                        kernel: Kernel::new(properties, Err(refusal), None),
                        is_light: false,
                    }]);
                }
            }
            fs::rename(file.with_extension("new"), &file)?;
            *session = Some(running);
        }
        entry::finish(&fs::read_to_string(file)?, &parts.0)
    }
}
