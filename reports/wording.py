"""Dates, counts and names as a report says them."""

from collections.abc import Sequence
from datetime import date

_MOST_NAMES = 5


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def days(first: date, last: date) -> str:
    return day(first) if first == last else f"{day(first)} to {day(last)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(hours: float | None) -> str:
    if hours is None:
        return "no data"
    if hours < 1:
        return f"{hours * 60:.0f} min"
    return f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:.1f} days"


def listed(names: Sequence[str]) -> str:
    shown = list(names[:_MOST_NAMES])
    if len(names) > _MOST_NAMES:
        shown.append(f"{len(names) - _MOST_NAMES} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def place(district: str | None) -> str:
    """None is the whole service, and blank the visits that name no district."""
    return "All districts" if district is None else district or "No district given"
