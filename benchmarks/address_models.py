"""``cfm`` and its four baselines on Xi'an: ``python -m benchmarks.address_models [MODEL ...]``.

The runs stay in your store for the dashboard. A run that is already there is not timed again.
"""

import sys
import time
from typing import Any

import engine
from benchmarks.common import peak_gb, print_table, real_data
from engine.analysis.codes import accuracy_by_length, accuracy_by_level, paper_levels
from engine.data.dataset import Dataset
from engine.data.sources import load

MODELS = ("cfm", "bilstm", "rnn", "xgb-classification", "xgb-regression")


def measure(dataset: Dataset, model: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """A model's row of the main table, and of the table by length."""
    started = time.process_time()
    run = engine.train(dataset, model)
    cpu_seconds = time.process_time() - started
    test = run.predictions.query("split == 'test'")
    row = {
        "model": model,
        "median m": f"{1000 * test['error_km'].median():,.0f}",
        "mean m": f"{1000 * test['error_km'].mean():,.0f}",
    }
    for each in accuracy_by_level(test, "geosot", paper_levels()).itertuples():
        row[f"level {each.level} %"] = f"{each.accuracy:.1f}"
    row |= {
        "in radius %": f"{100 * (test['error_km'] <= test['radius_km']).mean():.1f}",
        "answered %": f"{100 * (test['status'] != 'not_found').mean():.1f}",
        "parameters": f"{run.facts['parameters']:,}",
        "fit s": f"{run.fit_seconds:.0f}",
        "CPU s": "stored" if run.cached else f"{cpu_seconds:.0f}",
    }
    lengths = dataset.corpus.texts.str.len()[test.index]
    by_length = accuracy_by_length(test, lengths, "geosot", [17]).itertuples()
    cells = {f"{each.length} (n={each.n:,})": f"{each.accuracy:.1f}" for each in by_length}
    return row, {"level 17 %, by characters": model, **cells}


def main() -> None:
    dataset = load(real_data("addresses/xian.csv.gz"))
    rows = [measure(dataset, model) for model in sys.argv[1:] or MODELS]
    for table in zip(*rows, strict=True):
        print_table(list(table))
    print(f"Peak memory: {peak_gb():.1f} GB")


if __name__ == "__main__":
    main()
