//! Skips the store of a field on the paths on which the kernel has not assigned it.
//!
//! A kernel works on a copy of its record. The library stores each field of the copy again, unless `llvm.is.constant`
//! says that the comparison of the old value with the new has folded to true. For a field that is assigned only inside
//! an `if`, it has not. This replaces that question by a condition that follows the kernel's own branches, and that is
//! true only where the two values are the same. The store is then as rare as in C++, and so is the load of the old value.

use crate::nvptx::function::{Function, Instruction};
use std::collections::{HashMap, HashSet};

const QUESTION: &str = "@llvm.is.constant.i1(i1 ";

/// No more choices than this are copied for one field, which bounds the depth of the recursion.
const MOST_CHOICES: usize = 128;

/// The instruction that gives each value, with the position of its block.
type Definitions<'a> = HashMap<&'a str, (usize, &'a Instruction<'a>)>;

/// Rewrites the text of a function, or returns `None` if no field of it is assigned on some paths only.
pub(super) fn skip_unassigned(text: &str) -> Option<String> {
    let function = Function::parse(text.contains(QUESTION).then_some(text)?)?;
    let all = Vec::from_iter(function.blocks.iter().enumerate().flat_map(|(number, block)| {
        block.body.iter().chain([&block.end]).map(move |instruction| (number, instruction))
    }));
    let definitions = all.iter().filter_map(|&(block, each)| Some((each.result?, (block, each)))).collect();
    let mut users = HashMap::<_, Vec<_>>::new();
    for (_, instruction) in &all {
        instruction.operands.iter().for_each(|&name| users.entry(name).or_default().push(*instruction));
    }

    // The text to put before an instruction, and the text to put in its place, by the address of its own.
    let (mut added, mut replaced) = (HashMap::<_, String>::new(), HashMap::new());
    for (position, (_, call)) in all.iter().enumerate() {
        let (true, Some(answer), &[equal]) =
            (call.operation.contains(QUESTION), call.result, &call.operands[..])
        else {
            continue;
        };
        let store = all[position..].iter().map(|(_, each)| *each).find(|each| each.is("store "));
        let mut mirror = Mirror {
            function: &function,
            definitions: &definitions,
            stored_at: store.and_then(|store| store.operands.last().copied()),
            prefix: format!("%kept{position}."),
            copies: HashMap::new(),
            lines: Vec::new(),
            can_hold: false,
        };
        let unchanged = mirror.implying(&format!("%{equal}"));
        if !mirror.can_hold {
            continue;
        }
        replaced.insert(call.text.as_ptr(), format!("  %{answer} = and i1 true, true\n"));
        // A comparison that the kernel uses too stays, and then decides at run time.
        let others = Vec::from_iter(users[equal].iter().filter(|user| user.result != Some(answer)));
        if let [user] = others[..]
            && only_skips(user, answer, &users, &definitions)
        {
            let text = replaced.entry(user.text.as_ptr()).or_insert_with(|| user.text.to_owned());
            *text = rename(text, equal, &unchanged);
            replaced.extend(store.and_then(|store| Some((store.text.as_ptr(), mirror.store(store)?))));
            mirror.lines.into_iter().for_each(|(before, line)| *added.entry(before).or_default() += &line);
        }
    }
    (!replaced.is_empty()).then(|| {
        function.text(|instruction, text| {
            *text += added.get(&instruction.text.as_ptr()).map_or("", String::as_str);
            *text += replaced.get(&instruction.text.as_ptr()).map_or(instruction.text, String::as_str);
        })
    })
}

/// Whether an instruction only adds a term to the condition of one branch, of which `answer` is a term too. Since the
/// answer may always be false, so may any other term.
fn only_skips(
    user: &Instruction,
    answer: &str,
    users: &HashMap<&str, Vec<&Instruction>>,
    definitions: &Definitions,
) -> bool {
    let is_and = |each: &Instruction| {
        each.is("and i1 ") || (each.is("select i1 ") && each.operation.ends_with(", i1 false"))
    };
    let mut last = user;
    while is_and(last) {
        let Some(&[next]) = last.result.and_then(|result| users.get(result)).map(Vec::as_slice) else {
            return false;
        };
        last = next;
    }
    let (mut terms, mut seen) =
        (Vec::from_iter(last.operands.first().filter(|_| last.is("br i1 "))), HashSet::new());
    while let Some(&term) = terms.pop() {
        let and = definitions.get(term).filter(|(_, each)| seen.insert(term) && is_and(each));
        terms.extend(and.iter().flat_map(|(_, and)| &and.operands));
    }
    seen.contains(answer)
}

