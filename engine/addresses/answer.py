"""What a geocoder says about one text."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Answer:
    """A place for a text. ``not_found`` has no point, and the reason in ``matched``."""

    status: str  # ok, ambiguous or not_found
    lat: float | None = None
    lon: float | None = None
    radius_km: float | None = None  # holds the truth four times in five
    code: str = ""  # the model's own grid code, or else the GeoSOT cell that fits the radius
    datum: str = "wgs84"
    province: str = ""  # or state
    city: str = ""
    district: str = ""
    matched: str = ""
    precision: str = ""  # street, postcode, town, district, city or province
    source: str = ""  # model or gazetteer
    # Distinct places, best first: label, lat, lon, radius_km, probability.
    alternatives: list[dict[str, Any]] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return asdict(self)
