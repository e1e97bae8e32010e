"""Labels counted for each place: those of linked users, and of users who share a local word.

Every count is a sum over labelled users, so a person's own label is taken out exactly.
"""

from __future__ import annotations

import numpy as np
import torch
from scipy.sparse import csr_array

from engine.learn.loop import chunks
from engine.learn.sparse import Sparse
from engine.users.models.fusion.links import Links, Reach, held, look_up, rows_of, with_data
from engine.users.models.fusion.places import Places

_TOGETHER_KM = 80.0
_DOUBT_PAIRS = 10  # pairs of users at random that every word is taken to have besides its own
_LEAST_LOCALITY = 0.02
_POWER = 1.5


def one_hot(home: np.ndarray, places: int) -> csr_array:
    """(people, places) from each one's place, which is -1 for those without a label."""
    starts = np.concatenate([[0], np.cumsum(home >= 0)]).astype(np.int32)
    columns = home[home >= 0].astype(np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), (len(home), places))


class LinkVotes:
    """The labels that are one and two steps away."""

    def __init__(self, links: Links, labels: csr_array) -> None:
        self._links, self._labels = links, labels  # Y (users, places)
        self._one_step = links.step @ labels

    def __call__(self, reach: Reach, own: np.ndarray, home: np.ndarray) -> dict[str, csr_array]:
        """Votes (people, places) by source."""
        two_steps = reach.step @ self._one_step
        return {
            "direct": reach.direct @ self._labels,
            "circles": reach.circles @ self._labels,
            "two steps": _less_own(two_steps, home, self._links.returning(reach, own)),
        }


class TokenVotes:
    """Each word or account votes for its users' places, more loudly the closer those are.

    A token's locality is the mean closeness of the pairs of labelled users who use it, where
    closeness is zero on average and counts for more where few people live.
    """

    def __init__(self, used: csr_array, labels: csr_array, places: Places) -> None:
        self._used = used  # (users, tokens)
        counts = csr_array((labels.shape[1], used.shape[1]), dtype=np.float32)
        for part in chunks(used.shape[0], 65_536):
            block = used[part]
            counts += labels[part].T.tocsr() @ with_data(block, block.data > 0)
        self._counts = counts = counts.T.tocsr()  # (tokens, places), with sorted indices
        self._users = counts.sum(axis=1)

        # For each count, how close one of its users is to all the token's other users.
        closeness = _closeness(places)
        to_others = -closeness.diagonal().cpu().numpy()[counts.indices]
        for part in chunks(counts.shape[0], 2048):
            block = counts[part]
            to_all = Sparse(block, places.device).times(closeness).cpu().numpy()
            span = slice(counts.indptr[part.start], counts.indptr[part.stop])
            to_others[span] += to_all[rows_of(block), block.indices]
        token = rows_of(counts)
        pairs = np.bincount(token, counts.data * to_others, minlength=counts.shape[0])
        self._weight = _loudness(pairs, self._users)
        without_one = _loudness(pairs[token] - 2 * to_others, self._users[token] - 1)
        self._weight_without = with_data(counts, without_one)  # were one user there unlabelled
        self._heard = (self._weight > 0) | (np.diff(self._weight_without.indptr) > 0)

    def __call__(self, used: csr_array, own: np.ndarray, home: np.ndarray) -> csr_array:
        """Votes (people, places) for people who use these tokens."""
        row, token = rows_of(used), used.indices
        counted = held(used, self._used, own) & (home >= 0)[row] & self._heard[token]
        weight = self._weight[token]
        weight[counted] = look_up(self._weight_without, token[counted], home[row[counted]])
        weight *= used.data > 0
        votes = with_data(used, weight) @ self._counts
        return _less_own(votes, home, np.bincount(row[counted], weight[counted], len(own)))


def _closeness(places: Places) -> torch.Tensor:
    """(places, places) a kernel, centred so that two labels at random score zero."""
    share = places.count / places.count.sum()
    kernel = places.nearness(_TOGETHER_KM)
    scale = (kernel @ share).rsqrt()
    kernel = scale[:, None] * kernel * scale
    mean = kernel @ share
    kernel = kernel - mean - mean[:, None] + share @ mean
    return kernel / (share @ kernel.diagonal()).clamp(min=1e-3)


def _loudness(pairs: np.ndarray, users: np.ndarray) -> np.ndarray:
    """The weight of each user's vote, from the summed closeness of a token's ordered pairs."""
    locality = pairs / (users * (users - 1) + _DOUBT_PAIRS)
    audible = np.maximum(locality - _LEAST_LOCALITY, 0)
    return (audible**_POWER / np.maximum(users, 1)).astype(np.float32)


def _less_own(votes: csr_array, home: np.ndarray, weight: np.ndarray) -> csr_array:
    row = rows_of(votes)
    return with_data(votes, np.maximum(votes.data - weight[row] * (votes.indices == home[row]), 0))
