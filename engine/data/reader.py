"""The one reader of people's files."""

from pathlib import Path

import pandas as pd

from engine.data.dataset import Reading, Task
from engine.data.options import DEFAULTS, ReadOptions
from engine.data.splits import seeded_split
from engine.errors import InputError


def read(path: str | Path, options: ReadOptions = DEFAULTS) -> Reading:
    """A file as a clean table of users or addresses."""
    raw = pd.read_csv(path, dtype=str, keep_default_na=False)
    if not {"lat", "lon"} <= {*raw} or not {"text", "address"} & {*raw}:
        raise InputError(f"{Path(path).name} needs the columns lat, lon, and text or address")
    task: Task = "users" if "text" in raw else "addresses"
    table = raw[["lat", "lon"]].replace("", "nan").astype(float)
    table["id"] = raw["id"] if "id" in raw else (raw.index + 1).astype(str)
    if task == "users":
        table["text"] = raw["text"]
    else:
        table["address"] = raw["address"]
        table["text"] = (raw["address"] + " " + raw.get("name", "")).str.strip()
    table["split"] = raw["split"] if "split" in raw else seeded_split(task, table)
    return Reading(task, table, simulated=bool(table["id"].str.startswith("sim_").all()))
