//! The part of the driver API that this crate calls, as CUDA 12.0 declares it.
//!
//! It is declared here because `cudarc`'s features for CUDA's versions exclude each other: by choosing one, this
//! crate would break every program that uses `cudarc` with another. Results are plain numbers, since a newer
//! driver has more of them.

#![allow(non_snake_case, clippy::too_many_arguments)]

use libloading::Library;
use std::{
    ffi::{c_char, c_void},
    sync::LazyLock,
};

macro_rules! handles {
    ($($name:ident: $opaque:ident),*) => {$(
        pub enum $opaque {}
        pub type $name = *mut $opaque;
    )*};
}

handles! {
    CUcontext: Context, CUstream: Stream, CUevent: Event, CUmodule: Module, CUfunction: Function,
    CUgraph: Graph, CUgraphNode: GraphNode, CUgraphExec: GraphExec, CUmemoryPool: MemoryPool
}

pub type CUdevice = i32;
pub type CUresult = u32;

pub const CUDA_SUCCESS: CUresult = 0;
pub const CUDA_ERROR_INVALID_VALUE: CUresult = 1;
pub const CUDA_ERROR_OUT_OF_MEMORY: CUresult = 2;
pub const CUDA_ERROR_STUB_LIBRARY: CUresult = 34;
pub const CUDA_ERROR_NO_DEVICE: CUresult = 100;
pub const CUDA_ERROR_NOT_FOUND: CUresult = 500;
pub const CUDA_ERROR_NOT_READY: CUresult = 600;

pub const CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: u32 = 16;
pub const CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: u32 = 39;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: u32 = 75;
pub const CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: u32 = 76;
pub const CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: u32 = 81;
pub const CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS: u32 = 89;
pub const CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: u32 = 97;
pub const CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: u32 = 115;
pub const CU_EVENT_DEFAULT: u32 = 0;
pub const CU_EVENT_DISABLE_TIMING: u32 = 2;
pub const CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: u32 = 1;
pub const CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: u32 = 3;
pub const CU_FUNC_ATTRIBUTE_NUM_REGS: u32 = 4;
pub const CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;
pub const CU_JIT_ERROR_LOG_BUFFER: u32 = 5;
pub const CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
pub const CU_JIT_GENERATE_LINE_INFO: u32 = 13;
pub const CU_LAUNCH_ATTRIBUTE_COOPERATIVE: u32 = 2;
pub const CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: u32 = 6;
pub const CU_LAUNCH_PARAM_END_AS_INT: u32 = 0;
pub const CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT: u32 = 1;
pub const CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT: u32 = 2;
pub const CU_LIMIT_STACK_SIZE: u32 = 0;
pub const CU_MEMHOSTALLOC_PORTABLE: u32 = 1;
pub const CU_MEMHOSTALLOC_DEVICEMAP: u32 = 2;
pub const CU_MEMORYTYPE_UNIFIED: u32 = 4;
pub const CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: u32 = 4;
pub const CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: u32 = 5;
pub const CU_MEMPOOL_ATTR_USED_MEM_CURRENT: u32 = 7;
pub const CU_MEM_ACCESS_FLAGS_PROT_READWRITE: u32 = 3;
pub const CU_MEM_ALLOCATION_TYPE_PINNED: u32 = 1;
pub const CU_MEM_ATTACH_GLOBAL: u32 = 1;
pub const CU_MEM_LOCATION_TYPE_DEVICE: u32 = 1;
pub const CU_POINTER_ATTRIBUTE_DEVICE_POINTER: u32 = 3;
pub const CU_STREAM_CAPTURE_STATUS_NONE: u32 = 0;
pub const CU_STREAM_NON_BLOCKING: u32 = 1;
pub const CU_STREAM_PER_THREAD: u32 = 2;

#[repr(C)]
pub struct CUmemLocation {
    pub kind: u32,
    pub id: CUdevice,
}

#[repr(C)]
pub struct CUmemPoolProps {
    pub allocation_type: u32,
    pub handle_types: u32,
    pub location: CUmemLocation,
    /// Zeros stand for the defaults.
    pub rest: [u64; 9],
}

#[repr(C)]
pub struct CUmemAccessDesc {
    pub location: CUmemLocation,
    pub flags: u32,
}

/// `CUDA_KERNEL_NODE_PARAMS_v1`.
#[repr(C)]
pub struct KernelNode {
    pub function: CUfunction,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub parameters: *mut *mut c_void,
    pub extra: *mut *mut c_void,
}

/// `CUlaunchAttributeValue`, for an attribute that is an integer.
#[repr(C, align(8))]
pub struct AttributeValue {
    pub first: i32,
    pub rest: [i32; 15],
}

/// `CUlaunchAttribute`.
#[repr(C)]
pub struct LaunchAttribute {
    pub id: u32,
    pub value: AttributeValue,
}

/// `CUlaunchConfig`.
#[repr(C)]
pub struct LaunchConfig {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub stream: CUstream,
    pub attributes: *const LaunchAttribute,
    pub count: u32,
}

/// `CUDA_MEMSET_NODE_PARAMS`.
#[repr(C)]
pub struct SetNode {
    pub to: u64,
    pub pitch: usize,
    pub value: u32,
    pub value_bytes: u32,
    pub width: usize,
    pub height: usize,
}

/// `CUDA_MEMCPY3D`: the source, and then the target.
#[repr(C)]
pub struct CopyNode {
    pub ends: [CopyEnd; 2],
    pub extent: [usize; 3],
}

#[repr(C)]
#[derive(Default)]
pub struct CopyEnd {
    pub origin: [usize; 4],
    pub memory_type: u32,
    pub host: usize,
    pub address: u64,
    pub array: [usize; 2],
    pub pitch: [usize; 2],
}

