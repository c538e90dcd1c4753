//! Just enough of LLVM IR's syntax to cut one entry point out of a module, with all that it needs.

use gpu_layout_abi::entry_marker;
use std::collections::{BTreeSet, HashMap};

pub(super) struct Module<'a> {
    /// The lines that every part of the module gets: the target, the types and the attributes.
    common: String,
    /// Each global variable and function, by its name after the `@`.
    symbols: HashMap<&'a [u8], usize>,
    items: Vec<&'a str>,
    /// The line of each node of metadata, by its number.
    metadata: Vec<&'a str>,
}

/// What a text refers to.
#[derive(Default)]
struct Mentions<'a> {
    symbols: Vec<&'a [u8]>,
    metadata: Vec<usize>,
}

impl<'a> Mentions<'a> {
    /// A mention inside a string or a comment is taken for one too, which does no harm. Build scripts are not
    /// optimised and modules are large, so this is one plain loop.
    fn add(&mut self, text: &'a str) {
        let (bytes, mut at) = (text.as_bytes(), 0);
        while at < bytes.len() {
            let sigil = bytes[at];
            at += 1;
            if sigil == b'@' {
                let len = name_len(&bytes[at..]);
                self.symbols.push(&bytes[at..at + len]);
            } else if sigil == b'!' {
                let (start, mut number) = (at, 0);
                while at < bytes.len() && at < start + 9 && bytes[at] >= b'0' && bytes[at] <= b'9' {
                    (number, at) = (10 * number + (bytes[at] - b'0') as usize, at + 1);
                }
                if at > start {
                    self.metadata.push(number);
                }
            }
        }
    }
}

/// The length of the name that a text starts with, counting its quotes.
pub(super) fn name_len(text: &[u8]) -> usize {
    match text {
        [b'"', rest @ ..] => rest.iter().position(|&byte| byte == b'"').map_or(0, |len| len + 2),
        _ => text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_.$-".contains(byte)).count(),
    }
}

impl<'a> Module<'a> {
    pub fn parse(mut source: &'a str) -> Self {
        let mut module =
            Self { common: String::new(), symbols: HashMap::new(), items: Vec::new(), metadata: Vec::new() };
        while !source.is_empty() {
            let end = if source.starts_with("define ") { "\n}\n" } else { "\n" };
            let text;
            (text, source) = source.split_at(source.find(end).map_or(source.len(), |at| at + end.len()));
            if ["define ", "declare ", "@"].iter().any(|start| text.starts_with(start)) {
                let name = text.split_once('@').unwrap_or_default().1.as_bytes();
                module.symbols.insert(&name[..name_len(name)], module.items.len());
                module.items.push(text);
            } else if let Some(number) =
                text.strip_prefix('!').and_then(|rest| rest.split(' ').next()?.parse::<usize>().ok())
            {
                module.metadata.resize(module.metadata.len().max(number + 1), "");
                module.metadata[number] = text;
            } else if text.starts_with("attributes ") && text.contains(" noinline") {
                // The build forces the other attribute on every function, and LLVM reads no module with both.
                module.common += &text.replace(" alwaysinline", "");
            } else if !text.starts_with([';', '\n']) {
                module.common += text;
            }
        }
        module
    }

    /// The functions that `#[kernel]` has marked, each with the properties in its mark.
    pub fn entries(&self) -> impl Iterator<Item = (&'a str, String)> {
        let functions = self.items.iter().filter(|item| item.starts_with("define "));
        functions.filter_map(|&item| {
            Some((item, unescape(item.split_once(entry_marker!())?.1.split('"').next()?)))
        })
    }

    /// The line of a node of metadata.
    pub fn metadata(&self, number: usize) -> Option<&'a str> {
        self.metadata.get(number).copied()
    }

    /// A whole module with the code of `entry` and of all that it needs, each after `edit`.
    pub fn extract(&self, entry: &'a str, mut edit: impl FnMut(&str) -> Option<String>) -> String {
        let (mut items, mut metadata) = (BTreeSet::new(), BTreeSet::new());
        let mut code = self.common.clone();
        // Nothing refers to the entry any more, so a pass could remove it unless it is visible.
        let mut pending = vec![entry.replacen("define internal ", "define ", 1)];
        let mut nodes = Mentions::default();
        nodes.add(&self.common);
        while let Some(text) = pending.pop() {
            let (text, mut mentions) = (edit(&text).unwrap_or(text), Mentions::default());
            mentions.add(&text);
            let found = mentions.symbols.iter().filter_map(|name| self.symbols.get(*name));
            let new =
                found.filter(|&&index| self.items[index].as_ptr() != entry.as_ptr() && items.insert(index));
            pending.extend(new.map(|&index| self.items[index].to_owned()));
            nodes.metadata.append(&mut mentions.metadata);
            code += &text;
        }
        while let Some(number) = nodes.metadata.pop() {
            if number < self.metadata.len() && metadata.insert(number) {
                nodes.add(self.metadata[number]);
            }
        }
        code.extend(metadata.into_iter().map(|number| self.metadata[number]));
        code
    }
}

/// Undoes the `\C3` with which LLVM writes a byte that is not plain ASCII.
pub(super) fn unescape(text: &str) -> String {
    let mut parts = text.split('\\');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
        bytes.extend(u8::from_str_radix(digits, 16));
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = concat!(
        "; comment\ntarget triple = \"t\"\n\n@text = constant i8 1\n@unused = constant i8 2\n",
        "define internal void @entry() {\n  call void asm \"",
        entry_marker!(),
        "name=gr\\C3\\B6sse\", \"\"()\n  call void @\"odd name\"(), !scope !2\n}\n\n",
        "define void @\"odd name\"() {\n  old @text\n}\ndeclare void @added()\ndeclare void @other()\n",
        "!flags = !{!0}\n!0 = !{}\n!1 = !{}\n!2 = !{!3}\n!3 = !{!3}\n"
    );

    #[test]
    fn an_entry_takes_along_what_it_mentions_after_the_edit_and_nothing_else() {
        let module = Module::parse(SOURCE);
        let [(entry, marker)] = &Vec::from_iter(module.entries())[..] else { panic!("there is one entry") };
        assert_eq!(marker, "name=grösse");
        let part = module.extract(entry, |text| Some(text.replace("old", "new @added")));
        for kept in
            ["target triple", "define void @entry", "@text =", "declare void @added", "!0 =", "!2 =", "!3 ="]
        {
            assert_eq!(part.matches(kept).count(), 1, "{kept} in {part}");
        }
        assert!(!["@unused", "@other", "!1 ="].iter().any(|dropped| part.contains(dropped)), "{part}");
    }
}
