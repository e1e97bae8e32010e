import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import InputError
from engine.geo.distance import haversine_km
from engine.geo.grids import GRIDS, grid

every_grid = pytest.mark.parametrize("scheme", GRIDS.values(), ids=GRIDS)
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
lats, lons, levels = st.floats(-90, 90), st.floats(-180, 180), st.integers(1, 32)
ANNEX_D = (39 + 54 / 60 + 37 / 3600, 116 + 18 / 60 + 54.8 / 3600)


@pytest.mark.parametrize(
    ("name", "lat", "lon", "level", "code"),
    [
        ("geosot", *ANNEX_D, 32, "G001310322-230230-310312.11001100110"),
        ("geosot", 27.688, 76.233, 32, "G001023122-203103-131010.33003300330"),
        ("geosot", 39.982151, 116.391121, 17, "G001310322-232131-23"),
        ("geosot", 39.9, 116.3, 17, "G001310322-230230-00"),
        ("geosot", 39.9, 116.3, 9, "G001310322"),
        ("geosot", 40.7128, -74.006, 17, "G101203010-202020-21"),
        ("geosot", -33.8688, 151.2093, 17, "G210210113-221300-10"),
        ("geosot", -34.6037, -58.3816, 17, "G300311030-210310-11"),
        ("quadtree", 39.982151, 116.391121, 17, "30232031113311211"),
        ("quadtree", 39.9, 116.3, 17, "30232031113102310"),
        ("quadtree", 40.7128, -74.006, 17, "12032120232332330"),
        ("quadtree", -33.8688, 151.2093, 17, "23103133200320203"),
        ("quadtree", -34.6037, -58.3816, 17, "03301130321122321"),
        ("geohash", 57.64911, 10.40744, 11, "u4pruydqqvj"),
        ("s2", 40.7128, -74.006, 8, "89c25"),
    ],
)
def test_known_answers(name, lat, lon, level, code):
    assert grid(name).codes(lat, lon, level) == [code]
    assert (grid(name).parse(code) == grid(name).encode(lat, lon, level)).all()


@every_grid
@quick
@given(lat=lats, lon=lons, level=levels)
def test_a_cell_holds_its_point_and_its_centre_and_survives_writing(scheme, lat, lon, level):
    level = min(level, scheme.max_level)
    digits = scheme.encode(lat, lon, level)
    south, west, north, east = scheme.bounds(digits)[0]
    assert south - 1e-9 <= lat <= north + 1e-9
    assert south < north
    if abs(lat) < 90:
        width = east - west + (360 if west > east else 0)
        assert (lon - west + 1e-9) % 360 <= width + 2e-9
    assert (scheme.encode(*scheme.centres(digits), level) == digits).all()
    assert (scheme.parse(scheme.format(digits)[0]) == digits).all()
    assert (scheme.encode(lat, lon, scheme.max_level)[:, :level] == digits).all()


@pytest.mark.parametrize("name", ["geosot", "quadtree", "geohash"])
@quick
@given(lat=lats, lon=lons, level=levels)
def test_the_possible_children_tile_their_parent(name, lat, lon, level):
    scheme = grid(name)
    parent = scheme.encode(lat, lon, min(level, scheme.max_level - 1))
    children = np.array([[*parent[0], d] for d in np.flatnonzero(scheme.possible(parent)[0])])

    def areas(digits):
        south, west, north, east = scheme.bounds(digits).T
        return (north - south) * (east - west)

    assert (areas(children) > 0).all()
    assert areas(children).sum() == pytest.approx(areas(parent)[0], rel=1e-5, abs=0)


def test_geosot_has_no_sixtieth_minute():
    geosot = grid("geosot")
    corner = geosot.encode(39.99, 116.99, 12)  # minutes 56 to 63 on both axes
    assert geosot.possible(corner).tolist() == [[True, False, False, False]]
    assert geosot.bounds(corner)[0] == pytest.approx([39 + 56 / 60, 116 + 56 / 60, 40, 117])
    assert geosot.centres(corner)[0] == pytest.approx(39 + 58 / 60)


@every_grid
def test_cell_sizes_are_those_of_real_cells(scheme):
    level = int(scheme.level_for(0.2))
    assert scheme.cell_km(level + 1) < 0.4 <= scheme.cell_km(level)
    south, west, north, east = scheme.bounds(scheme.encode(0.1, 10.1, level))[0]
    side = np.sqrt(haversine_km(south, west, north, west) * haversine_km(south, west, south, east))
    assert side == pytest.approx(scheme.cell_km(level), rel=0.2)
    assert scheme.level_for([1e6, 0]).tolist() == [1, scheme.max_level]


@every_grid
def test_codes_take_a_level_for_each_point_and_no_points(scheme):
    lat, lon = [34.2, -12.0], [108.9, -77.0]
    singly = [scheme.codes(a, b, k)[0] for a, b, k in zip(lat, lon, [9, 3], strict=True)]
    assert scheme.codes(lat, lon, [9, 3]) == singly
    none = scheme.encode([], [], 5)
    assert scheme.format(none) == []
    assert scheme.bounds(none).shape == (0, 4)


@every_grid
@quick
@given(code=st.text("G0123-.9azX ٣", max_size=40))
def test_any_text_is_a_cell_or_is_refused(scheme, code):
    try:
        digits = scheme.parse(code)
    except InputError as error:
        assert scheme.name in str(error)
    else:
        assert (scheme.encode(*scheme.centres(digits), digits.shape[1]) == digits).all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: grid("h3"), "unknown grid"),
        (lambda: grid("geohash").encode(1, 1, 17), "levels 1 to 12"),
        (lambda: grid("geosot").encode(91, 0, 5), "latitude"),
        (lambda: grid("geosot").encode(0, np.nan, 5), "longitude"),
        (lambda: grid("geosot").parse("G001310322-3333"), "not the code"),
        (lambda: grid("quadtree").parse("33"), "not the code"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
