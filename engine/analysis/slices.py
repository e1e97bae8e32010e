"""Finding the groups of rows on which a model does worst."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from engine.analysis.metrics import METRICS, measure

_SHORTLIST = 24
COLUMNS = ["slice", "conditions", "n", "value", "low", "high", "share_of_rows", "share_of_error"]


def binned(values: np.ndarray, edges: list[int] | None = None) -> pd.Categorical:
    """Whole numbers in named ranges that start at ``edges``, or in quarters."""
    if edges is None:
        quartiles = np.quantile(values, [0.25, 0.5, 0.75])
        edges = sorted({0, *(int(float(f"{quartile:.2g}")) for quartile in quartiles)})
    names = [f"{a}" if b == a + 1 else f"{a}–{b - 1}" for a, b in pairwise(edges)]
    codes = np.searchsorted(edges, values, side="right") - 1
    return pd.Categorical.from_codes(codes, [*names, f"{edges[-1]}+"], ordered=True)


def worst_slices(
    error_km: np.ndarray, facets: pd.DataFrame, metric: str, smallest: int = 15, most: int = 12
) -> pd.DataFrame:
    """Slices of one facet or two that are worse than the whole, most surely so first.

    They are ranked by the kinder end of their interval, so that a small slice has to be clearly
    bad. A pair is kept only if it is worse than both of its parts and much smaller than either.
    """
    measured = METRICS[metric]
    sign = 1 if measured.unit == "km" else -1  # so that larger is worse
    overall = sign * float(measured(error_km)) if len(error_km) else 0.0
    values = pd.Series(measured.value(error_km), index=facets.index)
    found: dict[tuple[tuple[str, str], ...], tuple[float, int]] = {}
    for names in [*combinations(facets, 1), *combinations(facets, 2)]:
        groups = values.groupby([facets[n] for n in names], observed=True)
        stats = groups.agg([measured.reduce, "size"]).reset_index()
        for *levels, value, n in stats[stats["size"] >= smallest].itertuples(index=False):
            key = tuple(zip(names, levels, strict=True))
            parts = [found[(part,)] for part in key] if len(key) > 1 else []
            if all(sign * value > worse and n < 0.8 * size for worse, size in parts):
                found[key] = (sign * value, n)
    promise = {k: (bad - overall) * n**0.5 for k, (bad, n) in found.items() if bad > overall}
    shortlist = sorted(promise, key=promise.__getitem__, reverse=True)[:_SHORTLIST]
    table = _described(error_km, facets, [dict(key) for key in shortlist], metric)
    ranked = table.sort_values("low" if sign > 0 else "high", ascending=sign < 0, kind="stable")
    return ranked.head(most).reset_index(drop=True)


def members(facets: pd.DataFrame, conditions: dict[str, str]) -> np.ndarray:
    """Which rows a slice holds."""
    return np.all(
        [(facets[name] == level).to_numpy() for name, level in conditions.items()], axis=0
    )


def profile(
    error_km: np.ndarray, facets: pd.DataFrame, name: str, metric: str, smallest: int, most: int
) -> pd.DataFrame:
    """The slices of one facet: its ``most`` largest levels, in their own order if they have one."""
    sizes = facets[name].value_counts()
    levels = sizes[sizes >= smallest].head(most).index
    ordered = levels.sort_values() if facets[name].cat.ordered else levels
    return _described(error_km, facets, [{name: level} for level in ordered], metric)


def _described(
    error_km: np.ndarray, facets: pd.DataFrame, chosen: list[dict[str, str]], metric: str
) -> pd.DataFrame:
    rows = []
    for conditions in chosen:
        error = error_km[members(facets, conditions)]
        label = " and ".join(f"{name}: {level}" for name, level in conditions.items())
        shares = 100 * len(error) / len(error_km), 100 * error.sum() / max(error_km.sum(), 1e-9)
        rows.append([label, conditions, len(error), *measure(error, metric), *shares])
    return pd.DataFrame(rows, columns=COLUMNS)
