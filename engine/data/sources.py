"""From whatever names a dataset to the stored dataset. Imports nothing heavy until it must read."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from engine import cache
from engine.data import samples
from engine.data.dataset import KIND, Dataset, Reading, stored_datasets
from engine.data.options import DEFAULTS, ReadOptions
from engine.errors import DamagedError, InputError

READER_VERSION = 1  # raise it when the same file would be read differently


def load(data: str | Path, options: ReadOptions = DEFAULTS, name: str | None = None) -> Dataset:
    """The dataset that ``data`` names, read or built first if it is not in the store.

    ``data`` is a file, a folder, a sample, a download, or the name or key of a stored dataset.
    ``name`` is what a file's dataset is called: by default, the file's name.
    """
    given = str(data)
    path = Path(os.path.expanduser(given))
    if given.strip() and os.path.exists(path):
        return _from_file(path, options, name)
    if given in samples.SAMPLES:
        source = cache.digest("sample", given, samples.VERSION)
        return _remembered(source, lambda: samples.build_sample(given), given, published=True)
    return _stored(given)


def _from_file(path: Path, options: ReadOptions, name: str | None) -> Dataset:
    def build() -> Reading:
        from engine.data.reader import read

        return read(path, options)

    with path.open("rb") as stream:
        content = hashlib.file_digest(stream, "sha256").hexdigest()
    source = cache.digest(READER_VERSION, content, repr(options))
    return _remembered(source, build, name or path.name.split(".")[0])


def _remembered(
    source: str, build: Callable[[], Reading], name: str, *, published: bool = False
) -> Dataset:
    """The dataset that this source gave before if it is still whole, or else a new one."""
    pointer = cache.folder("sources", f"{source}.json")
    with cache.locked("sources", source):
        key = cache.read_json(pointer)
        if isinstance(key, str) and (bundle := cache.find(KIND, key)):
            dataset = Dataset(key, bundle)
            if dataset.name != name:
                dataset.set(name=name)
            return dataset
        dataset = Dataset.store(build(), name, published=published)
        cache.write_json(pointer, dataset.key)
        return dataset


def _stored(given: str) -> Dataset:
    datasets = stored_datasets()
    for dataset in reversed(datasets):
        if given in (dataset.key, dataset.name):
            if not cache.find(KIND, dataset.key):
                raise DamagedError(
                    f"the stored dataset {given!r} is damaged; import its file again"
                )
            return dataset
    names = ", ".join(dict.fromkeys([*samples.SAMPLES, *(d.name for d in datasets[-10:])]))
    raise InputError(f"no file, folder or dataset is called {given!r}; the datasets are {names}")
