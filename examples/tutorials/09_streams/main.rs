//! A pipeline: while one chunk is computed, the next is uploaded and the last is downloaded.

use gpu_layout::{ZeroCopy, prelude::*};
use tutorials::zero_copy::square;

const CHUNK: usize = 1 << 16;

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    let (up, compute, down) = (Stream::new(&device)?, Stream::new(&device)?, Stream::new(&device)?);
    let mut host = ZeroCopy::filled(&device, 8 * CHUNK, 3_u64)?;
    let mut values = GpuVec::<u64>::filled(&device, host.len(), 0)?;

    let start = up.record()?;
    for range in (0..8).map(|n| n * CHUNK..(n + 1) * CHUNK) {
        // There are no events here: the containers know which ranges each stream is using.
        let mut chunk = values.slice_mut(range.clone())?;
        up.run(|| chunk.copy_from(host.device_slice()?.slice(range.clone())?))?;
        compute.run(|| square(&mut chunk))?;
        down.run(|| host.device_slice_mut()?.slice(range)?.copy_from(&chunk))?;
    }
    println!("the pipeline took {:?}", down.record()?.duration_since(&start)?);
    assert!(host.host()?.iter().all(|&value| value == 9));
    Ok(())
}
