//! Profiles, on every device present. The tests of a kernel's columns need `rust-src`; `.ci/run` runs them.

use gpu_layout::{
    Error, Layout, Recording, Result,
    prelude::*,
    profile::{self, Kind, Profile, Row},
    time_layouts,
};
use gpu_layout_kernels::sort;
use gpu_layout_tests::{basics::*, devices, groups::*, records::*, references::*};
use std::{collections::HashMap, env, fs, process::Command};
use tinyjson::JsonValue;

fn on_each_device(test: impl Fn(&Device) -> Result<()>) {
    devices().into_iter().for_each(|device| test(&device).unwrap());
}

fn particles<L: Layout>(device: &Device) -> Result<GpuVec<Particle, L>> {
    GpuVec::filled(device, 1000, Particle::default())
}

fn lists(row: &Row) -> [String; 4] {
    [&row.reads, &row.gathers, &row.writes, &row.scatters].map(|list| list.join(" "))
}

fn calls(profile: &Profile) -> Vec<(&str, Kind, u64)> {
    let mut calls = Vec::from_iter(profile.rows().iter().map(|row| (&*row.name, row.kind, row.calls)));
    calls.sort_by_key(|call| call.0);
    calls
}

/// Other tests run this one as a program of its own.
#[test]
fn a_small_program() -> Result<()> {
    let mut values: GpuVec<u32> = GpuVec::from_slice(&Device::best()?, &[3, 1, 2])?;
    (0..2).try_for_each(|_| number(values.slice_mut(..2)?))?;
    sort(&mut values)?;
    assert_eq!(values.to_vec()?, [0, 1, 2]);
    Ok(())
}

/// Returns what it writes to standard error.
fn small_program_with(variables: &[(&str, &std::ffi::OsStr)]) -> String {
    let mut program = Command::new(env::current_exe().unwrap());
    let output =
        program.args(["--exact", "a_small_program"]).envs(variables.iter().copied()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

fn events(file: &std::path::Path) -> Vec<HashMap<String, JsonValue>> {
    let all: Vec<JsonValue> =
        fs::read_to_string(file).unwrap().parse::<JsonValue>().unwrap().try_into().unwrap();
    let all = all.into_iter().map(|event| HashMap::try_from(event).unwrap());
    Vec::from_iter(all.filter(|event| event["ph"] == JsonValue::String("X".into())))
}

#[test]
fn the_variable_prints_a_table_and_a_file_name_writes_a_trace_too() {
    assert_eq!(small_program_with(&[("GPU_LAYOUT_PROFILE", "0".as_ref())]), "");
    let file = tempfile::NamedTempFile::new().unwrap();
    for setting in ["1".as_ref(), file.path().as_os_str()] {
        let table = small_program_with(&[("GPU_LAYOUT_PROFILE", setting)]);
        for row in [["number", "2"], ["sort", "1"], ["upload", "1"], ["download", "1"]] {
            assert!(table.lines().any(|line| line.split_whitespace().take(2).eq(row)), "{row:?} in {table}");
        }
    }
    let number = |value: &JsonValue| *value.get::<f64>().unwrap();
    let events = events(file.path());
    assert_eq!(
        [&events[0], &events[1]].map(|event| event["name"].get::<String>().unwrap()),
        ["upload", "number"]
    );
    assert!(events.is_sorted_by_key(|event| number(&event["ts"])) && number(&events[1]["ts"]) > 0.0);

    let refusal = small_program_with(&[("GPU_LAYOUT_PROFILE", file.path().join("trace.json").as_os_str())]);
    assert!(refusal.contains("download") && refusal.contains("trace.json: "), "{refusal}");
}

#[test]
#[cfg(target_os = "linux")]
fn nvtx_ranges_nest_as_the_calls_do() {
    const LIBRARY: &str = r#"
        #[no_mangle] unsafe extern "C" fn nvtxRangePushA(name: *const std::ffi::c_char) -> i32 {
            eprint!("{}(", std::ffi::CStr::from_ptr(name).to_string_lossy()); 0
        }
        #[no_mangle] extern "C" fn nvtxRangePop() -> i32 { eprint!(")"); 0 }"#;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("nvtx.rs"), LIBRARY).unwrap();
    let arguments = ["nvtx.rs", "--crate-type=cdylib", "-o", "libnvtx3interop.so.1"];
    assert!(Command::new("rustc").current_dir(&folder).args(arguments).status().unwrap().success());
    let others = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let paths = env::join_paths([folder.path().into()].into_iter().chain(env::split_paths(&others))).unwrap();
    let ranges = small_program_with(&[("GPU_LAYOUT_NVTX", "1".as_ref()), ("LD_LIBRARY_PATH", &paths)]);
    assert!(
        ranges.starts_with("upload()number()number()sort(") && ranges.ends_with("))download()"),
        "{ranges}"
    );
}

#[test]
fn an_algorithm_is_one_row_and_its_name_stays_text_in_a_trace() {
    on_each_device(|device| {
        const NAME: &str = "say \"when\"\\\n";
        let mut values: GpuVec<u32> = GpuVec::filled(device, 1000, 7)?;
        let profile = Profile::of(|| {
            for _ in 0..3 {
                let _call = profile::algorithm(NAME);
                number(&mut values).and_then(|()| sort(&mut values))?;
            }
            number(&mut values)
        })?;
        assert_eq!(calls(&profile), [("number", Kind::Kernel, 1), (NAME, Kind::Algorithm, 3)]);
        let whole = profile.row(NAME).unwrap();
        assert_eq!(whole.time, whole.parts.iter().map(|part| part.time).sum());
        assert_eq!(
            profile.row("number").unwrap().resources.is_some_and(|used| used.registers > 0),
            device.is_gpu()
        );

        let file = tempfile::NamedTempFile::new().unwrap();
        profile.write_trace(&file)?;
        assert_eq!(events(file.path())[0]["name"], JsonValue::String(format!("{NAME}: number")));
        Ok(())
    });
}

#[test]
fn a_transfer_names_its_fields_in_every_layout() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let mut balls = GpuVec::<_, L>::filled(device, 100, Ball::default())?;
        let profile = Profile::of(|| {
            let BallFields { radius, mut mass, vel, .. } = balls.fields_mut();
            mass.copy_from(&radius)?;
            vel.as_slice().fields()[1].to_vec().map(drop)
        })?;
        let [copy, download] = ["copy", "download"].map(|name| profile.row(name).unwrap());
        assert_eq!(
            (lists(copy), copy.bytes),
            (["Ball.radius", "", "Ball.mass", ""].map(String::from), Some(800))
        );
        assert_eq!((&download.reads[..], download.bytes), (&["Ball.vel[1]".into()][..], Some(400)));
        Ok(())
    }
    on_each_device(|device| check::<Soa>(device).and(check::<Aos>(device)).and(check::<Aosoa<32>>(device)));
}

