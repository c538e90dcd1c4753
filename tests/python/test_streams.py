"""Our work and that of other libraries, in turn, with no explicit wait.

Each side is slow for many milliseconds, so whatever is not ordered after it overtakes it. One adds 1 and the other triples, so any
other order gives another number.
"""

import numpy as np
import probes
import pytest

TURNS = 2_000_000
ROUNDS = 3
EXPECTED = 39


class Torch:
    def __init__(self, torch):
        self.torch, self.from_dlpack = torch, torch.from_dlpack

    def new_stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def zeros(self):
        return self.torch.zeros(8, device="cuda")

    def increment_slowly(self, x):
        self.torch.cuda._sleep(100_000_000)
        x += 1


class CuPy:
    def __init__(self, cupy):
        self.cupy, self.from_dlpack = cupy, cupy.from_dlpack
        wait = "for (long long start = clock64(); clock64() - start < 100000000;) {}"
        self.kernel = cupy.RawKernel(f'extern "C" __global__ void f(float* x) {{ {wait} x[threadIdx.x] += 1; }}', "f")

    def new_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def zeros(self):
        return self.cupy.zeros(8, "float32")

    def increment_slowly(self, x):
        self.kernel((1,), (8,), (x,))


@pytest.fixture(params=["torch", "cupy"])
def other(request):
    other = {"torch": Torch, "cupy": CuPy}[request.param](request.getfixturevalue(request.param))
    # Loading a kernel may wait for the whole device.
    alternate(other, x := other.zeros(), lambda: probes.triple_slowly(x, 1))
    return other


def alternate(other, x, triple):
    for _ in range(ROUNDS):
        other.increment_slowly(x)
        triple()
    return x.tolist()[0]


def test_on_their_array(other):
    with other.new_stream():
        assert alternate(other, x := other.zeros(), lambda: probes.triple_slowly(x, TURNS)) == EXPECTED


def test_with_our_work_on_a_stream_of_its_own(other):
    with other.new_stream():
        assert alternate(other, x := other.zeros(), lambda: probes.triple_on_the_side(x, TURNS)) == EXPECTED


def test_on_our_container(other):
    cells = probes.Cells(8)
    with other.new_stream():
        assert alternate(other, other.from_dlpack(cells.x), lambda: probes.triple_slowly(cells.x, TURNS)) == EXPECTED


def test_the_result_is_wrong_once_the_order_is_removed(other):
    cells, elsewhere = probes.Cells(8), other.new_stream()

    def triple_on_another_stream():
        with elsewhere:
            probes.triple_slowly(cells.x, TURNS // 100)

    with other.new_stream():
        assert alternate(other, other.from_dlpack(cells.x), triple_on_another_stream) != EXPECTED


def test_an_export_waits_for_our_work_on_another_stream(other):
    cells = probes.Cells(8)
    cells.x = 1
    with other.new_stream():
        probes.triple_slowly(cells.x, TURNS)
    with other.new_stream():
        assert other.from_dlpack(cells.x).tolist() == [3] * 8


def test_with_both_libraries_on_streams_of_their_own(other, torch, cupy):
    with Torch(torch).new_stream(), CuPy(cupy).new_stream():
        assert alternate(other, x := other.zeros(), lambda: probes.triple_slowly(x, TURNS)) == EXPECTED


def test_torch_writes_a_field_in_each_layout_and_passes_strided_tensors(torch, layout):
    zoo = probes.Zoo(50, layout=layout)
    pos, by = torch.from_dlpack(zoo.pos), torch.rand(3, 100, device="cuda")[:, ::2].T
    pos[:, 1] = 2
    probes.shift(zoo.pos, by)
    probes.shift(pos, by)
    assert (np.asarray(zoo.pos) == (torch.tensor([0, 2, 0]).cuda() + by + by).cpu().numpy()).all()
    with pytest.raises(ValueError, match="`by`: it is on cpu, but `points` is on cuda:0"):
        probes.shift(pos, by.cpu())
    with pytest.raises(ValueError, match="read-only"):
        probes.shift(by.clone().requires_grad_(), by)


def test_jax_reads_a_column_and_lends_its_arrays_to_be_read(jax):
    zoo = probes.Zoo(100)
    zoo.pos = [1, 2, 3]
    probes.add(jax.numpy.ones(100), zoo.pos.column(1))
    assert jax.numpy.from_dlpack(zoo.pos.column(1)).tolist() == [3] * 100
    with pytest.raises(ValueError, match="read-only"):
        probes.add(zoo.mass, jax.numpy.ones(100))
