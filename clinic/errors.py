"""Refusals that interfaces tell apart. Each message is one line for the user."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from engine.errors import InputError


class NotFoundError(InputError):
    """It does not exist, or the user may not know that it does."""


class NotSignedInError(InputError):
    """No valid password, session or token."""


class ForbiddenError(InputError):
    """The user's role does not allow it."""


class TooLargeError(InputError):
    """More bytes than the request may have."""


class ThrottledError(InputError):
    """Too many wrong passwords."""


class BusyError(InputError):
    """Nothing was done; the same request will work later."""


class StorageError(InputError):
    """The data folder cannot be used."""


def describe_invalid(problems: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's complaints as one line."""
    complaints = []
    for problem in problems:
        field = " ".join(str(part) for part in problem["loc"] if part not in ("body", "query"))
        message = problem["msg"].removeprefix("Value error, ")
        complaints.append(f"{field}: {message}" if field else message)
    return "; ".join(complaints)


@contextmanager
def invalid_as_input_error(prefix: str = "") -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(prefix + describe_invalid(error.errors())) from None
