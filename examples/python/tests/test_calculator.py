import numpy as np
import pytest
from argon.calculator import LennardJones
from ase import Atoms
from ase.build import bulk, fcc111
from ase.calculators.lj import LennardJones as Reference
from ase.cluster import Icosahedron
from ase.optimize import BFGS

SYSTEMS = {
    "crystal": bulk("Ar", "fcc", a=1.6, cubic=True) * 3,
    "skewed cell smaller than the cutoff": bulk("Ar", "hcp", a=1.15),
    "slab": fcc111("Ar", (3, 3, 2), a=1.6, vacuum=2.0),
    "cluster with no cell": Icosahedron("Ar", 3, latticeconstant=1.6),
    "one atom": Atoms("Ar"),
}


@pytest.mark.parametrize("name", SYSTEMS)
@pytest.mark.parametrize("parameters", [{}, {"sigma": 0.95, "epsilon": 1.7, "rc": 2.4, "ro": 1.3, "smooth": True}])
def test_it_gives_the_results_of_ase(device, name, parameters):
    atoms, ours = SYSTEMS[name].copy(), LennardJones(**parameters, device=device)
    properties = ["energy", "energies", "forces"] + (["stress", "stresses"] if atoms.cell.rank == 3 else [])
    # The list lasts through the small moves, but not through the jump or the strain.
    for seed, (jump, strain) in enumerate([(0, 1), (0, 1), (7, 1), (0, 1.02)]):
        atoms.rattle(0.02, seed=seed)
        atoms.positions[0] += jump * atoms.cell[0]
        atoms.set_cell(strain * atoms.cell, scale_atoms=strain != 1 and atoms.cell.rank == 3)
        reference = Reference(**parameters)
        for key in properties:
            expected = reference.get_property(key, atoms)
            np.testing.assert_allclose(ours.get_property(key, atoms), expected, rtol=0, atol=1e-10, err_msg=key)


def test_it_drives_an_optimiser_to_the_known_minimum_of_13_atoms(device):
    atoms = Icosahedron("Ar", 2, latticeconstant=1.6)
    atoms.rattle(0.05, seed=1)
    atoms.calc = LennardJones(rc=100, device=device)
    assert BFGS(atoms, logfile=None, maxstep=0.02).run(fmax=1e-5, steps=200)
    # Wales and Doye (1997).
    assert atoms.get_potential_energy() == pytest.approx(-44.326801, abs=1e-6)
