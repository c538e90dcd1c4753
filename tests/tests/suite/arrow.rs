//! Saving and loading through Arrow IPC.

use crate::support::*;
use gpu_layout::{
    Result,
    arrow::{load, load_array, save},
    prelude::*,
    random::Random,
};
use gpu_layout_tests::{basics::expect_positive, enums::*, records::*};
use std::fs;
use tempfile::TempDir;

fn round_trip<T: Sample>(device: &Device) -> Result<()> {
    let folder = TempDir::new().unwrap();
    for len in [0, 1, 333] {
        let (records, path) = (T::many(1, len), folder.path().join("records.arrow"));
        save(&path, &GpuVec::<T, Aosoa<32>>::from_slice(device, &records)?)?;
        assert_same_bits(&load::<T, Soa>(device, &path)?.to_vec()?, &records);
        assert_same_bits(&load::<T, Aos>(device, &path)?.to_vec()?, &records);
    }
    Ok(())
}

#[test]
fn every_kind_of_record_comes_back_bit_for_bit_in_another_layout() {
    on_each_device(|device| {
        let kinds = [
            round_trip::<Zoo>,
            round_trip::<Wide>,
            round_trip::<gpu_layout_tests::groups::Bundle>,
            round_trip::<Long>,
            round_trip::<u8>,
            round_trip::<Unit>,
        ];
        kinds.into_iter().try_for_each(|round_trip| round_trip(device))
    });
}

#[test]
fn enums_and_options_come_back_bit_for_bit() {
    on_each_device(|device| {
        [round_trip::<Matter>, round_trip::<Parcel>, round_trip::<Sparse>]
            .into_iter()
            .try_for_each(|round_trip| round_trip(device))
    });
}

#[test]
fn an_option_that_holds_only_nulls_is_told_from_none() -> Result<()> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let records = [(None, None), (Some(None), Some(())), (Some(Some(0_u8)), None)];
    save(&file, &upload(&Device::cpu(), records))?;
    assert_eq!(load::<(Option<Option<u8>>, Option<()>), Soa>(&Device::cpu(), &file)?.to_vec()?, records);
    Ok(())
}

#[test]
fn a_value_that_an_enum_or_a_non_zero_integer_cannot_have_is_refused() -> Result<()> {
    #[derive(Clone, Copy, Debug, GpuLayout)]
    enum Fewer {
        Void,
        Fluid { density: f32 },
    }
    let (device, file) = (Device::cpu(), tempfile::NamedTempFile::new().unwrap());
    save(&file, &upload(&device, [Matter::Void, Matter::Solid([0.0; 2], 'a')]))?;
    assert_fails(load::<Fewer, Soa>(&device, &file), "in row 1: its type has no variant \"Solid\"");
    save(&file, &upload(&device, [Some(3_u32), None, Some(0)]))?;
    assert_fails(
        load::<Option<std::num::NonZeroU32>, Soa>(&device, &file),
        "in row 2: its type has no such value",
    );
    Ok(())
}

#[test]
fn an_array_comes_back_with_its_extent() {
    on_each_device(|device| {
        let (file, records) = (tempfile::NamedTempFile::new().unwrap(), Wide::many(2, 105));
        let cube = GpuArray3::from_slice(device, [7, 5, 3], &records)?;
        save(&file, &cube)?;
        let loaded: GpuArray3<Wide> = load_array(device, &file)?;
        assert_eq!(loaded.extent(), [7, 5, 3]);
        assert_same_bits(&loaded.to_vec()?, &records);
        assert_same_bits(&load::<Wide, Aos>(device, &file)?.to_vec()?, &records);
        assert_fails(load_array::<Wide, [usize; 2]>(device, &file), "which is not 2 numbers");

        let plane = GpuArray2::from_slice(device, [21, 5], &records)?;
        let window = plane.as_slice().window([2, 1], [4, 3])?;
        save(&file, window)?;
        assert_same_bits(&load_array::<Wide, [usize; 2]>(device, &file)?.to_vec()?, &window.to_vec()?);
        save(&file, &upload(device, records))?;
        assert_fails(load_array::<Wide, [usize; 2]>(device, &file), "no metadata `gpu-layout:extent`");
        Ok(())
    });
}

