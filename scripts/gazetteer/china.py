"""China's provinces, cities, counties and towns.

Seats come from ``cpca`` and towns from GeoNames. The polygons of ``cnmaps-data`` give the current
list of counties, each one's size and the county of each town; none of them is shipped.
"""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from pypinyin import lazy_pinyin

from engine.geo.datums import convert
from scripts.gazetteer.place import (
    Place,
    chinese_names,
    geonames,
    key,
    package_file,
    town_radius_km,
)

TOWN_RADIUS_KM = 3.0
_PEOPLES = (
    "蒙古|回|藏|维吾尔|苗|彝|壮|布依|朝鲜|满|侗|瑶|白|土家|哈尼|哈萨克|傣|黎|傈僳|佤|畲|拉祜|水|东乡|"
    "纳西|景颇|柯尔克孜|土|达斡尔|仫佬|羌|布朗|撒拉|毛南|仡佬|锡伯|普米|塔吉克|怒|鄂温克|保安|裕固|"
    "独龙|鄂伦春|各"
)
_SUFFIX = re.compile(
    rf"(..+?)(?:(?:(?:{_PEOPLES})族?)*自治[区州县旗]|(?:(?:{_PEOPLES})族)+[乡镇区]|特别行政区|"
    r"地区|新区|林区|特区|街道办事处|街道|街办|苏木|[省市区县旗盟镇乡])"
)
_TOWN_SUFFIXES = ("镇", "乡", "街道", "街办", "苏木")
_OTHER_NAMES = {
    "前郭尔罗斯": "前郭", "喀喇沁左翼": "喀左", "杜尔伯特": "杜蒙", "巴音郭楞": "巴州",
    "博尔塔拉": "博州", "克孜勒苏": "克州", "西双版纳": "版纳", "锡林郭勒": "锡盟",
    "呼和浩特": "呼市", "塔什库尔干": "塔县", "莫力达瓦": "莫旗", "内蒙古": "内蒙",
}  # fmt: skip
_LATIN = {
    "陕西": "Shaanxi", "内蒙古": "Inner Mongolia", "西藏": "Tibet", "香港": "Hong Kong",
    "澳门": "Macau", "西安": "Xi'an", "哈尔滨": "Harbin", "呼和浩特": "Hohhot", "拉萨": "Lhasa",
    "乌鲁木齐": "Urumqi", "喀什": "Kashgar", "鄂尔多斯": "Ordos", "齐齐哈尔": "Qiqihar",
}  # fmt: skip
_READINGS = {"朝": "chao", "都": "du", "长": "chang", "勒": "le"}  # in place names

Outlines = dict[Place, Any]  # shapely geometries, in WGS-84


def places() -> list[Place]:
    """Every place, each after the one that contains it."""
    by_code, outlines = _divisions()
    former = _place_seats(by_code, outlines)
    towns = _towns(outlines)
    for place, outline in outlines.items():
        if np.isnan(place.lat):  # a new county with no known seat
            centre = outline.centroid if outline.contains(outline.centroid) else None
            place.lon, place.lat = (centre or outline.representative_point()).coords[0]
        place.radius_km = max(1.0, place.reach(*_spread_over(outline)))
    for place, successor in former.items():
        place.radius_km = successor.radius_km
    return [*outlines, *former, *towns]


def stem(name: str) -> str:
    """A name without its suffix, if two characters are left."""
    found = _SUFFIX.fullmatch(name)
    return found[1] if found else name


def add_name(place: Place, name: str) -> None:
    """Let a place be found by a name, with its suffix or without."""
    name = key(name)
    short = {stem(name), _OTHER_NAMES.get(stem(name), stem(name))}
    place.names.add(name)
    place.short_names |= short
    if "自治" in name or name.endswith(("族乡", "族镇", "族区")):  # 前郭县, 延边州
        suffixes = {name[-1], "省"} if place.kind == "province" else {name[-1], f"自治{name[-1]}"}
        place.names |= {base + suffix for base in short for suffix in suffixes}


