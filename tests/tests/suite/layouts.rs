//! Where columns lie, and transfers of some of them.

use crate::support::*;
use gpu_layout::{HostVec, Layout, Result, prelude::*};
use gpu_layout_tests::{basics::*, records::*};

#[test]
fn names_that_generated_code_might_use_compile_and_round_trip() {
    on_each_device(|device| {
        let record = clashing::View { len: 1, index: 2, ptr: 3, r#type: -4, visitor: 5.0, offsets: 6 };
        let (mut records, _unused) = (upload(device, [record]), clashing::Result);
        clashing::r#move(&mut records, record, 10)?;
        assert_eq!(records.to_vec()?, [clashing::View { len: 12, ..record }]);
        assert_eq!(records.fields().r#type.to_vec()?, [-4]);
        assert_eq!(records.describe().columns[3].name, "type");
        Ok(())
    });
}

#[test]
fn a_generic_record_from_another_crate_is_flattened_at_every_depth() {
    on_each_device(|device| {
        let host = Zoo::many(1, 5);
        let zoo = upload(device, host.clone());
        let names: Vec<_> = zoo.describe().columns.into_iter().map(|column| column.name).collect();
        assert_eq!(names[..5], ["phase", "span.ends[0]", "span.ends[1]", "span.tag.0", "matrix.cells[0][0]"]);
        assert_eq!(names.len(), 27);
        assert_eq!(
            zoo.fields().span.fields().ends.fields()[1].get(4)?.to_bits(),
            host[4].span.ends[1].to_bits()
        );
        assert_eq!(zoo.fields().amplitude.fields().im.get(2)?.to_bits(), host[2].amplitude.im.to_bits());
        Ok(())
    });
}

#[test]
fn columns_are_aligned_and_do_not_overlap() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        for len in [1, 3, 33] {
            let description = GpuVec::<Padded, L>::from_slice(device, &Padded::many(0, len))?.describe();
            let tile_bytes = description.tile_len * description.record_bytes;
            let mut columns = description.columns;
            columns.sort_by_key(|column| column.offset);
            let mut end = 0;
            for column in columns {
                assert!(
                    column.offset >= end
                        && column.offset % column.width == 0
                        && tile_bytes % column.width == 0,
                    "{column:?}"
                );
                end = column.offset + description.tile_len * column.width;
            }
            assert!(end <= tile_bytes);
        }
        Ok(())
    }
    in_each_layout!(check, 2);
    on_each_device(|device| {
        let padded = upload(device, Padded::many(0, 33));
        let PaddedFields { a, b, c } = padded.fields();
        let starts = [
            a.as_device_ptr().unwrap().addr(),
            b.as_device_ptr().unwrap().addr(),
            c.as_device_ptr().unwrap().addr(),
        ];
        assert_eq!(starts.map(|start| start % 128), [0; 3]);
        Ok(())
    });
}

#[test]
fn a_description_shows_offsets_widths_and_padding() {
    let structs = GpuVec::<Padded, Aos>::new(&Device::cpu()).describe().to_string();
    let expected = "column  type           offset width\n\
                    a       u8                  0     1\n\
                    b       f64                 8     8\n\
                    c       u16                16     2\n\
                    tiles of 1; 24 bytes a record, 13 of them padding";
    assert_eq!(structs, expected);
    let wide = GpuVec::<Wide, Aosoa<16>>::new(&Device::cpu()).describe();
    let places: Vec<_> = wide.columns.iter().map(|column| (column.offset / 16, column.width)).collect();
    assert_eq!((places, wide.padding_bytes), (vec![(0, 16), (16, 4), (20, 32), (52, 2)], 4 + 1 + 21));
}

#[test]
fn whole_tiles_lose_and_invent_nothing() {
    on_each_device(|device| {
        for len in [0, 32, 64] {
            let mut tiles = GpuVec::<u32, Aosoa<32>>::filled(device, len, 99)?;
            number(&mut tiles)?;
            assert_eq!((tiles.capacity(), tiles.to_vec()?), (len, Vec::from_iter(0..len as u32)));
        }
        Ok(())
    });
}

#[test]
fn spare_threads_touch_nothing() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let mut pairs = GpuVec::<(u32, u32), L>::filled(device, 1024, (7, 8))?;
        number(pairs.slice_mut(..1000)?.fields().0)?;
        assert_eq!(pairs.to_vec()?, Vec::from_iter((0..1024).map(|i| (if i < 1000 { i } else { 7 }, 8))));
        Ok(())
    }
    in_each_layout!(check, 2);
}

