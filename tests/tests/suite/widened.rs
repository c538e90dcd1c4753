//! Calls of the functions whose signatures have been widened, from code that knows only the bounds of the first release.

use crate::support::*;
use gpu_layout::{
    Records, RecordsMut, Result,
    accumulate::{Add, Number, Operator},
    arrow,
    prelude::*,
};
use gpu_layout_kernels::*;

/// `points` gives a new handle to the same records each time. Returns the most neighbours that any has.
fn list<R: Real, const D: usize, P: Records<Item = Whole<[R; D]>, Index = usize>>(
    domain: Domain<R, D>,
    points: impl Fn() -> P,
) -> Result<usize> {
    let (device, bricks) = (Device::cpu(), Bricks::new(&Ranks::alone(), domain, R::ONE)?);
    let (mut cells, mut list) = (CellList::new(&device, domain, R::ONE)?, NeighborList::new(&device)?);
    let len = bricks.halo(points())?.owned();
    assert_eq!([bricks.owners(points())?.len(), bricks.to_local(points())?.len()], [len; 2]);
    cells.build(points())?;
    list.build_with_ghosts::<R, D>(&cells, points(), len)?;
    list.refill::<R, D>(&cells, points())?;
    list.build::<R, D>(&cells, points())
}

#[test]
fn lists_and_bricks_take_whole_arrays() -> Result<()> {
    let points = upload(&Device::cpu(), [Whole([0.5, 1.0]), Whole([3.9, 1.0])]);
    assert_eq!(list(Domain::<f32, 2>::new([0.0; 2], [4.0; 2], [true; 2]), || &points)?, 1);
    Ok(())
}

fn summarise<T: Key + Number + Binnable, Op: Operator<T> + Copy, V: Records<Item = T, Index = usize>>(
    total: impl RecordsMut<Item = T, Index = usize>,
    values: impl Fn() -> V,
    operator: Op,
) -> Result<[T; 4]> {
    arrow::save::<T>(tempfile::NamedTempFile::new().unwrap(), values())?;
    assert_eq!(histogram::<T>(values(), 0.0..4.0, 2)?.to_vec()?, [1, 2]);
    assert_eq!([argmin::<T>(values())?, argmax::<T>(values())?], [Some(1), Some(0)]);
    reduce_into::<T, Op>(total, values(), operator)?;
    Ok([sum::<T>(values())?, min::<T>(values())?, max::<T>(values())?, reduce::<T, Op>(values(), operator)?])
}

#[test]
fn reductions_and_files_take_vectors() -> Result<()> {
    let (values, mut total) = (upload(&Device::cpu(), [3_u32, 1, 2]), upload(&Device::cpu(), [0]));
    assert_eq!((summarise(&mut total, || &values, Add)?, total.get(0)?), ([6, 1, 3, 6], 6));
    Ok(())
}
