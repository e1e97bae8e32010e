"""Nested grids that name a place by a string of digits, one digit a level."""

from engine.errors import InputError
from engine.geo.grids.base import Grid
from engine.geo.grids.libraries import S2, Geohash
from engine.geo.grids.quaternary import GeoSOT, Quadtree

__all__ = ["GRIDS", "Grid", "grid"]

GRIDS: dict[str, Grid] = {each.name: each for each in (GeoSOT(), Quadtree(), Geohash(), S2())}


def grid(name: str = "geosot") -> Grid:
    """The grid of this name."""
    if (found := GRIDS.get(name.strip().lower())) is None:
        raise InputError(f"unknown grid {name!r}; use {', '.join(GRIDS)}")
    return found
