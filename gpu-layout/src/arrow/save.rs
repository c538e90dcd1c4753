//! Writes a table.

use super::{
    EXTENT, failure,
    leaves::{Leaf, Role},
    refusal,
    stored::Stored,
};
use crate::{Coordinates, GpuLayout, GpuSlice, Records, Result};
use arrow_array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, StringArray, make_array};
use arrow_data::ArrayData;
use arrow_ipc::writer::FileWriter;
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use atomic_write_file::AtomicWriteFile;
use std::{collections::HashMap, path::Path, sync::Arc};

/// Waits for the device, and writes the records. The file is replaced only once the new one is whole.
///
/// A 2-D or 3-D array is written row by row, with its extent in the schema's metadata, for [`load_array`](super::load_array).
pub fn save<T: GpuLayout>(path: impl AsRef<Path>, records: impl Records<Item = T>) -> Result<()> {
    let (path, records, mut leaves) = (path.as_ref(), records.into_slice(), Leaf::all::<T>());
    leaves.retain(Leaf::has_column);
    let fields = leaves.iter().map(|leaf| Field::new(&leaf.name, leaf.data_type(), leaf.is_nullable()));
    let schema = Arc::new(Schema::new_with_metadata(Vec::from_iter(fields), metadata(records)));
    let (refused, failed) = (|error| refusal(path, error), |error| failure(path, error));
    // A link stays, and its target is replaced.
    let mut file = AtomicWriteFile::open(path.canonicalize().unwrap_or(path.into())).map_err(refused)?;
    let mut writer = FileWriter::try_new_buffered(&mut file, &schema).map_err(failed)?;
    for rows in Stored::<T>::batches(records.len()) {
        // SAFETY: the span holds records of this type, and these rows of them.
        let part = unsafe { Stored::<T>::download(records.span, rows) }?;
        batch(&schema, &leaves, part).and_then(|batch| writer.write(&batch)).map_err(failed)?;
    }
    writer.finish().map_err(failed)?;
    drop(writer);
    file.commit().map_err(refused)
}

fn metadata<T: GpuLayout, I: Coordinates>(records: GpuSlice<T, I>) -> HashMap<String, String> {
    let extent = records.span.window.region.extent.map(|len| len.to_string());
    HashMap::from_iter((I::RANK > 1).then(|| (EXTENT.to_owned(), extent[..I::RANK].join(","))))
}

fn batch<T: GpuLayout>(
    schema: &SchemaRef,
    leaves: &[Leaf],
    mut stored: Stored<T>,
) -> Result<RecordBatch, ArrowError> {
    let len = stored.len();
    let column = |leaf: &Leaf| -> Result<ArrayRef, ArrowError> {
        let size = leaf.shape.size;
        // SAFETY: these are valid records, so their tags are written, and so is each leaf that the tags say is there.
        let values = stored.records().map(|record| unsafe {
            leaf.is_in(record).then(|| record[leaf.offset..][..size].assume_init_ref())
        });
        Ok(match (leaf.role, leaf.data_type()) {
            (Role::Tag(variants), _) => Arc::new(StringArray::from_iter(
                values.map(|tag| Some(variants[usize::from(tag?[0])].label())),
            )),
            (_, DataType::Boolean) => {
                Arc::new(BooleanArray::from_iter(values.map(|flag| Some(flag?[0] != 0))))
            }
            (_, other) => {
                let mut bytes = Vec::with_capacity(len * size);
                let note = |value: Option<&[u8]>| {
                    bytes.extend_from_slice(value.unwrap_or(&[0; 16][..size]));
                    value.is_some()
                };
                let are_there = FromIterator::from_iter(values.map(note));
                let data = ArrayData::builder(other).len(len).nulls(Some(are_there)).add_buffer(bytes.into());
                make_array(data.align_buffers(true).build()?)
            }
        })
    };
    let options = RecordBatchOptions::new().with_row_count(Some(len));
    RecordBatch::try_new_with_options(
        schema.clone(),
        leaves.iter().map(column).collect::<Result<_, _>>()?,
        &options,
    )
}
