"""The models that locate users, the default first."""

from engine.contract import Entry
from engine.users import configs

ENTRIES: tuple[Entry, ...] = (
    Entry(
        "prior",
        "users",
        "engine.users.models.prior",
        configs.CellConfig,
        "Always answers with the densest place: the score that any model must beat.",
        seconds_per_thousand=0.005,
        kb_per_row=1,
    ),
)
