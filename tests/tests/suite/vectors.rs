//! The types of `glam`, `nalgebra` and `num-complex`, and vectors of a user's own.

use crate::support::*;
use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use gpu_layout::{Layout, Result, Vector, accumulate::Add, prelude::*, random::Random};
use gpu_layout_kernels::{Bricks, CellList, Domain, NeighborList, Ranks};
use gpu_layout_tests::vectors::*;
use nalgebra::{Isometry3, Matrix2x3, Point3, Rotation2, Vector3};
use num_complex::Complex;
use std::fmt::Debug;

fn body(n: u8) -> Body {
    let (single, double) = (f32::from(n), f64::from(n));
    Body {
        place: Point3::new(double, 1.0, -2.0),
        pose: Isometry3::new(Vector3::new(1.0, 2.0, double), Vector3::z() * double),
        projection: Matrix2x3::new(1.0, 2.0, 3.0, 4.0, 5.0, double),
        heading: Rotation2::new(single),
        phase: Complex::new(single, 1.0),
        vel: Vec3A::ZERO,
        axis: Vec3A::new(1.0, single, 3.0),
        inertia: Mat3A::from_cols_array(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, single]),
        frame: Affine3A::from_translation(Vec3::new(single, 0.5, 0.0)),
    }
}

#[test]
fn other_crates_types_are_records_in_every_layout() {
    fn check<L: Layout>(device: &Device) -> Result<()> {
        let mut model = Vec::from_iter((0..70).map(body));
        let mut bodies = GpuVec::<Body, L>::from_slice(device, &model)?;
        move_body(&mut bodies)?;
        model.iter_mut().for_each(Body::step);
        assert_eq!(bodies.to_vec()?, model);
        let BodyFields { projection, phase, pose, frame, .. } = bodies.fields();
        assert_eq!((projection.fields()[2].fields()[1].get(9)?, phase.fields().im.get(9)?), (9.0, 18.0));
        assert_eq!((pose.fields().translation.get(9)?.z, frame.fields().translation.get(9)?.x), (9.0, 9.0));
        Ok(())
    }
    in_each_layout!(check);
    assert_eq!(GpuVec::<Mat3A>::new(&Device::cpu()).describe().record_bytes, 36);
}

#[test]
fn any_vector_is_summed_and_added_atomically() {
    fn check<V: Vector<f32, 3> + PartialEq + Debug>(device: &Device) -> Result<()> {
        let vectors = upload(device, (0..100_u8).map(|i| V::from_components([i.into(), 1.0, -f32::from(i)])));
        let (mut sum, mut largest, mut bins) =
            (Total::new(device)?, Total::new(device)?, upload(device, [V::from_components([0.0; 3]); 2]));
        add_up::<V>(&vectors, &mut sum, &mut largest, &mut bins)?;
        let found = [sum.get()?, largest.get()?, bins.get(1)?].map(V::into_components);
        assert_eq!(found, [[4950.0, 100.0, -4950.0], [99.0, 1.0, 0.0], [2500.0, 50.0, -2500.0]]);
        assert_eq!(Ranks::alone().reduce(sum.get()?, Add), sum.get()?);
        Ok(())
    }
    let checks = [
        check::<V3<f32>>,
        check::<Roomy>,
        check::<Vec3A>,
        check::<Vector3<f32>>,
        check::<Point3<f32>>,
        check::<Whole<Vec3A>>,
    ];
    on_each_device(|device| checks.into_iter().try_for_each(|check| check(device)));
}

/// On a grid of eighths, so that sums of their differences are exact.
fn points() -> Vec<[f32; 3]> {
    let point = |mut random: Random| [(); 3].map(|()| (random.next_u32() % 48) as f32 / 8.0);
    (0..150).map(|i| point(Random::new(1, i, 0))).collect()
}

