"""The settings of the paper's models and the yardsticks. ``None`` means chosen from the data."""

from dataclasses import dataclass

from engine.options import option


@dataclass(frozen=True)
class CellConfig:
    """What every classifier over cells has."""

    bucket: int | None = option(None, "The most training users in one cell", low=1)
