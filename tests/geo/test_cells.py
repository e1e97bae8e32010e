import numpy as np
import pandas as pd
import pytest

from engine.geo.cells import kd_cells
from engine.geo.distance import haversine_km


def test_official_training_points_give_the_papers_129_cells(real_data):
    points = pd.read_csv(real_data / "users" / "geotext-train-points.csv")
    assert len(kd_cells(points["lat"], points["lon"], 50)) == 129


def test_the_wider_side_is_cut_at_its_median_and_equal_points_go_low():
    cells = kd_cells(np.array([0, 1, 0, 1, 0.0]), np.array([0, 2, 4, 4, 9.0]), 4)
    assert cells.members.tolist() == [0, 0, 0, 0, 1]
    assert cells.table[["lat", "lon"]].to_numpy().tolist() == [[0.5, 3], [0, 9]]


def test_equal_points_stay_together_however_many():
    cells = kd_cells(np.zeros(9), np.array([1.0] + [5.0] * 8), 2)
    assert cells.table["count"].tolist() == [1, 8]


def test_a_town_on_the_date_line_is_one_cell():
    lat = np.array([-17, -17, -17, -17, -34, -34, -34, -34.0])
    lon = np.array([179.8, 179.9, -179.9, -179.7, 151, 151.1, 151.2, 151.3])
    cells = kd_cells(lat, lon, 4)
    own = cells.table.iloc[cells.members]
    assert len(cells) == 2
    assert haversine_km(lat, lon, own["lat"], own["lon"]).max() < 50


@pytest.mark.parametrize("seed", range(5))
def test_every_point_is_in_its_cells_box(seed):
    rng = np.random.default_rng(seed)
    lat, lon = rng.uniform(-80, 80, 500).round(), rng.uniform(-180, 180, 500)
    cells = kd_cells(lat, lon, 20)
    own = cells.table.iloc[cells.members]
    assert cells.table["count"].max() <= 20
    assert cells.table["lon"].between(-180, 180).all()
    assert ((own["south"] <= lat) & (lat <= own["north"])).all()
    assert ((lon - own["west"] + 1e-9) % 360 <= own["east"] - own["west"] + 1e-6).all()
