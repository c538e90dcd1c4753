//! A total for each key, and for each list. The sums of numbers need no kernel of your own.

use gpu_layout::{accumulate::Add, prelude::*};
use gpu_layout_kernels::{Jagged, reduce_by_key, segmented_reduce, sort_by_field, unique};

#[derive(Clone, Copy, GpuLayout)]
struct Hit {
    detector: u32,
    energy: f32,
}

fn main() -> gpu_layout::Result<()> {
    let host = [(3, 1.0), (0, 2.0), (3, 4.0), (1, 8.0), (0, 16.0)]
        .map(|(detector, energy)| Hit { detector, energy });
    let mut hits: GpuVec<Hit> = GpuVec::from_slice(&Device::best()?, &host)?;

    // These two work on runs of equal keys, so they give a result only for the detectors that were hit.
    sort_by_field(&mut hits, |hits| hits.fields().detector)?;
    let HitFields { detector, energy } = hits.fields();
    let (detectors, deposits) = reduce_by_key(detector, energy, Add)?;
    assert_eq!((unique(detector)?.to_vec()?, deposits.to_vec()?), (vec![0, 1, 3], vec![18.0, 8.0, 5.0]));

    // Lists may be empty, so this gives a result for every detector.
    let lists: Jagged<f32> = Jagged::from_keys(4, detector, energy)?;
    assert_eq!(segmented_reduce(lists.items(), lists.starts(), Add)?.to_vec()?, [18.0, 8.0, 0.0, 5.0]);
    println!("the detectors {:?} received {:?}", detectors.to_vec()?, deposits.to_vec()?);
    Ok(())
}
