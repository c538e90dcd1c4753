//! Buffers that both the host and kernels use.

use super::{GpuSlice, GpuSliceMut, GpuVec};
use crate::{
    Aos, Device, GpuLayout, Layout, Result, Soa,
    memory::{MemoryResource, Pinned, StreamOrdered},
    view::Window,
};

/// Records that the host uses as a plain slice, and kernels as a [`GpuSlice`]: [`ZeroCopy`] or [`Mirrored`].
///
/// The host's access waits for pending kernels. It is a plain borrow, so there is no guard to forget. Sealed.
///
/// Both refuse a record that holds an enum with fields, a converted type or a padded vector such as `Vec3A`, since that is not
/// stored as its own bytes.
///
/// ```
/// use gpu_layout::{Mirrored, ZeroCopy, prelude::*};
///
/// fn last_of_three(buffer: &mut impl HostDeviceBuffer<u32>) -> gpu_layout::Result<u32> {
///     buffer.resize(3, 0)?;
///     buffer.device_slice_mut()?.fill(7)?;
///     Ok(buffer.host()?[2])
/// }
///
/// let device = Device::best()?;
/// assert_eq!(last_of_three(&mut ZeroCopy::new(&device)?)?, 7);
/// assert_eq!(last_of_three(&mut Mirrored::<_>::new(&device)?)?, 7);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias = "host_device_buffer")]
pub trait HostDeviceBuffer<T: GpuLayout>: private::Sealed<T> {
    /// Returns the device whose kernels use it.
    fn device(&self) -> &Device;

    /// Returns the number of records.
    #[doc(alias = "size")]
    fn len(&self) -> usize;

    /// Returns whether there are no records.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Truncates, or appends copies of `record`. The other records are kept.
    fn resize(&mut self, len: usize, record: T) -> Result<()>;

    /// Overwrites every record.
    fn fill(&mut self, record: T) -> Result<()>;

    /// Returns the records with all the device's writes, after waiting for those.
    #[doc(alias("host_ptr", "to_host"))]
    fn host(&mut self) -> Result<&[T]>;

    /// Returns the records for the host to write, after waiting for all work that uses them.
    #[doc(alias = "host_ptr")]
    fn host_mut(&mut self) -> Result<&mut [T]>;

    /// Returns the records with all the host's writes, for kernels to read.
    #[doc(alias = "device_ptr")]
    fn device_slice(&mut self) -> Result<GpuSlice<'_, T>>;

    /// Returns the records with all the host's writes, for kernels to write.
    #[doc(alias = "device_ptr")]
    fn device_slice_mut(&mut self) -> Result<GpuSliceMut<'_, T>>;
}

mod private {
    pub trait Sealed<T> {}
}

/// Page-locked host memory that kernels address directly, across the bus. It suits data that is used once.
///
/// ```
/// use gpu_layout::{ZeroCopy, prelude::*};
///
/// let mut buffer = ZeroCopy::filled(&Device::best()?, 3, 0_u32)?;
/// buffer.host_mut()?[1] = 7;
/// assert_eq!(buffer.device_slice()?.to_vec()?, [0, 7, 0]);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[doc(alias = "host_device_buffer_zero_copy")]
#[derive(Debug)]
pub struct ZeroCopy<T: GpuLayout>(pub(crate) GpuVec<T, Aos>);

impl<T: GpuLayout> ZeroCopy<T> {
    /// Makes an empty buffer.
    pub fn new(device: &Device) -> Result<Self> {
        Self::new_in(device, Pinned)
    }

    /// Makes an empty buffer, from a resource whose memory the host can reach.
    pub fn new_in(device: &Device, allocator: impl MemoryResource) -> Result<Self> {
        if T::SHAPE.is_built_on_download() {
            return Err(crate::Error::Invalid(format!(
                "`{}` is not stored as its own bytes, so the host cannot have a plain slice of it; use `host_view` on a \
                 `GpuVec` in `Pinned` memory",
                std::any::type_name::<T>()
            )));
        }
        let mut buffer = Self(GpuVec::new_in(device, allocator)?);
        if buffer.0.allocator().kind() == crate::memory::MemoryKind::Device {
            buffer.host()?;
        }
        Ok(buffer)
    }

    /// Makes a buffer of `len` copies of a record.
    pub fn filled(device: &Device, len: usize, record: T) -> Result<Self> {
        let mut buffer = Self::new(device)?;
        buffer.resize(len, record).map(|()| buffer)
    }
}

fn structs<T>(window: Window) -> *mut [T] {
    std::ptr::slice_from_raw_parts_mut(window.mapping.base.cast(), window.region.count())
}

impl<T: GpuLayout> private::Sealed<T> for ZeroCopy<T> {}

