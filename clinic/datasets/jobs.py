"""An import that runs behind a page, and can stop to ask what a name means without losing the upload."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from queue import Empty, SimpleQueue
from weakref import WeakKeyDictionary

from clinic.accounts.roles import Permission, User
from clinic.crashes import report_crash
from clinic.datasets.importer import Choices, add_dataset
from clinic.datasets.library import Dataset
from clinic.datasets.sources import OnProgress, Source
from clinic.errors import BusyError, NotFoundError
from clinic.record.home import Record
from engine.datasets.naming.labelling import UnclearNamesError
from engine.datasets.samples import Sample
from engine.errors import InputError

Opener = Callable[[OnProgress], AbstractContextManager[Source]]
Corrections = Callable[[Record], Sequence[Sample]]

_PATIENCE_SECONDS = 24 * 3600


class _StoppedError(Exception):
    pass


class ImportJob:
    def __init__(self, choices: Choices) -> None:
        self.choices = choices
        self.progress: tuple[str, int, int | None] = "Starting", 0, None
        self.doubts: dict[str, str] = {}
        self.problem: InputError | None = None
        self.dataset: Dataset | None = None
        self.is_asking = self.is_over = self._is_stopped = False
        self._answers: SimpleQueue[None] = SimpleQueue()

    @property
    def is_working(self) -> bool:
        return not (self.is_asking or self.is_over)

    def answer(self, crop: str | None, labels: dict[str, str]) -> None:
        if not self.is_asking:
            raise NotFoundError("the import is not waiting for an answer")
        self.choices = replace(self.choices, crop=crop, labels=labels)
        self.is_asking, self.problem = False, None
        self._answers.put(None)

    def stop(self) -> None:
        self._is_stopped, self.is_asking = True, False
        self.progress = "Stopping", 0, None
        self._answers.put(None)

    def run(self, record: Record, user: User, open_source: Opener, corrections: Corrections) -> None:
        try:
            with open_source(self._report) as source:
                while self.dataset is None:
                    self._attempt(record, user, source, corrections(record))
        except (_StoppedError, Empty):
            self.problem = InputError("it was stopped")
        except InputError as error:
            self.problem = error
        except Exception as error:
            self.problem = InputError(report_crash(error))
        finally:
            self.is_asking, self.is_over = False, True

    def _attempt(self, record: Record, user: User, source: Source, corrections: Sequence[Sample]) -> None:
        try:
            self.dataset = add_dataset(record, user, source, self.choices, corrections, self._report)
            return
        except UnclearNamesError as error:
            answered = {name: doubt for name, doubt in self.doubts.items() if name in self.choices.labels}
            self.doubts = answered | error.doubts
        except InputError as error:
            # A slip in an answer should cost no second upload.
            if not self.doubts:
                raise
            self.problem = error
        self.is_asking = True
        self._answers.get(timeout=_PATIENCE_SECONDS)

    def _report(self, doing: str, done: int, total: int | None) -> None:
        if self._is_stopped:
            raise _StoppedError
        self.progress = doing, done, total


_jobs: WeakKeyDictionary[Record, ImportJob] = WeakKeyDictionary()
_starting = threading.Lock()


def latest_job(record: Record, user: User) -> ImportJob | None:
    user.require(Permission.MANAGE_MODELS)
    return _jobs.get(record)


def require_idle(record: Record, user: User) -> None:
    if (job := latest_job(record, user)) and not job.is_over:
        raise BusyError("another dataset is being added; finish or stop that first")


def start_job(
    record: Record, user: User, open_source: Opener, choices: Choices, corrections: Corrections
) -> None:
    with _starting:
        require_idle(record, user)
        job = _jobs[record] = ImportJob(choices)
    # The server may stop at any moment: an unfinished import leaves no dataset.
    threading.Thread(target=job.run, args=[record, user, open_source, corrections], daemon=True).start()
