use gpu_layout::{prelude::*, random::Random};

pub const GRAVITY: f32 = 10.0;

#[derive(Clone, Copy, Debug, Default, GpuLayout)]
pub struct Droplet {
    pub pos: [f32; 2],
    pub vel: [f32; 2],
    pub is_spray: bool,
}

/// Each nozzle adds a droplet.
#[kernel]
pub fn spout(speed: &f32, #[index] i: usize, step: u64, born: Appender<Droplet>) {
    let sideways = 0.3 * Random::new(1, i as u64, step).normal::<f32>();
    born.push(Droplet { pos: [0.0; 2], vel: [sideways, *speed], is_spray: false });
}

/// A droplet that lands is gone. One from a nozzle leaves two of spray.
#[kernel]
pub fn fly(droplet: &mut Droplet, gone: &mut bool, born: Appender<Droplet>, dt: f32) {
    droplet.vel[1] -= GRAVITY * dt;
    for k in 0..2 {
        droplet.pos[k] += droplet.vel[k] * dt;
    }
    *gone = droplet.pos[1] < 0.0;
    if *gone && !droplet.is_spray {
        let spray = |sideways| Droplet { pos: [droplet.pos[0], 0.0], vel: [sideways, 1.0], is_spray: true };
        born.push(spray(-1.0));
        born.push(spray(1.0));
    }
}
