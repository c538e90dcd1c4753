use gpu_layout::{prelude::*, team::*};

#[derive(Clone, Copy, Default, GpuLayout)]
pub struct Body {
    pub pos: [f32; 3],
    pub mass: f32,
}

pub const LANES: usize = 128;

/// Adds the softened pull of `there` on `here`.
#[inline]
pub fn attract(total: &mut [f32; 3], here: Body, there: Body) {
    let d = [there.pos[0] - here.pos[0], there.pos[1] - here.pos[1], there.pos[2] - here.pos[2]];
    let inverse = math::rsqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + 1e-4);
    for k in 0..3 {
        total[k] += d[k] * there.mass * inverse * inverse * inverse;
    }
}

/// A team loads each tile of bodies once, and all its lanes read it.
#[kernel(block = LANES)]
pub fn gravity(
    team: Team,
    bodies: View<Body>,
    mut accelerations: Chunk<[f32; 3]>,
    #[shared(LANES)] mut tile: Tile<Body>,
) {
    // Past the end stand bodies of no mass.
    let (first, body) = (team.index() * LANES, |i| bodies.get(i).unwrap_or_default());
    let here = team.map(|lane| body(first + lane.index()));
    let mut total = team.map(|_| [0.0; 3]);
    for start in (0..bodies.len()).step_by(LANES) {
        team.write(&mut tile, |_, i, slot| *slot = body(start + i));
        team.update(&mut total, |lane, total| {
            tile.view().iter().for_each(|there| attract(total, here[lane], there))
        });
    }
    team.write(&mut accelerations, |lane, _, acceleration| *acceleration = total[lane]);
}
