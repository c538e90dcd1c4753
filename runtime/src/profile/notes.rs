//! What `gpu-layout` tells a profile about a launch's arguments and about the records in a buffer.

use crate::mapping::{Column, Mapping};
use std::fmt;

/// A type of record.
pub trait RecordType: Sync {
    /// Returns the type's path, as `std::any::type_name` gives it.
    fn name(&self) -> &'static str;
    /// Returns the type's columns, in order of declaration. Each field in a group is listed as one.
    fn leaves(&self) -> Vec<Leaf>;
    /// Returns the type's own fields, if it is a struct.
    fn fields(&self) -> Vec<Field>;
}

pub struct Leaf {
    /// The way from the record, such as `.pos[0]`.
    pub path: String,
    pub column: Column,
}

pub struct Field {
    /// The field's name, as it is written in the source.
    pub name: &'static str,
    /// What it would take in a group.
    pub bytes: usize,
    /// The number of its group, from 1, or 0 if it is in none.
    pub group: usize,
}

/// Records of one type in one place: all of a container, or a view of them or of one field.
#[derive(Clone, Copy)]
pub struct Records {
    pub of: &'static dyn RecordType,
    pub mapping: Mapping,
}

#[derive(Clone, Copy)]
pub struct Argument {
    /// The kernel's parameter.
    pub name: &'static str,
    /// The word of the launch that holds the address.
    pub word: usize,
    pub records: Records,
    /// What they are a part of, unless that is another library's buffer.
    pub container: Option<Records>,
    pub count: usize,
    /// Whether each invocation has one record of its own.
    pub is_own: bool,
    pub is_writable: bool,
}

#[derive(Clone)]
pub struct Note {
    pub arguments: Vec<Argument>,
    /// The number of invocations, which is unknown for a kernel whose threads cooperate.
    pub invocations: Option<usize>,
    /// Whether the launch only prepares the next, so that it is no call of its own.
    pub is_preparation: bool,
}

impl Records {
    /// Where a column of these records starts within the first tile of the container.
    pub(super) fn place_in(&self, container: &Self, column: Column) -> usize {
        (self.mapping.base.addr() + self.mapping.start(column.start))
            .wrapping_sub(container.mapping.base.addr())
    }

    /// The name of the layout that a container has.
    pub(super) fn layout(&self) -> impl fmt::Display + use<> {
        let Mapping { flat, lanes, .. } = self.mapping;
        fmt::from_fn(move |f| match (flat, lanes) {
            (true, _) => f.write_str("Soa"),
            (_, 1) => f.write_str("Aos"),
            _ => write!(f, "Aosoa<{lanes}>"),
        })
    }
}
