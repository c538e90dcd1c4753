//! Reads a table into records.

use super::{
    EXTENT,
    open::Table,
    route::{Route, RowError, Values},
    types::is_any_length,
};
use crate::{
    Coordinates, Device, GpuArray, GpuLayout, GpuVec, Layout, Result, Soa,
    file::failure,
    record::shape::Shape,
    table::{Leaf, Role, Stored},
};
use arrow_array::{Array, ArrayRef, cast::AsArray, types::Float64Type};
use std::path::Path;

/// Reads a file that [`save`](super::save()) or any other program wrote, plain or compressed, into any layout.
/// The file may be in the IPC file format or the IPC stream format.
///
/// Fields are found by name, in any order, and other columns are ignored. `pos[1]` may also be in a list `pos`,
/// which is as long as the array in every row, and `spin.x` in a struct `spin`. As with any deserialiser, private
/// fields get whatever valid values the file holds.
///
/// An `Option` is `None` where all its columns are null. Any other float that is null becomes NaN, since pandas stores a NaN
/// as a null. The columns of an enum's other variants are ignored. An integer in an `Option` or an enum may be a `float64`
/// below 2^53, since pandas makes one of integers among nulls.
///
/// The [module](super) has an example.
///
/// # Errors
///
/// [`Error::File`](crate::Error::File) names a field that is missing, is there twice or has another type, and the
/// row of any other null or of a value that the field cannot have. It also reports a file that is cut short. A stream must
/// therefore have its end mark, which the format leaves optional.
pub fn load<T: GpuLayout, L: Layout>(device: &Device, path: impl AsRef<Path>) -> Result<GpuVec<T, L>> {
    read(GpuVec::new(device), path.as_ref(), Table::open(path.as_ref())?, None)
}

/// Reads a 2-D or 3-D array that [`save`](super::save()) wrote. The rules of [`load`] hold for its records.
///
/// Another program can write one too: row by row, with the schema's metadata `gpu-layout:extent` set to a text such as `640,480`.
pub fn load_array<T: GpuLayout, I: Coordinates>(
    device: &Device,
    path: impl AsRef<Path>,
) -> Result<GpuArray<T, I>> {
    let path = path.as_ref();
    read_array(path, Table::open(path)?, |table| read(GpuVec::new(device), path, table, None))
}

/// Makes an array of the records that `rows` reads from the table.
pub(crate) fn read_array<T: GpuLayout, I: Coordinates>(
    path: &Path,
    table: Table,
    rows: impl FnOnce(Table) -> Result<GpuVec<T, Soa>>,
) -> Result<GpuArray<T, I>> {
    let rank = I::RANK;
    let Some(text) = table.schema.metadata().get(EXTENT).cloned() else {
        let advice = "`load` reads its rows, and `copy_from` puts them in an array";
        return Err(failure(
            path,
            format_args!("it has no metadata `{EXTENT}` to give an array's extent; {advice}"),
        ));
    };
    let lens = text.split(',').map(|len| len.trim().parse().ok()).collect::<Option<Vec<usize>>>();
    let lens = lens.filter(|lens| lens.len() == rank);
    let lens = lens
        .ok_or_else(|| failure(path, format_args!("its extent is {text:?}, which is not {rank} numbers")))?;
    let rows = rows(table)?;
    if lens.iter().try_fold(1_usize, |count, &len| count.checked_mul(len)) != Some(rows.len()) {
        return Err(failure(
            path,
            format_args!("it has {} rows, which do not fill its extent of {lens:?}", rows.len()),
        ));
    }
    let extent = I::narrow([0, 1, 2].map(|axis| lens.get(axis).copied().unwrap_or(1)));
    GpuArray::build(rows.device(), extent, std::sync::Arc::new(crate::memory::StreamOrdered), |mut all| {
        all.copy_from(&rows)
    })
}

/// Appends a table's rows to an empty vector. `defaults` is a record, and for each of its leaves whether it takes the place of the
/// table's. An enum must take the defaults for all of its leaves, or for none.
pub(crate) fn read<T: GpuLayout, L: Layout>(
    mut loaded: GpuVec<T, L>,
    path: &Path,
    table: Table,
    defaults: Option<(T, Vec<bool>)>,
) -> Result<GpuVec<T, L>> {
    let defaults = match defaults {
        Some((record, is_taken)) => Some((Stored::one(record)?, is_taken)),
        None => None,
    };
    let mut append = |stored: Stored, coming| {
        loaded.reserve(coming)?;
        // SAFETY: every leaf that a record has, has been written with a value that it admits.
        unsafe { stored.append_to(&mut loaded) }
    };
    read_batches(T::SHAPE, path, table, defaults, &mut append).map(|()| loaded)
}

