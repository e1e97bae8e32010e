"""Time, peak memory and accuracy on simulated corpora of growing size, from file to predictions.

    python -m benchmarks.scale --files FOLDER --sizes 45000 450000 --models fusion sgc

Every measurement is a fresh process with an empty store, so it includes starting Python, reading
the CSV file, tokenising, building the graph, training and saving.
"""

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.common import empty_store, peak_gb, print_table
from engine.errors import InputError

TWITTER_WORLD = 1_300_000


def simulate(path: Path, users: int, world: bool) -> None:
    """Write a simulated corpus."""
    from engine.data.export import write_table
    from engine.data.simulate import as_table, simulate_users

    write_table(as_table(simulate_users(users, world=world)), path)


def train(path: Path, model: str) -> dict[str, Any]:
    """Train on a file. A stage lasts from its first report until another stage reports."""
    import engine
    from engine.progress import listening

    marks = [("Starting", time.perf_counter())]
    with listening(lambda stage, done, total: marks.append((stage, time.perf_counter()))):
        run = engine.train(path, model)
        run.predictions["lat"].to_numpy()
    stages: dict[str, float] = defaultdict(float)
    for (stage, start), (_, end) in pairwise([*marks, ("", time.perf_counter())]):
        stages[stage] += end - start
    return {"gb": peak_gb(), "test": run.metrics["test"], "stages": dict(stages)}


def in_fresh_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """The result of a call in a new interpreter, which shares no memory or cache with this one."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(path: Path, model: str) -> dict[str, Any]:
    """One row of the table. The time of each stage goes to standard error."""
    with empty_store():
        started = time.perf_counter()
        try:
            result = in_fresh_process(train, path, model)
        except (InputError, BrokenProcessPool, MemoryError) as error:
            return {"failed": str(error) or "out of memory"}
        seconds = time.perf_counter() - started
    test = result["test"]
    row = {
        "seconds": round(seconds, 1),
        "peak GB": round(result["gb"], 2),
        "Acc@161": round(test["acc161"], 1),
        "mean km": round(test["mean_km"]),
        "median km": round(test["median_km"]),
    }
    stages = "; ".join(f"{name} {took:.1f} s" for name, took in result["stages"].items())
    print(f"{model} on {path.name}: {row}\n  {stages}", file=sys.stderr, flush=True)
    return row


def growth(small: dict[str, Any], large: dict[str, Any]) -> dict[str, Any]:
    """The growth from one size to another, and that straight line carried on to 1.3 million."""
    onward = (TWITTER_WORLD - large["users"]) / (large["users"] - small["users"])
    seconds, gb = (
        large[name] + onward * (large[name] - small[name]) for name in ("seconds", "peak GB")
    )
    return {
        "model": large["model"],
        "users": f"{small['users']:,} to {large['users']:,}",
        "time grows": f"{large['seconds'] / small['seconds']:.1f}×",
        "minutes at 1.3 million (extrapolated)": round(seconds / 60),
        "GB at 1.3 million (extrapolated)": round(gb),
    }


def main() -> None:
    """Measure every model at every size, and print the tables."""
    parser = argparse.ArgumentParser(description="Scale on simulated corpora.")
    parser.add_argument("--files", type=Path, required=True, help="keeps the simulated files")
    parser.add_argument("--sizes", type=int, nargs="+", default=[4_500, 45_000])
    parser.add_argument("--models", nargs="+", default=["fusion", "sgc"])
    parser.add_argument("--world", action="store_true", help="users all over the world")
    given = parser.parse_args()

    given.files.mkdir(parents=True, exist_ok=True)
    rows = []
    for users in sorted(set(given.sizes)):
        path = given.files.absolute() / f"{'world' if given.world else 'us'}-{users}.csv"
        if not path.exists():
            in_fresh_process(simulate, path, users, given.world)
        rows += [{"model": m, "users": users, **measure(path, m)} for m in given.models]
    print_table(rows)
    series = [[r for r in rows if r["model"] == m and "seconds" in r] for m in given.models]
    if lines := [growth(measured[0], measured[-1]) for measured in series if len(measured) > 1]:
        print_table(lines)


if __name__ == "__main__":
    main()
