//! Stacking memory resources: a pool, under a limit, with statistics between them.

use gpu_layout::{Error, memory::*, prelude::*};
use std::sync::Arc;

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    let counted = Arc::new(Statistics::new(Limit::new(DriverMemory, 64 << 20)));
    let pool = Arc::new(Pool::new(counted.clone()));

    // A hundred scratch vectors cost the driver one allocation.
    for step in 0..100 {
        let mut scratch = GpuVec::<f32>::new_in(&device, pool.clone())?;
        scratch.resize(100_000, step as f32)?;
        assert_eq!(scratch.get(99_999)?, step as f32);
    }
    assert_eq!(counted.usage().allocations, 1);

    let refused = GpuVec::<f32>::with_capacity_in(&device, 1 << 30, pool.clone()).unwrap_err();
    assert!(matches!(refused, Error::OutOfMemory { .. }));
    println!("{refused}");

    drop(pool);
    assert_eq!(counted.live_blocks(), []);
    println!("{:?}", counted.usage());
    Ok(())
}
