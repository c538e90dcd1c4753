//! Compares the fields that a table was saved with and those that its record has now.

use crate::{record::shape::Shape, table::Leaf};
use arrow_schema::{Field, Fields};
use std::collections::{HashMap, HashSet};

/// Returns, for each leaf, whether it belongs to a field that is new. An error names a field that differs in any other way.
pub(super) fn find_new(
    shape: &'static Shape,
    saved: &Fields,
    has_defaults: bool,
) -> Result<Vec<bool>, String> {
    let (leaves, mut left) =
        (Leaf::all(shape), HashMap::<_, _>::from_iter(saved.iter().map(|field| (field.name(), field))));
    let mut members = HashSet::new();
    for name in saved.iter().map(|field| without_subscripts(field.name())) {
        members.extend(name.match_indices(['.', '[']).map(|(end, _)| name[..end].to_owned()));
        members.insert(name);
    }
    let is_new =
        |leaf: &Leaf| !leaf.member.is_empty() && !members.contains(&without_subscripts(&leaf.member));

    let mut missing = None;
    for leaf in leaves.iter().filter(|leaf| leaf.has_column()) {
        let (name, now) = (&leaf.name, describe(&leaf.field()));
        match left.remove(name).map(|field| describe(field)) {
            Some(then) if then != now => {
                return Err(format!("the field `{name}` was saved as {then}, and is now {now}"));
            }
            None if !is_new(leaf) => missing = missing.or(Some(format!("the field `{name}` was not saved"))),
            None if !has_defaults => {
                let advice = "a field that is new can take a default, with the method that ends in `_or`";
                missing = missing.or(Some(format!("the field `{}` was not saved; {advice}", leaf.member)));
            }
            _ => {}
        }
    }
    let gone = saved.iter().map(|field| field.name()).find(|name| left.contains_key(name));
    let gone = gone.map(|name| format!("the field `{name}` was saved, and the record no longer has it"));
    gone.or(missing).map_or_else(|| Ok(Vec::from_iter(leaves.iter().map(is_new))), Err)
}

fn describe(field: &Field) -> String {
    format!("{}{}", if field.is_nullable() { "an optional " } else { "" }, field.data_type())
}

/// Makes `spins[].on` of `spins[2].on`, so that a longer array does not pass for a new field.
fn without_subscripts(name: &str) -> String {
    let mut is_inside = false;
    let keep = |&letter: &char| {
        is_inside = letter == '[' || is_inside && letter != ']';
        !is_inside || letter == '['
    };
    name.chars().filter(keep).collect()
}