/// An instruction's text with another value in place of one of its operands.
fn rename(text: &str, name: &str, value: &str) -> String {
    let words = text.split_inclusive([' ', ',', ')', '\n']).map(|word| {
        let rest = word.strip_prefix('%').and_then(|word| word.strip_prefix(name));
        rest.filter(|rest| ["", " ", ",", ")", "\n"].contains(rest))
            .map_or(word.into(), |rest| [value, rest].concat())
    });
    words.collect()
}

/// An instruction that gives one of its inputs: a `phi` or a `select`.
struct Choice<'a> {
    kind: &'a str,
    inputs: Vec<&'a str>,
    /// The block that each input of a `phi` comes from, or the one condition of a `select`.
    by: Vec<&'a str>,
}

impl<'a> Choice<'a> {
    fn parse(operation: &'a str) -> Option<Self> {
        let operation = operation.split(", !").next()?;
        if let Some(rest) = operation.strip_prefix("phi ") {
            let (kind, rest) = rest.split_once(" [ ")?;
            let pairs = rest.strip_suffix(" ]")?.split(" ], [ ").map(|pair| pair.rsplit_once(", "));
            let (inputs, by) = pairs.collect::<Option<_>>()?;
            return (!kind.contains(' ')).then_some(Self { kind, inputs, by });
        }
        match Vec::from_iter(operation.split([' ', ',']).filter(|word| !word.is_empty()))[..] {
            ["select", "i1", condition, kind, a, _, b] => {
                Some(Self { kind, inputs: vec![a, b], by: vec![condition] })
            }
            _ => None,
        }
    }

    /// The line of an instruction that chooses in the same way between other inputs.
    fn line(&self, is_phi: bool, result: &str, kind: &str, inputs: &[String]) -> String {
        if is_phi {
            let pairs =
                Vec::from_iter(inputs.iter().zip(&self.by).map(|(input, by)| format!("[ {input}, {by} ]")));
            format!("  {result} = phi {kind} {}\n", pairs.join(", "))
        } else {
            format!("  {result} = select i1 {}, {kind} {}, {kind} {}\n", self.by[0], inputs[0], inputs[1])
        }
    }
}

/// Builds, for one comparison, copies of the choices that lead to its value.
struct Mirror<'a> {
    function: &'a Function<'a>,
    definitions: &'a Definitions<'a>,
    /// The address of the next store, which is most likely the one in question.
    stored_at: Option<&'a str>,
    prefix: String,
    /// The name of a value's copy, by the value and the old value that it is compared with.
    copies: HashMap<(String, String), String>,
    /// New instructions, each with the address of the text of the one that it goes before.
    lines: Vec<(*const u8, String)>,
    /// Whether the condition is true on any path.
    can_hold: bool,
}

impl<'a> Mirror<'a> {
    fn definition(&self, value: &str) -> Option<(usize, &'a Instruction<'a>)> {
        self.definitions.get(value.strip_prefix('%')?).copied()
    }

    /// The value whose bits this one is.
    fn source(&self, value: &str) -> String {
        match self.definition(value) {
            Some((_, cast)) if cast.is("bitcast ") && cast.operands.len() == 1 => {
                self.source(&format!("%{}", cast.operands[0]))
            }
            _ => value.into(),
        }
    }

    /// Gives a copy its name, and says whether it is new.
    fn name(&mut self, value: &str, old: &str) -> (String, bool) {
        let (key, name) = ((value.into(), old.into()), format!("{}{}", self.prefix, self.copies.len()));
        let is_new = !self.copies.contains_key(&key);
        (self.copies.entry(key).or_insert(name).clone(), is_new)
    }

