//! Writes a table.

use super::EXTENT;
use crate::{
    GpuLayout, Records, Result,
    file::{AtomicFile, failure, refusal},
    table::{Leaf, Role, Rows, Stored},
};
use arrow_array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, StringArray, make_array};
use arrow_data::ArrayData;
use arrow_ipc::writer::FileWriter;
use arrow_schema::{ArrowError, DataType, Schema, SchemaRef};
use std::{collections::HashMap, io::Write, path::Path, sync::Arc};

/// Waits for the device, and writes the records. The file is replaced only once the new one is whole.
///
/// A 2-D or 3-D array is written row by row, with its extent in the schema's metadata, for [`load_array`](super::load_array).
///
/// The [module](super) has an example.
pub fn save<T: GpuLayout>(path: impl AsRef<Path>, records: impl Records<Item = T>) -> Result<()> {
    let mut file = AtomicFile::create(&path)?;
    write(&mut file, path.as_ref(), Rows::new(records.into_slice()), HashMap::new())?;
    file.commit()
}

/// Writes a whole IPC file, with more metadata. `path` is for errors.
pub(crate) fn write(
    out: &mut dyn Write,
    path: &Path,
    records: Rows,
    mut more: HashMap<String, String>,
) -> Result<()> {
    let mut leaves = Leaf::all(records.shape());
    leaves.retain(Leaf::has_column);
    if let extent @ [_, _, ..] = records.extent() {
        more.insert(EXTENT.into(), Vec::from_iter(extent.iter().map(usize::to_string)).join(","));
    }
    let schema = Arc::new(Schema::new_with_metadata(Vec::from_iter(leaves.iter().map(Leaf::field)), more));
    let failed = |error| match error {
        ArrowError::IoError(_, error) => refusal(path, error),
        other => failure(path, other),
    };
    let mut writer = FileWriter::try_new(out, &schema).map_err(failed)?;
    for rows in Stored::batches(records.shape(), records.len()) {
        let part = records.download(rows)?;
        batch(&schema, &leaves, part).and_then(|batch| writer.write(&batch)).map_err(failed)?;
    }
    writer.finish().map_err(failed)
}

fn batch(schema: &SchemaRef, leaves: &[Leaf], mut stored: Stored) -> Result<RecordBatch, ArrowError> {
    let len = stored.len();
    let column = |leaf: &Leaf| -> Result<ArrayRef, ArrowError> {
        let size = leaf.shape.size;
        // SAFETY: these are valid records.
        let values = stored.records().map(|record| unsafe { leaf.value_in(record) });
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
