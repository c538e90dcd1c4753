"""Reads what `paraview.rs` has left in the working directory."""

import zipfile
from xml.etree import ElementTree

import numpy as np
import pandas
from numpy.testing import assert_array_equal
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOXML import vtkXMLImageDataReader, vtkXMLPolyDataReader


def read(path):
    reader, faults = vtkXMLPolyDataReader() if path.endswith(".vtp") else vtkXMLImageDataReader(), []
    for event in "ErrorEvent", "WarningEvent":
        reader.AddObserver(event, lambda *_: faults.append(path))
    reader.SetFileName(path)
    reader.Update()
    assert not faults
    return reader.GetOutput()


def expect(data, expected):
    arrays = data.GetPointData()
    assert [arrays.GetArrayName(k) for k in range(arrays.GetNumberOfArrays())] == list(expected)
    for name, values in expected.items():
        assert_array_equal(vtk_to_numpy(arrays.GetArray(name)), values, err_msg=name, strict=True)


def rows(dtype, *columns):
    return np.stack(np.broadcast_arrays(i, *(np.asarray(column).astype(dtype) for column in columns))[1:], 1).squeeze()


i = np.arange(60)
has_partner, moves, largest = i % 3 == 0, i % 5 != 0, np.uint64(2**64 - 1)
fields = {
    "pos": rows("f4", i, -0.5 * i, 0.1),
    "type": largest - i.astype("u8"),
    "größe": rows("f8", i / 3, np.inf),
    "stress": rows("f4", *(i + k for k in range(9))),
    "spins[0].rate": rows("i2", -i),
    "spins[0].limit": rows("i2", 1),
    "spins[1].rate": rows("i2", -2 * i),
    "spins[1].limit": rows("i2", 2),
    "is_on": rows("u1", i % 2 == 0),
    "phase": rows("i2", 301),
    "small.0": rows("f4", i / 4),
    "small.1": rows("f4", -i),
    "large": rows("u8", largest, largest - i.astype("u8")),
    "partner.is_some": rows("u1", has_partner),
    "partner": rows("u4", i * has_partner, 7 * has_partner),
    "state": rows("u1", moves),
    "state.Moving.vel": rows("f4", *[np.where(moves, i, np.nan)] * 3),
    "state.Moving.turns": rows("u1", 9 * moves),
}

points = read("points.vtp")
expect(points, fields)
assert_array_equal(vtk_to_numpy(points.GetPoints().GetData()), fields["pos"], strict=True)
assert_array_equal(vtk_to_numpy(points.GetVerts().GetConnectivityArray()), i)
assert_array_equal(vtk_to_numpy(read("flat.vtp").GetPoints().GetData()), rows("f8", np.inf, i / 3, 0))
assert read("none.vtp").GetNumberOfPoints() == 0

volume, plane = read("volume.vti"), read("plane.vti")
expect(volume, fields)
assert (volume.GetDimensions(), volume.GetOrigin(), volume.GetSpacing()) == ((5, 4, 3), (-1, 0.1, 1e-30), (0.5, 2, 3))
expect(plane, {"value": fields["pos"][20:40]})
assert plane.GetDimensions() == (5, 4, 1)

count = np.arange(4_500_000, dtype="i4")
expect(read("many.vtp"), {"0": count.astype("f8"), "1": np.stack([count, -count], 1)})

frames = list(ElementTree.parse("<a & 'b' \"c\">.pvd").iter("DataSet"))
assert [float(frame.get("timestep")) for frame in frames] == [0.1, 1e9]
for frame in frames:
    expect(read(frame.get("file")), fields)

with zipfile.ZipFile("state") as archive:
    assert archive.testzip() is None and archive.read("gpu-layout-checkpoint") == b"1"
    assert_array_equal(pandas.read_feather(archive.open("points.arrow")).to_numpy(), fields["pos"], strict=True)
