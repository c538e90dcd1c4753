//! Hands an array to another library, and keeps its memory for as long as that holds it.

use super::{
    container::Memory,
    dlpack::{self, Legacy, Tensor, Versioned},
    streams,
    strided::{Strided, dense},
};
use crate::{Device, Error, GpuVec, Result, container::span::Span};
use gpu_layout_runtime::{
    buffer::{Access, Buffer},
    foreign,
};
use pyo3::{ffi, prelude::*};
use std::{
    ffi::c_void,
    ptr,
    sync::{Arc, atomic::Ordering},
};

/// An array in memory of its own, which is aligned for any record.
pub struct Scratch {
    pub memory: GpuVec<u128>,
    pub array: Strided,
}

impl Scratch {
    /// Room for an array whose strides are positive. Its address is replaced.
    pub fn new(device: &Device, mut array: Strided) -> Result<Self> {
        let mut memory = GpuVec::new(device);
        // The first axis need not be the outermost, since one of length 1 may have any stride.
        let bytes = (array.axes.iter()).try_fold(array.dtype.size(), |most, axis| {
            Some(most.max(axis.len.checked_mul(axis.stride as usize)?))
        });
        let bytes = bytes.ok_or_else(|| Error::too_many_bytes(usize::MAX, array.dtype.size()))?;
        memory.resize_for_overwrite(bytes.div_ceil(16).max(1), 0)?;
        array.address = memory.as_slice().span.first_scalar::<u128>().expose_provenance();
        Ok(Self { memory, array })
    }

    pub fn buffer(&self) -> &Buffer {
        self.memory.as_slice().span.buffer
    }

    /// A copy in C's order. The array must be memory of the device of `buffer`, which orders the work on it.
    pub unsafe fn copy_of(array: &Strided, buffer: &Buffer) -> Result<Self> {
        let copy =
            Self::new(buffer.device(), Strided { axes: dense(array.lens(), array.dtype.size()), ..*array })?;
        // SAFETY: the caller's promise, and the copy is new.
        unsafe { copy.array.copy_from(array, [copy.buffer(), buffer]) }.map(|()| copy)
    }

    pub fn move_to(self, device: &Device) -> Result<Self> {
        if self.memory.device() == device {
            return Ok(self);
        }
        let mut moved = Self::new(device, self.array)?;
        moved.memory.as_mut_slice().copy_from(&self.memory).map(|()| moved)
    }

    pub fn export(self, consumer: Option<usize>) -> Result<Export> {
        let memory = Memory::new(Box::new(self.memory));
        Export::new(&memory, memory.lock().span(), self.array, consumer)
    }
}

pub struct Export {
    memory: Arc<Memory>,
    array: Strided,
    /// The lengths, and then the strides in elements.
    lists: Vec<i64>,
}

impl Export {
    /// `span` is that of the memory, whose lock is held. The stream `consumer` is made to wait for our work on it.
    pub fn new(memory: &Arc<Memory>, span: Span, array: Strided, consumer: Option<usize>) -> Result<Self> {
        let ours = span.stream();
        Access::lend(&ours, &[span.buffer.all(true)], || ())?;
        if let Some(consumer) = consumer {
            // SAFETY: the protocol says that the handle is a stream.
            unsafe { foreign::make_follow(ptr::with_exposed_provenance_mut(consumer), &ours) }?;
        }
        let strides = array.axes.iter().map(|axis| (axis.stride / array.dtype.size() as isize) as i64);
        let lists = Vec::from_iter(array.lens().map(|len| len as i64).chain(strides));
        memory.exports.fetch_add(1, Ordering::AcqRel);
        memory.was_exported.store(true, Ordering::Release);
        Ok(Self { memory: memory.clone(), array, lists })
    }

    pub fn into_capsule(self, py: Python<'_>, is_versioned: bool, flags: u64) -> PyResult<Bound<'_, PyAny>> {
        let tensor = Tensor {
            data: ptr::with_exposed_provenance_mut(if self.array.is_empty() {
                0
            } else {
                self.array.address
            }),
            device: streams::dlpack_device(&self.memory.device).into(),
            ndim: self.array.axes.len() as i32,
            dtype: self.array.dtype,
            shape: self.lists.as_ptr(),
            strides: self.lists[self.array.axes.len()..].as_ptr(),
            byte_offset: 0,
        };
        let context = Box::into_raw(Box::new(self)).cast();
        let (managed, name): (*mut c_void, _) = if is_versioned {
            let managed =
                Versioned { version: [1, 0], context, deleter: Some(delete_versioned), flags, tensor };
            (Box::into_raw(Box::new(managed)).cast(), dlpack::VERSIONED_NAME)
        } else {
            (
                Box::into_raw(Box::new(Legacy { tensor, context, deleter: Some(delete_legacy) })).cast(),
                dlpack::LEGACY_NAME,
            )
        };
        // SAFETY: the name is static, and the result is a new reference or null.
        unsafe {
            Bound::from_owned_ptr_or_err(
                py,
                ffi::PyCapsule_New(managed, name.as_ptr(), Some(delete_unless_consumed)),
            )
        }
    }
}

impl Drop for Export {
    fn drop(&mut self) {
        self.memory.exports.fetch_sub(1, Ordering::AcqRel);
    }
}

unsafe extern "C" fn delete_versioned(managed: *mut Versioned) {
    // SAFETY: `into_capsule` made both boxes, and a deleter is called once.
    drop(unsafe { Box::from_raw(Box::from_raw(managed).context.cast::<Export>()) });
}

unsafe extern "C" fn delete_legacy(managed: *mut Legacy) {
    // SAFETY: `into_capsule` made both boxes, and a deleter is called once.
    drop(unsafe { Box::from_raw(Box::from_raw(managed).context.cast::<Export>()) });
}

unsafe extern "C" fn delete_unless_consumed(capsule: *mut ffi::PyObject) {
    // SAFETY: a capsule that still has its first name owns the struct of that name.
    unsafe {
        let [versioned, legacy] = [dlpack::VERSIONED_NAME, dlpack::LEGACY_NAME].map(|name| name.as_ptr());
        if ffi::PyCapsule_IsValid(capsule, versioned) != 0 {
            delete_versioned(ffi::PyCapsule_GetPointer(capsule, versioned).cast());
        } else if ffi::PyCapsule_IsValid(capsule, legacy) != 0 {
            delete_legacy(ffi::PyCapsule_GetPointer(capsule, legacy).cast());
        }
    }
}
