//! Contact lists against a test of all pairs, and skins.

use crate::support::*;
use gpu_layout::{Result, prelude::*, random::Random};
use gpu_layout_kernels::{ContactList, Domain, Skin, Spheres};
use gpu_layout_tests::{
    contacts::*,
    trees::{Digest, add},
};
use std::collections::BTreeMap;

const SKIN: f64 = 0.2;

/// A centre, a radius and an id.
type Sphere<R, const D: usize> = ([R; D], R, u64);

/// Most are of like size, and a few far larger or smaller. Some are not finite, or a long way off on the last axis.
fn sphere<R: Real, const D: usize>(random: &mut Random, side: f64) -> Sphere<R, D> {
    let mut centre = [(); D].map(|()| side * (1.2 * random.uniform::<f64>() - 0.1));
    let mut radius = 0.2 + 0.2 * random.uniform::<f64>();
    match random.next_u32() % 60 {
        0 => radius *= 8.0,
        1 | 2 => radius *= 2.5,
        3 => radius = 0.0,
        4 => centre[0] = f64::NAN,
        5 => centre[D - 1] = f64::INFINITY,
        6..9 => centre = std::array::from_fn(|k| if k == D - 1 { -1e20 } else { centre[k] / side }),
        _ => {}
    }
    (centre.map(R::from_f64), R::from_f64(radius), random.next_u64())
}

fn touching<R: Real, const D: usize>(
    domain: Domain<R, D>,
    sets: [&[Sphere<R, D>]; 2],
    margin: R,
) -> Vec<Vec<usize>> {
    let place = |centre| if margin > R::ZERO { domain.wrap(centre).0 } else { centre };
    let partners = |&(centre, radius, id): &Sphere<R, D>| {
        Vec::from_iter((0..sets[1].len()).filter(|&j| {
            let (there, its_radius, its_id) = sets[1][j];
            let reach = (radius + margin) + (its_radius + margin);
            id != its_id && domain.separation(place(centre), place(there)).1 < reach * reach
        }))
    };
    sets[0].iter().map(partners).collect()
}

/// Moves spheres within the skin between builds, and shuffles, removes and adds some before each.
fn follow<R: Real, const D: usize>(
    device: &Device,
    len: usize,
    side: f64,
    periodic: [bool; D],
    is_between: bool,
) -> Result<()> {
    let domain = Domain::new([R::ZERO; D], [R::from_f64(side); D], periodic);
    let (mut list, mut random) =
        (ContactList::new(device, domain, R::from_f64(SKIN))?, Random::new(len as u64, 0, 0));
    let (mut sets, mut ages) = ([const { Vec::<Sphere<R, D>>::new() }; 2], BTreeMap::new());
    let other = usize::from(is_between);
    for step in 0..9 {
        for set in &mut sets {
            if step % 3 == 0 {
                set.sort_by_cached_key(|_| random.next_u32());
                set.truncate(len * 9 / 10);
                set.resize_with(len + step, || sphere(&mut random, side));
            } else {
                let most = 0.24 * SKIN / (D as f64).sqrt();
                let mut nudge = |x| x + R::from_f64(most * (2.0 * random.uniform::<f64>() - 1.0));
                set.iter_mut().for_each(|sphere| sphere.0 = sphere.0.map(&mut nudge));
            }
        }
        let records = sets.each_ref().map(|set| upload(device, set.clone()));
        let [first, second] = records
            .each_ref()
            .map(|set| Spheres::new(set.fields().0, set.fields().1)?.with_ids(set.fields().2));
        let (first, second, sets) = (first?, second?, [&sets[0][..], &sets[other]]);
        if step % 3 == 0 {
            if is_between { list.build_between(&first, &second) } else { list.build(&first) }?;
            let listed = touching(domain, sets, R::from_f64(SKIN / 2.0));
            assert!(
                list.counts().to_vec()?.into_iter().eq(listed.iter().map(|partners| partners.len() as u32))
            );
        }
        let (mut found, ids) = (
            upload(device, vec![[Digest::default(); 2]; first.len()]),
            records.each_ref().map(|set| set.fields().2),
        );
        match is_between {
            true => bond::<R, D>(&mut found, ids[0], ids[1], list.contacts_between(&first, &second)?)?,
            false => bond::<R, D>(&mut found, ids[0], ids[0], list.contacts(&first)?)?,
        }

        let before = std::mem::take(&mut ages);
        for ((own, partners), found) in
            sets[0].iter().zip(touching(domain, sets, R::ZERO)).zip(found.to_vec()?)
        {
            let mut expected = [Digest::default(); 2];
            for j in partners {
                let pair = (own.2, sets[1][j].2);
                add(&mut expected[0], j);
                add(&mut expected[1], j * *ages.entry(pair).or_insert(before.get(&pair).unwrap_or(&0) + 1));
            }
            assert_eq!(found, expected, "in step {step}");
        }
    }
    assert!(len < 100 || ages.values().any(|&age| age == 9));
    Ok(())
}

