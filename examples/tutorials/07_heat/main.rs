//! Diffusion on a pitched grid. It writes `heat.png`.

use gpu_layout::prelude::*;
use tutorials::heat::{colour, diffuse};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (device, extent @ [width, height]) = (Device::best()?, [301, 200]);
    let mut heat = GpuArray2::filled(&device, extent, 0.0_f32)?;
    heat.as_mut_slice().window([60, 70], [50, 60])?.fill(1.0)?;
    heat.as_mut_slice().window([200, 0], [20, 150])?.fill(1.0)?;

    let mut next = heat.try_clone()?;
    for _ in 0..500 {
        diffuse(&mut next, &heat, 0.2)?;
        std::mem::swap(&mut heat, &mut next);
    }
    let total: f64 = heat.to_vec()?.into_iter().map(f64::from).sum();
    assert!((total - 6000.0).abs() < 0.1, "heat is conserved");
    // The middle of a long strip of half-width w is at erf(w / sqrt(4 D t)).
    assert!((heat.get([210, 20])? - math::erf(0.5)).abs() < 5e-3);

    let mut pixels = GpuArray2::filled(&device, extent, [0_u8; 3])?;
    colour(&mut pixels, &heat)?;
    let mut encoder = png::Encoder::new(std::fs::File::create("heat.png")?, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(pixels.to_vec()?.as_flattened())?;
    println!("wrote heat.png; rows of {width} are {} apart", heat.pitch());
    Ok(())
}