/// Gives `append` each batch of valid records, and the number of rows, from its first on, that are known to be there.
fn read_batches(
    shape: &'static Shape,
    path: &Path,
    table: Table,
    defaults: Option<(Stored, Vec<bool>)>,
    append: &mut dyn FnMut(Stored, usize) -> Result<()>,
) -> Result<()> {
    let (leaves, mut done) = (Leaf::all(shape), 0);
    let is_read = |position: usize| defaults.as_ref().is_none_or(|(_, is_taken)| !is_taken[position]);
    let find = |(position, leaf): (usize, &Leaf)| {
        let is_sought = leaf.has_column() && is_read(position);
        is_sought.then(|| Route::find(leaf, &leaves, table.schema.fields())).transpose()
    };
    let routes: Vec<_> = leaves
        .iter()
        .enumerate()
        .map(find)
        .collect::<Result<_, _>>()
        .map_err(|cause| failure(path, cause))?;

    for batch in table.batches(path, routes.iter().flatten().map(|route| route.column).collect()) {
        let batch = batch?;
        let mut columns = batch.columns().iter();
        let sources = Vec::from_iter(
            routes.iter().map(|route| route.as_ref().and_then(|route| Some((route, columns.next()?)))),
        );
        for rows in Stored::batches(shape, batch.num_rows()) {
            let mut stored = match &defaults {
                Some((record, _)) => record.repeat(rows.len()),
                None => Stored::new(shape, rows.len()),
            };
            for (position, leaf) in leaves.iter().enumerate().filter(|&(position, _)| is_read(position)) {
                let parts = if let Role::Presence(len) = leaf.role { len + 1 } else { 1 };
                let values = sources[position..][..parts]
                    .iter()
                    .flatten()
                    .map(|(route, column)| route.values(column, rows.clone()));
                // SAFETY: the leaves before this one have been written.
                unsafe { write(leaf, values, &mut stored) }.map_err(|(row, cause)| {
                    failure(path, format_args!("`{}` in row {}: {cause}", leaf.name, done + row))
                })?;
            }
            append(stored, batch.num_rows() - rows.start)?;
            done += rows.len();
        }
    }
    Ok(())
}

/// Writes a leaf of each record that has it, from its own column, or from those of its value if it is an `Option`'s tag.
/// The tags that it depends on must have been written.
unsafe fn write<'a>(
    leaf: &Leaf,
    columns: impl Iterator<Item = Result<Values<'a>, RowError>>,
    stored: &mut Stored,
) -> Result<(), RowError> {
    let (size, nan) = (leaf.shape.size, leaf.nan());
    if !leaf.has_column() {
        // SAFETY: the caller's promise.
        stored
            .records()
            .filter(|record| unsafe { leaf.is_in(record) })
            .for_each(|record| _ = record[leaf.offset].write(0));
    }
    for values in columns {
        let values = values?;
        let (array, data) = (values.array, values.array.to_data());
        let floats = array.as_primitive_opt::<Float64Type>().filter(|_| leaf.data_type().is_integer());
        let (flags, is_binary) = (array.as_boolean_opt(), is_any_length(array.data_type()));
        for (row, (record, place)) in stored.records().zip(values.present()).enumerate() {
            let fail = |cause: String| (row, cause);
            let bytes = match (leaf.role, place) {
                // SAFETY: the caller's promise.
                _ if !unsafe { leaf.is_in(record) } => continue,
                (Role::Presence(_), None) => continue,
                (Role::Presence(_), Some(_)) => &[1][..],
                (_, None) => nan
                    .as_ref()
                    .filter(|_| values.places[row].is_some())
                    .ok_or_else(|| fail("it is null".into()))?,
                (Role::Tag(variants), Some(place)) => {
                    let name = text(array, place);
                    let tag = variants.iter().position(|variant| variant.label() == name);
                    &[tag.ok_or_else(|| fail(format!("its type has no variant {name:?}")))? as u8]
                }
                (Role::Scalar, Some(place)) => match (flags, floats) {
                    (Some(flags), _) => &[u8::from(flags.value(place))][..],
                    (_, Some(floats)) => {
                        let float = floats.value(place);
                        let inexact =
                            || fail(format!("the float {float} is not exactly a {}", leaf.data_type()));
                        &leaf.integer_from(float).ok_or_else(inexact)?[..size]
                    }
                    _ if is_binary => binary(array, place),
                    _ => &data.buffers()[0][(data.offset() + place) * size..][..size],
                },
            };
            if bytes.len() != size || !leaf.shape.admits(bytes) {
                return Err(fail("its type has no such value".into()));
            }
            record[leaf.offset..][..size].write_copy_of_slice(bytes);
        }
    }
    Ok(())
}

fn text(array: &ArrayRef, place: usize) -> &str {
    let short = array.as_string_opt::<i32>().map(|texts| texts.value(place));
    let long = || array.as_string_opt::<i64>().map(|texts| texts.value(place));
    short.or_else(long).unwrap_or_else(|| array.as_string_view().value(place))
}

/// A value of a column whose values are any number of bytes.
fn binary(array: &ArrayRef, place: usize) -> &[u8] {
    let short = array.as_binary_opt::<i32>().map(|values| values.value(place));
    let long = || array.as_binary_opt::<i64>().map(|values| values.value(place));
    short.or_else(long).unwrap_or_else(|| array.as_binary_view().value(place))
}
