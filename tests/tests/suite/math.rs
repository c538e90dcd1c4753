//! The math functions and the random generator.

use crate::support::*;
use gpu_layout::{
    prelude::*,
    random::{Random, philox},
};
use gpu_layout_tests::numerics::*;

/// The platform's function in `f64`, which is within one unit of its last place, and our stated error.
type Reference = (&'static str, fn(f64, f64) -> f64, f64);

unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
}

/// In the order of the kernel's results, after those that are exact.
const REFERENCES: [Reference; 14] = [
    ("rsqrt", |x, _| 1.0 / x.sqrt(), 2.0),
    ("exp", |x, _| x.exp(), 1.0),
    ("ln", |x, _| x.ln(), 1.0),
    ("pow", f64::powf, 1.0),
    ("sin", |x, _| x.sin(), 2.0),
    ("cos", |x, _| x.cos(), 2.0),
    ("tan", |x, _| x.tan(), 4.0),
    ("asin", |x, _| x.asin(), 1.0),
    ("acos", |x, _| x.acos(), 1.0),
    ("atan", |x, _| x.atan(), 1.0),
    ("atan2", f64::atan2, 2.0),
    ("tanh", |x, _| x.tanh(), 3.0),
    ("erf", |x, _| erf(x), 1.0),
    ("erfc", |x, _| erfc(x), 4.0),
];

/// Special values, multiples of π/2, and random numbers of every size.
fn inputs<R: Real>(largest_exponent: i32) -> Vec<[R; 2]> {
    let special = [
        0.0,
        -0.0,
        0.5,
        -2.5,
        0.499_999_97,
        0.499_999_999_999_999_94,
        1.0,
        88.7,
        -103.0,
        709.7,
        -744.0,
        1e-42,
        5e-324,
        f64::INFINITY,
        -f64::INFINITY,
        f64::NAN,
    ];
    let mut inputs = Vec::from_iter(special.into_iter().flat_map(|x| special.map(|y| [x, y])));
    inputs.extend((1..2000).map(|n| [f64::from(n * n * 13) * std::f64::consts::FRAC_PI_2, 0.1]));
    inputs.extend((0..60_000).map(|i| {
        let mut random = Random::new(3, i, 0);
        let exponent = [0, 3, 7, 16, 30, random.next_u32() as i32 % largest_exponent][i as usize % 6];
        [(2.0 * random.uniform::<f64>() - 1.0) * 2_f64.powi(exponent), 8.0 * random.uniform::<f64>() - 4.0]
    }));
    inputs.into_iter().map(|pair| pair.map(R::from_f64)).collect()
}

fn check<R: Real + std::ops::Rem<Output = R>>(largest_exponent: i32, smallest: f64) {
    let inputs = inputs::<R>(largest_exponent);
    let canonical = |x: R| if x.is_nan() { u64::MAX } else { x.to_f64().to_bits() };
    let results = same_on_each_device(|device| {
        let mut out = upload(device, vec![[R::ZERO; ACCURATE]; inputs.len()]);
        accurate(&mut out, &upload(device, inputs.clone()))?;
        Ok(Vec::from_iter(out.to_vec()?.into_iter().map(|row| row.map(canonical))))
    });
    // An `f64` reference is itself rounded, and has an error of its own.
    let reference_error = if size_of::<R>() == 8 { 1.0 } else { 0.0 };
    for (&[x, y], row) in inputs.iter().zip(results) {
        let exact = [
            x.sqrt(),
            x.mul_add(y, x),
            x.floor(),
            x.ceil(),
            x.trunc(),
            x.round(),
            x.round_ties_even(),
            x / y,
            x * y + x,
            x % y,
        ];
        assert_eq!(row[..10], exact.map(canonical), "at {x:?}, {y:?}");
        for (&bits, (name, reference, allowed)) in row[10..].iter().zip(REFERENCES) {
            let (found, expected) = (f64::from_bits(bits), reference(x.to_f64(), y.to_f64()));
            let unit = (f64::from_bits(expected.to_bits() & 0x7ff << 52) * R::EPSILON.to_f64()).max(smallest);
            let close = expected != 0.0 && (found - expected).abs() / unit <= allowed + reference_error;
            assert!(
                close || bits == canonical(R::from_f64(expected)),
                "{name}({x:?}, {y:?}) is {found:e}, not {expected:e}"
            );
        }
    }
}

#[test]
fn single_precision_is_within_its_stated_error_with_the_same_bits_everywhere() {
    check::<f32>(128, f32::from_bits(1).into());
}

#[test]
fn double_precision_is_within_its_stated_error_with_the_same_bits_everywhere() {
    check::<f64>(1023, f64::from_bits(1));
}

