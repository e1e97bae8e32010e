import numpy as np
import pandas as pd
import pytest

from engine.data.dataset import Dataset, Reading
from engine.runs.labels import problem_for
from engine.runs.spec import RunSpec

ROADS = {  # made up; 中山路 is in both cities
    "北京市海淀区青松路": (39.969, 116.29),
    "北京市海淀区白桦街": (39.98, 116.33),
    "北京市东城区中山路": (39.92, 116.42),
    "南京市玄武区梧桐路": (32.05, 118.80),
    "南京市玄武区银杏街": (32.08, 118.83),
    "南京市鼓楼区中山路": (32.07, 118.76),
}
NAMES = [
    brand + kind for brand in ("惠民", "阳光", "和平", "金秋", "万家") for kind in ("超市", "小区")
]


@pytest.fixture(scope="session")
def two_cities(shared_store):
    rng = np.random.default_rng(0)
    roads = rng.choice(list(ROADS), 200)
    points = np.array([ROADS[road] for road in roads]) + rng.normal(0, 0.001, (200, 2))
    table = pd.DataFrame({"id": [str(row) for row in range(200)]})
    table["address"] = [f"{road}{rng.integers(1, 40)}号" for road in roads]
    table["text"] = table["address"] + " " + rng.choice(NAMES, 200)
    table[["lat", "lon"]] = points
    table["split"] = np.resize(["train"] * 6 + ["dev", "test"], 200)
    return Dataset.store(Reading("addresses", table, simulated=True), "two-cities")


@pytest.fixture(scope="session")
def fit_on(two_cities):
    """Trains without the store, giving the fit and the model loaded from its state."""

    def fit(model, workspace=None, **options):
        spec = RunSpec.of(two_cities, model, **options)
        problem, module = (
            problem_for(two_cities, spec, "cpu", workspace),
            spec.entry.implementation(),
        )
        fitted = module.fit(problem, spec.config)
        return fitted, module.load(problem, spec.config, fitted.state)

    return fit
