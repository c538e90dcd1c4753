//! Finds a leaf in a table, whose columns may be flat or nested.

use crate::table::Leaf;
use arrow_array::{Array, ArrayRef, cast::AsArray};
use arrow_schema::{DataType, Field, Fields};
use std::ops::Range;

/// What is wrong, and in which of the rows.
pub(super) type RowError = (usize, String);

/// A leaf's value in each of some rows.
pub(super) struct Values<'a> {
    pub array: &'a ArrayRef,
    /// The place of each in the array, or `None` where a struct or a list around it is null.
    pub places: Vec<Option<usize>>,
}

impl Values<'_> {
    /// Returns each value's place in the array, or `None` if it, or anything around it, is null.
    pub fn present(&self) -> impl Iterator<Item = Option<usize>> {
        let nulls = self.array.logical_nulls();
        self.places
            .iter()
            .map(move |place| place.filter(|&place| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(place))))
    }
}

/// The way from a table to one scalar of each row.
pub(super) struct Route {
    pub column: usize,
    steps: Vec<Step>,
}

#[derive(Clone, Copy)]
enum Step {
    Member(usize),
    Element { index: usize, of: usize },
}

impl Route {
    pub fn find(leaf: &Leaf, all: &[Leaf], columns: &Fields) -> Result<Self, String> {
        let (name, mut found, mut around) = (&leaf.name, Vec::new(), Vec::new());
        for (column, field) in columns.iter().enumerate() {
            let rest = name.strip_prefix(field.name());
            let mut note = |steps: &[Step], at: &Field, is_around: bool| {
                if is_around { &mut around } else { &mut found }
                    .push((Self { column, steps: steps.into() }, at.clone()))
            };
            rest.into_iter().for_each(|rest| follow(name, rest, field, all, &[], &mut note));
        }
        match found.pop().or(around.pop()) {
            None => {
                let names = Vec::from_iter(columns.iter().take(20).map(|field| field.name()));
                Err(format!("it has no field `{name}`; its columns start {names:?}"))
            }
            Some(_) if !found.is_empty() => Err(format!("it has the field `{name}` twice")),
            Some((route, column)) => match leaf.expect_type(&column) {
                Ok(()) => Ok(route),
                Err([there, wanted]) => Err(format!("its field `{name}` is {there}, not {wanted}")),
            },
        }
    }

    pub fn values<'a>(&self, column: &'a ArrayRef, rows: Range<usize>) -> Result<Values<'a>, RowError> {
        let mut values = Values { array: column, places: rows.map(Some).collect() };
        for &step in &self.steps {
            let mut places = Vec::from_iter(values.present());
            let array = match step {
                Step::Member(index) => values.array.as_struct().column(index),
                Step::Element { index, of } => {
                    let (array, elements) = list(values.array);
                    for (row, place) in places.iter_mut().enumerate() {
                        let Some(elements) = place.map(&elements) else { continue };
                        if elements.len() != of {
                            return Err((row, format!("its list has {} elements, not {of}", elements.len())));
                        }
                        *place = Some(elements.start + index);
                    }
                    array
                }
            };
            values = Values { array, places };
        }
        Ok(values)
    }
}

/// Notes each way from the field `at` along `rest`, which is the end of `name`. It also notes, with `true`, a field around the
/// leaf that has only nulls, since pandas drops the inner types of such a list or struct.
fn follow(
    name: &str,
    rest: &str,
    at: &Field,
    all: &[Leaf],
    steps: &[Step],
    note: &mut dyn FnMut(&[Step], &Field, bool),
) {
    match at.data_type() {
        _ if rest.is_empty() => note(steps, at, false),
        DataType::Null if rest.starts_with(['.', '[']) => note(steps, at, true),
        DataType::Struct(members) => {
            for (index, member) in members.iter().enumerate() {
                if let Some(rest) = rest.strip_prefix('.').and_then(|rest| rest.strip_prefix(member.name())) {
                    follow(name, rest, member, all, &[steps, &[Step::Member(index)]].concat(), note);
                }
            }
        }
        DataType::FixedSizeList(element, _) | DataType::List(element) | DataType::LargeList(element) => {
            let array = &name[..name.len() - rest.len()];
            let last = all.iter().rev().find_map(|leaf| subscript(leaf.name.strip_prefix(array)?));
            if let (Some((index, rest)), Some((last, _))) = (subscript(rest), last) {
                let steps = [steps, &[Step::Element { index, of: last + 1 }]].concat();
                follow(name, rest, element, all, &steps, note);
            }
        }
        _ => {}
    }
}

/// Splits `[3].x` into 3 and `.x`.
fn subscript(path: &str) -> Option<(usize, &str)> {
    let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
    Some((index.parse().ok()?, rest))
}

type Elements<'a> = Box<dyn Fn(usize) -> Range<usize> + 'a>;

/// The values of all the lists in an array, and where those of each list are.
fn list(array: &ArrayRef) -> (&ArrayRef, Elements<'_>) {
    if let Some(lists) = array.as_fixed_size_list_opt() {
        let len = lists.value_length() as usize;
        (lists.values(), Box::new(move |n| n * len..(n + 1) * len))
    } else if let Some(lists) = array.as_list_opt::<i32>() {
        (lists.values(), Box::new(|n| lists.offsets()[n] as usize..lists.offsets()[n + 1] as usize))
    } else {
        let lists = array.as_list::<i64>();
        (lists.values(), Box::new(|n| lists.offsets()[n] as usize..lists.offsets()[n + 1] as usize))
    }
}
