//! NVIDIA's GPUs as a target. The parent module lists what a target supplies.

pub mod atomic;
pub mod barrier;
mod copy;
pub mod float;
pub mod panic;
mod print;
pub mod warp;

pub use print::print_line;

use core::arch::{asm, nvptx};

macro_rules! registers {
    ($($(#[$doc:meta])* $name:ident: $x:ident $y:ident $z:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name() -> [usize; 3] {
            // SAFETY: these only read special registers.
            unsafe { [nvptx::$x() as u32 as usize, nvptx::$y() as u32 as usize, nvptx::$z() as u32 as usize] }
        }
    )*};
}

registers! {
    /// This thread's place in its block.
    thread: _thread_idx_x _thread_idx_y _thread_idx_z;
    /// The threads in a block.
    block_size: _block_dim_x _block_dim_y _block_dim_z;
    /// This block's place in the grid.
    block: _block_idx_x _block_idx_y _block_idx_z;
    /// The blocks in the grid.
    grid_size: _grid_dim_x _grid_dim_y _grid_dim_z;
}

/// This thread's place along `x`, such that nothing computed from it is kept in a register since an earlier call. It does the
/// work of [`barrier::stop_threading`] too.
#[inline(always)]
pub fn thread_afresh() -> usize {
    let place: u32;
    // SAFETY: this only reads a special register.
    unsafe { asm!("mov.u32 {}, %tid.x;", out(reg32) place, options(nomem, nostack)) };
    place as usize
}

/// Added to the index, a view's first position is one sum that all the columns of a record share.
pub const OFFSET_EACH_COLUMN: bool = false;

/// Returns the values. A GPU's thread has no vectors to keep them in.
#[inline(always)]
pub fn keep_together<T, const N: usize>(values: [T; N]) -> [T; N] {
    values
}

/// Calls `body` with each number below `N`. The first 64 calls are written out.
#[inline(always)]
pub fn unroll<const N: usize>(mut body: impl FnMut(usize)) {
    crate::unrolled!(index < N => body(index));
}

/// Whether the launch is small, which is a constant when the driver compiles the kernel.
#[inline(always)]
pub fn is_small_launch() -> bool {
    let flag: u32;
    // SAFETY: the instruction only sets the register.
    unsafe {
        asm!(concat!("mov.u32 {},", gpu_layout_abi::unless_small_launch!()), out(reg32) flag, options(pure, nomem, nostack))
    };
    flag != 0
}

/// Starts loading a line into the cache that all multiprocessors share.
#[inline(always)]
pub fn prefetch(address: *const u8) {
    // SAFETY: it is a hint, which reads nothing that the program sees.
    unsafe { asm!("prefetch.L2 [{}];", in(reg64) address, options(readonly, nostack)) }
}

/// A count or an offset that the optimiser knows nothing about. It must not be the distance between two
/// address spaces: the build takes it for a plain number.
#[inline(always)]
pub fn opaque(value: usize) -> usize {
    let copy;
    // SAFETY: the instruction only copies.
    unsafe { asm!("mov.s64 {}, {};", out(reg64) copy, in(reg64) value, options(pure, nomem, nostack)) };
    copy
}

/// Returns a number that the optimiser will not compute in 64 bits, as it would otherwise before it widens it.
#[inline(always)]
pub fn keep_narrow(value: u32) -> u32 {
    let copy;
    // SAFETY: the instruction only copies.
    unsafe { asm!("mov.u32 {}, {};", out(reg32) copy, in(reg32) value, options(pure, nomem, nostack)) };
    copy
}

/// Returns the number of turns of a loop that should stay one.
#[inline(always)]
pub fn not_unrolled(turns: usize) -> usize {
    opaque(turns)
}

/// Tells the build that this entry point has the option `fast_math`.
#[inline(always)]
pub fn mark_fast_math() {
    // SAFETY: the assembly is a comment.
    unsafe { asm!(gpu_layout_abi::fast_math_mark!(), options(nomem, nostack)) }
}

/// The block's dynamic shared memory, aligned to 16 bytes.
#[inline(always)]
pub fn shared_memory() -> *mut u8 {
    let address: *mut u8;
    // SAFETY: the build declares this symbol in every module, so the address is one in shared memory.
    unsafe {
        asm!(concat!("cvta.shared.u64 {}, ", gpu_layout_abi::shared_memory_symbol!(), ";"), out(reg64) address, options(pure, nomem, nostack));
        core::hint::assert_unchecked(address.addr() % 16 == 0);
    }
    address
}

/// Tells the build that an address came from the host, which earns it quicker loads.
///
/// # Safety
///
/// It must not point into shared memory or the stack.
#[inline(always)]
pub unsafe fn device_address(address: *mut u8) -> *mut u8 {
    let pointer;
    // SAFETY: by the caller's promise, the conversion leaves the address as it is.
    unsafe {
        asm!("cvta.global.u64 {}, {};", out(reg64) pointer, in(reg64) address, options(pure, nomem, nostack))
    };
    pointer
}

/// Tells the build that loads through an address from the host may be moved past any store.
///
/// # Safety
///
/// It must suit [`device_address`], and nothing may write what is read through it during the launch.
#[inline(always)]
pub unsafe fn read_only_address(address: *mut u8) -> *mut u8 {
    let pointer;
    // SAFETY: by the caller's promise, the conversion leaves the address as it is.
    unsafe {
        asm!(
            concat!("cvta.global.u64 {}, {} ", gpu_layout_abi::read_only_mark!(), ";"),
            out(reg64) pointer, in(reg64) address, options(pure, nomem, nostack),
        );
    }
    pointer
}

/// Whether the optimiser has proved `condition` true. It may always answer no.
#[inline(always)]
pub fn proven(condition: bool) -> bool {
    core::intrinsics::is_val_statically_known(condition) && condition
}
