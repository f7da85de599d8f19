from tests.clinic.fixtures import clinic, record, settings, staff

__all__ = ["clinic", "record", "settings", "staff"]
