//! Compiles each entry point on its own, so that one which LLVM cannot compile costs the others nothing.

use super::{
    edit::unexpected,
    entry::{self, Finished},
    ir::Module,
    optimise::{self, Plan},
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
    /// Holds LLVM's answers in earlier builds, each under a hash of its question.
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
        let mut plan = Plan::default();
        let mut module = self.module.extract(text, |function| plan.prepare(function, properties));
        let refused = |cause| {
            let refusal = format!("cannot be compiled for the GPU, since LLVM reports: {cause}");
            Ok(vec![Finished { kernel: Kernel::new(properties, Err(refusal), false), is_light: false }])
        };
        if !plan.passes().is_empty() {
            match self.ask(session, &plan.passes(), &module)? {
                Ok(optimised) => module = optimised,
                Err(cause) => return refused(cause),
            }
        }
        let module = optimise::finish(&module);
        match self.ask(session, "", &module)? {
            Ok(ptx) => entry::finish(&ptx, &module, plan.skips_stores),
            Err(cause) => refused(cause),
        }
    }

    /// LLVM's answer, from the cache if it is there. The inner error is what LLVM said against the module.
    fn ask(&self, session: &mut Option<Session>, passes: &str, module: &str) -> Result<Result<String>> {
        let file = self.cache.join(digest((optimise::LLVM_OPTIONS, passes, module)));
        self.used.lock().expect("a worker should not panic").insert(file.clone());
        if file.exists() {
            return Ok(Ok(fs::read_to_string(file)?));
        }
        let mut running = session.take().map_or_else(|| self.llvm.start(), Ok)?;
        let answer = running.compile(passes, module);
        if let Ok(text) = &answer {
            fs::write(file.with_extension("new"), text)?;
            fs::rename(file.with_extension("new"), &file)?;
            *session = Some(running);
        }
        Ok(answer)
    }
}
