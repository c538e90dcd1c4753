//! Plain values, to Python and from it.

use super::dlpack::Dtype;
use crate::{
    GpuLayout,
    record::{
        kind::Kind,
        shape::{Node, Shape},
    },
};
use gpu_layout_runtime::launch::SmallVec;
use pyo3::{
    IntoPyObjectExt,
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::{PyDict, PyTuple},
};
use std::mem::MaybeUninit;

/// The bytes of a valid value, whose type holds no enum with fields and no converted type.
pub struct Value {
    pub(super) shape: &'static Shape,
    bytes: Bytes,
}

type Bytes = SmallVec<[MaybeUninit<u8>; 32]>;

/// The shape of a type that can be such a value.
pub(super) const fn plain<T: GpuLayout>() -> &'static Shape {
    assert!(
        !T::SHAPE.coded,
        "a value that Python passes or gets cannot hold an `Option`, an enum with fields or a converted type"
    );
    T::SHAPE
}

/// The names of a struct's members, unless it is a tuple.
pub(super) fn member_names(shape: &Shape) -> Option<Vec<&'static str>> {
    let Node::Struct(members @ [first, ..]) = shape.node else { return None };
    (first.name != "0")
        .then(|| Vec::from_iter(members.iter().map(|member| member.name.trim_start_matches("r#"))))
}

fn parts(shape: &Shape) -> Vec<(usize, &'static Shape)> {
    let mut parts = Vec::new();
    shape.for_each_part(|_, offset, part| parts.push((offset.native, part)));
    parts
}

impl Value {
    pub fn new<T: GpuLayout>(value: T) -> Self {
        let mut bytes = Bytes::from_elem(MaybeUninit::uninit(), size_of::<T>());
        // SAFETY: there is room for it.
        unsafe { bytes.as_mut_ptr().cast::<T>().write_unaligned(value) };
        Self { shape: const { plain::<T>() }, bytes }
    }

    /// The value must have been made for the shape of `T`.
    pub(super) unsafe fn get<T: GpuLayout>(&self) -> T {
        // SAFETY: the caller's promise, and each scalar has been checked.
        unsafe { self.bytes.as_ptr().cast::<T>().read_unaligned() }
    }

    pub(super) fn extract(object: &Bound<PyAny>, shape: &'static Shape) -> PyResult<Self> {
        let mut bytes = Bytes::from_elem(MaybeUninit::new(0), shape.size);
        write(object, shape, &mut bytes).map(|()| Self { shape, bytes })
    }

    pub(super) fn to_python<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        // SAFETY: it is a valid value of its shape.
        unsafe { read(py, self.shape, &self.bytes) }
    }
}

fn write(object: &Bound<PyAny>, shape: &'static Shape, bytes: &mut [MaybeUninit<u8>]) -> PyResult<()> {
    let shape = shape.bare();
    if matches!(shape.node, Node::Scalar(..)) {
        bytes[..shape.size].write_copy_of_slice(&scalar(object, shape)?[..shape.size]);
        return Ok(());
    }
    let parts = parts(shape);
    let items: Vec<_> = match (member_names(shape), object.cast::<PyDict>()) {
        (Some(names), Ok(given)) => {
            let wrong =
                || PyValueError::new_err(format!("it needs the keys {names:?}, not {}", given.keys()));
            (given.len() == names.len()).then_some(()).ok_or_else(wrong)?;
            names.iter().map(|name| given.get_item(name)?.ok_or_else(wrong)).collect::<PyResult<_>>()?
        }
        _ => object.try_iter()?.take(parts.len() + 1).collect::<PyResult<_>>()?,
    };
    if items.len() != parts.len() {
        return Err(PyValueError::new_err(format!(
            "it needs a sequence of {} items, not {object}",
            parts.len()
        )));
    }
    items.iter().zip(parts).try_for_each(|(item, (offset, part))| write(item, part, &mut bytes[offset..]))
}

fn scalar(object: &Bound<PyAny>, shape: &Shape) -> PyResult<[u8; 16]> {
    let unused_bits = 128 - 8 * shape.size.max(1);
    let bits = match (shape.node.type_name(), Kind::of(shape)) {
        ("f32", _) => Some((object.extract::<f64>()? as f32).to_bits().into()),
        ("f64", _) => Some(object.extract::<f64>()?.to_bits().into()),
        ("f16" | "bf16", _) => {
            return Err(PyTypeError::new_err("a float of 16 bits cannot be a value; take an `f32`"));
        }
        ("char", _) => Some(object.extract::<char>()?.into()),
        (_, Kind::Bool) => Some(object.extract::<bool>()?.into()),
        (_, Kind::Signed) => Some(object.extract::<i128>()?)
            .filter(|n| n << unused_bits >> unused_bits == *n)
            .map(|n| n as u128),
        _ if object.lt(0).unwrap_or(false) => None,
        _ => Some(object.extract::<u128>()?).filter(|n| n << unused_bits >> unused_bits == *n),
    };
    let bytes = bits.map(u128::to_le_bytes).filter(|bytes| shape.admits(&bytes[..shape.size]));
    bytes.ok_or_else(|| {
        PyValueError::new_err(format!("{object} is not a value of `{}`", shape.node.type_name()))
    })
}

/// The bytes must start with a valid value of this shape.
unsafe fn read<'py>(
    py: Python<'py>,
    shape: &'static Shape,
    bytes: &[MaybeUninit<u8>],
) -> PyResult<Bound<'py, PyAny>> {
    let shape = shape.bare();
    if matches!(shape.node, Node::Scalar(..)) {
        let (mut wide, unused_bits) = ([0; 16], 128 - 8 * shape.size.max(1));
        // SAFETY: the caller's promise. A scalar has no padding.
        wide[..shape.size].copy_from_slice(unsafe { bytes[..shape.size].assume_init_ref() });
        let bits = u128::from_le_bytes(wide);
        return match (shape.node.type_name(), Kind::of(shape)) {
            ("f32", _) => f32::from_bits(bits as u32).into_bound_py_any(py),
            ("f64", _) => f64::from_bits(bits as u64).into_bound_py_any(py),
            ("f16" | "bf16", _) => {
                Err(PyTypeError::new_err(format!("a {} cannot be returned", Dtype::of(shape))))
            }
            ("char", _) => char::from_u32(bits as u32).into_bound_py_any(py),
            (_, Kind::Bool) => (bits != 0).into_bound_py_any(py),
            (_, Kind::Signed) => ((bits as i128) << unused_bits >> unused_bits).into_bound_py_any(py),
            _ => bits.into_bound_py_any(py),
        };
    }
    // SAFETY: the caller's promise holds for each part.
    let items = parts(shape).into_iter().map(|(offset, part)| unsafe { read(py, part, &bytes[offset..]) });
    let items = items.collect::<PyResult<Vec<_>>>()?;
    match member_names(shape) {
        Some(names) => {
            pyo3::types::IntoPyDict::into_py_dict(names.into_iter().zip(items), py).map(Bound::into_any)
        }
        None => PyTuple::new(py, items).map(Bound::into_any),
    }
}

impl Node {
    /// Returns the name of a scalar's type, or an empty string for any other node.
    pub(super) fn type_name(&self) -> &'static str {
        if let Self::Scalar(name, _) = self { name } else { "" }
    }
}
