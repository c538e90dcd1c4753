//! References to records, records with large arrays, and atomic sums of whole records.

use crate::support::*;
use gpu_layout::{Layout, Result, prelude::*};
use gpu_layout_tests::references::*;
use std::{array, fmt::Debug};

fn mixtures() -> Vec<Mixture> {
    random_values(70, |random| Mixture {
        species: random.next_u32() % 98,
        fractions: array::from_fn(|_| random.uniform()),
        history: [[random.next_u32() as u16; 2]; 3],
        corner: [random.next_u32() as u8; 3],
    })
}

/// It leaves out the first few records, so that the range starts inside a tile.
fn check_reactions<L: Layout>(device: &Device, first: usize) -> Result<()> {
    let mut expected = mixtures();
    let mut found = GpuVec::<_, L>::from_slice(device, &expected)?;
    react_by_reference(found.slice_mut(first..)?)?;
    next_species(found.slice_mut(first..)?)?;
    react_by_copy(found.slice_mut(first..)?)?;
    for mixture in &mut expected[first..] {
        react(mixture);
        mixture.species += 1;
        mixture.fractions[mixture.species as usize] += 1.0;
    }
    assert_eq!(found.to_vec()?, expected);

    let mut shares = upload(device, [[0.0; 2]; 70]);
    share_in_first(&mut shares, &found, &found)?;
    let share = |mixture: &Mixture| [expected[0].fractions[mixture.species as usize]; 2];
    assert_eq!(shares.to_vec()?, Vec::from_iter(expected.iter().map(share)));
    Ok(())
}

#[test]
fn a_reference_does_what_a_copy_does_in_each_layout() {
    on_each_device(|device| {
        [0, 3, 16].into_iter().try_for_each(|first| {
            check_reactions::<Soa>(device, first)?;
            check_reactions::<Aos>(device, first)?;
            check_reactions::<Aosoa<16>>(device, first)?;
            check_reactions::<Aosoa<32>>(device, first)
        })
    });
}

#[test]
fn an_element_past_the_end_of_an_array_is_a_panic() {
    on_each_device(|device| {
        let mut records = upload(device, [Mixture { species: 100, ..mixtures()[0] }]);
        share_in_first(&mut upload(device, [[0.0; 2]]), &records, &records)?;
        assert_fails(device.synchronize(), "src/references.rs");
        react_by_reference(&mut records)?;
        assert_fails(device.synchronize(), "out of bounds");
        Ok(())
    });
}

/// `multiple` gives a record whose numbers are all proportional to its argument, and add up exactly.
fn check_sums<T: GpuLayout + PartialEq + Debug, L: Layout>(multiple: fn(f32) -> T) {
    on_each_device(|device| {
        let mut bins = GpuVec::<_, L>::filled(device, 3, multiple(1.0))?;
        add_to_bins(&upload(device, (0..3000).map(|i| multiple((i % 3) as f32))), &mut bins)?;
        assert_eq!(bins.to_vec()?, [1.0, 1001.0, 2001.0].map(multiple));
        Ok(())
    });
}

#[test]
fn whole_records_are_added_atomically_in_each_layout() {
    fn floats<const N: usize>(n: f32) -> [f32; N] {
        array::from_fn(|k| n * (k + 1) as f32)
    }
    fn check<L: Layout>() {
        check_sums::<_, L>(|n| Moments { count: -n as i32, momentum: floats(n), energy: n.into() });
        check_sums::<_, L>(floats::<4>);
        check_sums::<_, L>(|n| Whole(floats::<2>(n)));
        check_sums::<_, L>(|n| Whole(floats::<9>(n)));
    }
    check::<Soa>();
    check::<Aos>();
    check::<Aosoa<16>>();
}

#[test]
fn a_wide_column_is_added_atomically_in_shared_memory_too() {
    on_each_device(|device| {
        let mut sums = upload(device, [Whole([0.0; 4]); 64]);
        add_in_tile(gpu_layout::team::Teams::covering(64, 64), &mut sums)?;
        assert_eq!(sums.to_vec()?, [Whole([64.0, 128.0, 192.0, 256.0]); 64]);
        Ok(())
    });
}
