import os

import argon
import pytest

HAS_GPU = argon.Particles().device != "cpu"
NEEDS_GPU = os.environ.get("GPU_LAYOUT_REQUIRE_GPU") == "1"


@pytest.fixture(params=["cpu", "cuda"] if HAS_GPU or NEEDS_GPU else ["cpu"])
def device(request):
    return request.param
