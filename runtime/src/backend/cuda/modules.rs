//! Has the driver compile each entry point once for each GPU, when it is first launched.

use super::{
    context::Context,
    driver::{Handle, call},
    occupancy::{SMALL_SHARE, Size, fastest, with_residents},
    sys,
};
use crate::{Error, Result, launch::GpuWork};
use gpu_layout_abi::{
    before_sm_90, bundle::Entry, from_sm_90, names::RESIDENT_DIRECTIVE, unless_small_launch,
};
use parking_lot::{Mutex, RwLock};
use std::{
    collections::BTreeMap,
    ffi::{CStr, CString, c_void},
    ptr,
};

/// Room for the static shared memory that a kernel may have beside its tiles.
const RESERVED_SHARED_BYTES: usize = 16;

/// The most local memory that any card gives a thread, less what the driver keeps for itself.
const MAX_STACK_BYTES: usize = 500 << 10;

#[derive(Default)]
pub(super) struct Modules {
    /// By the address of the image, the variant, and the size of the launch. Modules are never unloaded.
    loaded: RwLock<BTreeMap<(usize, u8, Size), Handle<sys::CUfunction>>>,
}

impl Modules {
    /// The function to launch, after checking that it fits the work. The context must be bound.
    pub fn function(&self, context: &Context, work: &GpuWork) -> Result<sys::CUfunction> {
        let (name, entry) = (work.image.name, work.image.entry(work.variant)?);
        let ptx = entry.code.map_err(|refusal| Error::NotCompiled(refusal.into()))?;
        let fingerprint = entry.properties.fingerprint;
        if fingerprint.packed != work.fingerprint.packed {
            return Err(Error::NotCompiled(format!(
                "kernel `{name}` has other fields, sizes or options on the GPU than on the host; they must not \
                 depend on the target, nor on a feature that the kernel's crate does not itself ask for"
            )));
        } else if work.native && fingerprint.native != work.fingerprint.native {
            return Err(Error::NotCompiled(format!(
                "a record of kernel `{name}` has other offsets on the GPU than on the host; mark it #[repr(C)] \
                 or store it as `Soa`"
            )));
        }
        let limit = context.max_shared_bytes - RESERVED_SHARED_BYTES;
        if work.shared_bytes > limit {
            let what = format!("the {} bytes of shared memory of kernel `{name}`", work.shared_bytes);
            return Err(Error::TooLarge { what, limit });
        }

        // An empty launch is how a program has a kernel compiled ahead of time, so that compiles it for any size.
        if work.threads() == 0 && !work.cooperative {
            self.compiled(context, work, (entry, ptx), Size::Large)?;
        }
        self.compiled(context, work, (entry, ptx), Size::of(work, context))
    }

    fn compiled(
        &self,
        context: &Context,
        work: &GpuWork,
        source: (&Entry, &str),
        size: Size,
    ) -> Result<sys::CUfunction> {
        let key = (ptr::from_ref(work.image).addr(), work.variant as u8, size);
        if let Some(function) = self.loaded.read().get(&key) {
            return Ok(function.0);
        }
        // Compiling takes long, so it runs outside the lock. Two threads may both do it; one result is kept.
        let (Entry { properties, .. }, ptx) = source;
        let usual = || self.compiled(context, work, source, Size::Medium);
        let load = |ptx: &str| {
            reserve_stack(context, work, properties.stack as usize)?;
            let ptx = fit_residents(
                ptx,
                properties.resident,
                [properties.block as usize, work.shared_bytes],
                context.room,
            )?;
            let ptx = if context.has_sm_90 { for_sm_90(&ptx)? } else { ptx };
            load(&ptx, &properties.symbol().to_string(), context.max_shared_bytes - RESERVED_SHARED_BYTES)
        };
        let function = match size {
            Size::Small if context.has_sm_90 || ptx.contains(unless_small_launch!()) => {
                let blocks = (context.room[0] / SMALL_SHARE / properties.block as usize).max(1);
                load(&for_small_launch(ptx, blocks))?
            }
            Size::Small => usual()?,
            Size::Medium => load(ptx)?,
            Size::Large => fastest(work, context.room[0], usual()?, ptx, load)?,
        };
        Ok(self.loaded.write().entry(key).or_insert(Handle(function)).0)
    }
}

/// A kernel may ask for more resident blocks than this card holds. It would give up registers for nothing.
///
/// The last two arguments are the threads and the shared bytes of the kernel's largest block, and of a multiprocessor.
fn fit_residents(ptx: &str, asked: u64, block: [usize; 2], room: [usize; 2]) -> Result<String> {
    let fitting = (room[0] / block[0]).min(room[1] / block[1].max(1)).max(1) as u64;
    if asked <= fitting {
        return Ok(ptx.into());
    }
    let (before, after) = ptx.split_once(&format!("{RESIDENT_DIRECTIVE}{asked}\n")).ok_or_else(damaged)?;
    Ok(format!("{before}{RESIDENT_DIRECTIVE}{fitting}\n{after}"))
}

/// A small launch may start while the kernel before it still writes, so it must not take any memory for constant.
///
/// A kernel that asks whether its launch is small is told so, and may use all the registers that this many `blocks` leave it.
fn for_small_launch(ptx: &str, blocks: usize) -> String {
    let mut ptx = ptx.replace("ld.global.nc", "ld.global");
    if ptx.contains(unless_small_launch!()) && !ptx.contains(RESIDENT_DIRECTIVE) {
        ptx = with_residents(&ptx, blocks);
    }
    ptx.replace(unless_small_launch!(), " 1;")
}

/// Waits for the kernel before this one to end, and then lets the next one start early.
const HAND_OVER: &str = "\tgriddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;\n";

