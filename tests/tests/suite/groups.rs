//! Fields that share one wide column. The tests of vectors, files and headers have such records too.

use crate::support::*;
use gpu_layout::{HostVec, Layout, Result, prelude::*};
use gpu_layout_kernels::{permute, sum};
use gpu_layout_tests::{basics::*, groups::*};

fn balls(len: u32) -> Vec<Ball> {
    let ball = |id: u32| {
        let x = id as f32;
        Ball { pos: [x * x, 1.0, 2.0], vel: [x, -x, 4.0], id, radius: 0.5, mass: 3.0 * x }
    };
    Vec::from_iter((0..len).map(ball))
}

#[test]
fn a_group_is_one_column_in_which_the_most_aligned_fields_come_first() {
    let description = upload(&Device::cpu(), [Couple(1, 2, 3.0_f32)]).describe();
    let places = Vec::from_iter(description.columns.iter().map(|column| (column.offset, column.width)));
    let group = 2 * description.tile_len;
    assert_eq!(places, [(group + 4, 8), (0, 2), (group, 8)]);
    assert_eq!((description.record_bytes, description.padding_bytes), (10, 3));
}

#[test]
fn kernels_and_views_name_the_fields_as_before() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let mut host = balls(300);
        let mut all = GpuVec::<_, L>::from_slice(device, &host)?;
        let (mut reaches, which) = (upload(device, [0.0; 2]), upload(device, [299, 3]));
        reach_of(&mut reaches, &which, &all)?;
        assert_eq!(reaches.to_vec()?, [299.0 * 299.0 + 3.5, 12.5]);

        roll(&mut all, 0.25)?;
        touch_next(all.slice_mut(7..)?)?;
        step_along(&mut all)?;
        number(all.slice_mut(5..)?.fields().id)?;
        all.fields_mut().mass.slice(..9)?.fill(-1.0)?;
        for (i, ball) in host.iter_mut().enumerate() {
            (0..3).for_each(|k| ball.pos[k] += 0.25 * ball.vel[k]);
            ball.radius = if i < 7 {
                0.25
            } else if i < 299 {
                2.0 * i as f32 + 1.25
            } else {
                0.0
            };
            ball.pos[i % 3] += 100.0;
            ball.id -= if i < 5 { 0 } else { 5 };
            ball.mass = if i < 9 { -1.0 } else { ball.mass };
        }
        assert_eq!(all.to_vec()?, host);
        assert_eq!(all.fields().vel.fields()[1].get(17)?, -17.0);
        assert_eq!(sum(all.fields().mass)?, host.iter().map(|ball| ball.mass).sum::<f32>());
        Ok(())
    }
    in_each_layout!(check);
}

#[test]
fn moving_one_field_of_a_group_leaves_the_others() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let (old, new) = (Bundle::many(1, 70), Bundle::many(2, 70));
        let chosen = select!(Bundle { wide, padded.c, nested.2, couples[1].0, alone[2], maybe });
        let mut expected = old.clone();
        expected.iter_mut().zip(&new).for_each(|(record, new)| chosen.set(record, chosen.get(new)));
        let (mut uploaded, source) =
            (GpuVec::<_, L>::from_slice(device, &old)?, GpuVec::<_, L>::from_slice(device, &new)?);
        let (mut copied, mut assigned, mut downloaded) =
            (uploaded.to_layout::<Soa>()?, uploaded.try_clone()?, old);
        uploaded.as_mut_slice().upload_fields(&new, chosen)?;
        copied.as_mut_slice().copy_fields_from(&source, chosen)?;
        source.as_slice().download_fields(&mut downloaded, chosen)?;
        let (mut to, from) = (assigned.as_mut_slice().select(chosen), source.as_slice().select(chosen));
        assign(to.0, from.0)?;
        to.1.copy_from(from.1)?;
        to.2.copy_from(from.2)?;
        to.3.copy_from(from.3)?;
        to.4.upload(&from.4.to_vec()?)?;
        to.5.copy_from(from.5)?;
        for found in [uploaded.to_vec()?, copied.to_vec()?, downloaded, assigned.to_vec()?] {
            assert_same_bits(&found, &expected);
        }
        Ok(())
    }
    in_each_layout!(check);
}

#[test]
fn atomic_additions_stay_within_their_fields() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let mut bins = GpuVec::<_, L>::filled(device, 2, Tally::default())?;
        tally(&upload(device, balls(100)), &mut bins)?;
        let expected =
            [Tally { flow: [4950.0, -4950.0, 400.0], count: 100 }, Tally { flow: [0.0; 3], count: 4950 }];
        assert_eq!(bins.to_vec()?, expected);
        Ok(())
    }
    in_each_layout!(check);
}

#[test]
fn groups_are_permuted_and_grow_on_the_host() {
    let mut host = Bundle::many(5, 1000);
    let mut grown = HostVec::new();
    host.iter().for_each(|&record| grown.push(record));
    host.reverse();
    on_each_device(|device| {
        let mut records = upload(device, grown.view());
        permute(&mut records, &upload(device, (0..1000).rev()))?;
        records.to_vec().map(|found| assert_same_bits(&found, &host))
    });
}

#[test]
fn an_address_in_a_group_belongs_to_one_field() {
    let host = HostVec::from_iter(balls(9));
    let (view, columns) = (host.view(), host.describe().columns);
    for (number, column) in columns.iter().enumerate() {
        let last_byte = view.base_ptr().wrapping_add(column.offset + 8 * column.width + 3);
        assert_eq!(view.locate(last_byte), Some((number, 8)), "{column:?}");
    }
    assert!(view.fields().radius.as_slice().is_none() && view.fields().id.as_slice().is_some());
}

#[test]
fn a_cast_needs_the_same_places() {
    #[derive(Clone, Copy, GpuLayout)]
    #[gpu_layout(group(0, 1))]
    struct Joined(f32, f32);
    let joined = upload(&Device::cpu(), [Joined(1.0, 2.0), Joined(3.0, 4.0)]);
    assert!(joined.as_slice().cast::<[f32; 2]>().is_none());
    assert_eq!(joined.as_slice().cast::<Whole<[f32; 2]>>().unwrap().get(1), Ok(Whole([3.0, 4.0])));
}
