"""Bringing Label Studio's state into the record. Each step replaces, so repeating one changes nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from annotation.sync import ledger
from annotation.sync.ledger import Entry, State
from annotation.sync.project import Project
from annotation.tasks.answers import read_answers
from annotation.tasks.choice import Purpose
from annotation.tasks.task import Task
from clinic.record.database import Transaction
from clinic.record.home import Record
from clinic.visits.findings import Review
from clinic.visits.second_opinions import replace_reviews

# The keys of a batch go into one address, and servers limit its length.
_BATCH = 20
# A change is stamped a little before it can be read.
_OVERLAP = timedelta(seconds=30)
_COMPARE_EVERY = timedelta(hours=1)

Item = TypeVar("Item")


def batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


def pull(record: Record, project: Project, compare_all: bool) -> int:
    """Returns how many photos have new or changed answers. Only comparing all tasks shows deleted ones."""
    link, now = ledger.read_link(record), datetime.now(UTC)
    compare_all = compare_all or not link.compared_at or abs(now - link.compared_at) > _COMPARE_EVERY
    since = link.pulled_until.astimezone(UTC) - _OVERLAP if link.pulled_until and not compare_all else None
    outlines = sorted(project.studio.outlines(project.id, since), key=lambda task: task.updated_at)
    latest = {task.key: task for task in outlines}
    changed = [
        entry
        for entry in _entries_for(record, list(latest.values()))
        if not entry.changed_at or latest[entry.key].updated_at > entry.changed_at
    ]
    answered = sum(take_in(record, project, batch) for batch in batches(changed))
    if outlines:
        ledger.update_link(record, pulled_until=outlines[-1].updated_at)
    if compare_all:
        _note_deleted_tasks(record, list(latest))
        ledger.update_link(record, compared_at=now, invitation=project.studio.invitation())
    return answered


def take_in(record: Record, project: Project, entries: Sequence[Entry]) -> int:
    """Read these entries' tasks, where they exist. Returns how many have new or changed answers."""
    found = defaultdict(list)
    for task in project.studio.tasks(project.id, [entry.key for entry in entries]):
        found[task.key].append(task)
    answered = 0
    for entry in entries:
        if tasks := _without_spare_copies(project, found[entry.key]):
            # One photo at a time, so that an officer's visit never waits long for the record.
            with record.database.write() as transaction:
                answered += _store(transaction, entry, tasks, project.labels)
    return answered


def _entries_for(record: Record, tasks: Sequence[Task]) -> list[Entry]:
    """A restored record takes over the tasks sent after its backup. Others' tasks are left alone."""

    def read() -> list[Entry]:
        return ledger.read_entries(record, "key IN (SELECT unnest(?::VARCHAR[]))", [[t.key for t in tasks]])

    entries = read()
    known = {entry.key for entry in entries}
    strays = [task for task in tasks if task.key not in known and task.data.get("purpose") in list(Purpose)]
    if not strays:
        return entries
    with record.database.write() as transaction:
        purposes = [Purpose(task.data["purpose"]) for task in strays]
        ledger.add_entries(transaction, [task.key for task in strays], purposes)
    return read()


def _without_spare_copies(project: Project, tasks: list[Task]) -> list[Task]:
    """An import that we gave up on can still arrive after its repeat. No one's work is deleted."""
    kept = [task for task in tasks if task.annotations] or tasks[:1]
    for task in tasks:
        if task not in kept:
            project.studio.delete_task(task)
    return kept


def _store(transaction: Transaction, entry: Entry, tasks: list[Task], labels: list[str]) -> bool:
    if not (visit_id := ledger.visit_id_of(transaction, entry)):
        return False
    annotated = any(task.annotations for task in tasks)
    reviews, remarks = read_answers(tasks, labels, _size(transaction, entry)) if annotated else ([], [])
    if entry.state is State.ANSWERED and entry.task_id is None and not reviews:
        # The answer came from a task that is gone, so this one cannot withdraw it.
        return False
    changed = _replace(transaction, visit_id, entry, reviews)
    ledger.update_entry(
        transaction,
        entry,
        state=State.ANSWERED if reviews else State.UNANSWERED if annotated else State.OPEN,
        task_id=tasks[0].id,
        changed_at=max(task.updated_at for task in tasks),
        note="; ".join(remarks) or None,
    )
    if entry.task_id is None:
        transaction.execute(
            """INSERT OR IGNORE INTO review_tasks
               SELECT photo_id, ?, purpose = 'audit', chosen_at FROM studio_tasks WHERE photo_id = ?""",
            [visit_id, entry.photo_id],
        )
    return changed


def _replace(transaction: Transaction, visit_id: int, entry: Entry, reviews: list[Review]) -> bool:
    """Returns whether they differ from those in the record."""
    before = transaction.rows("SELECT * FROM reviews WHERE photo_id = ? ORDER BY id", [entry.photo_id])
    if [Review(**row) for row in before] == reviews:
        return False
    replace_reviews(transaction, visit_id, entry.photo_id, reviews)
    return True


def _size(transaction: Transaction, entry: Entry) -> tuple[int, int]:
    diagnosis = transaction.rows("SELECT diagnosis FROM predictions WHERE photo_id = ?", [entry.photo_id])[0]
    return diagnosis["diagnosis"]["width"], diagnosis["diagnosis"]["height"]


def _note_deleted_tasks(record: Record, present: list[str]) -> None:
    """Tidying up Label Studio takes back no answer: the farmer may have acted on it."""
    with record.database.write() as transaction:
        transaction.execute(
            """UPDATE studio_tasks
               SET task_id = NULL, changed_at = NULL, state = if(state = $answered, state, $missing),
                   note = 'its task was deleted in Label Studio'
               WHERE task_id IS NOT NULL AND key NOT IN (SELECT unnest($present::VARCHAR[]))""",
            {"answered": State.ANSWERED, "missing": State.MISSING, "present": present},
        )
