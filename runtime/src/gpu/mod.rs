//! What device code needs of the hardware. This module exists only in the GPU build.

mod panic;
mod warp;

pub use panic::{exit, has_failed, leave_if_failed};
pub use warp::{ballot, shuffle, sync_warp};

use core::arch::{asm, nvptx};

#[allow(improper_ctypes)]
unsafe extern "C" {
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    fn barrier_sync(id: u32);
    #[link_name = "llvm.nvvm.barrier0.popc"]
    fn barrier_popc(predicate: u32) -> u32;
}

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

/// Waits for the block's other threads. One that has exited counts as arrived.
///
/// # Safety
///
/// Every thread of the block that has not exited must come to a barrier.
#[inline(always)]
pub unsafe fn barrier() {
    // SAFETY: the caller's promise.
    unsafe { barrier_sync(0) }
}

/// The same, and returns how many threads came.
///
/// # Safety
///
/// As for [`barrier`].
#[inline(always)]
pub unsafe fn barrier_count() -> usize {
    // SAFETY: the caller's promise.
    unsafe { barrier_popc(1) as usize }
}

/// Adds 1 to a counter, and waits until it has reached `expected`, counting modulo 2^32. It releases earlier
/// writes and acquires those of the other arrivals. If any thread panics meanwhile, this one ends.
///
/// # Safety
///
/// The counter must be in global memory, and only be accessed through this function.
#[inline(always)]
pub unsafe fn arrive_and_wait(counter: *mut u32, expected: u32) {
    // SAFETY: the caller's promise.
    unsafe {
        asm!("red.release.gpu.global.add.u32 [{}], 1;", in(reg64) counter, options(nostack));
        for turn in 1_u32.. {
            let arrived: u32;
            asm!("ld.acquire.gpu.global.u32 {}, [{}];", out(reg32) arrived, in(reg64) counter, options(nostack));
            if arrived.wrapping_sub(expected) as i32 >= 0 {
                break;
            } else if turn % 64 == 0 {
                leave_if_failed();
            }
        }
    }
}

/// The float operations that `core` has only as unstable functions.
macro_rules! exact {
    ($($type:ident)*) => {$(
        pub mod $type {
            exact!(@ $type: sqrt(x) mul_add(x, y, z) floor(x) ceil(x) trunc(x) round_ties_even(x) fract(x));

            /// Written out, since PTX has no instruction for it.
            #[inline(always)]
            pub fn round(x: $type) -> $type {
                let whole = trunc(x);
                if (x - whole).abs() >= 0.5 { whole + $type::copysign(1.0, x) } else { whole }
            }
        }
    )*};
    (@ $type:ident: $($name:ident($($argument:ident),*))*) => {$(
        #[inline(always)]
        pub fn $name($($argument: $type),*) -> $type {
            core::$type::math::$name($($argument),*)
        }
    )*};
}

exact!(f32 f64);

/// Prints a line. It is an argument to the format, so a `%` in it stays text.
///
/// # Safety
///
/// The line must end with a zero byte.
#[inline(always)]
pub unsafe fn print_line(line: *const u8) {
    // SAFETY: the format takes one terminated string.
    unsafe { nvptx::vprintf(c"%s\n".as_ptr().cast(), (&raw const line).cast()) };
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

/// The block's dynamic shared memory, aligned to 16 bytes.
#[inline(always)]
pub fn shared_memory() -> *mut u8 {
    let address: *mut u8;
    // SAFETY: the build declares this symbol in every module, so the address is one in shared memory.
    unsafe {
        asm!("cvta.shared.u64 {}, gpu_layout_shared;", out(reg64) address, options(pure, nomem, nostack));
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
pub unsafe fn global(address: *mut u8) -> *mut u8 {
    let pointer;
    // SAFETY: by the caller's promise, the conversion leaves the address as it is.
    unsafe { asm!("cvta.global.u64 {}, {};", out(reg64) pointer, in(reg64) address, options(pure, nomem, nostack)) };
    pointer
}

/// Whether the optimiser has proved `condition` true. It may always answer no.
#[inline(always)]
pub fn proven(condition: bool) -> bool {
    core::intrinsics::is_val_statically_known(condition) && condition
}

/// Loads 16 bytes with one instruction, which the optimiser would split if only some were used.
///
/// # Safety
///
/// The address must be readable and aligned to 16.
#[inline(always)]
pub unsafe fn load_wide(address: *const u8) -> [u32; 4] {
    let (a, b, c, d);
    // SAFETY: the caller's promise.
    unsafe {
        asm!(
            "ld.v4.b32 {{{}, {}, {}, {}}}, [{}];",
            out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) address,
            options(pure, readonly, nostack),
        );
    }
    [a, b, c, d]
}
