"""Quantities in words."""

from math import isfinite


def distance(km: float) -> str:
    """``85 m``, ``1.2 km``, ``1,091 km``."""
    if not isfinite(km):
        return "–"
    if abs(km) < 0.9995:
        return f"{1000 * km:.0f} m"
    return f"{km:.1f} km" if abs(km) < 9.95 else f"{km:,.0f} km"


def duration(seconds: float) -> str:
    """A rough length of time."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def disk(size: int) -> str:
    """A number of bytes."""
    return f"{size / 1e6:.1f} MB" if size < 1e9 else f"{size / 1e9:.1f} GB"
