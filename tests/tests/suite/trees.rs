//! Trees against a search of all points.

use crate::support::*;
use gpu_layout::{prelude::*, random::Random};
use gpu_layout_kernels::PointTree;
use gpu_layout_tests::trees::*;
use std::{array, collections::BTreeSet};

/// Asks about some of the points and about odd places, before and after the points are put in the tree's order.
fn check<R: Real, const D: usize>(points: &[[f64; D]]) {
    let own = points.iter().step_by(points.len() / 40 + 1).copied();
    let centres = own.chain([0.0, 0.3, -1e9, f64::NAN, f64::INFINITY].map(|x| [x; D]));
    let radii = [0.0, 0.05, 0.7, -1.0, f64::INFINITY, f64::NAN];
    let queries =
        centres.flat_map(|centre| radii.map(|radius| (centre.map(R::from_f64), R::from_f64(radius))));
    let (queries, points) =
        (Vec::from_iter(queries), Vec::from_iter(points.iter().map(|point| point.map(R::from_f64))));
    let (order, before, after) = same_on_each_device(|device| {
        let (mut tree, mut moved) = (PointTree::<R, D>::new(device)?, upload(device, points.clone()));
        let answers = |tree: &PointTree<R, D>| {
            let mut answers = upload(device, vec![Answers::default(); queries.len()]);
            ask::<R, D>(&mut answers, &upload(device, queries.clone()), tree).and_then(|()| answers.to_vec())
        };
        assert!(answers(&tree)?.iter().all(|&each| each == Answers::default()));
        tree.build(&moved)?;
        let (order, before) = (tree.order().to_vec()?, answers(&tree)?);
        tree.reorder(&mut moved)?;
        let bits = |point: &[R; D]| point.map(|x| x.to_f64().to_bits());
        assert!(
            moved.to_vec()?.iter().map(bits).eq(order.iter().map(|&index| bits(&points[index as usize])))
        );
        Ok((order, before, answers(&tree)?))
    });
    assert!(BTreeSet::from_iter(order.iter().copied()).into_iter().eq(0..points.len() as u32));
    let moved = Vec::from_iter(order.iter().map(|&index| points[index as usize]));
    for (points, answers) in [(points, before), (moved, after)] {
        queries.iter().zip(answers).for_each(|(&query, found)| compare(&points, query, found));
    }
}

fn compare<R: Real, const D: usize>(points: &[[R; D]], (centre, radius): ([R; D], R), found: Answers<R>) {
    let squared = |point: [R; D]| {
        (0..D).fold(R::ZERO, |sum, k| (centre[k] - point[k]).mul_add(centre[k] - point[k], sum))
    };
    let (mut within, mut in_box, mut squares) = (Digest::default(), Digest::default(), Vec::new());
    for (index, &point) in points.iter().enumerate().filter(|(_, point)| point.iter().all(|x| x.is_finite()))
    {
        if radius > R::ZERO && squared(point) < radius * radius {
            add(&mut within, index);
        }
        if (0..D).all(|k| (centre[k] - radius..=centre[k] + radius).contains(&point[k])) {
            add(&mut in_box, index);
        }
        squares.extend(Some(squared(point)).filter(|squared| squared.is_finite()));
    }
    assert_eq!((found.within, found.in_box), (within, in_box), "{centre:?} {radius}");

    squares.sort_by(|a, b| a.to_f64().total_cmp(&b.to_f64()));
    let nearest = Vec::from_iter(found.nearest.into_iter().flatten());
    assert!(
        nearest.iter().map(|&(_, squared)| squared).eq(squares.into_iter().take(NEAREST)),
        "{centre:?} {nearest:?}"
    );
    assert!(nearest.iter().all(|&(index, given)| squared(points[index as usize]) == given));
    assert_eq!(BTreeSet::from_iter(nearest.iter().map(|(index, _)| index)).len(), nearest.len());
}

/// Points whose distances from the origin span six powers of ten.
fn cluster<const D: usize>(len: usize) -> Vec<[f64; D]> {
    let mut random = Random::new(8, len as u64, 0);
    let mut point = || {
        let scale = 1e3_f64.powf(2.0 * random.uniform::<f64>() - 1.0);
        array::from_fn(|_| scale * (random.uniform::<f64>() - 0.5))
    };
    Vec::from_iter((0..len).map(|_| point()))
}

#[test]
fn queries_match_a_search_of_all_points_at_each_size_where_a_level_is_added() {
    for len in [0, 1, 4, 8, 9, 64, 65, 512, 513, 4097] {
        check::<f32, 3>(&cluster(len));
        check::<f64, 2>(&cluster(len));
    }
}

#[test]
fn points_that_coincide_lie_far_off_or_are_not_finite_spoil_no_query() {
    fn each<R: Real, const D: usize>() {
        let odd = |x: f64| array::from_fn(|k| if k == 1 { x } else { 0.25 });
        let strays = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 3e38, -3e38].map(odd);
        check::<R, D>(&[&strays[..3], &cluster(300), &[[0.3; D]; 70]].concat());
        check::<R, D>(&[&cluster(300), &strays[..]].concat());
        check::<R, D>(&[&cluster(1100), &[odd(1e8)][..]].concat());
        check::<R, D>(&[[0.3; D]; 100]);
        check::<R, D>(&[odd(f64::NAN); 100]);
    }
    each::<f32, 3>();
    each::<f64, 2>();
}

#[test]
fn tight_clusters_are_sorted_within_however_many_there_are() {
    for (clusters, each) in [(3, 3000), (90, 100)] {
        // Each cluster is a short line, whose points are given in no order.
        let point = |n: usize| {
            let (cluster, step) = (n % clusters, n / clusters * 37 % each);
            [cluster as f64 + 1e-4 * step as f64 / each as f64, (cluster * cluster % 7) as f64]
        };
        let order = same_on_each_device(|device| {
            let mut tree = PointTree::<f64, 2>::new(device)?;
            tree.build(&upload(device, Vec::from_iter((0..clusters * each).map(point))))?;
            tree.order().to_vec()
        });
        let steps =
            order.windows(2).map(|pair| (point(pair[0] as usize)[0] - point(pair[1] as usize)[0]).abs());
        let path: f64 = steps.filter(|&step| step < 0.5).sum();
        assert!(path < 6.0 * 1e-4 * clusters as f64, "the path through {clusters} clusters is {path} long");
    }
}
