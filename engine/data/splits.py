"""The seeded split of a table that names none."""

import numpy as np
import pandas as pd

from engine.data.dataset import Task

SEED = 2018
HELD_OUT = {"users": 0.2, "addresses": 0.1}  # the share of dev, and of test


def seeded_split(task: Task, table: pd.DataFrame) -> pd.Series:
    """``train``, ``dev`` or ``test`` for each row with coordinates, and "" for the others.

    Rows with the same address stay on one side, whatever their width, case and spacing.
    """
    labelled = table["lat"].notna().to_numpy()
    if task == "addresses":
        address = table["address"].where(table["address"] != "", table["text"])[labelled]
        plain = address.str.normalize("NFKC").str.lower().str.replace(r"\s+", "", regex=True)
        group = pd.factorize(plain)[0]
    else:
        group = np.arange(labelled.sum())
    sizes = np.bincount(group)
    # RandomState's stream is frozen, so a file keeps its split under every NumPy.
    order = np.random.RandomState(SEED).permutation(len(sizes))
    quota = max(1, round(HELD_OUT[task] * len(group)))
    side = np.zeros(len(sizes), dtype=int)
    waiting = order[sizes[order] <= quota] if (sizes <= quota).sum() >= 3 else order
    for held_out in (2, 1):
        filled = int(np.searchsorted(np.cumsum(sizes[waiting]), quota)) + 1
        taken = max(0, min(filled, len(waiting) - held_out))  # leave some for the other sides
        side[waiting[:taken]], waiting = held_out, waiting[taken:]
    split = np.full(len(table), "", dtype=object)
    split[labelled] = np.array(["train", "dev", "test"], dtype=object)[side[group]]
    return pd.Series(split, index=table.index, dtype="str")
