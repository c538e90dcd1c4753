//! Against LAMMPS's `pair_style granular`, which `.ci/run` installs.
//!
//! LAMMPS works in `f64`. Here each step rounds a position by up to half a unit in its last place, `u / 2`, and that is by far the
//! largest error. It acts as an error of `u / (2 dt)` in a grain's velocity, and twice that in a pair's. A collision passes it on
//! to the velocities and to the surfaces' speeds of spin, and may double it. So those get a tolerance of `2 u / dt`, and
//! positions that times the time. In a pile the errors of a few collisions in a row add up, and it gets 4 times as much.
//!
//! One event is beyond any tolerance. A contact that slides in its first step stores a spring that grows as the overlap to the power
//! -1/4, so if that overlap is about `u`, rounding decides the friction of the whole collision. The pile runs until that first happens.

use glam::Vec3;
use gpu_layout::{Device, random::Random};
use grains::{
    Grain, Setup,
    silo::{Silo, block},
};
use std::{fs, process::Command};

/// The grains after some steps, by id. Both programs then have velocities that are half a step behind.
fn lammps(setup: Setup, grains: &[Grain], steps: usize) -> Vec<[Vec3; 3]> {
    let (Setup { half_width, dt, .. }, gravity) = (setup, -setup.gravity.z);
    let law = "hertz/material 1e7 0.5 0.3 tangential mindlin NULL 1 0.5 damping tsuji limit_damping";
    let mut script = "units si\natom_style sphere\nboundary f f f\ncomm_modify vel yes\n\
        region all block -0.03 0.03 -0.03 0.03 -0.03 0.03\ncreate_box 1 all\n"
        .to_owned();
    for (id, grain) in (1..).zip(grains) {
        // Its first step has half a kick.
        let [[x, y, z], [vx, vy, vz], [wx, wy, wz]] =
            [grain.pos, grain.vel + 0.5 * dt * setup.gravity, grain.spin].map(|v| v.as_dvec3().to_array());
        let diameter = 2.0 * f64::from(grain.radius);
        script += &format!(
            "create_atoms 1 single {x} {y} {z} units box\n\
            set atom {id} diameter {diameter} density 2500 vx {vx} vy {vy} vz {vz} omega {wx} {wy} {wz}\n"
        );
    }
    script += &format!(
        "pair_style granular\npair_coeff * * {law}\nneighbor 3e-4 bin\nneigh_modify every 1 delay 0\ntimestep {dt}\n\
        fix 1 all nve/sphere\nfix 2 all gravity {gravity} vector 0 0 -1\n\
        fix 3 all wall/gran granular {law} xplane -{half_width} {half_width}\n\
        fix 4 all wall/gran granular {law} yplane -{half_width} {half_width}\n\
        fix 5 all wall/gran granular {law} zplane 0 NULL\nrun {steps}\n\
        write_dump all custom out.dump x y z vx vy vz omegax omegay omegaz fx fy fz tqx tqy tqz modify sort id format float %.12g\n"
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.lmp"), script).unwrap();
    let output = Command::new("lmp")
        .args(["-in", "in.lmp"])
        .current_dir(&folder)
        .output()
        .expect("`lmp` should be on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let dump = fs::read_to_string(folder.path().join("out.dump")).unwrap();
    let state = |(line, grain): (&str, &Grain)| {
        let numbers = Vec::from_iter(line.split(' ').map(|word| word.parse().unwrap()));
        let [pos, vel, spin, force, torque] = [0, 3, 6, 9, 12].map(|k| Vec3::from_slice(&numbers[k..]));
        let kick = 0.5 * dt / setup.material.mass(grain.radius);
        [pos, vel - kick * force, spin - kick / (0.4 * grain.radius.powi(2)) * torque]
    };
    dump.lines().skip(9).zip(grains).map(state).collect()
}

/// Returns how many grains have had their spin changed, so that a caller can tell that friction was at work.
fn compare(setup: Setup, grains: &[Grain], steps: usize, factor: f32) -> usize {
    let setup = Setup { outlet_radius: 0.0, ..setup };
    let (mut silo, expected) =
        (Silo::new(&Device::best().unwrap(), setup, grains).unwrap(), lammps(setup, grains, steps));
    silo.run(steps).unwrap();
    let found = silo.grains.to_vec().unwrap();
    assert_eq!((found.len(), expected.len()), (grains.len(), grains.len()));
    let farthest = found.iter().map(|grain| grain.pos.abs().max_element()).fold(0.0, f32::max);
    let tolerance = factor * 2.0 * (farthest.next_up() - farthest) / setup.dt;
    let mut worst = 0.0_f32;
    for grain in &found {
        let [pos, vel, spin] = expected[grain.id as usize];
        let errors = [
            (grain.pos - pos) / (steps as f32 * setup.dt),
            grain.vel - vel,
            grain.radius * (grain.spin - spin),
        ];
        assert!(errors.iter().all(|error| error.is_finite()));
        worst = errors.iter().fold(worst, |worst, error| worst.max(error.length()));
    }
    println!("the worst error is {worst:e} m/s, and the tolerance {tolerance:e}");
    assert!(worst < tolerance);
    found
        .iter()
        .filter(|grain| grain.radius * grain.spin.distance(grains[grain.id as usize].spin) > 10.0 * tolerance)
        .count()
}

#[test]
#[ignore = "needs LAMMPS"]
fn an_oblique_collision_ends_as_in_lammps() {
    let setup = Setup { gravity: Vec3::ZERO, ..block(10, 0).0 };
    let still = Grain {
        id: 0,
        radius: 1e-3,
        pos: Vec3::new(0.0, 0.0, 1.5e-3),
        spin: Vec3::new(0.0, 90.0, 40.0),
        ..Grain::default()
    };
    // The first sticks, and the second slides throughout.
    for offset in [0.3e-3, 1.5e-3] {
        let flying = Grain {
            id: 1,
            radius: 0.7e-3,
            pos: Vec3::new(-1.9e-3, offset, 1.6e-3),
            vel: 0.5 * Vec3::X,
            ..Grain::default()
        };
        assert_eq!(compare(setup, &[still, flying], 300, 1.0), 2);
    }
}

#[test]
#[ignore = "needs LAMMPS"]
fn a_shaken_pile_moves_as_in_lammps() {
    let (setup, mut grains) = block(6, 6);
    let mut random = Random::new(1, 0, 0);
    for grain in &mut grains {
        grain.vel =
            Vec3::from([(); 3].map(|()| 0.6 * random.uniform::<f32>() - 0.3)) - 30.0 * grain.pos.with_x(0.0);
    }
    let mut silo = Silo::new(&Device::cpu(), Setup { outlet_radius: 0.0, ..setup }, &grains).unwrap();
    let is_clear = |_: &usize| {
        silo.run(1).unwrap();
        let all = silo.grains.to_vec().unwrap();
        let barely_touch = |a: &Grain, b: &Grain| {
            let (overlap, reach) = (
                f64::from(a.radius + b.radius) - a.pos.as_dvec3().distance(b.pos.as_dvec3()),
                a.pos.abs().max_element(),
            );
            overlap.abs() < (reach.next_up() - reach).into() && (a.vel - b.vel).dot(a.pos - b.pos) < 0.0
        };
        !all.iter().any(|a| all.iter().any(|b| barely_touch(a, b)))
    };
    let steps = (0..500).take_while(is_clear).count();
    let spun = compare(setup, &grains, steps, 4.0);
    assert!(steps > 100 && spun > grains.len() / 3, "{spun} grains have spun in {steps} steps");
}
