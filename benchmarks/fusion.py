"""``fusion`` on part of GeoText under the five-fold protocol, with parts taken away.

python -m benchmarks.fusion [accuracy] [ablation] [choice] [refit]
"""

import argparse
import time
from statistics import median
from typing import Any

import engine
from benchmarks.common import empty_store, print_table
from benchmarks.users import FRACTIONS, geotext, held_out, scores
from engine.runs.spec import LABEL_CHOICES

SEEDS = 3
ABLATIONS: dict[str, dict[str, Any]] = {
    "nothing": {},
    "the weights of local words": {"word_weights": False},
    "the regressions": {"regressions": False},
    "the labels of linked users": {"link_votes": False},
    "the votes of words and popular accounts": {"word_votes": False},
    "the scorer's hidden layer": {"width": 0},
    "points between the places": {"refine": False},
    "the graph": {"evidence": "text"},
    "the text": {"evidence": "graph"},
}


def accuracy() -> None:
    """Scores beside ``prior``'s on the same labels, and how far its confidence can be trusted."""
    rows = []
    for name, fraction in FRACTIONS.items():
        test, prior = (
            held_out(model, seeds=SEEDS if fraction else 1, label_fraction=fraction)
            for model in ("fusion", "prior")
        )
        surer = test[test["radius_km"] <= test["radius_km"].median()]
        rows.append(
            {
                "labels": name,
                "fusion": scores(test["error_km"]),
                "prior": scores(prior["error_km"]),
                "% in radius": f"{100 * (test['error_km'] <= test['radius_km']).mean():.1f}",
                "Acc@161 of the surer half": f"{100 * (surer['error_km'] <= 161).mean():.1f}",
            }
        )
    print_table(rows)


def ablation() -> None:
    """All labels, less one part at a time."""
    print_table(
        [
            {"without": name, "scores": scores(held_out("fusion", **settings)["error_km"])}
            for name, settings in ABLATIONS.items()
        ]
    )


def choice() -> None:
    """Random labels against chosen ones."""
    rows = []
    for fraction in (0.01, 0.02, 0.05, 0.1):
        pooled = {
            how: held_out("fusion", seeds=2, label_fraction=fraction, label_choice=how)
            for how in LABEL_CHOICES
        }
        cells = {how: scores(test["error_km"]) for how, test in pooled.items()}
        rows.append({"labels": f"{fraction:.0%}", **cells})
    print_table(rows)


def refit() -> None:
    """The whole Python call for a label fraction that is not cached yet."""
    corpus, row = geotext(), {}
    engine.train(corpus, fold=0)
    for fraction in (0.01, 0.05, 0.2, 0.5):
        seconds = []
        for seed in range(100, 103):
            started = time.perf_counter()
            engine.train(corpus, fold=0, label_fraction=fraction, seed=seed)
            seconds.append(time.perf_counter() - started)
        row[f"{fraction:.0%} labels, s"] = f"{median(seconds):.2f}"
    print_table([row])


def main() -> None:
    parts = {part.__name__: part for part in (accuracy, ablation, choice, refit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen).difference(parts):
        parser.error(f"unknown part {unknown.pop()}")
    with empty_store():
        for name in chosen:
            parts[name]()


if __name__ == "__main__":
    main()
