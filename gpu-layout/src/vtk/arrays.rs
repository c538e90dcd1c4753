//! A record's leaves as VTK's data arrays.

use crate::{
    Error, Result,
    record::{
        kind::Kind,
        shape::{Node, Shape},
    },
    table::{Leaf, Role, Stored},
};

/// The numbers of each record that lie together in the file.
pub(super) struct DataArray {
    pub name: String,
    /// A component that has no leaf is 0.
    leaves: Vec<Option<Leaf>>,
    /// The name of VTK's type, and its size.
    pub number: (String, usize),
    pub components: usize,
}

impl DataArray {
    /// One for each field.
    pub fn all(shape: &'static Shape) -> Vec<Self> {
        let leaves = Leaf::all(shape);
        let is_tag = |leaf: &Leaf| !matches!(leaf.role, Role::Scalar);
        let groups = leaves.chunk_by(|a, b| a.whole == b.whole && !is_tag(a));
        Vec::from_iter(groups.map(|group| {
            let ending = if matches!(group[0].role, Role::Presence(_)) { ".is_some" } else { "" };
            Self::new(format!("{}{ending}", group[0].whole), Vec::from_iter(group.iter().cloned().map(Some)))
        }))
    }

    /// The three coordinates that these fields give. `record` is the name of the type that has the shape.
    pub fn position(shape: &'static Shape, record: &str, fields: &str) -> Result<Self> {
        let (all, mut leaves) = (Leaf::all(shape), Vec::new());
        let wrong =
            |cause: String| Error::Invalid(format!("{fields:?} is no position of `{record}`: {cause}"));
        for field in fields.split([',', ' ']).filter(|field| !field.is_empty()) {
            let is_in_field = |leaf: &&Leaf| {
                leaf.name
                    .strip_prefix(field)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            };
            if !all.iter().any(|leaf| is_in_field(&leaf)) {
                let names = Vec::from_iter(Self::all(shape).into_iter().take(20).map(|array| array.name));
                return Err(wrong(format!("it has no field `{field}`, only {names:?}")));
            }
            leaves.extend(all.iter().filter(is_in_field).cloned());
        }
        let is_like_first = |leaf: &Leaf| {
            leaf.shape.packed_hash == leaves[0].shape.packed_hash
                && leaf.shape.size < 16
                && !leaf.is_nullable()
        };
        if !(1..=3).contains(&leaves.len()) || !leaves.iter().all(is_like_first) {
            return Err(wrong("that needs 1 to 3 numbers of one type".into()));
        }
        Ok(Self::new("Points".into(), Vec::from_iter((0..3).map(|axis| leaves.get(axis).cloned()))))
    }

    fn new(name: String, leaves: Vec<Option<Leaf>>) -> Self {
        let first = leaves[0].as_ref().expect("the first component has a leaf");
        let (kind, size, parts) = match (Kind::of(first.shape), first.shape.size) {
            _ if widening(first).is_some() => ("Float", 4, 1),
            (_, 16) => ("UInt", 8, 2),
            (Kind::Float, size) => ("Float", size, 1),
            (Kind::Signed, size) => ("Int", size, 1),
            (Kind::Unsigned | Kind::Bool, size) => ("UInt", size, 1),
        };
        Self { name, number: (format!("{kind}{}", 8 * size), size), components: parts * leaves.len(), leaves }
    }

    pub fn record_bytes(&self) -> usize {
        self.number.1 * self.components
    }

    /// Returns this array's bytes for some records, which must be valid.
    pub unsafe fn bytes(&self, records: &mut Stored) -> Vec<u8> {
        let (stride, width) = (self.record_bytes(), self.record_bytes() / self.leaves.len());
        let mut bytes = vec![0; stride * records.len()];
        let absent = match &*self.number.0 {
            "Float32" => f32::NAN.to_le_bytes().to_vec(),
            "Float64" => f64::NAN.to_le_bytes().to_vec(),
            _ => vec![0; width],
        };
        for (component, leaf) in
            self.leaves.iter().enumerate().filter_map(|(k, leaf)| Some((k, leaf.as_ref()?)))
        {
            let widen = widening(leaf);
            for (record, row) in records.records().zip(bytes.chunks_exact_mut(stride)) {
                let cell = &mut row[component * width..][..width];
                // SAFETY: the caller's promise.
                match (unsafe { leaf.value_in(record) }, widen) {
                    (Some(&[low, high]), Some(widen)) => {
                        cell.copy_from_slice(&widen([low, high]).to_le_bytes())
                    }
                    (value, _) => cell.copy_from_slice(value.unwrap_or(&absent)),
                }
            }
        }
        bytes
    }
}

/// How to read a float of 16 bits, which VTK lacks.
fn widening(leaf: &Leaf) -> Option<fn([u8; 2]) -> f32> {
    match leaf.shape.node {
        #[cfg(feature = "half")]
        Node::Scalar("f16", []) => Some(|bytes| half::f16::from_le_bytes(bytes).to_f32()),
        Node::Scalar("bf16", []) => Some(|[low, high]| f32::from_le_bytes([0, 0, low, high])),
        _ => None,
    }
}
