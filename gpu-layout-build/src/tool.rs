//! Builds the program in `tool/`, and has it compile LLVM IR.
//!
//! `rustc` can write LLVM IR but not read it. To edit the IR, and to compile each kernel on its own, the build calls
//! the compiler's own LLVM library.

use crate::{
    Result,
    cache::{create_once, digest},
    compiler::{Compiler, run},
};
use std::{
    env::consts::EXE_EXTENSION,
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    thread::{self, JoinHandle},
};

const SOURCES: [(&str, &str); 2] =
    [("main.rs", include_str!("../tool/main.rs")), ("llvm.rs", include_str!("../tool/llvm.rs"))];

/// Returns the program inside `cache`, building it on first use.
pub(crate) fn prepare(compiler: &Compiler, linker: Option<&str>, cache: &Path) -> Result<PathBuf> {
    let folder = cache.join(format!("tool-{}", digest(SOURCES)));
    let name = Path::new("tool").with_extension(EXE_EXTENSION);
    create_once(&folder, |folder| {
        SOURCES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        let mut rustc = compiler.command();
        rustc.current_dir(folder).args(["main.rs", "--edition=2024", "--cap-lints=allow", "-o"]).arg(&name);
        run(
            rustc.args(linker.map(|linker| format!("-Clinker={linker}"))),
            "the GPU build's tool could not be built",
        )
        .map(drop)
    })?;
    Ok(folder.join(name))
}

/// How to start the program as a compiler for one target.
pub(crate) struct Llvm {
    program: PathBuf,
    library: PathBuf,
    /// The triple, the processor, the features, and LLVM's options with spaces between them.
    target: [&'static str; 4],
}

impl Llvm {
    /// `None` if the compiler does not have its LLVM as a shared library, as on Windows.
    pub fn find(compiler: &Compiler, program: &Path, target: [&'static str; 4]) -> Option<Self> {
        // With this variable the dynamic loader lists a program's libraries as `name => path (address)`, as `ldd` does.
        let listing =
            Command::new(compiler.sysroot.join("bin/rustc")).env("LD_TRACE_LOADED_OBJECTS", "1").output();
        let listing = String::from_utf8(listing.ok()?.stdout).ok()?;
        let line = listing.lines().find(|line| line.trim_start().starts_with("libLLVM"))?;
        let library = line.split_once(" => ")?.1.rsplit_once(" (")?.0.into();
        let llvm = Self { program: program.into(), library, target };
        llvm.start().is_ok().then_some(llvm)
    }

    pub fn start(&self) -> Result<Session> {
        let mut command = Command::new(&self.program);
        command.arg("--serve").arg(&self.library).args(self.target);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // A pipe that nobody reads would fill, and stop the program.
        let log =
            process.stderr.take().map(|log| thread::spawn(|| io::read_to_string(log).unwrap_or_default()));
        let mut session = Session { process, log };
        session.exchange(&[])?;
        Ok(session)
    }
}

/// The running program. It is of no further use after an error.
pub(crate) struct Session {
    process: Child,
    log: Option<JoinHandle<String>>,
}

impl Session {
    /// A module after some passes, or its assembly if there are none. An error is what LLVM said against it.
    pub fn compile(&mut self, passes: &str, module: &str) -> Result<String> {
        self.exchange(&[passes, module])
    }

    fn exchange(&mut self, texts: &[&str]) -> Result<String> {
        let Child { stdin: Some(input), stdout: Some(output), .. } = &mut self.process else {
            unreachable!("both are pipes")
        };
        let mut answer = || {
            for text in texts {
                input.write_all(&(text.len() as u64).to_le_bytes())?;
                input.write_all(text.as_bytes())?;
            }
            let mut len = [0; 8];
            output.read_exact(&mut len)?;
            let mut text = vec![0; u64::from_le_bytes(len) as usize];
            output.read_exact(&mut text).map(|()| text)
        };
        match answer() {
            Ok(text) => Ok(String::from_utf8(text)?),
            Err(_) => {
                let status = self.process.wait()?;
                let log = self.log.take().and_then(|log| log.join().ok()).unwrap_or_default();
                let cause = log.lines().find(|line| line.to_lowercase().contains("error"));
                Err(cause.map_or(format!("it ended with {status}"), str::to_owned).into())
            }
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Waiting closes its input, on which it ends.
        let _ = self.process.wait();
    }
}
