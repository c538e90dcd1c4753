//! The values that a kernel is run on.

use crate::random::Random;
use bits::{Bits, INPUTS};

/// The bits of one invocation's inputs.
pub type Inputs = [u128; INPUTS];

/// The sets of inputs that each kernel gets.
pub const ROWS: usize = 512;

/// The kind of a kernel's input, with its width in bits.
#[derive(Clone, Copy)]
pub enum Input {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
    Bool(u32),
}

/// The first rows give the first two inputs every pair of extreme values. All other values are random.
pub fn rows(inputs: [Input; INPUTS], random: &mut Random) -> Vec<Inputs> {
    let extremes = inputs.map(Input::extremes);
    let mut value = |n: usize| match random.below(4) {
        0 => random.pick(&extremes[n]),
        _ => inputs[n].sample(random),
    };
    let mut rows = Vec::from_iter((0..ROWS).map(|_| std::array::from_fn(&mut value)));
    let pairs = extremes[0].iter().flat_map(|&x| extremes[1].iter().map(move |&y| [x, y]));
    rows.iter_mut().zip(pairs).for_each(|(row, pair): (&mut Inputs, _)| row[..2].copy_from_slice(&pair));
    rows
}

impl Input {
    fn extremes(self) -> Vec<u128> {
        match self {
            Self::Signed(bits) | Self::Unsigned(bits) => {
                let sign = 1 << (bits - 1);
                vec![0, 1, 2, bits.into(), sign - 1, sign, sign + 1, u128::MAX - 1, u128::MAX]
            }
            Self::Float(bits) => {
                let (least, normal, greatest) = match bits {
                    32 => (f32::from_bits(1).into(), f32::MIN_POSITIVE.into(), f32::MAX.into()),
                    _ => (f64::from_bits(1), f64::MIN_POSITIVE, f64::MAX),
                };
                let positive = [0.0, least, normal, 0.5, 1.0, greatest, f64::INFINITY, f64::NAN];
                positive
                    .into_iter()
                    .flat_map(|x| [0, 1 << (bits - 1)].map(|sign| float(x, bits) | sign))
                    .collect()
            }
            Self::Bool(_) => vec![0, 1],
        }
    }

    /// A small number, a power of two or a neighbour of one, a number of any size, or random bits.
    fn sample(self, random: &mut Random) -> u128 {
        let noise = u128::from(random.bits()) << 64 | u128::from(random.bits());
        let (kind, nudge, negative) = (random.below(5), random.below(3) as i128 - 1, random.below(2) == 0);
        match self {
            Self::Signed(bits) | Self::Unsigned(bits) => {
                let exponent = random.below(bits as usize);
                let magnitude = match kind {
                    0 => noise % 130,
                    1 => (1_u128 << exponent).wrapping_add_signed(nudge),
                    2 => noise >> (127 - exponent),
                    _ => noise,
                };
                if negative { magnitude.wrapping_neg() } else { magnitude }
            }
            Self::Float(bits) => {
                // Casts saturate, and fractions run out, at these powers.
                let power =
                    2_f64.powi(random.pick(&[-1, 0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64, 127]));
                let fraction = random.bits() as f64 / 2_f64.powi(64);
                let magnitude = match kind {
                    0 => float(random.below(40) as f64 / 2.0, bits),
                    1 => float(power, bits).wrapping_add_signed(nudge),
                    2 => float(fraction * power, bits),
                    3 => float(fraction * 300.0, bits),
                    _ if bits == 32 => f32::narrow(noise >> random.pick(&[0, 0, 105])).widen(),
                    _ => f64::narrow(noise >> random.pick(&[0, 0, 76])).widen(),
                };
                magnitude ^ u128::from(negative) << (bits - 1)
            }
            Self::Bool(_) => noise & 1,
        }
    }

    /// The value in a word, as a person would write it, and its bits.
    pub fn show(self, word: u128) -> String {
        let (Self::Signed(bits) | Self::Unsigned(bits) | Self::Float(bits) | Self::Bool(bits)) = self;
        let top = word << (128 - bits);
        let value = match self {
            Self::Signed(_) => (top as i128 >> (128 - bits)).to_string(),
            Self::Unsigned(_) => (top >> (128 - bits)).to_string(),
            Self::Float(32) => format!("{:?}", f32::narrow(word)),
            Self::Float(_) => format!("{:?}", f64::narrow(word)),
            Self::Bool(_) => bool::narrow(word).to_string(),
        };
        format!("{value} ({:#x})", top >> (128 - bits))
    }
}

/// The bits of the nearest float of this width.
fn float(value: f64, bits: u32) -> u128 {
    if bits == 32 { (value as f32).widen() } else { value.widen() }
}
