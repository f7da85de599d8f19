"""A round of the sync, the thread that repeats it, and connecting."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import NamedTuple

from filelock import FileLock, Timeout

from annotation.studio.client import open_studio
from annotation.studio.connection import (
    Connection,
    load_connection,
    require_connection,
    require_no_setting,
    save_connection,
    studio_folder,
)
from annotation.sync import ledger
from annotation.sync.project import open_project
from annotation.sync.pull import pull
from annotation.sync.push import push, withdraw
from annotation.tasks.choice import due_now
from clinic.crashes import report_crash
from clinic.errors import BusyError
from clinic.record.home import Record, read_advice
from clinic.service import Clinic
from engine.errors import InputError
from engine.labels import is_named

# So that answers, and photos more urgent than a large import's, do not wait for all of it.
_MOST_IN_A_ROUND = 100
_WAIT_SECONDS = 120
_STOP_SECONDS = 5


class Round(NamedTuple):
    """Counts of photos."""

    sent: int
    answered: int
    withdrawn: int
    still_due: int

    def __str__(self) -> str:
        deleted = f" Tasks deleted: {self.withdrawn}." if self.withdrawn else ""
        return f"Photos sent: {self.sent}. Answers new or changed: {self.answered}.{deleted}"


def connect(record: Record, connection: Connection) -> str | None:
    """Make or find the project, and return the invitation's path. A failure keeps the old connection."""
    require_no_setting(record.settings)
    # The first sync adds any further labels of the model, which is slow to load.
    advised = [advice.label for advice in read_advice(record.settings).all()]
    with _only_sync(record, _WAIT_SECONDS), open_studio(connection) as studio:
        open_project(record, studio, filter(is_named, advised))
        invitation = studio.invitation()
        ledger.update_link(record, invitation=invitation, failing_since=None, error=None)
        save_connection(record.settings, connection)
    return invitation


def sync(clinic: Clinic, compare_all: bool = True, wait: bool = True) -> Round:
    """Its outcome is kept for the review page. A failure leaves nothing that the next round cannot mend."""
    record = clinic.record
    with (
        _only_sync(record, _WAIT_SECONDS if wait else 0),
        _outcome_kept(record),
        open_studio(require_connection(record.settings)) as studio,
    ):
        project = open_project(record, studio, clinic.labels)
        withdrawn = withdraw(record, project)
        answered = pull(record, project, compare_all)
        due = due_now(clinic)
        sent = push(clinic, project, due[:_MOST_IN_A_ROUND])
    return Round(sent, answered, withdrawn, len(due[_MOST_IN_A_ROUND:]))


def sync_all(clinic: Clinic) -> Round:
    """Rounds until nothing more is due today."""
    rounds = [sync(clinic)]
    while rounds[-1].still_due:
        rounds.append(sync(clinic, compare_all=False))
    return Round(*map(sum, zip(*rounds, strict=True)))._replace(still_due=0)


@contextmanager
def syncing_in_background(clinic: Clinic) -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_keep_syncing, args=[clinic, stop], name="label-studio", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        # A round may be cut short at any point, so a silent Label Studio need not delay the exit.
        thread.join(_STOP_SECONDS)


def _keep_syncing(clinic: Clinic, stop: threading.Event) -> None:
    settings, pause = clinic.record.settings, 0.0
    while not stop.wait(pause):
        pause = settings.sync_seconds
        try:
            # The review page shows what went wrong.
            with suppress(InputError):
                if load_connection(settings) and sync(clinic, compare_all=False, wait=False).still_due:
                    pause = 0
        except Exception as error:
            report_crash(error)


@contextmanager
def _only_sync(record: Record, seconds: float) -> Iterator[None]:
    """Across threads and processes: two rounds at once would both send a photo."""
    try:
        lock = FileLock(studio_folder(record.settings) / "sync.lock").acquire(seconds)
    except Timeout:
        raise BusyError("a sync with Label Studio is running; try again in a moment") from None
    with lock:
        yield


@contextmanager
def _outcome_kept(record: Record) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        message = (
            str(error) if isinstance(error, InputError) else "the sync failed; the server's log says where"
        )
        since = ledger.read_link(record).failing_since or datetime.now(UTC)
        ledger.update_link(record, failing_since=since, error=message)
        raise
    ledger.update_link(record, synced_at=datetime.now(UTC), failing_since=None, error=None)