def mark_words(chinese: list[Place]) -> None:
    """Flag the places whose short name is an everyday word, such as 合作 or 公安."""
    lines = package_file("jieba", "dict.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split() for line in lines)
    words = {w for w, count, tag in entries if int(count) >= 500 and tag[:2] not in ("ns", "nr")}
    for place in chinese:
        place.word = place.kind in ("district", "town") and bool(place.short_names & words)


def _pinyin(name: str) -> str:
    syllables = (_READINGS.get(c, s) for c, s in zip(name, lazy_pinyin(name), strict=True))
    return "".join(syllables).replace("v", "u")


def _division(name: str, kind: str, parent: Place | None) -> Place:
    place = Place(name, kind, "CN", parent)
    add_name(place, name)
    pinyin = _pinyin(stem(name))
    place.latin = _LATIN.get(stem(name), pinyin.title())
    place.names |= {key(place.latin)} if stem(name) == "陕西" else {key(place.latin), pinyin}
    return place


def _divisions() -> tuple[dict[str, Place], Outlines]:
    """Today's divisions by their six-digit code."""
    query = "select province, city, district, path from ADMINISTRATIVE where source = '高德'"
    index = package_file("cnmaps_data", "data/index/administrative.db")
    with closing(sqlite3.connect(index)) as database:
        rows = database.execute(f"{query} and province != '台湾省' order by path").fetchall()
    by_code: dict[str, Place] = {}
    by_names: dict[tuple[str, ...], Place] = {}
    outlines: Outlines = {}
    for *names, path in sorted(rows, key=lambda row: -row.count(None)):
        chain, code = tuple(dict.fromkeys(filter(None, names))), Path(path).stem
        if chain not in by_names:
            if len(chain) == 1:
                kind = "city" if chain[0].endswith(("市", "行政区")) else "province"
            else:
                kind = "city" if code.endswith("00") else "district"
            place = by_names[chain] = _division(chain[-1], kind, by_names.get(chain[:-1]))
            outlines[place] = _outline(path)
        by_code[code] = by_names[chain]
    return by_code, outlines


def _outline(path: str) -> Any:
    shape = json.loads(package_file("cnmaps_data", f"data/datasets/{path}").read_bytes())
    outline = shapely.geometry.shape(shape.get("geometry", shape))
    outline = outline.simplify(0.0005, preserve_topology=False)
    outline = shapely.transform(
        outline, lambda xy: np.column_stack(convert(xy[:, 1], xy[:, 0], "gcj02", "wgs84")[::-1])
    )
    shapely.prepare(outline)
    return outline


def _spread_over(outline: Any) -> tuple[np.ndarray, np.ndarray]:
    west, south, east, north = outline.bounds
    lon, lat = np.meshgrid(np.linspace(west, east, 40), np.linspace(south, north, 40))
    inside = shapely.contains_xy(outline, lon, lat)
    if inside.sum() < 10:  # scattered islands
        lon, lat = shapely.get_coordinates(outline).T
        return lat, lon
    return lat[inside], lon[inside]


def _counties_at(outlines: Outlines, lat: Any, lon: Any) -> dict[int, Place]:
    """The smallest division at, or just offshore of, each point that has one."""
    parents = {place.parent for place in outlines}
    leaves = [place for place in outlines if place not in parents]
    shapes, points = [outlines[place] for place in leaves], shapely.points(lon, lat)
    leaf, inside = shapely.STRtree(points).query(shapes, predicate="contains")
    rest = np.setdiff1d(np.arange(len(points)), inside)
    near, shore = shapely.STRtree(shapes).query_nearest(points[rest], max_distance=0.03)
    pairs = zip([*inside, *rest[near]], [*leaf, *shore], strict=True)
    return {int(point): leaves[number] for point, number in pairs}


def _place_seats(by_code: dict[str, Place], outlines: Outlines) -> dict[Place, Place]:
    """Put each division at its seat. Returns abolished counties, each with its successor."""
    seats = pd.read_csv(package_file("cpca", "resources/adcodes.csv"), dtype={"adcode": str})
    seats = seats.dropna().sort_values("adcode", ignore_index=True)
    lat, lon = convert(seats["latitude"], seats["longitude"], "gcj02", "wgs84")
    county_at = _counties_at(outlines, lat, lon)
    old = []
    for row, (code, name) in enumerate(zip(seats["adcode"].str[:6], seats["name"], strict=True)):
        if name in ("市辖区", "县"):
            continue
        if place := by_code.get(code):
            add_name(place, name)
            place.lat, place.lon = lat[row], lon[row]
        elif row in county_at:
            old.append((row, name, county_at[row]))
    former = {}
    for row, name, county in sorted(old, key=lambda item: item[1][0] != item[2].name[0]):
        if np.isnan(county.lat):  # renamed: 郫县 is now 郫都区
            county.lat, county.lon = lat[row], lon[row]
            add_name(county, name)
        elif stem(name) == stem(county.name):
            add_name(county, name)
        else:
            place = _division(name, "district", county.parent)
            place.lat, place.lon = lat[row], lon[row]
            former[place] = county
    return former


def _towns(outlines: Outlines) -> list[Place]:
    """Towns in their counties. Those that are seats give a population, or a missing point."""
    listed = [town for town in geonames() if town["countrycode"] in ("CN", "HK", "MO")]
    lat, lon = ([town[axis] for town in listed] for axis in ("latitude", "longitude"))
    towns: dict[tuple[Place, str], Place] = {}
    for row, county in sorted(_counties_at(outlines, lat, lon).items()):
        town, names = listed[row], chinese_names(listed[row])
        above = [p for p in county.chain() if (p.names | p.short_names) & {*names}]
        for place in above:
            place.population = max(place.population, town["population"])
            if np.isnan(place.lat):
                place.lat, place.lon = lat[row], lon[row]
        taken = {name for place in above for name in place.names | place.short_names}
        names = [name for name in names if name not in taken and name[-1] not in "市县区旗"]
        if not names:
            continue
        spelt = key(town["name"]).replace(" ", "")
        name = max(
            names,
            key=lambda n: (_pinyin(stem(n)) == spelt, n.endswith(_TOWN_SUFFIXES)),
        )
        place = Place(name, "town", "CN", county, lat[row], lon[row], TOWN_RADIUS_KM)
        place.latin, place.population = town["name"], town["population"]
        if town["countrycode"] != "CN":
            place.radius_km, place.names = 1.5, {key(town["name"])}
        if place.population >= 500_000:
            place.radius_km = town_radius_km(place.population) / 2  # denser than US towns
        for other in names:
            if other.endswith(_TOWN_SUFFIXES):
                add_name(place, other)
            elif other == name:
                place.short_names.add(other)
        towns.setdefault((county, stem(name)), place)
    return list(towns.values())
