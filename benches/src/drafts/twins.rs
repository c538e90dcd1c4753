//! Builds the drafts' twins, and launches them on the columns of a `GpuVec`.

use crate::harness::Bench;
use anyhow::{Context, Result, ensure};
use gpu_layout::{
    cuda::{self, Argument, Geometry, Module},
    prelude::*,
};
use rayon::prelude::*;
use std::{fs, path::Path, process::Command};
use tempfile::TempDir;

const THREADS: usize = 256;

const HEADER: &str = include_str!("../../twins/drafts/common.cuh");

const SOURCES: [(&str, &str); 5] = [
    ("grids.cu", include_str!("../../twins/drafts/grids.cu")),
    ("lists.cu", include_str!("../../twins/drafts/lists.cu")),
    ("monte_carlo.cu", include_str!("../../twins/drafts/monte_carlo.cu")),
    ("mpm.cu", include_str!("../../twins/drafts/mpm.cu")),
    ("records.cu", include_str!("../../twins/drafts/records.cu")),
];

/// The compiled twins, and the bench whose GPU holds them.
pub struct Twins<'a> {
    pub bench: &'a Bench,
    modules: Vec<Module>,
}

impl<'a> Twins<'a> {
    pub fn build(bench: &'a Bench) -> Result<Self> {
        let folder = TempDir::new()?;
        fs::write(folder.path().join("common.cuh"), HEADER)?;
        let cubins: Vec<_> = SOURCES
            .par_iter()
            .map(|(name, text)| compile(&folder.path().join(name), text))
            .collect::<Result<_>>()?;
        // SAFETY: each binary is the whole of a file that nvcc wrote without error.
        let modules = cubins.iter().map(|cubin| unsafe { Module::from_cubin(&bench.device, cubin) });
        Ok(Self { bench, modules: modules.collect::<gpu_layout::Result<_>>()? })
    }

    /// Returns a closure that queues the twin with this name, with a thread for each place of `extent`.
    ///
    /// # Safety
    ///
    /// The arguments must be the twin's parameters, and keep its accesses within their vectors. Those vectors must
    /// not be dropped or resized while the closure is in use, nor be used on any stream but the bench's.
    pub unsafe fn launcher<A: Argument + Copy>(
        &self,
        name: &str,
        [width, height, depth]: [usize; 3],
        arguments: A,
    ) -> Result<impl Fn() -> gpu_layout::Result<()> + use<A>> {
        let function = self.modules.iter().find_map(|module| module.function(name).ok());
        let function = function.with_context(|| format!("no twin is called `{name}`"))?;
        let [x, y] = if height == 1 { [THREADS, 1] } else { [64, THREADS / 64] };
        let geometry = Geometry::new([width.div_ceil(x), height.div_ceil(y), depth], [x, y, 1]);
        self.bench.device.synchronize()?;
        // SAFETY: the caller's promise. A single stream orders the twin against all other uses of the vectors.
        Ok(move || unsafe { function.launch(geometry, arguments) })
    }
}

fn compile(source: &Path, text: &str) -> Result<Vec<u8>> {
    fs::write(source, text)?;
    let cubin = source.with_extension("cubin");
    let status = Command::new("nvcc")
        .args(["-O3", "-std=c++17", "-arch=native", "--cubin", "-o"])
        .args([&cubin, source])
        .status()
        .context("the twins need `nvcc` on the PATH")?;
    ensure!(status.success(), "nvcc could not build {}", source.display());
    Ok(fs::read(cubin)?)
}

/// The address of a column, by the name that `describe` gives it. A vector of numbers has one, with an empty name.
pub fn column<T: GpuLayout>(records: &GpuVec<T>, name: &str) -> Result<u64> {
    let columns = records.describe().columns;
    let column = columns.iter().find(|column| column.name == name);
    let offset = column.with_context(|| format!("`{name}` is not among {columns:?}"))?.offset;
    Ok(cuda::lend(&records.device().stream(), records, |view| view.base())? + offset as u64)
}

/// The distance between the columns of one field, in numbers.
pub fn stride<T: GpuLayout>(records: &GpuVec<T>) -> i32 {
    records.describe().tile_len as i32
}
