//! A small program that the GPU build compiles and runs. It is a process of its own because LLVM ends the process on
//! an error.
//!
//! With `--serve LIBRARY TRIPLE CPU FEATURES OPTIONS` it optimises and compiles modules of LLVM IR, using that LLVM
//! library. Each request on standard input is two texts: the passes to run, and the module. Each
//! answer on standard output is one text: the module after the passes, or its assembly if there are none. A text is its length in 8 little-endian bytes, and then its bytes. An empty
//! text comes first, once LLVM is ready.
//!
//! With any other arguments it stands in for a linker, and only creates the file after `-o`.

mod llvm;

use std::{
    env,
    error::Error,
    fs,
    io::{self, Read, Write},
    process::ExitCode,
};

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(env::args());
    let [_, mode, library, triple, cpu, features, options] = &arguments[..] else { return link(&arguments) };
    if mode != "--serve" {
        return link(&arguments);
    }
    let compiler = llvm::Compiler::open(library, triple, cpu, features)?;
    compiler.set_options(options)?;
    answer(&[])?;
    while let Ok(passes) = request() {
        answer(&compiler.compile(&passes, &request()?)?)?;
    }
    Ok(())
}

fn link(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let mut outputs = arguments.windows(2).filter(|pair| pair[0] == "-o");
    Ok(outputs.try_for_each(|pair| fs::write(&pair[1], ""))?)
}

fn request() -> io::Result<Vec<u8>> {
    let mut len = [0; 8];
    io::stdin().read_exact(&mut len)?;
    let mut text = vec![0; u64::from_le_bytes(len) as usize];
    io::stdin().read_exact(&mut text).map(|()| text)
}

fn answer(text: &[u8]) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(&(text.len() as u64).to_le_bytes())?;
    output.write_all(text)?;
    output.flush()
}
