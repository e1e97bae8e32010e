"""Ŷ, the label input of pseudo-likelihood estimation (Rahimi et al. 2018, section 2.2.2)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from engine.learn.loop import chunks


@dataclass(frozen=True)
class LabelInput:
    """A cell and a weight for each user: 1 if known, its probability if predicted, else 0.

    These are plain arrays, so no gradient passes through a predicted label.
    """

    cell: np.ndarray
    weight: np.ndarray
    cells: int

    @classmethod
    def blank(cls, users: int, cells: int) -> LabelInput:
        """No label for anybody."""
        return cls(np.zeros(users, np.int32), np.zeros(users, np.float32), cells)

    @classmethod
    def predicted(cls, logits: np.ndarray) -> LabelInput:
        """Each user's most probable cell."""
        weight = [softmax(logits[part], axis=1).max(axis=1) for part in chunks(len(logits))]
        return cls(logits.argmax(axis=1).astype(np.int32), np.concatenate(weight), logits.shape[1])

    def knowing(self, rows: np.ndarray, cells: np.ndarray) -> LabelInput:
        """The same, but with the true cells of these rows."""
        cell, weight = self.cell.copy(), self.weight.copy()
        cell[rows], weight[rows] = cells, 1
        return LabelInput(cell, weight, self.cells)

    def matrix(self) -> csr_array:
        """Ŷ (users, cells)."""
        starts = np.arange(len(self.cell) + 1, dtype=np.int32)
        return csr_array((self.weight, self.cell, starts), shape=(len(self.cell), self.cells))
