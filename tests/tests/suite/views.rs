//! Views in kernels and on the host.

use crate::support::*;
use gpu_layout::{Layout, Prefix, Result, memory::Pinned, prelude::*};
use gpu_layout_tests::{basics, records::*, views::*};

const FOUR: [Padded; 4] = [
    Padded { a: 1, b: 10.0, c: 100 },
    Padded { a: 2, b: 20.0, c: 200 },
    Padded { a: 3, b: 30.0, c: 300 },
    Padded { a: 4, b: 40.0, c: 400 },
];

fn pinned<L: Layout>(device: &Device, records: &[Padded]) -> Result<GpuVec<Padded, L>> {
    let mut vector = GpuVec::new_in(device, Pinned)?;
    vector.extend_from_slice(records).map(|()| vector)
}

#[test]
fn a_view_reads_the_same_in_a_kernel_and_on_the_host() {
    fn check<L: Layout>(device: &Device, located: u64) -> Result<()> {
        let (records, mut out) = (pinned::<L>(device, &FOUR)?, upload(device, [[0; 9]]));
        let expected = [4, records.capacity() as u64, 400, 1, 50, 4321, 200, located, 0];
        survey_in_kernel(&mut out, &records)?;
        assert_eq!((out.get(0)?, survey(records.as_slice().host_view()?)), (expected, expected));
        Ok(())
    }
    on_each_device(|device| {
        check::<Soa>(device, 22).and(check::<Aos>(device, 99)).and(check::<Aosoa<16>>(device, 99))
    });
}

#[test]
fn a_view_writes_the_same_in_a_kernel_and_on_the_host() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let (blank, other) = (Padded { a: 9, b: 0.5, c: 9 }, Wide { id: 77, ..Wide::default() });
        let expected =
            [FOUR[2], Padded { b: 0.5, ..FOUR[0] }, Padded { c: 77, ..blank }, Padded { b: -0.5, ..blank }];
        let (mut by_kernel, mut by_host) =
            (pinned::<L>(device, &[blank; 4])?, pinned::<L>(device, &[blank; 4])?);
        rewrite_in_kernel(&upload(device, [0]), &mut by_kernel, &upload(device, FOUR), other)?;
        rewrite(by_host.as_mut_slice().host_view_mut()?, View::from(&FOUR), other);
        assert_eq!([by_kernel.to_vec()?, by_host.to_vec()?], [expected; 2]);
        Ok(())
    }
    on_each_device(|device| check::<Soa>(device).and(check::<Aos>(device)).and(check::<Aosoa<2>>(device)));
}

#[test]
fn the_host_cannot_view_a_gpus_own_memory() {
    on_each_device(|device| {
        let records = upload(device, FOUR);
        let view = records.as_slice().host_view();
        if device.is_gpu() {
            assert_fails(view, "the host cannot reach")
        } else {
            assert!(format!("{:?}", view?).starts_with("View of 4 [Padded"))
        }
        Ok(())
    });
}

#[test]
fn an_address_is_traced_to_its_column_and_record() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let records = pinned::<L>(device, &Padded::many(0, 40))?;
        let (view, description) = (records.slice(3..37)?.host_view()?, records.describe());
        let (lanes, tile_bytes) = (description.tile_len, description.tile_len * description.record_bytes);
        for (number, column) in description.columns.iter().enumerate() {
            for i in 0..40 {
                let last_byte = i / lanes * tile_bytes + column.offset + (i % lanes + 1) * column.width - 1;
                assert_eq!(
                    view.locate(view.base_ptr().wrapping_add(last_byte)),
                    (3..37).contains(&i).then(|| (number, i - 3))
                );
            }
        }
        assert_eq!(view.locate(std::ptr::null()), None);
        Ok(())
    }
    on_each_device(|device| check::<Soa>(device).and(check::<Aos>(device)).and(check::<Aosoa<16>>(device)));
}

#[test]
fn a_launch_shape_covers_the_records() {
    let values = upload(&Device::cpu(), [0_u8; 1000]);
    let shapes = [
        values.as_slice().launch_shape(None),
        values.slice(..129).unwrap().launch_shape(std::num::NonZero::new(128)),
    ];
    assert_eq!(shapes.map(|shape| (shape.blocks, shape.threads)), [(4, 256), (2, 128)]);
}

