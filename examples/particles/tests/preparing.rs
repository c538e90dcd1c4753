//! From a density, or from a rough file, to a start that can run.

mod support;

use gpu_layout::{Device, random::Random};
use particles::simulation::{Settings, Simulation, Start};
use support::*;

#[test]
fn a_lattice_and_a_file_take_the_density() {
    let folder = Folder::with("in.data", &data("melt-864.data"));
    for start in ["--cells 4", "--input in.data"] {
        folder.rows(&format!("{start} --density 0.5 --steps 0 --output out.data"));
        let system = folder.system("out.data");
        assert_close(system.atoms.len() as f64 / system.volume(), 0.5, 1e-14, start);
    }
    let (before, after) = (folder.system("in.data"), folder.system("out.data"));
    let scale = after.sides()[0] / before.sides()[0];
    for (old, new) in before.atoms.iter().zip(&after.atoms) {
        assert_close(after.unwrapped(new)[1], scale * before.unwrapped(old)[1], 1e-13, "a position");
    }
}

#[test]
fn a_file_at_rest_gets_velocities_with_the_temperature_and_no_momentum() {
    let text = data("mixture-1000.data");
    let folder = Folder::with("in.data", text.split("Velocities").next().unwrap());
    assert_eq!(folder.rows("--input in.data --steps 0")[0][1], 0.0);
    assert_close(
        folder.rows("--input in.data --steps 0 --temperature 2 --output out.data")[0][1],
        2.0,
        1e-13,
        "temp",
    );
    let system = folder.system("out.data");
    let momentum = system.atoms.iter().map(|atom| system.masses[atom.kind as usize] * atom.vel[2]);
    assert_close(momentum.sum(), 0.0, 1e-11, "the momentum");
    // The 200 light atoms have their share, within three standard deviations.
    let light =
        system.atoms.iter().filter(|atom| atom.kind == 1).flat_map(|atom| atom.vel).map(|v| 0.6 * v * v);
    assert_close(light.sum::<f64>() / 600.0, 2.0, 0.18, "the temperature of one type");
}

#[test]
fn a_random_start_with_atoms_at_one_place_is_minimised_below_the_stated_force() {
    let mut random = Random::new(1, 0, 0);
    let mut rows = Vec::from_iter(
        (0..300)
            .map(|_| [(); 3].map(|()| 7.0 * random.uniform::<f64>()))
            .map(|[x, y, z]| format!("Ar {x} {y} {z}\n")),
    );
    rows[1] = rows[0].clone();
    let folder = Folder::with("in.xyz", &format!("300\nLattice=\"7 0 0 0 7 0 0 0 7\"\n{}", rows.concat()));
    assert_refused(folder.command("--input in.xyz").output().unwrap(), "try --minimize");
    for (flag, limit) in [("--minimize", 1e-3), ("--minimize 0.5", 0.5)] {
        let mut results = Vec::from_iter(device_flags().into_iter().map(|device| {
            assert!(
                folder.rows(&format!("--input in.xyz {flag} --steps 0 --output out.data {device}"))[0][2]
                    < -6.0
            );
            folder.system("out.data")
        }));
        results.dedup();
        assert_eq!(results.len(), 1);
        let run =
            Simulation::<f64>::new(&Device::cpu(), Start::Given(results.remove(0)), Settings::default())
                .unwrap();
        let largest = run
            .forces()
            .unwrap()
            .iter()
            .map(|force| force.iter().map(|part| part * part).sum::<f64>().sqrt())
            .fold(0.0, f64::max);
        assert!((limit / 10.0..=limit).contains(&largest), "{largest}");
    }
    let rows = folder
        .rows("--input in.xyz --minimize 0.5 --temperature 1 --steps 200 --thermo 0 --shift --precision f32");
    assert_close(rows[1][4], rows[0][4], 1e-3, "the total energy");
}
