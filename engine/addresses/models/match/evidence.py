"""The features of a candidate. Shapes: Q queries, K candidates, C kinds of n-gram weight."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from engine.addresses.models.match import kernels
from engine.addresses.models.match.index import SLOTS, Index, Query
from engine.addresses.models.match.parsing import Parsed

# Each kind of vote is heard within these distances: by text, by local text, by anyone, by number.
_RANGES_KM = ((0.05, 0.3, 2.0, 20.0), (0.1, 1.0), (0.2, 3.0), (0.5,))
_BLOCK_KM = 0.25
_TINY = np.float32(1e-6)
# A text is recognised if it reaches either of these, or names a known road or a place in the data.
_LEAST_COSINE, _LEAST_EXPLAINED = 0.24, 0.5


class Evidence(NamedTuple):
    """What is known of each candidate."""

    columns: list[np.ndarray]  # each (Q, K) or (Q, 1); the first two are relative similarities
    squares: np.ndarray  # (Q, K, K) squared distances between candidates
    recognised: np.ndarray  # (Q,)


def weigh(
    index: Index,
    query: Query,
    asked: Parsed,
    known: Parsed,
    rows: np.ndarray,
    points: np.ndarray,
    voters: np.ndarray,
) -> Evidence:
    """Compare each query with its candidates, and those with each other."""
    (in_address, in_name), masks = index.shared(query, rows)  # (C, Q, K)
    common = in_address + in_name
    whole = query.weights.sum(axis=1).T[:, :, None] + np.float32(0.01)  # (C, Q, 1)
    address, name = np.ascontiguousarray(index.totals[rows].transpose(2, 3, 0, 1)) + np.float32(
        0.01
    )
    cosine = common / np.sqrt(whole * (address + name))
    relative = cosine / (cosine.max(axis=2, keepdims=True) + _TINY)
    known_share = whole[0] / (whole[0] + query.unknown[:, None] * index.unknown_weight)
    text = [
        *relative,
        *cosine[:2],
        *(common[1:3] / whole[1:3]),
        *(in_address[:2] / address[:2]),
        *(in_name[:2] / name[:2]),
        *(np.log1p(common[2:]) / 3),
        in_name[1] / (common[1] + np.float32(0.01)),
        known_share,
    ]
    houses, same_road, by_number = _houses(asked, known, rows)
    areas, in_area = _areas(asked, known, rows, points)

    kinds = np.stack([np.square(np.square(relative[1])), np.square(relative[2]), voters, by_number])
    kinds *= voters
    kinds /= kinds.sum(axis=2, keepdims=True) + _TINY
    squares, heard, pooled = _crowd(kinds, points, rows >= 0, masks)
    # A crossing's two roads are named by different neighbours, so pool what the block shares.
    bits = np.unpackbits(pooled[:, :, None].view(np.uint8), axis=2, count=SLOTS, bitorder="little")
    block = (bits.astype(np.float32) @ query.weights).transpose(2, 0, 1)[1:3] / whole[1:3]

    recognised = (
        (cosine[0] * np.sqrt(known_share) >= _LEAST_COSINE)
        | (common[0] / whole[0] * known_share >= _LEAST_EXPLAINED)
        | same_road
        | (in_area & (common[0] > 0))
    )
    columns = [*text, *houses, *areas, *kinds[3:], *np.sqrt(heard), *block]
    return Evidence(columns, squares, recognised.any(axis=1))


def _crowd(
    kinds: np.ndarray, points: np.ndarray, valid: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    votes = np.repeat(kinds, [len(ranges) for ranges in _RANGES_KM], axis=0)
    ranges = np.square(np.concatenate(_RANGES_KM), dtype=np.float32)
    local = np.ascontiguousarray((points - points[:, :1]).transpose(2, 0, 1), dtype=np.float32)
    squares = np.zeros((*valid.shape, valid.shape[1]), dtype=np.float32)
    heard, pooled, block = np.zeros_like(votes), np.zeros_like(masks), np.float32(_BLOCK_KM**2)
    kernels.crowd(local, valid, votes, ranges, masks, block, squares, heard, pooled)
    return squares, heard, pooled


def _houses(
    asked: Parsed, known: Parsed, rows: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Features of road and number; whether it is on the road; and a vote for the nearest number."""
    road, side, number = asked.road[:, None], asked.side[:, None], asked.number[:, None]
    their_side, their_number = known.side[rows], known.number[rows]
    same_road = (known.road[rows] == road) & (road != 0) & (rows >= 0)
    other_side = (their_side != side) & (their_side != 0) & (side != 0)
    numbered = (their_number >= 0) & (number >= 0)
    both = same_road & numbered & ~other_side
    gap = np.abs(their_number - number).astype(np.float32)
    log_gap = np.log1p(gap) / 4
    shift = known.offset[rows] - asked.offset[:, None]
    columns: list[Any] = [
        same_road,
        same_road & other_side,
        same_road & (their_side == side),
        both,
        both * log_gap,
        both & (gap == 0),
        both & ((their_number ^ number) & 1 == 0),
        both * np.log1p(gap / (np.abs(number) + 10).astype(np.float32)),
        (numbered & ~same_road) * (2 - log_gap),  # on a grid, parallel streets share numbers
        number >= 0,
        their_number >= 0,
        asked.lane[:, None],
        known.lane[rows],
        np.log1p(20 * (np.abs(shift[:, :, 0]) + np.abs(shift[:, :, 1]))),
        asked.offset.any(axis=1, keepdims=True),
    ]
    return columns, same_road, both / (gap + 2)


def _areas(
    asked: Parsed, known: Parsed, rows: np.ndarray, points: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """How it lies to the place that the gazetteer finds in the text, and whether it is in it."""
    radius_km = asked.anchor_km[:, None].astype(np.float32)
    named = radius_km > 0
    away = np.square((points - asked.anchor[:, None]).astype(np.float32))
    radii = np.sqrt(away[:, :, 0] + away[:, :, 1] + away[:, :, 2]) / (radius_km + np.float32(0.1))
    same_district = named & (known.area[:, 0][rows] == asked.area[:, :1])
    columns: list[Any] = [named, np.log1p(radius_km) / 2, named * np.log1p(radii), same_district]
    return columns, same_district | (named & (radii < 2))
