//! The second line of a frame: its `key=value` pairs, and among them the list of its columns.

use std::ops::Range;

/// The pairs in their order, with the keys in lower case. An array's brackets and commas become spaces.
pub fn parse(mut line: &str) -> Vec<(String, String)> {
    let mut pairs = Vec::new();
    while let Some((before, after)) = line.split_once('=') {
        let after = after.trim_start();
        let ends = [("\"", "\""), ("'", "'"), ("[[", "]]"), ("[", "]"), ("{", "}")];
        let enclosed =
            ends.into_iter().find_map(|(open, close)| split_at_unescaped(after.strip_prefix(open)?, close));
        let (value, rest) = enclosed.or_else(|| after.split_once(char::is_whitespace)).unwrap_or((after, ""));
        let key = before.split_whitespace().last().unwrap_or_default().trim_matches('"').to_lowercase();
        pairs.push((key, value.replace(['[', ']', ','], " ")));
        line = rest;
    }
    pairs
}

fn split_at_unescaped<'a>(text: &'a str, close: &str) -> Option<(&'a str, &'a str)> {
    let is_escaped = |at: usize| text[..at].bytes().rev().take_while(|&byte| byte == b'\\').count() % 2 == 1;
    let (at, _) = text.match_indices(close).find(|&(at, _)| !is_escaped(at))?;
    Some((&text[..at], &text[at + close.len()..]))
}

/// The properties that nothing has asked for yet, each with its words in a row.
pub struct Columns {
    pub left: Vec<(String, Range<usize>)>,
    pub width: usize,
}

impl Columns {
    pub fn parse(properties: &str) -> Option<Self> {
        let (mut left, mut width) = (Vec::new(), 0_usize);
        for property in Vec::from_iter(properties.split(':').map(str::trim)).chunks(3) {
            let end = width.checked_add(property.get(2)?.parse().ok()?)?;
            left.push((property[0].to_owned(), std::mem::replace(&mut width, end)..end));
        }
        Some(Self { left, width })
    }

    /// Returns where the first property with one of these names and this many words starts.
    pub fn take(&mut self, names: &[&str], words: usize) -> Option<usize> {
        let find = |name: &&str| {
            self.left.iter().position(|(own, range)| own.eq_ignore_ascii_case(name) && range.len() == words)
        };
        let position = names.iter().find_map(find)?;
        Some(self.left.remove(position).1.start)
    }
}