#[test]
fn a_vector_of_several_batches_comes_back() {
    on_each_device(|device| {
        let (folder, len) = (TempDir::new().unwrap(), (1 << 20) + 3);
        let (path, records) =
            (folder.path().join("many"), (0..len).map(|i| Aligned { flag: i % 3 == 0, value: i as f32 }));
        save(&path, &upload(device, records.clone()))?;
        assert!(load::<Aligned, Soa>(device, path)?.to_vec()?.into_iter().eq(records));
        Ok(())
    });
}

/// What a release has saved must open in every later one.
#[test]
fn a_file_of_the_first_release_opens() -> Result<()> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, include_bytes!("../data/zoo.arrow")).unwrap();
    assert_same_bits(&load::<Zoo, Soa>(&Device::cpu(), &file)?.to_vec()?, &Zoo::many(1, 3));
    Ok(())
}

/// The columns that the stored files of other programs have in common.
#[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
struct Reading {
    id: u32,
    value: f64,
}

const READINGS: [Reading; 3] =
    [Reading { id: 1, value: 0.5 }, Reading { id: 2, value: -2.0 }, Reading { id: 3, value: 8.0 }];

fn load_bytes<T: GpuLayout>(bytes: &[u8]) -> Result<Vec<T>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    load::<T, Soa>(&Device::cpu(), &file)?.to_vec()
}

/// pandas stores a NaN as a null.
#[test]
fn a_null_float_is_nan_and_a_null_integer_is_an_error() -> Result<()> {
    #[derive(Clone, Copy, GpuLayout)]
    struct Floats {
        value: f64,
        single: f32,
        half: half::f16,
    }
    #[derive(Clone, Copy, GpuLayout)]
    struct Count {
        count: i64,
    }
    let file = include_bytes!("../data/pandas-nan.arrow");
    let rows = load_bytes::<Floats>(file)?.into_iter().map(|row| (row.value, row.single, row.half.to_f32()));
    assert_eq!(format!("{:?}", Vec::from_iter(rows)), "[(0.5, NaN, 1.0), (NaN, 1.5, 2.0), (8.0, 2.5, NaN)]");
    assert_fails(load_bytes::<Count>(file), "`count` in row 2: it is null");
    Ok(())
}

#[test]
fn a_stream_file_loads_unless_it_is_cut_short() -> Result<()> {
    let whole = include_bytes!("../data/stream.arrows");
    assert_eq!(load_bytes::<Reading>(whole)?, READINGS);
    (0..whole.len()).for_each(|len| assert_fails(load_bytes::<Reading>(&whole[..len]), "cut short"));
    for seed in 0..1000 {
        let (mut damaged, mut random) = (*whole, Random::new(seed, 0, 0));
        damaged[random.next_u32() as usize % whole.len()] = random.next_u32() as u8;
        match load_bytes::<Reading>(&damaged) {
            Ok(records) => assert!(records.len() <= 3, "seed {seed}"),
            Err(error) => assert!(matches!(error, gpu_layout::Error::File { .. }), "seed {seed}: {error}"),
        }
    }
    Ok(())
}

#[test]
fn the_wide_integers_of_polars_are_skipped_or_loaded_with_their_sign() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
    struct Large<T> {
        large: T,
    }
    #[derive(Clone, Copy, GpuLayout)]
    struct Category {
        category: u32,
    }
    let file = include_bytes!("../data/polars-int128.arrow");
    assert_eq!(load_bytes::<Reading>(file)?, READINGS);
    assert_eq!(load_bytes::<Large<i128>>(file)?, [-1, 0, 1 << 100].map(|large| Large { large }));
    assert_fails(load_bytes::<Large<u128>>(file), "its field `large` is Int128, not UInt128");
    assert_fails(load_bytes::<Category>(file), "its field `category` is Dictionary, not UInt32");
    Ok(())
}

