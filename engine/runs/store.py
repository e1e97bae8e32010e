"""Stored runs: finding, reading and deleting them."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from engine import cache
from engine.data.dataset import Dataset
from engine.errors import DamagedError, InputError
from engine.runs.registry import MODELS
from engine.runs.spec import Protocol, RunSpec, describe

if TYPE_CHECKING:
    import pandas as pd

KIND = "runs"
IMPORTED = "imported"
_SHORTEST_PREFIX = 4


@dataclass(frozen=True)
class Run:
    """A trained model and its predictions, or predictions imported from elsewhere."""

    key: str
    _bundle: cache.Bundle = field(repr=False, compare=False)
    cached: bool = field(default=True, compare=False)  # false if the call that gave it trained it

    @classmethod
    def open(cls, key: str, *, cached: bool = True) -> Run:
        """The stored run with exactly this key."""
        return cls(key, cache.read(cache.folder(KIND, key)), cached)

    @property
    def settings(self) -> dict[str, Any]:
        """``model``, and every setting that is not at its default."""
        return self._bundle.meta["settings"]

    @property
    def name(self) -> str:
        """The settings in a few words."""
        return self._bundle.meta.get("name") or describe(self.settings)

    @cached_property
    def dataset(self) -> Dataset:
        """The dataset that it was trained on."""
        return Dataset.open(self.dataset_key)

    @property
    def dataset_key(self) -> str:
        """The key of that dataset."""
        return self._bundle.meta["dataset"]

    @property
    def metrics(self) -> dict[str, dict[str, float]]:
        """For each scored split: ``n``, ``acc161``, ``mean_km``, ``median_km`` and more."""
        return self._bundle.meta["metrics"]

    @property
    def fit_seconds(self) -> float:
        """How long fitting and predicting took."""
        return self._bundle.meta["fit_seconds"]

    @property
    def facts(self) -> dict[str, Any]:
        """``rows``, ``parameters``, ``train_labels``, ``dev_labels``, ``device``, ``created``."""
        return self._bundle.meta["facts"]

    @property
    def offers(self) -> tuple[str, ...]:
        """What it can show beyond predictions: ``model`` if it can place new text, its entry's
        offers, and the names of its tables."""
        entry = MODELS.get(self.settings["model"])
        loadable = entry is not None and entry.version == self._bundle.meta["version"]
        return (*(("model", *entry.offers) if entry and loadable else ()), *self._bundle.tables)

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each of the dataset's: ``id``, ``split``, ``true_lat``, ``true_lon``, ``lat``,
        ``lon``, ``radius_km``, ``error_km``, and ``labelled`` (its label was trained on)."""
        return self._bundle.tables["predictions"].copy(deep=False)

    @property
    def state(self) -> cache.Bundle:
        """What the model stored."""
        return cache.Bundle(self._bundle.meta["state"], self._bundle.tables, self._bundle.arrays)

    @cached_property
    def model(self) -> Any:
        """The loaded model, on the CPU: a ``Locator`` or a ``Geocoder``."""
        if "model" not in self.offers:
            raise InputError(f"run {self.key} holds predictions only; train a model to place text")
        from engine.contract import Problem
        from engine.runs.labels import labels_at

        spec = RunSpec.of(self.dataset, **self.settings)
        seen = self._bundle.tables["labels_seen"]
        train, dev = (seen.loc[seen["role"] == r, "row"].to_numpy() for r in ("train", "dev"))
        problem = Problem(
            self.dataset.corpus,
            labels_at(self.dataset, train),
            labels_at(self.dataset, dev),
            spec.protocol.seed,
            evidence=self.settings.get("evidence", Protocol.evidence),
        )
        return spec.entry.implementation().load(problem, spec.config, self.state)

    def summary(self) -> dict[str, Any]:
        """The run as plain JSON values."""
        return {
            "run": self.key,
            "cached": self.cached,
            "name": self.name,
            "model": self.settings["model"],
            "settings": self.settings,
            "dataset": self.dataset.name,
            "simulated": self.dataset.simulated,
            "fit_seconds": self.fit_seconds,
            **self.facts,
            "metrics": self.metrics,
        }

    def delete(self) -> None:
        """Remove it from the store."""
        cache.remove(KIND, self.key)


def stored_runs(dataset: Dataset | None = None) -> list[Run]:
    """Every readable run, or those of one dataset, oldest first."""
    runs = [run for run in map(find_run, cache.keys(KIND)) if run]
    kept = [run for run in runs if dataset is None or run.dataset_key == dataset.key]
    return sorted(kept, key=lambda run: run.facts["created"])


def find_run(key: str) -> Run | None:
    """The run with exactly this key, if it is there."""
    try:
        return Run.open(key)
    except DamagedError:
        return None


def resolve_key(text: str) -> str:
    """The key of the one stored run that begins with ``text``."""
    prefix = text.strip().lower()
    found = [k for k in cache.keys(KIND) if k.startswith(prefix)]
    if not found or len(prefix) < _SHORTEST_PREFIX:
        raise InputError(f"no run named {text!r}; `wherelab runs` lists them")
    if len(found) > 1:
        raise InputError(f"{len(found)} runs begin with {text!r}; give more of the name")
    return found[0]
