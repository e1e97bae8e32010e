"""k-d tree cells: places holding similar numbers of people (Roller et al. 2012)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Cells:
    """A partition of some points.

    ``table`` has a row a cell: its members' median ``lat`` and ``lon``, their ``count``, and the
    box ``south``, ``west``, ``north``, ``east``. The boxes tile the points' bounding box. ``east``
    exceeds 180 for a box that crosses the date line.
    """

    table: pd.DataFrame
    members: np.ndarray  # (points,) the cell of each point

    def __len__(self) -> int:
        return len(self.table)


def kd_cells(lat: np.ndarray, lon: np.ndarray, bucket: int) -> Cells:
    """Halve the wider side until a cell has at most ``bucket`` points, or only equal ones."""
    points = np.column_stack([lat, _unwrapped(np.asarray(lon, dtype=np.float64))])
    members = np.zeros(len(points), dtype=np.int64)
    rows: list[tuple[float, ...]] = []
    pending = [(np.arange(len(points)), points.min(axis=0), points.max(axis=0))]
    while pending:
        inside, low, high = pending.pop()
        extent = np.ptp(points[inside], axis=0)
        if len(inside) <= bucket or not extent.any():
            members[inside] = len(rows)
            rows.append((*np.median(points[inside], axis=0), *low, *high, len(inside)))
            continue
        axis = int(extent.argmax())
        values = points[inside, axis]
        cut = np.median(values)
        if cut == values.max():
            cut = values.min()
        along = np.arange(2) == axis
        pending.append((inside[values > cut], np.where(along, cut, low), high))
        pending.append((inside[values <= cut], low, np.where(along, cut, high)))

    table = pd.DataFrame(rows, columns=["lat", "lon", "south", "west", "north", "east", "count"])
    table.loc[table["lon"] > 180, "lon"] -= 360
    table.loc[table["west"] > 180, ["west", "east"]] -= 360
    return Cells(table, members)


def _unwrapped(lon: np.ndarray) -> np.ndarray:
    """Longitudes with the seam moved from the date line to the widest gap between them."""
    ordered = np.sort(lon)
    gaps = np.diff(ordered, prepend=ordered[-1] - 360)
    return np.where(lon < ordered[gaps.argmax()], lon + 360, lon)
