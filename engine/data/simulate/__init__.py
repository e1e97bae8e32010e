"""Made-up corpora of any size. Their ids begin with ``sim_``, which marks them as simulated."""

import pandas as pd

from engine.data.dataset import Reading
from engine.data.simulate.addresses import simulate_addresses
from engine.data.simulate.users import simulate_users

__all__ = ["as_table", "simulate_addresses", "simulate_users"]


def as_table(reading: Reading) -> pd.DataFrame:
    """The columns of a file that reads back as this reading."""
    table = reading.table
    if reading.task == "users":
        return table[["id", "lat", "lon", "split", "text"]]
    pairs = zip(table["text"].tolist(), table["address"].tolist(), strict=True)
    names = [text.removeprefix(address).strip() for text, address in pairs]
    return table.assign(name=names)[["id", "name", "address", "lat", "lon", "split"]]
