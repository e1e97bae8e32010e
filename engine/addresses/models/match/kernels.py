"""The loops that NumPy does badly. Each leaves the interpreter free for other threads.

Shapes: Q queries, K candidates, G n-gram slots, C kinds of weight.
"""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def retrieve(
    grams: np.ndarray,  # (Q, G) n-grams, rarest first, then -1
    weight: np.ndarray,  # (vocabulary,)
    starts: np.ndarray,  # (vocabulary + 1,) where each n-gram's rows begin in ``postings``
    postings: np.ndarray,
    scale: np.ndarray,  # (rows,) one over each row's norm
    budget: int,
    score: np.ndarray,  # (rows,) zeros; scratch
    touched: np.ndarray,  # (rows + 1,) scratch
    best: np.ndarray,  # (K,) scratch
    found: np.ndarray,  # (Q, K) of -1; filled with the best rows, best first
) -> None:
    """Score rows by the n-grams they share with a query, until ``budget`` rows are visited."""
    last = found.shape[1] - 1
    for query in range(grams.shape[0]):
        count, left = 0, budget
        for slot in range(grams.shape[1]):
            gram = grams[query, slot]
            if gram < 0 or left <= 0:
                break
            first, stop, gain = starts[gram], starts[gram + 1], weight[gram]
            if stop - first > budget:
                stop = first + budget
            left -= stop - first
            for at in range(first, stop):
                row = postings[at]
                touched[count] = row
                count += score[row] == 0
                score[row] += gain
        for at in range(last + 1):
            best[at] = 0
        for seen in range(count):
            row = touched[seen]
            value = score[row] * scale[row]
            score[row] = 0
            if value > best[last]:
                at = last
                while at > 0 and best[at - 1] < value:
                    best[at], found[query, at] = best[at - 1], found[query, at - 1]
                    at -= 1
                best[at], found[query, at] = value, row


@numba.njit(cache=True, nogil=True)
def overlap(
    grams: np.ndarray,  # (Q, G) as above
    weights: np.ndarray,  # (Q, G, C)
    rows: np.ndarray,  # (Q, K) candidates, or -1
    starts: np.ndarray,  # (rows + 1,) where each row's n-grams begin in ``contents``
    contents: np.ndarray,  # twice the n-gram, plus one if it is in the name
    slots: np.ndarray,  # (vocabulary + 1,) zeros; scratch
    shared: np.ndarray,  # (2, C, Q, K) zeros; filled for each candidate's address and name
    masks: np.ndarray,  # (Q, K) zeros; filled with a bit for each slot that it shares
) -> None:
    """Sum the weights of the n-grams that each candidate shares with its query."""
    for query in range(rows.shape[0]):
        for slot in range(grams.shape[1]):
            slots[grams[query, slot]] = slot + 1
        for candidate in range(rows.shape[1]):
            row = rows[query, candidate]
            if row < 0:
                continue
            for at in range(starts[row], starts[row + 1]):
                slot = slots[contents[at] >> 1] - 1
                if slot >= 0:
                    masks[query, candidate] |= 1 << slot
                    for kind in range(weights.shape[2]):
                        shared[contents[at] & 1, kind, query, candidate] += weights[
                            query, slot, kind
                        ]
        for slot in range(grams.shape[1]):
            slots[grams[query, slot]] = 0


@numba.njit(cache=True, nogil=True, error_model="numpy")
def crowd(
    points: np.ndarray,  # (3, Q, K) km
    valid: np.ndarray,  # (Q, K)
    votes: np.ndarray,  # (V, Q, K)
    ranges: np.ndarray,  # (V,) squared km within which each kind of vote is heard
    masks: np.ndarray,  # (Q, K) from ``overlap``
    block: np.float32,  # squared km
    squares: np.ndarray,  # (Q, K, K) zeros; filled with squared distances from valid candidates
    heard: np.ndarray,  # (V, Q, K) zeros; filled
    pooled: np.ndarray,  # (Q, K) zeros; filled with the union of the masks within ``block``
) -> None:
    """For each candidate, what the candidates around it say."""
    count = valid.shape[1]
    for query in range(valid.shape[0]):
        x, y, z, union = points[0, query], points[1, query], points[2, query], pooled[query]
        for voter in range(count):
            if not valid[query, voter]:
                continue
            away, mask = squares[query, voter], masks[query, voter]
            x0, y0, z0 = x[voter], y[voter], z[voter]
            for at in range(count):
                dx, dy, dz = x[at] - x0, y[at] - y0, z[at] - z0
                away[at] = dx * dx + dy * dy + dz * dz
            for at in range(count):
                union[at] |= mask if away[at] < block else 0
            for kind in range(len(ranges)):
                reach, total = ranges[kind], heard[kind, query]
                vote = votes[kind, query, voter] * reach
                if vote > 0:
                    for at in range(count):
                        total[at] += vote / (away[at] + reach)
