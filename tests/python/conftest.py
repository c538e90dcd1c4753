import importlib
import os

import probes
import pytest

# Streams that share a queue of the hardware would run in order by accident.
os.environ["CUDA_DEVICE_MAX_CONNECTIONS"] = "32"

NEEDS_GPU = os.environ.get("GPU_LAYOUT_REQUIRE_GPU") == "1"
HAS_GPU = NEEDS_GPU or probes.Cells().device != "cpu"


def library(name):
    if not HAS_GPU:
        pytest.skip("there is no GPU")
    return importlib.import_module(name) if NEEDS_GPU else pytest.importorskip(name)


@pytest.fixture
def torch():
    return library("torch")


@pytest.fixture
def cupy():
    return library("cupy")


@pytest.fixture
def jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    return library("jax")


@pytest.fixture(params=["numpy", "cupy"])
def xp(request):
    """An array library of each device."""
    return library("cupy") if request.param == "cupy" else importlib.import_module("numpy")


@pytest.fixture
def device(xp):
    return "cpu" if xp.__name__ == "numpy" else "cuda"


@pytest.fixture(params=["soa", "aos"])
def layout(request):
    return request.param
