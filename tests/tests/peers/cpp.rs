//! Generated headers, through `nvcc`.

use gpu_layout::{
    Layout,
    cuda::{self, Module, RawView},
    prelude::*,
};
use gpu_layout_tests::{devices, enums::*, groups::Couple, records::*};
use std::{fs, num::NonZero, process::Command};

const FOR_THE_HOST: &str = "--shared -x c++ -D__host__= -D__device__= --cudart=none --cudadevrt=none";

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
#[allow(non_snake_case)]
struct Awkward<C> {
    class: u8,
    class_: u32,
    size: bool,
    r#struct: Phase,
    EOF: i128,
    größe: char,
    pair: (f32, [[i16; 3]; 2]),
    pair_0: f64,
    nothing: (Unit, [u8; 0]),
    #[gpu_layout(whole)]
    wide: [Padded; 2],
    narrow: [Padded; 3],
    matter: Matter,
    #[gpu_layout(whole)]
    partners: [Option<u16>; 2],
    couples: [C; 2],
}

/// Makes a plain tuple, or a struct with a group, which has the same accessors.
type Make<C> = fn(u8, u16, [f32; 2]) -> C;

fn awkward<C>(n: i32, r#struct: Phase, couple: Make<C>) -> Awkward<C> {
    let padded = |a: i32, b: i32, c: i32| Padded { a: a as u8, b: b.into(), c: c as u16 };
    Awkward {
        class: n as u8,
        class_: 2 * n as u32,
        size: n % 3 == 0,
        r#struct,
        EOF: -(i128::from(n) << 70),
        größe: (b'a' + (n % 26) as u8).into(),
        pair: (n as f32 / 2.0, [0, 1].map(|m| [0, 1, 2].map(|k| (n + 10 * m + k) as i16))),
        pair_0: f64::from(n) / 4.0,
        nothing: (Unit, []),
        wide: [0, 1].map(|m| padded(n + m, -n - m, 3 * n + m)),
        narrow: [0, 1, 2].map(|k| padded(k, n * k, n + k)),
        matter: match n % 3 {
            0 => Matter::Fluid { density: n as f32, is_hot: true },
            1 => Matter::Solid([n.into(), 0.5], 'q'),
            _ => Matter::Label(9, NonZero::new(n as u32), (-n).into()),
        },
        partners: [0, 1].map(|m| (n % 2 == m).then_some(n as u16)),
        couples: [0, 1].map(|m| couple(m as u8, n as u16, [n as f32, m as f32])),
    }
}

fn check<L: Layout, C: GpuLayout + PartialEq + std::fmt::Debug>(
    couple: Make<C>,
) -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("view.cuh"), cuda::header::<Awkward<C>, L>("Awkward")?)?;
    fs::write(folder.path().join("header.cu"), include_str!("header.cu"))?;
    let nvcc = |flags: &str| {
        let flags =
            format!("header.cu --Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror,-fPIC -o out {flags}");
        assert!(Command::new("nvcc").current_dir(&folder).args(flags.split(' ')).status().unwrap().success());
        folder.path().join("out")
    };
    let ptx = fs::read_to_string(nvcc("--ptx"))?;
    for device in devices() {
        let untouched = awkward(1000, Phase::Solid, couple);
        let mut records: GpuVec<Awkward<C>, L> = GpuVec::filled(&device, 300, untouched)?;
        let (shape, part) = (records.as_slice().launch_shape(None), records.slice_mut(5..290)?);
        // SAFETY: both functions take this view, and write valid values to its records alone.
        unsafe {
            if device.is_gpu() {
                let module = Module::from_ptx(&device, &ptx)?;
                module.function("on_gpu")?.launch(shape, part)?;
            } else {
                let library = libloading::Library::new(nvcc(FOR_THE_HOST))?;
                let on_host = library.get::<extern "C" fn(RawView<Awkward<C>>)>(b"on_host")?;
                cuda::lend(&device.stream(), part, |view| on_host(view))?;
            }
        }
        let expected = (-5..295)
            .map(|n| if (0..285).contains(&n) { awkward(n, Phase::Liquid, couple) } else { untouched });
        assert_eq!(records.to_vec()?, Vec::from_iter(expected));
    }
    Ok(())
}

#[test]
#[ignore = "needs nvcc"]
fn cpp_writes_every_field_in_every_layout() {
    let layouts = [check::<Soa, _>, check::<Aos, _>, check::<Aosoa<4>, _>, check::<Aosoa<32>, _>];
    std::thread::scope(|scope| {
        layouts.into_iter().for_each(|check| drop(scope.spawn(move || check(|a, b, c| (a, b, c)).unwrap())));
        check::<Soa, _>(Couple).and_then(|()| check::<Aosoa<32>, _>(Couple)).unwrap();
    });
}

#[test]
#[ignore = "needs nvcc"]
fn the_kernel_in_the_manual_compiles() {
    let sample =
        include_str!("../../../docs/interop.md").split("```").nth(1).unwrap().strip_prefix("cpp").unwrap();
    let (folder, header) =
        (tempfile::tempdir().unwrap(), cuda::header::<Particle, Soa>("Particles").unwrap());
    fs::write(folder.path().join("kick.cu"), header + sample).unwrap();
    assert!(Command::new("nvcc").current_dir(&folder).args(["--ptx", "kick.cu"]).status().unwrap().success());
}
