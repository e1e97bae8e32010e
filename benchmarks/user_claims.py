"""Two claims of Rahimi et al. 2018, tried on part of GeoText.

    python -m benchmarks.user_claims [--folds N] [--depths N ...] [--seeds N]

Figure 5: without gates a deep GCN gets worse, and with them it does not. Figure 4: with few labels
GCN and DCCA beat the MLP. A verdict needs a 95% interval of the paired difference in median error
that leaves out zero.
"""

import argparse
from collections.abc import Sequence

import pandas as pd

from benchmarks.common import empty_store, print_table
from benchmarks.users import held_out, scores
from engine.analysis.metrics import paired_difference
from engine.runs.spec import FOLDS


def verdict(favoured: pd.Series, other: pd.Series) -> str:
    """Whether the model that the paper favours has the lower median error."""
    found = paired_difference(favoured.to_numpy(), other.to_numpy(), "median_km")
    word = "holds" if found["high"] < 0 else "fails" if found["low"] > 0 else "unclear"
    return f"{word} ({found['low']:+.0f} to {found['high']:+.0f} km)"


def gates(depths: Sequence[int], folds: int) -> None:
    """The GCN at each depth, with and without gates."""
    rows = []
    for layers in depths:
        gated, plain = (
            held_out("gcn", folds, layers=layers, gates=on)["error_km"] for on in (True, False)
        )
        rows.append(
            {
                "hops": layers + 1,
                "gates": scores(gated),
                "no gates": scores(plain),
                "gates are better": verdict(gated, plain),
            }
        )
    print_table(rows)


def few_labels(seeds: int) -> None:
    """GCN and DCCA against the MLP, and the GCN against the densest place."""
    rows = []
    for fraction in (0.05, 0.01):
        error = {
            model: held_out(model, seeds=seeds, label_fraction=fraction)["error_km"]
            for model in ("gcn", "dcca", "mlp", "prior")
        }
        pairs = [("gcn", "mlp"), ("dcca", "mlp"), ("gcn", "prior")]
        verdicts = {f"{a} beats {b}": verdict(error[a], error[b]) for a, b in pairs}
        rows.append({"labels": f"{fraction:.0%}", **verdicts})
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=FOLDS, help="folds for the depths")
    parser.add_argument("--depths", type=int, nargs="+", default=[2, 3, 6, 10])
    parser.add_argument("--seeds", type=int, default=1, help="draws of the few labels")
    given = parser.parse_args()
    with empty_store():
        gates(given.depths, given.folds)
        few_labels(given.seeds)


if __name__ == "__main__":
    main()
