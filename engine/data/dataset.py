"""Datasets as they are stored: rows to read, and their labels kept apart."""

from __future__ import annotations

import hashlib
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from engine import cache
from engine.errors import DamagedError

if TYPE_CHECKING:
    import pandas as pd

Task = Literal["users", "addresses"]
SPLITS = ("train", "dev", "test")
KIND = "datasets"


@dataclass(frozen=True)
class Reading:
    """A clean table from a reader or a simulator, not yet stored.

    ``table`` has one row a user or an address, in input order: ``id`` and ``text`` (str), ``lat``
    and ``lon`` (WGS-84; NaN when unlabelled) and ``split`` ("" when unlabelled). For addresses
    ``text`` is the address, a space and the name, and ``address`` is the address alone.
    """

    task: Task
    table: pd.DataFrame
    edges: pd.DataFrame | None = None  # source, target: ids that take the place of mentions
    datum: str = "wgs84"  # what the file was in; the table is always WGS-84
    simulated: bool = False
    notes: tuple[str, ...] = ()  # what was assumed, merged or left out, with counts


@dataclass(frozen=True)
class Corpus:
    """All that a model may read of every row. It holds no coordinates."""

    key: str  # the same for datasets that differ only in labels, so they share cached views
    size: int
    _bundle: cache.Bundle = field(repr=False, compare=False)

    @property
    def ids(self) -> pd.Series:
        """Each row's id."""
        return self._bundle.tables["ids"]["id"]

    @property
    def texts(self) -> pd.Series:
        """Each row's posts, or its address and name."""
        return self._bundle.tables["texts"]["text"]

    @property
    def addresses(self) -> pd.Series:
        """Each row's address without its name. Address datasets only."""
        return self._bundle.tables["texts"]["address"]

    @property
    def edges(self) -> pd.DataFrame | None:
        """The edge list (``source``, ``target``) that replaces mentions, if there is one."""
        return self._bundle.tables.get("edges")


@dataclass(frozen=True)
class Dataset:
    """A stored dataset, named by a hash of its content."""

    key: str
    _bundle: cache.Bundle = field(repr=False, compare=False)

    @classmethod
    def open(cls, key: str) -> Dataset:
        """The stored dataset with this key."""
        return cls(key, cache.read(cache.folder(KIND, key)))

    @classmethod
    def store(
        cls, reading: Reading, name: str, *, published: bool = False, listed: bool = True
    ) -> Dataset:
        """Store a reading under a name. Equal content is stored once."""
        table = reading.table.reset_index(drop=True)
        tables = {"ids": table[["id"]], "texts": table.filter(["text", "address"])}
        if reading.edges is not None:
            tables["edges"] = reading.edges[["source", "target"]]
        corpus_key = cache.digest(reading.task, [_hash(part) for part in tables.values()])
        tables["labels"] = table[["lat", "lon", "split"]]
        key = cache.digest(corpus_key, _hash(tables["labels"]), reading.simulated)
        meta = {
            "name": name,
            "task": reading.task,
            "rows": len(table),
            "splits": {split: int((table["split"] == split).sum()) for split in SPLITS},
            "corpus": corpus_key,
            "datum": reading.datum,
            "simulated": reading.simulated,
            "notes": list(reading.notes),
            "created": time.time(),
        }
        cache.cached(KIND, key, lambda: cache.Bundle(meta, tables))
        dataset = cls.open(key)
        dataset.set(name=name, published=published or dataset.published, listed=listed)
        return dataset

    @property
    def name(self) -> str:
        """The name it was last stored under. Several versions of a file may share one."""
        return self._settings().get("name", self._bundle.meta["name"])

    @property
    def published(self) -> bool:
        """Whether visitors to a public demo may browse it."""
        return self._settings().get("published", False)

    @property
    def listed(self) -> bool:
        """False for a corpus that was simulated only to answer one what-if."""
        return self._settings().get("listed", True)

    @property
    def task(self) -> Task:
        """``users`` or ``addresses``."""
        return self._bundle.meta["task"]

    @property
    def rows(self) -> int:
        """How many rows it has, labelled or not."""
        return self._bundle.meta["rows"]

    @property
    def splits(self) -> dict[str, int]:
        """How many rows each split has."""
        return self._bundle.meta["splits"]

    @property
    def datum(self) -> str:
        """The datum that its file was in."""
        return self._settings().get("datum", self._bundle.meta["datum"])

    @property
    def simulated(self) -> bool:
        """Whether it came from a simulator."""
        return self._bundle.meta["simulated"]

    @property
    def notes(self) -> list[str]:
        """What the reader assumed, merged or left out."""
        return self._settings().get("notes", self._bundle.meta["notes"])

    @property
    def created(self) -> float:
        """When it was first stored, in seconds since 1970."""
        return self._bundle.meta["created"]

    @cached_property
    def corpus(self) -> Corpus:
        """The rows without their labels."""
        return Corpus(self._bundle.meta["corpus"], self.rows, self._bundle)

    @property
    def labels(self) -> pd.DataFrame:
        """``lat``, ``lon`` and ``split`` of every row."""
        return self._bundle.tables["labels"]

    def set(self, **settings: Any) -> None:
        """Change what is not content: ``name``, ``published``, ``listed``, ``notes``, ``datum``."""
        cache.write_json(cache.folder("settings", f"{self.key}.json"), self._settings() | settings)

    def _settings(self) -> dict[str, Any]:
        return cache.read_json(cache.folder("settings", f"{self.key}.json")) or {}


def stored_datasets() -> list[Dataset]:
    """Every readable dataset in the store, oldest first."""
    found = []
    for key in cache.keys(KIND):
        try:
            found.append(Dataset.open(key))
        except DamagedError:
            continue
    return sorted(found, key=lambda dataset: dataset.created)


def _hash(table: pd.DataFrame) -> str:
    sha = hashlib.sha256()
    for name, column in table.items():
        sha.update(str(name).encode())
        if column.dtype.kind == "f":
            sha.update(column.fillna(1e9).to_numpy("<f8").tobytes())
            continue
        sha.update(column.str.len().to_numpy("<i8").tobytes())
        for start in range(0, len(column), 10_000):
            sha.update("".join(column.iloc[start : start + 10_000].tolist()).encode())
    return sha.hexdigest()
