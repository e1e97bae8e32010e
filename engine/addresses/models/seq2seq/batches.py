"""An epoch's batches, which depend on nothing but the seed and the epoch's number."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_POOL = 50  # batches' worth of rows that are sorted by length together


@dataclass(frozen=True)
class Examples:
    """Normalised texts and their true codes."""

    texts: Sequence[str]
    address_lengths: Sequence[int]  # where each text's address ends and its name starts
    codes: np.ndarray

    def batches(
        self, size: int, variation: float, rng: np.random.Generator
    ) -> list[tuple[list[str], np.ndarray]]:
        """Texts and codes in a random order. A batch's texts are of like length, to pad less."""
        texts = list(self.texts)
        for row in np.flatnonzero(rng.random(len(texts)) < variation).tolist():
            texts[row] = _varied(texts[row], self.address_lengths[row], rng) or texts[row]
        order = rng.permutation(len(texts))
        lengths = np.array([len(text) for text in texts])[order]
        order = order[np.lexsort((lengths, np.arange(len(order)) // (_POOL * size)))]
        starts = rng.permutation(np.arange(0, len(order), size))
        chosen = (order[start : start + size] for start in starts)
        return [([texts[row] for row in rows], self.codes[rows]) for rows in chosen]


def _varied(text: str, address_length: int, rng: np.random.Generator) -> str:
    """The text as someone else might type it: no name, the name first, or an end missing."""
    address, name = text[:address_length], text[address_length:]
    gap = " " if name.startswith(" ") else ""
    cut = int(rng.integers(address_length + 1))
    return (address, name + gap + address, address[:cut], text[cut:])[rng.integers(4)].strip()
