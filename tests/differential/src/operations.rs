//! The operations of each type, as source text with placeholders for the operands.
//!
//! | placeholder | what replaces it |
//! |---|---|
//! | `$a`, `$b`, `$c` | values of the type itself |
//! | `$s`, `$u` | a signed or an unsigned integer of the same width |
//! | `$n` | a `u32` |
//! | `$k` | a positive literal that fits every type |
//! | `$h` | a literal below the type's width |
//!
//! No operation can panic, and none shows what may differ between devices. A float goes through `hide_nan`
//! before its sign or its bits are read, and adding zero hides the sign of the `min` or `max` of two zeros.

use crate::types::{Class, TYPES, Type};

/// An expression that can stand as an operand or a method's receiver without further parentheses.
#[derive(Clone)]
pub struct Operation {
    pub text: String,
    pub result: Type,
}

const COMPARISONS: &str = "($a == $b); ($a != $b); ($a < $b); ($a <= $b); ($a > $b); ($a >= $b)";

const BITWISE: &str = "(!$a); ($a & $b); ($a | $b); ($a ^ $b)";

const INTEGER: &str = "
    $a.wrapping_neg(); $a.checked_neg().unwrap_or($c); $a.swap_bytes(); $a.reverse_bits();
    $a.wrapping_add($b); $a.saturating_add($b); $a.checked_add($b).unwrap_or($c);
    $a.wrapping_sub($b); $a.saturating_sub($b); $a.checked_sub($b).unwrap_or($c);
    $a.wrapping_mul($b); $a.saturating_mul($b); $a.checked_mul($b).unwrap_or($c);
    $a.wrapping_mul($b).wrapping_add($c); $a.wrapping_mul($k); ($a / $k); ($a % $k);
    $a.checked_div($b).unwrap_or($c); $a.checked_rem($b).unwrap_or($c);
    $a.checked_div_euclid($b).unwrap_or($c); $a.checked_rem_euclid($b).unwrap_or($c);
    $a.wrapping_div($b | 1); $a.wrapping_rem($b | 1); $a.saturating_div($b | 1);
    $a.wrapping_pow($n % 8); $a.saturating_pow($n % 4); $a.checked_pow(3).unwrap_or($c);
    ($a << $h); ($a >> $h); (($a >> $h) & $k); $a.rotate_left($h); $a.rotate_left($n); $a.rotate_right($n);
    $a.wrapping_shl($n); $a.wrapping_shr($n); $a.unbounded_shl($n); $a.unbounded_shr($n);
    $a.checked_shl($n).unwrap_or($c); $a.checked_shr($n).unwrap_or($c);
    $a.min($b); $a.max($b); $a.midpoint($b); (if $b <= $c { $a.clamp($b, $c) } else { $a })";

const INTEGER_TESTS: &str = "
    $a.overflowing_add($b).1; $a.overflowing_sub($b).1; $a.overflowing_mul($b).1; $a.overflowing_neg().1";

const INTEGER_COUNTS: &str = "
    $a.count_ones(); $a.count_zeros(); $a.leading_zeros(); $a.leading_ones(); $a.trailing_zeros();
    $a.trailing_ones(); $a.checked_ilog2().unwrap_or($n); $a.checked_ilog10().unwrap_or($n)";

const SIGNED: &str = "
    $a.wrapping_abs(); $a.saturating_abs(); $a.checked_abs().unwrap_or($c); $a.saturating_neg(); $a.signum();
    $a.checked_isqrt().unwrap_or($c); $a.saturating_add_unsigned($u); $a.saturating_sub_unsigned($u)";

const UNSIGNED: &str = "
    $a.isqrt(); $a.abs_diff($b); $a.div_ceil($b | 1); $a.checked_next_power_of_two().unwrap_or($c);
    $a.checked_next_multiple_of($b).unwrap_or($c); $a.saturating_add_signed($s); $a.carrying_mul($b, $c).1";

const FLOAT: &str = "
    (-$a); ($a + $b); ($a - $b); ($a * $b); ($a / $b); ($a * $b + $c); ($c - $a * $b); ($a / $k.0);
    ($a % $b); $a.rem_euclid($b); $a.div_euclid($b);
    $a.mul_add($b, $c); $a.sqrt(); $a.abs().sqrt().recip(); $a.recip();
    $a.floor(); $a.ceil(); $a.round(); $a.round_ties_even(); $a.trunc(); $a.fract();
    $a.abs(); $a.signum(); $a.copysign($b.hide_nan()); $a.next_up(); $a.next_down();
    $a.to_degrees(); $a.to_radians(); $a.midpoint($b); ($a.min($b) + 0.0); ($a.max($b) + 0.0);
    $a.clamp(0.0, 1.0); (if $b <= $c { $a.clamp($b, $c) } else { $a }); (if $a < $b { $a } else { $b })";

const FLOAT_TESTS: &str = "
    $a.is_nan(); $a.is_finite(); $a.is_infinite(); $a.is_normal(); $a.is_subnormal();
    $a.hide_nan().is_sign_negative(); (!($a < $b))";

const FLOAT_ORDERS: &str = "
    ($a.hide_nan().total_cmp(&$b.hide_nan()) as i8); $a.partial_cmp(&$b).map_or(2_i8, |order| order as i8);
    ($a.classify() as i8)";

/// Every operation whose first operand has this type, casts included.
pub fn operations(ty: Type) -> Vec<Operation> {
    let [bool, i8, u32] = ["bool", "i8", "u32"].map(Type::named);
    let order = ("($a.cmp(&$b) as i8)", i8);
    let integer = [(INTEGER, ty), (BITWISE, ty), (INTEGER_TESTS, bool), (INTEGER_COUNTS, u32), order];
    let from_bits = format!("{ty}::from_bits($a.hide_nan().to_bits() ^ $u).hide_nan()");
    let mut lists = match ty.class {
        Class::Signed => vec![
            (SIGNED, ty),
            ("$a.unsigned_abs(); $a.abs_diff($b)", ty.unsigned()),
            ("$a.is_negative(); $a.is_positive()", bool),
        ],
        Class::Unsigned => vec![(UNSIGNED, ty), ("$a.is_power_of_two(); $a.is_multiple_of($b)", bool)],
        Class::Float => vec![
            (FLOAT, ty),
            (&*from_bits, ty),
            ("$a.hide_nan().to_bits()", ty.unsigned()),
            (FLOAT_TESTS, bool),
            (FLOAT_ORDERS, i8),
        ],
        Class::Bool => vec![(BITWISE, ty), ("($a && $b); ($a || $b)", ty), order],
    };
    if matches!(ty.class, Class::Signed | Class::Unsigned) {
        lists.extend(integer);
    }
    let listed = lists.into_iter().flat_map(|(list, result)| parse(list, result));
    listed.chain(comparisons()).chain(casts(ty)).collect()
}

/// The six comparisons, which every type has.
pub fn comparisons() -> Vec<Operation> {
    parse(COMPARISONS, Type::named("bool")).collect()
}

/// The conversions of this type to each of the others.
pub fn casts(ty: Type) -> Vec<Operation> {
    let others = TYPES.into_iter().filter(|&other| other != ty);
    others.map(|result| Operation { text: ty.cast("$a", result), result }).collect()
}

fn parse(list: &str, result: Type) -> impl Iterator<Item = Operation> {
    list.split(';').map(move |text| Operation { text: text.trim().into(), result })
}
