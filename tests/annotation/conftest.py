from tests.annotation.fixtures import abena, bosco, server, sessions, settings
from tests.clinic.fixtures import clinic, record, staff

__all__ = ["abena", "bosco", "clinic", "record", "server", "sessions", "settings", "staff"]
