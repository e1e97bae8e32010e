"""From the names in a text to the place that it means.

A place scores the weight of its own mention plus those of the places that contain it, so 鼓楼区
after 福建省 is Fuzhou's. The best score wins; a distant place that scores nearly as well makes the
text ambiguous.
"""

import math
import re
from functools import cache, lru_cache
from typing import NamedTuple

from engine.addresses.gazetteer import chinese, latin
from engine.addresses.gazetteer.places import Mention, Place, gazetteer
from engine.addresses.text import HAN, abbreviate, normalise
from engine.geo.distance import haversine_km

BATCH = 2_048  # texts are read this many at a time; a model and its caller share the readings
SURE = 0.75  # below this probability the best place is ambiguous

_HAS_HAN = re.compile(f"[{HAN}]")
_LETTER = re.compile("[a-z]")
_HOUSE_NUMBER = re.compile(r"\d号")
_WORDS = re.compile(r"[a-z0-9]+")
_BUILT_UP_KM = {"city": 11.0, "district": 8.0}  # fitted to shops across China
_MOST_OPTIONS = 8
_OUTSCORED = 4.0  # a place this far behind the best is not offered


class Option(NamedTuple):
    """A place that a text may mean."""

    place: Place
    probability: float
    radius_km: float


class Reading(NamedTuple):
    """What the gazetteer makes of a text."""

    text: str  # normalised
    options: tuple[Option, ...] = ()  # distinct places, best first; they may be abroad
    bare: bool = False  # the text holds nothing but the names of the best place
    firm: bool = False  # those names cannot be a shop's or an estate's
    wider: tuple[Option, ...] = ()  # the place named in full, if the best one is only hinted at

    @property
    def status(self) -> str:
        """``ok``, ``ambiguous`` or ``not_found``."""
        if not self.options or not self.options[0].place.country:
            return "not_found"
        return "ok" if self.options[0].probability >= SURE else "ambiguous"


@lru_cache(maxsize=8 * BATCH)
def read(typed: str, towns: bool = True) -> Reading:
    """The places that a text may mean. Without ``towns``, China's go no finer than districts."""
    text = abbreviate(normalise(typed))
    if _HAS_HAN.search(text):
        mentions = [m for m in chinese.mentions(text) if towns or m.place.kind != "town"]
        letters = len(_LETTER.findall(text)) if not mentions else 0
        if letters <= 3 * len(_HAS_HAN.findall(text)):  # or else the Chinese is only an aside
            return _choose(text, list(text), mentions, in_chinese=True)
    words = _WORDS.findall(text)
    return _choose(text, words, latin.mentions(words), in_chinese=False)


def _choose(text: str, tokens: list[str], mentions: list[Mention], in_chinese: bool) -> Reading:
    ranked = _rank(mentions, in_chinese)
    if not ranked:
        return Reading(text)
    top, chain = ranked[0]
    best, rest = chain[0].place, tokens.copy()
    for mention in chain:
        rest[mention.start : mention.end] = [""] * (mention.end - mention.start)
    left = (
        chinese.FILLER.sub("", "".join(rest))
        if in_chinese
        else latin.FILLER.sub("", " ".join(rest))
    )
    left = left.strip()

    distinct = [(best, 1.0)]
    for score, (mention, *_) in ranked[1:]:
        if score < top - _OUTSCORED or len(distinct) == _MOST_OPTIONS:
            break
        if not any(_same_area(mention.place, other) for other, _ in distinct):
            distinct.append((mention.place, math.exp(score - top)))
    total = sum(odds for _, odds in distinct)
    in_name = in_chinese and _in_a_name(text, chain)
    total *= 2 if in_name else 1  # as likely as not, the address is somewhere else
    built_up = in_chinese and bool(left) and not chinese.RURAL.search(left)
    options = (Option(p, odds / total, _radius_km(p, built_up)) for p, odds in distinct)

    firm = not in_chinese or (not in_name and _firm(chain, 1 / total >= SURE))
    in_full = [m.place for m in chain if m.full][:1] if in_chinese and not chain[0].full else []
    wider = tuple(Option(place, 1.0, place.radius_km) for place in in_full if left)
    return Reading(text, tuple(options), not left, firm, wider)


def _in_a_name(text: str, chain: list[Mention]) -> bool:
    """Whether Chinese names follow a house number and lead on to more, as in 5号沙县小吃."""
    first, last = min(m.start for m in chain), max(m.end for m in chain)
    if not _HOUSE_NUMBER.search(text, 0, first) or sum(m.full for m in chain) > 1:
        return False
    return bool(chinese.FILLER.sub("", text[last:]))


def _firm(chain: list[Mention], sure: bool) -> bool:
    """Whether Chinese names are plainly an address's, and not those of a shop such as 湖南常德烟厂."""
    for start, _, place, _, full in chain:
        if place.kind == "town":
            continue
        if full or (start == 0 and (len(chain) > 1 or (sure and place.kind != "district"))):
            return True
    return False


def _rank(mentions: list[Mention], in_chinese: bool) -> list[tuple[float, list[Mention]]]:
    """Each mention's score and the mentions that support it, best first."""
    by_row: dict[int, list[Mention]] = {}
    for mention in sorted(mentions, key=lambda mention: -mention.weight):
        by_row.setdefault(mention.place.row, []).append(mention)
    ranked = []
    for mention in mentions:
        chain, score = [mention], mention.weight + _prior(mention.place.row, in_chinese)
        for row in mention.place.above:
            for above in by_row.get(row, ()):
                for used in chain:
                    if above.start < used.end and used.start < above.end:
                        break
                else:
                    chain.append(above)
                    score += above.weight
                    break
        ranked.append((score, chain))
    return sorted(ranked, key=lambda item: -item[0])


@cache
def _prior(row: int, in_chinese: bool) -> float:
    return (chinese if in_chinese else latin).prior(gazetteer().place(row))


def _same_area(a: Place, b: Place) -> bool:
    if a.row == b.row or a.row in b.above or b.row in a.above:
        return True
    if abs(a.lat - b.lat) > 1:  # far enough to spare the trigonometry
        return False
    near_km = max(15.0, min(a.radius_km + b.radius_km, 25.0))
    return bool(haversine_km(a.lat, a.lon, b.lat, b.lon) < near_km)


def _radius_km(place: Place, built_up: bool) -> float:
    """A street address with no sign of the country most often lies near the seat of its place."""
    if not built_up or place.country != "CN" or place.kind not in ("city", "district"):
        return place.radius_km
    return min(place.radius_km, _BUILT_UP_KM[place.kind])
