//! Kernels with one invocation for each record.

use crate::records::*;
use gpu_layout::{kernel_println, prelude::*};

#[kernel]
pub fn drift(p: &mut Particle, dt: f32) {
    for k in 0..3 {
        p.pos[k] += p.vel[k] * dt;
    }
}

#[kernel(block = 128)]
pub fn number(out: &mut u32, #[index] i: usize) {
    *out = i as u32;
}

#[kernel]
pub fn add(out: &mut f32, a: &f32, b: &f32) {
    *out = a + b;
}

#[kernel]
pub fn increment(byte: &mut u8) {
    *byte = byte.wrapping_add(1);
}

/// Passes through registers what containers otherwise only copy.
#[kernel(for <Zoo>, <Wide>, <Padded>, <Unit>, <crate::groups::Bundle>, <Whole<[f32; 3]>>)]
pub fn assign<T: GpuLayout>(out: &mut T, input: &T) {
    *out = *input;
}

#[kernel(for <Zoo>, <Wide>)]
pub fn broadcast<T: GpuLayout>(out: &mut T, value: T) {
    *out = value;
}

#[kernel(for <f32>, <f64>)]
pub fn totals<R: Real>(value: &R, sum: Sum<R>, least: Min<R>, most: Max<[R; 2]>, count: Sum<u64>) {
    sum.add(*value);
    least.add(*value);
    most.add([*value, -*value]);
    count.add(1);
}

gpu_layout::instantiate!(upstream::scale<f32>);

pub const POSITIVE_LINE: u32 = line!() + 3;
#[kernel]
pub fn expect_positive(value: &mut f32) {
    assert!(*value > 0.0, "values must be positive");
    *value += 1.0;
}

pub const RECURSION_LINE: u32 = line!() + 2;
fn fibonacci(n: u32) -> u32 {
    assert!(n < 20, "too deep");
    if n < 2 { n } else { fibonacci(n - 1) + fibonacci(n - 2) }
}

#[kernel]
pub fn recurse(n: &mut u32) {
    *n = fibonacci(*n);
}

/// Takes some milliseconds on either device for a few thousand records, and then adds 1.
#[kernel]
pub fn slow_increment(value: &mut u32, turns: u32) {
    let mut state = *value | 1;
    for _ in 0..turns {
        state = state.wrapping_mul(state | 3);
    }
    *value = value.wrapping_add(state & 1);
}

#[kernel]
pub fn announce(value: &f32, #[index] i: usize) {
    kernel_println!("value {i} is {value:.2}, 100%s");
}

/// Each invocation takes a lock, of the kind that `how` names, and adds 1 to `state[2]`. The one at `victim` panics
/// while it holds the lock.
#[kernel]
pub fn count_under_lock(_: &u8, #[index] i: usize, state: AtomicView<u32>, how: u8, victim: usize) {
    let lock = state.ordered(core::sync::atomic::Ordering::AcqRel);
    match how {
        0 => while lock.compare_exchange(0, 0, 1).is_err() {},
        1 => while lock.swap(0, 1) == 1 {},
        2 => while lock.fetch_or(0, 1) & 1 == 1 {},
        _ => {
            let ticket = lock.fetch_add(1, 1);
            while lock.load(0) != ticket {}
        }
    }
    assert!(i != victim, "the holder gives up");
    state.store(2, state.load(2) + 1);
    lock.fetch_add(0, if how < 3 { u32::MAX } else { 1 });
}

// The rest are for the tests that read PTX.

#[kernel]
pub fn two_of_many(record: &mut SixtyFour) {
    record.fields[7][5] += record.fields[2][1];
}

#[kernel]
pub fn grow_older(record: &mut Flagged) {
    record.age = record.age.wrapping_add(1);
}

#[kernel]
pub fn checked_with_assert_eq(p: &mut Particle) {
    assert_eq!(p.id, 7, "mass {}", p.mass);
    p.charge = 1.0;
}

pub fn large_helper(p: &mut Particle) {
    for _ in 0..40 {
        p.mass = math::exp(p.mass) - math::sin(p.mass);
    }
}

#[kernel]
pub fn through_helpers(p: &mut Particle) {
    large_helper(p);
    large_helper(p);
}

#[kernel]
pub fn index_a_copy(p: &mut Particle, axis: usize) {
    let [x, y, z] = p.vel;
    p.mass = if axis == 0 {
        x
    } else if axis == 1 {
        y
    } else {
        z
    };
}

/// Smaller on the host, where the compiler reorders its fields.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[cfg_attr(gpu_build, repr(C))]
pub struct OtherSize(pub u8, pub u64, pub u8);

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
pub struct OtherFields(#[cfg(gpu_build)] pub u8, #[cfg(not(gpu_build))] pub bool);

gpu_layout::instantiate!(assign<OtherSize>, assign<OtherFields>);

#[kernel(block = OTHER_BLOCK)]
pub fn other_block(out: &mut u8) {
    *out = 1;
}

/// Programs may test for the target by its own name too.
const OTHER_BLOCK: usize = if cfg!(target_os = "cuda") { 256 } else { 64 };
