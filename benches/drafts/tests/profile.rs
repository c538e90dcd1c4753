//! A profile names the columns that a reader of each draft expects. These need `rust-src`; `.ci/run` runs them.

use draft_kernels::*;
use glam::Vec3;
use gpu_layout::{
    Result,
    prelude::*,
    profile::{Profile, Row},
};

fn none<T: GpuLayout>() -> GpuVec<T> {
    GpuVec::with_capacity(&Device::cpu(), 1).unwrap()
}

fn cube<T: GpuLayout + Default>() -> GpuArray3<T> {
    GpuArray3::filled(&Device::cpu(), [4; 3], T::default()).unwrap()
}

fn no_columns<T: GpuLayout + Default>() -> GpuArray2<T> {
    GpuArray2::filled(&Device::cpu(), [0, 4], T::default()).unwrap()
}

fn kernel(name: &str, work: impl FnOnce() -> Result<()>) -> Row {
    Profile::of(work).unwrap().row(name).unwrap().clone()
}

/// Runs a kernel, and checks what it reads, gathers, writes and scatters.
macro_rules! expect {
    ($module:ident::$kernel:ident($($argument:expr),*), $lists:expr) => {
        let row = kernel(stringify!($kernel), || $module::$kernel($($argument),*));
        assert_eq!([row.reads, row.gathers, row.writes, row.scatters].map(|list| list.join(" ")), $lists, stringify!($kernel));
    };
}

const SPOT: plasma::Spot =
    plasma::Spot { centre: Vec3::ZERO, waist: 1.0, electric: Vec3::X, magnetic: Vec3::Y };

const GRANULAR: granular::Params = granular::Params {
    young: 1.0,
    shear: 1.0,
    beta: 0.0,
    mu: 0.5,
    dt: 0.1,
    skin: 0.1,
    gravity: Vec3::ZERO,
    walls: [granular::Wall { normal: Vec3::Z, offset: 0.0, end: 0.0 }; granular::WALLS],
};

#[test]
#[ignore = "needs rust-src"]
fn kernels_over_their_own_records() {
    expect!(plasma::push(&mut none(), SPOT, 0.1), ["ion", "", "ion.x ion.u", ""]);
    expect!(plasma::reflect(&mut none(), 1.0), ["ion.x[2] ion.u[2]", "", "ion.x[2] ion.u[2]", ""]);
    expect!(monte_carlo::scatter(&mut none(), 1, 1), ["", "", "end", ""]);
    expect!(
        chemistry::produce(&mut none(), 0.1),
        ["parcel.species parcel.rate", "parcel.fractions", "", "parcel.fractions"]
    );
    // The decomposition reads one triangle of the matrix.
    let triangle = "body.inertia[0] body.inertia[1][1] body.inertia[1][2] body.inertia[2][2] body.momentum";
    expect!(rigid_bodies::solve_spin(&mut none()), [triangle, "", "body.spin", ""]);
}

#[test]
#[ignore = "needs rust-src"]
fn kernels_on_grids() {
    expect!(heat::diffuse(&mut cube(), &cube(), 0.1), ["u", "", "next", ""]);
    expect!(lattice_boltzmann::stream_and_collide(&mut cube(), &cube(), 1.0), ["old", "", "site", ""]);
    expect!(plasma::deposit(&none(), &mut cube()), ["ion.x ion.charge", "", "", "density"]);
    expect!(detector::find_peaks(&none(), &mut none()), ["hit", "peaks", "", "peaks"]);
}

#[test]
#[ignore = "needs rust-src"]
fn kernels_of_the_material_point_method() {
    let prm = mpm::Params {
        n: 4,
        dx: 1.0,
        inv_dx: 1.0,
        vol: 1.0,
        mass: 1.0,
        gravity: Vec3::ZERO,
        cfl: 0.5,
        sound: 1.0,
    };
    expect!(
        mpm::p2g(&mut none(), &mut cube(), &none(), prm),
        ["p.x p.v p.c p.f p.material clock.dt", "", "p.f", "grid"]
    );
    expect!(
        mpm::g2p(&mut none(), &mut none(), &cube(), &none(), prm),
        ["p.x clock.dt", "grid.p", "p.x p.v p.c speed", ""]
    );
    let (mut top, moved) =
        (Total::new(&Device::cpu()).unwrap(), ["p.x clock.dt", "grid.p", "p.x p.v p.c", ""]);
    expect!(mpm::g2p_top_speed(&mut none(), &mut top, &cube(), &none(), prm), moved);
    expect!(fast_math::g2p_top_speed(&mut none(), &mut top, &cube(), &none(), prm), moved);
}

#[test]
#[ignore = "needs rust-src"]
fn kernels_over_lists() {
    expect!(sparse::multiply(&mut none(), &none(), &none(), &none()), ["starts", "entries x", "y", ""]);
    expect!(
        sph::density(&mut none(), &none(), &none(), &no_columns(), &none(), 1.0),
        ["me count neighbors", "all", "rho", ""]
    );
    expect!(
        granular::contacts(&mut none(), &none(), &none(), &mut no_columns(), &none(), GRANULAR),
        [
            "me.x me.v me.w me.r me.m count history.j history.shear",
            "grains.x grains.v grains.w grains.r grains.m",
            "load history.shear",
            ""
        ]
    );
}

#[test]
#[ignore = "needs rust-src"]
fn a_streaming_kernel_moves_each_of_its_columns_once() -> Result<()> {
    let ion = plasma::Ion { x: Vec3::ZERO, u: Vec3::X, charge: 1.0 };
    let mut ions: GpuVec<_> = GpuVec::filled(&Device::cpu(), 1000, ion)?;
    assert_eq!(kernel("push", || plasma::push(&mut ions, SPOT, 0.1)).bytes, Some(1000 * (28 + 24)));
    assert_eq!(kernel("reflect", || plasma::reflect(&mut ions, 9.0)).bytes, Some(1000 * (4 + 4)));
    assert_eq!(kernel("diffuse", || heat::diffuse(&mut cube(), &cube(), 0.1)).bytes, Some(64 * (4 + 4)));
    let body = rigid_bodies::Body { inertia: [[0.0; 3]; 3], momentum: [0.0; 3], spin: [0.0; 3] };
    let mut bodies: GpuVec<_> = GpuVec::filled(&Device::cpu(), 10, body)?;
    assert_eq!(
        kernel("solve_spin", || rigid_bodies::solve_spin(&mut bodies)).bytes,
        Some(10 * (24 + 12 + 12))
    );
    let collide = || lattice_boltzmann::stream_and_collide(&mut cube(), &cube(), 1.0);
    assert_eq!(kernel("stream_and_collide", collide).bytes, Some(64 * 2 * 76));
    Ok(())
}

#[test]
#[ignore = "needs rust-src"]
fn the_contacts_are_advised_one_group_for_the_test_and_one_for_the_force() -> Result<()> {
    let (mut loads, grains, counts, mut history) = (none(), none(), none(), no_columns());
    let profile =
        Profile::of(|| granular::contacts(&mut loads, &grains, &counts, &mut history, &grains, GRANULAR))?;
    let texts = Vec::from_iter(profile.advice().iter().map(|advice| advice.text.as_deref()));
    assert_eq!(texts, [Some("#[gpu_layout(group(x, r), group(v, m))]")], "{profile}");
    Ok(())
}
