"""The training loop that models share: progress, a history, and stopping when dev stops gaining."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from engine.progress import report

DEV_ERROR = "dev_error_km"
_GAIN = 0.995  # a smaller gain than this is kept, but does not renew the patience


def train(
    stage: str,
    epochs: Iterator[dict[str, float]],
    state: Sequence[Any],
    *,
    most: int,
    patience: int,
) -> pd.DataFrame:
    """Run ``epochs``, leave ``state`` as it was after the best one, and return the history.

    ``epochs`` trains for one epoch and yields its measures, ``DEV_ERROR`` among them. ``state`` is
    the arrays, or detached tensors, that it changes in place.
    """
    history: list[dict[str, float]] = []
    best = [part.copy() if isinstance(part, np.ndarray) else part.clone() for part in state]
    least, to_beat, gained = np.inf, np.inf, 0
    report(stage, 0, most)
    for epoch, measures in enumerate(islice(epochs, most), start=1):
        history.append({"epoch": epoch, **measures})
        report(stage, epoch, most)
        if measures[DEV_ERROR] <= least:
            least = measures[DEV_ERROR]
            _copy(state, best)
        if least < _GAIN * to_beat:
            to_beat, gained = least, epoch
        if epoch - gained >= patience:
            break
    _copy(best, state)
    return pd.DataFrame(history)


def batches(rows: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows shuffled into equal batches of at most ``size``."""
    return np.array_split(rng.permutation(rows), -(-len(rows) // size))


def chunks(count: int, size: int = 16_384) -> Iterator[slice]:
    """Consecutive slices that cover ``count`` rows."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def _copy(sources: Iterable[Any], targets: Iterable[Any]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target[...] = source
