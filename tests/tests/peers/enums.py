"""Checks the options and enums in `ours.arrow` in the current folder, and saves them again as a user would."""

import pandas as pd
import polars as pl
from pyarrow import feather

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
