import numpy as np
import pandas as pd
import pytest

from engine.data.dataset import Dataset, Reading

TOWNS = {"snow": (45.0, -93.0), "surf": (34.0, -118.0), "bayou": (30.0, -90.0)}


@pytest.fixture(scope="session")
def corpus_of():
    """Makes an unlabelled corpus from {id: text}."""

    def make(texts, edges=None):
        table = pd.DataFrame({"id": list(texts), "text": list(texts.values())})
        table = table.assign(lat=np.nan, lon=np.nan, split="")
        listed = None if edges is None else pd.DataFrame(edges, columns=["source", "target"])
        return Dataset.store(Reading("users", table, listed), "made-up").corpus

    return make


@pytest.fixture(scope="session")
def three_towns():
    """180 users in three towns. Each writes its town's word and mentions two of its people.

    The last user writes nothing and is mentioned by nobody.
    """
    rng = np.random.default_rng(0)
    rows = []
    for user in range(180):
        word, (lat, lon) = list(TOWNS.items())[user % 3]
        friends = 3 * rng.integers(59, size=2) + user % 3
        filler = " ".join(f"w{n}" for n in rng.integers(30, size=4))
        text = f"{word} {filler} @u{friends[0]} @u{friends[1]}" if user < 179 else ""
        split = ("train", "train", "train", "dev", "test")[user % 5]
        rows.append((f"u{user}", text, lat + rng.normal(0, 0.1), lon + rng.normal(0, 0.1), split))
    table = pd.DataFrame(rows, columns=["id", "text", "lat", "lon", "split"])
    return Dataset.store(Reading("users", table), "three-towns")