#[test]
fn fields_are_matched_by_name_and_a_mismatch_names_its_field() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, GpuLayout)]
    struct Reordered<C, A> {
        c: C,
        a: A,
    }
    let (device, folder) = (Device::cpu(), TempDir::new().unwrap());
    let path = folder.path().join("padded.arrow");
    save(&path, &upload(&device, [Padded { a: 2, b: 0.5, c: 9 }]))?;
    assert_eq!(load::<Reordered<u16, u8>, Soa>(&device, &path)?.to_vec()?, [Reordered { c: 9_u16, a: 2_u8 }]);
    assert_fails(load::<Reordered<i16, u8>, Soa>(&device, &path), "its field `c` is UInt16, not Int16");
    assert_fails(
        load::<Reordered<u16, [u8; 1]>, Soa>(&device, &path),
        "padded.arrow: it has no field `a[0]`",
    );
    assert_fails(load::<u8, Soa>(&device, folder.path().join("absent")), "absent: No such file");

    save(&path, &upload(&device, [Reordered { c: 300_i16, a: 65_u32 }, Reordered { c: 299, a: 0xd800 }]))?;
    assert_fails(
        load::<Reordered<Phase, u32>, Soa>(&device, &path),
        "`c` in row 1: its type has no such value",
    );
    assert_fails(
        load::<Reordered<i16, char>, Soa>(&device, &path),
        "`a` in row 1: its type has no such value",
    );
    Ok(())
}

#[test]
fn a_cut_file_is_an_error_and_a_damaged_one_is_no_crash() -> Result<()> {
    let (device, file) = (Device::cpu(), tempfile::NamedTempFile::new().unwrap());
    let whole = include_bytes!("../data/zoo.arrow");
    let load = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        load::<Zoo, Soa>(&device, &file)
    };
    (0..whole.len()).step_by(7).for_each(|len| assert_fails(load(&whole[..len]), "cut short"));
    // In the footer, this makes the body of the one batch 4 GiB longer.
    let mut overlong = *whole;
    overlong[6428] = 1;
    assert_fails(load(&overlong), "a block ends after the file");
    for seed in 0..3000 {
        let (mut damaged, mut random) = (*whole, Random::new(seed, 0, 0));
        damaged[random.next_u32() as usize % whole.len()] = random.next_u32() as u8;
        match load(&damaged) {
            Ok(records) => assert!(records.len() <= 3, "seed {seed}"),
            Err(error) => assert!(matches!(error, gpu_layout::Error::File { .. }), "seed {seed}: {error}"),
        }
    }
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_failed_save_keeps_the_old_file_and_a_link_stays_a_link() {
    on_each_device(|device| {
        let folder = TempDir::new().unwrap();
        let (path, link) = (folder.path().join("values.arrow"), folder.path().join("link"));
        let mut values = upload(device, [-1.0_f32]);
        save(&path, &values)?;
        std::os::unix::fs::symlink(&path, &link).unwrap();
        expect_positive(&mut values)?;
        assert_fails(save(&link, &values), "must be positive");
        assert_eq!(load::<f32, Soa>(device, &path)?.to_vec()?, [-1.0]);
        save(&link, &upload(device, [7.0_f32]))?;
        assert_eq!(load::<f32, Soa>(device, &path)?.to_vec()?, [7.0]);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
        Ok(())
    });
}

#[test]
fn a_missing_file_can_be_told_from_a_damaged_one() {
    let (folder, records) = (tempfile::tempdir().unwrap(), upload(&Device::cpu(), [1_u8]));
    let kind =
        |error| if let gpu_layout::Error::File { kind, .. } = error { kind } else { panic!("{error}") };
    let load = |name| {
        kind(gpu_layout::arrow::load::<u8, Soa>(records.device(), folder.path().join(name)).unwrap_err())
    };
    std::fs::write(folder.path().join("damaged"), "x").unwrap();
    let (saved, absent) = (
        gpu_layout::arrow::save(folder.path().join("no/such"), &records),
        Some(std::io::ErrorKind::NotFound),
    );
    assert_eq!([load("absent"), kind(saved.unwrap_err()), load("damaged")], [absent, absent, None]);
}
