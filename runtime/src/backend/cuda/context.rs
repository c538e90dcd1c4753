//! One GPU: its primary context and all that its streams share. It lives as long as the process.

use super::{
    driver::{Handle, call, is},
    memory::Memory,
    modules::Modules,
    occupancy::{self, blocks_at_once},
    queue::{CudaQueue, StreamSlot},
    staging::Staging,
    sys,
};
use crate::{
    Error, Result,
    backend::{Backend, Place, Queue},
    launch::GpuWork,
    memory::MemoryKind,
    profile::Resources,
};
use parking_lot::Mutex;
use std::{collections::BTreeMap, ffi::CStr, ptr, sync::Arc};

/// The oldest driver that has every function used here, as `cuDriverGetVersion` counts.
const OLDEST_DRIVER: i32 = 12_000;
const TOO_OLD: &str = "the NVIDIA driver is older than CUDA 12; update it";
/// The first driver that reads PTX 8.1, which has atomic operations on vectors.
const SM_90_DRIVER: i32 = 12_010;
const WARP_THREADS: usize = 32;
const OLDEST_CARD: (usize, usize) = (7, 5);

pub(super) struct Context {
    pub handle: Handle<sys::CUcontext>,
    ordinal: usize,
    name: String,
    pub multiprocessors: usize,
    pub max_shared_bytes: usize,
    /// The threads and the bytes of shared memory that a multiprocessor holds.
    pub room: [usize; 2],
    /// Whether the card has the instructions of compute capability 9.0, and the driver knows them all.
    pub has_sm_90: bool,
    pub memory: Memory,
    pub modules: Modules,
    pub staging: Staging,
    /// Streams that were dropped, for reuse once they have drained.
    pub idle_slots: Mutex<Vec<StreamSlot>>,
}

pub(crate) fn count() -> Result<usize> {
    match &*sys::DRIVER {
        None => return Ok(0),
        Some(Err(lack)) => return Err(Error::NoGpu(format!("{TOO_OLD} ({lack})"))),
        Some(Ok(_)) => {}
    }
    let (mut version, mut count) = (0, 0);
    // SAFETY: the driver is present, and each call only writes its argument.
    let started = unsafe {
        call!(cuInit(0))
            .and_then(|()| call!(cuDriverGetVersion(&mut version)))
            .and_then(|()| call!(cuDeviceGetCount(&mut count)))
    };
    match started {
        Err(error) if is(&error, sys::CUDA_ERROR_NO_DEVICE) || is(&error, sys::CUDA_ERROR_STUB_LIBRARY) => {
            Ok(0)
        }
        Err(error) => Err(Error::NoGpu(error.to_string())),
        Ok(()) if version < OLDEST_DRIVER => Err(Error::NoGpu(TOO_OLD.into())),
        Ok(()) => Ok(count as usize),
    }
}

pub(crate) fn open(ordinal: usize) -> Result<Arc<dyn Backend>> {
    static OPEN: Mutex<BTreeMap<usize, &'static Context>> = Mutex::new(BTreeMap::new());
    let count = count()?;
    if sys::DRIVER.is_none() {
        return Err(Error::NoGpu("the NVIDIA driver is not installed".into()));
    } else if ordinal >= count {
        return Err(Error::NoGpu(format!("GPU {ordinal} was asked for, and the driver finds {count}")));
    } else if let Some(reason) = super::copy::IMAGE.unavailable() {
        return Err(Error::NotCompiled(format!(
            "there is a GPU, but this program has no code for it: {reason}"
        )));
    }
    let mut open = OPEN.lock();
    if let Some(&context) = open.get(&ordinal) {
        return Ok(Arc::new(context));
    }
    let context: &'static Context = Box::leak(Box::new(Context::new(ordinal)?));
    open.insert(ordinal, context);
    Ok(Arc::new(context))
}

