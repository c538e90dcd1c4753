//! The program against LAMMPS and NIST, on every device, within the tolerances in `data/README.md`.

mod support;

use gpu_layout::Real;
use particles::{
    formats,
    simulation::{Settings, Simulation, Start},
};
use support::*;

fn check_rows(input: &str, reference: &str, double_tolerance: f64) {
    let expected = table(&data(reference));
    for (precision, at_start, later) in [("f64", double_tolerance, double_tolerance), ("f32", 5e-5, 1e-3)] {
        let found = same_on_each_device(
            input,
            &data(input),
            &format!("--steps 200 --thermo 10 --precision {precision}"),
        );
        assert_eq!(found.len(), expected.len());
        for (found, expected) in found.iter().zip(&expected) {
            let tolerance = if expected[0] == 0.0 { at_start } else { later };
            (0..6).for_each(|k| {
                assert_close(
                    found[k],
                    expected[k],
                    tolerance,
                    &format!("{precision}, step {}, column {k}", expected[0]),
                )
            });
        }
    }
}

#[test]
fn the_melt_gives_the_rows_of_lammps() {
    check_rows("melt-864.data", "melt-864.thermo.csv", 1e-9);
}

#[test]
fn the_melt_from_extended_xyz_gives_them_too() {
    check_rows("melt-864.extxyz", "melt-864.thermo.csv", 1e-6);
}

#[test]
fn the_mixture_gives_the_rows_of_lammps() {
    check_rows("mixture-1000.data", "mixture-1000.thermo.csv", 1e-9);
}

/// Each component of each force beside LAMMPS's, after moving the atoms to `place(coordinate)`.
fn forces<R: Real>(device: &gpu_layout::Device, place: fn(f64) -> f64) -> Vec<(f64, f64)> {
    let (mut system, expected) = (
        formats::read(&folder().join("melt-864.data"), 2.5).unwrap().system,
        table(&data("melt-864.forces.csv")),
    );
    system.atoms.iter_mut().for_each(|atom| atom.pos = atom.pos.map(place));
    let ids = Vec::from_iter(system.atoms.iter().map(|atom| atom.id as usize));
    let forces =
        Simulation::<R>::new(device, Start::Given(system), Settings::default()).unwrap().forces().unwrap();
    assert_eq!(forces.len(), expected.len());
    forces
        .iter()
        .zip(ids)
        .flat_map(|(force, id)| [0, 1, 2].map(|k| (force[k], expected[id - 1][k + 1])))
        .collect()
}

#[test]
fn the_melt_gives_the_forces_of_lammps() {
    for device in devices() {
        forces::<f64>(&device, |x| x)
            .into_iter()
            .for_each(|(found, expected)| assert_close(found, expected, 1e-9, "a force"));
    }
}

/// Rounding the positions to `f32` already moves single components by more than 5e-5, whatever computes them.
/// So in `f32` that tolerance is applied to the whole force vector.
#[test]
fn single_precision_gives_them_as_far_as_its_positions_allow() {
    for device in devices() {
        let rounded = forces::<f64>(&device, |x| (x as f32).into());
        let worst = rounded
            .iter()
            .map(|(found, expected)| (found - expected).abs() / expected.abs().max(1.0))
            .fold(0.0, f64::max);
        assert!(worst > 5e-5, "{worst}");
        let single = forces::<f32>(&device, |x| x);
        let norm =
            |of: fn(&(f64, f64)) -> f64| single.iter().map(|pair| of(pair).powi(2)).sum::<f64>().sqrt();
        assert!(norm(|pair| pair.0 - pair.1) <= 5e-5 * norm(|pair| pair.1));
    }
}

#[test]
fn the_nist_configuration_gives_its_energy_and_virial() {
    for row in table(&data("nist-lj-1.expected.csv")) {
        let [cutoff, nist_energy, nist_virial, _, _, pe, press] = row[..] else { panic!("seven columns") };
        for (precision, tolerance) in [("f64", 1e-9), ("f32", 5e-5)] {
            let found = &same_on_each_device(
                "nist.data",
                &data("nist-lj-1.data"),
                &format!("--steps 0 --cutoff {cutoff} --precision {precision}"),
            )[0];
            assert_close(found[2], pe, tolerance, "pe");
            assert_close(found[5], press, tolerance, "press");
            // NIST gives five digits.
            assert_close(800.0 * found[2], nist_energy, 5e-5, "energy");
            assert_close(3000.0 * found[5], nist_virial, 5e-5, "virial");
        }
    }
}

#[test]
fn the_lattice_starts_at_the_known_state_and_lists_on_a_period_agree_with_exact_ones() {
    for device in device_flags() {
        let [exact, periodic] = ["", "--rebuild-every 2"]
            .map(|lists| table(&succeed(&format!("--cells 5 --steps 20 --format csv {device} {lists}"))));
        assert_close(exact[0][1], 1.44, 1e-12, "temperature");
        assert_close(exact[0][2], -6.773_368_1, 1e-7, "the energy of the fcc lattice");
        (0..6).for_each(|k| assert_close(periodic[1][k], exact[1][k], 1e-9, "after 20 steps"));
    }
}
