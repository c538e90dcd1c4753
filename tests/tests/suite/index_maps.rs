//! Several containers that are sorted, permuted and filtered together.

use crate::support::*;
use gpu_layout::prelude::*;
use gpu_layout_kernels::{IndexMap, Jagged, remove_with_map};
use gpu_layout_tests::{algorithms::OddByte, basics::expect_positive, records::*};

#[test]
fn containers_of_any_type_and_layout_follow_one_map() {
    on_each_device(|device| {
        let mut model = Vec::from_iter(Padded::many(1, 500).into_iter().zip(Zoo::many(2, 500)).zip(0_u32..));
        let mut padded = upload(device, model.iter().map(|row| row.0.0));
        let (mut zoo, mut ids) = (
            upload(device, model.iter().map(|row| row.0.1)).to_layout::<Aosoa<16>>()?,
            upload(device, 0..500_u32),
        );

        IndexMap::sorting(padded.fields().c)?.apply((&mut padded, (&mut zoo, &mut ids)))?;
        model.sort_by_key(|row| row.0.0.c);
        IndexMap::permuting(&upload(device, (0..500).rev()))?.apply((&mut padded, &mut zoo, &mut ids))?;
        model.reverse();
        IndexMap::selecting(&padded, OddByte)?.apply((&mut padded, &mut zoo, &mut ids))?;
        model.retain(|row| row.0.0.a % 2 == 1);

        let ((first, second), third): ((Vec<_>, Vec<_>), Vec<_>) = model.into_iter().unzip();
        assert_same_bits(&padded.to_vec()?, &first);
        assert_same_bits(&zoo.to_vec()?, &second);
        assert_eq!(ids.to_vec()?, third);
        Ok(())
    });
}

#[test]
fn a_removal_says_where_each_record_went() {
    on_each_device(|device| {
        let mut letters = upload(device, "abcd".chars());
        let map = remove_with_map(&mut letters, &upload(device, [true, false, true, false]))?;
        assert_eq!((letters.to_vec()?, map.sources().to_vec()?), (vec!['b', 'd'], vec![1, 3]));
        assert_eq!(map.destinations()?.to_vec()?, [None, Some(0), None, Some(1)]);
        let map = remove_with_map(&mut letters, &upload(device, [true; 2]))?;
        assert_eq!((letters.len(), map.destinations()?.to_vec()?), (0, vec![None; 2]));
        Ok(())
    });
}

#[test]
fn after_an_error_no_container_has_moved() {
    on_each_device(|device| {
        assert_fails(IndexMap::permuting(&upload(device, [1, 1])), "an index is repeated");
        let (map, mut pair) = (IndexMap::permuting(&upload(device, [1, 0]))?, upload(device, [1_u8, 2]));
        let mut lists: Jagged<u8> = Jagged::from_lists(device, [vec![], vec![7]])?;
        assert_fails(
            map.apply((&mut pair, &mut upload(device, [0_u8; 3]))),
            "2 indices in the map for 3 records",
        );
        for lists_first in [false, true] {
            expect_positive(&mut upload(device, [-1.0]))?;
            let outcome = if lists_first {
                map.apply((&mut lists, &mut pair))
            } else {
                map.apply((&mut pair, &mut lists))
            };
            assert_fails(outcome, "must be positive");
        }
        assert_eq!((pair.to_vec()?, lists.to_vecs()?), (vec![1, 2], vec![vec![], vec![7]]));
        Ok(())
    });
}
