"""The network that turns a place's features into its score. All places share it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from engine.contract import Labels
from engine.learn.loop import batches, chunks
from engine.learn.optimiser import Adam
from engine.progress import report
from engine.users.models.fusion.evidence import Evidence, Features

CHUNK = 256  # people whose features are held at once
_MOST_TRAIN, _MOST_DEV = 12_000, 2_000  # a thousand weights need no more
_SAMPLED = 48  # places that stand for all of them in a training user's softmax
_BATCH, _RATE, _EPOCHS, _LEAST_STEPS = 128, 0.02, 6, 5
_CLOSE_KM, _FAR_KM, _FAR_CREDIT = 30.0, 300.0, 0.01
# Where training starts, for each feature of a source: a fair model even with five labels.
_START = {
    "density": (1.0, 0, 0, 0),
    "near": (0.25, 0.25, 0.25),
    "wide": (0.25, 0.25, 0.25),
    "direct": (0, 0, 0, 0.2, 0, 0),
}


class Scorer(nn.Module):
    """A linear score, plus the correction of one hidden layer."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.linear = nn.Parameter(torch.zeros(features))
        self.hidden = nn.Parameter(torch.zeros(width, features))
        self.bias = nn.Parameter(torch.zeros(width, 1))
        self.out = nn.Parameter(torch.zeros(width))

    def forward(self, features: Features) -> Tensor:
        """(people, places) logits."""
        x = features.values.flatten(1)  # (features, people * places)
        hidden = torch.addmm(self.bias, self.hidden, x).relu_()
        scores = self.linear[None] @ x + self.out[None] @ hidden
        return scores.view_as(features.offset) + features.offset


@dataclass(frozen=True)
class _Examples:
    """Labelled users, each with a sample of places."""

    values: Tensor  # (features, users, sampled)
    offset: Tensor  # (users, sampled)
    credit: Tensor  # (users, sampled) the log of how right each place is

    def __len__(self) -> int:
        return len(self.offset)

    def loss(self, scorer: Scorer, users: np.ndarray) -> Tensor:
        """Minus the log of the probability that is put near the truth."""
        index = torch.as_tensor(users, device=self.values.device)
        scores = scorer(Features(self.values.index_select(1, index), self.offset[index]))
        return -(scores.log_softmax(dim=1) + self.credit[index]).logsumexp(dim=1).mean()


def train_scorer(
    evidence: Evidence, train: Labels, dev: Labels, width: int, seed: int
) -> tuple[Scorer, pd.DataFrame]:
    """The scorer after the epoch that did best on dev, and the history."""
    rng = np.random.default_rng(seed)
    scorer = starting_scorer(evidence, width, rng)
    taught = _examples(evidence, scorer, train, _MOST_TRAIN, rng)
    checked = _examples(evidence, scorer, dev, _MOST_DEV, rng)
    optimiser = Adam(scorer.parameters(), _RATE)
    history: list[dict[str, float]] = []
    states = []
    for epoch in range(_EPOCHS + 1):
        report("Learning to weigh the evidence", epoch, _EPOCHS)
        steps = batches(np.arange(len(taught)), _BATCH, rng)
        steps *= -(-_LEAST_STEPS // len(steps))
        losses = []
        for done, users in enumerate(steps if epoch else []):
            optimiser.rate = _RATE * (1 - (epoch - 1 + done / len(steps)) / _EPOCHS)
            losses.append(optimiser.descend(taught.loss(scorer, users)))
        with torch.no_grad():
            train_loss = np.mean(losses or [taught.loss(scorer, steps[0]).item()])
            dev_loss = checked.loss(scorer, np.arange(len(checked))).item()
        history.append({"epoch": epoch, "train_loss": float(train_loss), "dev_loss": dev_loss})
        states.append({name: value.clone() for name, value in scorer.state_dict().items()})
    table = pd.DataFrame(history)
    scorer.load_state_dict(states[table["dev_loss"].argmin()])
    return scorer.requires_grad_(False), table


def starting_scorer(evidence: Evidence, width: int, rng: np.random.Generator) -> Scorer:
    """The scorer before any training."""
    scorer = Scorer(evidence.width, width)
    with torch.no_grad():
        for source in _START.keys() & evidence.layout.keys():
            scorer.linear[evidence.layout[source]] = torch.tensor(_START[source])
        for weights in (scorer.hidden, scorer.bias):
            weights[:] = torch.from_numpy(rng.uniform(-1, 1, weights.shape) / evidence.width**0.5)
    return scorer.to(evidence.places.device)


@torch.no_grad()
def _examples(
    evidence: Evidence, scorer: Scorer, labels: Labels, most: int, rng: np.random.Generator
) -> _Examples:
    """Sample the places that are likely or right, by priority (Duffield, Lund and Thorup 2007).

    Each score is offset by minus the log of its chance of being sampled, so that both sums in the
    loss are unbiased, and training costs the same however many places there are.
    """
    places = evidence.places
    chosen = np.sort(rng.permutation(len(labels))[:most])
    parts = []
    for part in chunks(len(chosen), CHUNK):
        report("Gathering evidence", part.start, len(chosen))
        some = chosen[part]
        features = evidence.features(evidence.rows(labels.rows[some]))
        km = places.km_from(labels.lat[some], labels.lon[some]) / places.unit
        credit = torch.logaddexp(-km / _CLOSE_KM, np.log(_FAR_CREDIT) - km / _FAR_KM).clamp(min=-14)
        if len(places) <= _SAMPLED:
            parts.append((features.values, features.offset, credit))
            continue
        scores = 0.7 * scorer(features)
        weight = scores.softmax(dim=1) + (scores + credit).softmax(dim=1) + 1e-9
        draws = 1 - torch.from_numpy(rng.random(weight.shape, np.float32)).to(places.device)
        priority, index = (weight / draws).topk(_SAMPLED + 1, dim=1)
        index = index[:, :-1]
        chance = (weight.gather(1, index) / priority[:, -1:]).clamp(max=1)
        values = features.values.gather(2, index.expand(evidence.width, -1, -1))
        offset = features.offset.gather(1, index) - chance.log()
        parts.append((values, offset, credit.gather(1, index)))
    return _Examples(*(torch.cat(column, dim=-2) for column in zip(*parts, strict=True)))
