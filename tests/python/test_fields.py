"""Containers, and their fields as arrays."""

import gc

import numpy as np
import probes
import pytest


@pytest.mark.parametrize("name", ["pos", "wide", "vel"])
def test_a_vector_is_a_writable_array_with_no_copy(xp, device, layout, name):
    zoo = probes.Zoo(37, layout=layout, device=device)
    array, expected = xp.from_dlpack(getattr(zoo, name)), np.arange(111, dtype="float32").reshape(37, 3)
    assert array.shape == getattr(zoo, name).shape == (37, 3)
    array[...] = xp.asarray(expected)
    probes.shift(getattr(zoo, name), xp.ones((37, 3), "float32"))
    assert array.tolist() == (expected + 1).tolist()
    assert np.asarray(getattr(zoo, name).column(1)).tolist() == (expected[:, 1] + 1).tolist()
    for other in {"pos", "wide", "vel", "mass", "stress"} - {name}:
        assert not np.asarray(getattr(zoo, other)).any()


def test_fields_take_arrays_sequences_and_numbers(xp, device, layout):
    zoo, stress = probes.Zoo(5, layout=layout, device=device), np.arange(30, dtype="float32").reshape(5, 3, 2)
    zoo.stress, zoo.pos, zoo.mass, zoo.spin.rate = stress[::-1], [1, 2, 3], 0.5, xp.arange(5.0)
    zoo.vel = zoo.pos
    zoo.spin.rate = xp.from_dlpack(zoo.spin.rate)[::-1]
    assert (np.asarray(zoo.stress) == stress[::-1]).all()
    assert np.asarray(zoo.vel).tolist() == [[1, 2, 3]] * 5
    assert np.asarray(zoo.mass).tolist() == [0.5] * 5
    assert np.asarray(zoo.spin.rate).tolist() == [4, 3, 2, 1, 0]
    with pytest.raises(TypeError, match="`pos` has the dtype float32, not float64"):
        zoo.pos = np.zeros((5, 3))
    with pytest.raises(ValueError, match=r"`pos` has the shape \[5, 3\], not \[4, 3\]"):
        zoo.pos = np.zeros((4, 3), "float32")
    for number in 1.7, np.int64(70_000):
        with pytest.raises(ValueError, match="cannot hold these numbers"):
            zoo.lambda_ = number
    with pytest.raises(AttributeError):
        zoo.position = 0


def test_only_a_kernel_writes_an_enum(xp, device):
    zoo = probes.Zoo(2, device=device)
    xp.from_dlpack(zoo.phase)[...] = 3
    assert np.asarray(zoo.phase).tolist() == [1, 1]
    with pytest.raises(TypeError, match="only a kernel"):
        zoo.phase = 3
    with pytest.raises(BufferError, match="only as a copy"):
        zoo.phase.__dlpack__(copy=False)
    for mixed in zoo.partner, zoo.spin:
        with pytest.raises(BufferError, match="is no array"):
            mixed.__dlpack__()


def test_an_exported_array_keeps_its_memory(xp, device, layout):
    cells = probes.Cells(100_000, layout=layout, device=device)
    cells.x = 7
    x = xp.from_dlpack(cells.x)
    del cells
    gc.collect()
    others = [probes.Cells(100_000, layout=layout, device=device) for _ in range(4)]
    assert (x == 7).all() and len(others[0]) == 100_000


def test_a_resize_waits_until_no_array_is_exported(xp, device):
    cells = probes.Cells(3, device=device)
    field, cells.x = cells.x, 1
    for export in xp.from_dlpack, lambda field: field.__dlpack__(), lambda field: field.__dlpack__(max_version=(1, 0)):
        held = export(field)
        with pytest.raises(BufferError, match="cannot be resized"):
            cells.resize(1000)
        del held
    copy = np.array(field)
    cells.resize(1000)
    assert np.asarray(field).tolist() == [1] * 3 + [0] * 997 and len(copy) == 3


def test_an_empty_container_has_empty_arrays(xp, device, layout):
    zoo = probes.Zoo(layout=layout, device=device)
    probes.shift(zoo.pos, xp.zeros((0, 3), "float32"))
    assert xp.from_dlpack(zoo.pos).shape == np.asarray(zoo.pos).shape == (0, 3)


def test_a_field_is_not_copied_when_that_is_forbidden():
    cells = probes.Cells(2, device="cpu")
    np.asarray(cells.x, dtype="f4", copy=False)[1] = 3
    assert np.asarray(cells.x, dtype="f8").tolist() == [0, 3]
    with pytest.raises(ValueError, match="copy"):
        np.asarray(cells.x, dtype="f8", copy=False)


def test_a_container_says_what_is_wrong_with_its_options():
    with pytest.raises(ValueError, match="`layout`"):
        probes.Cells(1, layout="rows")
    with pytest.raises(ValueError, match="`device`"):
        probes.Cells(1, device="tpu")
    with pytest.raises((MemoryError, ValueError)):
        probes.Cells(2**60)
