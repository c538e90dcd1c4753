//! The state of a run, and its loop.

use crate::{Fallen, Grain, Material, Setup, advance, collide, weigh_motion};
use glam::Vec3;
use gpu_layout::{Result, checkpoint, prelude::*, random::Random};
use gpu_layout_kernels::{ContactList, Domain, Skin, Spheres, remove};
use std::path::Path;

/// Pairs whose surfaces are closer than this are listed.
pub const SKIN: f32 = 0.3e-3;

/// Grains, and the lists of their contacts.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Silo {
    pub setup: Setup,
    pub grains: GpuVec<Grain>,
    pub contacts: ContactList<Vec3>,
    pub skin: Skin,
    /// The steps taken, and the grains at their start.
    pub step: u64,
    pub poured: u64,
}

/// Returns a loose block of `side` × `side` × `layers` grains at rest, with radii from 0.6 to 1 mm, and a silo that fits it.
pub fn block(side: usize, layers: usize) -> (Setup, Vec<Grain>) {
    const LARGEST: f32 = 1e-3;
    let half_width = side as f32 * LARGEST;
    let grain = |i: usize| {
        let mut random = Random::new(7, i as u64, 0);
        let radius = LARGEST * (0.6 + 0.4 * random.uniform::<f32>());
        let site = [i % side, i / side % side, i / side / side];
        let pos = site.map(|n| {
            (2 * n + 1) as f32 * LARGEST + (LARGEST - radius) * (2.0 * random.uniform::<f32>() - 1.0)
        });
        Grain {
            id: i as u32,
            radius,
            pos: Vec3::from(pos) - Vec3::new(half_width, half_width, 0.0),
            ..Grain::default()
        }
    };
    let material = Material::new(2500.0, 1e7, 0.3, 0.5, 0.5);
    // The step is a fifth of the time that a Rayleigh wave needs to cross the smallest grain.
    let setup = Setup {
        material,
        gravity: Vec3::new(0.0, 0.0, -9.8),
        half_width,
        outlet_radius: 6.0 * LARGEST,
        dt: 1e-5,
    };
    (setup, (0..side * side * layers).map(grain).collect())
}

impl Silo {
    /// Uploads grains, whose ids must all differ.
    pub fn new(device: &Device, setup: Setup, grains: &[Grain]) -> Result<Self> {
        let domain = Domain::new([-setup.half_width; 3], [2.0 * setup.half_width; 3], [false; 3]);
        let (contacts, skin) = (ContactList::new(device, domain, SKIN)?, Skin::new(device, domain, SKIN)?);
        Ok(Self {
            setup,
            grains: GpuVec::from_slice(device, grains)?,
            contacts,
            skin,
            step: 0,
            poured: grains.len() as u64,
        })
    }

    /// Writes all that the next step depends on.
    pub fn save(&self, path: &Path) -> Result<()> {
        let mut out = checkpoint::Writer::create(path)?;
        out.save_value("setup", self.setup)?;
        out.save_value("step", self.step)?;
        out.save_value("poured", self.poured)?;
        out.save("grains", &self.grains)?;
        self.contacts.save(&mut out, "contacts")?;
        self.skin.save(&mut out, "skin")?;
        out.commit()
    }

    /// Goes on from a checkpoint, with the bits of an unbroken run.
    pub fn resume(device: &Device, path: &Path) -> Result<Self> {
        let mut saved = checkpoint::Reader::open(path)?;
        let mut silo = Self::new(device, saved.load_value("setup")?, &[])?;
        (silo.step, silo.poured) = (saved.load_value("step")?, saved.load_value("poured")?);
        silo.grains = saved.load(device, "grains")?;
        silo.contacts.restore(&mut saved, "contacts")?;
        silo.skin.restore(&mut saved, "skin")?;
        Ok(silo)
    }

    /// Returns the time since the start.
    pub fn time(&self) -> f64 {
        self.step as f64 * f64::from(self.setup.dt)
    }

    /// Takes this many steps.
    pub fn run(&mut self, mut steps: usize) -> Result<()> {
        while steps > 0 {
            if self.skin.is_stale() {
                remove(&mut self.grains, Fallen)?;
                self.contacts.ordering(&spheres(&self.grains)?)?.apply(&mut self.grains)?;
                self.contacts.build(&spheres(&self.grains)?.with_ids(self.grains.fields().id)?)?;
                self.skin.anchor(self.grains.fields().pos)?;
            }
            let taken = self.skin.take_steps(steps, |skin| {
                let spheres = spheres(&self.grains)?;
                collide(&mut self.grains, self.contacts.contacts(&spheres)?, &mut *skin, self.setup)?;
                advance(&mut self.grains, skin, self.setup)
            })?;
            (steps, self.step) = (steps - taken, self.step + taken as u64);
        }
        Ok(())
    }

    /// Returns the kinetic energy.
    pub fn energy(&self) -> Result<f64> {
        let mut energy = Total::new(self.grains.device())?;
        weigh_motion(&self.grains, self.setup.material, &mut energy)?;
        energy.get()
    }
}

/// Returns the grains as a contact list reads them.
pub fn spheres(grains: &GpuVec<Grain>) -> Result<Spheres> {
    Spheres::new(grains.fields().pos, grains.fields().radius)
}
