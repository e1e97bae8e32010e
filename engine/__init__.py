"""Wherelab: a workbench for text geolocation.

>>> import engine
>>> run = engine.train("simulated-users", "sgc", label_fraction=0.1)
>>> run.metrics["dev"]["median_km"], run.predictions  # doctest: +SKIP
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import InputError

if TYPE_CHECKING:
    from engine.data.dataset import Dataset
    from engine.runs.store import Run

__all__ = ["InputError", "load", "train"]


def load(data: str | Path | Dataset) -> Dataset:
    """A dataset."""
    from engine.data import sources
    from engine.data.dataset import Dataset

    return data if isinstance(data, Dataset) else sources.load(data)


def train(
    data: str | Path | Dataset, model: str | None = None, *, device: str = "auto", **settings: Any
) -> Run:
    """Train a model, or return the cached run."""
    from engine.runs.spec import RunSpec
    from engine.runs.training import train_run

    dataset = load(data)
    return train_run(dataset, RunSpec.of(dataset, model, **settings), device)
