"""Opening a record without making one."""

import os

from clinic.errors import StorageError
from clinic.record.database import DATABASE_FILE
from clinic.record.home import Record
from clinic.settings import Settings


def open_existing(settings: Settings) -> Record:
    """A job that runs as another user, or without LEAFCLINIC_HOME, must not pass on a new, empty record."""
    if not os.access(settings.home / DATABASE_FILE, os.F_OK):
        raise StorageError(
            f"no record can be found in {settings.home}; set LEAFCLINIC_HOME to the server's folder, "
            f"or start the server once"
        )
    return Record(settings)
