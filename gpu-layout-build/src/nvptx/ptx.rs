//! Just enough of PTX's syntax to take a module apart into its top-level items, and an instruction into its operands.

use std::collections::{BTreeSet, HashMap, HashSet};

/// A variable, a function, or the declaration of one.
pub(crate) struct Item<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl Item<'_> {
    pub fn is_function_body(&self) -> bool {
        self.text.contains("\n{")
    }

    /// What follows a function's signature.
    pub fn body(&self) -> &str {
        self.text.split_once("\n{").map_or("", |(_, body)| body)
    }

    /// The statements inside a function's body, without labels, directives and comments.
    pub fn instructions(&self) -> impl Iterator<Item = &str> {
        self.body().lines().map(str::trim).filter(|line| line.contains(';') && !line.starts_with(['.', '/']))
    }
}

pub(crate) struct Module<'a> {
    /// The `.version`, `.target` and `.address_size` lines, and those that name source files.
    pub header: String,
    pub items: Vec<Item<'a>>,
    by_name: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Module<'a> {
    pub fn parse(source: &'a str) -> Self {
        let mut module = Self { header: String::new(), items: Vec::new(), by_name: HashMap::new() };
        let (mut start, mut end, mut depth) = (None, 0, 0);
        for line in source.split_inclusive('\n') {
            end += line.len();
            let code = line.split("//").next().unwrap_or_default().trim();
            if start.is_none()
                && [".version", ".target", ".address_size", ".file"].iter().any(|d| code.starts_with(d))
            {
                module.header += line;
            } else if !code.is_empty() {
                let first = *start.get_or_insert(end - line.len());
                depth += code.matches('{').count();
                depth -= code.matches('}').count();
                if depth == 0 && code.ends_with([';', '}']) {
                    module.push(&source[first..end]);
                    start = None;
                }
            }
        }
        module
    }

    fn push(&mut self, text: &'a str) {
        let is_name = |word: &&str| !word.starts_with(|c: char| c == '.' || c.is_ascii_digit());
        let name = words(text).filter(is_name).find(|word| !word.starts_with("func_retval")).unwrap_or("");
        self.by_name.entry(name).or_default().push(self.items.len());
        self.items.push(Item { name, text });
    }

    /// Everything that `root` mentions, directly or not, in the module's order and without `root` itself.
    pub fn needed_by(&self, root: &Item<'a>) -> Vec<&Item<'a>> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(item) = pending.pop() {
            let mentioned = words(item.text).filter(|word| *word != root.name);
            for &index in mentioned.filter_map(|word| self.by_name.get(word)).flatten() {
                if found.insert(index) {
                    pending.push(&self.items[index]);
                }
            }
        }
        found.into_iter().map(|index| &self.items[index]).collect()
    }
}

/// An instruction that writes registers.
pub(super) struct Statement<'a> {
    pub opcode: &'a str,
    pub targets: &'a str,
    pub sources: Vec<&'a str>,
}

impl<'a> Statement<'a> {
    /// Reads the text before a semicolon, leaving out any predicate.
    pub fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '{' || c == '}');
        let text = if text.starts_with('@') { text.split_once(char::is_whitespace)?.1 } else { text };
        let (opcode, operands) = text.trim().split_once(char::is_whitespace)?;
        let operands = operands.trim();
        let (targets, sources) = operands.split_once(if operands.starts_with('{') { "}," } else { "," })?;
        let writes_register = !targets.starts_with('[') && !opcode.starts_with(['.', '/']);
        writes_register.then(|| Self {
            opcode,
            targets,
            sources: sources.split(',').map(str::trim).collect(),
        })
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"_$.".contains(c)).filter(|word| !word.is_empty())
}

pub(super) fn registers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '%').filter(|word| word.starts_with('%'))
}

/// The registers that a function names more than once, which are those whose values it uses.
pub(super) fn repeated_registers(function: &str) -> HashSet<&str> {
    let mut seen = HashSet::new();
    registers(function).filter(|name| !seen.insert(*name)).collect()
}

/// The bytes that an instruction moves to or from device memory: zero for anything but a load or a store,
/// and for loads of parameters and constant tables.
pub(crate) fn bytes_moved(instruction: &str) -> usize {
    let mut parts = instruction.split_whitespace().next().unwrap_or_default().split('.');
    if !matches!(parts.next(), Some("ld" | "st"))
        || instruction.contains(".param")
        || instruction.contains(".nc.")
    {
        return 0;
    }
    let factors = parts.filter_map(|part| part.get(1..)?.parse::<usize>().ok());
    factors.product::<usize>() / 8
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "// comment\n.version 7.0\n.target sm_75\n\
        .func  (.param .b32 func_retval0) helper\n(\n\t.param .b32 helper_param_0\n)\n;\n\
        .global .align 1 .b8 text_$_1[2] = {1, 2};\n.global .align 4 .u32 unused;\n\
        .entry main(\n\t.param .b64 main_param_0\n)\n{\n\t{ // callseq\n\tcall.uni helper;\n\t}\n\tret;\n}\n\
        .func  (.param .b32 func_retval0) helper(\n)\n{\n\tmov.b64 %rd1, text_$_1;\n}\n";

    #[test]
    fn an_entry_needs_what_it_mentions_and_nothing_else() {
        let module = Module::parse(SOURCE);
        assert_eq!(module.header, ".version 7.0\n.target sm_75\n");
        let names: Vec<_> = module.needed_by(&module.items[3]).iter().map(|item| item.name).collect();
        assert_eq!(names, ["helper", "text_$_1", "helper"]);
    }

    #[test]
    fn only_loads_and_stores_of_memory_move_bytes() {
        assert_eq!(bytes_moved("ld.v4.b32 {%r1, %r2, %r3, %r4}, [%rd1];"), 16);
        assert_eq!(bytes_moved("st.global.b8 [%rd1], %rs1;"), 1);
        assert_eq!(bytes_moved("ld.param.b64 %rd1, [p];"), 0);
        assert_eq!(bytes_moved("add.s64 %rd1, %rd1, 4;"), 0);
    }
}
