"""Times the launch of a tiny kernel from Python, beside CuPy's and Triton's. It needs `pip install ./tests/python`.

Each adds 256 floats. A figure is the median of 21 batches of 2000 calls, with one wait at the end of each, and the routes
take turns.
"""

import statistics
import time
from collections.abc import Callable

import cupy
import probes
import torch
import triton
import triton.language as tl

LEN, CALLS, BATCHES = 256, 2000, 21
SOURCE = 'extern "C" __global__ void add(const float* x, float* y) { y[threadIdx.x] += x[threadIdx.x]; }'


@triton.jit
def triton_add(x: tl.tensor, y: tl.tensor) -> None:
    i = tl.arange(0, 256)
    tl.store(y + i, tl.load(x + i) + tl.load(y + i))


def microseconds(call: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS):
        call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / CALLS * 1e6


def compare(work: str, peer: str, ours: Callable[[], object], theirs: Callable[[], object], y: torch.Tensor) -> None:
    y.zero_()
    turns = [(microseconds(ours), microseconds(theirs)) for _ in range(BATCHES + 1)][1:]
    if not (y == 2 * CALLS * (BATCHES + 1)).all():
        raise SystemExit(f"{work}: the result is wrong")
    our_time, their_time = (statistics.median(times) for times in zip(*turns))
    print(f"{work}: {our_time:.2f} µs; {peer}: {their_time:.2f} µs; ratio {their_time / our_time:.2f}")


def main() -> None:
    cells, raw = probes.Cells(LEN, device="cuda"), cupy.RawKernel(SOURCE, "add")
    cells.x = 1
    views, sums = (cupy.from_dlpack(cells.x), cupy.from_dlpack(cells.y)), torch.from_dlpack(cells.y)
    compare("a container", "CuPy's RawKernel", lambda: probes.accumulate(cells), lambda: raw((1,), (LEN,), views), sums)
    x, y = torch.ones(LEN, device="cuda"), torch.zeros(LEN, device="cuda")
    compare("two tensors", "Triton", lambda: probes.add(x, y), lambda: triton_add[(1,)](x, y), y)


if __name__ == "__main__":
    main()
