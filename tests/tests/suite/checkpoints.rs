//! Checkpoints: what comes back, what is refused, and what a failure leaves.

use crate::support::*;
use gpu_layout::{
    Layout, Result,
    checkpoint::{Reader, Writer},
    file::AtomicFile,
    prelude::*,
};
use gpu_layout_kernels::Jagged;
use gpu_layout_tests::{enums::Parcel, records::Zoo};
use std::{fs, io::Write, path::Path};

const NOTE: &str = "a <note>\r\nwith \"all\" kinds of text: π\0";

fn write_all_kinds(device: &Device, path: &Path) -> Result<()> {
    let mut out = Writer::create(path)?;
    out.save("parcels", &upload(device, Parcel::many(1, 20)))?;
    out.save("none", &GpuVec::<Zoo>::new(device))?;
    out.save("größe", &GpuArray3::from_slice(device, [3, 2, 2], &Zoo::many(2, 12))?)?;
    out.save_value("step", (7_u64, Some(0.5_f32)))?;
    out.save_text("note", NOTE)?;
    Jagged::<u8>::from_lists(device, [&b"ab"[..], b"", b"c"])?.save(&mut out, "lists")?;
    out.commit()
}

fn check_all_kinds<L: Layout>(device: &Device, path: &Path) -> Result<()> {
    let mut saved = Reader::open(path)?;
    assert_eq!((saved.load_text("note")?, saved.load_value("step")?), (NOTE.into(), (7_u64, Some(0.5_f32))));
    assert_same_bits(&saved.load::<_, L>(device, "parcels")?.to_vec()?, &Parcel::many(1, 20));
    assert!(saved.load::<Zoo, L>(device, "none")?.is_empty());
    let array: GpuArray3<Zoo> = saved.load_array(device, "größe")?;
    assert_eq!(array.extent(), [3, 2, 2]);
    assert_same_bits(&array.to_vec()?, &Zoo::many(2, 12));
    assert_eq!(Jagged::<u8, L>::load(&mut saved, device, "lists")?.to_vecs()?, [&b"ab"[..], b"", b"c"]);
    Ok(())
}

#[test]
fn every_kind_of_part_loads_into_any_layout_on_any_device() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let file = tempfile::NamedTempFile::new().unwrap();
        for origin in devices() {
            write_all_kinds(&origin, file.path())?;
            check_all_kinds::<L>(device, file.path())?;
        }
        fs::write(&file, include_bytes!("../data/version-1.checkpoint")).unwrap();
        check_all_kinds::<L>(device, file.path())
    }
    in_each_layout!(check);
}

macro_rules! records {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
        struct $name { $($field: $type),* }
    )*};
}

records! {
    Spin { rate: f32 }
    Old { pos: [f32; 2], spins: [Spin; 2], partner: Option<u32> }
    NewSpin { on: bool, rate: f32 }
    New { charge: Option<i8>, partner: Option<u32>, spins: [NewSpin; 2], position: [u8; 2], pos: [f32; 2] }
    Wider { pos: [f64; 2], spins: [Spin; 2], partner: Option<u32> }
    Longer { pos: [f32; 3], spins: [Spin; 2], partner: Option<u32> }
    MoreSpins { pos: [f32; 2], spins: [Spin; 3], partner: Option<u32> }
    Certain { pos: [f32; 2], spins: [Spin; 2], partner: u32 }
    Renamed { pos: [f32; 2], spins: [Spin; 2], mate: Option<u32> }
}

