//! All that runs on the device: velocity Verlet with a truncated Lennard-Jones potential.

pub mod chain;
pub mod descent;
pub mod forces;
pub mod lattice;
pub mod measure;
pub mod motion;

use gpu_layout::prelude::*;

/// A position, which a neighbour fetches in one piece.
pub type Point<R> = Whole<[R; 3]>;

/// All of an atom but its present position. That is in a vector of its own, so that a step can write the next
/// positions while it reads these.
#[derive(Clone, Copy, Default, GpuLayout)]
pub struct Atom<R> {
    /// Where it was when the neighbour list was built.
    pub listed_at: Point<R>,
    /// Between steps this lacks its last half kick, which waits for the force.
    pub vel: [R; 3],
    /// How many boxes it has crossed.
    pub image: [i32; 3],
    /// Its type, from 0. A fixed atom has that plus the number of types, for which the mobility is 0.
    pub kind: u32,
    /// Its place in the input.
    pub serial: u32,
}

#[inline(always)]
fn each<R>(component: impl Fn(usize) -> R) -> [R; 3] {
    [component(0), component(1), component(2)]
}

#[inline(always)]
fn square<R: Real>([x, y, z]: [R; 3]) -> R {
    x * x + y * y + z * z
}
