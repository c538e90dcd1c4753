//! A struct of views as one parameter, and a container of your own as its argument.

use gpu_layout::{Argument, ToKernel, prelude::*};
use tutorials::parameters::{Curve, CurveArguments, OvenArguments, bake};

/// What the host keeps.
struct Table {
    values: GpuVec<f32>,
    spacing: f32,
}

impl ToKernel<fn(Curve)> for &Table {
    fn to_kernel(self) -> impl Argument<Self::Parameter> {
        // The derive declared `CurveArguments`, with a field for each field of `Curve`.
        CurveArguments { values: &self.values, spacing: self.spacing }
    }
}

fn main() -> gpu_layout::Result<()> {
    let device = Device::best()?;
    let heating = Table { values: GpuVec::from_slice(&device, &[40.0, 20.0, 0.0])?, spacing: 100.0 };
    let cooling = Table { values: GpuVec::from_slice(&device, &[0.0, 40.0])?, spacing: 200.0 };
    let (mut loaves, mut hottest) =
        (GpuVec::<f32>::from_slice(&device, &[20.0, 180.0])?, Total::new(&device)?);
    for _ in 0..50 {
        bake(&mut loaves, OvenArguments { heating: &heating, cooling: &cooling, hottest: &mut hottest })?;
    }

    // The two curves cross at 100.
    assert!(loaves.to_vec()?.iter().all(|temperature| (temperature - 100.0).abs() < 1e-3));
    println!("the hottest loaf is at {}", hottest.get()?);
    Ok(())
}
