//! The readout of a particle detector.

use gpu_layout::prelude::*;

#[derive(Clone, Copy, Debug, GpuLayout)]
pub struct Hit {
    pub channel: u32,
    pub signal: f32,
}

/// Finds the largest signal in each channel.
#[kernel]
pub fn find_peaks(hit: &Hit, peaks: AtomicView<f32>) {
    peaks.fetch_max(hit.channel as usize, hit.signal);
}
