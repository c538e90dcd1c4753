from pathlib import Path

import argon
import numpy as np
import pytest


@pytest.mark.parametrize("layout", ["soa", "aos"])
def test_particles_drift(device, layout):
    particles = argon.Particles(100, layout=layout, device=device)
    particles.vel, particles.mass = [3, 0, 4], 2
    argon.drift(particles, dt=0.5)
    assert (np.asarray(particles.pos) == [1.5, 0, 2]).all()
    assert argon.kinetic_energy(particles) == 2500


def test_numpy_shares_the_memory():
    particles = argon.Particles(4, device="cpu")
    mass = np.from_dlpack(particles.mass)
    argon.add(np.arange(4, dtype="float32"), particles.mass)
    assert mass.tolist() == [0, 1, 2, 3]


def test_the_stubs_are_current():
    assert (Path(__file__).parents[1] / "python/argon/kernels.pyi").read_text() == argon.kernels.__stubs__
