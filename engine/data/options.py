"""How to read a file, where the reader's own guesses are not wanted. Imports nothing heavy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from engine.errors import InputError

DATUMS = {"wgs84": "WGS-84", "gcj02": "GCJ-02", "bd09": "BD-09"}

ROLES = {
    "id": "a user's or a row's id",
    "text": "a user's posts",
    "address": "the address, or its last part",
    "name": "the name of the place",
    "lat": "latitude",
    "lon": "longitude",
    "location": "both coordinates in one cell",
    "split": "train, dev or test",
    "province": "province or state",
    "city": "city",
    "district": "district or county",
    "town": "town or township",
    "street": "street",
    "number": "house number",
    "unit": "flat or suite",
    "postcode": "postcode",
    "pred_lat": "predicted latitude",
    "pred_lon": "predicted longitude",
    "radius_km": "predicted radius in km",
}


@dataclass(frozen=True)
class ReadOptions:
    """What the caller knows about a file. Whatever is left out is worked out from the file."""

    sheet: str | None = None  # a workbook's sheet, by name or by number from 1
    encoding: str | None = None
    datum: str | None = None  # a key of DATUMS
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)  # role -> header, or ""
    edges: str | Path | None = None  # a table of source, target that takes the place of mentions

    def __post_init__(self) -> None:
        if self.datum is not None:
            datum = self.datum.lower().replace("-", "").replace("_", "")
            if datum not in DATUMS:
                raise InputError(f"datum must be one of {', '.join(DATUMS)}, not {self.datum!r}")
            object.__setattr__(self, "datum", datum)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError):
                raise InputError(
                    f"unknown encoding {self.encoding!r}; try utf-8, utf-16, gb18030 or big5"
                ) from None
        for role in self.columns.keys() - ROLES.keys():
            raise InputError(f"no column role is called {role!r}; the roles are {', '.join(ROLES)}")


DEFAULTS = ReadOptions()
