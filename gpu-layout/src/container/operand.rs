//! What a kernel takes wherever it takes records: a container, a slice, or a `Prefix` of either.

use super::{Prefix, Records, RecordsMut, span::Span};
use crate::description::record_type;
use gpu_layout_runtime::profile::notes::RecordType;

/// Records as a kernel takes them: with a length on the device, perhaps.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    pub(crate) span: Span<'a>,
    pub(crate) limit: Option<Span<'a>>,
    pub(crate) of: &'static dyn RecordType,
}

pub trait Readable {
    type Record;
    type Rank;

    fn operand<'a>(self) -> Operand<'a>
    where
        Self: 'a;
}

#[diagnostic::on_unimplemented(
    message = "the kernel writes this argument, and `{Self}` can only be read",
    note = "pass it by `&mut`"
)]
pub trait Writable: Readable {}

impl<A: Records> Readable for A {
    type Record = A::Item;
    type Rank = A::Index;

    fn operand<'a>(self) -> Operand<'a>
    where
        Self: 'a,
    {
        Operand { span: self.span(), limit: None, of: record_type::<A::Item>() }
    }
}

impl<A: RecordsMut> Writable for A {}

impl<A: Records> Readable for Prefix<'_, A> {
    type Record = A::Item;
    type Rank = usize;

    fn operand<'a>(self) -> Operand<'a>
    where
        Self: 'a,
    {
        Operand { span: self.records.span(), limit: Some(self.len.span), of: record_type::<A::Item>() }
    }
}

impl<A: RecordsMut> Writable for Prefix<'_, A> {}
