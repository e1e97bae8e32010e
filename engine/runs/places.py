"""The regions that a dataset's rows, and a run's guesses, fall in. Worked out once and cached."""

from __future__ import annotations

from typing import TYPE_CHECKING

from engine import cache
from engine.data.dataset import Dataset

if TYPE_CHECKING:
    import pandas as pd


def true_regions(dataset: Dataset) -> pd.DataFrame:
    """``region`` and ``snapped`` of each row's true point."""
    from engine.geo import regions

    lat, lon = dataset.labels["lat"].to_numpy(), dataset.labels["lon"].to_numpy()
    build = lambda: cache.Bundle(tables={"r": regions.assign(lat, lon, regions.layer_for(lat, lon))})
    return cache.cached("regions", dataset.key, build).tables["r"]
