"""The home folder of one installation."""

from types import TracebackType
from typing import Self

from clinic.errors import StorageError
from clinic.record.database import Database
from clinic.record.photo_store import PhotoStore
from clinic.settings import Settings
from engine.advice import AdviceLibrary


class Record:
    """All that is kept in the home folder. Opening it applies any new migrations."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        try:
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"the data folder {settings.home} cannot be made: {error.strerror}") from None
        self.database = Database(settings)
        self.photos = PhotoStore(settings.home / "photos")
        # Report a read-only folder or a newer record now, not at the first visit.
        with self.database.read():
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.database.close()


def read_advice(settings: Settings) -> AdviceLibrary:
    """The shipped advice, with the service's own on top."""
    return AdviceLibrary(settings.home / "advice")
