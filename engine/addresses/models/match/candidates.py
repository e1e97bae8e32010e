"""The points that a text may be at. Shapes: Q queries, K candidates, F features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.addresses.models.match.evidence import weigh
from engine.addresses.models.match.index import Index
from engine.addresses.models.match.parsing import Parsed
from engine.addresses.models.match.roads import SCOPES, WINDOW, Roads

# Pairs of known houses, as positions in ``Roads.around``, through which a line is drawn.
_LINES = np.array([(1, 2), (0, 2), (1, 3), (1, 0), (2, 3), (5, 6), (9, 10)]).T
_MOST_BEYOND = 8  # a line is followed this many lengths past its pair
_SHIFTED = 6  # the best rows by text are also offered moved by the offsets in the two texts


class _Group(NamedTuple):
    """Candidates of one kind."""

    rows: np.ndarray  # (Q, k) the training row that each comes from, or -1
    points: np.ndarray  # (Q, k, 3) km
    features: list[np.ndarray]  # each (Q, k) or (k,); zero for the other kinds


class Candidates(NamedTuple):
    """Every kind side by side."""

    rows: np.ndarray  # (Q, K)
    valid: np.ndarray  # (Q, K)
    points: np.ndarray  # (Q, K, 3) km
    squares: np.ndarray  # (Q, K, K) squared distances between them
    features: np.ndarray  # (Q, F, K)
    recognised: np.ndarray  # (Q,) whether the text is at all like the training rows


@dataclass(frozen=True)
class Memory:
    """The training rows, searchable by text, by house number and by area."""

    index: Index
    roads: Roads
    centres: Roads  # the middle row of each road, district and city, filed as house number 0
    known: Parsed
    points: np.ndarray  # (rows, 3) km

    @classmethod
    def build(cls, known: Parsed, address_lengths: np.ndarray, points: np.ndarray) -> Memory:
        """Index rows that are in random order."""
        index = Index.build(known.text.tolist(), address_lengths, points)
        roads = Roads.build(known.road_keys, known.number, points)
        centres = Roads.build(known.centre_keys, np.zeros_like(known.number), points)
        return cls(index, roads, centres, known, points)

    def candidates(self, asked: Parsed, count: int) -> Candidates:
        """``count`` rows by text, and the points that house numbers, offsets and areas suggest."""
        query = self.index.query(asked.text.tolist())
        alike = self.index.nearest(query, count)
        houses = self.roads.around(asked.road_keys, asked.number).reshape(-1, SCOPES * WINDOW)
        groups = [
            self._rows(alike, houses),
            self._lines(asked, houses),
            self._shifted(asked, alike[:, :_SHIFTED]),
            self._centres(asked),
        ]
        rows = np.hstack([group.rows for group in groups]).astype(np.int32)
        rows[(rows < 0).all(axis=1), 0] = 0  # a text like nothing still gets a guess
        points = np.concatenate([group.points for group in groups], axis=1)
        points[:, 0] = self.points[rows[:, 0]]
        voters = (rows >= 0) & (np.arange(rows.shape[1]) < groups[0].rows.shape[1])
        evidence = weigh(self.index, query, asked, self.known, rows, points, voters)

        width = len(evidence.columns) + sum(len(group.features) for group in groups)
        features = np.zeros((len(rows), width, rows.shape[1]), dtype=np.float32)
        for at, column in enumerate(evidence.columns):
            features[:, at] = column
        start = 0
        for group in groups:
            stop = start + group.rows.shape[1]
            for column in group.features:
                at += 1
                features[:, at, start:stop] = column
            start = stop
        return Candidates(rows, rows >= 0, points, evidence.squares, features, evidence.recognised)

    def _rows(self, alike: np.ndarray, houses: np.ndarray) -> _Group:
        """Training rows, each once."""
        rows = np.hstack([alike, houses.astype(np.int32)])
        earlier = np.tri(rows.shape[1], k=-1, dtype=bool)[alike.shape[1] :]
        later = rows[:, alike.shape[1] :]
        later[((later[:, :, None] == rows[:, None, :]) & earlier).any(axis=2)] = -1
        return _Group(rows, self.points[rows], [])

    def _lines(self, asked: Parsed, houses: np.ndarray) -> _Group:
        """Where the house would be on the line through each pair of known houses."""
        a, b = houses[:, _LINES[0]], houses[:, _LINES[1]]
        low, high = self.known.number[a], self.known.number[b]
        share = (asked.number[:, None] - low) / np.where(high == low, 1, high - low)
        usable = (a >= 0) & (b >= 0) & (share != 0) & (share > -_MOST_BEYOND)
        share = np.where(usable, share, 0)
        step = self.points[b] - self.points[a]
        length = np.linalg.norm(step, axis=2)
        features = [
            np.ones(1),
            np.log1p(np.maximum(-share, 0)),  # how far beyond the pair it lies
            np.log(length + 0.01) / 3,
            np.log(length * np.minimum(np.abs(share), 1 - share) + 0.01) / 3,
            np.log((length + 0.01) / (np.abs(high - low) + 1)) / 3 + 2,  # km a number
            (high - low) % 2 == 0,
        ]
        nearer = np.where(usable, np.where(share > 0.5, b, a), -1)
        return _Group(nearer, self.points[a] + share[:, :, None] * step, features)

    def _shifted(self, asked: Parsed, rows: np.ndarray) -> _Group:
        """Each row moved back to its landmark, and then out as the query says."""
        shift = asked.offset[:, None] - self.known.offset[rows]  # (Q, k, 2)
        up = self.points[rows] / np.linalg.norm(self.points[rows], axis=2, keepdims=True)
        east = np.cross([0, 0, 1], up)
        east /= np.linalg.norm(east, axis=2, keepdims=True) + 1e-12
        points = self.points[rows] + shift[:, :, :1] * east + shift[:, :, 1:] * np.cross(up, east)
        return _Group(np.where(shift.any(axis=2), rows, -1), points, [np.ones(1)])

    def _centres(self, asked: Parsed) -> _Group:
        """The middle of the road, the district and the city: the answers when nothing is alike."""
        rows = self.centres.around(asked.centre_keys, np.zeros_like(asked.number))[:, :, 1]
        rows[asked.road == 0, 0] = -1
        return _Group(rows, self.points[rows], [np.array([1, 0, 0]), np.array([0, 1, 1])])
