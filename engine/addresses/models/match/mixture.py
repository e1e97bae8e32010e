"""From a mixture over candidates to one point, its doubt, and the distinct places in it."""

from typing import NamedTuple

import numpy as np

from engine.learn.radius import COVERAGE

_STEPS = 3
_HALVINGS = 12
_APART_KM, _APART_SCALES = 2.0, 3.0  # a candidate beyond both is at another place


class Mixture(NamedTuple):
    """Shapes are Q queries by K candidates."""

    points: np.ndarray  # (Q, K, 3) km
    squares: np.ndarray  # (Q, K, K) squared distances
    probability: np.ndarray
    scale: np.ndarray  # squared km

    def centre(self) -> tuple[np.ndarray, np.ndarray]:
        """The point (Q, 3) with the least expected root of the error, and each candidate's share.

        It starts from the best candidate and takes reweighted means, so between two rival places
        it picks one and never the empty ground between them.
        """
        losses = self.squares + self.scale[:, :, None]
        expected = self.probability[:, None] @ np.sqrt(np.sqrt(losses, out=losses), out=losses)
        best = np.where(self.probability > 0, expected[:, 0], np.inf).argmin(axis=1)
        away = self.squares[np.arange(len(best)), best]
        for _ in range(_STEPS):
            share = self.probability * (away + self.scale) ** np.float32(-0.75)
            share = share / share.sum(axis=1, keepdims=True, dtype=np.float64)
            centre = (share[:, None, :] @ self.points)[:, 0]
            away = self.away(centre)
        return centre, share

    def away(self, centre: np.ndarray) -> np.ndarray:
        """Squared distances (Q, K) from a point."""
        gaps = (self.points - centre[:, None]).astype(np.float32)
        return np.square(gaps[:, :, 0]) + np.square(gaps[:, :, 1]) + np.square(gaps[:, :, 2])

    def doubt_km(self, centre: np.ndarray) -> np.ndarray:
        """About the radius that holds four fifths of the mixture, found by bisection."""
        away = self.away(centre)
        log_radius, step = np.full((len(away), 1), 2, dtype=np.float32), 4.0
        for _ in range(_HALVINGS):
            square = np.exp(2 * log_radius)
            inner = np.maximum(square - away, 0)
            held = (self.probability * inner / (inner + self.scale)).sum(axis=1, keepdims=True)
            log_radius += np.where(held < COVERAGE, np.float32(step), np.float32(-step))
            step /= 2
        return np.exp(log_radius[:, 0])

    def at_place(self, centre: np.ndarray) -> np.ndarray:
        """Which candidates (Q, K) are at the same place as a point."""
        return self.away(centre) <= np.maximum(_APART_KM**2, _APART_SCALES**2 * self.scale)

    def only(self, kept: np.ndarray) -> "Mixture":
        """The mixture of some candidates (Q, K)."""
        probability = self.probability * kept
        return self._replace(probability=probability / probability.sum(axis=1, keepdims=True))
