"""A calculator for ASE whose forces come from a Rust kernel."""

from collections.abc import Sequence

import numpy as np
from ase import Atoms
from ase.calculators.calculator import Calculator, all_changes
from ase.neighborlist import neighbor_list
from ase.stress import full_3x3_to_voigt_6_stress

from .kernels import Links, Sites, lennard_jones

# Pairs are listed this far beyond the cutoff, in units of sigma, so that a list lasts for many steps.
SKIN = 0.3


class LennardJones(Calculator):
    """Takes the parameters of `ase.calculators.lj.LennardJones`, and a device such as "cpu" or "cuda:0"."""

    def __init__(
        self,
        *,
        epsilon: float = 1.0,
        sigma: float = 1.0,
        rc: float | None = None,
        ro: float | None = None,
        smooth: bool = False,
        device: str | None = None,
    ) -> None:
        super().__init__(epsilon=epsilon, sigma=sigma, rc=rc, ro=ro, smooth=smooth)
        self.implemented_properties = ["energy", "energies", "free_energy", "forces", "stress", "stresses"]
        self.discard_results_on_any_change = True
        self.sites, self.links = Sites(device=device), Links(device=device)
        self.listed: tuple[Atoms, float] | None = None

    def calculate(
        self,
        atoms: Atoms | None = None,
        properties: Sequence[str] = ("energy",),
        system_changes: Sequence[str] = all_changes,
    ) -> None:
        super().calculate(atoms, properties, system_changes)
        atoms, given = self.atoms, self.parameters
        if atoms is None or given is None:
            raise ValueError("the calculator has no atoms")
        cutoff = 3 * given["sigma"] if given["rc"] is None else given["rc"]
        onset = 0.66 * cutoff if given["ro"] is None else given["ro"]
        if not self.list_holds(atoms, cutoff):
            self.build_list(atoms, cutoff + SKIN * given["sigma"])

        self.sites.pos = atoms.positions
        potential = {key: given[key] for key in ("epsilon", "sigma", "smooth")} | {"cutoff": cutoff, "onset": onset}
        lennard_jones(self.sites, self.links, atoms.cell.array, potential)

        energies, forces = np.array(self.sites.energy), np.array(self.sites.force)
        self.results = {"energy": energies.sum(), "free_energy": energies.sum(), "energies": energies, "forces": forces}
        if atoms.cell.rank == 3:
            stresses = full_3x3_to_voigt_6_stress(np.array(self.sites.virial)) / atoms.get_volume()
            self.results |= {"stress": stresses.sum(axis=0), "stresses": stresses}

    def list_holds(self, atoms: Atoms, cutoff: float) -> bool:
        if self.listed is None:
            return False
        then, reach = self.listed
        if len(then) != len(atoms) or (then.pbc != atoms.pbc).any() or (then.cell.array != atoms.cell.array).any():
            return False
        return bool(cutoff + 2 * np.linalg.norm(atoms.positions - then.positions, axis=1).max(initial=0) < reach)

    def build_list(self, atoms: Atoms, reach: float) -> None:
        self.listed = None
        owners, others, shifts = neighbor_list("ijS", atoms, reach)
        bounds = np.searchsorted(owners, np.arange(len(atoms) + 1))
        self.sites.resize(len(atoms))
        self.links.resize(len(others))
        self.sites.links = np.column_stack([bounds[:-1], bounds[1:]])
        self.links.other, self.links.shift = others, shifts
        self.listed = atoms.copy(), reach
