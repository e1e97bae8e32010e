import numpy as np
import pandas as pd
import pytest

import engine
from engine.addresses.models.match.ranker import Ranker
from engine.addresses.models.match.roads import House, house_of, offset_km, with_digits
from engine.data.dataset import Dataset, Reading
from engine.geo.distance import haversine_km


@pytest.fixture(scope="module")
def run(two_cities):
    return engine.train(two_cities)


@pytest.mark.parametrize(
    ("text", "house"),
    [
        ("雁塔区科技路十二号", House("科技路", "", 12)),
        ("大安区忠孝东路二段一八二号", House("忠孝东路", "2段", 182)),
        ("大安区仁爱路207巷3号", House("仁爱路", "", 207, lane=True)),
        ("350 n main st boise id", House("main", "n", 350)),
        ("钟楼附近", House()),
    ],
)
def test_roads_and_house_numbers_are_read(text, house):
    assert house_of(with_digits(text)) == house


def test_an_offset_is_read():
    assert offset_km("交叉口西北50米") == pytest.approx((-0.0354, 0.0354), abs=1e-4)


def test_the_rankers_gradient_is_that_of_its_loss():
    rng = np.random.default_rng(0)
    shapes = Ranker.untrained(5, 1, rng).weights
    ranker = Ranker({name: rng.normal(0, 0.2, w.shape) for name, w in shapes.items()})
    batch = rng.normal(size=(4, 5, 6)), np.ones((4, 6), bool), rng.random((4, 6))
    loss, gradients = ranker.gradients(*batch)
    for name, weight in ranker.weights.items():
        weight[0, 0] += 1e-6
        slope = (ranker.gradients(*batch)[0] - loss) / 1e-6
        weight[0, 0] -= 1e-6
        assert slope == pytest.approx(gradients[name][0, 0], abs=1e-4)


def test_a_house_that_it_never_saw_is_put_between_its_neighbours():
    rows = [
        (f"{number} {road} St, Boise, ID", 43.6 + k / 100, -116.2 + number / 1e5)
        for k, road in enumerate(["Alder", "Birch", "Cedar", "Dogwood", "Elm", "Fir"])
        for number in np.random.default_rng(k).choice(range(2, 4000, 2), 40, replace=False)
    ]
    table = pd.DataFrame(rows, columns=["address", "lat", "lon"])
    split = np.resize(["train"] * 8 + ["dev", "test"], len(table))
    table = table.assign(id=table.index.astype(str), text=table["address"], split=split)
    run = engine.train(Dataset.store(Reading("addresses", table), "six-streets"))
    assert run.metrics["test"]["median_km"] < 0.015  # known houses are about 100 m apart


def test_it_is_the_default_and_names_the_rows_that_it_leaned_on(run):
    answer = engine.geocode("南京市玄武區梧桐路９號", run)
    assert (run.settings, answer.status, answer.source) == ({"model": "match"}, "ok", "model")
    assert haversine_km(answer.lat, answer.lon, 32.05, 118.80) < answer.radius_km < 1
    assert "梧桐路" in run.model.neighbours("南京市玄武区梧桐路9号")["text"][0]


def test_a_road_in_two_cities_offers_both(run):
    answer = engine.geocode("中山路", run)
    assert {round(place["lat"]) for place in answer.alternatives} == {32, 40}
    assert answer.radius_km > 100


def test_the_gazetteer_answers_for_places_outside_its_data(run):
    away, whole = engine.geocode("成都市锦江区青松路9号", run), engine.geocode("南京", run)
    assert (away.source, away.city) == ("gazetteer", "成都市")
    assert whole.radius_km > 10
    for text in ("zzqx wvvk", "", "Paris, France", "啊啊啊啊"):
        assert engine.geocode(text, run).status == "not_found"


@pytest.mark.parametrize(
    "text",
    [
        "梧桐路9号 陕西省宁强县政府办事处",
        "梧桐路与银杏街交叉口 福建省沙县小吃",
        "常德花园梧桐路9号 老南京面馆",
    ],
)
def test_a_far_place_in_a_firms_name_is_only_an_alternative(run, text):
    answer = engine.geocode(text, run)
    assert answer.status == "ambiguous" and round(answer.lat) == 32
    assert any(place["lon"] < 118 for place in answer.alternatives)


def test_a_batch_answers_as_single_calls_do(run, two_cities):
    texts = [*two_cities.corpus.texts[:12], "朝阳区", "中山路"]
    table = engine.geocode_many([*texts * 30, None], run)
    for text, row in zip(texts, table[-len(texts) - 1 : -1].to_dict("records"), strict=True):
        assert row.items() <= engine.geocode(text, run).as_dict().items()
