"""Training a spec into a stored run."""

from __future__ import annotations

import shutil
import time
from typing import TYPE_CHECKING, Any

from engine import cache
from engine.data.dataset import Dataset
from engine.progress import report
from engine.runs.memory import require_room
from engine.runs.spec import RunSpec
from engine.runs.store import IMPORTED, KIND, Run

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


def train_run(dataset: Dataset, spec: RunSpec, device: str = "auto") -> Run:
    """The stored run of this spec, trained first if there is none."""
    if (device := device.strip().lower()) not in ("auto", "cpu"):
        from engine.learn.device import choose_device

        choose_device(device)
    key = spec.key(dataset)
    workspace = cache.folder("checkpoints", key)
    trained = False

    def build() -> cache.Bundle:
        import pandas as pd

        from engine.runs.labels import problem_for, splits_for

        nonlocal trained
        trained = True
        require_room(spec.entry, dataset.rows)
        report(f"Preparing {spec.model}")
        problem = problem_for(dataset, spec, device, workspace)
        model = spec.entry.implementation()
        started = time.perf_counter()
        fit = model.fit(problem, spec.config)
        seconds = time.perf_counter() - started
        report("Scoring and saving")
        split = splits_for(dataset, spec.protocol.fold)
        table = _prediction_table(dataset, fit.predictions, split, problem.train.rows)
        seen = pd.concat(
            pd.DataFrame({"row": labels.rows, "role": role})
            for role, labels in (("train", problem.train), ("dev", problem.dev))
        )
        meta = _meta(
            dataset,
            table,
            parameters=int(fit.parameters),
            train_labels=len(problem.train),
            dev_labels=len(problem.dev),
            device=str(fit.device),
        )
        meta |= {"settings": spec.settings(), "version": spec.entry.version}
        meta |= {"fit_seconds": seconds, "state": fit.state.meta}
        tables = {**fit.state.tables, "predictions": table, "labels_seen": seen}
        return cache.Bundle(meta, tables, fit.state.arrays)

    cache.cached(KIND, key, build)
    shutil.rmtree(workspace, ignore_errors=True)
    return Run.open(key, cached=not trained)


def store_predictions(dataset: Dataset, predicted: pd.DataFrame, name: str) -> Run:
    """Another system's ``lat``, ``lon`` and ``radius_km`` for a dataset's rows, as a run."""
    import numpy as np

    split = dataset.labels["split"].to_numpy(dtype=object)
    table = _prediction_table(dataset, predicted, split, np.flatnonzero(split == "train"))
    key = cache.digest(dataset.key, IMPORTED, predicted.to_numpy(float).tolist())
    meta = _meta(dataset, table, parameters=None, train_labels=None, dev_labels=None, device=None)
    meta |= {"settings": {"model": IMPORTED}, "name": name, "version": 0}
    meta |= {"fit_seconds": 0.0, "state": {}}
    cache.cached(KIND, key, lambda: cache.Bundle(meta, {"predictions": table}))
    return Run.open(key)


def _prediction_table(
    dataset: Dataset, predicted: pd.DataFrame, split: np.ndarray, labelled: np.ndarray
) -> pd.DataFrame:
    import pandas as pd

    from engine.geo.distance import haversine_km

    truth = dataset.labels
    predicted = predicted.reset_index(drop=True)
    table = pd.DataFrame({"id": dataset.corpus.ids, "split": split})
    table["true_lat"], table["true_lon"] = truth["lat"], truth["lon"]
    point = ["lat", "lon", "radius_km"]
    table[point] = predicted[point].astype("float64")
    table["error_km"] = haversine_km(truth["lat"], truth["lon"], table["lat"], table["lon"])
    table["labelled"] = table.index.isin(labelled)
    return table.join(predicted.drop(columns=point))


def _meta(dataset: Dataset, table: pd.DataFrame, **facts: Any) -> dict[str, Any]:
    from engine.analysis.metrics import by_split

    facts |= {"rows": dataset.rows, "created": time.time()}
    return {"dataset": dataset.key, "metrics": by_split(table), "facts": facts}
