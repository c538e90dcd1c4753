"""Checks `ours.arrow` in the current folder, and writes the same rows in the ways that other programs do."""

import pandas as pd
import polars as pl
import pyarrow as pa
from pyarrow import feather

ROWS = range(100)
SPIN = pa.struct([("on", pa.bool_()), ("axis", pa.list_(pa.int16(), 2))])
NESTED = pa.table(
    {
        "note": pa.array([f"row {i % 3}" for i in ROWS]).dictionary_encode(),
        "phase": pa.array([[-7, 300, 301][i % 3] for i in ROWS], pa.int16()),
        "spins": pa.array([[{"on": i % k == 0, "axis": [i, -k]} for k in (2, 3)] for i in ROWS], pa.list_(SPIN, 2)),
        "pos": pa.array([[i, i / 2, -0.25] for i in ROWS], pa.list_(pa.float32())),
        "type": pa.array([2**63 + i for i in ROWS], pa.uint64()),
    }
)

ours = feather.read_table("ours.arrow")
ours.validate(full=True)
assert ours.column_names[:5] == ["pos[0]", "pos[1]", "pos[2]", "type", "spins[0].on"]
assert [str(kind) for kind in ours.schema.types[2:6]] == ["float", "uint64", "bool", "int16"]
for flat, row in zip(ours.to_pylist(), NESTED.to_pylist(), strict=True):
    spins = [value for spin in row["spins"] for value in (spin["on"], *spin["axis"])]
    assert list(flat.values()) == [*row["pos"], row["type"], *spins, row["phase"]]


def write(name, table, **options):
    feather.write_feather(table, f"{name}.arrow", **options)


def replaced(name, values, kind):
    return NESTED.drop_columns(name).append_column(name, pa.array(values, kind))


write("nested", NESTED, compression="uncompressed", chunksize=7)
write("zstd", NESTED, compression="zstd")
pd.read_feather("ours.arrow").iloc[:, ::-1].to_feather("pandas.arrow")
pl.read_ipc("ours.arrow").write_ipc("polars.arrow")
pl.from_arrow(NESTED).write_ipc("polars-nested.arrow", compression="lz4")

write("null", replaced("pos", [None if i == 50 else [0, 0, 0] for i in ROWS], pa.list_(pa.float32())), chunksize=7)
write("long", replaced("pos", [[0] * (4 if i == 9 else 3) for i in ROWS], pa.large_list(pa.float32())))
write("double", replaced("pos", [[0, 0, 0]] * 100, pa.list_(pa.float64(), 3)))
write("twice", NESTED.append_column("pos[1]", ours["pos[1]"]))
