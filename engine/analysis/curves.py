"""Curves over scored rows: the spread of errors, and whether a model knows when it is unsure."""

import numpy as np
import pandas as pd

from engine.analysis.metrics import METRICS

_SHORTEST_KM = 0.001


def error_distribution(error_km: np.ndarray) -> pd.DataFrame:
    """The ``share`` (percent) of rows within each ``error_km``."""
    share = np.linspace(1, 100, 100)
    distance = np.maximum(np.percentile(error_km, share), _SHORTEST_KM)
    return pd.DataFrame({"error_km": distance, "share": share})


def coverage_curve(table: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The metric on the ``kept`` percent of rows with the smallest radius."""
    ranked = table.dropna(subset="radius_km").sort_values("radius_km", kind="stable")
    error, radius = ranked["error_km"].to_numpy(), ranked["radius_km"].to_numpy()
    counts = np.unique(np.ceil(np.linspace(0.1, 1, 19) * len(error)).astype(int))
    counts = counts[counts > 0]
    return pd.DataFrame(
        {
            "kept": 100 * counts / max(len(error), 1),
            "value": [float(METRICS[metric](error[:count])) for count in counts],
            "radius_km": radius[counts - 1],
            "n": counts,
        }
    )


def radius_calibration(table: pd.DataFrame, bins: int = 5) -> pd.DataFrame:
    """How often the radius ``holds`` the truth (percent, Wilson interval), from small to large."""
    stated = table.dropna(subset="radius_km")
    group = (stated["radius_km"].rank(method="min") - 1) * bins // max(len(stated), 1)
    inside = stated.assign(holds=stated["error_km"] <= stated["radius_km"])
    found = inside.groupby(group).agg(
        radius_km=("radius_km", "median"), holds=("holds", "mean"), n=("holds", "size")
    )
    p, n, z = found["holds"], found["n"], 1.96
    centre = (p + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * np.sqrt(p * (1 - p) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    found = found.assign(holds=100 * p, low=100 * (centre - half), high=100 * (centre + half))
    return found.reset_index(drop=True)


def bands(table: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """The mean ``value`` of repeated runs, with the ``low`` and ``high`` of the ``runs``."""
    grouped = table.groupby(by, dropna=False)[value]
    return grouped.agg(value="mean", low="min", high="max", runs="size").reset_index()
