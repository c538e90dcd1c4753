//! Selecting, removing and partitioning against the standard library.

use crate::support::*;
use gpu_layout::{Layout, Result, prelude::*};
use gpu_layout_kernels::*;
use gpu_layout_tests::{
    algorithms::{IdBelow, OddByte, Rising},
    records::{Padded, Particle, Phase},
};
use std::fmt::Debug;

fn check<T: GpuLayout + PartialEq + Debug, L: Layout>(
    device: &Device,
    host: &[T],
    choice: impl Choice<T> + Copy,
    test: impl Fn(usize) -> bool,
) -> Result<()> {
    let part = |wanted| Vec::from_iter((0..host.len()).filter(|&i| test(i) == wanted).map(|i| host[i]));
    let (chosen, rest, len) = (part(true), part(false), host.len());
    let mut records: GpuVec<T, L> = GpuVec::from_slice(device, host)?;
    assert!(select(&records, choice)?.to_vec()? == chosen, "{len} records");

    let (mut other, mut count) = (records.try_clone()?, upload(device, [99]));
    select_into(&mut other, &mut count, &records, choice)?;
    assert!(other.slice(..count.get(0)? as usize)?.to_vec()? == chosen, "{len} records");
    other.as_mut_slice().copy_from(&records)?;
    assert_eq!(remove(&mut other, choice)?, chosen.len());
    assert!(other.to_vec()? == rest, "{len} records");
    assert_eq!(partition(&mut records, choice)?, chosen.len());
    assert!(records.to_vec()? == [chosen, rest].concat(), "{len} records");
    Ok(())
}

#[test]
fn flags_choose_records_of_any_type_in_their_order() {
    on_each_device(|device| {
        for (turn, len) in awkward_lengths().chain([33 * 8192 + 7]).enumerate() {
            let share = [0.5, 1.0, 0.02, 0.0, 0.5][turn % 5];
            let host = random_values(len, |random| random.uniform::<f64>() < share);
            let (flags, test) = (upload(device, host.clone()), |i: usize| host[i]);
            let numbers = Vec::from_iter(0..len as u32);
            check::<_, Soa>(device, &numbers, &flags, test)?;
            if len < 9000 {
                let phases =
                    Vec::from_iter(numbers.iter().map(|i| [Phase::Solid, Phase::Gas][*i as usize % 2]));
                check::<_, Aosoa<16>>(device, &phases, flags.as_slice(), test)?;
                check::<_, Aos>(
                    device,
                    &Vec::from_iter(numbers.iter().map(|&i| (f64::from(i), i as u8))),
                    &flags,
                    test,
                )?;
            }
        }
        assert_fails(select(&upload(device, [1, 2]), &upload(device, [true])), "1 flags for 2 records");
        Ok(())
    });
}

#[test]
fn a_predicate_chooses_narrow_and_wide_records() {
    on_each_device(|device| {
        for len in [0, 1, 33, 8191, 8192, 8193, 20_000] {
            let pairs = random_values(len, |random| (random.next_u32() as u8, random.next_u32()));
            check::<_, Soa>(device, &pairs, Rising, |i| Rising.test(&pairs[i]))?;
            let padded = Vec::from_iter(pairs.iter().map(|&(a, b)| Padded { a, b: b.into(), c: 5 }));
            check::<_, Aos>(device, &padded, OddByte, |i| padded[i].a % 2 == 1)?;
            let particles =
                Vec::from_iter(pairs.iter().map(|pair| Particle { id: pair.1, ..Particle::default() }));
            check::<_, Soa>(device, &particles, IdBelow(1 << 30), |i| particles[i].id < 1 << 30)?;
        }
        Ok(())
    });
}

#[test]
fn a_panic_in_a_predicate_is_an_error_that_loses_no_record() {
    on_each_device(|device| {
        let particle =
            |id| Particle { id, mass: if id == 20_000 { -1.0 } else { 1.0 }, ..Particle::default() };
        let mut particles = upload(device, (0..50_000).map(particle));
        assert_fails(remove(&mut particles, IdBelow(70)), "a mass is negative");
        assert_fails(partition(&mut particles, IdBelow(70)), "a mass is negative");
        assert!(particles.to_vec()?.into_iter().eq((0..50_000).map(particle)));
        Ok(())
    });
}
