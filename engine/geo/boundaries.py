"""Region outlines and town names for maps that need no network."""

from __future__ import annotations

import gzip
import json
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

ASSETS = Path(__file__).with_name("assets")
LAYERS = {"us-states": "state", "china-provinces": "province", "countries": "country"}
CREDIT = "Boundaries: US Census Bureau, Natural Earth. Towns: GeoNames (CC BY 4.0)."
DRAWN_POINTS = 20_000  # a user's own layer is simplified to about this many for drawing
_NAME_COLUMNS = ("name", "名称", "name_en", "region", "label", "title")

Feature = dict[str, Any]


def features(layer: str | Path, *, fine: bool = False) -> list[Feature]:
    """A layer's regions as GeoJSON features. They are shared between callers: copy to change.

    ``layer`` is a key of ``LAYERS`` or a boundary file (GeoJSON, GeoPackage or shapefile). The
    properties are ``name``, ``short``, ``local`` (the Chinese name, or "") and the label's ``lat``
    and ``lon``. Outlines are coarse enough to send to a browser unless ``fine`` is set.
    """
    if layer in LAYERS:
        return _shipped(layer, fine)
    return _own(Path(layer).expanduser(), version(layer), fine)


def version(layer: str | Path) -> int:
    """A number that changes when the layer does."""
    if layer in LAYERS:
        return 0
    path = Path(layer).expanduser()
    if not path.is_file():
        raise InputError(
            f"no boundary file is called {str(layer)!r}; the layers are {', '.join(LAYERS)}"
        )
    return path.stat().st_mtime_ns


@cache
def towns() -> pd.DataFrame:
    """Real towns, largest first: name, local, country, state (US only), lat, lon, population."""
    import pandas as pd

    return pd.read_parquet(ASSETS / "towns.parquet")


def place_labels() -> pd.DataFrame:
    """``name``, ``lat``, ``lon``, ``population``, largest first; Chinese towns are in Chinese."""
    table = towns()
    table = table[(table["local"] != "") | (table["country"] != "CN")]
    name = table["local"].where(table["local"] != "", table["name"])
    return table.assign(name=name)[["name", "lat", "lon", "population"]].reset_index(drop=True)


@cache
def _shipped(layer: str, fine: bool) -> list[Feature]:
    if fine:
        content = gzip.decompress((ASSETS / f"{layer}.fine.json.gz").read_bytes())
    else:
        content = (ASSETS / f"{layer}.json").read_bytes()
    return json.loads(content)["features"]


@lru_cache(maxsize=8)
def _own(path: Path, _version: int, fine: bool) -> list[Feature]:
    import geopandas as gpd
    import shapely

    try:
        layer = gpd.read_file(path)
    except (RuntimeError, ValueError):  # the bases of pyogrio's errors
        layer = None
    if not isinstance(layer, gpd.GeoDataFrame):
        raise InputError(f"{path.name} is not a GeoJSON, GeoPackage or shapefile of boundaries")
    layer = layer[layer.geom_type.isin(["Polygon", "MultiPolygon"]) & ~layer.is_empty]
    if layer.empty:
        raise InputError(f"{path.name} holds no polygons")
    layer = layer.to_crs(4326) if layer.crs else layer
    if abs(layer.total_bounds[1::2]).max() > 90.001:
        raise InputError(f"{path.name} is not in degrees and does not name its projection")
    shapes = layer.make_valid(method="structure", keep_collapsed=False).to_numpy()
    regions = gpd.GeoDataFrame({"name": _names(layer)}, geometry=shapes).dissolve("name").geometry
    regions = regions[~regions.is_empty]
    labels = regions.representative_point()
    if not fine and regions.count_coordinates().sum() > DRAWN_POINTS:
        regions = regions.simplify(regions.length.sum() / DRAWN_POINTS / 4)
    return [
        {
            "type": "Feature",
            "properties": {"name": name, "short": name, "local": "", "lat": at.y, "lon": at.x},
            "geometry": json.loads(shapely.to_geojson(shape)),
        }
        for (name, shape), at in zip(regions.items(), labels, strict=True)
    ]


def _names(layer: pd.DataFrame) -> list[str]:
    """Each row's name: from the column called so, or the text column that varies most."""
    called = {str(column).lower(): column for column in layer}
    texts = layer.select_dtypes("str")
    choices = [called[name] for name in _NAME_COLUMNS if name in called]
    choices += sorted(texts, key=lambda c: ("name" not in c.lower(), -texts[c].nunique()))
    names = layer[choices[0]].astype("str").fillna("") if choices else [""] * len(layer)
    return [name or f"Region {number}" for number, name in enumerate(names, 1)]
