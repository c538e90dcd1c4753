//! Iterating to convergence inside one launch, with a barrier across the whole grid.

use gpu_layout::{prelude::*, team::GridBarrier};
use tutorials::jacobi::relax;

const SIDE: usize = 32;

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    // x² - y² solves the equation, so with it on the edges it must appear inside.
    let exact = |i: usize| ((i % SIDE).pow(2) as f64 - (i / SIDE).pow(2) as f64) / (SIDE * SIDE) as f64;
    let is_inside = |i: usize| (1..SIDE - 1).contains(&(i % SIDE)) && (1..SIDE - 1).contains(&(i / SIDE));
    let start: Vec<_> = (0..SIDE * SIDE).map(|i| if is_inside(i) { 1.0 } else { exact(i) }).collect();
    let mut field: GpuVec<f64> = GpuVec::from_slice(&device, &start)?;
    let (mut spare, mut sweeps) = (field.try_clone()?, GpuVec::<u32>::filled(&device, 1, 0)?);

    let mut barrier = GridBarrier::new(&device);
    relax(&mut barrier, &mut field, &mut spare, &mut sweeps, SIDE)?;

    assert!(field.to_vec()?.into_iter().enumerate().all(|(i, value)| (value - exact(i)).abs() < 1e-7));
    println!("converged in {} sweeps, on {} teams", sweeps.get(0)?, barrier.last_teams());
    Ok(())
}
