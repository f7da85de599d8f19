"""One spelling for each district, however it is typed."""

import unicodedata

from clinic.record.database import Transaction
from clinic.settings import Settings
from engine.errors import InputError


def district_key(typed: str) -> str:
    return _tidy(typed).casefold()


def check_district(settings: Settings, typed: str) -> str:
    """The service's spelling if it has a list, else a tidy form of what was typed."""
    if not settings.districts:
        name = _tidy(typed)
        return name.title() if name.islower() or name.isupper() else name
    for name in settings.districts:
        if district_key(name) == district_key(typed):
            return name
    raise InputError(f"district: {typed!r} is not one of {', '.join(settings.districts)}")


def register_district(transaction: Transaction, name: str) -> str:
    """The spelling under which the district was first recorded."""
    key = district_key(name)
    known = transaction.rows("SELECT name FROM districts WHERE key = ?", [key])
    return (known[0] if known else transaction.insert_row("districts", {"key": key, "name": name}))["name"]


def known_districts(transaction: Transaction, settings: Settings) -> list[str]:
    return list(settings.districts) or transaction.column("SELECT name FROM districts ORDER BY key")


def _tidy(typed: str) -> str:
    # A phone's keyboard turns two spaces into a full stop.
    return " ".join(unicodedata.normalize("NFKC", typed).split()).rstrip(". ")
