"""The home's models folder, and which model is active. Light to import, and reading creates nothing."""

import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, Field, ValidationError

from clinic.errors import NotFoundError, StorageError
from engine.files import write_whole
from engine.weights.shipped import SHIPPED

# By name and not by version, so that an upgrade brings its new weights to those who use the shipped ones.
SHIPPED_NAME = "shipped"
MIN_THRESHOLD, MAX_THRESHOLD = 0.5, 0.99
MAX_FILE_BYTES = 250_000_000

_SUFFIX = ".safetensors"
_ABANDONED_SECONDS = 3600


class State(BaseModel):
    history: list[str] = Field(default=[SHIPPED_NAME], min_length=1)  # models in the order of activation
    threshold: float | None = Field(default=None, ge=MIN_THRESHOLD, le=MAX_THRESHOLD)

    @property
    def active(self) -> str:
        return self.history[-1]

    def forget(self, name: str) -> None:
        self.history = [each for each, _ in groupby(each for each in self.history if each != name)]


class ModelStore:
    def __init__(self, home: Path) -> None:
        self.folder = home / "models"
        self._state_file = self.folder / "state.json"

    @property
    def active_path(self) -> Path:
        return self.path(self.state().active)

    def names(self) -> list[str]:
        """Newest first. All but the shipped model are named by their version."""
        files = sorted(self.folder.glob(f"*{_SUFFIX}"), key=os.path.getmtime, reverse=True)
        return [*(file.stem for file in files if _is_version(file.stem)), SHIPPED_NAME]

    def path(self, name: str) -> Path:
        if name == SHIPPED_NAME:
            return SHIPPED
        path = self.folder / f"{name}{_SUFFIX}"
        if not (_is_version(name) and path.is_file()):
            raise NotFoundError(f"there is no model {name!r}; see: leafclinic models list")
        return path

    def state(self) -> State:
        try:
            return State.model_validate_json(self._state_file.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return State()
        except OSError as error:
            raise StorageError(f"{self._state_file} cannot be read: {error.strerror}") from None
        except ValidationError:
            raise StorageError(f"{self._state_file} is damaged; delete it and activate a model") from None

    @contextmanager
    def changing(self) -> Iterator[State]:
        """The state, to change in place. No other process changes it meanwhile."""
        with self.writing(), FileLock(self.folder / ".state.lock"):
            state = self.state()
            yield state
            write_whole(self._state_file, state.model_dump_json().encode())

    def keep(self, file: Path, version: str) -> None:
        """Move a finished scratch file into the list."""
        file.replace(self.folder / f"{version}{_SUFFIX}")

    @contextmanager
    def scratch_file(self) -> Iterator[Path]:
        """For weights whose version is not known yet."""
        path = self.folder / f".{uuid.uuid4().hex}.partial"
        with self.writing():
            try:
                yield path
            finally:
                path.unlink(missing_ok=True)

    def discard_abandoned(self) -> None:
        """The unfinished files of processes that were killed."""
        for path in self.folder.glob("*.partial"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(exist_ok=True)
            yield
        except OSError as error:
            raise StorageError(f"{self.folder} cannot be written: {error.strerror}") from None


def _is_version(name: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{12}", name))
