"""Ridge regression from a user's vector to their place, with any one label taken out exactly."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional as F

_PENALTY = 1.0


class Ridge:
    """β = (ZᵀZ + λI)⁻¹ ZᵀY, where Z has a column of ones that is not penalised.

    A user's target is the row of ``spreads`` (scales, places, places) for their ``home``.
    """

    def __init__(self, vectors: Tensor, home: Tensor, spreads: Tensor) -> None:
        z = _with_ones(vectors)  # (labels, width)
        gram = (z.T @ z).double()
        gram.diagonal()[:-1] += _PENALTY
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(gram))
        sums = z.new_zeros(spreads.shape[1], z.shape[1]).index_add_(0, home, z)
        self._inverse = inverse.float()
        self.beta = (inverse @ sums.T.double()).float() @ spreads  # (scales, width, places)

    def __call__(
        self, vectors: Tensor, originals: Tensor, fitted: Tensor, targets: Tensor
    ) -> Tensor:
        """(scales, people, places) predictions.

        ``fitted`` lists the people who were in the regression, as ``originals`` and ``targets``
        have them. For those, Sherman and Morrison's formula gives the prediction without them.
        """
        z = _with_ones(vectors)
        predicted = z @ self.beta
        if not len(fitted):
            return predicted
        was = _with_ones(originals)
        pull = was[fitted] @ self._inverse
        leverage = (pull * was[fitted]).sum(dim=1)
        influence = z.new_zeros(len(z), 1)
        influence[fitted, 0] = (pull * z[fitted]).sum(dim=1) / (1 - leverage).clamp(min=1e-6)
        residual = targets - (predicted if originals is vectors else was @ self.beta)
        return predicted.addcmul_(influence, residual, value=-1)


def _with_ones(vectors: Tensor) -> Tensor:
    return F.pad(vectors, (0, 1), value=1.0)
