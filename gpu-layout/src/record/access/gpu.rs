//! How the GPU moves a leaf: runs and wide columns as vectors, and stores only where there may be a change.

use super::{Load, Store, address};
use crate::record::{
    GpuLayout,
    coding::Coded,
    leaf::{Bits, Cursor, Visitor},
};
use core::{mem::MaybeUninit, ptr::copy_nonoverlapping};
use gpu_layout_runtime::{mapping::Mapping, target::gpu, unrolled};

/// Does nothing: a GPU hides the wait for memory behind its other warps.
#[inline(always)]
pub(crate) fn look_ahead<T>(_: &Mapping, _: usize) {}

/// The widest field that is moved as vectors, in pieces of 16 bytes.
const MAX_PIECES: usize = 8;

/// What one access moves. It is one integer, so that the optimiser keeps the access whole even when only a part of it is used.
type Piece = u128;

/// Room for a run of one column, or for one value of a wide column.
type Scratch = [Piece; MAX_PIECES];

const ZEROS: Scratch = [0; MAX_PIECES];

/// Copies a power of two bytes, or a multiple of 16, between addresses aligned to that or to 16.
#[inline(always)]
unsafe fn copy_aligned(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            1 => copy_nonoverlapping(from, to, 1),
            2 => to.cast::<u16>().write(from.cast::<u16>().read()),
            4 => to.cast::<u32>().write(from.cast::<u32>().read()),
            8 => to.cast::<u64>().write(from.cast::<u64>().read()),
            _ => {
                unrolled!(piece in batch MAX_PIECES => if 16 * piece < bytes {
                    to.cast::<Piece>().add(piece).write(from.cast::<Piece>().add(piece).read());
                });
            }
        }
    }
}

/// The width of the wide column that `at` is inside, if `W` fills it and it can be moved as vectors.
#[inline(always)]
fn vector_width<W: GpuLayout>(at: Cursor, flat: bool) -> Option<usize> {
    let (column, inner) = at.leaf::<W>();
    let fits = const { !W::SHAPE.coded }
        && inner == 0
        && column.start.group == 0
        && column.width.native == size_of::<W>()
        && (1..=size_of::<Scratch>()).contains(&column.width.packed);
    (flat && fits).then_some(column.width.packed)
}

#[repr(C, align(8))]
struct Aligned8<B>(B);

#[repr(C, align(16))]
struct Aligned16<B>(B);

/// Loads one leaf. In a group it loads the whole piece around it, and the optimiser shares that among the neighbours.
#[inline(always)]
unsafe fn load_leaf<B: Bits>(mapping: &Mapping, at: Cursor, index: usize) -> B {
    let (cell, (column, inner)) = (address::<B>(mapping, at, index), at.leaf::<B>());
    // SAFETY: the caller's promise. A flat mapping aligns a group's values, and all of their width belongs to the record.
    unsafe {
        if !mapping.flat || column.start.group == 0 {
            return cell.read();
        }
        let (bytes, mut piece) = (if column.start.group < 16 { column.start.group } else { 16 }, ZEROS);
        let within = (column.start.inner + inner) & (bytes - 1);
        copy_aligned(cell.byte_sub(within).cast(), piece.as_mut_ptr().cast(), bytes);
        piece.as_ptr().byte_add(within).cast::<B>().read()
    }
}

/// Stores one leaf. In a group the store has all the alignment that is known, so that the code generator can join it with
/// those of its neighbours.
#[inline(always)]
unsafe fn store_leaf<B: Bits>(mapping: &Mapping, at: Cursor, index: usize, new: B) {
    let (cell, (column, inner)) = (address::<B>(mapping, at, index), at.leaf::<B>());
    let is_aligned =
        |to: usize| mapping.flat && column.start.group >= to && (column.start.inner + inner) & (to - 1) == 0;
    // SAFETY: the caller's promise. A flat mapping aligns a group's values, and each branch writes the leaf alone.
    unsafe {
        if is_aligned(16) {
            (*cell.cast::<Aligned16<B>>()).0 = new;
        } else if is_aligned(8) {
            (*cell.cast::<Aligned8<B>>()).0 = new;
        } else {
            cell.write(new);
        }
    }
}

