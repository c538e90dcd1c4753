//! The state of a system on the host, as files hold it.

use anyhow::{Result, bail, ensure};
use gpu_layout::random::Random;

/// The most atoms that a run takes.
pub const MAX_ATOMS: usize = i32::MAX as usize;

/// The most atom types. There is a table with an entry for each pair of them.
pub const MAX_KINDS: usize = 1000;

/// One atom.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Particle {
    /// Its number in the file.
    pub id: u64,
    /// Its type, from 0.
    pub kind: u32,
    /// Its position, which may be outside the box.
    pub pos: [f64; 3],
    /// The number of boxes between `pos` and where the atom would be had it never been wrapped.
    pub image: [i32; 3],
    /// Its velocity.
    pub vel: [f64; 3],
}

/// The Lennard-Jones parameters of a pair of types.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coefficients {
    /// The depth of the well.
    pub epsilon: f64,
    /// The distance at which the energy is zero.
    pub sigma: f64,
    /// Replaces the run's cutoff for this pair.
    pub cutoff: Option<f64>,
}

impl Default for Coefficients {
    fn default() -> Self {
        Self { epsilon: 1.0, sigma: 1.0, cutoff: None }
    }
}

/// Atoms in a periodic, orthogonal box.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct System {
    /// The lowest corner of the box.
    pub low: [f64; 3],
    /// The highest corner.
    pub high: [f64; 3],
    /// The mass of each type.
    pub masses: Vec<f64>,
    /// The chemical symbol of each type, where the input had one.
    pub species: Vec<String>,
    /// For types `a` and `b`, at `a * masses.len() + b`.
    pub pairs: Vec<Coefficients>,
    /// The atoms.
    pub atoms: Vec<Particle>,
}

impl System {
    /// The number of atoms in [`melt`](Self::melt), if it is within the limit.
    pub fn melt_atoms(cells: usize) -> Result<usize> {
        match cells.checked_pow(3).and_then(|cubes| cubes.checked_mul(4)) {
            Some(count @ 1..=MAX_ATOMS) => Ok(count),
            _ => bail!("--cells {cells} does not give between 1 and {MAX_ATOMS} atoms"),
        }
    }

    /// The standard melt: an fcc lattice of `cells`³ unit cells at density 0.8442 and temperature 1.44.
    pub fn melt(cells: usize) -> Result<Self> {
        const BASIS: [[f64; 3]; 4] = [[0.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]];
        let (count, spacing) = (Self::melt_atoms(cells)?, gpu_layout::math::pow(4.0 / 0.8442, 1.0 / 3.0));
        let mut atoms = Vec::new();
        ensure!(atoms.try_reserve_exact(count).is_ok(), "the host has no memory for {count} atoms");
        atoms.extend((0..count).map(|n| {
            let (cell, mut random) = (
                [n / 4 % cells, n / 4 / cells % cells, n / 4 / cells / cells],
                Random::new(87287, n as u64, 0),
            );
            let pos = [0, 1, 2].map(|k| (cell[k] as f64 + BASIS[n % 4][k]) * spacing);
            Particle {
                id: n as u64 + 1,
                pos,
                vel: [(); 3].map(|()| random.uniform::<f64>() - 0.5),
                ..Particle::default()
            }
        }));

        let drift = [0, 1, 2].map(|k| atoms.iter().map(|atom| atom.vel[k]).sum::<f64>() / count as f64);
        let squares: f64 =
            atoms.iter().flat_map(|atom| [0, 1, 2].map(|k| (atom.vel[k] - drift[k]).powi(2))).sum();
        let scale = (1.44 * (3 * count - 3) as f64 / squares).sqrt();
        for atom in &mut atoms {
            atom.vel = [0, 1, 2].map(|k| (atom.vel[k] - drift[k]) * scale);
        }
        let high = [cells as f64 * spacing; 3];
        Ok(Self { high, masses: vec![1.0], pairs: vec![Coefficients::default()], atoms, ..Self::default() })
    }

    /// The lengths of the box.
    pub fn sides(&self) -> [f64; 3] {
        [0, 1, 2].map(|k| self.high[k] - self.low[k])
    }
}
