"""A working clinic: the record, with an engine and advice."""

from clinic.accounts.sign_in import PasswordCheck
from clinic.queue import PhotoQueue
from clinic.record.home import Record, read_advice
from engine.diagnosis import Diagnoser
from engine.labels import crop_of, is_named


class Clinic:
    def __init__(self, record: Record, engine: Diagnoser) -> None:
        self.record = record
        self.engine = engine
        self.advice = read_advice(record.settings)
        self.passwords = PasswordCheck(record)
        self.queue = PhotoQueue(record.settings.workers, record.settings.queue_limit)

    @property
    def labels(self) -> list[str]:
        """What a visit can be diagnosed with. A person may also choose a label that has only advice."""
        known = {*self.engine.labels, *(advice.label for advice in self.advice.all())}
        return sorted(filter(is_named, known))

    @property
    def crops(self) -> list[str]:
        return sorted({crop_of(label) for label in self.engine.labels})
