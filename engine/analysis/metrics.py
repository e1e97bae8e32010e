"""The measures of a prediction table, with bootstrap intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

RESAMPLES = 1000
_MOST_DRAWN = 2000


@dataclass(frozen=True)
class Metric:
    """A measure of errors: ``reduce`` of each row's ``value``."""

    label: str
    unit: str  # "km" (lower is better) or "%" (higher is better)
    value: Callable[[np.ndarray], np.ndarray]
    reduce: str = "mean"

    def __call__(self, error_km: np.ndarray) -> np.ndarray:
        """The measure along the last axis."""
        return getattr(np, self.reduce)(self.value(error_km), axis=-1)


def _within(label: str, km: float) -> Metric:
    return Metric(label, "%", lambda error: 100.0 * (error <= km))


METRICS = {
    "acc161": _within("Acc@161", 161),
    "mean_km": Metric("Mean error", "km", np.asarray),
    "median_km": Metric("Median error", "km", np.asarray, "median"),
    "acc1": _within("Within 1 km", 1),
    "acc01": _within("Within 100 m", 0.1),
}
TASK_METRICS = {
    "users": ("acc161", "median_km", "mean_km"),
    "addresses": ("median_km", "mean_km", "acc1", "acc01"),
}


def interval(statistic: Callable[[np.ndarray], np.ndarray], n: int) -> tuple[float, float, float]:
    """A statistic of ``n`` rows and its seeded 95% bootstrap interval.

    ``statistic`` maps row numbers (..., m) to values (...). Past 2,000 rows the resamples stay that
    size and their spread is shrunk by sqrt(m / n), so the cost does not grow with the table.
    """
    value = float(statistic(np.arange(n)))
    m = min(n, _MOST_DRAWN)
    draws = statistic(_resamples(n, m))
    low, high = value + (np.quantile(draws, [0.025, 0.975]) - value) * np.sqrt(m / n)
    return value, float(low), float(high)


@lru_cache(maxsize=2)  # every metric of dev and of test, in run after run
def _resamples(n: int, m: int) -> np.ndarray:
    return np.random.default_rng(0).integers(n, size=(RESAMPLES, m))


def measure(error_km: np.ndarray, name: str) -> tuple[float, float, float]:
    """One metric and its interval."""
    metric = METRICS[name]
    values, reduce = metric.value(error_km), getattr(np, metric.reduce)
    return interval(lambda rows: reduce(values[rows], axis=-1), len(values))


def summarise(table: pd.DataFrame) -> dict[str, float]:
    """Every metric of some scored rows, with ``NAME_low`` and ``NAME_high`` beside each."""
    error = table["error_km"].to_numpy()
    summary: dict[str, float] = {"n": len(error)}
    for name in METRICS:
        summary[name], summary[f"{name}_low"], summary[f"{name}_high"] = measure(error, name)
    if (stated := table[table["radius_km"].notna()]).size:
        summary["coverage"] = float(100 * (stated["error_km"] <= stated["radius_km"]).mean())
    return summary


def by_split(table: pd.DataFrame) -> dict[str, dict[str, float]]:
    """The summary of dev and test; of train only where there is nothing else to score."""
    scored = table[table["error_km"].notna()]
    splits = [s for s in ("dev", "test") if (scored["split"] == s).any()] or ["train"]
    return {split: summarise(scored[scored["split"] == split]) for split in splits}


def by_group(error_km: pd.Series, groups: pd.Series, name: str) -> pd.DataFrame:
    """One metric (``value``) and the row count (``n``) for each group."""
    metric = METRICS[name]
    values = pd.Series(metric.value(error_km.to_numpy()), index=error_km.index)
    return values.groupby(groups, observed=True).agg(value=metric.reduce, n="size")


def paired_difference(first_km: np.ndarray, second_km: np.ndarray, name: str) -> dict[str, float]:
    """First minus second on the same rows, resampled in pairs."""
    metric = METRICS[name]
    found = interval(lambda rows: metric(first_km[rows]) - metric(second_km[rows]), len(first_km))
    return dict(zip(("difference", "low", "high"), found, strict=True))
