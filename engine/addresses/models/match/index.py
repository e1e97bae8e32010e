"""An inverted index of the training rows' n-grams, which knows how local each n-gram is."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from engine.addresses.models.match import kernels
from engine.addresses.models.match.grams import grams_of

SLOTS = 48  # a query keeps this many n-grams, the rarest
_BUDGET = 1_500  # rows visited for a query, so its cost does not grow with the table
_COMMON_SHARE, _COMMON_ROWS = 0.05, 500  # an n-gram in more rows than both is ignored
_NEAR_KM = 0.05


class Query(NamedTuple):
    """Texts as the index sees them."""

    grams: np.ndarray  # (queries, SLOTS) known n-grams, rarest first, then -1
    weights: np.ndarray  # (queries, SLOTS, kinds)
    unknown: np.ndarray  # (queries,) how many n-grams no training row has


@dataclass(frozen=True)
class Index:
    """N-grams are numbered from the rarest; the common ones come last and have no rows."""

    keys: np.ndarray  # (all n-grams,) hashes
    locality: np.ndarray  # (vocabulary,) 1 if its rows are at one spot, 0 if they are anywhere
    starts: np.ndarray  # (rows + 1,)
    contents: np.ndarray  # each row's n-grams, doubled, plus one if only the name has it

    @classmethod
    def build(cls, texts: list[str], address_lengths: np.ndarray, points: np.ndarray) -> Index:
        """Index normalised texts, in random order, at ``points`` (rows, 3) in kilometres."""
        row, key, end = grams_of(texts)
        gram, keys = pd.factorize(key)
        in_name = end > address_lengths[row]
        entries = np.sort((row.astype(np.int64) << 32) | (gram << 1) | in_name)
        entries = entries[np.diff(entries >> 1, prepend=-1) != 0]  # once a row
        counts = np.bincount((entries & 0xFFFFFFFF) >> 1, minlength=len(keys))

        order = np.argsort(counts, kind="stable")
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        size = int((counts <= max(_COMMON_SHARE * len(texts), _COMMON_ROWS)).sum())
        gram = rank[(entries & 0xFFFFFFFF) >> 1]
        entries = np.sort(((entries & ~0xFFFFFFFE) | (gram << 1))[gram < size])
        starts = np.searchsorted(entries >> 32, np.arange(len(texts) + 1)).astype(np.int64)
        contents = (entries & 0xFFFFFFFF).astype(np.int32)
        return cls(
            keys[order], _locality(*_invert(starts, contents, size), points), starts, contents
        )

    def query(self, texts: list[str]) -> Query:
        """Look normalised texts up."""
        row, key, _ = grams_of(texts)
        gram = self._numbers.get_indexer(key)
        unknown = np.bincount(row[gram < 0], minlength=len(texts))
        known = (gram >= 0) & (gram < len(self.locality))
        entries = np.sort((row[known].astype(np.int64) << 32) | gram[known])
        entries = entries[np.diff(entries, prepend=-1) != 0]
        row = entries >> 32
        slot = np.arange(len(row)) - np.searchsorted(row, np.arange(len(texts)))[row]
        grams = np.full((len(texts), SLOTS), -1, dtype=np.int32)
        kept = slot < SLOTS
        grams[row[kept], slot[kept]] = entries[kept] & 0xFFFFFFFF
        return Query(grams, self.weights[grams], unknown)

    def nearest(self, query: Query, count: int) -> np.ndarray:
        """The rows (queries, count) most like each query, best first, then -1."""
        rows = len(self.starts) - 1
        found = np.full((len(query.grams), count), -1, dtype=np.int32)
        scratch = np.zeros(rows, np.float32), np.zeros(rows + 1, np.int32), np.zeros(count, "f4")
        weight, starts, postings, scale = self._search_tables
        kernels.retrieve(query.grams, weight, starts, postings, scale, _BUDGET, *scratch, found)
        return found

    def shared(self, query: Query, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight (2, kinds, Q, K) that rows' addresses and names share, and a bit a slot."""
        shared = np.zeros((2, query.weights.shape[2], *rows.shape), dtype=np.float32)
        masks, slots = np.zeros(rows.shape, np.int64), np.zeros(len(self.weights), np.int8)
        kernels.overlap(
            query.grams, query.weights, rows, self.starts, self.contents, slots, shared, masks
        )
        return shared, masks

    @cached_property
    def weights(self) -> np.ndarray:
        """(vocabulary + 1, 4), the last row for padding: plain, local, very local and rare."""
        counts = np.diff(self._postings[0])
        plain = np.log1p((len(self.starts) - 1) / counts) ** 2
        columns = plain, plain * (0.1 + self.locality) ** 2, plain * self.locality**6, 1 / counts
        return np.vstack([np.column_stack(columns), np.zeros(4)]).astype(np.float32)

    @cached_property
    def totals(self) -> np.ndarray:
        """(rows, 2, 4): the weights summed over each row's address, and over its name."""
        shape = len(self.starts) - 1, len(self.weights)
        in_name = (self.contents & 1).astype(np.float32)
        parts = (
            csr_array((x, self.contents >> 1, self.starts), shape) for x in (1 - in_name, in_name)
        )
        return np.stack([part @ self.weights for part in parts], axis=1)

    @property
    def unknown_weight(self) -> float:
        """The plain weight of an n-gram that no row has."""
        return float(np.log1p(len(self.starts) - 1) ** 2)

    def warm(self) -> None:
        """Build the look-up tables now, before threads would race to."""
        self.nearest(self.query(["0"]), 1)

    @cached_property
    def _numbers(self) -> pd.Index:
        return pd.Index(self.keys)

    @cached_property
    def _postings(self) -> tuple[np.ndarray, np.ndarray]:
        return _invert(self.starts, self.contents, len(self.locality))

    @cached_property
    def _search_tables(self) -> tuple[np.ndarray, ...]:
        scale = (self.totals[:, :, 1].sum(axis=1) + 1) ** np.float32(-0.5)
        return np.ascontiguousarray(self.weights[:, 1]), *self._postings, scale


def _invert(starts: np.ndarray, contents: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    ones = np.ones(len(contents), dtype=np.int8)
    by_gram = csr_array((ones, contents >> 1, starts), (len(starts) - 1, size)).tocsc()
    return by_gram.indptr.astype(np.int64), by_gram.indices.astype(np.int32)


def _locality(starts: np.ndarray, postings: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How near each n-gram's rows lie to each other, on a log scale from 50 m to the data's span.

    The rows are in random order, so each row and the next make a random pair. An n-gram with few
    pairs is drawn towards the mean.
    """

    def log_gaps(rows: np.ndarray) -> np.ndarray:
        squares = sum(np.diff(axis[rows]) ** 2 for axis in points.T.astype(np.float32))
        return np.log1p(np.sqrt(squares) / _NEAR_KM)

    span = max(float(log_gaps(np.arange(len(points))).sum()) / len(points), 1.0)
    closeness = np.append(np.maximum(1 - log_gaps(postings) / span, 0), 0)
    closeness[starts[1:] - 1] = 0  # the step from one n-gram's rows to the next's
    sums = np.add.reduceat(closeness, starts[:-1]) if len(postings) else np.zeros(0)
    pairs = np.diff(starts) - 1
    mean = sums[pairs == 1].mean() if (pairs == 1).any() else 0.5
    return ((sums + mean) / (pairs + 1)).astype(np.float32)
