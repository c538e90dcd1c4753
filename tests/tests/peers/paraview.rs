//! VTK's files, through its own readers, and a checkpoint through Python's.

use glam::{Mat3, Vec3};
use gpu_layout::{checkpoint, prelude::*, vtk};
use gpu_layout_tests::{devices, records::Phase};
use std::process::Command;

#[derive(Clone, Copy, GpuLayout)]
struct Point {
    x: f64,
    y: f64,
}

#[derive(Clone, Copy, GpuLayout)]
struct Spin {
    rate: i16,
    limit: i16,
}

#[derive(Clone, Copy, GpuLayout)]
enum State {
    Free,
    Moving { vel: Vec3, turns: u8 },
}

#[derive(Clone, Copy, GpuLayout)]
struct Row {
    #[gpu_layout(whole)]
    pos: Vec3,
    r#type: u64,
    größe: Point,
    stress: Mat3,
    spins: [Spin; 2],
    is_on: bool,
    phase: Phase,
    small: (half::f16, half::bf16),
    large: i128,
    partner: Option<[u32; 2]>,
    state: State,
}

/// `paraview.py` has the same formulas.
fn row(i: u16) -> Row {
    let x = f32::from(i);
    Row {
        pos: Vec3::new(x, -0.5 * x, 0.1),
        r#type: u64::MAX - u64::from(i),
        größe: Point { x: f64::from(i) / 3.0, y: f64::INFINITY },
        stress: Mat3::from_cols_array(&std::array::from_fn(|k| x + k as f32)),
        spins: [1, 2].map(|k| Spin { rate: -k * i as i16, limit: k }),
        is_on: i.is_multiple_of(2),
        phase: Phase::Gas,
        small: (half::f16::from_f32(x / 4.0), half::bf16::from_f32(-x)),
        large: -1 - (i128::from(i) << 64),
        partner: i.is_multiple_of(3).then_some([i.into(), 7]),
        state: if i.is_multiple_of(5) {
            State::Free
        } else {
            State::Moving { vel: Vec3::splat(x), turns: 9 }
        },
    }
}

#[test]
#[ignore = "needs VTK and pandas"]
fn vtk_reads_every_value_back() -> gpu_layout::Result<()> {
    let rows = Vec::from_iter((0..60).map(row));
    for device in devices() {
        let folder = tempfile::tempdir().unwrap();
        let (path, points) =
            (|name: &str| folder.path().join(name), GpuVec::<_, Aosoa<16>>::from_slice(&device, &rows)?);
        let volume = GpuArray3::from_slice(&device, [5, 4, 3], &rows)?;
        vtk::save_points(path("points.vtp"), &points, "pos")?;
        vtk::save_points(path("flat.vtp"), points.fields().größe, "y, x")?;
        vtk::save_points(path("none.vtp"), points.slice(..0)?, "pos")?;
        vtk::save_image(path("volume.vti"), &volume, [-1.0, 0.1, 1e-30], [0.5, 2.0, 3.0])?;
        vtk::save_image(path("plane.vti"), volume.fields().pos.plane(1)?, [0.0; 2], [1.0; 2])?;
        // It passes through the host in two batches.
        let many = Vec::from_iter((0..4_500_000).map(|i| (f64::from(i), [i, -i])));
        vtk::save_points(path("many.vtp"), &GpuVec::<_>::from_slice(&device, &many)?, "0")?;

        let mut series = vtk::Series::create(path("<a & 'b' \"c\">.pvd"))?;
        series.add_image(0.1, &volume, [0.0; 3], [1.0; 3])?;
        series.add_image(1e9, &volume, [0.0; 3], [1.0; 3])?;
        series.finish()?;
        let mut out = checkpoint::Writer::create(path("state"))?;
        out.save("points", points.fields().pos)?;
        out.commit()?;

        let python =
            Command::new("python3").args(["-c", include_str!("paraview.py")]).current_dir(&folder).status();
        assert!(python.unwrap().success());
    }
    Ok(())
}
