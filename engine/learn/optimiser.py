"""Adam, without the seconds that ``torch.optim``'s classes spend importing the compiler."""

from collections.abc import Iterable

import torch
from torch.optim.adam import adam

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8


class Adam:
    """Fused Adam (Kingma and Ba 2015) with an L2 ``penalty``.

    A matrix with a sparse gradient is too large to keep two more copies of. Only the rows in its
    gradient move, with no momentum, and all entries of a row share one second moment.
    """

    def __init__(self, parameters: Iterable[torch.Tensor], rate: float, penalty: float = 0) -> None:
        self.parameters, self.rate, self.penalty = list(parameters), rate, penalty
        self._moments: dict[torch.Tensor, tuple[torch.Tensor, ...]] = {}

    def descend(self, loss: torch.Tensor) -> float:
        """Take one step down the loss, and return the loss."""
        gradients = torch.autograd.grad(loss, self.parameters, allow_unused=True)
        with torch.no_grad():
            for weight, gradient in zip(self.parameters, gradients, strict=True):
                if gradient is not None and weight.numel():
                    (self._move_rows if gradient.is_sparse else self._move)(weight, gradient)
        return loss.item()

    def _move(self, weight: torch.Tensor, gradient: torch.Tensor) -> None:
        if weight not in self._moments:
            steps = torch.zeros((), device=weight.device)
            self._moments[weight] = (torch.zeros_like(weight), torch.zeros_like(weight), steps)
        mean, square, steps = self._moments[weight]
        adam(
            [weight],
            [gradient.contiguous()],
            [mean],
            [square],
            [],
            [steps],
            fused=True,
            amsgrad=False,
            beta1=_BETA1,
            beta2=_BETA2,
            lr=self.rate,
            weight_decay=self.penalty,
            eps=_EPSILON,
            maximize=False,
        )

    def _move_rows(self, weight: torch.Tensor, gradient: torch.Tensor) -> None:
        if weight not in self._moments:
            self._moments[weight] = (weight.new_zeros(len(weight)), weight.new_zeros(()))
        square, steps = self._moments[weight]
        rows, values = gradient._indices()[0], gradient._values()  # each row appears once
        steps += 1
        square *= _BETA2
        now = torch.linalg.vector_norm(values, dim=1) ** 2 / values.shape[1]
        square[rows] += (1 - _BETA2) * now
        size = (square[rows] / (1 - _BETA2**steps)).sqrt() + _EPSILON
        weight.index_add_(0, rows, values.contiguous().mul_(-self.rate / size[:, None]))
