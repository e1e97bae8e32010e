from dataclasses import replace

import numpy as np

from engine.contract import Labels, Problem
from engine.data.dataset import Corpus
from engine.geo.distance import haversine_km
from engine.users.answers import finish, targets_for
from engine.users.presets import bucket_for, preset_for


def scattered(users=3000):
    rng = np.random.default_rng(0)
    lat, lon = rng.uniform(30, 45, users), rng.uniform(-120, -75, users)
    train, dev = (Labels(r, lat[r], lon[r]) for r in (np.arange(1000), np.arange(1000, 2000)))
    return Problem(Corpus("scattered", users, None), train, dev), lat, lon


def test_sizes_are_the_papers_for_its_corpora():
    assert [bucket_for(n) for n in (5685, 430_000, 1_366_000)] == [50, 2400, 2400]
    assert [preset_for(n).gcn_width for n in (9475, 449_000, 1_390_000)] == [300, 600, 900]
    assert bucket_for(5) < bucket_for(95) < bucket_for(2000) < 50


def test_cells_come_from_the_kept_labels_unless_the_authors_protocol_is_asked_for():
    problem, lat, lon = scattered()
    rows = np.arange(0, 1000, 50)
    few = replace(problem, train=Labels(rows, lat[rows], lon[rows]))
    assert targets_for(few).cells["count"].sum() == 20
    authors = targets_for(replace(few, cell_labels=problem.train))
    own = authors.cells.iloc[authors.train]
    assert (len(authors.cells), authors.cells["count"].sum()) == (32, 1000)
    assert ((own["west"] <= lon[rows]) & (lon[rows] <= own["east"])).all()


def test_the_radius_holds_four_in_five_and_grows_with_doubt():
    problem, lat, lon = scattered()
    targets, rng = targets_for(problem), np.random.default_rng(1)
    noise = np.resize([0.5, 6], 3000)
    seen = [(axis + rng.normal(0, noise))[:, None] for axis in (lat, lon)]
    km = haversine_km(*seen, targets.cells["lat"], targets.cells["lon"])
    points = finish(targets, -km / noise[:, None], 0).predictions
    held = haversine_km(lat, lon, points["lat"], points["lon"]) <= points["radius_km"]
    assert 0.75 < held[2000:].mean() < 0.85
    assert points["radius_km"][1::2].median() > 2 * points["radius_km"][::2].median()
