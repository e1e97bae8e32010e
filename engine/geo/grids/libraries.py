"""Geohash and S2, through ``pygeohash`` and Google's ``s2geometry``."""

import importlib
import re
from types import ModuleType
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.geo.distance import EARTH_RADIUS_KM
from engine.geo.grids.base import Grid, spell

_EARTH_KM2 = 4 * np.pi * EARTH_RADIUS_KM**2


class Geohash(Grid):
    """A level is one character, of 32."""

    name = "geohash"
    base = 32
    max_level = 12
    _ALPHABET = "0123456789bcdefghjkmnpqrstuvwxyz"

    def format(self, digits: np.ndarray) -> list[str]:
        return spell(digits, self._ALPHABET)

    def bounds(self, digits: np.ndarray) -> np.ndarray:
        box = _library("pygeohash").get_bounding_box
        return np.array([box(code) for code in self.format(digits)]).reshape(-1, 4)

    def possible(self, digits: np.ndarray) -> np.ndarray:
        return np.ones((len(digits), self.base), dtype=bool)

    def cell_km(self, level: int) -> float:
        return float(np.sqrt(np.pi / 2 * _EARTH_KM2 / 32**level))  # 360° by 180°, in 32^level parts

    def _encode(self, lat: np.ndarray, lon: np.ndarray, level: int) -> np.ndarray:
        encode = _library("pygeohash").encode
        points = zip(lat.tolist(), lon.tolist(), strict=True)
        return np.array([self._parse(encode(a, b, level)) for a, b in points])

    def _parse(self, code: str) -> list[int]:
        digits = [self._ALPHABET.find(letter) for letter in code.lower()]
        return [] if -1 in digits else digits


class S2(Grid):
    """Levels are S2's own, and codes are its tokens.

    The first digit is 4 × the cube's face + the child, so that a level is one digit here too.
    A cell is no box: ``bounds`` is the box around it, with west > east across the date line.
    """

    name = "s2"
    base = 24
    max_level = 30

    def format(self, digits: np.ndarray) -> list[str]:
        return [cell.ToToken() for cell in self._cells(digits)]

    def bounds(self, digits: np.ndarray) -> np.ndarray:
        s2 = _library("s2geometry")
        boxes = (s2.S2Cell(cell).GetRectBound() for cell in self._cells(digits))
        return np.array([_degrees(box.lo()) + _degrees(box.hi()) for box in boxes]).reshape(-1, 4)

    def centres(self, digits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = np.array([_degrees(cell.ToLatLng()) for cell in self._cells(digits)])
        lat, lon = points.reshape(-1, 2).T
        return lat, lon

    def possible(self, digits: np.ndarray) -> np.ndarray:
        children = 4 if digits.shape[1] else self.base
        return np.tile(np.arange(self.base) < children, (len(digits), 1))

    def cell_km(self, level: int) -> float:
        return float(np.sqrt(_EARTH_KM2 / 6 / 4**level))

    def _encode(self, lat: np.ndarray, lon: np.ndarray, level: int) -> np.ndarray:
        s2 = _library("s2geometry")
        points = zip(lat.tolist(), lon.tolist(), strict=True)
        return self._digits([s2.S2CellId(s2.S2LatLng.FromDegrees(*p)).id() for p in points], level)

    def _parse(self, code: str) -> list[int]:
        if not re.fullmatch("[0-9a-fA-F]{1,16}", code):
            return []
        cell = _library("s2geometry").S2CellId(int(code.ljust(16, "0"), 16))
        return self._digits([cell.id()], cell.level())[0].tolist() if cell.is_valid() else []

    def _digits(self, ids: list[int], level: int) -> np.ndarray:
        """A cell's id is 3 bits of face, 2 bits a level, and a closing 1."""
        digits = np.array(ids, dtype=np.uint64)[:, None] >> _shifts(level)
        digits[:, 1:] &= np.uint64(3)
        return digits

    def _cells(self, digits: np.ndarray) -> list[Any]:
        shifts, cell = _shifts(digits.shape[1]), _library("s2geometry").S2CellId
        ids = (digits.astype(np.uint64) << shifts).sum(axis=1) | np.uint64(1) << (shifts[-1] - 1)
        return [cell(each) for each in ids.tolist()]


def _shifts(level: int) -> np.ndarray:
    return (59 - 2 * np.arange(level)).astype(np.uint64)


def _degrees(point: Any) -> tuple[float, float]:
    return point.lat().degrees(), point.lng().degrees()


def _library(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise InputError(f"this grid needs the {name} package: pip install {name}") from None
