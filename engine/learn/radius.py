"""Turning a model's own doubt into a radius that holds the truth four times in five."""

from dataclasses import dataclass

import numpy as np

COVERAGE = 0.8
_FLOOR_KM = 0.001
_MOST_KM = 20_016.0  # half way round the Earth


@dataclass(frozen=True)
class Radius:
    """``radius = exp(shift) * doubt ** slope``. Store it with ``dataclasses.asdict``."""

    slope: float
    shift: float

    @classmethod
    def fit(cls, doubt_km: np.ndarray, error_km: np.ndarray) -> "Radius":
        """Calibrate on held-out rows. ``doubt_km`` is any distance that grows with the error.

        The slope is the one with the least quantile loss; the shift is the split-conformal
        quantile, which gives the coverage whatever the slope.
        """
        x, y = _log(doubt_km), _log(error_km)
        rank = min(1.0, COVERAGE * (len(y) + 1) / len(y))

        def line(slope: float) -> tuple[float, float, float]:
            shift = float(np.quantile(y - slope * x, rank))
            miss = y - slope * x - shift
            return float(np.maximum(COVERAGE * miss, (COVERAGE - 1) * miss).sum()), slope, shift

        _, slope, shift = min(line(slope) for slope in np.linspace(0.1, 1.5, 15).tolist())
        return cls(slope, shift)

    def __call__(self, doubt_km: np.ndarray) -> np.ndarray:
        """The radius in kilometres."""
        return np.clip(np.exp(self.shift + self.slope * _log(doubt_km)), _FLOOR_KM, _MOST_KM)


def _log(km: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(np.asarray(km, dtype=np.float64), _FLOOR_KM))
