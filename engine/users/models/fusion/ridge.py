"""Ridge regression from a user's vector to their place, with any one label taken out exactly."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional as F

_PENALTY = 1.0


class Ridge:
    """β = (ZᵀZ + λI)⁻¹ ZᵀY, where Z has a column of ones that is not penalised."""

    def __init__(self, vectors: Tensor, home: Tensor, places: int) -> None:
        z = _with_ones(vectors)  # (labels, width)
        gram = (z.T @ z).double()
        gram.diagonal()[:-1] += _PENALTY
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram))
        sums = z.new_zeros(places, z.shape[1]).index_add_(0, home, z)
        self._inverse, self.beta = inverse.float(), (inverse @ sums.T.double()).float()

    def __call__(self, vectors: Tensor, originals: Tensor, home: Tensor) -> Tensor:
        """(people, places) predictions.

        Where ``home`` is not -1, the regression was fitted on that person as ``originals`` has
        them, and the Sherman-Morrison formula gives what it would predict had it not been.
        """
        z = _with_ones(vectors)
        predicted = z @ self.beta
        fitted = torch.nonzero(home >= 0)[:, 0]
        was = _with_ones(originals[fitted])
        residual = -(predicted[fitted] if originals is vectors else was @ self.beta)
        residual[torch.arange(len(fitted), device=z.device), home[fitted]] += 1
        pull = was @ self._inverse
        influence = (pull * z[fitted]).sum(dim=1) / (1 - (pull * was).sum(dim=1)).clamp(min=1e-6)
        return predicted.index_add_(0, fitted, influence[:, None] * residual, alpha=-1)


def _with_ones(vectors: Tensor) -> Tensor:
    return F.pad(vectors, (0, 1), value=1.0)
