"""Commands over stored runs."""

from pathlib import Path
from typing import Annotated

import typer

import engine
from engine import cache
from engine.analysis.units import disk
from engine.cli import options as o
from engine.cli import output
from engine.errors import InputError


def predict(
    run: Annotated[str, typer.Argument(help="A run's name, or the start of it.")],
    out: Annotated[Path, typer.Option(help="The .csv or .xlsx file to write.")],
    datum: Annotated[str, typer.Option(help="wgs84, gcj02 or bd09.")] = "wgs84",
) -> None:
    """Write a run's prediction for every row of its dataset."""
    from engine.data.export import write_table
    from engine.geo import datums

    output.require_writable(out)
    table, datum = engine.predict(run), datums.parse_datum(datum)
    table["lat"], table["lon"] = datums.convert(table["lat"], table["lon"], "wgs84", datum)
    write_table(table.round({"lat": 7, "lon": 7, "radius_km": 4, "error_km": 4}), out)
    output.note(f"Wrote {len(table):,} rows to {out}, in {datums.LABELS[datum]}.")


def runs(
    json: o.Json = False,
    delete: Annotated[
        list[str] | None, typer.Option(metavar="RUN", help="Delete this run.")
    ] = None,
) -> None:
    """List the stored runs, or delete some."""
    from engine.runs import store

    for key in [store.resolve_key(name) for name in delete or ()]:
        cache.remove(store.KIND, key)
        output.note(f"Deleted run {key}.")
    if delete:
        return
    found = engine.list_runs()
    if damaged := sorted(set(cache.keys(store.KIND)) - {run.key for run in found}):
        output.note(f"Damaged, to train again or --delete: {', '.join(damaged)}")
    if json:
        return output.print_json([run.summary() for run in found])
    if not found:
        return print("No runs yet. Try: wherelab train simulated-users")
    output.print_table(
        [
            {
                "run": run.key,
                "dataset": run.dataset.name + " (simulated)" * run.dataset.simulated,
                "name": run.name,
                "split": split,
                **output.scores(scored, run.dataset.task),
            }
            for run in found
            for split, scored in list(run.metrics.items())[:1]
        ]
    )
    output.note(
        f"{len(found)} runs; the store at {cache.home()} uses {disk(cache.size(cache.home()))}."
    )


def export(
    out: Annotated[Path, typer.Option(help="The archive to write, such as demo.wherelab.")],
    run: Annotated[
        list[str] | None, typer.Argument(metavar="[RUN]...", help="By default, every run.")
    ] = None,
) -> None:
    """Pack runs, their datasets and projections into one file for `wherelab import`."""
    from engine.runs import archive

    output.require_writable(out)
    chosen = [engine.open_run(name) for name in run] if run else engine.list_runs()
    if not chosen:
        raise InputError("there are no runs to export")
    with cache.replacing(out) as scratch:
        archive.pack(archive.entries_of(chosen), scratch)
    names = ", ".join(dict.fromkeys(found.dataset.name for found in chosen))
    output.note(f"Wrote {len(chosen)} runs to {out} ({disk(out.stat().st_size)}).")
    output.note(f"It holds the full text and coordinates of {names}: share it as you would those.")
