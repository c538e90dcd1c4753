"""Kernels as functions."""

import ast
import inspect
import itertools
import threading
import time

import numpy as np
import probes
import pytest


def random_view(xp, random, shape):
    """Returns some memory, and a view of it with its axes in any order, any steps and any direction."""
    order, steps = random.permutation(len(shape)), random.choice([1, 1, 1, 2, 3, -1, -2], len(shape))
    memory = xp.asarray(random.random([shape[k] * abs(steps[k]) + 2 for k in order], "float32"))
    view = memory.transpose(np.argsort(order).tolist())[tuple(slice(1, -1) for _ in shape)]
    return memory, view[tuple(slice(None, None, int(step)) for step in steps)]


@pytest.mark.parametrize("outer", [(1,), (14,), (33,), (4, 5), (1, 6), (6, 1), (3, 4, 5)])
def test_an_array_with_any_strides_is_written_in_place(xp, outer):
    random = np.random.default_rng(1)
    kinds = [(probes.add, ()), (lambda x, y: probes.shift(y, x), (3,))]
    for _, (add, inner) in itertools.product(range(30), kinds):
        (_, x), (memory, y) = (random_view(xp, random, outer + inner) for _ in "xy")
        before = memory.copy()
        y += x
        expected, memory[...] = memory.copy(), before
        add(x, y)
        assert (memory == expected).all(), (x.strides, y.strides)


def test_records_may_be_matrices_structs_and_complex_numbers(xp):
    random = np.random.default_rng(2)
    for _ in range(30):
        matrices = random_view(xp, random, (9, 3, 2))[1]
        expected = matrices[..., ::-1] * xp.asarray([1, -1])
        probes.flip(matrices)
        assert (matrices == expected).all()
    numbers = xp.asarray([1 + 2j, 3 + 4j], "complex64")
    probes.accumulate(numbers)
    assert numbers.tolist() == [1 + 3j, 3 + 7j]


@pytest.mark.parametrize("start", [0, 1])
def test_a_long_array_is_written_up_to_its_ends_and_no_further(xp, start):
    x, y = xp.ones(2**20 + 5, "float32"), xp.zeros(2**20 + 5, "float32")
    probes.add(x[start:-2], y[start:-2])
    assert (y[start:-2] == 1).all() and y.sum() == len(y) - 2 - start


def test_one_long_record_whose_first_axis_has_length_one_is_staged_whole(xp):
    assert probes.last_of_row(xp.arange(1, 601, dtype="float32").reshape(1, 600)[:, ::-1]) == 1


def test_the_padding_of_a_record_is_not_written(xp):
    table = xp.ones((9, 4), "float32")
    probes.clear_padded(table[:, None, :3])
    assert table.tolist() == [[0, 0, 0, 1]] * 9


def test_a_view_has_the_axes_of_the_array(xp):
    random = np.random.default_rng(3)
    for _ in range(30):
        (_, image), (_, out) = random_view(xp, random, (4, 7)), random_view(xp, random, (7, 4))
        probes.transpose(out, image)
        assert (out == image.T).all()
    probes.add(xp.broadcast_to(xp.arange(4, dtype="float32"), (7, 4)), out)
    assert (out == image.T + xp.arange(4, dtype="float32")).all()


def test_totals_and_results_come_back(xp):
    x, bins = xp.asarray([0.5, 2.5, 2], "float32"), xp.zeros(3, "uint32")
    assert probes.survey(x, bins) == ((3, 5), 2.5)
    assert bins.tolist() == [1, 0, 2]
    assert probes.add_twice(y=xp.ones(3, "float32"), x=x) == 2


def test_values_are_checked(device):
    zoo = probes.Zoo(1, device=device)
    assert probes.melt(zoo, 5, {"rate": 2, "on": True}, lambda_=-7) is None
    fields = zoo.phase, zoo.spin.on, zoo.spin.rate, zoo.lambda_
    assert [np.asarray(field).item() for field in fields] == [5, True, 2, -7]
    for error, message, arguments in [
        (ValueError, "`phase`: 2 is not a value", (2, (True, 0), 0)),
        (ValueError, "`spin`: it needs the keys", (1, {"on": True, "speed": 0}, 0)),
        (ValueError, "`spin`: it needs a sequence of 2", (1, [True], 0)),
        (ValueError, "`lambda_`: 32768 is not a value of `i16`", (1, (True, 0), 2**15)),
        (TypeError, "`lambda_`", (1, (True, 0), 0.5)),
        (TypeError, "is missing the argument 'lambda_'", (1, (True, 0))),
    ]:
        with pytest.raises(error, match=message):
            probes.melt(zoo, *arguments)


