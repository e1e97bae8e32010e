"""Every command and Python call, on fresh simulated inputs of two sizes, ten times apart."""

import argparse
import json
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median

import engine
from benchmarks.common import empty_store, print_table

_SEED = 20


def commands(folder: Path, rows: int) -> dict[str, float]:
    """Seconds for each command, start-up included, in an order in which each has its inputs."""
    found = {}

    def call(name: str, line: str) -> str:
        start, command = time.perf_counter(), [sys.executable, "-m", "engine", *line.split()]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        found[name] = time.perf_counter() - start
        return done.stdout

    call("--help", "--help")
    call("simulate --users", f"simulate --users {rows} --seed {_SEED} --out users.csv")
    call("simulate --addresses", f"simulate --addresses {rows} --seed {_SEED} --out city.csv")
    call("import", "import users.csv")
    users = json.loads(call("train, users", "train users.csv --json"))["run"]
    call("train, cached", "train users.csv")
    call("sweep, three of sgc", "sweep users.csv --model sgc --label-fraction 0.05,0.2,1")
    city = json.loads(call("train, addresses", "train city.csv --json"))["run"]
    call("predict", f"predict {users} --out predicted.csv")
    call("geocode TEXT", "geocode 成都市武侯区科华北路62号")
    call("geocode TEXT --run", f"geocode 人民路12号 --run {city}")
    call("geocode --input", "geocode --input city.csv --out placed.csv")
    call("geocode --input --run", f"geocode --input city.csv --out placed.csv --run {city}")
    call("import, predictions", "import placed.csv")
    call("runs", "runs")
    call("export", "export --out all.wherelab")
    return found


def calls(folder: Path) -> dict[str, float]:
    """Seconds for each Python call, the median of three after the first."""
    users, city = (engine.train(folder / name) for name in ("users.csv", "city.csv"))
    texts, seeds = city.dataset.corpus.texts.tolist(), iter(range(1, 9))
    each: dict[str, Callable[[], object]] = {
        "load": lambda: engine.load(folder / "users.csv"),
        "train, a new 10% of labels": lambda: engine.train(
            users.dataset, label_fraction=0.1, seed=next(seeds)
        ),
        "predict": lambda: engine.predict(users.key),
        "locate": lambda: engine.locate("stuck in traffic in Atlanta", users.key),
        "geocode": lambda: engine.geocode(texts[next(seeds)], city.key),
        "geocode_many": lambda: engine.geocode_many(texts, city.key),
        "list_runs": engine.list_runs,
    }
    found = {}
    for name, call in each.items():
        found[f"engine.{name}"] = median(timeit.repeat(call, number=1, repeat=4)[1:])
    return found


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2000)
    small, columns = parser.parse_args().rows, {}
    for rows in (small, 10 * small):
        with empty_store() as folder:
            columns[f"{rows:,} rows, s"] = commands(folder, rows) | calls(folder)
    names = next(iter(columns.values()))
    print_table([{"": name, **{h: f"{c[name]:.3g}" for h, c in columns.items()}} for name in names])


if __name__ == "__main__":
    main()
