"""Sparse times dense for models that otherwise need no torch."""

import numpy as np
from scipy.sparse import csr_array

_WORTH_TORCH = 2e8  # multiplications; for fewer, importing torch takes longer than it saves


def multiply(matrix: csr_array, dense: np.ndarray) -> np.ndarray:
    """``matrix @ dense``; a large product runs on every core."""
    if matrix.nnz * dense.shape[1] < _WORTH_TORCH:
        return matrix @ dense
    import torch

    from engine.learn.sparse import Sparse

    return Sparse(matrix).times(torch.from_numpy(dense)).numpy()
