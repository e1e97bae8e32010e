"""Finding place names in Chinese text, which has no spaces and names its roads after places."""

import math
import re
from collections import defaultdict
from functools import cache

from engine.addresses.gazetteer.places import Mention, Place, gazetteer

# What is left of a text that names only places.
FILLER = re.compile(r"中华人民共和国|中国|市辖区|自治[区州县]|地区|[省市区县镇乡州]|\d{3,6}")
# A sign that an address lies in the country, and not in the built-up part of its district.
RURAL = re.compile(r"[镇乡]|(?<![新关一二三四五\d])村")

_FULL = {"province": 10.0, "city": 10.0, "district": 9.0, "town": 6.0}
_SHORT = {"province": 8.0, "city": 7.0, "district": 5.5, "town": 2.5}
_WRONG_SUFFIX = 1.5  # taken from a full name's weight: 海安县 has become 海安市
_SUFFIXES = {"city": "市县", "district": "区县市", "town": ("镇", "乡", "街道")}
_SHARED_SUFFIX = ("市中区", "市南区", "市北区")  # 济南市中区 is 济南 and 市中区
_ROAD = re.compile(
    r"[山江河湖]?[东西南北中]?[一二三四五六七八九十]?[大公]?(?:街(?![道办])|[道路巷]|胡同)"
)


def mentions(text: str) -> list[Mention]:
    """Every name in normalised text that is believable as the name of a place."""
    index, lengths = _index()
    found: list[Mention] = []
    doubtful: list[Mention] = []
    taken = inside = 0  # where the last sure name ends, and the last full one
    for start in range(len(text) - 1):
        overlapped = start < taken  # the 海南 of 上海南京路
        for length in lengths.get(text[start : start + 2], ()):
            end = start + length
            name = text[start:end]
            if not inside < end <= len(text) or name not in index:
                continue
            in_road = _ROAD.match(text, end)
            lateness = 0.5 + min(start, 30) / 20 if start else 0.0
            for place, weight, full, sure in _named(name):
                if in_road and not full:
                    continue
                mention = Mention(start, end, place, weight - lateness, full)
                if overlapped or not sure:
                    doubtful.append(mention)
                    continue
                found.append(mention)
                taken = max(taken, end)
                if full and text[end - 1 : end + 2] not in _SHARED_SUFFIX:
                    inside = end
    named = {mention.place.row: mention for mention in reversed(found)}
    for mention in sorted(doubtful, key=lambda mention: len(mention.place.above)):
        if _believable(mention, named, text):
            found.append(mention)
            named.setdefault(mention.place.row, mention)
    return found


def prior(place: Place) -> float:
    """A slight preference, among namesakes, for the one in the larger city."""
    places = (place, *map(gazetteer().place, place.above))
    return 0.2 * math.log(max([100_000, *(p.population for p in places if p.kind != "province")]))


def _believable(mention: Mention, named: dict[int, Mention], text: str) -> bool:
    """Whether a doubtful name, such as a town's without its suffix, has enough to vouch for it."""
    start, end, place, _, full = mention
    for rank, row in enumerate(place.above):
        above = named.get(row)
        if above is None:
            continue
        if full:
            return True
        name = text[start:end]
        if (above.start < end and start < above.end) or above.place.name.startswith(name):
            return False  # a second 长沙 is the city again, and not 长沙县
        suffixed = not place.name.startswith(name) or name == place.name
        if place.kind == "town" and rank > 0 and not suffixed and len(_named(name)) > 2:
            return False
        if start == above.end or end == above.start or (rank == 0 and not place.word):
            return True
        if suffixed and rank <= 1:
            return True
    return start == 0 and (end == len(text) or (place.kind == "district" and not place.word))


@cache
def _named(name: str) -> list[tuple[Place, float, bool, bool]]:
    """The places that a name may mean: weight, whether in full, whether it needs no support."""
    listed = _index()[0][name]
    exact = any(form == "full" for _, form in listed)
    meanings: dict[int, tuple[Place, float, bool, bool]] = {}
    for row, form in listed:
        place = gazetteer().place(row)
        if form == "full":
            meanings[row] = place, _FULL[place.kind], True, True
        elif form == "short":
            sure = place.kind in ("province", "city")
            meanings.setdefault(row, (place, _SHORT[place.kind], False, sure))
        elif place.kind == "town" or not exact:
            sure = name[-1] == "县" and not place.word
            meanings.setdefault(row, (place, _FULL[place.kind] - _WRONG_SUFFIX, False, sure))
    return list(meanings.values())


@cache
def _index() -> tuple[dict[str, list[tuple[int, str]]], dict[str, list[int]]]:
    """The rows by name, and the lengths, longest first, of the names that start with a pair."""
    index = defaultdict(list)
    kinds = gazetteer().column("kind")
    for name, row, full in gazetteer().names(chinese=True):
        index[name].append((row, "full" if full else "short"))
        for suffix in "" if full else _SUFFIXES.get(kinds[row], ""):
            index[name + suffix].append((row, "other suffix"))
    lengths = defaultdict(set)
    for name in index:
        lengths[name[:2]].add(len(name))
    return dict(index), {pair: sorted(found, reverse=True) for pair, found in lengths.items()}
