//! The numeric methods and casts of the primitive types give the host's results on every device.

use crate::support::{on_each_device, upload};
use gpu_layout::{GpuVec, Result};
use gpu_layout_tests::core_methods::*;
use std::{any::type_name, collections::BTreeSet, fmt::Debug};

/// What a test needs of one type. Keeping the rest free of the type saves compiling it for each.
struct Subject {
    name: &'static str,
    expressions: &'static [&'static str],
    show: fn(u128) -> String,
    on_host: fn(usize, u128, u128) -> Outcome,
    launch: Launch,
}

/// The positions of an expression and of its two operands.
type Case = [usize; 3];

/// The kernel of one type.
type Launch = fn(&mut GpuVec<Outcome>, &GpuVec<Case>, &GpuVec<u128>) -> Result<()>;

impl Subject {
    fn of<T: Methods + Debug + 'static>() -> Self {
        Self {
            name: type_name::<T>(),
            expressions: T::EXPRESSIONS,
            show: |bits| format!("{:?}", T::narrow(bits)),
            on_host: |expression, x, y| T::evaluate(expression, T::narrow(x), T::narrow(y)),
            launch: |out, cases, values| sweep::<T>(out, cases, values),
        }
    }

    /// Runs each expression at all pairs of the values, and reports the first failure of each.
    fn check(&self, values: Vec<u128>) {
        let len = values.len();
        let cases =
            (0..self.expressions.len() * len * len).map(|n| [n / (len * len), n / len % len, n % len]);
        let cases = Vec::from_iter(cases);
        on_each_device(|device| {
            let mut out = upload(device, vec![(0, false); cases.len()]);
            (self.launch)(&mut out, &upload(device, cases.clone()), &upload(device, values.clone()))?;
            let (mut failed, mut report) = (None, String::new());
            for (&[expression, x, y], found) in cases.iter().zip(out.to_vec()?) {
                let expected = (self.on_host)(expression, values[x], values[y]);
                if found != expected && failed.replace(expression) != Some(expression) {
                    let (text, [x, y]) =
                        (self.expressions[expression], [values[x], values[y]].map(self.show));
                    report += &format!("\n`{text}` at x = {x}, y = {y} is {found:x?}, not {expected:x?}");
                }
            }
            assert!(failed.is_none(), "wrong results for {} on {device}, in hex:{report}", self.name);
            Ok(())
        });
    }
}

/// Small numbers, the powers of two at which some type ends and their neighbours, and a mixed bit pattern.
/// Each comes with its negative, and is wrapped to this many bits.
fn integer_edges(bits: u32) -> Vec<u128> {
    let powers = [3, 4, 5, 6, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 127].map(|exponent| 1_u128 << exponent);
    let near_powers = powers.into_iter().flat_map(|power| [power - 1, power, power + 1]);
    let others = [0, 1, 2, 3, 10, 100, 0x0123_4567_89ab_cdef_1357_9bdf_2468_ace5];
    let edges = near_powers.chain(others).flat_map(|n| [n, n.wrapping_neg()]);
    Vec::from_iter(BTreeSet::from_iter(edges.map(|n| n & u128::MAX >> (128 - bits))))
}

macro_rules! integer_tests {
    ($($name:ident: $($type:ty),*;)*) => {$(
        #[test]
        fn $name() {
            $(Subject::of::<$type>().check(integer_edges(<$type>::BITS));)*
        }
    )*};
}

integer_tests! {
    methods_of_8_bit_integers_match_the_host: i8, u8;
    methods_of_16_bit_integers_match_the_host: i16, u16;
    methods_of_32_bit_integers_match_the_host: i32, u32;
    methods_of_64_bit_integers_match_the_host: i64, u64, isize, usize;
    methods_of_128_bit_integers_match_the_host: i128, u128;
}

/// The special values, halves, and the floats around the end of each integer type, with both signs.
macro_rules! float_edges {
    ($type:ident) => {{
        let special = [$type::MIN_POSITIVE, $type::EPSILON, $type::MAX, $type::INFINITY, $type::NAN];
        let ordinary = [0.0, 0.1, 0.7, 1.5, 2.5, 3.0, 1e-40, 1e30, 0.5 / $type::EPSILON + 0.5];
        let subnormal = [$type::from_bits(1), $type::MIN_POSITIVE.next_down()];
        let powers = [-1, 0, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128].map(|n| 2_f64.powi(n) as $type);
        let near_powers = powers.into_iter().flat_map(|x| [x.next_down(), x, x.next_up()]);
        let edges = near_powers.chain(special).chain(ordinary).chain(subnormal);
        Vec::from_iter(edges.flat_map(|x| [x, -x]).map(|x| u128::from(x.to_bits())))
    }};
}

#[test]
fn methods_of_f32_match_the_host() {
    Subject::of::<f32>().check(float_edges!(f32));
}

#[test]
fn methods_of_f64_match_the_host() {
    Subject::of::<f64>().check(float_edges!(f64));
}

#[test]
fn negating_the_least_i16_wraps_in_16_bits() {
    on_each_device(|device| {
        let mut out = upload(device, [(0.0, 0, false); 2]);
        negate_16_bits(&mut out, &upload(device, [i16::MIN, -5]))?;
        assert_eq!(out.to_vec()?, [(32768.0, 32767, true), (5.0, 5, false)]);
        Ok(())
    });
}

#[test]
fn the_bits_of_a_converted_flag_are_converted_as_bits() {
    on_each_device(|device| {
        let mut out = upload(device, [[9; 5]; 2]);
        convert_bits_of_flags(&mut out, &upload(device, [[3, 4], [0, 1]]))?;
        let one = 0x3f80_0000;
        assert_eq!(
            out.to_vec()?,
            [[one, (one as f64).to_bits(), 0, 0, 4 << 15 | 1 << 5 | 2], [0, 0, 0, 0, 1]]
        );
        Ok(())
    });
}

#[test]
fn a_saturated_sum_equals_the_greatest_byte_only_if_it_reaches_it() {
    on_each_device(|device| {
        let mut out = upload(device, [(0, false, false); 4]);
        let inputs = upload(device, [[0, 0, 45], [5, 250, 45], [40, 250, 45], [9, 9, 1]]);
        compare_saturated(&mut out, &inputs, &upload(device, [0_u8, 1]))?;
        assert_eq!(
            out.to_vec()?,
            [(0, true, false), (255, false, true), (255, false, true), (18, true, true)]
        );
        Ok(())
    });
}
