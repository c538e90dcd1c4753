//! The GPU's copy kernel. A thread moves one record, piece by piece.
//!
//! Structs would make that a strided access, so a block moves them as one run of bytes through shared memory.

use crate::{
    copy_plan::{BLOCK, End, MAX_PIECES, Piece, Plan},
    target::gpu,
};
use core::arch::asm;
use gpu_layout_abi::{in_root_package, mark_entry, parameters_symbol};

/// A thread loads this many pieces before it stores any, to keep enough bytes in flight.
const IN_FLIGHT: usize = 6;

#[repr(C)]
pub struct Parameter(Plan, [u64; 3 * MAX_PIECES]);

/// Moved as one vector. Padding may be among the bytes, which a GPU reads as any other.
type Wide = u128;

in_root_package! {
    #[used]
    static ENTRY: unsafe extern "ptx-kernel" fn(Parameter) = copy;
}

unsafe extern "ptx-kernel" fn copy(Parameter(plan, _): Parameter) {
    let first = gpu::block()[0] * plan.records_per_block as usize;
    let count = (plan.count as usize - first).min(plan.records_per_block as usize);
    let (thread, size) = (gpu::thread()[0], plan.tiled_bytes as usize);
    let ends = [End::decode(plan.ends[0], gpu::has_failed), End::decode(plan.ends[1], gpu::has_failed)];
    // SAFETY: the host has planned a transfer between valid ends, with shared memory for a block's structs.
    // Threads write disjoint bytes, and every thread reaches the barriers, whose conditions are uniform.
    unsafe {
        mark_entry!(name: ["gpu_layout::copy"], variant: general, id: 0, block: BLOCK, resident: 0, stack: 0, packed: 0, native: 0);
        let locate = |end: &End| end.mapping.locate(end.index(first + thread.min(count - 1)));
        let (source, target) = (locate(&ends[0]), locate(&ends[1]));
        let has_record = thread < count && ends[1].takes(first + thread);
        if size == 0 {
            if has_record {
                move_record(&plan, source, target);
            }
        } else if plan.tiled_target == 0 {
            let structs = ends[0].mapping.locate(ends[0].index(first)).0;
            let tile = tile_like(structs);
            move_bytes(structs, tile, count * size);
            gpu::barrier();
            if has_record {
                move_record(&plan, (tile.add(thread * size), 0), target);
            }
        } else {
            let structs = ends[1].mapping.locate(ends[1].index(first)).0;
            let tile = tile_like(structs);
            if has_record {
                move_record(&plan, source, (tile.add(thread * size), 0));
            }
            gpu::barrier();
            move_bytes(tile, structs, count * size);
        }
    }
}

/// The place in shared memory that is equal to `structs` modulo 16.
fn tile_like(structs: *const u8) -> *mut u8 {
    gpu::shared_memory().wrapping_add(gpu::opaque(structs.addr() % 16))
}

/// The whole block copies bytes between addresses that are equal modulo 16.
unsafe fn move_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    let (bytes, thread) = (bytes as u32, gpu::thread()[0] as u32);
    let head = bytes.min(gpu::opaque(from.addr().wrapping_neg() % 16) as u32);
    let words = (bytes - head) / 16;
    // SAFETY: head, words and tail together are the `bytes` that the caller vouches for.
    unsafe {
        let (wide_from, wide_to) =
            (from.add(head as usize).cast::<Wide>(), to.add(head as usize).cast::<Wide>());
        let mut word = thread;
        while word < words {
            let at = |step: usize| {
                Some(word + (step * BLOCK) as u32).filter(|&word| word < words).map(|word| word as usize)
            };
            move_some::<Wide, 3>(|step| at(step).map(|word| (wide_from.add(word), wide_to.add(word))));
            word += 3 * BLOCK as u32;
        }
        let byte = if thread < head { thread } else { thread + 16 * words };
        if byte < bytes {
            to.add(byte as usize).write(from.add(byte as usize).read());
        }
    }
}

/// Each end is the address of a tile and a lane in it.
unsafe fn move_record(plan: &Plan, source: (*mut u8, usize), target: (*mut u8, usize)) {
    let [wide, long, int, short, byte] = plan.pieces_of_width.map(|count| count as u32);
    // SAFETY: the caller's promise; the pieces are sorted by width.
    unsafe {
        move_pieces::<Wide>(0, wide, source, target);
        move_pieces::<u64>(wide, long, source, target);
        move_pieces::<u32>(wide + long, int, source, target);
        move_pieces::<u16>(wide + long + int, short, source, target);
        move_pieces::<u8>(wide + long + int + short, byte, source, target);
    }
}

unsafe fn move_pieces<B: Copy + Default>(
    first: u32,
    count: u32,
    source: (*mut u8, usize),
    target: (*mut u8, usize),
) {
    let addresses = |index: u32| {
        let Piece { offset, stride, .. } = piece::<B>(index);
        let from = source.0.wrapping_add(offset[0] + source.1 * stride[0]);
        (from.cast_const().cast(), target.0.wrapping_add(offset[1] + target.1 * stride[1]).cast())
    };
    let (mut next, end) = (first, first + count);
    // SAFETY: the caller's promise.
    unsafe {
        if size_of::<B>() < 16 {
            while next + IN_FLIGHT as u32 <= end {
                move_some::<B, IN_FLIGHT>(|step| Some(addresses(next + step as u32)));
                next += IN_FLIGHT as u32;
            }
        }
        while next < end {
            move_some::<B, 2>(|step| Some(next + step as u32).filter(|&index| index < end).map(addresses));
            next += 2;
        }
    }
}

/// Does up to `N` loads, and then their stores.
unsafe fn move_some<B: Copy + Default, const N: usize>(
    addresses: impl Fn(usize) -> Option<(*const B, *mut B)>,
) {
    let mut values = [B::default(); N];
    // SAFETY: the caller's promise.
    unsafe {
        for (step, value) in values.iter_mut().enumerate() {
            if let Some((from, _)) = addresses(step) {
                *value = from.read();
            }
        }
        for (step, &value) in values.iter().enumerate() {
            if let Some((_, to)) = addresses(step) {
                to.write(value);
            }
        }
    }
}

/// Reads the parameter in place. Indexing it in Rust would first copy it to the stack.
fn piece<B>(index: u32) -> Piece {
    let (source, target, strides): (usize, usize, usize);
    // SAFETY: this reads three words of the kernel's parameter; callers stay below `MAX_PIECES`.
    unsafe {
        asm!(
            concat!(
                "{{ .reg .b64 at; mov.b64 at, ", parameters_symbol!(), "; add.s64 at, at, {3}; \
                 ld.param.u64 {0}, [at]; ld.param.u64 {1}, [at+8]; ld.param.u64 {2}, [at+16]; }}"
            ),
            out(reg64) source, out(reg64) target, out(reg64) strides, in(reg64) (8 * Plan::WORDS as u32 + 24 * index) as usize,
            options(pure, nomem, nostack),
        );
    }
    Piece { offset: [source, target], stride: [strides & 0xffff_ffff, strides >> 32], bytes: size_of::<B>() }
}
