import numpy as np
import pandas as pd
import pytest

from engine.analysis.codes import accuracy_by_length, accuracy_by_level, paper_levels
from engine.errors import InputError

# In GeoSOT level 9 is a degree, level 15 a minute and level 17 sixteen seconds.
TABLE = pd.DataFrame(
    [
        (34.2001, 108.9001, 34.2002, 108.9002),  # the same level-17 cell
        (34.2001, 108.9001, 34.2100, 108.9001),  # the same minute
        (np.nan, np.nan, 34.2, 108.9),  # unlabelled
        (34.2001, 108.9001, 35.2001, 108.9001),  # another degree, with the same later digits
        (0.0001, 0.0001, np.nan, np.nan),  # not placed
    ],
    columns=["true_lat", "true_lon", "lat", "lon"],
    index=[7, 7, 3, 2, 9],
)


def test_a_code_is_right_only_if_every_digit_is():
    found = accuracy_by_level(TABLE, "geosot", [8, 9, 15, 17])
    assert found["accuracy"].tolist() == [75, 50, 50, 25]
    assert set(found["n"]) == {4}
    assert found["cell_km"].iloc[-1] == pytest.approx(0.494, abs=0.001)


def test_lengths_are_binned_in_order():
    found = accuracy_by_length(TABLE, [12, 8, 99, 14, 27], "geosot", [15])
    assert found.to_numpy().tolist() == [
        ["5–9", 15, 100, 1],
        ["10–14", 15, 50, 2],
        ["25+", 15, 0, 1],
    ]


def test_defaults_are_the_papers_levels():
    assert paper_levels("geosot") == [13, 15, 17]
    assert accuracy_by_level(TABLE)["level"].tolist() == list(range(1, 18))
    assert accuracy_by_length(TABLE, [9] * 5, "geohash")["level"].tolist() == [5, 6]


def test_no_rows_and_no_such_level():
    assert set(accuracy_by_level(TABLE.iloc[:0])["n"]) == {0}
    assert accuracy_by_length(TABLE.iloc[:0], []).empty
    with pytest.raises(InputError, match="levels 1 to 12"):
        accuracy_by_level(TABLE, "geohash", [13])