#[test]
fn a_profile_has_the_work_of_its_own_thread_and_of_profiles_inside_it() -> Result<()> {
    let (mut own, mut others) = (particles::<Soa>(&Device::best()?)?, particles::<Soa>(&Device::best()?)?);
    let outer = Profile::of(|| {
        std::thread::scope(|scope| scope.spawn(|| drift(&mut others, 1.0)).join().unwrap())?;
        let failed = Profile::of(|| drift(&mut own, 1.0).and(Err(Error::Invalid("enough".into()))));
        assert_eq!(failed.err(), Some(Error::Invalid("enough".into())));
        drift(&mut own, 1.0)
    })?;
    assert_eq!(calls(&outer), [("drift", Kind::Kernel, 2)]);
    Ok(())
}

#[test]
fn each_layout_is_set_up_once_and_timed() -> Result<()> {
    let (device, mut tiles) = (Device::best()?, Vec::new());
    let times = time_layouts!(&device, |L| {
        let mut particles = particles::<L>(&device)?;
        tiles.push(particles.describe().tile_len);
        move || drift(&mut particles, 1.0)
    })?;
    assert_eq!(tiles[1..], [1, 16, 128]);
    let mut names = Vec::from_iter(times.all().iter().map(|(name, _)| *name));
    assert!(times.all().is_sorted_by_key(|(_, time)| time) && times.best() == names[0]);
    names.sort();
    assert_eq!(names, ["Aos", "Aosoa<128>", "Aosoa<16>", "Soa"]);
    Ok(())
}

#[test]
#[ignore = "needs rust-src"]
fn drift_moves_36_bytes_of_each_record_in_columns_and_more_in_structs() {
    on_each_device(|device| {
        let (mut columns, mut structs) = (particles::<Soa>(device)?, particles::<Aos>(device)?);
        let mut recording = Recording::new(device, || drift(&mut columns, 1.0))?;
        let profile = Profile::of(|| drift(&mut columns, 1.0).and_then(|()| recording.replay(&mut columns)))?;
        let row = profile.row("drift").unwrap();
        assert_eq!(lists(row), ["p.pos p.vel", "", "p.pos", ""]);
        assert_eq!((row.calls, row.bytes, profile.advice()), (2, Some(2 * 36_000), &[][..]));
        let in_structs = Profile::of(|| drift(&mut structs, 1.0))?;
        assert!(lists(&in_structs.rows()[0]) == lists(row) && in_structs.rows()[0].bytes > Some(2 * 36_000));
        Ok(())
    });
}

#[test]
#[ignore = "needs rust-src"]
fn groups_and_large_arrays_are_named_by_their_fields() -> Result<()> {
    let device = Device::best()?;
    let (mut balls, mut mixtures) =
        (GpuVec::<Ball>::filled(&device, 10, Ball::default())?, GpuVec::<Mixture>::new(&device));
    let profile = Profile::of(|| {
        roll(&mut balls, 1.0).and_then(|()| touch_next(&mut balls))?;
        next_species(&mut mixtures).and_then(|()| react_by_copy(&mut mixtures))
    })?;
    let row = |name| profile.row(name).unwrap();
    assert_eq!(
        lists(row("roll")),
        ["ball.pos ball.vel ball.radius ball.mass", "", "ball.pos ball.radius", ""]
    );
    assert_eq!(row("roll").bytes, Some(10 * (32 + 16)));
    assert_eq!(lists(row("touch_next")), ["balls.pos[0]", "", "balls.radius", ""]);
    assert_eq!(lists(row("next_species")), ["mixture.species", "", "mixture.species", ""]);
    assert_eq!(row("react_by_copy").reads, ["mixture"], "an index at run time makes it copy the record");
    Ok(())
}

#[test]
fn a_kernel_without_gpu_code_is_timed_and_says_that_its_columns_are_unknown() -> Result<()> {
    #[kernel]
    fn only_here(value: &mut u8) {
        *value += 1;
    }
    let mut values: GpuVec<u8> = GpuVec::filled(&Device::cpu(), 10, 0)?;
    let profile = Profile::of(|| only_here(&mut values))?;
    assert_eq!((profile.rows()[0].calls, profile.rows()[0].bytes), (1, None));
    assert!(profile.to_string().contains("its columns are unknown"));
    Ok(())
}
