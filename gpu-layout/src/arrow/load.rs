//! Reads a table, whose columns may be flat or nested.

use super::{batch_len, failure, leaves::Leaf, open::Table};
use crate::{Device, GpuLayout, GpuVec, Layout, Result};
use arrow_array::{Array, ArrayRef, cast::AsArray};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field, Fields};
use std::{mem::MaybeUninit, ops::Range, path::Path};

/// Reads a file that [`save`](super::save()) or any other program wrote, plain or compressed, into any layout.
/// It may be in the IPC file format or the IPC stream format.
///
/// Fields are found by name, in any order, and other columns are ignored. `pos[1]` may also be in a list `pos`,
/// which is as long as the array in every row, and `spin.x` in a struct `spin`. As with any deserialiser, private
/// fields get whatever valid values the file holds.
///
/// A float that is null becomes NaN, since pandas stores a NaN as a null.
///
/// # Errors
///
/// [`Error::File`](crate::Error::File) names a field that is missing, is there twice or has another type, and the
/// row of any other null or of a value that the field cannot have. It also reports a file that is cut short.
pub fn load<T: GpuLayout, L: Layout>(device: &Device, path: impl AsRef<Path>) -> Result<GpuVec<T, L>> {
    let (path, leaves) = (path.as_ref(), Leaf::all::<T>());
    let table = Table::open(path)?;
    let routes = leaves.iter().map(|leaf| Route::find(leaf, &leaves, table.schema.fields()));
    let routes: Vec<_> = routes.collect::<Result<_, _>>().map_err(|cause| failure(path, cause))?;

    let (mut loaded, mut room) = (GpuVec::new(device), Vec::<MaybeUninit<T>>::new());
    for batch in table.batches(path, routes.iter().map(|route| route.column).collect()) {
        let batch = batch?;
        loaded.reserve(batch.num_rows())?;
        for start in (0..batch.num_rows()).step_by(batch_len::<T>()) {
            let rows = start..batch.num_rows().min(start + batch_len::<T>());
            room.resize(rows.len(), MaybeUninit::uninit());
            for ((leaf, route), column) in leaves.iter().zip(&routes).zip(batch.columns()) {
                route.read(leaf, column, rows.clone(), &mut room).map_err(|(row, cause)| {
                    failure(path, format_args!("`{}` in row {}: {cause}", leaf.name, loaded.len() + row))
                })?;
            }
            // SAFETY: every leaf of every record has been written, with a value that it admits.
            loaded.extend_from_slice(unsafe { room.assume_init_ref() })?;
        }
    }
    Ok(loaded)
}

/// The way from a table to one scalar of each row.
struct Route {
    column: usize,
    steps: Vec<Step>,
}

#[derive(Clone, Copy)]
enum Step {
    Member(usize),
    Element { index: usize, of: usize },
}

impl Route {
    fn find(leaf: &Leaf, all: &[Leaf], columns: &Fields) -> Result<Self, String> {
        let (name, mut found) = (&leaf.name, Vec::new());
        for (column, field) in columns.iter().enumerate() {
            let rest = name.strip_prefix(field.name());
            let mut note =
                |steps: &[Step], at: &Field| found.push((Self { column, steps: steps.into() }, at.clone()));
            rest.into_iter().for_each(|rest| follow(name, rest, field, all, &[], &mut note));
        }
        match found.pop() {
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

    /// Writes the leaf of each record. An error has the record's index.
    fn read<T>(
        &self,
        leaf: &Leaf,
        column: &ArrayRef,
        rows: Range<usize>,
        records: &mut [MaybeUninit<T>],
    ) -> Result<(), (usize, String)> {
        let (mut array, mut places) = (column, Vec::from_iter(rows));
        let expect_values = |array: &ArrayRef, places: &[usize]| {
            let null = array.nulls().and_then(|nulls| places.iter().position(|&place| nulls.is_null(place)));
            null.map_or(Ok(()), |row| Err((row, "it is null".to_owned())))
        };
        for &step in &self.steps {
            expect_values(array, &places)?;
            array = match step {
                Step::Member(index) => array.as_struct().column(index),
                Step::Element { index, of } => {
                    let (values, elements) = list(array);
                    for (row, place) in places.iter_mut().enumerate() {
                        let elements = elements(*place);
                        if elements.len() != of {
                            return Err((row, format!("its list has {} elements, not {of}", elements.len())));
                        }
                        *place = elements.start + index;
                    }
                    values
                }
            };
        }
        let nan = leaf.nan().filter(|_| array.null_count() > 0);
        if nan.is_none() {
            expect_values(array, &places)?;
        }
        let (data, size): (ArrayData, _) = (array.to_data(), leaf.shape.size);
        for (row, (record, place)) in records.iter_mut().zip(places).enumerate() {
            let bytes = match (array.as_boolean_opt(), &nan) {
                (Some(flags), _) => &[u8::from(flags.value(place))][..],
                (_, Some(nan)) if data.is_null(place) => nan,
                _ => &data.buffers()[0][(data.offset() + place) * size..][..size],
            };
            if !leaf.admits(bytes) {
                return Err((row, "its type has no such value".into()));
            }
            // SAFETY: the leaf is one of this type's, so its bytes are inside the record.
            unsafe { record.as_mut_ptr().cast::<u8>().add(leaf.offset).copy_from(bytes.as_ptr(), size) };
        }
        Ok(())
    }
}

/// Notes each way from the field `at` along `rest`, which is the end of `name`.
fn follow(
    name: &str,
    rest: &str,
    at: &Field,
    all: &[Leaf],
    steps: &[Step],
    note: &mut dyn FnMut(&[Step], &Field),
) {
    match at.data_type() {
        _ if rest.is_empty() => note(steps, at),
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