def test_a_wrong_array_is_named(xp, device):
    x, points = xp.zeros(4, "float32"), xp.zeros((4, 3), "float32")
    repeated = xp.lib.stride_tricks.as_strided(xp.zeros(1, "float32"), (4,), (0,))
    for error, message, call in [
        (TypeError, "`y`: its dtype must be float32, not float64", lambda: probes.add(x, xp.zeros(4))),
        (TypeError, "`x`: it must be a container or an array with DLPack, not list", lambda: probes.add([0], x)),
        (ValueError, r"`by`: its shape must be \(n, 3\), not \(3, 4\)", lambda: probes.shift(points, points.T.copy())),
        (ValueError, "`x` has 4 records, but `y` has 5", lambda: probes.add(x, xp.zeros(5, "float32"))),
        (ValueError, r"`image`: its shape must be \(height, n\)", lambda: probes.transpose(points, x)),
        (ValueError, "`y`: it is written, but its elements overlap", lambda: probes.add(x, repeated)),
        (TypeError, "`animals`: its records are not plain numbers", lambda: probes.melt(x, 1, (True, 0), 0)),
        (TypeError, "`cells`: it has records of another type", lambda: probes.accumulate(probes.Zoo(device=device))),
        (TypeError, "unexpected keyword argument 'z'", lambda: probes.add(x, z=x)),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_a_read_only_array_is_only_read():
    fixed, free = np.ones(3, "float32"), np.ones(3, "float32")
    fixed.flags.writeable = False
    probes.add(fixed, free)
    with pytest.raises(ValueError, match="`y`: it is written, but the array is read-only"):
        probes.add(free, fixed)
    assert (fixed.tolist(), free.tolist()) == ([1] * 3, [2] * 3)


def test_arguments_that_overlap_are_refused_and_neighbours_are_not(xp, device, layout):
    cells, table = probes.Cells(8, layout=layout, device=device), xp.ones((8, 2), "float32")
    zoo, (x, y) = probes.Zoo(8, layout=layout, device=device), map(xp.from_dlpack, [cells.x, cells.y])
    line = table.ravel()
    for pair in (line, line), (line[1:], line[:-1]), (line[::-1], line), (cells.x, cells.x), (x, cells.x), (cells.y, y):
        with pytest.raises(ValueError, match="`y`: it overlaps `x`, and `y` is written"):
            probes.add(*pair)
    with pytest.raises(ValueError, match="`by`: it overlaps `points`"):
        probes.shift(zoo.wide, xp.from_dlpack(zoo.wide))
    cells.x = 1
    for pair in (table[:, 0], table[:, 1]), (line[:8], line[8:]), (cells.x, cells.y), (x, cells.y), (x, y):
        probes.add(*pair)
    probes.shift(zoo.pos, xp.from_dlpack(zoo.vel))
    assert y.tolist() == [3] * 8 and table.sum() == 36


def test_a_panic_is_an_exception_and_the_device_goes_on(xp):
    out, table = xp.zeros(2, "float32"), xp.arange(3, dtype="float32")
    with pytest.raises(probes.KernelPanic, match="look_up"):
        probes.look_up(out, xp.asarray([0, 9], "uint32"), table)
        probes.synchronize()
    probes.look_up(out, xp.asarray([2, 1], "uint32"), table)
    assert out.tolist() == [2, 1]


def test_other_threads_run_during_a_wait(device):
    cells, ticks, is_done = probes.Cells(1, device=device), [], threading.Event()

    def tick():
        while not is_done.wait(0.001):
            ticks.append(time.monotonic())

    thread = threading.Thread(target=tick)
    probes.triple_slowly(cells.x, 1)
    thread.start()
    start = time.monotonic()
    probes.triple_slowly(cells.x, 200_000_000 if device == "cpu" else 20_000_000)
    probes.synchronize()
    third = (time.monotonic() - start) / 3
    is_done.set()
    thread.join()
    assert any(start + third < tick < start + 2 * third for tick in ticks)


def test_names_and_doc_comments_reach_python():
    assert str(inspect.signature(probes.shift)) == "(points, by)"
    assert (probes.add.__doc__, probes.Zoo.pos.__doc__) == ("Adds `x` to `y`.", "Where it is.")
    stubs = {node.name: node for node in ast.parse(probes.probes.__stubs__).body if hasattr(node, "name")}
    assert ast.get_docstring(stubs["Zoo"]) == probes.Zoo.__doc__ == 'Says "hello", with a \\ and """.'
    assert ast.unparse(stubs["survey"].returns) == "tuple[tuple[float, ...], float]"