#[test]
fn each_pair_that_touches_keeps_its_state_through_shuffles_births_and_removals() {
    on_each_device(|device| {
        for (len, is_between) in [(0, false), (1, true), (500, false), (400, true)] {
            for (side, is_periodic) in [(2.0, true), (9.0, true), (9.0, false)] {
                follow::<f32, 3>(device, len, side, [is_periodic, is_periodic, false], is_between)?;
                follow::<f64, 2>(device, len, 3.0 * side, [is_periodic, false], is_between)?;
            }
        }
        Ok(())
    });
}

fn discs(device: &Device, discs: &[([f32; 2], f32)]) -> Result<Spheres<f32, 2>> {
    let discs = upload(device, discs.iter().copied());
    Spheres::new(discs.fields().0, discs.fields().1)
}

#[test]
fn a_contact_has_the_geometry_of_the_nearest_images() {
    on_each_device(|device| {
        let mut list = ContactList::new(device, Domain::new([0.0; 2], [16.0; 2], [true; 2]), 0.0)?;
        let spheres =
            discs(device, &[([0.5, 1.0], 2.0), ([14.5, 1.0], 0.5), ([8.0, 8.0], 1.0), ([8.0, 8.0], 0.25)])?;
        let mut found = upload(device, [Default::default(); 4]);
        list.build(&spheres)?;
        measure(&mut found, list.contacts(&spheres)?)?;
        let expected = [
            ([1.0, 0.0], [2.0, 0.5, 0.5]),
            ([-1.0, 0.0], [2.0, 0.5, 2.0]),
            ([0.0; 2], [0.0, 1.25, 0.25]),
            ([0.0; 2], [0.0, 1.25, 1.0]),
        ];
        assert_eq!(found.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn a_build_that_fails_leaves_the_list_as_it_was() {
    on_each_device(|device| {
        let domain = Domain::new([0.0; 2], [16.0; 2], [false; 2]);
        assert_fails(ContactList::<u8, f32, 2>::new(device, domain, -1.0), "above zero");
        let pair = |radius| discs(device, &[([0.0; 2], 1.0), ([1.0; 2], radius)]);
        let (mut list, ids) =
            (ContactList::<u8, f32, 2>::new(device, domain, 0.1)?, upload(device, [5_u8, 6, 6]));
        list.build(&pair(1.0)?.with_ids(ids.slice(..2)?)?)?;
        assert_fails(list.build(&pair(0.1)?.with_ids(ids.slice(1..)?)?), "the same id");
        assert_fails(list.build(&pair(0.1)?), "in every build, or in none");
        for radius in [-0.01, f32::NAN, f32::INFINITY] {
            assert_fails(list.build(&pair(radius)?), "a radius is negative, NaN or above");
        }
        assert_eq!(list.counts().to_vec()?, [1, 1]);
        assert_fails(pair(1.0)?.with_ids(&ids), "3 ids for 2");
        assert_fails(
            list.contacts::<[f32; 2]>(&discs(device, &[])?).map(drop),
            "built from 2 spheres, and there are 0",
        );
        list.build_between(&discs(device, &[])?, &discs(device, &[])?)?;
        assert_fails(list.contacts::<[f32; 2]>(&discs(device, &[])?).map(drop), "needs `contacts_between`");
        Ok(())
    });
}

#[test]
fn one_large_sphere_costs_only_its_own_pairs() {
    let (slots, order) = same_on_each_device(|device| {
        let mut list =
            ContactList::<u8, f32, 2>::new(device, Domain::new([0.0; 2], [1.0; 2], [false; 2]), 0.1)?;
        let mut all = Vec::from_iter((0..10_000).map(|i| ([(i % 100) as f32, (i / 100) as f32], 0.5)));
        list.build(&discs(device, &all)?)?;
        let even = list.slots();
        all[5050].1 = 2.5;
        list.build(&discs(device, &all)?)?;
        Ok(([even, list.slots()], list.ordering(&discs(device, &all)?)?.sources().to_vec()?))
    });
    assert!(slots[0] <= 40_000 && (slots[0]..slots[0] + 400).contains(&slots[1]), "{slots:?}");
    let is_beside = |pair: &&[u32]| [1, 99, 100].contains(&pair[0].abs_diff(pair[1]));
    assert!(order.windows(2).filter(is_beside).count() > 7000);
}

#[test]
fn a_skin_stops_at_the_very_step_in_which_a_point_has_moved_by_half_of_it() {
    on_each_device(|device| {
        let mut skin = Skin::new(device, Domain::new([0.0; 2], [8.0; 2], [true; 2]), 1.0)?;
        let (mut points, mut steps) =
            (upload(device, vec![([7.75, 0.0], 0.0); 1000]), upload(device, vec![0; 1000]));
        let mut total = 0;
        for (speed, most, expected) in [
            (0.0, 300, 300),
            (1.0, 9, 1),
            (1.0 / 1024.0, 600, 513),
            (0.125, 600, 5),
            (0.125, 5, 5),
            (0.125, 0, 0),
        ] {
            points.fields_mut().1.set(777, speed)?;
            skin.anchor(points.fields().0)?;
            let taken = skin.take_steps(most, |skin| {
                count_step(&mut steps, &mut *skin).and_then(|()| fly(&mut points, skin))
            })?;
            total += expected as u32;
            assert_eq!((taken, skin.is_stale()), (expected, speed * expected as f64 > 0.5));
            assert_eq!(steps.to_vec()?, [total; 1000]);
        }
        Ok(())
    });
}
