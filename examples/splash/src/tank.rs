//! The state of a run, and its loop.

use crate::{Clock, Matter, Particle, WALL, survey, tick, transfer, update_nodes};
use glam::{Mat3, Vec3, Vec4};
use gpu_layout::{Result, accumulate::Greatest, checkpoint, prelude::*, random::Random};
use gpu_layout_kernels::{Deposit, Domain, Mesh};
use std::path::Path;

/// Particles, and the mesh that they share.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Tank {
    pub particles: GpuVec<Particle>,
    pub velocities: GpuArray3<Whole<Vec3>>,
    /// It has one record.
    pub clock: GpuVec<Clock>,
    /// The steps taken.
    pub step: u64,
    deposit: Deposit<Vec4>,
    fastest: Total<f32, Greatest>,
}

/// Returns a column of water along one wall, and a cube of jelly in the air before it, with 8 particles to a cell.
pub fn dam_break(cells: usize) -> Vec<Particle> {
    let (side, wall) = (2 * cells, 2 * WALL);
    let particle = |i: usize| {
        let (site, mut random) = ([i % side, i / side % side, i / side / side], Random::new(3, i as u64, 0));
        let pos = Vec3::from(site.map(|n| (n as f32 + 0.25 + 0.5 * random.uniform::<f32>()) / side as f32));
        let matter = if pos.x < 0.35 && pos.z < 0.6 {
            Matter::Water { volume: 1.0 }
        } else if (pos - Vec3::new(0.7, 0.5, 0.5)).abs().max_element() < 0.12 {
            Matter::Jelly { shape: Mat3::IDENTITY }
        } else {
            return None;
        };
        site.iter().all(|n| (wall..side - wall).contains(n)).then_some(Particle {
            pos,
            vel: Vec3::ZERO,
            matter,
        })
    };
    (0..side.pow(3)).filter_map(particle).collect()
}

impl Tank {
    /// Uploads particles at rest, for a mesh with this many cells along each side.
    pub fn new(device: &Device, cells: usize, particles: &[Particle]) -> Result<Self> {
        let mesh = Mesh::new(Domain::new([0.0; 3], [1.0; 3], [false; 3]), [cells; 3])?;
        Ok(Self {
            particles: GpuVec::from_slice(device, particles)?,
            velocities: GpuArray3::filled(device, mesh.nodes(), Whole(Vec3::ZERO))?,
            clock: GpuVec::filled(device, 1, Clock::default())?,
            step: 0,
            // Speeds are up to about 8, and momentum and mass are in units of a particle's mass.
            deposit: Deposit::new(device, mesh, Vec3::splat(8.0).extend(1.0))?,
            fastest: Total::new(device)?,
        })
    }

    /// Writes all that the next step depends on.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut out = checkpoint::Writer::create(path)?;
        out.save_value("step", self.step)?;
        out.save_value("fastest", self.fastest.get()?)?;
        out.save("particles", &self.particles)?;
        out.save("velocities", &self.velocities)?;
        out.save("clock", &self.clock)?;
        self.deposit.save(&mut out, "deposit")?;
        out.commit()
    }

    /// Goes on from a checkpoint, with the bits of an unbroken run.
    pub fn resume(device: &Device, path: &Path) -> Result<Self> {
        let mut saved = checkpoint::Reader::open(path)?;
        let velocities: GpuArray3<_> = saved.load_array(device, "velocities")?;
        let mut tank = Self::new(device, velocities.extent()[0].saturating_sub(1), &[])?;
        (tank.step, tank.velocities) = (saved.load_value("step")?, velocities);
        (tank.particles, tank.clock) = (saved.load(device, "particles")?, saved.load(device, "clock")?);
        tank.fastest.set(saved.load_value("fastest")?)?;
        tank.deposit.restore(&mut saved, "deposit")?;
        Ok(tank)
    }

    /// Takes this many steps. The host never learns how long they are, and waits only to sort the particles now and then.
    pub fn run(&mut self, steps: usize) -> Result<()> {
        for _ in 0..steps {
            tick(&mut self.clock, &mut self.fastest, self.deposit.mesh().spacing()[0])?;
            self.deposit.keep_sorted(&mut self.particles, |all| all.fields().pos)?;
            self.deposit.clear()?;
            transfer(self.deposit.of(&mut self.particles)?, &self.velocities, &self.clock)?;
            update_nodes(&mut self.velocities, &self.deposit, &self.clock, &mut self.fastest)?;
            self.step += 1;
        }
        Ok(())
    }

    /// Returns the mean height, and the kinetic energy for each unit of mass, of the water and of the jelly.
    pub fn means(&self) -> Result<[[f64; 2]; 2]> {
        let mut sums = Total::new(self.particles.device())?;
        survey(&self.particles, &mut sums)?;
        Ok(sums.get()?.map(|[height, energy, count]| [height / count, energy / count]))
    }
}
