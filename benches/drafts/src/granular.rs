//! Polydisperse spheres with Hertz-Mindlin contacts and a tangential history for each pair.

use glam::Vec3;
use gpu_layout::prelude::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Grain {
    /// The position is one wide column, as a cell list needs it.
    #[gpu_layout(whole)]
    pub x: [f32; 3],
    pub v: Vec3,
    pub w: Vec3,
    pub r: f32,
    pub m: f32,
    pub id: u32,
    /// Where the grain was when the list of contacts was built.
    pub anchor: Vec3,
    /// Which column of the history was its own then.
    pub column: u32,
}

#[derive(Clone, Copy, Debug, Default, GpuLayout)]
pub struct Load {
    pub force: Vec3,
    pub torque: Vec3,
}

/// A grain's history with grain `j`. Each grain has a column of these, whose first `WALLS` rows are for the walls.
#[derive(Clone, Copy, Debug, Default, PartialEq, GpuLayout)]
pub struct Contact {
    pub j: u32,
    pub id: u32,
    pub shear: Vec3,
}

/// A plane that ends at `x = end`.
#[derive(Clone, Copy, Debug, GpuLayout)]
#[repr(C)]
pub struct Wall {
    pub normal: Vec3,
    pub offset: f32,
    pub end: f32,
}

pub const WALLS: usize = 4;

#[derive(Clone, Copy, Debug, GpuLayout)]
#[repr(C)]
pub struct Params {
    pub young: f32,
    pub shear: f32,
    pub beta: f32,
    pub mu: f32,
    pub dt: f32,
    pub skin: f32,
    pub gravity: Vec3,
    pub walls: [Wall; WALLS],
}

/// Returns the force on a grain, and its tangential part. The normal `n` points towards the grain.
fn hertz_mindlin(
    n: Vec3,
    overlap: f32,
    vrel: Vec3,
    r: f32,
    m: f32,
    shear: &mut Vec3,
    prm: &Params,
) -> (Vec3, Vec3) {
    let a = (r * overlap).sqrt();
    let (sn, st) = (2.0 * prm.young * a, 8.0 * prm.shear * a);
    let vn = vrel.dot(n);
    let vt = vrel - vn * n;
    let normal = (2.0 / 3.0 * sn * overlap - prm.beta * (sn * m).sqrt() * vn).max(0.0);
    *shear = *shear - shear.dot(n) * n + vt * prm.dt;
    let mut ft = -st * *shear - prm.beta * (st * m).sqrt() * vt;
    let length = ft.length();
    if length > prm.mu * normal {
        ft *= prm.mu * normal / length;
        *shear = -ft / st;
    }
    (normal * n + ft, ft)
}

#[kernel]
pub fn contacts(
    load: &mut Load,
    me: &Grain,
    count: &u32,
    #[column] mut history: ViewMut<Contact>,
    grains: View<Grain>,
    prm: Params,
) {
    let x = Vec3::from(me.x);
    let (mut force, mut torque) = (me.m * prm.gravity, Vec3::ZERO);
    for (k, wall) in prm.walls.iter().enumerate() {
        let mut c = history.at(k);
        let overlap = me.r - (x.dot(wall.normal) - wall.offset);
        if overlap > 0.0 && overlap < me.r && x.x < wall.end {
            let n = wall.normal;
            let (f, ft) =
                hertz_mindlin(n, overlap, me.v - (me.r * me.w).cross(n), me.r, me.m, &mut c.shear, &prm);
            force += f;
            torque -= me.r * n.cross(ft);
        } else {
            c.shear = Vec3::ZERO;
        }
        history.set(k, c);
    }
    for k in WALLS..*count as usize {
        let mut c = history.at(k);
        let other = grains.at(c.j as usize);
        let d = x - Vec3::from(other.x);
        let reach = me.r + other.r;
        if d.length_squared() < reach * reach {
            let distance = d.length();
            let n = d / distance;
            let vrel = me.v - other.v - (me.r * me.w + other.r * other.w).cross(n);
            let (r, m) = (me.r * other.r / reach, me.m * other.m / (me.m + other.m));
            let (f, ft) = hertz_mindlin(n, reach - distance, vrel, r, m, &mut c.shear, &prm);
            force += f;
            torque -= me.r * n.cross(ft);
        } else {
            c.shear = Vec3::ZERO;
        }
        history.set(k, c);
    }
    *load = Load { force, torque };
}
