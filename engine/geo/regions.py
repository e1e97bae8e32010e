"""Which region each point is in."""

from __future__ import annotations

from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from engine.geo import boundaries
from engine.geo.distance import EARTH_RADIUS_KM, haversine_km, to_xyz

if TYPE_CHECKING:
    from scipy.spatial import KDTree

ELSEWHERE = "Elsewhere"
SNAP_KM = 50.0  # or a twentieth of the layer's breadth, if that is less
_OUTLINE_POINTS = 200_000
_SUITS = 0.9  # the share of points that a national layer must hold


def assign(lat: ArrayLike, lon: ArrayLike, layer: str | Path) -> pd.DataFrame:
    """Each point's ``region``, and whether it lay just outside and was ``snapped`` to it.

    A point far from every region is ``Elsewhere``; one with no coordinates gets "".
    """
    lat, lon = np.asarray(lat, dtype=float), np.asarray(lon, dtype=float)
    shapes = _shapes(layer, boundaries.version(layer))
    known = np.isfinite(lat) & np.isfinite(lon)
    which, points = pd.factorize((lon[known] + 180) % 360 - 180 + 1j * lat[known])
    found = shapes.containing(points.imag, points.real)
    outside = found < 0
    if outside.any():
        found[outside] = shapes.near(points.imag[outside], points.real[outside])
    region, snapped = np.full(len(lat), -2), np.zeros(len(lat), dtype=bool)
    region[known], snapped[known] = found[which], (outside & (found >= 0))[which]
    names = pd.array([*shapes.names, "", ELSEWHERE], dtype="str")  # -2 and -1 are the last two
    return pd.DataFrame({"region": names[region], "snapped": snapped})


def layer_for(lat: ArrayLike, lon: ArrayLike) -> str:
    """The built-in layer that suits these points: a country's own if nearly all are in it."""
    lat, lon = np.asarray(lat, dtype=float), np.asarray(lon, dtype=float)
    rows = np.flatnonzero(np.isfinite(lat) & np.isfinite(lon))
    if len(rows):
        rows = np.random.default_rng(0).choice(rows, min(len(rows), 2000), replace=False)
        layer = "china-provinces" if np.median(lon[rows]) > 0 else "us-states"
        if (assign(lat[rows], lon[rows], layer)["region"] != ELSEWHERE).mean() >= _SUITS:
            return layer
    return "countries"


def neighbour_order(layer: str | Path) -> list[str]:
    """The layer's region names, roughly west to east, with neighbours side by side."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    labels = pd.DataFrame([feature["properties"] for feature in boundaries.features(layer)])
    if len(labels) > 2:
        points = to_xyz(labels["lat"], labels["lon"])
        tree = linkage(points, "ward", optimal_ordering=len(labels) <= 500)  # that is cubic
        labels = labels.iloc[leaves_list(tree)]
    first, second = np.array_split(labels["lon"].to_numpy(), 2)
    eastward = not len(second) or np.median(first) <= np.median(second)
    return labels["name"].tolist()[:: 1 if eastward else -1]


class _Shapes:
    """A layer's polygons, ready to be asked about points."""

    def __init__(self, layer: str | Path) -> None:
        import geopandas as gpd

        regions = gpd.GeoDataFrame.from_features(boundaries.features(layer, fine=True))
        self.names = regions["name"].tolist()
        self._parts = regions.geometry.explode()  # indexed by region
        self._lock = Lock()  # GEOS builds a polygon's index on first use, with no lock of its own

    def containing(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """The region that holds each point, or -1."""
        import geopandas as gpd

        found = np.full(len(lat), -1)
        west, _, east, _ = self._parts.total_bounds
        for turn in (0, 360, -360):  # a layer may run on past the date line
            rows = np.flatnonzero((found < 0) & (lon + turn >= west) & (lon + turn <= east))
            if len(rows):
                index = gpd.points_from_xy(lon[rows] + turn, lat[rows]).sindex
                with self._lock:
                    part, point = index.query(self._parts, predicate="intersects")
                found[rows[point]] = self._parts.index[part]
        return found

    def near(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """The region whose outline is nearest on the globe, or -1 if none is near."""
        with self._lock:
            tree, owner, reach_km = self._outlines
        nearest = tree.query(to_xyz(lat, lon), distance_upper_bound=reach_km / EARTH_RADIUS_KM)[1]
        return np.append(owner, -1)[nearest]

    @cached_property
    def _outlines(self) -> tuple[KDTree, np.ndarray, float]:
        from scipy.spatial import KDTree

        outlines = self._parts.boundary
        points = outlines.segmentize(outlines.length.sum() / _OUTLINE_POINTS).get_coordinates()
        lat, lon = points["y"].to_numpy(), points["x"].to_numpy()
        reach_km = min(SNAP_KM, haversine_km(lat, lon, lat[0], lon[0]).max() / 20)
        return KDTree(to_xyz(lat, lon), balanced_tree=False), points.index.to_numpy(), reach_km


@lru_cache(maxsize=6)
def _shapes(layer: str | Path, _version: int) -> _Shapes:
    return _Shapes(layer)
