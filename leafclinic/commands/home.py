"""What the commands that use the home folder have in common."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from clinic.record.home import Record
    from clinic.service import Clinic
    from engine.diagnosis import Diagnoser


def open_record() -> "Record":
    from clinic.record.home import Record
    from clinic.settings import load_settings

    return Record(load_settings())


def open_clinic(record: "Record", weights: Path | None, device: str) -> "Clinic":
    from clinic.service import Clinic

    return Clinic(record, load_engine(weights, device))


def load_engine(weights: Path | None, device: str) -> "Diagnoser":
    """The given file as it is, or else the home's active model. Creates nothing in the home."""
    from clinic.models.active import ActiveEngine
    from clinic.models.store import ModelStore
    from clinic.settings import load_settings
    from engine.pipeline import Engine

    return Engine.load(weights, device) if weights else ActiveEngine(ModelStore(load_settings().home), device)
