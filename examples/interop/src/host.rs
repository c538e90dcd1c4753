//! Builds the C++, and makes and checks the particles.

use crate::Particle;
use anyhow::{Context, Result, ensure};
use gpu_layout::{Layout, cuda::header, prelude::*};
use std::{fs, process::Command};

pub const COUNT: usize = 1000;

/// Writes a header for each layout, and returns what `nvcc` makes of `kernels.cu` with these flags.
pub fn compile(flags: &[&str]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let path = |name| folder.path().join(name);
    fs::write(path("particles_soa.cuh"), header::<Particle, Soa>("ParticlesSoa")?)?;
    fs::write(path("particles_aos.cuh"), header::<Particle, Aos>("ParticlesAos")?)?;
    fs::write(path("particles_tiled.cuh"), header::<Particle, Aosoa<32>>("ParticlesTiled")?)?;
    fs::write(path("kernels.cu"), include_str!("kernels.cu"))?;
    let mut nvcc = Command::new("nvcc");
    nvcc.current_dir(&folder).args(["kernels.cu", "--Werror=all-warnings", "-o", "out"]).args(flags);
    ensure!(nvcc.status().context("cannot run nvcc")?.success(), "nvcc failed");
    Ok(fs::read(path("out"))?)
}

fn particle(i: usize) -> Particle {
    Particle { pos: [0.0; 3], vel: [i as f32, 0.0, -3.0], mass: (1 + i % 4) as f32, class: i as u8 % 7 }
}

pub fn start<L: Layout>(device: &Device) -> Result<GpuVec<Particle, L>> {
    Ok(GpuVec::from_slice(device, &Vec::from_iter((0..COUNT).map(particle)))?)
}

/// They must have been weighed, kicked and drifted, with a step of 0.5.
pub fn check<L: Layout>(particles: &GpuVec<Particle, L>) -> Result<()> {
    let expected = (0..COUNT).map(particle).map(|before| {
        let vel = before.vel.map(|v| v + 1.0);
        Particle { pos: vel.map(|v| v / 2.0), vel, class: before.class + 1, ..before }
    });
    ensure!(particles.to_vec()?.into_iter().eq(expected), "the particles are wrong");
    println!("{} is right on {}", std::any::type_name::<L>(), particles.device());
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    #[ignore = "needs nvcc"]
    fn the_kernels_compile() {
        let ptx = String::from_utf8(super::compile(&["--ptx"]).unwrap()).unwrap();
        assert_eq!(ptx.matches(".entry kick_").count(), 3);
    }
}
