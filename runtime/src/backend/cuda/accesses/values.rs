//! Works out what each register may hold, as far as that says which column an address is in.
//!
//! In plain columns, an address is `base + start * lanes + index * width + inner`. The base and the lanes are words of the
//! kernel's parameter, so it is enough to follow multiples of those, and constants.

use super::syntax::{Instruction, registers};
use gpu_layout_abi::{
    names::{HEADER_WORDS, LANES_WORD},
    parameters_symbol,
};
use std::collections::HashMap;

/// A value that is computed from the thread's position.
pub(super) const THREAD: u8 = 1;
/// One that is computed from memory, or from a hash of the position.
pub(super) const IRREGULAR: u8 = 2;
/// One that is computed from the launch's extent, or from the stream's status.
pub(super) const LAUNCH: u8 = 4;

/// A register that may point into more columns than this, as in a loop over an array, points into any of them.
const MOST_TERMS: usize = 8;

/// A position that is multiplied by an odd number above this is taken for a hash.
const LARGEST_STRIDE: i64 = 1 << 12;

/// One of the sums that a register may hold. Whatever else is added to it is not followed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Term {
    /// The word that holds the container's address.
    pub base: Option<usize>,
    /// The multiple of the lanes.
    pub start: i64,
    /// Whether a further multiple of the lanes, known only at run time, is added.
    pub varies: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct Value {
    pub terms: Vec<Term>,
    pub constant: i64,
    /// Whether the constant is all of it.
    is_constant: bool,
    pub sources: u8,
    /// The position of the load whose result it is, unchanged.
    pub loaded_by: Option<usize>,
}

impl Value {
    fn unknown(sources: u8) -> Self {
        Self { terms: vec![Term::default()], constant: 0, is_constant: false, sources, loaded_by: None }
    }

    fn with_terms(self, all: impl Iterator<Item = Term>) -> Self {
        let mut terms = Vec::<Term>::new();
        for term in all {
            let is_full = terms.iter().filter(|known| known.base == term.base).count() >= MOST_TERMS;
            match terms
                .iter_mut()
                .find(|known| known.base == term.base && (is_full || known.start == term.start))
            {
                Some(known) => known.varies |= term.varies || known.start != term.start,
                None => terms.push(term),
            }
        }
        Self { terms, ..self }
    }

    fn either(&self, other: &Self) -> Self {
        let is_constant = self.is_constant && other.is_constant && self.constant == other.constant;
        let loaded_by = self.loaded_by.filter(|_| self.loaded_by == other.loaded_by);
        Self {
            constant: self.constant,
            is_constant,
            loaded_by,
            ..Self::unknown(self.sources | other.sources)
        }
        .with_terms(self.terms.iter().chain(&other.terms).copied())
    }

    fn plus(&self, other: &Self) -> Self {
        let sums = self.terms.iter().flat_map(|a| {
            other.terms.iter().map(|b| Term {
                base: a.base.or(b.base),
                start: a.start.wrapping_add(b.start),
                varies: a.varies | b.varies,
            })
        });
        let (constant, is_constant) =
            (self.constant.wrapping_add(other.constant), self.is_constant && other.is_constant);
        Self { constant, is_constant, ..Self::unknown(self.sources | other.sources) }.with_terms(sums)
    }

    fn has_lanes(&self) -> bool {
        self.terms.iter().any(|term| term.start != 0 || term.varies)
    }

    fn times(&self, other: &Self) -> Self {
        let (value, factor) =
            if self.is_constant || other.has_lanes() { (other, self) } else { (self, other) };
        let products = value.terms.iter().map(|term| Term {
            base: None,
            start: term.start.wrapping_mul(factor.constant),
            varies: term.varies || (term.start != 0 && !factor.is_constant),
        });
        let is_hash = factor.is_constant
            && factor.constant & 1 == 1
            && factor.constant.unsigned_abs() > LARGEST_STRIDE as u64;
        let sources = value.sources
            | factor.sources
            | if is_hash && value.sources & THREAD != 0 { IRREGULAR } else { 0 };
        let constant = if factor.is_constant { value.constant.wrapping_mul(factor.constant) } else { 0 };
        Self { constant, is_constant: value.is_constant && factor.is_constant, ..Self::unknown(sources) }
            .with_terms(products)
    }

    fn number(constant: i64) -> Self {
        Self { constant, is_constant: true, ..Self::unknown(0) }
    }
}

