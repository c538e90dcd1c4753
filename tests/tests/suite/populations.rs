//! Adding and removing records from inside kernels.

use crate::support::*;
use gpu_layout::{Error, Layout, Result, prelude::*};
use gpu_layout_kernels::Population;
use gpu_layout_tests::algorithms::{emit, split, total_size};

type Size = (u32, f64);

fn step<L: Layout>(sizes: &mut Population<Size, L>) -> Result<()> {
    sizes.update(|live, gone, born| split(live, gone, born))
}

/// The survivors of a step, and its births.
fn model(sizes: &[Size]) -> (Vec<Size>, Vec<Size>) {
    let next = |&(size, age): &Size| (if size % 2 == 0 { size / 2 } else { size - 1 }, age);
    let born = sizes.iter().filter(|size| size.0 % 2 == 0).map(|&(size, age)| (size / 2, age + 1.0));
    (sizes.iter().filter(|size| size.0 != 1).map(next).collect(), born.collect())
}

fn sorted(mut sizes: Vec<Size>) -> Vec<Size> {
    sizes.sort_by(|a, b| a.partial_cmp(b).unwrap());
    sizes
}

fn live_and_die<L: Layout>(device: &Device) -> Result<()> {
    let mut expected = random_values(3000, |random| (1 + random.next_u32() % 40, 0.0));
    let mut sizes = Population::<_, L>::new(GpuVec::from_slice(device, &expected)?, 60_000)?;
    let mut total = Total::new(device)?;
    while !expected.is_empty() {
        for _ in 0..2 {
            step(&mut sizes)?;
            let (survivors, born) = model(&expected);
            expected = [survivors, born].concat();
        }
        total_size(sizes.live(), &mut total)?;
        assert_eq!(total.get()?, expected.iter().map(|size| size.0).sum::<u32>());
        assert!(sorted(sizes.to_vec()?) == sorted(expected.clone()));
    }
    assert!(sizes.is_empty()?);
    Ok(())
}

#[test]
fn records_are_born_and_die_as_in_a_model() {
    on_each_device(|device| live_and_die::<Soa>(device).and_then(|()| live_and_die::<Aosoa<32>>(device)));
}

#[test]
fn running_out_of_room_reports_the_capacity_needed_and_keeps_what_was_there() {
    on_each_device(|device| {
        let start = Vec::from_iter((1..=1000).map(|size| (size, 0.0)));
        let (mut sizes, (survivors, born)) =
            (Population::new(upload(device, start.clone()), 1100)?, model(&start));
        step(&mut sizes)?;
        assert_eq!(sizes.len(), Err(Error::Full { needed: 1500, capacity: 1100 }));
        let kept = sizes.to_vec()?;
        assert_eq!((kept.len(), &kept[..999]), (1099, &survivors[..]));
        assert!(kept[999..].iter().all(|size| born.contains(size)));

        let (new, mut fitted) = (upload(device, [7; 5]), upload(device, [false; 5]));
        emit(&new, &mut fitted, sizes.append())?;
        assert_eq!(fitted.to_vec()?.iter().filter(|&&fitted| fitted).count(), 1);
        assert_eq!(sizes.len(), Err(Error::Full { needed: 1104, capacity: 1100 }));
        emit(&new, &mut fitted, sizes.append())?;
        sizes.grow_to(2000)?;
        emit(&new, &mut fitted, sizes.append())?;
        assert!(sizes.to_vec()? == [kept, vec![(7, 0.0); 6]].concat());
        Ok(())
    });
}

#[test]
fn a_panic_in_an_update_removes_nothing() {
    on_each_device(|device| {
        let mut sizes = Population::new(upload(device, [(1, 1.0), (0, 2.0), (3, 3.0)]), 8)?;
        step(&mut sizes)?;
        assert_fails(sizes.len(), "nothing cannot split");
        assert_eq!(Vec::from_iter(sizes.to_vec()?.iter().map(|size| size.1)), [1.0, 2.0, 3.0]);
        Ok(())
    });
}

#[test]
fn a_kernel_changes_the_living_alone() {
    on_each_device(|device| {
        // The places beyond them hold zeros, on which the kernel would panic.
        let mut values = Population::new(upload(device, [1.0, 2.0]), 100)?;
        gpu_layout_tests::basics::expect_positive(values.live_mut())?;
        assert_eq!(values.to_vec()?, [2.0, 3.0]);
        Ok(())
    });
}