/// `None` without NVIDIA's driver, and an error if it lacks a function.
pub static DRIVER: LazyLock<Option<Result<Driver, libloading::Error>>> = LazyLock::new(|| {
    // SAFETY: this is NVIDIA's library, whose functions have the types below.
    unsafe {
        Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }).ok().map(|it| Driver::new(it))
    }
});

macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {
        pub struct Driver {
            $($name: unsafe extern "system" fn($($type),*) -> CUresult,)*
            _library: Library,
        }

        impl Driver {
            unsafe fn new(library: Library) -> Result<Self, libloading::Error> {
                // One type for all the look-ups keeps their code from being compiled for each signature.
                // SAFETY: the caller's promise. The functions last as long as the library, which is kept.
                Ok(unsafe {
                    let find = |name: &str| library.get::<unsafe extern "system" fn()>(name.as_bytes()).map(|found| *found);
                    Self {
                        $($name: std::mem::transmute::<unsafe extern "system" fn(), unsafe extern "system" fn($($type),*) -> CUresult>(find(stringify!($name))?),)*
                        _library: library,
                    }
                })
            }
        }

        $(
            #[inline]
            pub unsafe fn $name($($parameter: $type),*) -> CUresult {
                let Some(Ok(driver)) = &*DRIVER else { return CUDA_ERROR_NO_DEVICE };
                // SAFETY: the caller's promise.
                unsafe { (driver.$name)($($parameter),*) }
            }
        )*
    };
}

functions! {
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxGetLimit(value: *mut usize, limit: u32);
    cuCtxSetCurrent(context: CUcontext);
    cuCtxSetLimit(limit: u32, value: usize);
    cuCtxSynchronize();
    cuDeviceCanAccessPeer(can: *mut i32, device: CUdevice, peer: CUdevice);
    cuDeviceGet(device: *mut CUdevice, ordinal: i32);
    cuDeviceGetAttribute(value: *mut i32, attribute: u32, device: CUdevice);
    cuDeviceGetCount(count: *mut i32);
    cuDeviceGetName(name: *mut c_char, len: i32, device: CUdevice);
    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuDriverGetVersion(version: *mut i32);
    cuEventCreate(event: *mut CUevent, flags: u32);
    cuEventDestroy_v2(event: CUevent);
    cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
    cuEventQuery(event: CUevent);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventSynchronize(event: CUevent);
    cuFuncGetAttribute(value: *mut i32, attribute: u32, function: CUfunction);
    cuFuncSetAttribute(function: CUfunction, attribute: u32, value: i32);
    cuGetErrorString(error: CUresult, text: *mut *const c_char);
    cuGraphAddKernelNode(node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, kernel: *const KernelNode);
    cuGraphAddMemcpyNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, copy: *const CopyNode,
        context: CUcontext
    );
    cuGraphAddMemsetNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize, set: *const SetNode,
        context: CUcontext
    );
    cuGraphCreate(graph: *mut CUgraph, flags: u32);
    cuGraphDestroy(graph: CUgraph);
    cuGraphExecDestroy(executable: CUgraphExec);
    cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: u64);
    cuGraphKernelNodeSetAttribute(node: CUgraphNode, attribute: u32, value: *const AttributeValue);
    cuGraphLaunch(executable: CUgraphExec, stream: CUstream);
    cuInit(flags: u32);
    cuLaunchKernelEx(config: *const LaunchConfig, function: CUfunction, parameters: *mut *mut c_void, extra: *mut *mut c_void);
    cuMemAllocFromPoolAsync(address: *mut u64, bytes: usize, pool: CUmemoryPool, stream: CUstream);
    cuMemAllocManaged(address: *mut u64, bytes: usize, flags: u32);
    cuMemAlloc_v2(address: *mut u64, bytes: usize);
    cuMemFreeAsync(address: u64, stream: CUstream);
    cuMemFreeHost(block: *mut c_void);
    cuMemFree_v2(address: u64);
    cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    cuMemHostAlloc(block: *mut *mut c_void, bytes: usize, flags: u32);
    cuMemPoolCreate(pool: *mut CUmemoryPool, properties: *const CUmemPoolProps);
    cuMemPoolGetAttribute(pool: CUmemoryPool, attribute: u32, value: *mut c_void);
    cuMemPoolSetAccess(pool: CUmemoryPool, accesses: *const CUmemAccessDesc, count: usize);
    cuMemPoolSetAttribute(pool: CUmemoryPool, attribute: u32, value: *mut c_void);
    cuMemPoolTrimTo(pool: CUmemoryPool, keep: usize);
    cuMemcpyAsync(target: u64, source: u64, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(target: *mut c_void, source: u64, bytes: usize, stream: CUstream);
    cuMemcpyHtoDAsync_v2(target: u64, source: *const c_void, bytes: usize, stream: CUstream);
    cuMemcpyPeerAsync(target: u64, there: CUcontext, source: u64, here: CUcontext, bytes: usize, stream: CUstream);
    cuMemsetD32Async(target: u64, value: u32, count: usize, stream: CUstream);
    cuMemsetD8Async(target: u64, value: u8, count: usize, stream: CUstream);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuModuleLoadDataEx(module: *mut CUmodule, image: *const c_void, count: u32, options: *mut u32, values: *mut *mut c_void);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut i32, function: CUfunction, threads: i32, shared: usize);
    cuPointerGetAttribute(value: *mut c_void, attribute: u32, address: u64);
    cuStreamCreate(stream: *mut CUstream, flags: u32);
    cuStreamGetCtx(stream: CUstream, context: *mut CUcontext);
    cuStreamIsCapturing(stream: CUstream, status: *mut u32);
    cuStreamQuery(stream: CUstream);
    cuStreamSynchronize(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: u32);
}
