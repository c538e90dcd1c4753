//! Writes random branches, loops and uses of local arrays, each as one expression.

use crate::{
    expressions::{Scope, Value},
    types::Type,
};

/// An `if` or a `match`, whose arms compute different things.
pub fn branch(scope: &mut Scope) -> Value {
    let ty = scope.some_type();
    let (first, second) = (scope.expression_of(ty), scope.expression_of(ty));
    let text = if scope.random.below(3) > 0 {
        format!("if {} {{ {first} }} else {{ {second} }}", scope.condition())
    } else {
        let (selector, third, fourth) =
            (scope.index(5), scope.variable_of(ty), ty.constant(&mut scope.random));
        format!("match {selector} {{ 0 => {first}, 1 | 3 => {second}, 2 => {third}, _ => {fourth} }}")
    };
    Value { text, ty }
}

/// A loop that carries a value, and may leave early or skip a turn.
pub fn repeat(scope: &mut Scope) -> Value {
    let ty = scope.some_type();
    let (start, carried) = (scope.variable_of(ty), Value { text: "x".into(), ty });
    let turns = if scope.random.below(3) == 0 { "2_usize".into() } else { scope.index(6) };
    // The counter stands among the inputs so that it is chosen often.
    scope.inputs.push(Value { text: "turn".into(), ty: Type::named("usize") });
    let step = scope.step(carried.clone());
    let exit = match scope.random.pick(&[None, Some("break"), Some("continue")]) {
        Some(jump) => {
            format!(" if {} {{ {jump}; }} x = {};", scope.compare(carried.clone()).text, scope.step(carried))
        }
        None => String::new(),
    };
    scope.inputs.pop();
    Value { text: format!("{{ let mut x = {start}; for turn in 0..{turns} {{ x = {step};{exit} }} x }}"), ty }
}

/// Makes an array and a copy with one element changed, then reads the copy or compares the two.
pub fn array(scope: &mut Scope) -> Value {
    let (ty, len) = (scope.some_type(), 2 + scope.random.below(6));
    let mut elements = Vec::new();
    for _ in 0..len {
        elements.push(Value { text: scope.operand(ty, &elements), ty });
    }
    let elements = Vec::from_iter(elements.into_iter().map(|element| element.text)).join(", ");
    let (at_run_time, constant) = (scope.index(len), scope.random.below(len).to_string());
    let (written, read) = match scope.random.below(3) {
        0 => (at_run_time, constant),
        1 => (constant, at_run_time),
        _ => (at_run_time, scope.index(len)),
    };
    let [bool, i8] = ["bool", "i8"].map(Type::named);
    let (result, result_type) = match scope.random.below(8) {
        0 => ("a == b".into(), bool),
        1 => ("a < b".into(), bool),
        2 => (format!("a[..{read}] == b[..{read}]"), bool),
        3 => (format!("a[{read}..].partial_cmp(&b[..]).map_or(2, |order| order as i8)"), i8),
        _ => (format!("b[{read}]"), ty),
    };
    let element = scope.expression_of(ty);
    let text = format!("{{ let a = [{elements}]; let mut b = a; b[{written}] = {element}; {result} }}");
    Value { text, ty: result_type }
}
