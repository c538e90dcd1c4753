//! Copies between a device and Rust values on the host. Where the values are not what is stored, as with an enum that
//! has fields, they pass through a [`HostVec`].

use super::{
    HostVec,
    span::{Moved, Span, only_byte, side},
};
use crate::{Error, GpuLayout, Result, View, ViewMut, view::Window};
use gpu_layout_runtime::mapping::{Mapping, Region};

/// Shows `copy` the records in their stored form.
fn stored<T: GpuLayout, R>(host: View<T>, copy: impl FnOnce(Window) -> R) -> R {
    if const { T::SHAPE.coded } && host.window.mapping.values {
        copy(HostVec::from_iter(host).view().window)
    } else {
        copy(host.window)
    }
}

/// # Safety
///
/// For each method, the span must hold records of type `T`, or be room for them if it is written, and `moved` must be
/// of that type. A span that is written must be borrowed exclusively.
impl Span<'_> {
    pub(crate) unsafe fn upload_values<T: GpuLayout>(self, host: View<T>, moved: Moved) -> Result<()> {
        // SAFETY: the caller's promise.
        stored(host, |window| unsafe { self.upload(window, moved) })
    }

    pub(crate) unsafe fn fill<T: GpuLayout>(self, record: T) -> Result<()> {
        stored(View::from(&[record]), |one| {
            let transfer = Moved::all::<T>().to(self.window, side(one));
            // SAFETY: the caller's promise; the source outlives the call.
            unsafe { transfer.fill(only_byte(&record), &self.stream(), &[self.access(true)]) }
        })
    }

    /// `assign` copies the fields that are moved from its second record to its first.
    pub(crate) unsafe fn download_values<T: GpuLayout>(
        self,
        mut host: ViewMut<T>,
        moved: Moved,
        assign: impl Fn(&mut T, &T),
    ) -> Result<()> {
        if const { !T::SHAPE.is_built_on_download() } || !host.window.mapping.values {
            // SAFETY: the caller's promise, and the view is exclusive.
            return unsafe { self.download(host.window, moved) };
        }
        let mut staged = if moved.is_all() {
            HostVec::with_capacity(host.len())
        } else {
            HostVec::<T>::from_iter(host.as_view())
        };
        // SAFETY: the caller's promise. There is room, and whatever the download leaves out was there before.
        let downloaded = unsafe { self.download_into(&mut staged, host.len(), moved) }?;
        for (index, new) in downloaded.iter().enumerate() {
            host.update(index, |record| assign(record, &new));
        }
        Ok(())
    }

    /// `staged` must have room for `len` records, and hold those of their fields that are not moved.
    unsafe fn download_into<T: GpuLayout>(
        self,
        staged: &mut HostVec<T>,
        len: usize,
        moved: Moved,
    ) -> Result<View<'_, T>> {
        let room = Window::new(staged.view_mut().window.mapping, Region::line(len));
        // SAFETY: the caller's promise, and the room is borrowed for as long as the view.
        unsafe { self.download(room, moved).map(|()| View::new(room)) }
    }

    pub(crate) unsafe fn to_vec<T: GpuLayout>(self) -> Result<Vec<T>> {
        let (mut records, len) = (Vec::<T>::new(), self.window.region.count());
        let too_much = |_| Error::OutOfMemory { requested: len.saturating_mul(size_of::<T>()), free: None };
        records.try_reserve_exact(len).map_err(too_much)?;
        // SAFETY: the caller's promise. Each room is spare capacity, and a download that succeeds has filled it.
        unsafe {
            if const { T::SHAPE.is_built_on_download() } {
                let mut staged = HostVec::<T>::with_capacity(len);
                records.extend(self.download_into(&mut staged, len, Moved::all::<T>())?);
            } else {
                self.download(
                    Window::new(Mapping::values(records.as_mut_ptr()), Region::line(len)),
                    Moved::all::<T>(),
                )?;
                records.set_len(len);
            }
        }
        Ok(records)
    }
}
