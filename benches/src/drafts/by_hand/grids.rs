//! The peers that sweep a grid. Each thread takes whole planes, and works through them a row at a time.

use super::{Columns, in_runs_of};
use draft_kernels::lattice_boltzmann::{VELOCITIES, WEIGHTS};

pub fn diffuse(next: &mut Vec<f32>, u: &[f32], [nx, ny, nz]: [usize; 3], alpha: f32) {
    in_runs_of(
        nx * ny,
        u.len(),
        [next],
        #[inline(always)]
        |start, _, [plane]| {
            let z = start / (nx * ny);
            for (y, next) in plane.chunks_exact_mut(nx).enumerate() {
                let at = start + y * nx;
                if y == 0 || z == 0 || y == ny - 1 || z == nz - 1 {
                    next.copy_from_slice(&u[at..][..nx]);
                    continue;
                }
                (next[0], next[nx - 1]) = (u[at], u[at + nx - 1]);
                let inner = |row: usize| &u[row + 1..][..nx - 2];
                let (west, here, east) = (&u[at..][..nx - 2], inner(at), inner(at + 1));
                let (south, north, below, above) =
                    (inner(at - nx), inner(at + nx), inner(at - nx * ny), inner(at + nx * ny));
                for (x, next) in next[1..][..nx - 2].iter_mut().enumerate() {
                    let around = west[x] + east[x] + south[x] + north[x] + below[x] + above[x];
                    *next = here[x] + alpha * (around - 6.0 * here[x]);
                }
            }
        },
    );
}

pub fn stream_and_collide(next: &mut Columns<19>, old: &Columns<19>, [nx, ny, nz]: [usize; 3], omega: f32) {
    let upstream = |at: usize, c: i32, n: usize| (at + n).wrapping_add_signed(-c as isize) % n;
    in_runs_of(
        nx * ny,
        nx * ny * nz,
        next.each_mut(),
        #[inline(always)]
        |start, _, mut planes| {
            let mut moments = [(); 4].map(|()| vec![0f32; nx]);
            let [rho, ux, uy, uz] = moments.each_mut().map(|moment| &mut moment[..nx]);
            for y in 0..ny {
                for moment in [&mut *rho, ux, uy, uz] {
                    moment.fill(0.0);
                }
                for ((plane, old), [cx, cy, cz]) in planes.iter_mut().zip(old).zip(VELOCITIES) {
                    let from =
                        &old[(upstream(start / (nx * ny), cz, nz) * ny + upstream(y, cy, ny)) * nx..][..nx];
                    let (f, shift) = (&mut plane[y * nx..][..nx], upstream(0, cx, nx));
                    f[..nx - shift].copy_from_slice(&from[shift..]);
                    f[nx - shift..].copy_from_slice(&from[..shift]);
                    for x in 0..nx {
                        rho[x] += f[x];
                        ux[x] += f[x] * cx as f32;
                        uy[x] += f[x] * cy as f32;
                        uz[x] += f[x] * cz as f32;
                    }
                }
                for x in 0..nx {
                    (ux[x], uy[x], uz[x]) = (ux[x] / rho[x], uy[x] / rho[x], uz[x] / rho[x]);
                }
                for ((plane, weight), [cx, cy, cz]) in planes.iter_mut().zip(WEIGHTS).zip(VELOCITIES) {
                    for (x, f) in plane[y * nx..][..nx].iter_mut().enumerate() {
                        let uu = ux[x] * ux[x] + uy[x] * uy[x] + uz[x] * uz[x];
                        let cu = cx as f32 * ux[x] + cy as f32 * uy[x] + cz as f32 * uz[x];
                        *f += omega * (weight * rho[x] * (1.0 + 3.0 * cu + 4.5 * cu * cu - 1.5 * uu) - *f);
                    }
                }
            }
        },
    );
}
