//! Drives a `Jagged` and a `Vec<Vec<T>>` through the same random operations.

use crate::support::*;
use gpu_layout::{Layout, Recording, Result, prelude::*, random::Random};
use gpu_layout_kernels::{IndexMap, Jagged, Ranks};
use gpu_layout_tests::{enums::Matter, jagged::*, records::Padded};
use proptest::prelude::*;

#[derive(Clone, Copy, Debug)]
enum Operation {
    FromLists,
    FromCounts,
    FromKeys,
    Resize,
    Sort,
    Remove,
    Migrate,
    Reverse,
    CopyNext,
}

const OPERATIONS: [Operation; 9] = {
    use Operation::*;
    [FromLists, FromCounts, FromKeys, Resize, Sort, Remove, Migrate, Reverse, CopyNext]
};

fn apply<T: Sample, L: Layout>(
    jagged: &mut Jagged<T, L>,
    model: &mut Vec<Vec<T>>,
    (operation, len, seed): (Operation, usize, u64),
) -> Result<()> {
    let device = &jagged.device().clone();
    let numbers = |len: usize, below: usize| {
        Vec::from_iter((0..len as u64).map(|i| Random::new(seed, i, 1).next_u32() % below as u32))
    };
    // Most lists are short or empty, and a few are long.
    let counts = Vec::from_iter(numbers(len, 40).into_iter().map(|n| if n == 0 { 70 } else { n % 4 }));
    match operation {
        Operation::FromLists => {
            *model = (seed..).zip(counts).map(|(seed, count)| T::many(seed, count as usize)).collect();
            *jagged = Jagged::from_lists(device, &*model)?;
        }
        Operation::FromCounts => {
            let item = T::many(seed, 1)[0];
            *model = counts.iter().map(|&count| vec![item; count as usize]).collect();
            *jagged = Jagged::from_counts(&upload(device, counts), item)?;
        }
        Operation::FromKeys => {
            let pairs = Vec::from_iter(numbers(2 * len, len).into_iter().zip(T::many(seed, 2 * len)));
            *model = vec![Vec::new(); len];
            pairs.iter().for_each(|&(key, item)| model[key as usize].push(item));
            let pairs = GpuVec::<_, L>::from_slice(device, &pairs)?;
            *jagged = Jagged::from_keys(len, pairs.fields().0, pairs.fields().1)?;
        }
        Operation::Resize => jagged.resize(len).map(|()| model.resize(len, Vec::new()))?,
        Operation::Sort => {
            let mut keyed = Vec::from_iter(numbers(model.len(), 9).into_iter().zip(model.drain(..)));
            IndexMap::sorting(&upload(device, keyed.iter().map(|pair| pair.0)))?.apply(jagged)?;
            keyed.sort_by_key(|pair| pair.0);
            model.extend(keyed.into_iter().map(|pair| pair.1));
        }
        Operation::Remove => {
            let mut flags = numbers(model.len(), 3).into_iter().map(|n| n == 0);
            let on_device = upload(device, flags.clone());
            IndexMap::removing(&on_device, &on_device)?.apply(jagged)?;
            model.retain(|_| flags.next() == Some(false));
        }
        Operation::Migrate => Ranks::alone().migrate_all(jagged, &upload(device, vec![0; model.len()]))?,
        Operation::Reverse => {
            reverse_lists::<T>(jagged).map(|()| model.iter_mut().for_each(|list| list.reverse()))?
        }
        Operation::CopyNext => {
            let (source, old) = (jagged.try_clone()?, model.clone());
            copy_next_list::<T>(jagged, &source)?;
            for (list, next) in model.iter_mut().zip(old.iter().cycle().skip(1)) {
                list.iter_mut().zip(next).for_each(|(item, new)| *item = *new);
            }
        }
    }
    Ok(())
}

fn compare<T: Sample, L: Layout>(jagged: &Jagged<T, L>, model: &[Vec<T>]) -> Result<()> {
    assert_eq!(jagged.counts()?.to_vec()?, Vec::from_iter(model.iter().map(|list| list.len() as u32)));
    let owners = (0..).zip(model).flat_map(|(owner, list)| list.iter().map(move |_| owner));
    assert_eq!(jagged.owners()?.to_vec()?, Vec::from_iter(owners));
    jagged.to_vecs()?.iter().zip(model).for_each(|(found, expected)| assert_same_bits(found, expected));
    assert_fails(jagged.get(model.len()), "out of range");
    model
        .last()
        .map_or(Ok(()), |last| jagged.get(model.len() - 1).map(|found| assert_same_bits(&found, last)))
}

fn check<T: Sample, L: Layout>() {
    let operations =
        prop::collection::vec((prop::sample::select(&OPERATIONS[..]), 0..60_usize, 0..1000_u64), 0..12);
    for_random_cases::<L, _>(operations, |device, operations| {
        let (mut jagged, mut model) = (Jagged::<T, L>::new(device)?, Vec::new());
        for operation in operations {
            apply(&mut jagged, &mut model, operation)?;
            compare(&jagged, &model)?;
        }
        Ok(())
    });
}

fn check_each_layout<T: Sample>() {
    [check::<T, Soa>, check::<T, Aos>, check::<T, Aosoa<4>>, check::<T, Aosoa<32>>]
        .into_iter()
        .for_each(|check| check());
}

#[test]
fn lists_of_structs_behave_as_in_a_vec_of_vecs() {
    check_each_layout::<Padded>();
}

#[test]
fn lists_of_enums_behave_as_in_a_vec_of_vecs() {
    check_each_layout::<Matter>();
}

#[test]
fn a_kernel_cannot_reach_the_next_list_through_its_own() {
    on_each_device(|device| {
        let mut jagged: Jagged<u32> = Jagged::from_lists(device, [[1], [2]])?;
        write_past_the_end(&mut jagged)?;
        assert_fails(device.synchronize(), "index out of bounds");
        assert_eq!(jagged.to_vecs()?, [[1], [2]]);
        Ok(())
    });
}

#[test]
fn bad_keys_and_counts_are_refused() {
    on_each_device(|device| {
        let numbers = upload(device, [0, 3]);
        assert_fails(Jagged::<u32>::from_keys(3, &numbers, &numbers), "a key is not the index of a list");
        assert_fails(
            Jagged::<u32>::from_parts(&numbers, numbers.clone()),
            "3 places in the lists for 2 records",
        );
        assert_fails(
            Jagged::<u8>::from_counts(&upload(device, [1 << 31; 3]), 0),
            "jagged data of 4294967295 items or more",
        );
        assert_fails(Jagged::<u8>::new(device)?.resize(usize::MAX), "lists or more");
        let mut jagged = Jagged::<u32>::from_counts(&numbers, 0)?;
        assert_fails(jagged.split_mut().0.lists(&numbers), "3 places in the lists for 2 records");
        Ok(())
    });
}

#[test]
fn a_kernel_over_lists_is_replayed() {
    on_each_device(|device| {
        let list = Padded::many(1, 3);
        let mut jagged: Jagged<Padded> = Jagged::from_lists(device, [&list])?;
        Recording::new(device, || reverse_lists::<Padded>(&mut jagged))?.replay(&mut jagged)?;
        assert_same_bits(&jagged.get(0)?, &list);
        Ok(())
    });
}