#[test]
fn a_byte_field_past_four_gibibytes_is_the_right_one() {
    on_each_device(|device| {
        let len = (1 << 32) + 77;
        let mut bytes: GpuVec<(u8,)> = GpuVec::with_capacity(device, len)?;
        bytes.resize(1 << 16, (3,))?;
        let block = bytes.try_clone()?;
        while bytes.len() < len {
            bytes.extend_from(block.slice(..block.len().min(len - bytes.len()))?)?;
        }
        bytes.set(len - 1, (41,))?;
        increment(bytes.fields_mut().0)?;
        assert_eq!([bytes.get(76)?, bytes.get(len - 2)?, bytes.get(len - 1)?], [(4,), (4,), (42,)]);
        let mut seen = upload(device, [[0; 2]]);
        gpu_layout_tests::views::far_end(&mut seen, bytes.fields().0)?;
        assert_eq!(seen.get(0)?, [len as u64, 42]);
        Ok(())
    });
}

#[test]
fn only_the_selected_fields_are_moved() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let (old, new, chosen) = (
            Zoo::many(1, 70),
            Zoo::many(2, 70),
            select!(Zoo { span.ends[1], matrix.cells[1][2], aligned, phase }),
        );
        let mut expected = old.clone();
        for (record, new) in expected.iter_mut().zip(&new) {
            (record.span.ends[1], record.matrix.cells[1][2]) = (new.span.ends[1], new.matrix.cells[1][2]);
            (record.aligned, record.phase) = (new.aligned, new.phase);
        }
        let (mut uploaded, source) =
            (GpuVec::<Zoo, L>::from_slice(device, &old)?, GpuVec::<Zoo, L>::from_slice(device, &new)?);
        let (mut copied, mut downloaded) = (uploaded.to_layout::<Aos>()?, old);
        uploaded.as_mut_slice().upload_fields(&new, chosen)?;
        copied.as_mut_slice().copy_fields_from(&source, chosen)?;
        source.as_slice().download_fields(&mut downloaded, chosen)?;
        for found in [uploaded.to_vec()?, copied.to_vec()?, downloaded] {
            assert_same_bits(&found, &expected);
        }
        let (_, mut cell, _, phase) = uploaded.as_mut_slice().select(chosen);
        cell.fill(5)?;
        assert_eq!((phase.as_slice().get(9)?, uploaded.get(9)?.matrix.cells[1][2]), (new[9].phase, 5));
        Ok(())
    }
    in_each_layout!(check, 2);
}

#[test]
#[should_panic(expected = "overlap")]
fn a_selection_cannot_name_a_column_twice() {
    select!(Particle { pos, mass, pos[1] });
}

#[test]
fn a_transfer_larger_than_the_staging_area_arrives_whole() {
    on_each_device(|device| {
        let host = Vec::from_iter((0..3_000_001_u32).map(|i| Padded {
            a: i as u8,
            b: i.into(),
            c: (i >> 8) as u16,
        }));
        let columns: GpuVec<_> = GpuVec::from_slice(device, &host)?;
        assert!(columns.to_layout::<Aosoa<64>>()?.to_vec()? == host);
        assert!(
            columns.slice(3..)?.fields().b.to_vec()?.into_iter().eq(host[3..].iter().map(|record| record.b))
        );
        Ok(())
    });
}

#[test]
fn a_host_vectors_columns_are_plain_slices() {
    let mut host: HostVec<Particle> = (0..200).map(|id| Particle { id, ..Particle::default() }).collect();
    let mut columns = host.columns_mut();
    let [_, mut y, _] = columns.pos.fields();
    y.iter_mut().zip(columns.id.iter()).for_each(|(y, &id)| *y = id as f32);
    columns.id.reverse();
    assert_eq!(host.pop().map(|last| (last.pos, last.id)), Some(([0.0, 199.0, 0.0], 0)));
    host.resize(2, Particle::default());
    assert_eq!(*host.columns().id, [199, 198]);
}

#[test]
fn impossible_sizes_and_ranges_are_errors() {
    on_each_device(|device| {
        let mut values = upload(device, [1.0_f64, 2.0]);
        for count in [usize::MAX, usize::MAX / 2, usize::MAX / 8] {
            assert_fails(values.reserve(count), "past the limit");
        }
        assert_fails(values.slice(1..3), "1..3 is out of range for 2 records");
        assert_fails(values.slice(..=usize::MAX), "out of range");
        assert_fails(values.as_mut_slice().upload(&[0.0; 3]), "cannot copy 3 records over 2");
        assert_eq!(values.to_vec()?, [1.0, 2.0]);
        Ok(())
    });
}

#[test]
fn very_large_records_are_transferred_even_when_there_are_none() {
    on_each_device(|device| {
        let mut records = GpuVec::<[u32; 5000]>::new(device);
        assert!(records.to_vec()?.is_empty());
        let record = std::array::from_fn(|i| i as u32);
        records.resize(3, record)?;
        assert!(records.to_vec()? == [record; 3]);
        Ok(())
    });
}
