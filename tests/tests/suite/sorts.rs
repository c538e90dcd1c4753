//! Sorts against the standard library's stable one.

use crate::support::*;
use gpu_layout::{
    Layout, Result,
    memory::{Statistics, StreamOrdered},
    prelude::*,
    random::Random,
};
use gpu_layout_kernels::*;
use gpu_layout_tests::records::{Padded, Unit, Wide, Zoo};
use std::{cmp::Ordering, sync::Arc};

fn check_keys<K: Key>(
    device: &Device,
    len: usize,
    make: fn(&mut Random) -> K,
    compare: fn(&K, &K) -> Ordering,
) -> Result<()> {
    let host = random_values(len, make);
    let mut order = Vec::from_iter(0..len as u32);
    order.sort_by(|&a, &b| compare(&host[a as usize], &host[b as usize]));
    let is_sorted =
        |found: Vec<K>| found.iter().zip(&order).all(|(key, &i)| compare(key, &host[i as usize]).is_eq());

    let (mut keys, what) = (upload(device, host.clone()), format!("{len} of {}", std::any::type_name::<K>()));
    assert!(argsort(&keys)?.to_vec()? == order, "{what}");
    sort(&mut keys)?;
    assert!(is_sorted(keys.to_vec()?), "{what}");
    let mut pairs: GpuVec<_, Aos> =
        GpuVec::from_slice(device, &Vec::from_iter(host.iter().copied().zip(0_u32..)))?;
    let (keys, values) = pairs.fields_mut();
    sort_pairs(keys, values)?;
    assert!(is_sorted(pairs.fields().0.to_vec()?) && pairs.fields().1.to_vec()? == order, "{what}");
    Ok(())
}

#[test]
fn every_length_sorts_stably() {
    on_each_device(|device| {
        for len in awkward_lengths().chain([300_001]) {
            check_keys(device, len, |random| random.next_u32() & 0xf3ff_00f7, u32::cmp)?;
            check_keys(device, len, double, f64::total_cmp)?;
        }
        Ok(())
    });
}

#[test]
fn every_type_of_key_sorts_stably() {
    on_each_device(|device| {
        let len = 70_001;
        check_keys(device, len, |_| u32::MAX, u32::cmp)?;
        check_keys(device, len, single, f32::total_cmp)?;
        check_keys(device, len, |random| random.next_u32() as u8, u8::cmp)?;
        check_keys(device, len, |random| random.next_u32() as i8, i8::cmp)?;
        check_keys(device, len, |random| random.next_u32() as u16, u16::cmp)?;
        check_keys(device, len, |random| random.next_u32() as i16, i16::cmp)?;
        check_keys(device, len, |random| random.next_u32() as i32 >> 20, i32::cmp)?;
        check_keys(device, len, |random| random.next_u64() as i64, i64::cmp)?;
        check_keys(device, len, |random| random.next_u64() as usize, usize::cmp)
    });
}

fn check_records<L: Layout>(device: &Device) -> Result<()> {
    let mut host = Wide::many(1, 6000);
    let mut records: GpuVec<_, L> = GpuVec::from_slice(device, &host)?;
    sort_by_field(records.slice_mut(7..5990)?, |wide| wide.fields().id)?;
    host[7..5990].sort_by_key(|wide| wide.id);
    assert_same_bits(&records.to_vec()?, &host);

    let mut host =
        Vec::from_iter(Padded::many(2, 700).into_iter().map(|padded| padded.a).zip(Zoo::many(3, 700)));
    let mut records: GpuVec<_, L> = GpuVec::from_slice(device, &host)?;
    let (keys, animals) = records.fields_mut();
    sort_pairs(keys, animals)?;
    host.sort_by_key(|pair| pair.0);
    assert_same_bits(&records.fields().1.to_vec()?, &Vec::from_iter(host.iter().map(|pair| pair.1)));
    Ok(())
}

#[test]
fn whole_records_follow_their_keys_in_every_layout() {
    on_each_device(|device| {
        check_records::<Soa>(device)?;
        check_records::<Aos>(device)?;
        check_records::<Aosoa<32>>(device)?;
        assert_fails(
            sort_pairs(&mut upload(device, [1_u8]), &mut upload(device, [1_u8; 2])),
            "1 keys for 2 records",
        );
        Ok(())
    });
}

#[test]
fn scratch_comes_from_the_allocator_of_the_records_and_goes_back() {
    on_each_device(|device| {
        let memory = Arc::new(Statistics::new(StreamOrdered));
        let mut records: GpuVec<Padded> = GpuVec::new_in(device, memory.clone())?;
        records.extend(Padded::many(4, 10_000))?;
        let before = memory.usage();
        sort_by_field(&mut records, |padded| padded.fields().b)?;
        assert!(memory.usage().peak_bytes > 2 * before.bytes && memory.usage().bytes == before.bytes);
        Ok(())
    });
}

#[test]
fn more_records_than_indices_can_name_are_refused_with_the_limit() {
    on_each_device(|device| {
        let mut nothings: GpuVec<Unit> = GpuVec::filled(device, MAX_LEN + 1, Unit)?;
        let (one, index) = (upload(device, [Unit]), upload(device, [0]));
        assert_fails(scatter(&mut nothings, &one, &index), "limit of 4294967295");
        assert_fails(gather(&mut one.try_clone()?, &nothings, &index), "limit of 4294967295");
        Ok(())
    });
}
