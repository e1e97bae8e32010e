"""Results on standard output; progress and notes on standard error."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engine.analysis.units import distance
from engine.data.dataset import Dataset
from engine.errors import InputError
from engine.progress import listening

_CONTROL = dict.fromkeys([*range(32), *range(127, 160)], " ")


def note(text: str) -> None:
    """Tell the person something that is not the result."""
    print(text.translate(_CONTROL), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    """Print one JSON value."""
    print(json.dumps(value, ensure_ascii="utf" not in (sys.stdout.encoding or "").lower()))


def print_table(rows: Sequence[dict[str, Any]]) -> None:
    """Print aligned columns."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, *([str(row.get(n, "")).translate(_CONTROL) for n in names] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def scores(metrics: dict[str, float], task: str, *, intervals: bool = False) -> dict[str, str]:
    """One split's metrics as table cells."""

    def cell(name: str) -> str:
        show = distance if name.endswith("_km") else "{:.1f}%".format
        spread = f" ({show(metrics[name + '_low'])} to {show(metrics[name + '_high'])})"
        return show(metrics[name]) + spread * intervals

    share = {"Acc@161": "acc161"} if task == "users" else {"within 1 km": "acc1"}
    columns = {**share, "mean": "mean_km", "median": "median_km"}
    return {"n": f"{metrics['n']:,}", **{label: cell(name) for label, name in columns.items()}}


def introduce(dataset: Dataset) -> None:
    """Say what was read, and all that the reader assumed or left out."""
    splits = ", ".join(f"{count:,} {split}" for split, count in dataset.splits.items())
    kind = f"{'simulated ' * dataset.simulated}{dataset.task}"
    note(f"{dataset.name}: {dataset.rows:,} {kind} ({splits})")
    for line in dataset.notes:
        note(f"  {line}")


def require_writable(out: Path, source: Path | None = None) -> None:
    """Refuse a bad output path before the work is done, not after."""
    if out.is_dir():
        raise InputError(f"cannot write {out}: it is a folder")
    if not out.absolute().parent.is_dir():
        raise InputError(f"cannot write {out}: there is no folder {out.parent}")
    if source is not None and out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"{out} is the input file; name another output")


@contextmanager
def progress() -> Iterator[None]:
    """A bar on a terminal; in a log, a line a stage and one for each quarter of a long one."""
    if not sys.stderr.isatty():
        last = ("", 0)

        def log(stage: str, done: int, total: int | None) -> None:
            nonlocal last
            quarter = 4 * done // total if total and total > 3 else 0
            if (stage, quarter) != last:
                last = (stage, quarter)
                note(f"{stage} {25 * quarter}%" if quarter else stage)

        with listening(log):
            yield
        return
    from rich import progress as bars
    from rich.console import Console

    label = bars.TextColumn("{task.description}", markup=False)
    columns = label, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn()
    display = bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )

    def draw(stage: str, done: int, total: int | None) -> None:
        if [task.description for task in display.tasks] != [stage]:
            for old in display.task_ids:
                display.remove_task(old)
            display.add_task(stage, total=total)
        display.update(display.task_ids[0], completed=done, total=total)

    with display, listening(draw):
        yield
