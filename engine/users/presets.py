"""The paper's sizes for its three corpora (section 3.3), chosen by how many users there are."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """The settings that differ from corpus to corpus."""

    name: str
    bucket: int  # the most training users in a cell
    celebrity: int  # an outside account that more users mention links nobody
    gcn_width: int
    mlp_width: int
    dcca_width: int


GEOTEXT = Preset("GeoText", 50, 5, 300, 300, 300)
TWITTER_US = Preset("Twitter-US", 2400, 15, 600, 600, 600)
TWITTER_WORLD = Preset("Twitter-World", 2400, 5, 900, 600, 1000)


def preset_for(users: int) -> Preset:
    """The preset of the corpus nearest in size by ratio (9,475, 449,000 or 1.39 million users)."""
    return GEOTEXT if users < 65_000 else TWITTER_US if users < 790_000 else TWITTER_WORLD


def bucket_for(labels: int) -> int:
    """A cell size for this many labels: the paper's 50 at its 5,685, and its 2,400 at 430,000."""
    ratio = labels / 5685
    return min(2400, max(1, round(50 * ratio ** (0.5 if ratio < 1 else 0.895))))