    /// A condition that is true only if this one is, and that does not compare the new value with the old. LLVM may
    /// have moved the comparison into the branches, or have seen that it tests some simpler thing.
    fn implying(&mut self, condition: &str) -> String {
        let Some((_, instruction)) = self.definition(condition) else {
            self.can_hold |= condition == "true";
            return condition.into();
        };
        let words = Vec::from_iter(instruction.operation.split([' ', ',']).filter(|word| !word.is_empty()));
        let choice = match words[..] {
            ["icmp", "eq", _, a, b] => return self.same(a, b),
            ["or", .., a, b] => Some(Choice { kind: "i1", inputs: vec![a, b], by: Vec::new() }),
            _ => Choice::parse(instruction.operation),
        };
        let Some(choice) = choice.filter(|_| self.copies.len() < MOST_CHOICES) else {
            self.can_hold = true;
            return condition.into();
        };
        let (name, is_new) = self.name(condition, "");
        if is_new {
            let inputs = Vec::from_iter(choice.inputs.iter().map(|input| self.implying_part(input)));
            let line = match choice.by.is_empty() {
                true => format!("  {name} = or i1 {}, {}\n", inputs[0], inputs[1]),
                false => choice.line(instruction.is("phi "), &name, "i1", &inputs),
            };
            self.lines.push((instruction.text.as_ptr(), line));
        }
        name
    }

    /// Like `implying`, but keeps a test of equality that is the kernel's own condition.
    fn implying_part(&mut self, condition: &str) -> String {
        let is_old = |value: &&str| {
            let definition = self.definition(&self.source(&format!("%{value}")));
            definition
                .is_some_and(|(_, load)| load.is("load ") && load.operands.first().copied() == self.stored_at)
        };
        match self.definition(condition) {
            Some((_, test)) if test.is("icmp eq ") && !test.operands.iter().any(is_old) => {
                self.can_hold = true;
                condition.into()
            }
            _ => self.implying(condition),
        }
    }

    /// A condition that is true where one of two values is the other, passed on by choices.
    fn same(&mut self, a: &str, b: &str) -> String {
        let could_hold = std::mem::take(&mut self.can_hold);
        let mut condition = "false".into();
        for (new, old) in [(a, b), (b, a)] {
            let old = self.source(old);
            if !self.can_hold
                && self
                    .definition(&self.source(new))
                    .is_some_and(|(_, new)| new.is("phi ") || new.is("select "))
            {
                // A `phi` that can be reached without the old value's block may hold one from an earlier turn of a loop.
                let block = self.definition(&old).map(|(block, _)| block);
                let mut earlier =
                    block.map_or_else(HashSet::new, |block| self.function.reach([0], Some(block)));
                earlier.extend(block);
                condition = self.follow(new, &old, &earlier).0;
            }
        }
        self.can_hold |= could_hold;
        condition
    }

    /// Returns whether a value is the old one, and what it is otherwise.
    fn follow(&mut self, value: &str, old: &str, earlier: &HashSet<usize>) -> (String, String) {
        let unrelated = ("false".into(), value.into());
        if self.source(value) == old {
            self.can_hold = true;
            return ("true".into(), "undef".into());
        }
        let Some((block, instruction)) = self.definition(value) else { return unrelated };
        let (is_phi, choice) = (instruction.is("phi "), Choice::parse(instruction.operation));
        let is_cast = instruction.is("bitcast ") && instruction.operands.len() == 1;
        if (choice.is_none() && !is_cast)
            || (is_phi && earlier.contains(&block))
            || self.copies.len() >= MOST_CHOICES
        {
            return unrelated;
        }
        let (name, is_new) = self.name(value, old);
        let otherwise = format!("{name}.else");
        if is_new {
            let lines = if let Some(choice) = choice {
                let (same, others): (Vec<_>, Vec<_>) =
                    choice.inputs.iter().map(|input| self.follow(input, old, earlier)).unzip();
                choice.line(is_phi, &name, "i1", &same)
                    + &choice.line(is_phi, &otherwise, choice.kind, &others)
            } else {
                let (same, other) = self.follow(&format!("%{}", instruction.operands[0]), old, earlier);
                let cast = rename(instruction.operation, instruction.operands[0], &other);
                format!("  {name} = and i1 {same}, true\n  {otherwise} = {cast}\n")
            };
            self.lines.push((instruction.text.as_ptr(), lines));
        }
        (name, otherwise)
    }

