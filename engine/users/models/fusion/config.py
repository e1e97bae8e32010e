"""The settings of ``fusion`` and its registry entry. Nothing here imports the model."""

from dataclasses import dataclass

from engine.contract import Entry
from engine.options import option


@dataclass(frozen=True)
class FusionConfig:
    """Each kind of evidence has a switch, so that an ablation is an ordinary run."""

    places: int | None = option(None, "The most candidate places.", low=1, high=2048)
    rank: int = option(512, "Dimensions of the label-free embedding.", low=4, high=1024)
    width: int = option(24, "Hidden units of the scorer; 0 makes it linear.", low=0, high=256)
    word_weights: bool = option(True, "Favour the words that linked users share.")
    regressions: bool = option(True, "Use regressions from the embedding to places.")
    link_votes: bool = option(True, "Use the labels of linked users.")
    word_votes: bool = option(True, "Use the labels of those who share local words and accounts.")
    refine: bool = option(True, "Answer with a point between the candidate places.")


ENTRY = Entry(
    "fusion",
    "users",
    "engine.users.models.fusion.model",
    FusionConfig,
    "Weighs words, mentions and the labels of linked users for each candidate place.",
    seconds_per_thousand=0.7,
    kb_per_row=20,
    offers=("sources", "layers"),
)
