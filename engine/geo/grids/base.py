"""What every grid can do."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.geo.distance import EARTH_RADIUS_KM

KM_PER_DEGREE = EARTH_RADIUS_KM * np.pi / 180


class Grid(ABC):
    """Cells are arrays of digits (cells, level); ``digits[:, :k]`` are their level-k ancestors."""

    name: str
    base: int  # digits are below this
    max_level: int

    def encode(self, lat: ArrayLike, lon: ArrayLike, level: int) -> np.ndarray:
        """The cells that hold the points, as uint8 digits (points, level)."""
        self.check_level(level)
        a, b = (np.ravel(x).astype(np.float64) for x in np.broadcast_arrays(lat, lon))
        if not ((abs(a) <= 90) & (abs(b) <= 180)).all():
            raise InputError("a grid code needs a latitude within ±90 and a longitude within ±180")
        return self._encode(a, b, level).astype(np.uint8).reshape(len(a), level)

    def codes(self, lat: ArrayLike, lon: ArrayLike, level: ArrayLike) -> list[str]:
        """The written codes of points. ``level`` is one for all, or one for each."""
        a, b, levels = (np.ravel(x) for x in np.broadcast_arrays(lat, lon, level))
        found = np.empty(len(a), dtype=object)
        for each in np.unique(levels).tolist():
            rows = levels == each
            found[rows] = self.format(self.encode(a[rows], b[rows], each))
        return found.tolist()

    def parse(self, code: str) -> np.ndarray:
        """The digits (1, level) of a written code."""
        digits = np.array([self._parse(code.strip())], dtype=np.uint8)
        level = digits.shape[1]
        if not 1 <= level <= self.max_level or not all(
            self.possible(digits[:, :k])[0, digits[0, k]] for k in range(level)
        ):
            raise InputError(f"{code[:60]!r} is not the code of a {self.name} cell")
        return digits

    def centres(self, digits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Latitude and longitude of the cells' centres."""
        south, west, north, east = self.bounds(digits).T
        return (south + north) / 2, (west + east) / 2

    def level_for(self, radius_km: ArrayLike) -> np.ndarray:
        """The finest level whose cells are at least as wide as a circle of this radius."""
        sizes = np.array([self.cell_km(level) for level in range(1, self.max_level + 1)])
        return np.maximum(np.searchsorted(-sizes, -2 * np.asarray(radius_km), side="right"), 1)

    def check_level(self, level: int) -> None:
        """Raise unless the grid has this level."""
        if not 1 <= level <= self.max_level:
            raise InputError(f"{self.name} has levels 1 to {self.max_level}, not {level}")

    @abstractmethod
    def format(self, digits: np.ndarray) -> list[str]:
        """The cells' codes as the grid's users write them."""

    @abstractmethod
    def bounds(self, digits: np.ndarray) -> np.ndarray:
        """South, west, north and east of each cell (cells, 4), clipped to what exists."""

    @abstractmethod
    def possible(self, digits: np.ndarray) -> np.ndarray:
        """Which next digits name a real cell (cells, base). Level 0 is the whole Earth."""

    @abstractmethod
    def cell_km(self, level: int) -> float:
        """The side of a typical cell, at the equator."""

    @abstractmethod
    def _encode(self, lat: np.ndarray, lon: np.ndarray, level: int) -> np.ndarray: ...

    @abstractmethod
    def _parse(self, code: str) -> list[int]:
        """The digits of a code, or none if it is not written as this grid's are."""


def spell(digits: np.ndarray, alphabet: str) -> list[str]:
    """Each row of digits as a string."""
    letters = np.ascontiguousarray(np.array(list(alphabet))[digits])
    return letters.view(f"U{digits.shape[1]}").ravel().tolist()
