//! LLVM's C interface, looked up in the compiler's own library.

use std::{
    error::Error,
    ffi::{CStr, CString, c_char, c_int, c_void},
    mem, ptr, slice,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A pointer to one of LLVM's objects.
type Handle = *mut c_void;

/// Values of `LLVMCodeGenOptLevel`, `LLVMCodeGenFileType` and `LLVMVerifierFailureAction`.
const AGGRESSIVE: c_int = 3;
const ASSEMBLY: c_int = 0;
const RETURN_STATUS: c_int = 2;

#[cfg(unix)]
unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> Handle;
    fn dlsym(library: Handle, name: *const c_char) -> Handle;
}

/// Elsewhere the compiler does not export LLVM, so nothing is found.
#[cfg(not(unix))]
use self::{nothing as dlopen, nothing as dlsym};

#[cfg(not(unix))]
unsafe fn nothing<A, B>(_: A, _: B) -> Handle {
    ptr::null_mut()
}

/// Calls a function of the library. The types must be those in LLVM's headers.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {
        mem::transmute::<Handle, unsafe extern "C" fn($($type),*) $(-> $result)?>(find($library, stringify!($name))?)($($argument),*)
    };
}

/// `library` must come from `dlopen`.
unsafe fn find(library: Handle, name: &str) -> Result<Handle> {
    // SAFETY: the caller's promise, and the name is terminated.
    let function = unsafe { dlsym(library, CString::new(name)?.as_ptr()) };
    if function.is_null() {
        Err(format!("the compiler does not export `{name}`").into())
    } else {
        Ok(function)
    }
}

/// Turns LLVM's report of a failure into an error. `message` must then be a terminated string.
unsafe fn check(has_failed: c_int, message: *const c_char) -> Result<()> {
    // SAFETY: the caller's promise.
    if has_failed == 0 { Ok(()) } else { Err(unsafe { CStr::from_ptr(message) }.to_string_lossy().into()) }
}

pub struct Compiler {
    library: Handle,
    machine: Handle,
}

impl Compiler {
    pub fn open(path: &str, triple: &str, cpu: &str, features: &str) -> Result<Self> {
        const LAZY: c_int = 1;
        let [path, triple, cpu, features] = [path, triple, cpu, features].map(CString::new);
        let (path, triple, cpu, features) = (path?, triple?, cpu?, features?);
        let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the library is the compiler's own. The calls are as `llvm-c/Target.h` and `TargetMachine.h` declare
        // them, and every string is terminated.
        unsafe {
            let library = dlopen(path.as_ptr(), LAZY);
            if library.is_null() {
                return Err(format!("{path:?} cannot be loaded").into());
            }
            call!(library, LLVMInitializeNVPTXTargetInfo());
            call!(library, LLVMInitializeNVPTXTarget());
            call!(library, LLVMInitializeNVPTXTargetMC());
            call!(library, LLVMInitializeNVPTXAsmPrinter());
            let has_failed = call!(library, LLVMGetTargetFromTriple(
                triple.as_ptr() => *const c_char, &mut target => *mut Handle, &mut message => *mut *mut c_char
            ) -> c_int);
            check(has_failed, message)?;
            let machine = call!(library, LLVMCreateTargetMachine(
                target => Handle, triple.as_ptr() => *const c_char, cpu.as_ptr() => *const c_char,
                features.as_ptr() => *const c_char, AGGRESSIVE => c_int, 0 => c_int, 0 => c_int
            ) -> Handle);
            // The build finds kernels by a comment in their code.
            call!(library, LLVMSetTargetMachineAsmVerbosity(machine => Handle, 1 => c_int));
            Ok(Self { library, machine })
        }
    }

    /// Takes options of LLVM's command line, with spaces between them. It may be called only once.
    pub fn set_options(&self, options: &str) -> Result<()> {
        let words = ["llvm"].into_iter().chain(options.split(' ')).map(CString::new);
        let words = words.collect::<std::result::Result<Vec<_>, _>>()?;
        let pointers = Vec::from_iter(words.iter().map(|word| word.as_ptr()));
        // SAFETY: the call is as `llvm-c/Support.h` declares it, and the strings are terminated and outlive it.
        unsafe {
            call!(self.library, LLVMParseCommandLineOptions(
                pointers.len() as c_int => c_int, pointers.as_ptr() => *const *const c_char, c"".as_ptr() => *const c_char
            ));
        }
        Ok(())
    }

    /// Returns the module after the passes, or its assembly if there are none.
    pub fn compile(&self, passes: &[u8], text: &[u8]) -> Result<Vec<u8>> {
        let (library, machine, passes) = (self.library, self.machine, CString::new(passes)?);
        let (mut module, mut output, mut message) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
        // SAFETY: the calls are as the headers in `llvm-c` declare them. Parsing takes the buffer, the context owns the
        // module, and nothing is used after it has been disposed of. An error ends the program, so it frees nothing.
        unsafe {
            let context = call!(library, LLVMContextCreate() -> Handle);
            let input = call!(library, LLVMCreateMemoryBufferWithMemoryRangeCopy(
                text.as_ptr() => *const u8, text.len() => usize, c"kernel".as_ptr() => *const c_char
            ) -> Handle);
            let has_failed = call!(library, LLVMParseIRInContext(
                context => Handle, input => Handle, &mut module => *mut Handle, &mut message => *mut *mut c_char
            ) -> c_int);
            check(has_failed, message)?;
            let has_failed = call!(library, LLVMVerifyModule(
                module => Handle, RETURN_STATUS => c_int, &mut message => *mut *mut c_char
            ) -> c_int);
            check(has_failed, message)?;
            if !passes.is_empty() {
                let options = call!(library, LLVMCreatePassBuilderOptions() -> Handle);
                let error = call!(library, LLVMRunPasses(
                    module => Handle, passes.as_ptr() => *const c_char, machine => Handle, options => Handle
                ) -> Handle);
                if !error.is_null() {
                    check(1, call!(library, LLVMGetErrorMessage(error => Handle) -> *const c_char))?;
                }
                call!(library, LLVMDisposePassBuilderOptions(options => Handle));
                let printed = call!(library, LLVMPrintModuleToString(module => Handle) -> *mut c_char);
                let text = CStr::from_ptr(printed).to_bytes().to_vec();
                call!(library, LLVMDisposeMessage(printed => *mut c_char));
                call!(library, LLVMContextDispose(context => Handle));
                return Ok(text);
            }
            let has_failed = call!(library, LLVMTargetMachineEmitToMemoryBuffer(
                machine => Handle, module => Handle, ASSEMBLY => c_int, &mut message => *mut *mut c_char,
                &mut output => *mut Handle
            ) -> c_int);
            check(has_failed, message)?;
            let start = call!(library, LLVMGetBufferStart(output => Handle) -> *const u8);
            let assembly =
                slice::from_raw_parts(start, call!(library, LLVMGetBufferSize(output => Handle) -> usize))
                    .to_vec();
            call!(library, LLVMDisposeMemoryBuffer(output => Handle));
            call!(library, LLVMContextDispose(context => Handle));
            Ok(assembly)
        }
    }
}
