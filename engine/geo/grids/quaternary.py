"""GeoSOT and the plain quadtree. Each makes an axis a 32-bit word and interleaves the two."""

import re
from abc import abstractmethod

import numpy as np

from engine.geo.grids.base import KM_PER_DEGREE, Grid, spell

_BITS = 32
_LAT, _LON = 90, 180  # an axis is known by its limit


class Quaternary(Grid):
    """A grid whose digit at level k holds bit k of the latitude's word and of the longitude's."""

    base = 4
    max_level = _BITS
    _place: dict[int, int]  # which bit of a digit each axis takes

    def bounds(self, digits: np.ndarray) -> np.ndarray:
        (south, north), (west, east) = (
            self._span(self._join(digits, axis), digits.shape[1], axis) for axis in (_LAT, _LON)
        )
        return np.stack([south, west, north, east], axis=1)

    def possible(self, digits: np.ndarray) -> np.ndarray:
        level = digits.shape[1] + 1
        allowed = np.ones((len(digits), self.base), dtype=bool)
        for axis, place in self._place.items():
            bit = (np.arange(self.base) >> place) & 1
            words = self._join(digits, axis)[:, None] | bit << (_BITS - level)
            low, high = self._span(words, level, axis)
            allowed &= low < high
        return allowed

    def _encode(self, lat: np.ndarray, lon: np.ndarray, level: int) -> np.ndarray:
        digits = np.zeros((len(lat), level), dtype=np.uint8)
        for axis, degrees in ((_LAT, lat), (_LON, lon)):
            octets = self._word(degrees, axis).astype(">u4").view(np.uint8).reshape(-1, 4)
            digits |= np.unpackbits(octets, axis=1)[:, :level] << self._place[axis]
        return digits

    def _join(self, digits: np.ndarray, axis: int) -> np.ndarray:
        """An axis's word, with zeros below the cell's level."""
        bits = (digits >> self._place[axis]) & 1
        return bits @ (1 << np.arange(_BITS - 1, _BITS - 1 - digits.shape[1], -1, dtype=np.int64))

    @abstractmethod
    def _word(self, degrees: np.ndarray, axis: int) -> np.ndarray: ...

    @abstractmethod
    def _span(self, words: np.ndarray, level: int, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """The degrees that cells run from and to. They are equal where there is no such cell."""


class GeoSOT(Quaternary):
    """GB/T 40087-2021. A word is sign (1 bit), degrees (8), minutes (6), seconds (6), 1/2048 s.

    South and west mirror north and east. Minutes and seconds 60 to 63 do not exist.
    """

    name = "geosot"
    _place = {_LAT: 1, _LON: 0}  # noqa: RUF012
    _SECOND = 2048  # in ticks
    _MINUTE = 60 * _SECOND
    _DEGREE = 60 * _MINUTE

    def format(self, digits: np.ndarray) -> list[str]:
        return [
            f"G{code[:9]}-{code[9:15]}-{code[15:21]}.{code[21:]}".rstrip("-.")
            for code in spell(digits, "0123")
        ]

    def cell_km(self, level: int) -> float:
        return float(self._ticks(np.array(1 << (_BITS - level)))) / self._DEGREE * KM_PER_DEGREE

    def _parse(self, code: str) -> list[int]:
        written = re.fullmatch(r"[Gg]?[0-3]+([-.][0-3]+)*", code)
        return [int(digit) for digit in re.findall("[0-3]", code)] if written else []

    def _word(self, degrees: np.ndarray, axis: int) -> np.ndarray:
        # The nudge, under a micron, keeps 116.3 on the corner that its float just misses.
        ticks = np.floor(abs(degrees) * self._DEGREE + 1e-5).astype(np.int64)
        whole, rest = np.divmod(np.minimum(ticks, axis * self._DEGREE - 1), self._DEGREE)
        minutes, rest = np.divmod(rest, self._MINUTE)
        return (degrees < 0).astype(np.int64) << 31 | whole << 23 | minutes << 17 | rest

    def _span(self, words: np.ndarray, level: int, axis: int) -> tuple[np.ndarray, np.ndarray]:
        first = words & 0x7FFF_FFFF
        near, far = (
            np.minimum(self._ticks(word) / self._DEGREE, axis)
            for word in (first, first + (1 << (_BITS - level)))
        )
        mirrored = words >> 31 == 1
        return np.where(mirrored, -far, near), np.where(mirrored, -near, far)

    def _ticks(self, words: np.ndarray) -> np.ndarray:
        """Unsigned words as ticks. A minute or second that does not exist takes up no room."""
        in_minute = np.minimum(words & 0x1_FFFF, self._MINUTE)
        in_degree = np.minimum((words >> 17 & 63) * self._MINUTE + in_minute, self._DEGREE)
        return (words >> 23) * self._DEGREE + in_degree


class Quadtree(Quaternary):
    """Halvings of a square of 512°, which give the code in table 2 of Qian et al. (2020)."""

    name = "quadtree"
    _place = {_LAT: 0, _LON: 1}  # noqa: RUF012
    _DEGREE = 1 << 23  # in ticks

    def format(self, digits: np.ndarray) -> list[str]:
        return spell(digits, "0123")

    def cell_km(self, level: int) -> float:
        return 512 / 2**level * KM_PER_DEGREE

    def _parse(self, code: str) -> list[int]:
        return [int(digit) for digit in code] if re.fullmatch("[0-3]+", code) else []

    def _word(self, degrees: np.ndarray, axis: int) -> np.ndarray:
        ticks = np.floor(degrees * self._DEGREE).astype(np.int64)
        return np.minimum(ticks, axis * self._DEGREE - 1) + 256 * self._DEGREE

    def _span(self, words: np.ndarray, level: int, axis: int) -> tuple[np.ndarray, np.ndarray]:
        low = words / self._DEGREE - 256
        return np.clip(low, -axis, axis), np.clip(low + 512 / 2**level, -axis, axis)
