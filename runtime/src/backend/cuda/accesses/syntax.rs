//! Just enough of PTX's syntax to see an entry point as blocks of instructions.

use std::collections::HashMap;

pub(super) struct Instruction<'a> {
    /// The position of its block.
    pub block: usize,
    /// The register that decides whether it runs.
    pub predicate: Option<&'a str>,
    pub opcode: &'a str,
    /// A vector in braces is one operand.
    pub operands: Vec<&'a str>,
}

impl<'a> Instruction<'a> {
    fn parse(text: &'a str, block: usize) -> Self {
        let word = |text: &'a str| {
            text.split_once(char::is_whitespace).map_or((text, ""), |(first, rest)| (first, rest.trim()))
        };
        let (predicate, text) = match text.strip_prefix('@').map(word) {
            Some((predicate, rest)) => (Some(predicate.trim_start_matches('!')), rest),
            None => (None, text),
        };
        let ((opcode, rest), mut in_braces) = (word(text), false);
        let ends_operand = |letter| {
            in_braces = letter == '{' || (in_braces && letter != '}');
            letter == ',' && !in_braces
        };
        Self { block, predicate, opcode, operands: Vec::from_iter(rest.split(ends_operand).map(str::trim)) }
    }

    /// The opcode without its modifiers.
    pub fn name(&self) -> &'a str {
        self.opcode.split('.').next().unwrap_or_default()
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.opcode.split('.').any(|part| part == modifier)
    }

    /// The register or symbol in brackets, and the constant that is added to it.
    pub fn address(&self) -> Option<(&'a str, i64)> {
        let inside =
            self.operands.iter().find_map(|operand| operand.strip_prefix('['))?.trim_end_matches(']');
        Some(inside.split_once('+').map_or((inside, 0), |(name, offset)| (name, offset.parse().unwrap_or(0))))
    }

    /// The bytes that a load, a store or an atomic operation moves.
    pub fn bytes(&self) -> usize {
        let numbers = self.opcode.split('.').filter_map(|part| part.get(1..)?.parse::<usize>().ok());
        numbers.product::<usize>() / 8
    }
}

/// The registers of an operand, which may be a vector.
pub(super) fn registers(operand: &str) -> impl Iterator<Item = &str> {
    operand.split(['{', '}', ',', '|', '!', ' ']).filter(|name| !name.is_empty())
}

#[derive(Default)]
pub(super) struct Block<'a> {
    pub successors: Vec<usize>,
    /// The predicate of the branch that ends it.
    pub condition: Option<&'a str>,
    pub returns: bool,
}

/// Removes the comments and the line information from the body of the module's entry point.
pub(super) fn body(module: &str) -> Option<String> {
    let body = module.split_once(".entry ")?.1.split_once("\n{\n")?.1;
    let code = body.lines().filter(|line| !line.trim_start().starts_with(".loc\t"));
    let lines = code.map(|line| line.split("//").next().unwrap_or_default());
    Some(String::from_iter(lines.flat_map(|line| [line, " "])).replace(gpu_layout_abi::read_only_mark!(), ""))
}

pub(super) fn parse(body: &str) -> (Vec<Instruction<'_>>, Vec<Block<'_>>) {
    let (mut instructions, mut blocks) = (Vec::new(), vec![Block::default()]);
    let (mut labels, mut jumps) = (HashMap::new(), Vec::new());
    let start_block = |blocks: &mut Vec<Block>, falls_through: bool| {
        let next = blocks.len();
        blocks[next - 1].successors.extend(falls_through.then_some(next));
        blocks.push(Block::default());
    };
    for mut text in body.split(';') {
        loop {
            text = text.trim_start_matches(|letter: char| letter.is_whitespace() || "{}".contains(letter));
            let is_label = |(label, _): &(&str, &str)| !label.contains([' ', '\t', '.']);
            let Some((label, rest)) = text.split_once(':').filter(is_label) else { break };
            labels.insert(label, blocks.len());
            start_block(&mut blocks, true);
            text = rest;
        }
        let block = blocks.len() - 1;
        let instruction = Instruction::parse(text.trim_end(), block);
        if instruction.name() == "bra" || instruction.opcode == ".branchtargets" {
            jumps.extend(instruction.operands.iter().map(|&label| (block, label)));
        }
        if ["bra", "brx", "ret", "exit", "trap"].contains(&instruction.name()) {
            (blocks[block].condition, blocks[block].returns) =
                (instruction.predicate, instruction.name() == "ret");
            start_block(&mut blocks, instruction.predicate.is_some());
        } else if !instruction.name().is_empty() {
            instructions.push(instruction);
        }
    }
    for (block, label) in jumps {
        blocks[block].successors.extend(labels.get(label));
    }
    (instructions, blocks)
}
