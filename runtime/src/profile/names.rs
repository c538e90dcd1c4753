//! Names as a profile prints them.

use super::notes::Leaf;
use std::collections::HashSet;

/// A type's name without the paths of its modules.
pub(super) fn short(name: &str) -> String {
    let parts = name.split_inclusive(|letter: char| !letter.is_alphanumeric() && !"_:#".contains(letter));
    String::from_iter(parts.filter_map(|part| part.rsplit("::").next()))
}

/// The paths that lead to a leaf, from the record's own, which is empty, to the leaf's.
fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices(['.', '[']).map(|(end, _)| &path[..end]).chain([path])
}

/// The fewest paths that cover the chosen leaves and no others, each after `root`.
pub(super) fn cover(root: &str, leaves: &[Leaf], is_chosen: &dyn Fn(usize) -> bool) -> Vec<String> {
    let paths = |chosen: bool| {
        leaves
            .iter()
            .enumerate()
            .filter(move |(index, _)| is_chosen(*index) == chosen)
            .map(|(_, leaf)| &*leaf.path)
    };
    let partial = HashSet::<&str>::from_iter(paths(false).flat_map(prefixes));
    let mut covering = Vec::from_iter(
        paths(true).filter_map(|path| prefixes(path).find(|prefix| !partial.contains(prefix))),
    );
    covering.dedup();
    Vec::from_iter(covering.into_iter().map(|path| format!("{root}{path}")))
}

/// The record's own field that a leaf is in.
pub(super) fn field(leaf: &Leaf) -> &str {
    prefixes(&leaf.path).nth(1).unwrap_or_default().trim_start_matches('.')
}

/// Lists names as in "`a`, `b` and `c`".
pub(super) fn list(names: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut names = Vec::from_iter(names.into_iter().map(|name| format!("`{}`", name.as_ref())));
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}
