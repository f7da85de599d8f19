"""A share with its n and its interval, worded in one way everywhere."""

from dataclasses import dataclass

from engine.intervals import wilson_interval

# Below this a share is too rough to be given a shade.
FEW = 10


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @property
    def value(self) -> float | None:
        """None without data, which is not the same as zero."""
        return self.count / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.count, self.total)

    def __add__(self, other: "Share") -> "Share":
        return Share(self.count + other.count, self.total + other.total)

    def of(self, whole: str = "") -> str:
        """Such as "20% of visits (8 of 40; 10% to 35%)"."""
        if self.value is None:
            return "no data"
        low, high = self.interval
        digits = int(high - low < 0.02)
        share = " of ".join(filter(None, [percent(self.value, digits), whole]))
        return f"{share} ({self.count:,} of {self.total:,}; {percent_range(low, high, digits)})"

    def __str__(self) -> str:
        return self.of()


def percent(share: float, digits: int = 0) -> str:
    """Never rounded to none or to all."""
    least = 10 ** -(2 + digits)
    if 0 < share < least:
        return f"<{least:.{digits}%}"
    return f">{1 - least:.{digits}%}" if 1 - least < share < 1 else f"{share:.{digits}%}"


def percent_range(low: float, high: float, digits: int = 0) -> str:
    return f"{percent(low, digits)} to {percent(high, digits)}"
