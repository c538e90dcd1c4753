//! The mean squared displacement.

use super::{
    Simulation,
    checkpoint::{Saving, load_part},
    split::deal,
};
use crate::physics::measure::{self, Unwrapped};
use anyhow::{Result, ensure};
use gpu_layout::{accumulate::Add, checkpoint::Reader, prelude::*};

const PART: &str = "origins";

/// Measures from the step at which it was made. It leaves out the motion of the centre of mass, unless fixed atoms give the frame.
pub struct Displacement {
    /// For the atoms that this rank was dealt, in the order of the input.
    origins: GpuVec<[f64; 3]>,
}

impl Displacement {
    /// Notes where the atoms are.
    pub fn new<R: Real>(run: &Simulation<R>) -> Result<Self> {
        Ok(Self { origins: unwrapped(run)?.fields().pos.to_layout()? })
    }

    /// Whether a checkpoint has one.
    pub fn is_in(saved: &Reader) -> bool {
        saved.contains(PART)
    }

    /// Goes on from a checkpoint, if that has one.
    pub fn load<R: Real>(run: &Simulation<R>, from: &mut Reader) -> Result<Option<Self>> {
        if !Self::is_in(from) {
            return Ok(None);
        }
        let all = load_part(&run.ranks, run.pos.device(), from, PART)?;
        ensure!(all.len() == run.count, from.reject(PART, "it has another number of atoms"));
        let mut origins = GpuVec::new(run.pos.device());
        origins.extend_from(all.slice(deal(&run.ranks, run.count).1)?)?;
        Ok(Some(Self { origins }))
    }

    /// Adds it to a checkpoint.
    pub fn save(&self, to: &mut Saving) -> Result<()> {
        to.shares(PART, self.origins.try_clone()?)
    }

    /// Waits for the device, and measures it for all atoms, and then if asked for those of each type.
    pub fn measure<R: Real>(&self, run: &Simulation<R>, by_type: bool) -> Result<Vec<f64>> {
        let (now, device) = (unwrapped(run)?, run.pos.device());
        let (mut moments, mut total) = (Total::new(device)?, Total::new(device)?);
        measure::drift(&now, &self.origins, &mut moments)?;
        let [x, y, z, mass] = run.ranks.reduce(moments.get()?, Add);
        let drift = if run.model.fixed == 0 { [x / mass, y / mass, z / mass] } else { [0.0; 3] };
        let mut squares = GpuVec::<_>::filled(device, now.len(), 0.0)?;
        measure::displacements(&mut squares, now.fields().pos, &self.origins, drift, &mut total)?;

        let mut sums = vec![total.get()?];
        if by_type {
            sums.resize(1 + run.kinds(), 0.0);
            for (square, kind) in squares.to_vec()?.into_iter().zip(now.fields().kind.to_vec()?) {
                sums[1 + kind as usize] += square;
            }
        }
        let counts = [run.count].into_iter().chain(run.model.populations.iter().copied());
        Ok(Vec::from_iter(
            sums.into_iter().zip(counts).map(|(sum, count)| run.ranks.reduce(sum, Add) / count.max(1) as f64),
        ))
    }
}

fn unwrapped<R: Real>(run: &Simulation<R>) -> Result<GpuVec<Unwrapped>> {
    let masses = GpuVec::<_>::from_slice(run.pos.device(), &run.system.masses)?;
    let mut unordered = GpuVec::<_>::filled(run.pos.device(), run.atoms.len(), Unwrapped::default())?;
    measure::unwrap(&mut unordered, &run.atoms, run.own_pos(), run.system.sides(), &masses)?;
    run.in_input_order(unordered.as_slice())
}
