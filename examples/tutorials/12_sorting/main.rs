//! Sorting, filtering and summing whole records where they are.

use gpu_layout::prelude::*;
use gpu_layout_kernels::{argmax, histogram, remove, sort_by_field};
use tutorials::sorting::{Higher, Star, scatter_stars};

fn main() -> gpu_layout::Result<()> {
    let mut stars: GpuVec<Star> = GpuVec::filled(&Device::best()?, 100_000, Star::default())?;
    scatter_stars(&mut stars)?;
    let mut expected = stars.to_vec()?;

    sort_by_field(&mut stars, |stars| stars.fields().distance)?;
    let removed = remove(&mut stars, Higher(0.0))?;
    let shells = histogram(stars.fields().distance, 0.0..6.0, 6)?.to_vec()?;

    expected.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    expected.retain(|star| star.pos[2] <= 0.0);
    assert!(stars.to_vec()? == expected);
    assert_eq!(argmax(stars.fields().distance)?, Some(stars.len() - 1));
    assert_eq!(shells[0], expected.iter().filter(|star| star.distance < 1.0).count() as u64);
    println!("{removed} stars were above the plane; the others lie in shells of {shells:?}");
    Ok(())
}
