//! The GPU's entry points: which records each thread takes. `launch` picks the grids that they expect.

use crate::{
    accumulate::{LANES, MAX_GROUPS, group_len},
    kernel::{
        Kernel,
        invoke::{Shared, invoke},
        params::{
            Param, Position,
            signature::{ACCUMULATES, FINISHES, GATHERS, GRID, TEAM},
            words::{HEADER_WORDS, NARROW_LIMIT, Reader},
        },
    },
    team::exec,
};
use gpu_layout_runtime::{mapping::Region, target::gpu};

/// Drops the function that launches a kernel, and keeps one of the same name that holds its registration.
#[doc(hidden)]
#[macro_export]
macro_rules! __launcher {
    ({ $($launcher:tt)* } or { $($stand_in:tt)* }) => { $($stand_in)* };
}

/// Leaves out the items of `Kernel` that only the host has.
#[doc(hidden)]
#[macro_export]
macro_rules! __cpu_entry_points {
    ($image:ident) => {};
}

/// Emits the entry points of some instances of a kernel.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_kernel {
    ($name:ident, $bundle:expr, $(($kernel:ty, $hash:literal))*) => {
        $(const _: () = {
            const __ID: u64 = $crate::__kernel_id!($hash);
            $crate::__register_kernel!(@entry $name, $kernel, columns);
            $crate::__register_kernel!(@entry $name, $kernel, batched);
            $crate::__register_kernel!(@entry $name, $kernel, general);
            <$kernel as $crate::__private::Kernel>::CHECK
        };)*
    };
    (@entry $name:ident, $kernel:ty, $variant:ident) => {
        $crate::__private::in_root_package! { const _: () = {
            use $crate::__private::{Kernel as __Traits, Param as __Param, entry as __entry};
            type __Words = [u64; __entry::words::<$kernel>()];

            unsafe extern "ptx-kernel" fn entry(words: __Words) {
                if const { __entry::$variant::exists::<$kernel>() } {
                    // SAFETY: the assembly is a comment, and the host has written the words for this kernel.
                    unsafe {
                        $crate::__private::mark_entry! {
                            name: [::core::module_path!(), "::", ::core::stringify!($name)],
                            variant: $variant,
                            id: __ID,
                            block: <$kernel as __Traits>::BLOCK,
                            resident: <$kernel as __Traits>::RESIDENT,
                            stack: <$kernel as __Traits>::STACK,
                            packed: <<$kernel as __Traits>::Params as __Param>::SIGNATURE.fingerprint(<$kernel as __Traits>::BLOCK),
                            native: <<$kernel as __Traits>::Params as __Param>::SIGNATURE.native_hash,
                        };
                        __entry::$variant::run::<$kernel>(words.as_ptr());
                    }
                }
            }

            #[used]
            static ENTRY: unsafe extern "ptx-kernel" fn(__Words) = entry;
        }; }
    };
}

pub const fn words<K: Kernel>() -> usize {
    HEADER_WORDS + K::Params::SIGNATURE.words
}

macro_rules! variants {
    ($($name:ident: |$signature:ident| $exists:expr, flat $flat:literal, batched $batched:literal;)*) => {$(
        pub mod $name {
            use super::*;

            pub const fn exists<K: Kernel>() -> bool {
                let $signature = K::Params::SIGNATURE;
                $exists
            }

            /// # Safety
            ///
            /// The words and the grid must be those that the host makes for this variant of this kernel.
            #[inline(always)]
            pub unsafe fn run<K: Kernel>(words: *const u64) {
                // SAFETY: the caller's promise.
                unsafe { super::run::<K, $flat, $batched>(words) }
            }
        }
    )*};
}

variants! {
    columns: |_signature| true, flat true, batched false;
    batched: |signature| !signature.has(ACCUMULATES | TEAM | GRID) && (signature.rank > 1 || !signature.has(GATHERS)), flat true, batched true;
    general: |_signature| true, flat false, batched false;
}

