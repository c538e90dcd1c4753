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

# Columns that no field uses, on their own and as members of a struct that is used.
UNUSED = {
    "nothing": pa.nulls(100),
    "category": pa.array(["a", "b"] * 50).dictionary_encode(),
    "text": pa.array(["longer than twelve bytes"] * 100, pa.string_view()),
    "decimal": pa.array([1] * 100, pa.decimal256(50, 2)),
    "time": pa.array(ROWS, pa.timestamp("ns", "UTC")),
    "map": pa.array([[("a", 1)]] * 100, pa.map_(pa.dictionary(pa.int8(), pa.string()), pa.int8())),
    "runs": pa.RunEndEncodedArray.from_arrays([100], pa.array(["a"]).dictionary_encode()),
    "views": pa.array([[1, 2]] * 100, pa.list_view(pa.int8())),
    "union": pa.UnionArray.from_sparse(pa.array([0, 1] * 50, pa.int8()), [pa.array(ROWS), NESTED["note"].chunk(0)]),
    "uuid": pa.array([bytes(16)] * 100, pa.uuid()),
}
spins = NESTED["spins"].chunk(0).flatten()
members = [*spins.flatten(), *(pa.concat_arrays([column] * 2) for column in UNUSED.values())]
spins = pa.FixedSizeListArray.from_arrays(pa.StructArray.from_arrays(members, ["on", "axis", *UNUSED]), 2)
not_utf8 = pa.array([b"\xff"] * 100).view(pa.string())
crowded = pa.table({**UNUSED, "bytes": not_utf8, **dict(zip(NESTED.column_names, NESTED.columns)), "spins": spins})
write("unused", crowded)

wide = pl.int_range(100).cast(pl.Int128)
pl.from_arrow(NESTED).select(
    wide.alias("signed"),
    wide.cast(pl.UInt128).alias("unsigned"),
    pl.concat_list(wide, wide).alias("list"),
    pl.struct(wide.alias("member")).alias("struct"),
    pl.lit(None).alias("nothing"),
    pl.all(),
).write_ipc("polars-unused.arrow")

pl.from_arrow(NESTED).write_ipc_stream("polars-stream.arrow", compression="zstd")
for name, legacy in [("stream", False), ("legacy-stream", True)]:
    options = pa.ipc.IpcWriteOptions(use_legacy_format=legacy)
    with pa.ipc.new_stream(f"{name}.arrow", NESTED.schema, options=options) as stream:
        stream.write_table(NESTED, max_chunksize=7)

write("null", replaced("pos", [None if i == 50 else [0, 0, 0] for i in ROWS], pa.list_(pa.float32())), chunksize=7)
write("long", replaced("pos", [[0] * (4 if i == 9 else 3) for i in ROWS], pa.large_list(pa.float32())))
write("double", replaced("pos", [[0, 0, 0]] * 100, pa.list_(pa.float64(), 3)))
write("twice", NESTED.append_column("pos[1]", ours["pos[1]"]))
