//! Arrow files, through `pyarrow`, pandas and Polars.

use gpu_layout::{arrow, prelude::*};
use gpu_layout_tests::{devices, records::Phase};
use std::process::Command;

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
struct Spin {
    on: bool,
    axis: [i16; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
struct Row {
    #[gpu_layout(whole)]
    pos: [f32; 3],
    r#type: u64,
    spins: [Spin; 2],
    phase: Phase,
}

#[test]
#[ignore = "needs pyarrow, pandas and Polars"]
fn python_reads_what_we_save_and_we_read_what_it_writes() -> gpu_layout::Result<()> {
    let rows = Vec::from_iter((0..100_i16).map(|i| Row {
        pos: [i.into(), f32::from(i) / 2.0, -0.25],
        r#type: (1 << 63) + i as u64,
        spins: [2, 3].map(|k| Spin { on: i % k == 0, axis: [i, -k] }),
        phase: [Phase::Solid, Phase::Liquid, Phase::Gas][i as usize % 3],
    }));
    for device in devices() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).with_extension("arrow");
        arrow::save(path("ours"), &GpuVec::<Row, Aosoa<16>>::from_slice(&device, &rows)?)?;
        let python =
            Command::new("python3").args(["-c", include_str!("tables.py")]).current_dir(&folder).status();
        assert!(python.unwrap().success());

        let load = |name| arrow::load::<Row, Soa>(&device, path(name));
        let files = ["nested", "zstd", "pandas", "polars", "polars-nested", "unused", "polars-unused"];
        for name in files.into_iter().chain(["stream", "legacy-stream", "polars-stream"]) {
            assert_eq!(load(name)?.to_vec()?, rows, "{name}");
        }
        for (name, cause) in [
            ("null", "`pos[0]` in row 50: it is null"),
            ("long", "`pos[0]` in row 9: its list has 4 elements, not 3"),
            ("double", "its field `pos[0]` is Float64, not Float32"),
            ("twice", "it has the field `pos[1]` twice"),
        ] {
            assert_eq!(load(name).unwrap_err().to_string(), format!("{}: {cause}", path(name).display()));
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
enum State {
    Free,
    Stuck(u32),
    Moving { speed: f32, is_hot: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
struct Grain {
    partner: Option<u32>,
    contact: Option<[f64; 2]>,
    state: State,
}

#[test]
#[ignore = "needs pyarrow, pandas and Polars"]
fn an_option_is_a_null_and_a_variant_is_its_name() -> gpu_layout::Result<()> {
    let grains = [
        Grain { partner: Some(7), contact: None, state: State::Free },
        Grain { partner: None, contact: Some([0.5, -1.0]), state: State::Stuck(4) },
        Grain { partner: Some(0), contact: None, state: State::Moving { speed: 2.5, is_hot: true } },
    ];
    let (device, folder) = (Device::cpu(), tempfile::tempdir().unwrap());
    let path = |name: &str| folder.path().join(name).with_extension("arrow");
    arrow::save(path("ours"), &GpuVec::<Grain>::from_slice(&device, &grains)?)?;
    let wide = [i128::MIN, -2, 1 << 100];
    arrow::save(path("wide"), &GpuVec::<_>::from_slice(&device, &wide)?)?;
    let python = Command::new("python3").args(["-c", include_str!("enums.py")]).current_dir(&folder).status();
    assert!(python.unwrap().success());

    let load = |name| arrow::load::<Grain, Soa>(&device, path(name));
    for name in ["pandas", "polars", "old"] {
        assert_eq!(load(name)?.to_vec()?, grains, "{name}");
    }
    for name in ["first", "nested"] {
        assert_eq!(load(name)?.to_vec()?, grains[..1], "{name}");
    }
    let load_wide = |name| arrow::load::<i128, Soa>(&device, path(name))?.to_vec();
    assert_eq!([load_wide("wide-pandas")?, load_wide("wide-polars")?], [wide; 2]);
    assert!(
        load_wide("wide-short").unwrap_err().to_string().ends_with("in row 0: its type has no such value")
    );
    for (name, cause) in [
        ("fraction", "`partner` in row 0: the float 7.5 is not exactly a UInt32"),
        ("missing", "`state.Stuck` in row 0: it is null"),
    ] {
        assert_eq!(load(name).unwrap_err().to_string(), format!("{}: {cause}", path(name).display()));
    }
    Ok(())
}
