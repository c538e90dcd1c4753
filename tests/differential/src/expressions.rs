//! Writes random expressions over the variables of one kernel.

use crate::{
    operations::{Operation, comparisons, operations},
    random::Random,
    types::{TYPES, Type},
};

/// The source text of a value, with its type.
#[derive(Clone)]
pub struct Value {
    pub text: String,
    pub ty: Type,
}

/// What an expression can refer to, and the source of its choices.
pub struct Scope {
    pub random: Random,
    pub inputs: Vec<Value>,
    pub results: Vec<Value>,
}

impl Scope {
    /// A variable of any type. Half are inputs, since long chains of operations drift to zero or NaN.
    pub fn variable(&mut self) -> Value {
        let fresh = self.results.is_empty() || self.random.below(2) == 0;
        self.random.pick(if fresh { &self.inputs } else { &self.results })
    }

    /// A variable of this type, or now and then a cast of another.
    pub fn variable_of(&mut self, ty: Type) -> String {
        let found = (0..6).map(|_| self.variable()).find(|variable| variable.ty == ty);
        let variable = found.unwrap_or_else(|| self.random.pick(&self.inputs));
        variable.ty.cast(&variable.text, ty)
    }

    /// Fills in an operation's placeholders. The first operands are given, and the rest are chosen here.
    pub fn apply(&mut self, operation: &Operation, given: &[Value]) -> Value {
        let (ty, mut text) = (given[0].ty, operation.text.clone());
        for (position, placeholder) in ["$a", "$b", "$c", "$s", "$u", "$n", "$k", "$h"].iter().enumerate() {
            if !text.contains(placeholder) {
                continue;
            }
            let operand = match *placeholder {
                _ if position < given.len() => given[position].text.clone(),
                "$s" => self.operand(ty.signed(), given),
                "$u" => self.operand(ty.unsigned(), given),
                "$n" => self.operand(Type::named("u32"), given),
                "$k" => self.random.pick(&[2, 3, 5, 7, 10, 15, 16, 63, 100, 127]).to_string(),
                "$h" => self.random.below(ty.bits).to_string(),
                _ => self.operand(ty, given),
            };
            text = text.replace(placeholder, &operand);
        }
        Value { text, ty: operation.result }
    }

    /// A variable or a constant. It avoids the other operands, since `x - x` and the like fold away.
    pub fn operand(&mut self, ty: Type, others: &[Value]) -> String {
        let variable =
            (0..3).map(|_| self.variable_of(ty)).find(|text| others.iter().all(|o| o.text != *text));
        variable.filter(|_| self.random.below(5) > 0).unwrap_or_else(|| ty.constant(&mut self.random))
    }

    /// Applies this many random operations to a value, one after another.
    pub fn chain(&mut self, start: Value, length: usize) -> Value {
        (0..length).fold(start, |value, _| {
            let operation = self.random.pick(&operations(value.ty));
            self.apply(&operation, &[value])
        })
    }

    /// Applies one random operation that keeps the value's type.
    pub fn step(&mut self, value: Value) -> String {
        let mut choices = operations(value.ty);
        choices.retain(|operation| operation.result == value.ty);
        let operation = self.random.pick(&choices);
        self.apply(&operation, &[value]).text
    }

    /// One operation on a variable, with a result of this type.
    pub fn expression_of(&mut self, ty: Type) -> String {
        let text = self.variable_of(ty);
        self.step(Value { text, ty })
    }

    /// A comparison of a value with another of its type.
    pub fn compare(&mut self, value: Value) -> Value {
        let comparison = self.random.pick(&comparisons());
        self.apply(&comparison, &[value])
    }

    /// A comparison of some variable.
    pub fn condition(&mut self) -> String {
        let variable = self.variable();
        self.compare(variable).text
    }

    /// A `usize` below `end` that is known only at run time.
    pub fn index(&mut self, end: usize) -> String {
        format!("{} % {end}", self.variable_of(Type::named("usize")))
    }

    /// The type of some variable, or now and then any type.
    pub fn some_type(&mut self) -> Type {
        if self.random.below(4) == 0 { self.random.pick(&TYPES) } else { self.variable().ty }
    }
}
