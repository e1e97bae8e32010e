"""The highway graph convolutional network (Rahimi et al. 2018, section 2.2 and figure 1)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from engine.learn.layers import MixedLinear, dropout, initialise
from engine.learn.loop import chunks
from engine.learn.sparse import Sparse, SparseLinear
from engine.users.configs import GcnLpConfig
from engine.users.fields import MOST_ROWS
from engine.users.presets import preset_for
from engine.users.views import Views

_LABEL_GAIN = 4.0  # a row of Ŷ has one entry, and small first weights leave GCN-LP on a plateau
_GATE_BIAS = -4.0  # gates start nearly shut, so a deep network starts as a shallow one


class Hop(nn.Module):
    """One step along the graph: ``forward(around, own)`` is given ÂH and H for the same users."""


class Spread(Hop):
    """The rest of equation 1 for a convolved first layer, whose HW + b is already made."""

    def forward(self, around: Tensor, own: Tensor) -> Tensor:
        return torch.tanh(around)


class Convolution(Hop):
    """Equation 1, H' = tanh(ÂHW + b), and with a gate equation 2, H' T + H (1 - T)."""

    def __init__(self, width: int, gated: bool) -> None:
        super().__init__()
        self.linear = MixedLinear(width, width)
        self.gate = MixedLinear(width, width) if gated else None

    def forward(self, around: Tensor, own: Tensor) -> Tensor:
        new = torch.tanh(self.linear(around))  # (users, width)
        return new if self.gate is None else torch.lerp(own, new, torch.sigmoid(self.gate(own)))


class Output(Hop):
    """The logits of the softmax layer, which is a graph convolution too."""

    def __init__(self, width: int, cells: int) -> None:
        super().__init__()
        self.linear = MixedLinear(width, cells)

    def forward(self, around: Tensor, own: Tensor) -> Tensor:
        return self.linear(around)  # (users, cells)


class HighwayGCN(nn.Module):
    """``config.layers`` hidden layers over text and labels, then a softmax over cells."""

    def __init__(self, config: GcnLpConfig, views: Views, cells: int) -> None:
        super().__init__()
        width = config.width or preset_for(views.corpus.size).gcn_width
        self.config, self.convolves_first = config, config.convolve_first
        if config.convolve_first is None:  # better on dev, but it doubles a sampled field
            self.convolves_first = views.corpus.size <= MOST_ROWS
        # [X, Ŷ] W is X W_x + Ŷ W_y, and the first term is the same whatever labels are fed.
        self.text = SparseLinear(len(views.text_columns) if config.reads_text else 0, width)
        self.labels = nn.Parameter(torch.empty(cells if config.reads_labels else 0, width))
        hops: list[Hop] = [Spread()] if self.convolves_first else []
        hops += [Convolution(width, config.gates) for _ in range(config.layers - 1)]
        self.hops = nn.ModuleList([*hops, Output(width, cells)])

    def start(self, rng: np.random.Generator) -> HighwayGCN:
        """Draw the first weights. Those of gates are orthogonal, as in the authors' code."""
        initialise(self, rng)
        self.labels.data *= _LABEL_GAIN
        for hop in self.hops:
            if isinstance(hop, Convolution) and hop.gate is not None:
                hop.gate.weight.data.copy_(torch.linalg.qr(hop.gate.weight.data).Q)
                hop.gate.bias.data.fill_(_GATE_BIAS)
        return self

    def first(self, text: csr_array, labels: csr_array) -> Tensor:
        """The first layer (users, width), short of its convolution if it has one."""
        h = self.text(self._sparse(text[:, :0] if not self.config.reads_text else text))
        if self.config.reads_labels:
            h = h + self._sparse(labels) @ self.labels
        return h if self.convolves_first else torch.tanh(h)

    def outputs(
        self,
        text: csr_array,
        labels: csr_array,
        blocks: Sequence[csr_array],
        rng: np.random.Generator | None = None,
    ) -> Iterator[Tensor]:
        """Over a field: the input of each hop, and last the logits. ``rng`` turns on dropout."""
        h = dropout(self.first(text, labels), self.config.dropout, rng)
        for hop, block in zip(self.hops, blocks, strict=True):
            yield h
            h = hop(self._sparse(block) @ h, h[: block.shape[0]])
        yield h

    def forward(
        self,
        text: csr_array,
        labels: csr_array,
        blocks: Sequence[csr_array],
        rng: np.random.Generator | None = None,
    ) -> Tensor:
        *_, logits = self.outputs(text, labels, blocks, rng)
        return logits

    @torch.no_grad()
    def everybody(self, text: csr_array, labels: csr_array, adjacency: csr_array) -> np.ndarray:
        """Every user's logits, exactly, with no more than two layers in memory."""
        parts = list(chunks(text.shape[0], 4096))
        h = _stacked((self.first(text[part], labels[part]) for part in parts), parts)
        for hop in self.hops:
            h = _stacked((hop(self._sparse(adjacency[p]) @ h, h[p]) for p in parts), parts)
        return h.cpu().numpy()

    def _sparse(self, matrix: csr_array) -> Sparse:
        return Sparse(matrix, self.labels.device)


def _stacked(pieces: Iterator[Tensor], parts: list[slice]) -> Tensor:
    for part, piece in zip(parts, pieces, strict=True):
        if part.start == 0:
            whole = piece.new_empty(parts[-1].stop, piece.shape[1])
        whole[part] = piece
    return whole