#[test]
fn one_field_is_written_while_another_is_gathered() {
    on_each_device(|device| {
        let mut particles = upload(
            device,
            [0.0, 1.0, 5.0].map(|x| Particle { pos: [x, 0.0, 2.0 * x], ..Particle::default() }),
        );
        let ParticleFields { force, pos, .. } = particles.fields_mut();
        pull_towards_next(force, pos)?;
        assert_eq!(
            particles.fields().force.to_vec()?,
            [[1.0, 0.0, 2.0], [4.0, 0.0, 8.0], [-5.0, 0.0, -10.0]]
        );
        Ok(())
    });
}

#[test]
fn wide_columns_are_gathered_whole() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let (host, which) = (Wide::many(3, 50), upload(device, (0..50).rev()));
        let (table, mut out) =
            (GpuVec::<_, L>::from_slice(device, &host)?, upload(device, Wide::many(4, 50)));
        gather(&mut out, &which, &table)?;
        gather(out.fields_mut().pos, &upload(device, [7; 50]), table.fields().pos)?;
        assert_same_bits(
            &out.to_vec()?,
            &Vec::from_iter(host.iter().rev().map(|&wide| Wide { pos: host[7].pos, ..wide })),
        );
        Ok(())
    }
    on_each_device(|device| check::<Soa>(device).and(check::<Aos>(device)).and(check::<Aosoa<32>>(device)));
}

#[test]
fn a_length_on_the_device_limits_launches_views_and_sums() {
    on_each_device(|device| {
        let (mut len, mut values) = (upload(device, [0_u64]), upload(device, [99_u32; 1000]));
        view_length(&mut len, values.slice(..300)?)?;
        basics::number(Prefix::new(&mut values, &len)?)?;
        assert_eq!(values.slice(299..301)?.to_vec()?, [299, 99]);

        let mut seen = upload(device, [0]);
        view_length(&mut seen, Prefix::new(&values, &len)?)?;
        assert_eq!(seen.get(0)?, 300);
        view_length(&mut seen, Prefix::new(values.slice(..5)?, &len)?)?;
        assert_eq!(seen.get(0)?, 5);

        let reals = upload(device, (1..600_000).map(|i| 1.0 / i as f32));
        let (mut sum, mut least, mut most, mut count) =
            (Total::new(device)?, Total::new(device)?, Total::new(device)?, Total::new(device)?);
        basics::totals::<f32>(reals.slice(..300)?, &mut sum, &mut least, &mut most, &mut count)?;
        let expected = sum.get()?;
        basics::totals::<f32>(Prefix::new(&reals, &len)?, &mut sum, &mut least, &mut most, &mut count)?;
        assert_eq!((sum.get()?, count.get()?), (expected, 300));
        assert_fails(Prefix::new(&values, len.slice(1..)?), "one number");
        Ok(())
    });
}

#[test]
fn atomics_lose_no_update() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let empty = Tally {
            count: 0,
            lowest: 0,
            highest: i64::MIN,
            bits: 0,
            weight: 0.0,
            peak: -1e9,
            claims: 0,
            owner: 0,
        };
        let mut bins = GpuVec::<_, L>::filled(device, 3, empty)?;
        tally(&upload(device, -30_000..30_000), &mut bins)?;
        let expected = [0, 1, 2].map(|bin: i32| {
            let (lowest, highest) = (bin - 30_000, 29_997 + bin);
            Tally {
                count: 20_000,
                lowest,
                highest: highest.into(),
                bits: (1 << 61) - 1,
                weight: 1e4,
                peak: highest.into(),
                claims: 1,
                owner: 1,
            }
        });
        assert_eq!(bins.to_vec()?, expected);
        Ok(())
    }
    on_each_device(|device| check::<Soa>(device).and(check::<Aos>(device)));
}

