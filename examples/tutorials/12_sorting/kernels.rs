use gpu_layout::{prelude::*, random::Random};
use gpu_layout_kernels::{Predicate, select};

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Star {
    pub pos: [f32; 3],
    pub distance: f32,
    pub id: u32,
}

#[kernel]
pub fn scatter_stars(star: &mut Star, #[index] i: usize) {
    let mut random = Random::new(1, i as u64, 0);
    let [x, y, z]: [f32; 3] = [random.normal(), random.normal(), random.normal()];
    *star = Star { pos: [x, y, z], distance: (x * x + y * y + z * z).sqrt(), id: i as u32 };
}

/// A test of a star, which carries the value that it needs.
#[derive(Clone, Copy, GpuLayout)]
pub struct Higher(pub f32);

impl Predicate for Higher {
    type Record = Star;

    fn test(&self, star: &Star) -> bool {
        star.pos[2] > self.0
    }
}

// The GPU needs the selection compiled with this test in it. Sorts and sums need nothing.
gpu_layout::instantiate!(select<Higher>);
