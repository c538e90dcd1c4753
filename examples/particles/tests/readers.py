"""Reads the last state of the mixture in each format, with each program that takes that format."""

import ase.io
import MDAnalysis
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from ovito.io import import_file

with open("ours.data") as file:
    rows = np.loadtxt(file.read().split("Atoms # atomic")[1].split("Velocities")[0].splitlines())
rows, side = rows[np.argsort(rows[:, 0])], 9.410360288810285
types, positions = rows[:, 1].astype(int), rows[:, 2:5]


def expect(ids, kinds, places, sides, origin=0):
    """A program may have its own names for the types, and its own image of each atom."""
    order = np.argsort(ids)
    assert len(set(zip(types, np.asarray(kinds)[order]))) == len(set(kinds)) == 2
    assert_allclose(((places[order] + origin - positions) / side + 0.5) % 1, 0.5, atol=1e-6)
    assert_allclose(sides, side, rtol=1e-6)


for name, frames in ("ours.data", 1), ("ours.extxyz", 3), ("ours.lammpstrj", 3):
    pipeline = import_file(name)
    assert pipeline.num_frames == frames
    data = pipeline.compute(frames - 1)
    particles = data.particles
    expect(particles.identifiers[...], particles.particle_types[...], particles.positions[...], np.diag(data.cell[:, :3]))

atoms = ase.io.read("ours.extxyz")
expect(atoms.arrays["id"], atoms.get_chemical_symbols(), atoms.positions, atoms.cell.lengths())
assert_array_equal(atoms.arrays["type"][np.argsort(atoms.arrays["id"])], types)

for name, options, origin in [
    ("ours.lammpstrj", {"format": "LAMMPSDUMP", "dt": 1}, -3),
    ("ours.data", {"atom_style": "id type x y z"}, 0),
]:
    universe = MDAnalysis.Universe(name, **options)
    frame = universe.trajectory[-1]
    expect(universe.atoms.ids, universe.atoms.types, frame.positions, frame.dimensions[:3], origin)
    assert_array_equal(universe.atoms.types.astype(int), types)
