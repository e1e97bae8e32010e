"""The settings of the paper's models and the yardsticks. ``None`` means chosen from the data."""

from dataclasses import dataclass

from engine.options import option


@dataclass(frozen=True)
class CellConfig:
    """What every classifier over cells has."""

    bucket: int | None = option(None, "The most training users in one cell.", low=1)


@dataclass(frozen=True)
class TextConfig(CellConfig):
    """A ridge classifier."""

    penalty: float = option(0.01, "The L2 penalty on the weights.", low=0, high=1e6)


@dataclass(frozen=True)
class GraphConfig(CellConfig):
    """What every model that reads Â has."""

    self_loop: float = option(1.0, "λ: a user's weight against each neighbour's.", low=0, high=1e3)


@dataclass(frozen=True)
class SgcConfig(TextConfig, GraphConfig):
    """A ridge classifier of smoothed text."""

    hops: int = option(2, "How many times the text is smoothed over the graph.", low=1, high=16)


@dataclass(frozen=True)
class LabelPropConfig(CellConfig):
    """Label spreading."""

    decay: float = option(0.5, "The share of a label that survives each hop.", low=0.01, high=1)


@dataclass(frozen=True)
class NetworkConfig(GraphConfig):
    """What every neural model has."""

    width: int | None = option(None, "Units in a hidden layer.", low=1, high=4096)
    dropout: float = option(0.5, "The share of hidden units dropped in training.", low=0, high=0.95)
    rate: float = option(0.003, "Adam's learning rate.", low=1e-6, high=1)
    epochs: int | None = option(None, "The most epochs.", low=1, high=10_000)
    patience: int | None = option(None, "Stop after this many epochs with no gain on dev.", low=1)


@dataclass(frozen=True)
class DccaConfig(NetworkConfig):
    """Two towers trained without labels, then a classifier."""

    tower_width: int = option(1000, "Units in each tower's hidden layer.", low=1, high=4096)
    components: int = option(500, "Outputs of each tower.", low=1, high=2048)
    cca_steps: int | None = option(None, "Steps of training on the CCA loss.", low=0, high=10_000)
    penalty: float = option(2e-3, "The L2 penalty on the classifier's weights.", low=0, high=1e3)


@dataclass(frozen=True)
class GcnLpConfig(NetworkConfig):
    """The highway GCN over labels alone."""

    rate: float = option(0.01, "Adam's learning rate.", low=1e-6, high=1)
    layers: int = option(3, "Hidden layers.", low=1, high=16)
    gates: bool = option(True, "Highway gates between layers.")
    convolve_first: bool | None = option(None, "Convolve the first layer too: one more hop.")

    @property
    def reads_text(self) -> bool:
        """Whether X is part of the input."""
        return False

    @property
    def reads_labels(self) -> bool:
        """Whether Ŷ is part of the input."""
        return True


@dataclass(frozen=True)
class GcnConfig(GcnLpConfig):
    """The highway GCN."""

    label_input: bool = option(True, "Feed known and predicted labels beside the text.")

    @property
    def reads_text(self) -> bool:
        return True

    @property
    def reads_labels(self) -> bool:
        return self.label_input
