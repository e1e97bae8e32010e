"""The two loops that NumPy cannot do. Both leave the interpreter free for other threads."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True)
def retrieve(
    grams: np.ndarray,  # (queries, G) n-grams, rarest first, then -1
    weight: np.ndarray,  # (vocabulary,)
    starts: np.ndarray,  # (vocabulary + 1,) where each n-gram's rows begin in ``postings``
    postings: np.ndarray,
    scale: np.ndarray,  # (rows,) one over each row's norm
    budget: int,
    score: np.ndarray,  # (rows,) zeros; scratch
    touched: np.ndarray,  # (rows + 1,) scratch
    best: np.ndarray,  # (K,) scratch
    found: np.ndarray,  # (queries, K) of -1; filled with the best rows, best first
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
    grams: np.ndarray,  # (queries, G) as above
    rows: np.ndarray,  # (queries, K) candidates, or -1
    starts: np.ndarray,  # (rows + 1,) where each row's n-grams begin in ``contents``
    contents: np.ndarray,  # twice the n-gram, plus one if it is in the name; ascending in a row
    shared: np.ndarray,  # (queries, K, G) zeros; 1 where the address has it, 2 where the name has
) -> None:
    """Mark which of a query's n-grams each candidate has."""
    for query in range(rows.shape[0]):
        size = 0
        while size < grams.shape[1] and grams[query, size] >= 0:
            size += 1
        for candidate in range(rows.shape[1]):
            row = rows[query, candidate]
            if row < 0:
                continue
            slot, at, stop = 0, np.int64(starts[row]), starts[row + 1]
            while slot < size and at < stop:  # a merge, written without branches
                mine, theirs = grams[query, slot], contents[at] >> 1
                shared[query, candidate, slot] = (mine == theirs) * (1 + (contents[at] & 1))
                slot += mine <= theirs
                at += mine >= theirs