impl<T, const R: usize> Visitor for Load<'_, T, R> {
    #[inline(always)]
    unsafe fn large_array<E: GpuLayout, const N: usize>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { self.load_large::<E, N>(at) }
    }

    #[inline(always)]
    unsafe fn coded<C: Coded>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { self.load_coded::<C>(at) }
    }

    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        let own = |r: usize| at.within::<B, T>(self.records.wrapping_add(r));
        // SAFETY: the addresses are those of this leaf in each record. A run of a plain column is aligned.
        unsafe {
            if R > 1 && at.leaf::<B>().0.width.packed == size_of::<B>() {
                let mut run = MaybeUninit::<Scratch>::uninit();
                copy_aligned(
                    address::<B>(self.mapping, at, self.index).cast(),
                    run.as_mut_ptr().cast(),
                    R * size_of::<B>(),
                );
                unrolled!(r in batch R => own(r).write(run.as_ptr().cast::<B>().add(r).read()));
            } else {
                unrolled!(r in batch R => own(r).write(load_leaf(self.mapping, at, self.index + r)));
            }
        }
    }

    #[inline(always)]
    unsafe fn whole<W: GpuLayout>(&mut self, at: Cursor) {
        // SAFETY: a flat mapping aligns the column's values, and all of their width is allocated.
        unsafe {
            let Some(width) = vector_width::<W>(at, self.mapping.flat) else { return W::visit(self, at) };
            unrolled!(r in batch R => {
                let (cell, mut value) = (address::<u8>(self.mapping, at, self.index + r), ZEROS);
                copy_aligned(cell, value.as_mut_ptr().cast(), width);
                copy_nonoverlapping(value.as_ptr().cast(), at.within::<u8, T>(self.records.add(r)), size_of::<W>());
            });
        }
    }
}

/// Finds whether the optimiser can prove that no leaf has changed.
struct Unchanged<'a, T, const R: usize>(Option<&'a [T; R]>, &'a [T; R], bool);

impl<T, const R: usize> Visitor for Unchanged<'_, T, R> {
    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        let Self(Some(old), new, all) = self else { return self.2 = false };
        // SAFETY: both addresses are those of this leaf.
        unsafe {
            unrolled!(r in batch R => *all &= gpu::proven(at.within::<B, T>(&old[r]).read() == at.within::<B, T>(&new[r]).read()));
        }
    }
}

/// Copies the leaves of a wide value, and none of its padding.
struct Gather<'a, T>(&'a T, *mut u8);

impl<T> Visitor for Gather<'_, T> {
    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        // SAFETY: the target is as wide as the column that the leaf is inside.
        unsafe { self.1.add(at.leaf::<B>().1).cast::<B>().write(at.within::<B, T>(self.0).read()) }
    }
}

impl<T, const R: usize> Visitor for Store<'_, T, R> {
    #[inline(always)]
    unsafe fn large_array<E: GpuLayout, const N: usize>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { self.store_large::<E, N>(at) }
    }

    #[inline(always)]
    unsafe fn coded<C: Coded>(&mut self, at: Cursor) {
        // SAFETY: the caller's promise.
        unsafe { self.store_coded::<C>(at) }
    }

    #[inline(always)]
    unsafe fn leaf<B: Bits>(&mut self, at: Cursor) {
        let mut unchanged = Unchanged(self.old, self.new, true);
        // SAFETY: the addresses are those of this leaf in each record. A run of a plain column is aligned.
        unsafe {
            unchanged.leaf::<B>(at);
            if unchanged.2 {
            } else if R > 1 && at.leaf::<B>().0.width.packed == size_of::<B>() {
                let mut run = MaybeUninit::<Scratch>::uninit();
                unrolled!(r in batch R => run.as_mut_ptr().cast::<B>().add(r).write(at.within::<B, T>(&self.new[r]).read()));
                copy_aligned(
                    run.as_ptr().cast(),
                    address::<B>(self.mapping, at, self.index).cast(),
                    R * size_of::<B>(),
                );
            } else {
                unrolled!(r in batch R => store_leaf(self.mapping, at, self.index + r, at.within::<B, T>(&self.new[r]).read()));
            }
        }
    }

    #[inline(always)]
    unsafe fn whole<W: GpuLayout>(&mut self, at: Cursor) {
        let mut unchanged = Unchanged(self.old, self.new, true);
        // SAFETY: a flat mapping aligns the column's values, and all of their width belongs to the record.
        unsafe {
            let Some(width) = vector_width::<W>(at, self.mapping.flat) else { return W::visit(self, at) };
            W::visit(&mut unchanged, at);
            unrolled!(r in batch R => if !unchanged.2 {
                let mut value = ZEROS;
                W::visit(&mut Gather(&self.new[r], value.as_mut_ptr().cast()), at);
                copy_aligned(value.as_ptr().cast(), address::<u8>(self.mapping, at, self.index + r), width);
            });
        }
    }
}