impl<T: GpuLayout> HostDeviceBuffer<T> for ZeroCopy<T> {
    fn device(&self) -> &Device {
        self.0.device()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn resize(&mut self, len: usize, record: T) -> Result<()> {
        self.0.resize(len, record)
    }

    fn fill(&mut self, record: T) -> Result<()> {
        self.0.fill(record)
    }

    fn host(&mut self) -> Result<&[T]> {
        // SAFETY: the view is of a whole `Aos` vector, which `new_in` has found to be a plain array. It lasts as long as the borrow.
        Ok(unsafe { &*structs(self.0.as_slice().host_view()?.window) })
    }

    fn host_mut(&mut self) -> Result<&mut [T]> {
        // SAFETY: as in `host`, and the view is exclusive.
        Ok(unsafe { &mut *structs(self.0.as_mut_slice().host_view_mut()?.window) })
    }

    fn device_slice(&mut self) -> Result<GpuSlice<'_, T>> {
        Ok(self.0.as_slice())
    }

    fn device_slice_mut(&mut self) -> Result<GpuSliceMut<'_, T>> {
        Ok(self.0.as_mut_slice())
    }
}

/// A buffer with one copy on the host and one on the device, like Kokkos's `DualView`. The device's is in layout `L`. One is
/// brought up to date only when it is asked for and the other has been borrowed for writing since.
///
/// ```
/// use gpu_layout::{Mirrored, prelude::*};
///
/// let mut buffer: Mirrored<u32> = Mirrored::filled(&Device::best()?, 2, 0)?;
/// buffer.host_mut()?[0] = 7;
/// assert_eq!(buffer.device_slice()?.get(0)?, 7); // This uploads.
/// assert_eq!(buffer.host()?, [7, 0]); // Both sides are up to date, so this copies nothing.
/// assert_eq!(buffer.copies(), 1);
/// # Ok::<(), gpu_layout::Error>(())
/// ```
#[derive(Debug)]
pub struct Mirrored<T: GpuLayout, L: Layout = Soa> {
    host: ZeroCopy<T>,
    device: GpuVec<T, L>,
    stale: Option<Side>,
    copies: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Side {
    Host,
    Device,
}

impl<T: GpuLayout, L: Layout> Mirrored<T, L> {
    /// Makes an empty buffer.
    pub fn new(device: &Device) -> Result<Self> {
        Self::new_in(device, Pinned, StreamOrdered)
    }

    /// Makes an empty buffer, with a resource for each side.
    pub fn new_in(
        device: &Device,
        host_side: impl MemoryResource,
        device_side: impl MemoryResource,
    ) -> Result<Self> {
        Ok(Self {
            host: ZeroCopy::new_in(device, host_side)?,
            device: GpuVec::new_in(device, device_side)?,
            stale: None,
            copies: 0,
        })
    }

    /// Makes a buffer of `len` copies of a record.
    pub fn filled(device: &Device, len: usize, record: T) -> Result<Self> {
        let mut buffer = Self::new(device)?;
        buffer.resize(len, record).map(|()| buffer)
    }

    /// Returns how often one side has been copied to the other.
    pub const fn copies(&self) -> usize {
        self.copies
    }

    fn refresh(&mut self, side: Side) -> Result<()> {
        if self.stale == Some(side) {
            match side {
                Side::Host => self.host.0.as_mut_slice().copy_from(&self.device)?,
                Side::Device => self.device.as_mut_slice().copy_from(&self.host.0)?,
            }
            (self.stale, self.copies) = (None, self.copies + 1);
        }
        Ok(())
    }
}

impl<T: GpuLayout, L: Layout> private::Sealed<T> for Mirrored<T, L> {}

impl<T: GpuLayout, L: Layout> HostDeviceBuffer<T> for Mirrored<T, L> {
    fn device(&self) -> &Device {
        self.device.device()
    }

    fn len(&self) -> usize {
        self.device.len()
    }

    fn resize(&mut self, len: usize, record: T) -> Result<()> {
        let before = self.len();
        self.host.resize(len, record)?;
        self.device.resize(len, record).inspect_err(|_| self.host.0.truncate(before))
    }

    fn fill(&mut self, record: T) -> Result<()> {
        self.device.fill(record)?;
        self.stale = Some(Side::Host);
        Ok(())
    }

    fn host(&mut self) -> Result<&[T]> {
        self.refresh(Side::Host)?;
        self.host.host()
    }

    fn host_mut(&mut self) -> Result<&mut [T]> {
        self.refresh(Side::Host)?;
        let records = self.host.host_mut()?;
        self.stale = Some(Side::Device);
        Ok(records)
    }

    fn device_slice(&mut self) -> Result<GpuSlice<'_, T>> {
        self.refresh(Side::Device)?;
        Ok(self.device.as_slice())
    }

    fn device_slice_mut(&mut self) -> Result<GpuSliceMut<'_, T>> {
        self.refresh(Side::Device)?;
        self.stale = Some(Side::Host);
        Ok(self.device.as_mut_slice())
    }
}
