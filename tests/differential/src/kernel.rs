//! Writes one kernel: a list of statements, each of which stores its result.
//!
//! A kernel's first statements are systematic. They apply the next few operations of one type straight to the
//! inputs, where edge values are sure to arrive, and then cast and compare each result. So the first
//! [`FULL_ROUND`] kernels hold every operation of every type, whatever the seed. The rest is random.

use crate::{
    control,
    expressions::{Scope, Value},
    operations::{casts, operations},
    random::Random,
    types::{Class, TYPES, Type},
};

/// The statements of a kernel, which is also the length of its output.
pub const STATEMENTS: usize = 18;

/// The operations that each kernel applies straight to its inputs.
const SYSTEMATIC: usize = 4;

/// The fewest kernels that are sure to hold every operation of every type.
pub const FULL_ROUND: usize = 25 * TYPES.len();

/// A generated kernel.
pub struct Kernel {
    pub number: usize,
    /// The types of the four inputs. The first two are the same.
    pub inputs: [Type; 4],
    /// A function that reads the inputs from a row and stores the results in it, named `body_` and the number.
    pub source: String,
}

impl Kernel {
    /// The kernel depends only on these two numbers.
    pub fn generate(seed: u64, number: usize) -> Self {
        let mut random = Random::new(seed, number);
        let (ty, round) = (TYPES[number % TYPES.len()], number / TYPES.len());
        let other = random.pick(&TYPES);
        let inputs = [ty, ty, other, random.pick(&[ty, other])];
        let variables = inputs.iter().enumerate().map(|(n, &ty)| Value { text: format!("in{n}"), ty });
        let mut body = Body {
            scope: Scope { random, inputs: variables.collect(), results: Vec::new() },
            lines: inputs
                .iter()
                .enumerate()
                .map(|(n, ty)| format!("let in{n}: {ty} = row.input({n});"))
                .collect(),
        };
        body.systematic(ty, round);
        while body.scope.results.len() < STATEMENTS {
            body.random_statement();
        }
        let lines = body.lines.join("\n    ");
        let source = format!("pub fn body_{number}(mut row: Row) {{\n    {lines}\n}}\n");
        Self { number, inputs, source }
    }
}

struct Body {
    scope: Scope,
    lines: Vec<String>,
}

impl Body {
    /// Adds a statement that names and stores a value, and returns the new variable.
    fn store(&mut self, Value { text, ty }: Value) -> Value {
        let n = self.scope.results.len();
        self.lines.push(format!("let v{n}: {ty} = {text}; row.store({n}, v{n});"));
        self.scope.results.push(Value { text: format!("v{n}"), ty });
        self.scope.results[n].clone()
    }

    fn systematic(&mut self, ty: Type, round: usize) {
        let operands = self.scope.inputs[..2].to_vec();
        for operation in operations(ty).iter().cycle().skip(round * SYSTEMATIC).take(SYSTEMATIC) {
            let value = self.scope.apply(operation, &operands);
            let result = self.store(value);
            if result.ty.class != Class::Bool {
                let cast = self.scope.random.pick(&casts(result.ty));
                let (converted, compared) =
                    (self.scope.apply(&cast, std::slice::from_ref(&result)), self.scope.compare(result));
                self.store(converted);
                self.store(compared);
            }
        }
    }

    fn random_statement(&mut self) {
        let scope = &mut self.scope;
        let value = match scope.random.below(8) {
            0 => control::branch(scope),
            1 => control::repeat(scope),
            2 => control::array(scope),
            // Compilers merge operations whose results have one use, so these inner ones are not stored.
            _ => {
                let (start, length) = (scope.variable(), 1 + scope.random.below(3));
                scope.chain(start, length)
            }
        };
        self.store(value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sources(seed: u64) -> Vec<String> {
        (0..FULL_ROUND).map(|number| Kernel::generate(seed, number).source).collect()
    }

    /// Whether a statement applies the operation to the first two inputs. Other placeholders match anything.
    fn applies(statement: &str, operation: &str) -> bool {
        let pattern = format!("= {}; row", operation.replace("$a", "in0").replace("$b", "in1"));
        let mut pieces = pattern.split('$').enumerate().map(|(n, piece)| &piece[n.min(1)..]);
        pieces.try_fold(statement, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
    }

    #[test]
    fn the_seed_decides_the_text() {
        assert_eq!(sources(1), sources(1));
        assert!(sources(1).iter().zip(sources(2)).all(|(first, second)| *first != second));
    }

    #[test]
    fn a_full_round_applies_every_operation_of_every_type_to_inputs() {
        let sources = sources(3);
        for ty in TYPES {
            let of_type = sources.iter().filter(|source| source.contains(&format!("let in0: {ty} ")));
            let statements = Vec::from_iter(of_type.flat_map(|source| source.lines()));
            for operation in operations(ty) {
                let text = operation.text;
                assert!(statements.iter().any(|statement| applies(statement, &text)), "{ty} lacks {text}");
            }
        }
    }

    #[test]
    fn branches_loops_and_arrays_occur_and_no_placeholder_is_left() {
        let text = sources(4).concat();
        for construct in ["= if ", "= match ", "for turn", "break", "continue", "a == b", "a < b", "; b["] {
            assert!(text.contains(construct), "no kernel has `{construct}`");
        }
        assert!(!text.contains('$'));
    }
}
