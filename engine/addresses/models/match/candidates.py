"""The points that a text may be at, and the evidence for each.

Shapes: Q queries, K candidates, G n-gram slots.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.addresses.models.match.index import Index, Query
from engine.addresses.models.match.parsing import Parsed
from engine.addresses.models.match.roads import SCOPES, WINDOW, Roads

# Pairs of known houses, as positions in ``Roads.around``, through which a line is drawn.
_LINES = np.array([(1, 2), (0, 2), (1, 3), (1, 0), (2, 3), (5, 6), (9, 10)]).T
_CROWD_KM = (0.05, 0.3, 2.0, 20.0)
_BLOCK_KM = (0.15, 1.0)


class Candidates(NamedTuple):
    """Training rows, then points interpolated between pairs of them by house number."""

    rows: np.ndarray  # (Q, K) the row, or for an interpolated point the nearer row
    valid: np.ndarray  # (Q, K)
    points: np.ndarray  # (Q, K, 3) km
    squares: np.ndarray  # (Q, K, K) squared distances between them
    features: np.ndarray  # (Q, F, K)
    likeness: np.ndarray  # (Q,) the best cosine with any candidate


@dataclass(frozen=True)
class Memory:
    """The training rows, searchable by text and by house number."""

    index: Index
    roads: Roads
    known: Parsed
    points: np.ndarray  # (rows, 3) km

    @classmethod
    def build(cls, known: Parsed, address_lengths: np.ndarray, points: np.ndarray) -> Memory:
        """Index rows that are in random order."""
        index = Index.build(known.text.tolist(), address_lengths, points)
        return cls(index, Roads.build(known.road_keys, known.number, points), known, points)

    def candidates(self, asked: Parsed, count: int) -> Candidates:
        """``count`` rows by text, the known houses on either side, and points between those."""
        query = self.index.query(asked.text.tolist())
        houses = self.roads.around(asked.road_keys, asked.number).reshape(-1, SCOPES * WINDOW)
        rows = np.hstack([self.index.nearest(query, count), houses.astype(np.int32)])
        rows[:, 0] = np.maximum(rows[:, 0], 0)  # a text like nothing still gets a guess
        earlier = np.tri(rows.shape[1], k=-1, dtype=bool)[count:]
        rows[:, count:][((houses[:, :, None] == rows[:, None, :]) & earlier).any(axis=2)] = -1

        near, line_points, line_features = self._lines(asked, houses)
        points = np.concatenate([self.points[rows], line_points], axis=1)
        rows = np.hstack([rows, near.astype(np.int32)])
        valid = rows >= 0
        local = (points - points[:, :1]).astype(np.float32)
        squares = np.zeros((*rows.shape, rows.shape[1]), dtype=np.float32)
        for axis in np.ascontiguousarray(local.transpose(2, 0, 1)):
            gaps = axis[:, :, None] - axis[:, None, :]
            squares += np.square(gaps, out=gaps)

        text, likeness = _text_features(self.index, query, rows, squares)
        columns = [
            *text,
            *_house_features(asked, self.known, rows, squares),
            *_area_features(asked, self.known, rows, points),
        ]
        features = np.zeros((len(rows), len(columns) + len(line_features), rows.shape[1]), "f4")
        for at, column in enumerate(columns):
            features[:, at] = column
        features[:, len(columns) :, -near.shape[1] :] = np.stack(line_features, axis=1)
        return Candidates(rows, valid, points, squares, features, likeness)

    def _lines(
        self, asked: Parsed, houses: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """Where the house would be on the line through each pair of known houses."""
        a, b = houses[:, _LINES[0]], houses[:, _LINES[1]]
        low, high = self.known.number[a], self.known.number[b]
        share = (asked.number[:, None] - low) / np.where(high == low, 1, high - low)
        usable = (a >= 0) & (b >= 0) & (share != 0) & (share > -8)
        share = np.where(usable, share, 0)
        step = self.points[b] - self.points[a]
        length = np.sqrt(np.square(step).sum(axis=2))
        features = [
            np.ones(share.shape),
            np.log1p(np.maximum(-share, 0)),  # how far beyond the pair it lies
            np.log(length + 0.01) / 3,
            np.log(length * np.minimum(np.abs(share), 1 - share) + 0.01) / 3,
            np.log((length + 0.01) / (np.abs(high - low) + 1)) / 3 + 2,  # km a number
            (high - low) % 2 == 0,
        ]
        near = np.where(usable, np.where(share > 0.5, b, a), -1)
        return near, self.points[a] + share[:, :, None] * step, features


def _text_features(
    index: Index, query: Query, rows: np.ndarray, squares: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """How alike the texts are, and how much the candidates nearby agree."""
    marks = index.shared(query, rows)
    shared = (marks > 0).astype(np.float32)  # (Q, K, G)
    weights = index.weights[query.grams]  # (Q, G, 4)
    asked = weights.sum(axis=1)[:, :, None] + np.float32(0.01)  # (Q, 4, 1)
    common = np.ascontiguousarray((shared @ weights).transpose(0, 2, 1))  # (Q, 4, K)
    in_name = ((marks == 2).astype(np.float32) @ weights).transpose(0, 2, 1)
    address, name = np.ascontiguousarray(index.totals[rows].transpose(2, 0, 3, 1)) + np.float32(
        0.01
    )
    cosine = common / np.sqrt(asked * (address + name))
    relative = cosine / (cosine.max(axis=2, keepdims=True) + np.float32(1e-6))
    unknown = query.unknown[:, None] * index.unknown_weight
    known_share = asked[:, 0] / (asked[:, 0] + unknown)
    columns = [
        *relative.transpose(1, 0, 2),
        *cosine.transpose(1, 0, 2)[:2],
        *(common / asked).transpose(1, 0, 2)[1:3],
        *((common - in_name) / address).transpose(1, 0, 2)[:2],
        *(in_name / name).transpose(1, 0, 2)[:2],
        *(np.log1p(common[:, 2:]) / 3).transpose(1, 0, 2),
        in_name[:, 1] / (common[:, 1] + np.float32(0.01)),
        known_share,
    ]
    votes = np.stack([relative[:, 1] ** 4, relative[:, 2] ** 2, rows >= 0], axis=2)  # (Q, K, 3)
    votes /= votes.sum(axis=1, keepdims=True) + np.float32(1e-6)
    for km in _CROWD_KM:
        crowd = np.float32(km**2) / (squares + np.float32(km**2)) @ votes
        columns += [*np.sqrt(crowd).transpose(2, 0, 1)]
    for km in _BLOCK_KM:  # a crossing's two roads are named by different neighbours
        block = np.minimum((squares < km**2).astype(np.float32) @ shared, 1) @ weights
        covered = block.transpose(0, 2, 1)[:, 1:3] / asked[:, 1:3]
        columns += [*covered.transpose(1, 0, 2)]
    return columns, (cosine[:, 0] * np.sqrt(known_share)).max(axis=1)


def _house_features(
    asked: Parsed, known: Parsed, rows: np.ndarray, squares: np.ndarray
) -> list[np.ndarray]:
    """Whether it is on the same road, and how far along."""
    road, side, number, lane = (column[:, None] for column in asked[1:5])
    their_road, their_side, their_number = known.road[rows], known.side[rows], known.number[rows]
    same_road = (their_road == road) & (road != 0) & (rows >= 0)
    other_side = (their_side != side) & (their_side != 0) & (side != 0)
    numbered = (their_number >= 0) & (number >= 0)
    both = same_road & numbered & ~other_side
    gap = np.abs(their_number - number).astype(np.float32)
    log_gap = np.log1p(gap) / 4
    votes = both / (gap + 2)
    votes /= votes.sum(axis=1, keepdims=True) + np.float32(1e-9)
    crowd = np.float32(0.25) / (squares + np.float32(0.25)) @ votes[:, :, None]
    return [
        same_road,
        same_road & other_side,
        same_road & (their_side == side),
        both,
        both * log_gap,
        both & (gap == 0),
        both & ((their_number ^ number) & 1 == 0),
        both * np.log1p(gap / (np.abs(number) + 10).astype(np.float32)),
        (numbered & ~same_road) * (2 - log_gap),  # on a grid, parallel streets share numbers
        votes,
        crowd[:, :, 0],
        number >= 0,
        their_number >= 0,
        lane,
        known.lane[rows],
    ]


def _area_features(
    asked: Parsed, known: Parsed, rows: np.ndarray, points: np.ndarray
) -> list[np.ndarray]:
    """How it lies to the place that the gazetteer finds in the text."""
    radius_km = asked.anchor_km[:, None]
    named = radius_km > 0
    away = points - asked.anchor[:, None]
    away_km = np.sqrt(np.einsum("qkd,qkd->qk", away, away))
    return [
        named,
        np.log1p(radius_km) / 2,
        named * np.log1p(away_km / (radius_km + 0.1)),
        named & (known.area[rows, 0] == asked.area[:, :1]),
    ]
