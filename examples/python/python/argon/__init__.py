"""Rust kernels for Python. `argon.kernels` has them, and `argon.calculator` drives one from ASE."""

from .kernels import KernelPanic, Particles, add, drift, kinetic_energy, synchronize

__all__ = ["KernelPanic", "Particles", "add", "drift", "kinetic_energy", "synchronize"]
