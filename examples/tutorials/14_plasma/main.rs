//! A whole particle-in-cell program. Two cold beams pass through each other, and a ripple grows.

use gpu_layout::prelude::*;
use tutorials::plasma::*;

const DT: f64 = 0.05;
const STEPS: usize = 1000;

fn main() -> gpu_layout::Result<()> {
    // The fastest mode has k v = sqrt(3/8) and grows at the rate sqrt(1/8). Here it is k = 1.
    let (speed, theory) = (f64::sqrt(3.0 / 8.0), f64::sqrt(1.0 / 8.0));
    let beams: Vec<Electron> = (0..ELECTRONS)
        .map(|i| {
            let x = (i as f64 + 0.5) * LENGTH / ELECTRONS as f64;
            Electron { x: x + 1e-6 * math::sin(x + 1.0), v: if i % 2 == 0 { speed } else { -speed } }
        })
        .collect();

    let device = Device::best()?;
    let mut electrons: GpuVec<Electron> = GpuVec::from_slice(&device, &beams)?;
    let mut count: GpuVec<u64> = GpuVec::filled(&device, CELLS, 0)?;
    let mut field: GpuVec<f64> = GpuVec::filled(&device, CELLS, 0.0)?;
    let mut momentum = Total::new(&device)?;
    let mut kinetic = Total::new(&device)?;
    let mut electric = Total::new(&device)?;

    let start = 0.5 * LENGTH * speed * speed;
    let mut history = Vec::new();
    for _ in 0..STEPS {
        drift(&mut electrons, DT / 2.0)?;
        count.fill(0)?;
        deposit(&electrons, &mut count)?;
        solve(&mut field, &count)?;
        // Measure halfway through the kick, where positions and velocities are at the same time.
        kick(&mut electrons, &field, DT / 2.0)?;
        measure_electrons(&electrons, &mut momentum, &mut kinetic)?;
        measure_field(&field, &mut electric)?;
        kick(&mut electrons, &field, DT / 2.0)?;
        drift(&mut electrons, DT / 2.0)?;

        let (p, k, e) = (momentum.get()?, kinetic.get()?, electric.get()?);
        assert!(p.abs() < 1e-12, "the momentum is {p:e}, not 0");
        assert!(((k + e) / start - 1.0).abs() < 0.005, "the energy is {}, not {start}", k + e);
        history.push(e);
    }

    // Until the wave traps the beams, its energy grows as exp(2 rate t).
    let (early, late) = (400, 600);
    let rate = math::ln(history[late] / history[early]) / (2.0 * (late - early) as f64 * DT);
    let end = history[STEPS - 1];
    println!("growth rate {rate:.4}, in theory {theory:.4}; the field ends with energy {end}");
    assert!((rate / theory - 1.0).abs() < 0.01, "the growth rate is {rate}, not {theory}");
    Ok(())
}
