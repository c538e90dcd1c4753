//! The program is in the library, so that the tests and the benchmarks share its compiled kernels.

fn main() -> std::process::ExitCode {
    particles::program::main()
}