#[inline(always)]
unsafe fn run<K: Kernel, const FLAT: bool, const BATCHED: bool>(words: *const u64) {
    if const { K::FAST_MATH } {
        gpu::mark_fast_math();
    }
    if gpu::has_failed() {
        return;
    }
    // SAFETY: the caller's promise. Each driver gives every position in the domain to one thread.
    unsafe {
        let mut reader = Reader::new(words, FLAT, const { FLAT && K::Params::SIGNATURE.is_narrow() });
        if const { !FLAT && K::Params::SIGNATURE.has(FINISHES) }
            && let Some(round) = reader.round()
        {
            return K::Params::finish(&mut reader, round, gpu::block()[0]);
        }
        if const { K::Params::SIGNATURE.has(TEAM | GRID) } {
            reader.shared = gpu::shared_memory();
            let shared = K::Params::decode(&mut reader);
            return invoke::<K, 1>(
                &shared,
                &mut { K::Params::NO_PARTIAL },
                Position::new([gpu::block()[0], 0, 0]),
            );
        }
        // Plain columns have the kernel's own rank, so the other dimensions are constants.
        let rank = if FLAT { const { K::Params::SIGNATURE.rank } } else { 3 };
        let [width, height, depth] = reader.domain;
        reader.domain = [width, if rank > 1 { height } else { 1 }, if rank > 2 { depth } else { 1 }];
        reader.narrow_rows = FLAT && rank > 1;
        let (domain, shared) = (reader.domain, K::Params::decode(&mut reader));
        if const { K::Params::SIGNATURE.has(ACCUMULATES) } {
            in_groups::<K>(&shared, domain);
        } else if const { !BATCHED } {
            in_batches::<K, FLAT, 1>(&shared, domain, rank);
        } else if const { K::Params::SIGNATURE.batch() == 4 } {
            in_batches::<K, FLAT, 4>(&shared, domain, rank);
        } else {
            in_batches::<K, FLAT, 8>(&shared, domain, rank);
        }
    }
}

#[inline(always)]
unsafe fn in_batches<K: Kernel, const FLAT: bool, const R: usize>(
    shared: &Shared<K>,
    [width, height, depth]: [usize; 3],
    rank: usize,
) {
    let (block, thread) = (gpu::block(), gpu::thread());
    // The first record of a thread, along one axis.
    let first = |block: usize, size: usize, thread: usize, batch: usize| {
        if const { FLAT && K::Params::SIGNATURE.is_narrow() } {
            // No thread of a narrow launch lies beyond twice the limit, and the mask tells the optimiser so.
            let first = (block as u32)
                .wrapping_mul(size as u32)
                .wrapping_add(thread as u32)
                .wrapping_mul(batch as u32);
            (first & (2 * NARROW_LIMIT - 1) as u32) as usize
        } else {
            (block * size + thread) * batch
        }
    };
    let (position, remaining) = if rank == 1 {
        let x = first(block[0], K::BLOCK, thread[0], R);
        (Position::new([x, 0, 0]), width.saturating_sub(x))
    } else {
        // A grid has too few blocks in `y` for a tall array, so its bands of rows run on through `z`. For any layout,
        // the planes follow in the same count.
        let (size, band) = (gpu::block_size(), block[1] + block[2] * gpu::grid_size()[1]);
        let (band, z) = if FLAT && rank == 3 {
            (block[1], block[2])
        } else if depth > 1 {
            let bands = height.div_ceil((size[1] * R).max(1)).max(1);
            (band % bands, band / bands)
        } else {
            (band, 0)
        };
        let (x, y) = (first(block[0], size[0], thread[0], 1), first(band, size[1], thread[1], R));
        (
            Position { at: [x, y, z], vertical: true },
            if x < width && z < depth { height.saturating_sub(y) } else { 0 },
        )
    };
    let partial = &mut { K::Params::NO_PARTIAL };
    // SAFETY: the caller's promise; `remaining` keeps the positions inside the domain.
    unsafe {
        if remaining >= R {
            invoke::<K, R>(shared, partial, position);
        } else if const { R > 1 } {
            // The bound is hidden from the optimiser, which would otherwise unroll this rare loop.
            for r in 0..gpu::opaque(remaining) {
                invoke::<K, 1>(shared, partial, Position::new(position.nth(r)));
            }
        }
    }
}

/// A warp takes one group of records.
#[inline(always)]
unsafe fn in_groups<K: Kernel>(shared: &Shared<K>, domain: [usize; 3]) {
    let thread = gpu::block()[0] * K::BLOCK + gpu::thread()[0];
    let (group, lane, region) = (thread / LANES, thread % LANES, Region::dense(domain));
    let (len, step) = (region.count(), group_len(region.count(), MAX_GROUPS));
    let mut partial = K::Params::NO_PARTIAL;
    // SAFETY: the caller's promise. The whole warp reaches the reduction.
    unsafe {
        let (mut n, end) = (group * step + lane, len.min((group + 1) * step));
        while n < end {
            let at = if len == domain[0] { [n, 0, 0] } else { region.position(n) };
            invoke::<K, 1>(shared, &mut partial, Position::new(at));
            n += LANES;
        }
        let total = exec::reduce_groups(&partial, LANES, K::Params::merge);
        if lane == 0 && group < MAX_GROUPS {
            K::Params::publish(shared, group, total);
        }
    }
}