/// Swaps in the instructions that a module has ready for compute capability 9.0, and makes its entry point fit to start early.
fn for_sm_90(ptx: &str) -> Result<String> {
    let lines = ptx.lines().filter(|line| !line.ends_with(before_sm_90!())).map(|line| {
        match line.split(' ').next() {
            Some(".version") => ".version 8.1",
            Some(".target") => ".target sm_90",
            _ => line.trim_start().strip_prefix(from_sm_90!()).unwrap_or(line),
        }
    });
    let mut ptx = String::from_iter(lines.flat_map(|line| [line, "\n"]));
    let entry = ptx.find("\n.visible .entry ").ok_or_else(damaged)?;
    let body = entry + ptx[entry..].find("\n{\n").ok_or_else(damaged)? + "\n{\n".len();
    ptx.insert_str(body, HAND_OVER);
    Ok(ptx)
}

fn damaged() -> Error {
    Error::NotCompiled("the embedded PTX is damaged".into())
}

fn load(ptx: &str, symbol: &str, shared_bytes: usize) -> Result<sys::CUfunction> {
    let has_lines = ptx.contains("\t.loc\t");
    let terminated = |text| CString::new(text).map_err(|_| damaged());
    let (ptx, symbol) = (terminated(ptx)?, terminated(symbol)?);
    // SAFETY: the text is terminated.
    let module = unsafe { load_module(ptx.as_ptr().cast(), &format!("{symbol:?}"), has_lines)? };
    let mut function = ptr::null_mut();
    // SAFETY: the module is loaded, and stays so.
    unsafe {
        call!(cuModuleGetFunction(&mut function, module, symbol.as_ptr()))?;
        call!(cuFuncSetAttribute(
            function,
            sys::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            shared_bytes as i32
        ))?;
    }
    Ok(function)
}

/// # Safety
///
/// The context must be bound, and `image` be terminated text, or a whole binary.
pub(super) unsafe fn load_module(image: *const c_void, what: &str, has_lines: bool) -> Result<sys::CUmodule> {
    let (mut log, mut module) = ([0_u8; 4096], ptr::null_mut());
    let mut options = [
        sys::CU_JIT_ERROR_LOG_BUFFER,
        sys::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        sys::CU_JIT_GENERATE_LINE_INFO,
    ];
    let mut values = [
        log.as_mut_ptr().cast(),
        ptr::without_provenance_mut(log.len()),
        ptr::without_provenance_mut(has_lines.into()),
    ];
    // SAFETY: the caller's promise. The options describe `log`, which outlives the call.
    let compiled = unsafe {
        call!(cuModuleLoadDataEx(
            &mut module,
            image,
            options.len() as u32,
            options.as_mut_ptr(),
            values.as_mut_ptr()
        ))
    };
    compiled.map(|()| module).map_err(|error| {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        Error::NotCompiled(format!("the driver cannot load {what}: {error}\n{log}"))
    })
}

/// Raises the stack of all threads to what a kernel needs. The driver would do that itself for a kernel without
/// recursion, but with a bare error if the memory is not there.
fn reserve_stack(context: &Context, work: &GpuWork, needed: usize) -> Result<()> {
    static RAISING: Mutex<()> = Mutex::new(());
    let (mut current, _lock) = (0, RAISING.lock());
    // SAFETY: the context is bound.
    unsafe { call!(cuCtxGetLimit(&mut current, sys::CU_LIMIT_STACK_SIZE))? };
    if needed <= current {
        return Ok(());
    }
    // Every thread that the card can hold gets such a stack.
    let threads = context.multiprocessors * context.room[0];
    let affordable = || context.memory.free_bytes().map_or(MAX_STACK_BYTES, |free| current + free / threads);
    if needed > affordable() {
        context.memory.release()?;
    }
    work.image.expect_stack_within(work.variant, affordable().min(MAX_STACK_BYTES))?;
    // SAFETY: the context is bound, and the limit is only ever raised.
    unsafe { call!(cuCtxSetLimit(sys::CU_LIMIT_STACK_SIZE, needed)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_card_gets_its_own_instructions_in_place_of_the_older() {
        let start = ".func f()\n{\n}\n.visible .entry e()\n{\n";
        let both = [
            ".version 7.0\n.target sm_75\n",
            start,
            "\t",
            from_sm_90!(),
            "new;\n\told;",
            before_sm_90!(),
            "\n",
        ];
        assert_eq!(
            for_sm_90(&both.concat()),
            Ok([".version 8.1\n.target sm_90\n", start, HAND_OVER, "new;\n"].concat())
        );
        assert!(for_sm_90(".func f()\n{\n}\n").is_err(), "a module that cannot wait must not be launched");
    }

    #[test]
    fn a_small_launch_takes_nothing_for_constant_and_is_told_that_it_is_small() {
        assert_eq!(
            for_small_launch("e\n.maxntid 128\nld.global.nc.b32", 4),
            "e\n.maxntid 128\nld.global.b32"
        );
        let asking = concat!("e\n.maxntid 128\nmov.u32 %r1,", unless_small_launch!());
        assert_eq!(for_small_launch(asking, 4), "e\n.minnctapersm 4\n.maxntid 128\nmov.u32 %r1, 1;");
    }

    #[test]
    fn a_smaller_card_is_asked_for_fewer_resident_blocks() {
        let block = [256, 34_816];
        for (room, blocks) in [([2048, 228 << 10], 6), ([1536, 100 << 10], 2), ([1024, 228 << 10], 4)] {
            assert_eq!(
                fit_residents("a\n.minnctapersm 6\n{", 6, block, room),
                Ok(format!("a\n.minnctapersm {blocks}\n{{"))
            );
        }
        assert!(fit_residents("a\n{", 6, block, [1024, 228 << 10]).is_err(), "the directive is missing");
    }
}
