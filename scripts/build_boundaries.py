"""Build the boundary layers in ``engine/geo/assets``.

    python scripts/build_boundaries.py STATES NATURAL_EARTH

STATES is ``states-10m.json`` of the npm package ``us-atlas`` (US Census Bureau, public domain).
NATURAL_EARTH is a folder of Natural Earth's cultural shapefiles (public domain), such as the one
in the conda package ``cartopy_offlinedata``.

Each layer is written twice: ``NAME.json``, coarse, for drawing, and ``NAME.fine.json.gz`` for
deciding which region a point is in.
"""

import argparse
import gzip
import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from engine.geo.boundaries import ASSETS

DRAWN_BYTES = 148_000
TERRITORIES = {
    "American Samoa": "AS",
    "Commonwealth of the Northern Mariana Islands": "MP",
    "Guam": "GU",
    "Puerto Rico": "PR",
    "United States Virgin Islands": "VI",
}
PLAIN_CHINESE = {"CN": "中国", "TW": "台湾", "HK": "香港", "MO": "澳门"}
PROVINCE_SUFFIX = "(省|市|(维吾尔|壮族|回族)?自治区)$"


def us_states(states: Path, provinces: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The Census outlines, with Natural Earth's postal codes and label points."""
    known = provinces[provinces["adm0_a3"] == "USA"].set_index("name")
    layer = gpd.read_file(states, layer="states")
    layer.geometry = layer.make_valid(method="structure", keep_collapsed=False)
    inside = layer.representative_point()
    return layer.assign(
        short=layer["name"].map(known["postal"].to_dict() | TERRITORIES),
        local="",
        lat=layer["name"].map(known["latitude"]).fillna(inside.y),
        lon=layer["name"].map(known["longitude"]).fillna(inside.x),
    )


def china_provinces(provinces: gpd.GeoDataFrame, world: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """The 31 mainland provinces, and Taiwan, Hong Kong and Macao from the countries file."""
    part = provinces[(provinces["adm0_a3"] == "CHN") & provinces["postal"].notna()]
    mainland = part.assign(
        name=part["name_en"],
        short=part["iso_3166_2"].str.removeprefix("CN-"),
        local=part["name_zh"].str.replace(PROVINCE_SUFFIX, "", regex=True),
        lat=part["latitude"],
        lon=part["longitude"],
    )
    others = countries(world)
    return pd.concat([mainland, others[others["short"].isin(["TW", "HK", "MO"])]])


def countries(world: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Countries and territories under their everyday names."""
    code = world["ISO_A2_EH"]
    shares_a_code = (code == "-99") | (
        code.duplicated(keep=False) & (world["TYPE"] == "Dependency")
    )
    return world.assign(
        name=world["NAME"].where(~world["NAME"].str.contains(".", regex=False), world["NAME_LONG"]),
        short=code.where(~shares_a_code, world["ADM0_A3"]),
        local=code.map(PLAIN_CHINESE).fillna(""),
        lat=world["LABEL_Y"],
        lon=world["LABEL_X"],
    )


def as_geojson(layer: gpd.GeoDataFrame, shapes: np.ndarray, decimals: int) -> bytes:
    """A compact feature collection."""
    rounded = shapely.transform(shapes, lambda points: points.round(decimals))
    labels = layer[["name", "short", "local", "lat", "lon"]].round(2).to_dict("records")
    features = [
        {"type": "Feature", "properties": label, "geometry": shapely.geometry.mapping(shape)}
        for label, shape in zip(labels, rounded, strict=True)
    ]
    collection = {"type": "FeatureCollection", "features": features}
    return json.dumps(collection, ensure_ascii=False, separators=(",", ":")).encode()


def without_islets(shape: shapely.Geometry, area: float) -> shapely.Geometry:
    """The shape's largest part and every other part of at least this area."""
    parts = shapely.get_parts(shape)
    sizes = shapely.area(parts)
    return shapely.multipolygons(parts[sizes >= min(area, sizes.max())])


def write(name: str, layer: gpd.GeoDataFrame) -> None:
    """Write a layer as it is, and as finely as fits the budget for drawing."""
    layer = layer.sort_values("name")
    shapes = layer.geometry.to_numpy()
    fine = as_geojson(layer, shapes, 3)
    (ASSETS / f"{name}.fine.json.gz").write_bytes(gzip.compress(fine, mtime=0))
    for tolerance in np.geomspace(0.01, 2, 60):
        kept = [without_islets(shape, tolerance**2) for shape in shapes]
        drawn = as_geojson(layer, shapely.coverage_simplify(kept, tolerance), 2)
        if len(drawn) <= DRAWN_BYTES:
            break
    (ASSETS / f"{name}.json").write_bytes(drawn)
    print(f"{name}: {len(layer)} regions, {len(drawn):,} bytes at {tolerance:.2f} degrees")


def main() -> None:
    """Build all three layers."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("states", type=Path)
    parser.add_argument("natural_earth", type=Path)
    given = parser.parse_args()
    provinces, fine_world, world = (
        gpd.read_file(given.natural_earth / f"ne_{name}.shp")
        for name in (
            "10m_admin_1_states_provinces_lakes",
            "10m_admin_0_countries",
            "50m_admin_0_countries",
        )
    )
    write("us-states", us_states(given.states, provinces))
    write("china-provinces", china_provinces(provinces, fine_world))
    write("countries", countries(world))


if __name__ == "__main__":
    main()
