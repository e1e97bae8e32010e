"""What the store uses, and freeing it."""

from engine import cache
from engine.data import dataset as datasets
from engine.runs import store
from engine.runs.archive import PROJECTIONS

_NOT_DERIVED = {datasets.KIND, store.KIND, PROJECTIONS, "downloads"}


def disk_use() -> dict[str, int]:
    """Bytes used by runs, datasets, projections, and all else."""
    used = {
        kind: cache.size(cache.home() / kind) for kind in (store.KIND, datasets.KIND, PROJECTIONS)
    }
    return used | {"caches": cache.size(cache.home()) - sum(used.values())}


def clear_caches() -> None:
    """Remove all that is made again when it is next needed: views, regions and the like."""
    for path in cache.home().glob("*"):
        if path.name not in _NOT_DERIVED:
            for key in cache.keys(path.name):
                cache.remove(path.name, key)


def delete_dataset(dataset: datasets.Dataset) -> int:
    """Remove a dataset and everything made from its text. Returns how many runs went with it."""
    runs = store.stored_runs(dataset)
    owners = {dataset.key, *(run.key for run in runs)}
    for key in cache.keys(PROJECTIONS):
        if (found := cache.find(PROJECTIONS, key)) and found.meta["owner"] in owners:
            cache.remove(PROJECTIONS, key)
    for run in runs:
        run.delete()
    cache.remove(datasets.KIND, dataset.key)
    cache.folder("settings", f"{dataset.key}.json").unlink(missing_ok=True)
    clear_caches()
    return len(runs)
