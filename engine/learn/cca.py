"""Canonical correlation analysis as a loss (Andrew et al. 2013) and as a projection."""

import torch
from torch import Tensor

REGULARISER = 1e-4


def cca_loss(a: Tensor, b: Tensor, regulariser: float = REGULARISER) -> Tensor:
    """Minus the sum of the canonical correlations of two views (samples, width)."""
    return -torch.linalg.svdvals(_whitened(a, b, regulariser)[0]).sum()


def cca_projections(a: Tensor, b: Tensor, regulariser: float = REGULARISER) -> list[Tensor]:
    """W1 and W2, which maximise tr(W1ᵀ Σ12 W2) given W1ᵀ Σ11 W1 = W2ᵀ Σ22 W2 = I."""
    cross, *roots = _whitened(a, b, regulariser)
    u, _, vt = torch.linalg.svd(cross, full_matrices=False)
    return [
        torch.linalg.solve_triangular(root.T, turn, upper=True).to(a.dtype)
        for root, turn in zip(roots, (u, vt.T), strict=True)
    ]


def _whitened(a: Tensor, b: Tensor, regulariser: float) -> tuple[Tensor, Tensor, Tensor]:
    """L1^-1 Σ12 L2^-T, whose singular values are the correlations, and L1, L2 with Σ = LLᵀ.

    Cholesky factors whiten as inverse square roots do, and their gradient stays finite when
    eigenvalues repeat, as they do whenever there are fewer samples than outputs.
    """
    a, b = ((view - view.mean(dim=0)).double() / (len(view) - 1) ** 0.5 for view in (a, b))
    first, second = (
        torch.linalg.cholesky(v.T @ v + regulariser * torch.eye(v.shape[1], device=v.device))
        for v in (a, b)
    )
    half = torch.linalg.solve_triangular(first, a.T @ b, upper=False)
    return torch.linalg.solve_triangular(second, half.T, upper=False).T, first, second
