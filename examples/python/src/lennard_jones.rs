//! The Lennard-Jones potential, as ASE defines it.

use gpu_layout::{prelude::*, python};

/// The parameters. Without smoothing, the energy is shifted to be zero at the cutoff.
#[derive(Clone, Copy, GpuLayout)]
pub struct Potential {
    pub epsilon: f64,
    pub sigma: f64,
    pub cutoff: f64,
    /// Whether a polynomial takes the energy to zero between `onset` and `cutoff`.
    pub smooth: bool,
    pub onset: f64,
}

impl Potential {
    /// Returns the energy of a pair, and its derivative by the squared distance.
    fn of_pair(&self, squared: f64) -> (f64, f64) {
        let plain = |squared: f64| {
            let sixth = math::powi(self.sigma * self.sigma / squared, 3);
            (
                4.0 * self.epsilon * sixth * (sixth - 1.0),
                -12.0 * self.epsilon * sixth * (2.0 * sixth - 1.0) / squared,
            )
        };
        let ((energy, slope), outer, inner) =
            (plain(squared), self.cutoff * self.cutoff, self.onset * self.onset);
        if !self.smooth {
            (energy - plain(outer).0, slope)
        } else if squared < inner {
            (energy, slope)
        } else {
            let (left, scale) = (outer - squared, math::powi(outer - inner, -3));
            let weight = left * left * (outer + 2.0 * squared - 3.0 * inner) * scale;
            (weight * energy, weight * slope + 6.0 * left * (inner - squared) * scale * energy)
        }
    }
}

/// Atoms, each with its share of the results.
#[python(Sites)]
#[derive(Clone, Copy, Default, GpuLayout)]
pub struct Site {
    pub pos: [f64; 3],
    /// Where its links start and end.
    pub links: [i64; 2],
    pub energy: f64,
    pub force: [f64; 3],
    /// Its stress times the volume.
    pub virial: [[f64; 3]; 3],
}

/// The neighbours of all the atoms, one list after another.
#[python(Links)]
#[derive(Clone, Copy, Default, GpuLayout)]
pub struct Link {
    pub other: i64,
    /// The way from the other atom to its periodic image, in cell vectors.
    pub shift: [i64; 3],
}

/// Sums the energy, force and virial of each atom over its links. The rows of `cell` are the cell vectors.
#[python]
#[kernel]
pub fn lennard_jones(
    #[writes(energy, force, virial)] sites: gpu_layout::Fields<Site>,
    #[index] i: usize,
    links: View<Link>,
    cell: [[f64; 3]; 3],
    potential: Potential,
) {
    let (pos, [start, end]) = (sites.pos.at(i), sites.links.at(i));
    let (mut energy, mut force, mut virial) = (0.0, [0.0; 3], [[0.0; 3]; 3]);
    for link in start..end {
        let Link { other, shift } = links.at(link as usize);
        let (there, [a, b, c]) = (sites.pos.at(other as usize), shift.map(|n| n as f64));
        let apart = [0, 1, 2].map(|k| there[k] + (a * cell[0][k] + b * cell[1][k] + c * cell[2][k]) - pos[k]);
        let squared = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
        if squared <= potential.cutoff * potential.cutoff {
            let (of_pair, slope) = potential.of_pair(squared);
            energy += 0.5 * of_pair;
            for j in 0..3 {
                force[j] += 2.0 * slope * apart[j];
                for k in 0..3 {
                    virial[j][k] += slope * apart[j] * apart[k];
                }
            }
        }
    }
    (*sites.energy, *sites.force, *sites.virial) = (energy, force, virial);
}