#[test]
fn atomic_extremes_of_floats_are_those_of_min_and_max() {
    let sizes = [0.0, 1e-45, 1.0, 1.5, f32::MAX, f32::INFINITY, f32::NAN];
    let edges = Vec::from_iter(sizes.into_iter().flat_map(|size| [size, -size]));
    let pairs = Vec::from_iter(edges.iter().flat_map(|&old| edges.iter().map(move |&new| (old, new))));
    // Either zero may be kept, and NaN is not equal to itself.
    let number = |value: f64| Some(value).filter(|value| !value.is_nan());
    let numbers = |e: Extremes| [e.least.into(), e.most.into(), e.least_wide, e.most_wide].map(number);
    on_each_device(|device| {
        let mut kept = upload(device, pairs.iter().map(|pair| Extremes::of(pair.0)));
        let mut values = upload(device, pairs.iter().map(|pair| Extremes::of(pair.1)));
        offer(&mut values, &mut kept)?;
        for ((&(old, new), kept), before) in pairs.iter().zip(kept.to_vec()?).zip(values.to_vec()?) {
            let [least, most] = [old.min(new), old.max(new)].map(|value| number(value.into()));
            assert_eq!(numbers(kept), [least, most, least, most], "{old} and {new}");
            assert_eq!(numbers(before), [number(old.into()); 4], "{old} and {new}");
        }
        Ok(())
    });
}

#[test]
fn each_invocation_owns_a_column_of_an_array() {
    on_each_device(|device| {
        let (mut table, mut sums) = (GpuArray2::filled(device, [3, 4], 0)?, upload(device, [0; 3]));
        powers(&upload(device, [2, 3, 10]), &mut table)?;
        column_sums(&mut sums, &table)?;
        assert_eq!(
            (table.as_slice().row(3)?.to_vec()?, sums.to_vec()?),
            (vec![8, 27, 1000], vec![15, 40, 1111])
        );
        assert_fails(powers(sums.slice(1..)?, &mut table), "`base` has 2 records, but `out` has 3");
        Ok(())
    });
}

#[test]
fn views_and_containers_print_their_size_and_a_view_can_be_pointed_elsewhere() {
    let (three, five) = ([1_u8; 3], [2; 5]);
    let mut view = View::from(&three);
    assert!(format!("{view:?}").contains('3'));
    view = View::from(&five);
    assert_eq!((view.len(), view.last()), (5, Some(2)));
    assert!(format!("{:?}", upload(&Device::cpu(), five)).starts_with("GpuVec of 5 records of u8 on CPU"));
}

#[test]
fn a_view_knows_its_storage_and_can_be_pointed_elsewhere_in_a_kernel_and_on_the_host() {
    fn check<L: Layout>(device: &Device, has_plain_columns: bool) -> Result<()> {
        let counted = std::sync::Arc::new(gpu_layout::memory::Statistics::new(Pinned));
        let mut records = GpuVec::<Padded, L>::new_in(device, counted.clone())?;
        records.extend_from_slice(&FOUR)?;
        let (block, mut out) = (counted.live_blocks()[0].0, upload(device, [[0; 6]]));
        edges_in_kernel(&mut out, &records, records.slice(..2)?)?;
        let (view, columns) = (records.as_slice().host_view()?, records.describe().columns);
        let starts_with_a = columns[0].offset == 0;
        let expected = [block.addr() as u64, starts_with_a.into(), 1, 1, 2, 200];
        assert_eq!((out.get(0)?, edges(view, view.slice(..2))), (expected, expected));
        assert_eq!(records.as_slice().locate(block.offset(columns[2].offset)), Some((2, 0)));
        let column = records.fields().b.as_device_ptr().map(|column| column.addr());
        assert_eq!(column, has_plain_columns.then(|| block.addr() + columns[1].offset));
        Ok(())
    }
    on_each_device(|device| {
        check::<Soa>(device, true).and(check::<Aos>(device, false)).and(check::<Aosoa<16>>(device, false))
    });
}

#[test]
fn bits_are_cleared_and_flipped_atomically() {
    on_each_device(|device| {
        let mut words = upload(device, [0xff, 0xf0]);
        clear_and_flip(&upload(device, [0x11, 0x03, 0x40]), &mut words)?;
        assert_eq!(words.to_vec()?, [0xac, 0xa2]);
        Ok(())
    });
}
