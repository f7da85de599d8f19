"""Which visits a report is about."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any

from engine.labels import crop_name, display_name
from reports import wording
from reports.periods import Step

EARLIEST = date(1900, 1, 1)

# The disease is not here: it picks what is counted, and leaves the visits that it is a share of.
MATCHES = """seen_on BETWEEN $start AND $end
    AND ($crop IS NULL OR verdict_crop = $crop)
    AND ($district IS NULL OR coalesce(district, '') = $district)"""

RESOLVED = "(status IN ('diagnosed', 'other_problem'))"
CONFIRMED = f"({RESOLVED} AND source <> 'model')"
STANDING = (
    f"CASE WHEN NOT {RESOLVED} THEN 'unresolved' WHEN {CONFIRMED} THEN 'confirmed' ELSE 'model-only' END"
)


@dataclass(frozen=True)
class Filters:
    start: date
    end: date
    crop: str | None = None
    disease: str | None = None
    district: str | None = None  # blank means the visits that name none
    confirmed_only: bool = False
    step: Step = Step.WEEK

    @property
    def parameters(self) -> dict[str, Any]:
        """The values for MATCHES."""
        return {"start": self.start, "end": self.end, "crop": self.crop, "district": self.district}

    @property
    def counted(self) -> str:
        """SQL for the visits that shares are taken of."""
        return CONFIRMED if self.confirmed_only else RESOLVED

    @property
    def counted_noun(self) -> str:
        standing = "confirmed" if self.confirmed_only else "resolved"
        return f"{standing} {crop_name(self.crop).lower()} visit" if self.crop else f"{standing} visit"

    def last_weeks(self, weeks: int) -> "Filters":
        return replace(self, start=self.end - timedelta(7 * weeks - 1))

    def since_the_beginning(self) -> "Filters":
        return replace(self, start=EARLIEST)

    def __str__(self) -> str:
        return " · ".join(
            [
                wording.days(self.start, self.end),
                crop_name(self.crop) if self.crop else "All crops",
                display_name(self.disease) if self.disease else "All diseases",
                wording.place(self.district),
                "Confirmed only" if self.confirmed_only else "Confirmed and model-only",
            ]
        )
