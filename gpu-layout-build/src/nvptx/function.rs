//! Just enough of LLVM IR's syntax to see a function as blocks of instructions.

use super::ir::name_len;
use gpu_layout_abi::invocation_intrinsic;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    None,
    Reads,
    Writes,
    /// It stays in its block, and holds nothing else back.
    Pinned,
    /// Nothing moves past it.
    Unknown,
}

pub(super) struct Instruction<'a> {
    pub text: &'a str,
    pub result: Option<&'a str>,
    /// What follows the result, up to its place in the source.
    pub operation: &'a str,
    /// The values and the labels that it names.
    pub operands: Vec<&'a str>,
    pub effect: Effect,
}

impl<'a> Instruction<'a> {
    fn parse(text: &'a str) -> Self {
        let line = text.trim_start();
        let (result, operation) = match line.strip_prefix('%').and_then(|rest| rest.split_once(" = ")) {
            Some((result, operation)) => (Some(result), operation),
            None => (None, line),
        };
        let operation = operation.trim_start_matches("tail ").trim_end();
        let operation = operation.rsplit_once(", !dbg !").map_or(operation, |(operation, _)| operation);
        let operands = operation.split('%').skip(1).map(|rest| &rest[..name_len(rest.as_bytes())]);
        Self { text, result, operation, operands: operands.collect(), effect: effect(operation) }
    }

    /// Whether it calls a function, and not an intrinsic or some assembly.
    pub fn is_real_call(&self) -> bool {
        self.is("call ") && !self.operation.contains("@llvm.") && !self.operation.contains(" asm ")
    }

    pub fn is(&self, opcode: &str) -> bool {
        self.operation.starts_with(opcode)
    }
}

fn effect(operation: &str) -> Effect {
    let has = |parts: &[&str]| parts.iter().any(|part| operation.contains(part));
    match operation.split(' ').next().unwrap_or_default() {
        "phi" | "alloca" => Effect::Pinned,
        "load" | "store" if has(&[" volatile ", " atomic "]) => Effect::Unknown,
        "load" => Effect::Reads,
        "store" => Effect::Writes,
        "call" if has(&[" asm sideeffect "]) => {
            match has(&["\"atom.relaxed.", "\"ld.relaxed.", "\"st.relaxed."]) {
                true => Effect::Writes,
                false => Effect::Unknown,
            }
        }
        "call" if has(&["@llvm.experimental.noalias.", invocation_intrinsic!()]) => Effect::Pinned,
        "call" if has(&["@llvm.mem", "@llvm.lifetime."]) => Effect::Writes,
        "call"
            if has(&["@llvm.nvvm.", "@llvm.trap", "@llvm.stack"]) && !has(&[".approx.", ".sreg.envreg"]) =>
        {
            Effect::Unknown
        }
        "call" if has(&[" asm ", "@llvm."]) => Effect::None,
        "call" | "fence" | "atomicrmw" | "cmpxchg" | "va_arg" => Effect::Unknown,
        _ => Effect::None,
    }
}

pub(super) struct Block<'a> {
    pub label: &'a str,
    pub body: Vec<Instruction<'a>>,
    pub end: Instruction<'a>,
}

impl<'a> Block<'a> {
    /// `text` starts with its label's line. The lines of a `switch` after its first are indented further.
    fn parse(text: &'a str) -> Option<Self> {
        let (heading, mut rest) = text.split_once('\n')?;
        let mut body = Vec::new();
        while !rest.is_empty() {
            let end = if rest.starts_with("  switch ") {
                rest.len()
            } else {
                rest.find('\n').map_or(rest.len(), |at| at + 1)
            };
            body.push(Instruction::parse(&rest[..end]));
            rest = &rest[end..];
        }
        Some(Self { label: heading.split_once(':')?.0, end: body.pop()?, body })
    }
}

/// A function whose values and blocks all have names, as [`with_names`] gives them.
pub(super) struct Function<'a> {
    pub signature: &'a str,
    pub blocks: Vec<Block<'a>>,
    /// The position of each block, by its label.
    pub numbers: HashMap<&'a str, usize>,
}

impl<'a> Function<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (signature, rest) = text.split_once('\n')?;
        let texts = rest.strip_suffix("}\n")?.split_inclusive("\n\n").map(|text| text.trim_end_matches('\n'));
        let blocks = texts.map(Block::parse).collect::<Option<Vec<_>>>()?;
        let numbers = blocks.iter().enumerate().map(|(number, block)| (block.label, number)).collect();
        Some(Self { signature, blocks, numbers })
    }

    /// The blocks to which one can branch.
    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.blocks[block].end.operands.iter().filter_map(|label| self.numbers.get(label).copied())
    }

    /// The blocks that control can reach from `starts` without entering the block `avoided`.
    pub fn reach(&self, starts: impl IntoIterator<Item = usize>, avoided: Option<usize>) -> HashSet<usize> {
        let (mut reached, mut pending) = (HashSet::new(), Vec::from_iter(starts));
        while let Some(block) = pending.pop() {
            if Some(block) != avoided && reached.insert(block) {
                pending.extend(self.successors(block));
            }
        }
        reached
    }

    /// The function's text, in which `write` adds that of each instruction.
    pub fn text(&self, mut write: impl FnMut(&Instruction<'a>, &mut String)) -> String {
        let mut text = format!("{}\n", self.signature);
        for Block { label, body, end } in &self.blocks {
            text.extend([label, ":\n"]);
            body.iter().chain([end]).for_each(|instruction| write(instruction, &mut text));
            text += "\n\n";
        }
        text.pop();
        text + "}\n"
    }
}

/// An entry point with a name for each numbered value and block, so that instructions can be added and moved. No name
/// that it has already may be `prefix` and a number.
pub(super) fn with_names(entry: &str, prefix: &str) -> String {
    let mut text = String::with_capacity(entry.len() * 9 / 8);
    for (number, line) in entry.split_inclusive('\n').enumerate() {
        if number == 1 && line.starts_with(' ') {
            // The first block is not labelled. Its number follows that of the one parameter, if that has one.
            text += &format!("{prefix}{}:\n", u8::from(text.contains(&format!("%{prefix}0"))));
        }
        for (index, part) in line.split('%').enumerate() {
            text += if index == 0 { "" } else { "%" };
            text += if part.starts_with(|c: char| c.is_ascii_digit()) { prefix } else { "" };
            text += part;
        }
    }
    text
}
