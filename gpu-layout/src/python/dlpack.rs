//! The structs of DLPack 1.3, as `dlpack.h` lays them out.

use crate::record::{
    kind::Kind,
    shape::{Node, Shape},
};
use pyo3::ffi::PyObject;
use std::{
    ffi::{CStr, c_int, c_void},
    fmt,
};

pub const CPU: i32 = 1;
pub const CUDA: i32 = 2;
pub const CUDA_HOST: i32 = 3;
pub const CUDA_MANAGED: i32 = 13;

pub const READ_ONLY: u64 = 1;
pub const IS_COPIED: u64 = 2;

/// The names of a capsule. Its consumer renames it, and then owns the tensor.
pub const LEGACY_NAME: &CStr = c"dltensor";
pub const VERSIONED_NAME: &CStr = c"dltensor_versioned";

/// The type of an array's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Dtype {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}

impl Dtype {
    const FLOAT: u8 = 2;
    const COMPLEX: u8 = 5;

    pub fn of(scalar: &Shape) -> Self {
        let code = match Kind::of(scalar) {
            _ if matches!(scalar.node, Node::Scalar("bf16", [])) => 4,
            Kind::Signed => 0,
            Kind::Unsigned => 1,
            Kind::Float => Self::FLOAT,
            Kind::Bool => 6,
        };
        Self { code, bits: 8 * scalar.size as u8, lanes: 1 }
    }

    pub fn size(self) -> usize {
        usize::from(self.bits).div_ceil(8) * usize::from(self.lanes)
    }

    /// The type of each half, if this is complex.
    pub fn half(self) -> Option<Self> {
        (self.code == Self::COMPLEX).then_some(Self { code: Self::FLOAT, bits: self.bits / 2, ..self })
    }
}

/// NumPy's name for it.
impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { code, bits, lanes } = *self;
        match (["int", "uint", "float", "handle", "bfloat", "complex"].get(usize::from(code)), lanes) {
            (Some(kind), 1) => write!(f, "{kind}{bits}"),
            (None, 1) if code == 6 => f.write_str("bool"),
            _ => write!(f, "DLPack's type {code} with {lanes} x {bits} bits"),
        }
    }
}

#[repr(C)]
pub struct Tensor {
    pub data: *mut c_void,
    /// The device's type and its number.
    pub device: [i32; 2],
    pub ndim: i32,
    pub dtype: Dtype,
    pub shape: *const i64,
    /// In elements. Before version 1.2, null stands for C's order.
    pub strides: *const i64,
    pub byte_offset: u64,
}

#[repr(C)]
pub struct Legacy {
    pub tensor: Tensor,
    pub context: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
}

#[repr(C)]
pub struct Versioned {
    pub version: [u32; 2],
    pub context: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut Self)>,
    pub flags: u64,
    pub tensor: Tensor,
}

/// The start of the table in a type's `__dlpack_c_exchange_api__`, which spares a call through Python.
#[repr(C)]
pub struct ExchangeApi {
    pub version: [u32; 2],
    previous: *const c_void,
    allocate: *const c_void,
    pub from_object: unsafe extern "C" fn(*mut PyObject, *mut *mut Versioned) -> c_int,
}