impl Context {
    pub(super) fn new(ordinal: usize) -> Result<Self> {
        let (mut version, mut device, mut handle, mut name) = (0, 0, ptr::null_mut(), [0; 256]);
        // SAFETY: the driver is initialised and the device exists. The name stays terminated by the last byte.
        let name = unsafe {
            call!(cuDriverGetVersion(&mut version))?;
            call!(cuDeviceGet(&mut device, ordinal as i32))?;
            call!(cuDeviceGetName(name.as_mut_ptr(), 255, device))?;
            CStr::from_ptr(name.as_ptr()).to_string_lossy().into_owned()
        };
        let attribute = |attribute| {
            let mut value = 0;
            // SAFETY: this only writes `value`.
            unsafe { call!(cuDeviceGetAttribute(&mut value, attribute, device)) }.map(|()| value as usize)
        };
        let major = attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor = attribute(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        if (major, minor) < OLDEST_CARD {
            return Err(Error::NoGpu(format!(
                "{name} has compute capability {major}.{minor}, and 7.5 is needed"
            )));
        }
        // SAFETY: the device exists. The context is retained for good, so its handle stays valid.
        unsafe { call!(cuDevicePrimaryCtxRetain(&mut handle, device))? };
        let _bound = Binding::new(Handle(handle))?;
        Ok(Self {
            handle: Handle(handle),
            ordinal,
            name,
            multiprocessors: attribute(sys::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            max_shared_bytes: attribute(sys::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            room: [
                attribute(sys::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
                attribute(sys::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?,
            ],
            has_sm_90: major >= 9 && version >= SM_90_DRIVER,
            memory: Memory::new(
                device,
                attribute(sys::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0,
                attribute(sys::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0,
            )?,
            modules: Modules::default(),
            staging: Staging::default(),
            idle_slots: Mutex::default(),
        })
    }

    /// Each entry into the back end starts here, since the thread may be new, or be using another context.
    pub fn bind(&self) -> Result<Binding> {
        Binding::new(self.handle)
    }
}

/// Makes a context the thread's own. When this is dropped, the thread gets back the one that it had, if any.
#[must_use]
pub(crate) struct Binding {
    displaced: sys::CUcontext,
}

impl Binding {
    fn new(context: Handle<sys::CUcontext>) -> Result<Self> {
        let mut current = ptr::null_mut();
        // SAFETY: the handle is valid for the life of the process.
        unsafe {
            call!(cuCtxGetCurrent(&mut current))?;
            if current == context.0 {
                return Ok(Self { displaced: ptr::null_mut() });
            }
            call!(cuCtxSetCurrent(context.0)).map(|()| Self { displaced: current })
        }
    }
}

impl Drop for Binding {
    fn drop(&mut self) {
        if !self.displaced.is_null() {
            // SAFETY: it was this thread's context a moment ago.
            unsafe { sys::cuCtxSetCurrent(self.displaced) };
        }
    }
}

impl Backend for &'static Context {
    fn place(&self) -> Place {
        Place::Gpu(self.ordinal)
    }

    fn name(&self) -> String {
        self.name.clone()
    }

    fn free_memory(&self) -> Option<usize> {
        let _bound = self.bind().ok()?;
        self.memory.free_bytes()
    }

    fn lockstep_threads(&self) -> usize {
        WARP_THREADS
    }

    fn kernels_reach(&self, kind: MemoryKind) -> bool {
        kind != MemoryKind::Host
    }

    fn host_reaches(&self, kind: MemoryKind) -> bool {
        kind != MemoryKind::Device
    }

    fn resident_blocks(&self, work: &GpuWork) -> Result<usize> {
        let _bound = self.bind()?;
        Ok(blocks_at_once(self.modules.function(self, work)?, work)? * self.multiprocessors)
    }

    fn resources(&self, work: &GpuWork) -> Result<Option<Resources>> {
        let _bound = self.bind()?;
        let function = self.modules.function(self, work)?;
        let threads = blocks_at_once(function, work)? * work.block[0] * work.block[1];
        Ok(Some(Resources {
            registers: occupancy::attribute(function, sys::CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            occupancy: threads as f64 / self.room[0] as f64,
            stack_bytes: occupancy::attribute(function, sys::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
        }))
    }

    fn queue(self: Arc<Self>) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue::new(*self)?))
    }
}
