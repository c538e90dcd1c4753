//! Symbols, `cfg`s and file names. Those that go into `asm!` or `env!` are macros, since these take only literals.

use core::fmt;

/// The `cfg` that is set in the GPU build, and not in the host's. It is public: users mark host-only code with it.
pub const GPU_BUILD_CFG: &str = "gpu_build";

/// The `cfg` that the GPU build sets for the one package whose kernels it is compiling.
pub const ROOT_CFG: &str = "gpu_layout_root";

/// Compiles an item only in the package that has [`ROOT_CFG`]. A dependency's own build script compiles its kernels.
#[macro_export]
macro_rules! in_root_package {
    ($item:item) => {
        #[cfg(gpu_layout_root)]
        $item
    };
}

/// The ABI that newer compilers demand for LLVM's intrinsics. Older ones call it `unadjusted`.
pub const INTRINSIC_ABI: &str = "llvm-intrinsic";

/// The `cfg` that the GPU build sets if the compiler has [`INTRINSIC_ABI`].
pub const INTRINSIC_ABI_CFG: &str = "gpu_layout_intrinsic_abi";

/// Declares LLVM intrinsics, with the ABI that this compiler has for them.
#[macro_export]
macro_rules! llvm_intrinsics {
    ($($declarations:tt)*) => {
        #[cfg(gpu_layout_intrinsic_abi)]
        unsafe extern "llvm-intrinsic" { $($declarations)* }
        #[cfg(not(gpu_layout_intrinsic_abi))]
        unsafe extern "unadjusted" { $($declarations)* }
    };
}

/// The environment variable through which the build script tells the macros the folder of its bundles.
#[macro_export]
macro_rules! bundle_folder_variable {
    () => {
        "GPU_LAYOUT_PTX"
    };
}

/// The bundle in that folder that holds every entry point of the package.
#[macro_export]
macro_rules! all_kernels_file {
    () => {
        "all.kernels"
    };
}

/// The bundle that exists only if the GPU build failed.
pub const UNAVAILABLE_FILE: &str = "unavailable";

/// The extension of the bundle that holds the entry points of all kernels with one name.
pub const KERNEL_EXTENSION: &str = "ptx";

/// The name that the build gives to an entry point's one parameter, which is an array of words.
#[macro_export]
macro_rules! parameters_symbol {
    () => {
        "gpu_layout_parameters"
    };
}

/// The words of that parameter that describe the launch as a whole. The arguments follow them.
pub const HEADER_WORDS: usize = 6;

/// How many words of that parameter lie between a container's address and the number of values in each of its columns.
pub const LANES_WORD: usize = 2;

/// The name of a block's dynamic shared memory, which the build declares in every module.
#[macro_export]
macro_rules! shared_memory_symbol {
    () => {
        "gpu_layout_shared"
    };
}

/// The instruction that loads the address of the stream's status, the first word of the parameter, into the
/// register `status`. The build replaces it in functions, which cannot see the parameter.
#[macro_export]
macro_rules! read_status {
    () => {
        ::core::concat!("ld.param.u64 status, [", $crate::parameters_symbol!(), "];")
    };
}

/// The comment after the operand of a `cvta` whose address leads to memory that nothing writes during the launch.
#[macro_export]
macro_rules! read_only_mark {
    () => {
        "/* read-only */"
    };
}

/// The comment in an entry point whose kernel has the option `fast_math`.
#[macro_export]
macro_rules! fast_math_mark {
    () => {
        "// fast math"
    };
}

/// A special register that has no other use. Code reads it to learn whether its kernel has the option `fast_math`, and
/// the build replaces it by the answer.
pub const FAST_MATH_REGISTER: &str = "%envreg31";

/// Starts a line of PTX that needs compute capability 9.0. On such a card the runtime makes the rest of the line code.
#[macro_export]
macro_rules! from_sm_90 {
    () => {
        "// from sm_90: "
    };
}

/// Ends a line of PTX that stands in for one after [`from_sm_90!`]. On such a card the runtime removes the line.
#[macro_export]
macro_rules! before_sm_90 {
    () => {
        " // before sm_90"
    };
}

/// Ends an instruction that sets a register to 0. For a small launch, the runtime has it set to 1.
#[macro_export]
macro_rules! unless_small_launch {
    () => {
        " 0; // unless the launch is small"
    };
}

/// The PTX directive that holds a kernel's `resident` option. The runtime lowers its number for smaller cards.
pub const RESIDENT_DIRECTIVE: &str = ".minnctapersm ";

/// The variable through which the build tells `#[kernel]` of the errors of its last try, as [`BrokenKernel`] lines.
pub const BROKEN_KERNELS_VARIABLE: &str = "GPU_LAYOUT_BROKEN_KERNELS";

/// An error of the GPU build. If it lies in a kernel's body, `#[kernel]` replaces the body by a call of the symbol,
/// which spells the error in hexadecimal. The build then refuses that kernel alone.
pub struct BrokenKernel<'a> {
    /// The source file, as the compiler names it.
    pub file: &'a str,
    /// The line in that file.
    pub line: usize,
    /// The function to call, which nothing defines.
    pub symbol: &'a str,
}

const BROKEN_SYMBOL: &str = crate::missing_symbol!(body_);

impl<'a> BrokenKernel<'a> {
    /// The line of the variable for an error.
    pub fn line(file: &str, line: usize, message: &str) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            write!(f, "{BROKEN_SYMBOL}")?;
            message.bytes().try_for_each(|byte| write!(f, "{byte:02x}"))?;
            writeln!(f, " {line} {file}")
        })
    }

    /// Reads such a line.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut words = text.splitn(3, ' ');
        Some(Self { symbol: words.next()?, line: words.next()?.parse().ok()?, file: words.next()? })
    }

    /// The bytes of the error that a symbol spells, if it is one of these.
    pub fn message(symbol: &str) -> Option<impl Iterator<Item = u8>> {
        let digits = symbol.strip_prefix(BROKEN_SYMBOL)?;
        Some(
            (0..digits.len())
                .step_by(2)
                .filter_map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok()),
        )
    }
}
