"""The candidate places, and the step from probabilities over them to one point."""

from __future__ import annotations

import heapq

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from engine.contract import Labels
from engine.geo.distance import EARTH_RADIUS_KM, from_xyz, to_xyz
from engine.learn.loop import chunks

_POOL = 3000  # candidates are picked among this many labels
_CONTINENT_KM = 1000.0  # every distance below shrinks for labels that lie closer together than this
_PICK_KM = 15.0
_NEAR_KM, _FAR_KM = 60.0, 1000.0  # an error of d costs log(1 + d / _NEAR_KM) + d / _FAR_KM
_LEAST_BOX_KM = 10.0
_REFINE_STEPS = 4


class Places:
    """The rows of a ``cells`` table, on a device."""

    def __init__(self, table: pd.DataFrame, device: torch.device) -> None:
        self.table, self.device = table, device
        self.xyz = _points(table["lat"], table["lon"]).to(device)  # (places, 3)
        self.count = torch.tensor(table["count"].to_numpy(np.float32), device=device)
        self.apart = _km(self.xyz, self.xyz)  # (places, places)
        self.unit = _unit(self.apart, self.count)
        km = self.apart / self.unit
        self._cost = torch.log1p(km / _NEAR_KM) + km / _FAR_KM

    def __len__(self) -> int:
        return len(self.table)

    def km_from(self, lat: np.ndarray, lon: np.ndarray) -> Tensor:
        """(points, places) distances."""
        return _km(_points(lat, lon).to(self.device), self.xyz)

    def nearest(self, labels: Labels) -> np.ndarray:
        """(labels,) the place that each belongs to."""
        return _nearest(labels, self.xyz.cpu())

    def nearness(self, km: float) -> Tensor:
        """(places, places) an exponential kernel of distance."""
        return torch.exp(-(self.apart / (km * self.unit)).clamp(max=30))

    def answer(self, probabilities: Tensor, refine: bool) -> pd.DataFrame:
        """The point with the least expected cost, and its geometric mean error, ``doubt_km``.

        The best place is found first; Weiszfeld's reweighted means then slide off it, downhill.
        """
        near = _NEAR_KM * self.unit
        point = self.xyz[(probabilities @ self._cost).argmin(dim=1)]  # (people, 3)
        for _ in range(_REFINE_STEPS if refine else 0):
            km = _km(point, self.xyz)
            pull = probabilities * (1 / (km + near) + 1 / (_FAR_KM * self.unit)) / (km + near / 4)
            point = F.normalize(pull.double() @ self.xyz, eps=1e-300)
        floor = near / 2
        cost = (probabilities * torch.log1p(_km(point, self.xyz) / floor)).sum(dim=1)
        lat, lon = from_xyz(point.cpu().numpy())
        doubt = floor * (torch.expm1(cost).cpu().numpy() + 0.1)
        return pd.DataFrame({"lat": lat, "lon": lon, "doubt_km": doubt})


def choose_places(labels: Labels, most: int) -> pd.DataFrame:
    """A ``cells`` table of labelled points, picked so that every label has one close by.

    Equal-count cells would spend most candidates inside the largest cities. This is greedy facility
    location: each pick is the label that most lowers the summed log distance to the nearest pick.
    """
    some = np.random.default_rng(0).permutation(len(labels))[: max(_POOL, 4 * most)]
    pool, count = _points(labels.lat[some], labels.lon[some]).unique(dim=0, return_counts=True)
    weight, apart = count.float(), _km(pool, pool)
    unit = _unit(apart, weight)
    cost = apart.div_(_PICK_KM * unit).log1p_().numpy()
    centres = pool[_greedy(cost, weight.numpy(), most)]

    lat, lon = from_xyz(centres.numpy())
    place = _nearest(labels, centres)
    offsets = {"y": labels.lat - lat[place], "x": (labels.lon - lon[place] + 180) % 360 - 180}
    members = pd.DataFrame(offsets).groupby(place)
    least = np.degrees(_LEAST_BOX_KM * unit / EARTH_RADIUS_KM)
    low, high = members.quantile(0.1).clip(upper=-least), members.quantile(0.9).clip(lower=least)
    lat, lon = lat[low.index], lon[low.index]
    west = (lon + low["x"] + 180) % 360 - 180
    columns = {
        "lat": lat,
        "lon": lon,
        "south": np.maximum(lat + low["y"], -90),
        "west": west,
        "north": np.minimum(lat + high["y"], 90),
        "east": west + high["x"] - low["x"],
        "count": members.size(),
    }
    return pd.DataFrame(columns).reset_index(drop=True)


def _greedy(cost: np.ndarray, weight: np.ndarray, most: int) -> list[int]:
    """Lazy greedy selection (Minoux 1978): gains only fall, so a stale one is an upper bound."""
    picked = [int((cost @ weight).argmin())]
    paid = cost[picked[0]].copy()
    queue = list(zip((np.minimum(cost - paid, 0) @ weight).tolist(), range(len(cost)), strict=True))
    heapq.heapify(queue)
    while queue and len(picked) < most:
        _, point = heapq.heappop(queue)
        change = float(np.minimum(cost[point] - paid, 0) @ weight)
        if queue and change > queue[0][0]:
            heapq.heappush(queue, (change, point))
        elif change > -0.1:
            break
        else:
            picked.append(point)
            np.minimum(paid, cost[point], out=paid)
    return picked


def _points(lat: np.ndarray | pd.Series, lon: np.ndarray | pd.Series) -> Tensor:
    return torch.from_numpy(to_xyz(lat, lon))


def _km(a: Tensor, b: Tensor) -> Tensor:
    """Great-circle distances between unit vectors, which need double precision until subtracted."""
    half_chord = (a @ b.T).mul_(-0.5).add_(0.5).float().clamp_(0, 1).sqrt_()
    return half_chord.asin_().mul_(2 * EARTH_RADIUS_KM)


def _nearest(labels: Labels, centres: Tensor) -> np.ndarray:
    points = _points(labels.lat, labels.lon)
    return np.concatenate([(points[p] @ centres.T).numpy().argmax(1) for p in chunks(len(points))])


def _unit(apart: Tensor, count: Tensor) -> float:
    """One for labels across a continent, and in proportion for those of one region or city."""
    share = count / count.sum()
    return float((share @ apart @ share / _CONTINENT_KM).clamp(1e-3, 1))
