//! A generic kernel with a sum, which has the same bits on every device.

use gpu_layout::prelude::*;
use tutorials::sums::quarter_circle;

fn pi<R: Real>(device: &Device) -> gpu_layout::Result<f64> {
    let (mut heights, mut area) =
        (GpuVec::<R>::filled(device, 1_000_000, R::ZERO)?, Total::<R>::new(device)?);
    quarter_circle::<R>(&mut heights, R::from_f64(1e-6), &mut area)?;
    Ok(4.0 * area.get()?.to_f64())
}

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    let (single, double) = (pi::<f32>(&device)?, pi::<f64>(&device)?);
    assert!((single - std::f64::consts::PI).abs() < 1e-5 && (double - std::f64::consts::PI).abs() < 1e-8);
    assert_eq!(single, pi::<f32>(&Device::cpu_with_threads(3)?)?);
    println!("π is about {single} in f32, and {double} in f64");
    Ok(())
}