#[test]
fn a_new_field_takes_its_default_and_any_other_change_is_named() {
    on_each_device(|device| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut out = Writer::create(&file)?;
        let old = Old { pos: [1.0, 2.0], spins: [3.0, 4.0].map(|rate| Spin { rate }), partner: None };
        out.save("all", &upload(device, [old; 3]))?;
        out.save_value("one", old)?;
        out.commit()?;

        let mut saved = Reader::open(&file)?;
        let spins = [true, false].map(|on| NewSpin { on, rate: 9.0 });
        let default = New { charge: Some(-1), partner: Some(5), spins, position: [6, 7], pos: [0.0; 2] };
        let spins = [NewSpin { on: true, rate: 3.0 }, NewSpin { on: false, rate: 4.0 }];
        let expected = New { partner: None, spins, pos: old.pos, ..default };
        assert_eq!(saved.load_or::<_, Soa>(device, "all", default)?.to_vec()?, [expected; 3]);
        assert_eq!(saved.load_value_or("one", default)?, expected);

        assert_fails(
            saved.load::<New, Soa>(device, "all"),
            "in its part `all`: the field `charge` was not saved",
        );
        assert_fails(
            saved.load_value_or("one", Wider::default()),
            "`pos[0]` was saved as Float32, and is now Float64",
        );
        assert_fails(saved.load_value_or("one", Longer::default()), "the field `pos[2]` was not saved");
        assert_fails(
            saved.load_value_or("one", MoreSpins::default()),
            "the field `spins[2].rate` was not saved",
        );
        assert_fails(
            saved.load_value_or("one", Certain::default()),
            "`partner` was saved as an optional UInt32",
        );
        assert_fails(
            saved.load_value_or("one", Renamed::default()),
            "`partner` was saved, and the record no longer",
        );
        assert_fails(saved.load_value::<Old>("all"), "it has 3 records, and is not one value");
        assert_fails(saved.load_value::<Old>("two"), r#"it has no part `two`, only ["all", "one"]"#);
        Ok(())
    });
}

#[test]
fn a_cut_or_changed_byte_is_an_error_and_never_another_value() -> Result<()> {
    let (file, device) = (tempfile::NamedTempFile::new().unwrap(), Device::cpu());
    let mut out = Writer::create(&file)?;
    out.save("numbers", &upload(&device, 0..30_u32))?;
    out.save_text("note", NOTE)?;
    out.commit()?;
    let whole = fs::read(&file).unwrap();
    let load = |bytes: &[u8]| {
        fs::write(&file, bytes).unwrap();
        let mut saved = Reader::open(&file)?;
        Ok((saved.load::<u32, Soa>(&device, "numbers")?.to_vec()?, saved.load_text("note")?))
    };
    let expected: Result<_> = Ok((Vec::from_iter(0..30), NOTE.to_owned()));
    assert_eq!(load(&whole), expected);
    for place in 0..whole.len() {
        assert_fails(load(&whole[..place]), "cut short");
        let mut changed = whole.clone();
        changed[place] ^= 1 << (place % 8);
        assert!(load(&changed).is_err() || load(&changed) == expected, "at {place}");
    }
    assert_fails(load(include_bytes!("../data/zoo.arrow")), "not a checkpoint");
    assert_fails(load(include_bytes!("../data/version-999.checkpoint")), r#"has the version "999""#);
    Ok(())
}

#[test]
fn a_checkpoint_that_is_not_finished_leaves_the_last_one_and_no_other_file() {
    on_each_device(|device| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        write_all_kinds(device, &path)?;
        Writer::create(&path)?.save_value("step", 8)?;
        for name in ["step", "../step", ""] {
            let mut out = Writer::create(&path)?;
            out.save_value("step", 8)?;
            assert_fails(out.save_text(name, ""), "cannot have the part");
            assert_fails(out.commit(), "cannot have the part");
        }
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        check_all_kinds::<Soa>(device, &path)
    });
}

#[test]
fn a_reader_keeps_its_checkpoint_when_a_newer_one_replaces_it() -> Result<()> {
    let file = tempfile::NamedTempFile::new().unwrap();
    write_all_kinds(&Device::cpu(), file.path())?;
    let mut saved = Reader::open(&file)?;
    Writer::create(&file)?.commit()?;
    assert_eq!(saved.load_value("step"), Ok((7_u64, Some(0.5_f32))));
    assert!(saved.contains("note") && !Reader::open(&file)?.contains("note"));
    Ok(())
}

#[test]
#[cfg(unix)]
fn an_atomic_file_follows_a_link_and_replaces_only_a_regular_file() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let [link, target, socket] = ["link", "target", "socket"].map(|name| folder.path().join(name));
    fs::write(&target, "old").unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    let mut file = AtomicFile::create(&link)?;
    file.write_all(b"new").unwrap();
    file.commit()?;
    assert!(link.is_symlink() && fs::read(&target).unwrap() == b"new");

    let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    assert_fails(AtomicFile::create(&socket), "cannot be replaced");
    assert_fails(AtomicFile::create(&folder), "it is a folder");
    Ok(())
}