    /// A store of the same value, in a form from which LLVM removes the old value where the store is skipped for it.
    fn store(&self, store: &Instruction) -> Option<String> {
        let ["store", kind, value, ..] = Vec::from_iter(store.operation.split([' ', ',']))[..] else {
            return None;
        };
        let copies = self.copies.iter().filter(|((copied, old), _)| copied == value && !old.is_empty());
        let (same, stored) = (copies.map(|(_, name)| name).max()?, format!("{}stored", self.prefix));
        let select = format!("  {stored} = select i1 {same}, {kind} {value}, {kind} {same}.else\n");
        Some(select + &rename(store.text, &value[1..], &stored))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A function that runs `before`, loads `%old`, runs `between`, and writes `%new` back as the library does.
    fn function(before: &str, between: &str) -> String {
        format!(
            "define void @f(ptr %p, i1 %c, i32 %x) {{\nstart:\n  br label %load\n\nload:\n{before}  %old = load i32, ptr %p\n\
             {between}  %equal = icmp eq i32 %old, %new\n  %known = tail call i1 @llvm.is.constant.i1(i1 %equal)\n  \
             %skip = and i1 %known, %equal\n  br i1 %skip, label %next, label %write\n\n\
             write:\n  store i32 %new, ptr %p\n  br label %next\n\nnext:\n  br label %load\n}}\n"
        )
    }

    fn rewritten(before: &str, between: &str) -> Option<String> {
        skip_unassigned(&function(before, between))
    }

    #[test]
    fn a_field_that_is_assigned_in_one_branch_is_stored_after_that_branch_alone() {
        let branch = "  br i1 %c, label %then, label %end\n\nthen:\n  br label %end\n\nend:\n  %new = phi i32 [ %x, %then ], [ %old, %load ]\n";
        let text = rewritten("", branch).unwrap();
        for line in [
            "%kept6.0 = phi i1 [ false, %then ], [ true, %load ]",
            "%kept6.0.else = phi i32 [ %x, %then ], [ undef, %load ]",
            "%skip = and i1 %known, %kept6.0\n",
            "store i32 %kept6.stored, ptr %p",
        ] {
            assert!(text.contains(line), "{line} in {text}");
        }
        let text = rewritten("", "  %new = select i1 %c, i32 %x, i32 %old\n").unwrap();
        assert!(text.contains("= select i1 %c, i1 false, i1 true"), "{text}");
    }

    #[test]
    fn a_field_that_is_always_assigned_is_left_alone() {
        assert_eq!(rewritten("", "  %new = add i32 %old, 1\n"), None);
        assert_eq!(rewritten("", "  %new = select i1 %c, i32 %x, i32 7\n"), None);
    }

    #[test]
    fn a_comparison_that_the_kernel_shares_is_not_weakened() {
        let choice = "  %new = select i1 %c, i32 %x, i32 %old\n";
        let shared = function("", choice).replace("  br i1 %skip", "  store i1 %skip, ptr %p\n  br i1 %skip");
        let unrelated = function("", choice).replace("and i1 %known, %equal", "and i1 %c, %equal");
        for text in [shared, unrelated] {
            assert!(skip_unassigned(&text).unwrap().contains(", %equal\n"), "{text}");
        }
    }

    #[test]
    fn a_long_chain_of_choices_does_not_exhaust_the_stack() {
        let choices = String::from_iter(
            (0..20_000).map(|n| format!("  %v{} = select i1 %c, i32 %x, i32 %v{n}\n", n + 1)),
        );
        assert_eq!(rewritten("", &choices.replace("%v0\n", "%old\n").replace("%v20000", "%new")), None);
    }

    #[test]
    fn the_old_value_of_an_earlier_turn_is_another_value() {
        assert_eq!(rewritten("  %new = phi i32 [ %x, %start ], [ %old, %next ]\n", ""), None);
    }
}
