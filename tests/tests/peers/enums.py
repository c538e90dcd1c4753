"""Checks the options and enums in `ours.arrow` in the current folder, and saves them again as a user would."""

import pandas as pd
import polars as pl
from pyarrow import feather, ipc

assert feather.read_table("ours.arrow").to_pydict() == {
    "partner": [7, None, 0],
    "contact[0]": [None, 0.5, None],
    "contact[1]": [None, -1.0, None],
    "state": ["Free", "Stuck", "Moving"],
    "state.Stuck": [None, 4, None],
    "state.Moving.speed": [None, None, 2.5],
    "state.Moving.is_hot": [None, None, True],
}

frame = pd.read_feather("ours.arrow")
assert frame["partner"].isna().tolist() == [False, True, False]
frame.to_feather("pandas.arrow")
frame.head(1).to_feather("first.arrow")
frame.assign(partner=frame["partner"] + 0.5).to_feather("fraction.arrow")
frame.assign(state="Stuck").to_feather("missing.arrow")
pl.read_ipc("ours.arrow").write_ipc("polars.arrow")
frame.head(1).drop(columns=["contact[0]", "contact[1]"]).assign(contact=None).to_feather("nested.arrow")

table = feather.read_table("ours.arrow")
with ipc.new_file("old.arrow", table.schema, options=ipc.IpcWriteOptions(metadata_version=ipc.MetadataVersion.V4)) as old:
    old.write(table)

pd.read_feather("wide.arrow").to_feather("wide-pandas.arrow")
pl.read_ipc("wide.arrow").write_ipc("wide-polars.arrow")
pd.DataFrame({"value": [b"short"]}).to_feather("wide-short.arrow")
