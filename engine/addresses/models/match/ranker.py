"""A small network that turns candidates into a distribution over where the address is.

For each candidate it gives a probability p and a scale s. The truth is modelled as lying about one
candidate with a heavy-tailed density (Student's t in the plane, two degrees of freedom):

    density(x) = Σ p / (π s²) × (1 + |x − candidate|² / s²)⁻²

and the network is trained by maximum likelihood, as a mixture density network (Bishop 1994). It is
NumPy alone, so that a fit or a single answer does not wait for a framework to load.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from engine.progress import report

_WIDTHS = (48, 24)
_BATCH = 64
_RATE, _DECAY = 0.015, 0.05
_LEAST_KM = 0.008
_TRUST_IN_TEXT = 10.0  # before training, the logit is this times the relative similarity

Weights = dict[str, np.ndarray]


@dataclass(frozen=True)
class Ranker:
    """Two hidden layers beside a linear path, which alone ranks sensibly before any training."""

    weights: Weights

    @classmethod
    def untrained(cls, features: int, scale_km: float, rng: np.random.Generator) -> Ranker:
        """A ranker that trusts the most similar text."""
        weights = {}
        for layer, shape in enumerate(zip(_WIDTHS, (features, *_WIDTHS), strict=False)):
            weights[f"w{layer}"] = rng.normal(0, shape[1] ** -0.5, shape)
            weights[f"b{layer}"] = np.zeros((shape[0], 1))
        weights["out"], weights["linear"] = np.zeros((2, _WIDTHS[-1])), np.zeros((2, features))
        weights["linear"][0, :2] = _TRUST_IN_TEXT / 2
        weights["bias"] = np.array([[0.0], [np.log(scale_km + _LEAST_KM)]])
        return cls({name: array.astype(np.float32) for name, array in weights.items()})

    def __call__(self, features: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and squared scales (Q, K) from features (Q, F, K)."""
        return _mixture(self._layers(features)[-1], valid)

    def train(
        self,
        features: np.ndarray,
        valid: np.ndarray,
        misses: np.ndarray,
        epochs: int,
        rng: np.random.Generator,
    ) -> list[float]:
        """AdamW on candidates' squared distances from the truth. Returns each epoch's loss."""
        batches = -(-len(features) // _BATCH)
        moments = {name: np.zeros((2, *w.shape), w.dtype) for name, w in self.weights.items()}
        history = []
        for epoch in range(epochs):
            report("Learning to rank", epoch, epochs)
            total = 0.0
            for at, batch in enumerate(np.array_split(rng.permutation(len(features)), batches)):
                loss, gradients = self.gradients(features[batch], valid[batch], misses[batch])
                total += loss
                step = epoch * batches + at + 1
                rate = _RATE * (1 - (step - 1) / (epochs * batches))
                for name, gradient in gradients.items():
                    mean, square = moments[name]
                    mean += 0.1 * (gradient - mean)
                    square += 0.01 * (gradient**2 - square)
                    move = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
                    decay = 0 if name in ("linear", "bias") else _DECAY
                    self.weights[name] -= rate * (move + decay * self.weights[name])
            history.append(total / batches)
        return history

    def gradients(
        self, features: np.ndarray, valid: np.ndarray, misses: np.ndarray
    ) -> tuple[float, Weights]:
        """The mean negative log-likelihood of a batch, and its gradient."""
        first, second, out = self._layers(features)
        probability, scale = _mixture(out, valid)
        terms = probability * scale / np.square(scale + misses) + np.float32(1e-30)
        likelihood = terms.sum(axis=1, keepdims=True)
        blame = terms / likelihood  # the posterior over candidates
        by_scale = 2 * blame * (scale - misses) / (scale + misses) * (1 - _LEAST_KM**2 / scale)
        d_out = np.stack([probability - blame, by_scale], axis=1) / len(features)
        d_second = self.weights["out"].T @ d_out * (second > 0)
        d_first = self.weights["w1"].T @ d_second * (first > 0)

        def outer(above: np.ndarray, below: np.ndarray) -> np.ndarray:
            return (above @ below.transpose(0, 2, 1)).sum(axis=0)

        gradients = {
            "w0": outer(d_first, features),
            "w1": outer(d_second, first),
            "out": outer(d_out, second),
            "linear": outer(d_out, features),
        }
        for name, above in (("b0", d_first), ("b1", d_second), ("bias", d_out)):
            gradients[name] = above.sum(axis=0).sum(axis=1, keepdims=True)
        return float(-np.log(likelihood).mean()), gradients

    def _layers(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # One product a query, so that an answer does not depend on the rest of its batch.
        w = self.weights
        first = np.maximum(w["w0"] @ features + w["b0"], 0)
        second = np.maximum(w["w1"] @ first + w["b1"], 0)
        return first, second, w["out"] @ second + w["linear"] @ features + w["bias"]


def _mixture(out: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    logits = np.where(valid, out[:, 0], -np.inf)
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30)) * valid
    scale = np.exp(2 * np.clip(out[:, 1], -10, 9)) + _LEAST_KM**2
    return odds / odds.sum(axis=1, keepdims=True), scale
