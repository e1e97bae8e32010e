import numpy as np
import pandas as pd
import pytest

from engine.data.dataset import Dataset
from engine.data.export import write_table
from engine.data.simulate import as_table, simulate_addresses, simulate_users
from engine.data.sources import load
from engine.errors import InputError
from engine.geo import regions
from engine.geo.distance import haversine_km
from engine.users.views import views_of


def short_share(table, pattern):
    """Of pairs of users who use the same rare match of the pattern, the share who are near."""
    uses = table["text"].str.findall(pattern).explode().dropna().reset_index().drop_duplicates()
    uses = uses[uses.groupby("text")["text"].transform("size") <= 20]
    pairs = uses.assign(other=uses.groupby("text")["index"].shift()).dropna()
    a, b = table.loc[pairs["index"]], table.loc[pairs["other"].astype(int)]
    return (haversine_km(a["lat"], a["lon"], b["lat"], b["lon"]) < 161).mean()


@pytest.mark.parametrize("simulate", [simulate_users, simulate_addresses])
def test_a_seed_fixes_the_corpus_and_its_file_reads_back_as_it(empty_store, tmp_path, simulate):
    reading = simulate(300, seed=5)
    assert reading.table.equals(simulate(300, seed=5).table)
    assert not reading.table.equals(simulate(300, seed=6).table)
    write_table(as_table(reading), tmp_path / "made.csv")
    back = load(tmp_path / "made.csv")
    assert back.simulated
    assert back.key == Dataset.store(reading, "made").key


def test_the_default_corpus_resembles_geotext():
    dataset = load("simulated-users")
    texts, labels = dataset.corpus.texts, dataset.labels
    mentions = texts.str.findall(r"@\w+")
    assert texts.str.count(" ").median() == pytest.approx(418, rel=0.1)
    assert mentions.map(len).median() == pytest.approx(27, abs=3)
    assert mentions.map(set).map(len).median() == pytest.approx(17, abs=2)
    graph = views_of(dataset.corpus).graph
    a, b = (labels.iloc[ends] for ends in graph.nonzero())
    assert graph.nnz / 2 == pytest.approx(18_336, rel=0.15)
    assert (np.diff(graph.indptr) == 0).mean() == pytest.approx(0.08, abs=0.025)
    near = haversine_km(a["lat"], a["lon"], b["lat"], b["lon"]) < 161
    assert near.mean() == pytest.approx(0.49, abs=0.06)
    assert regions.layer_for(labels["lat"], labels["lon"]) == "us-states"


def test_each_slider_governs_its_own_evidence():
    social = simulate_users(500, homophily=1, locality=0).table
    spoken = simulate_users(500, homophily=0, locality=1).table
    friends, towns = r"@sim_pal\d+", r"traffic in ([\w ]+?) is"
    assert short_share(social, friends) > 0.8 > 0.2 > short_share(spoken, friends)
    assert short_share(spoken, towns) > 2 * short_share(social, towns)


def test_the_world_has_people_on_both_sides_of_the_date_line():
    lon = simulate_users(1000, world=True).table["lon"]
    assert lon.between(-180, -170).any()
    assert lon.between(170, 180).any()


def test_house_numbers_run_along_their_road():
    table = simulate_addresses(3000).table
    parts = table["address"].str.extract(r"(..(?:路|街|大道))(\d+)号$").dropna()
    road = parts[parts[0] == parts[0].mode()[0]]
    points = table.loc[road.index, ["lat", "lon"]]
    assert points.corrwith(pd.to_numeric(road[1])).max() > 0.99
    assert all(table["text"].str.contains(word).any() for word in ("超市", "小区", "交叉口"))


@pytest.mark.parametrize("simulate", [simulate_users, simulate_addresses])
def test_the_smallest_size_works_and_bad_settings_are_refused(simulate):
    assert {*simulate(10).table["split"]} == {"train", "dev", "test"}
    for size, seed in ((0, 0), (10**9, 0), (10, -1)):
        with pytest.raises(InputError):
            simulate(size, seed)
