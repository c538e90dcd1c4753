//! A user's own operators and predicates, and kernels that add and remove records.

use crate::records::{Padded, Particle};
use gpu_layout::{accumulate::Operator, prelude::*};
use gpu_layout_kernels::{Neighbors, Predicate, Quad, reduce, scan, segments, select};

/// `x -> scale * x + shift`. Composing these is associative, and does not commute.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Affine {
    pub scale: u64,
    pub shift: u16,
}

pub struct Compose;

impl Operator<Affine> for Compose {
    const IDENTITY: Affine = Affine { scale: 1, shift: 0 };

    fn combine(first: Affine, then: Affine) -> Affine {
        let shift = first.shift.wrapping_mul(then.scale as u16).wrapping_add(then.shift);
        Affine { scale: first.scale.wrapping_mul(then.scale), shift }
    }
}

/// Wider than a team of any size could exchange.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct Moments {
    pub count: u32,
    pub sums: [i64; 9],
}

pub struct Merge;

impl Operator<Moments> for Merge {
    const IDENTITY: Moments = Moments { count: 0, sums: [0; 9] };

    fn combine(a: Moments, b: Moments) -> Moments {
        Moments { count: a.count + b.count, sums: core::array::from_fn(|k| a.sums[k] + b.sums[k]) }
    }
}

pub struct CheckedAdd;

impl Operator<u32> for CheckedAdd {
    const IDENTITY: u32 = 0;

    fn combine(a: u32, b: u32) -> u32 {
        let Some(sum) = a.checked_add(b) else { panic!("the sum overflows") };
        sum
    }
}

#[derive(Clone, Copy, GpuLayout)]
pub struct IdBelow(pub u32);

impl Predicate for IdBelow {
    type Record = Particle;

    fn test(&self, particle: &Particle) -> bool {
        assert!(particle.mass >= 0.0, "a mass is negative");
        particle.id < self.0
    }
}

#[derive(Clone, Copy, GpuLayout)]
pub struct OddByte;

impl Predicate for OddByte {
    type Record = Padded;

    fn test(&self, record: &Padded) -> bool {
        record.a % 2 == 1
    }
}

#[derive(Clone, Copy, GpuLayout)]
pub struct Rising;

impl Predicate for Rising {
    type Record = (u8, u32);

    fn test(&self, &(small, large): &(u8, u32)) -> bool {
        small < large as u8
    }
}

gpu_layout::instantiate!(
    scan<Affine, Compose>,
    reduce<Moments, Merge>,
    scan<Moments, Merge>,
    reduce<u32, CheckedAdd>,
    scan<u32, CheckedAdd>,
    segments<Affine, Compose>,
    segments<Moments, Merge>,
    segments<u32, CheckedAdd>,
    select<IdBelow>,
    select<OddByte>,
    select<Rising>
);

/// An even number splits in two, 1 dies, and any other loses 1.
#[kernel]
pub fn split(size: &mut (u32, f64), gone: &mut bool, born: Appender<(u32, f64)>) {
    assert!(size.0 != 0, "nothing cannot split");
    *gone = size.0 == 1;
    if size.0.is_multiple_of(2) {
        size.0 /= 2;
        born.push((size.0, size.1 + 1.0));
    } else {
        size.0 -= 1;
    }
}

#[kernel]
pub fn emit(size: &u32, fitted: &mut bool, born: Appender<(u32, f64)>) {
    *fitted = born.push((*size, 0.0));
}

#[kernel]
pub fn total_size(size: &(u32, f64), total: Sum<u32>) {
    total.add(size.0);
}

/// The sum of the neighbours' indices, by each of the two ways through them.
#[kernel]
pub fn sum_neighbors(sums: &mut [u64; 2], #[index] i: usize, count: &u32, #[column] quads: View<Quad>) {
    let neighbors = Neighbors::new(*count, quads);
    *sums = [neighbors.iter().sum::<usize>() as u64, 0];
    neighbors.for_each_quad(
        |quad| quad,
        |quad| {
            gpu_layout::unroll::<4>(|k| {
                sums[1] += if quad[k] as usize == i { 0 } else { u64::from(quad[k]) }
            });
        },
    );
}
