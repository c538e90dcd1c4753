//! Writes a table.

use super::{batch_len, failure, leaves::Leaf, refusal};
use crate::{GpuLayout, Records, Result};
use arrow_array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, make_array};
use arrow_data::ArrayData;
use arrow_ipc::writer::FileWriter;
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use atomic_write_file::AtomicWriteFile;
use std::{path::Path, ptr, slice, sync::Arc};

/// Waits for the device, and writes the records. The file is replaced only once the new one is whole.
pub fn save<T: GpuLayout>(
    path: impl AsRef<Path>,
    records: impl Records<Item = T, Index = usize>,
) -> Result<()> {
    let (path, records, leaves) = (path.as_ref(), records.into_slice(), Leaf::all::<T>());
    let fields = leaves.iter().map(|leaf| Field::new(&leaf.name, leaf.data_type(), false));
    let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
    let (refused, failed) = (|error| refusal(path, error), |error| failure(path, error));
    // A link stays, and its target is replaced.
    let mut file = AtomicWriteFile::open(path.canonicalize().unwrap_or(path.into())).map_err(refused)?;
    let mut writer = FileWriter::try_new_buffered(&mut file, &schema).map_err(failed)?;
    for start in (0..records.len().max(1)).step_by(batch_len::<T>()) {
        let part = records.slice(start..records.len().min(start + batch_len::<T>()))?.to_vec()?;
        batch(&schema, &leaves, &part).and_then(|batch| writer.write(&batch)).map_err(failed)?;
    }
    writer.finish().map_err(failed)?;
    drop(writer);
    file.commit().map_err(refused)
}

fn batch<T>(schema: &SchemaRef, leaves: &[Leaf], records: &[T]) -> Result<RecordBatch, ArrowError> {
    let column = |leaf: &Leaf| -> Result<ArrayRef, ArrowError> {
        let mut bytes = Vec::with_capacity(records.len() * leaf.shape.size);
        for record in records {
            // SAFETY: the leaf is one of this type's, so its bytes are inside the record and hold a value.
            bytes.extend_from_slice(unsafe {
                slice::from_raw_parts(ptr::from_ref(record).cast::<u8>().add(leaf.offset), leaf.shape.size)
            });
        }
        Ok(match leaf.data_type() {
            DataType::Boolean => Arc::new(BooleanArray::from_iter(bytes.iter().map(|&byte| byte != 0))),
            other => {
                let data = ArrayData::builder(other).len(records.len()).add_buffer(bytes.into());
                make_array(data.align_buffers(true).build()?)
            }
        })
    };
    let options = RecordBatchOptions::new().with_row_count(Some(records.len()));
    RecordBatch::try_new_with_options(
        schema.clone(),
        leaves.iter().map(column).collect::<Result<_, _>>()?,
        &options,
    )
}
