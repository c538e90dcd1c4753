//! Reads a file's schema, including the columns that the `arrow` crates cannot read or that we need not.
//!
//! Polars has 128-bit integers, which the format lacks, and a dictionary's values are in messages of their own.
//! Each of these gets a stand-in that takes the same buffers in a batch, so the columns after it are still found.

use arrow_ipc::{self as ipc, Type};
use arrow_schema::{ArrowError, DataType, Field, Schema, UnionFields, UnionMode};
use std::{collections::HashMap, sync::Arc};

/// In a stand-in's metadata, this key has the name of the real type.
const STANDS_FOR: &str = "gpu-layout:stands-for";

pub(super) fn read(schema: ipc::Schema) -> Result<Schema, ArrowError> {
    if !schema.endianness().equals_to_target_endianness() {
        return Err(ArrowError::ParseError("its byte order is not this machine's".into()));
    }
    let entries = schema.custom_metadata().into_iter().flatten();
    let metadata = HashMap::from_iter(
        entries.filter_map(|entry| Some((entry.key()?.to_owned(), entry.value()?.to_owned()))),
    );
    Ok(Schema::new_with_metadata(read_all(schema.fields().into_iter().flatten())?, metadata))
}

/// The name of the type that a field has in the file, if it has a stand-in here.
pub(super) fn real_type(field: &Field) -> Option<&str> {
    field.metadata().get(STANDS_FOR).map(|name| name.as_str())
}

/// Polars' name for a 128-bit integer.
pub(super) fn wide_integer(is_signed: bool) -> &'static str {
    if is_signed { "Int128" } else { "UInt128" }
}

fn read_all<'a>(fields: impl Iterator<Item = ipc::Field<'a>>) -> Result<Vec<Field>, ArrowError> {
    fields.map(read_field).collect()
}

fn read_field(field: ipc::Field) -> Result<Field, ArrowError> {
    let name = field.name().unwrap_or_default();
    let invalid = || ArrowError::ParseError(format!("the column `{name}` has no known type"));
    let of_type = |data_type| Field::new(name, data_type, field.nullable());
    let stand_in = |bits: i32, real_type: &str| {
        let metadata = HashMap::from([(STANDS_FOR.to_owned(), real_type.to_owned())]);
        of_type(DataType::FixedSizeBinary(bits / 8)).with_metadata(metadata)
    };
    if let Some(dictionary) = field.dictionary() {
        return Ok(stand_in(dictionary.indexType().map_or(32, |index| index.bitWidth()), "Dictionary"));
    }
    if let Some(integer) = field.type_as_int().filter(|integer| integer.bitWidth() == 128) {
        return Ok(stand_in(128, wide_integer(integer.is_signed())));
    }
    let children = read_all(field.children().into_iter().flatten())?;
    let child = |index: usize| children.get(index).cloned().map(Arc::new).ok_or_else(invalid);
    Ok(of_type(match field.type_type() {
        Type::Struct_ => DataType::Struct(children.into()),
        Type::List => DataType::List(child(0)?),
        Type::LargeList => DataType::LargeList(child(0)?),
        Type::ListView => DataType::ListView(child(0)?),
        Type::LargeListView => DataType::LargeListView(child(0)?),
        Type::FixedSizeList => DataType::FixedSizeList(
            child(0)?,
            field.type_as_fixed_size_list().ok_or_else(invalid)?.listSize(),
        ),
        Type::Map => DataType::Map(child(0)?, field.type_as_map().ok_or_else(invalid)?.keysSorted()),
        Type::RunEndEncoded => DataType::RunEndEncoded(child(0)?, child(1)?),
        Type::Union => {
            let union = field.type_as_union().ok_or_else(invalid)?;
            let members = match union.typeIds() {
                Some(ids) => UnionFields::try_new(ids.iter().map(|id| id as i8), children)?,
                None => UnionFields::try_from_fields(children)?,
            };
            let is_dense = union.mode() == ipc::UnionMode::Dense;
            DataType::Union(members, if is_dense { UnionMode::Dense } else { UnionMode::Sparse })
        }
        other if other == Type::NONE || other.variant_name().is_none() => return Err(invalid()),
        _ => Field::from(field).data_type().clone(),
    }))
}