pub(super) struct Values<'a> {
    known: HashMap<&'a str, Value>,
    /// The words that hold the containers' addresses.
    bases: &'a [usize],
}

impl<'a> Values<'a> {
    /// A register that is assigned in several places may hold what any of them gives it.
    pub fn new(instructions: &[Instruction<'a>], bases: &'a [usize]) -> Self {
        let (mut values, mut has_changed) = (Self { known: HashMap::new(), bases }, true);
        while std::mem::take(&mut has_changed) {
            for (position, instruction) in instructions.iter().enumerate() {
                let Some(value) = values.result(position, instruction) else { continue };
                for target in registers(instruction.operands[0]) {
                    let joined =
                        values.known.get(target).map_or(value.clone(), |before| before.either(&value));
                    has_changed |= values.known.insert(target, joined.clone()) != Some(joined);
                }
            }
        }
        values
    }

    /// Returns `None` for a register that no instruction is yet known to assign.
    pub fn of(&self, operand: &str) -> Option<Value> {
        match operand.parse() {
            Ok(number) => Some(Value::number(number)),
            _ if ["%tid", "%ctaid", "%laneid"].iter().any(|start| operand.starts_with(start)) => {
                Some(Value::unknown(THREAD))
            }
            _ if operand.starts_with("%r") || operand.starts_with("%p") => self.known.get(operand).cloned(),
            _ => Some(self.known.get(operand).cloned().unwrap_or(Value::unknown(0))),
        }
    }

    fn word(&self, word: usize) -> Value {
        let term = Term {
            base: self.bases.contains(&word).then_some(word),
            start: self.bases.iter().any(|base| base + LANES_WORD == word).into(),
            varies: false,
        };
        Value { terms: vec![term], ..Value::unknown(if word < HEADER_WORDS { LAUNCH } else { 0 }) }
    }

    fn result(&self, position: usize, instruction: &Instruction) -> Option<Value> {
        let Instruction { operands, .. } = instruction;
        let source = |index: usize| self.of(operands.get(index)?);
        let is_integer = !["f16", "f32", "f64", "pred"].iter().any(|kind| instruction.has(kind));
        let is_scalar = !operands.iter().any(|operand| operand.starts_with('{'));
        Some(match (instruction.name(), instruction.address()) {
            ("st" | "red" | "bar" | "barrier" | "call", _) => return None,
            ("ld", Some((parameters_symbol!(), offset))) => self.word(offset as usize / 8),
            ("ld", Some(("status", _))) => Value::unknown(LAUNCH),
            (_, Some(_)) => Value { loaded_by: Some(position), ..Value::unknown(IRREGULAR) },
            ("mov" | "cvta", _) if is_scalar => source(1)?,
            ("cvt", _) if is_integer => Value { loaded_by: None, ..source(1)? },
            ("selp", _) => {
                let chosen = [source(1), source(2)].into_iter().flatten().reduce(|a, b| a.either(&b))?;
                Value { sources: chosen.sources | source(3)?.sources, ..chosen }
            }
            // LLVM writes `or` for a sum whose parts have no bits in common.
            ("add" | "or", _) if is_integer => source(1)?.plus(&source(2)?),
            ("sub", _) if is_integer => source(1)?.plus(&source(2)?.times(&Value::number(-1))),
            ("neg", _) if is_integer => source(1)?.times(&Value::number(-1)),
            ("mul", _) if is_integer && !instruction.has("hi") => source(1)?.times(&source(2)?),
            ("mad", _) if is_integer && !instruction.has("hi") => {
                source(1)?.times(&source(2)?).plus(&source(3)?)
            }
            ("shl", _) => source(1)?.times(
                &operands[2]
                    .parse()
                    .map_or(Value { constant: 1, ..Value::unknown(source(2)?.sources) }, |bits| {
                        Value::number(1_i64.wrapping_shl(bits))
                    }),
            ),
            (name, _) => {
                let mut names = operands.iter().skip(1).flat_map(|operand| registers(operand));
                let sources = names.try_fold(0, |all, name| Some(all | self.of(name)?.sources))?;
                let is_hash = name == "xor" && is_integer && sources & THREAD != 0 && !source(2)?.is_constant;
                Value::unknown(sources | if is_hash { IRREGULAR } else { 0 })
            }
        })
    }
}
