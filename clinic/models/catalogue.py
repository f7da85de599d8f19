"""What an admin does with models: list, activate, roll back, import, export, remove, set the threshold."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING

from clinic.accounts.roles import Permission, User
from clinic.models.store import MAX_FILE_BYTES, MAX_THRESHOLD, MIN_THRESHOLD, SHIPPED_NAME, ModelStore
from clinic.settings import Settings
from engine.errors import InputError
from engine.files import writing_whole

if TYPE_CHECKING:
    from engine.weights.model import Header

_CHUNK = 2**20


@dataclass(frozen=True)
class Listing:
    name: str
    active: bool
    added: datetime | None  # None for the shipped model
    header: "Header | None"
    problem: str = ""  # why there is no header


class Catalogue:
    """torch is imported only by what needs it: the pages start without it."""

    def __init__(self, settings: Settings, user: User) -> None:
        user.require(Permission.MANAGE_MODELS)
        self.store, self._time_zone = ModelStore(settings.home), settings.time_zone

    def listings(self) -> list[Listing]:
        """The active model, then the newest first."""
        return sorted(map(self.listing, self.store.names()), key=lambda listing: not listing.active)

    def listing(self, name: str) -> Listing:
        from engine.weights.model import read_header

        path, active = self.store.path(name), name == self.store.state().active
        added = (
            None if name == SHIPPED_NAME else datetime.fromtimestamp(path.stat().st_mtime, self._time_zone)
        )
        try:
            return Listing(name, active, added, read_header(path, "its file"))
        except InputError as error:
            return Listing(name, active, added, None, str(error))

    def activate(self, name: str, instead_of: str | None = None) -> bool:
        """With `instead_of`, only if that model is still the active one. Returns whether `name` is active."""
        _try_out(self.store.path(name), f"model {name}")
        with self.store.changing() as state:
            self.store.path(name)  # it may have been removed meanwhile
            if state.active != name and instead_of in (None, state.active):
                state.history.append(name)
        return state.active == name

    def roll_back(self) -> str:
        """Undo the last activation. Returns the model that is active again."""
        with self.store.changing() as state:
            if len(state.history) < 2:
                raise InputError("there is no earlier model to go back to")
            state.history.pop()
            _try_out(self.store.path(state.active), f"model {state.active}")
        return state.active

    def set_threshold(self, threshold: float | None) -> None:
        """For whichever model is active. None leaves each model its own."""
        if threshold is not None and not MIN_THRESHOLD <= threshold <= MAX_THRESHOLD:
            raise InputError(f"the review threshold must be from {MIN_THRESHOLD:.0%} to {MAX_THRESHOLD:.0%}")
        with self.store.changing() as state:
            state.threshold = threshold

    def add(self, file: IO[bytes], file_name: str) -> str:
        """Check a weights file and list it, without activating it. Returns its name in the list."""
        from engine.weights.model import read_header

        with self.store.scratch_file() as copy:
            with writing_whole(copy) as out:
                while chunk := file.read(_CHUNK):
                    out.write(chunk)
                    if out.tell() > MAX_FILE_BYTES:
                        raise InputError(f"{file_name} is larger than {MAX_FILE_BYTES // 10**6} MB")
            version = _try_out(copy, file_name)
            if version == read_header(self.store.path(SHIPPED_NAME)).version:
                return SHIPPED_NAME
            self.store.keep(copy, version)
        return version

    def remove(self, name: str) -> None:
        path = self.store.path(name)
        if name == SHIPPED_NAME:
            raise InputError("the shipped model cannot be removed")
        with self.store.changing() as state:
            if name == state.active:
                raise InputError(f"model {name} is active; activate another first")
            state.forget(name)
            path.unlink()


def parse_threshold(typed: str) -> float | None:
    """90, 90% and 0.9 are the same. Blank or "auto" is None."""
    text = typed.strip().casefold().removesuffix("%").replace(",", ".")
    if text in ("", "auto"):
        return None
    try:
        number = float(text)
    except ValueError:
        raise InputError(f"write the review threshold as a percentage, such as 90%, not {typed!r}") from None
    return round(number / 100 if number > 1 or "%" in typed else number, 2)


def _try_out(path: Path, name: str) -> str:
    """Diagnose with it, which also compiles it, so that a running server has little to wait for."""
    from engine.pipeline import Engine
    from engine.weights.model import load_model

    model = load_model(path, name)
    try:
        Engine(model).try_out()
    except (ArithmeticError, LookupError, RuntimeError, ValueError) as error:
        raise InputError(f"{name} loads, but fails to diagnose ({type(error).__name__})") from None
    return model.version