#[test]
fn points_of_any_vector_type_in_any_layout_give_the_same_lists() {
    type Found = (Vec<u32>, Vec<u32>, Vec<Whole<[f32; 3]>>);
    fn find<V: Vector<f32, 3>, L: Layout>(device: &Device) -> Result<Found> {
        let tagged = Vec::from_iter(points().into_iter().map(|point| (7_u8, V::from_components(point))));
        let (records, domain) =
            (GpuVec::<_, L>::from_slice(device, &tagged)?, Domain::new([0.0; 3], [5.0; 3], [true; 3]));
        let (mut cells, mut list, points) =
            (CellList::new(device, domain, 1.2)?, NeighborList::new(device)?, records.fields().1);
        cells.build(points)?;
        list.build(&cells, points)?;
        list.refill(&cells, points)?;
        let bricks = Bricks::new(&Ranks::alone(), domain, 1.2)?;
        assert_eq!((bricks.owners(points)?.len(), bricks.halo(points)?.owned()), (150, 150));
        Ok((cells.order().to_vec()?, list.counts().to_vec()?, bricks.to_local(points)?.to_vec()?))
    }
    fn check<V: Vector<f32, 3>>(device: &Device) -> Result<()> {
        let expected = find::<Whole<[f32; 3]>, Soa>(device)?;
        for find in [
            find::<V, Soa>,
            find::<V, Aos>,
            find::<V, Aosoa<4>>,
            find::<Whole<V>, Soa>,
            find::<Whole<V>, Aosoa<4>>,
        ] {
            assert!(find(device)? == expected, "{}", std::any::type_name::<V>());
        }
        Ok(())
    }
    let checks = [check::<[f32; 3]>, check::<V3<f32>>, check::<Roomy>, check::<Vec3A>, check::<Point3<f32>>];
    on_each_device(|device| checks.into_iter().try_for_each(|check| check(device)));
}

#[test]
fn a_cell_list_and_a_neighbour_list_are_one_argument_each() {
    let (model, side) =
        (Vec::from_iter(points().into_iter().map(V3::from_components)), V3 { x: 5.0, y: 6.0, z: 4.0 });
    let domain = Domain::from_vectors(V3::default(), side, [true, false, true]);
    assert_eq!(domain.image(V3 { x: -1.0, y: 7.0, z: 9.0 }), (V3 { x: 4.0, y: 7.0, z: 1.0 }, [-1, 0, 2]));
    let expected = model.iter().map(|&point| {
        let near =
            model.iter().map(|&other| domain.displacement(point, other)).filter(|apart| apart.1 < 1.2 * 1.2);
        [near.fold([0.0; 3], |[x, y, z], (apart, _)| [x + apart.x, y + apart.y, z + apart.z]); 2]
    });
    let expected = Vec::from_iter(expected);
    on_each_device(|device| {
        let (points, mut sums) =
            (upload(device, model.clone()), upload(device, vec![[[0.0; 3]; 2]; model.len()]));
        let (mut cells, mut list) = (CellList::new(device, domain, 1.2)?, NeighborList::new(device)?);
        cells.build(&points)?;
        list.build(&cells, &points)?;
        sum_displacements(&mut sums, &points, &cells, &list)?;
        assert_eq!(sums.to_vec()?, expected);
        sum_displacements(sums.slice_mut(..1)?, &points, &cells, list.first(1)?)?;
        assert_eq!(sums.get(0)?, expected[0].map(|sum| sum.map(|x| 2.0 * x)));
        Ok(())
    });
}

/// The first release took only whole arrays, so programs leave the type of their numbers to the list.
#[test]
fn the_type_of_a_points_numbers_follows_from_the_list() -> Result<()> {
    let (device, domain) = (Device::cpu(), Domain::<f32, 2>::new([0.0; 2], [4.0; 2], [true; 2]));
    let points: GpuVec<_> = GpuVec::from_slice(&device, &[Whole([0.5, 1.0]), Whole([3.9, 1.0])])?;
    let (mut cells, mut list) = (CellList::new(&device, domain, 1.0)?, NeighborList::new(&device)?);
    cells.build(&points)?;
    assert_eq!(list.build::<f32, 2>(&cells, &points)?, 1);
    Ok(())
}

#[test]
fn a_cast_needs_the_same_numbers_in_the_same_places() -> Result<()> {
    let (columns, structs) =
        (upload(&Device::cpu(), [Vec3A::X]), upload(&Device::cpu(), [Vec3A::X]).to_layout::<Aos>()?);
    assert_eq!(
        structs.as_slice().cast::<Whole<V3<f32>>>().unwrap().to_vec()?,
        [Whole(V3 { x: 1.0, y: 0.0, z: 0.0 })]
    );
    assert!(columns.as_slice().cast::<Whole<V3<f32>>>().is_none());
    assert!(
        columns.as_slice().cast::<[u32; 3]>().is_none() && structs.as_slice().cast::<[f32; 4]>().is_none()
    );
    assert!(structs.as_slice().cast::<Roomy>().is_none());
    assert!(upload(&Device::cpu(), [Some(1_u8)]).as_slice().cast::<[u8; 2]>().is_none());
    Ok(())
}