#[test]
fn the_fast_family_is_within_its_stated_error() {
    on_each_device(|device| {
        let inputs = Vec::from_iter((1..31_415).map(|n| n as f32 * 1e-4));
        let mut out = upload(device, vec![([0.0; 7], 0.0); inputs.len()]);
        approximate(&mut out, &upload(device, inputs.clone()))?;
        for (x, (found, wide)) in inputs.into_iter().map(f64::from).zip(out.to_vec()?) {
            let relative = |value: f64, error: f64| (value, error * value);
            let expected = [
                relative(1.0 / x, 2.4e-7),
                relative(1.0 / x.sqrt(), 3e-7),
                relative(x.sqrt(), 3e-7),
                relative(x.exp(), 3e-7 * (1.0 + x)),
                (x.ln(), 4e-7 * x.ln().abs().max(1.0)),
                (x.sin(), 1e-6),
                (x.cos(), 1e-6),
            ];
            for (which, (found, (expected, allowed))) in found.into_iter().zip(expected).enumerate() {
                assert!((f64::from(found) - expected).abs() <= allowed, "function {which} of {x} is {found}");
            }
            assert!(wide.mul_add(x * 1.1, -1.0).abs() <= 2.0 * f64::EPSILON);
        }
        Ok(())
    });
}

#[test]
fn philox_gives_its_published_answers() {
    assert_eq!(philox([0; 4], [0; 2]), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    assert_eq!(philox([u32::MAX; 4], [u32::MAX; 2]), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
}

/// Seeded runs must give the same numbers in every release.
#[test]
fn each_distribution_keeps_its_formula() {
    let mut random = Random::new(2 << 32 | 1, 4 << 32 | 3, 6 << 32 | 5);
    let blocks = [0, 1].map(|block| philox([block, 3, 5, 6 << 16 | 4], [1, 2]));
    assert_eq!([(); 8].map(|()| random.next_u32()), *blocks.as_flattened());

    let [first, second] =
        [0xe169_c58d_6627_e8d5_u64, 0x9b00_dbd8_bc57_ac4c].map(|bits| (bits >> 11) as f64 / 2_f64.powi(53));
    let (fresh, radius) = (|| Random::new(0, 0, 0), (-2.0 * (1.0 - first).ln()).sqrt());
    assert_eq!((fresh().uniform(), fresh().uniform()), (0x66_27e8 as f32 / 2_f32.powi(24), first));
    let ((x, y), (sine, cosine)) = (fresh().normal_pair::<f64>(), (std::f64::consts::TAU * second).sin_cos());
    assert!((x - radius * cosine).hypot(y - radius * sine) < 1e-14 && fresh().normal::<f64>() == x);
}

#[test]
fn random_numbers_have_their_moments_and_the_same_bits_everywhere() {
    let draws = same_on_each_device(|device| {
        let mut out = upload(device, vec![(0.0, 0.0, 0.0, 0.0); 100_000]);
        draw(&mut out, 11).and_then(|()| out.to_vec())
    });
    let draws = Vec::from_iter(draws.into_iter().map(|(a, b, c, d)| [a.into(), b, c.into(), d]));
    assert!(draws.iter().all(|row| (0.0..1.0).contains(&row[0]) && (0.0..1.0).contains(&row[1])));
    let mean = |of: &dyn Fn(&[f64; 4]) -> f64| draws.iter().map(of).sum::<f64>() / draws.len() as f64;
    for (k, (first, second)) in
        [(0.5, 1.0 / 3.0), (0.5, 1.0 / 3.0), (0.0, 1.0), (0.0, 1.0)].into_iter().enumerate()
    {
        assert!(
            (mean(&|row| row[k]) - first).abs() < 0.015 * second
                && (mean(&|row| row[k] * row[k]) - second).abs() < 0.02 * second
        );
    }
    assert!(mean(&|row| row[2] * row[3]).abs() < 0.015);
}

#[test]
fn the_reciprocal_without_branches_is_correctly_rounded() {
    fn check<R: Real>(device: &Device, values: Vec<R>) -> gpu_layout::Result<()> {
        let mut inverses = upload(device, values.clone());
        gpu_layout_tests::numerics::invert::<R>(&mut inverses)?;
        values
            .into_iter()
            .zip(inverses.to_vec()?)
            .for_each(|(x, inverse)| assert!(inverse == x.recip(), "{x:e}", x = x.to_f64()));
        Ok(())
    }
    on_each_device(|device| {
        check(device, (0..1 << 23).map(|bits| f32::from_bits(bits | (5 + bits % 244) << 23)).collect())?;
        let next_to_powers =
            (-960..960).flat_map(|n| (-3..=3).map(move |k| 2.0_f64.powi(n).to_bits().wrapping_add_signed(k)));
        check(device, next_to_powers.map(f64::from_bits).collect())?;
        check(device, random_values(1 << 21, |random| (random.uniform::<f64>() - 0.5) * 50.0))
    });
}

#[test]
fn a_euclidean_remainder_and_whole_powers_are_right() {
    on_each_device(|device| {
        let mut out = upload(device, [[0.0; 4]; 3]);
        wrap_and_raise(&mut out, &upload(device, [-0.5, 8.0, -4.0]))?;
        assert_eq!(
            out.to_vec()?,
            [[2.0, 1.0, -0.03125, 4.0], [0.5, 1.0, 32768.0, 0.015625], [1.0, 1.0, -1024.0, 0.0625]]
        );
        Ok(())
    });
    [-1e-20, -7.5, 0.3, -1e300]
        .into_iter()
        .for_each(|x| assert_eq!(Real::rem_euclid(x, -2.5), f64::rem_euclid(x, -2.5)));
}
