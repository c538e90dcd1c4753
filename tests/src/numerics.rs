//! The math functions and the generator, as kernels.

use gpu_layout::{prelude::*, random::Random};

pub const ACCURATE: usize = 24;

#[kernel(for <f32>, <f64>)]
pub fn accurate<R: Real>(out: &mut [R; ACCURATE], &[x, y]: &[R; 2]) {
    use math::*;
    *out = [
        x.sqrt(),
        x.mul_add(y, x),
        x.floor(),
        x.ceil(),
        x.trunc(),
        x.round(),
        x.round_ties_even(),
        x / y,
        x * y + x,
        fmod(x, y),
        rsqrt(x),
        exp(x),
        ln(x),
        pow(x, y),
        sin(x),
        cos(x),
        tan(x),
        asin(x),
        acos(x),
        atan(x),
        atan2(x, y),
        tanh(x),
        erf(x),
        erfc(x),
    ];
}

#[kernel]
pub fn approximate(out: &mut ([f32; 7], f64), &x: &f32) {
    use math::fast::*;
    *out = ([recip(x), rsqrt(x), sqrt(x), exp(x), ln(x), sin(x), cos(x)], recip(f64::from(x) * 1.1));
}

#[kernel]
pub fn draw(out: &mut (f32, f64, f32, f64), #[index] i: usize, seed: u64) {
    let mut random = Random::new(seed, i as u64, 3);
    *out = (random.uniform(), random.uniform(), random.normal(), random.normal());
}

#[kernel(for <f32>, <f64>)]
pub fn invert<R: Real>(x: &mut R) {
    *x = math::recip_normal(*x);
}

#[kernel]
pub fn wrap_and_raise(out: &mut [f64; 4], x: &f64) {
    *out = [x.rem_euclid(2.5), math::powi(*x, 0), math::powi(*x, 5), math::powi(*x, -2)];
}
