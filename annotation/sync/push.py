"""Making tasks, and deleting those of deleted visits.

A photo is entered in the ledger before it is sent. An entry that is still `sending` at the next sync was cut
short, and what Label Studio already has of it is looked up instead of sent again.
"""

from collections.abc import Sequence

from annotation.studio.client import RefusedError
from annotation.studio.local_server import erase_uploads
from annotation.sync import ledger
from annotation.sync.ledger import Entry, State
from annotation.sync.project import Project
from annotation.sync.pull import batches, take_in
from annotation.tasks.choice import Wanted
from annotation.tasks.question import task_for, upright_jpeg
from clinic.record.home import Record
from clinic.service import Clinic
from clinic.visits.store import load_visit
from engine.labels import crop_of
from engine.photos import PhotoError


def push(clinic: Clinic, project: Project, wanted: Sequence[Wanted]) -> int:
    """Returns how many tasks were made."""
    record, sent = clinic.record, 0
    for entries in batches(_unsent(record)):
        sent += _resume(clinic, project, entries)
    for batch in batches(wanted):
        sent += _send(clinic, project, _enter(record, batch), {})
    return sent


def withdraw(record: Record, project: Project) -> int:
    """Delete the tasks and uploads of deleted visits. Returns how many photos that was."""
    entries = ledger.read_entries(record, "photo_id NOT IN (SELECT id FROM photos)")
    for batch in batches(entries):
        keys = [entry.key for entry in batch]
        for task in project.studio.tasks(project.id, keys):
            project.studio.delete_task(task)
        for upload in project.studio.uploads(project.id, keys):
            project.studio.delete_upload(upload)
        erase_uploads(record.settings, keys)
        with record.database.write() as transaction:
            transaction.execute("DELETE FROM studio_tasks WHERE key IN (SELECT unnest(?))", [keys])
    return len(entries)


def _unsent(record: Record) -> list[Entry]:
    return ledger.read_entries(record, "state = ?", [State.SENDING])


def _enter(record: Record, batch: Sequence[Wanted]) -> list[Entry]:
    purposes = {wanted.photo_id: wanted.purpose for wanted in batch}
    with record.database.write() as transaction:
        rows = transaction.rows(
            f"SELECT id, {ledger.KEY} AS key FROM photos WHERE id IN (SELECT unnest(?))", [list(purposes)]
        )
        ledger.add_entries(transaction, [row["key"] for row in rows], [purposes[row["id"]] for row in rows])
    entries = {entry.photo_id: entry for entry in _unsent(record)}
    return [entries[photo_id] for photo_id in purposes if photo_id in entries]


def _resume(clinic: Clinic, project: Project, entries: Sequence[Entry]) -> int:
    take_in(clinic.record, project, entries)
    if not (left := [entry for entry in _unsent(clinic.record) if entry in entries]):
        return 0
    uploads = project.studio.uploads(project.id, [entry.key for entry in left])
    return _send(clinic, project, left, {upload.key: upload.address for upload in uploads})


def _send(clinic: Clinic, project: Project, entries: Sequence[Entry], uploaded: dict[str, str]) -> int:
    try:
        made = _make_tasks(clinic, project, entries, uploaded)
    except RefusedError as error:
        # One photo that Label Studio will not take must not hold up the rest.
        if len(entries) > 1:
            return sum(_resume(clinic, project, [entry]) for entry in entries)
        _give_up(clinic.record, entries[0], str(error))
        return 0
    if made:
        take_in(clinic.record, project, made)
    return len(made)


def _make_tasks(
    clinic: Clinic, project: Project, entries: Sequence[Entry], uploaded: dict[str, str]
) -> list[Entry]:
    record, ready, jpegs = clinic.record, [], {}
    for entry in entries:
        with record.database.read() as transaction:
            if not (visit_id := ledger.visit_id_of(transaction, entry)):
                continue
            visit = load_visit(transaction, visit_id)
        [photo] = [photo for photo in visit.photos if photo.id == entry.photo_id]
        try:
            if entry.key not in uploaded:
                jpegs[entry.key] = upright_jpeg(record.photos.path(photo.sha256))
            ready.append((entry, visit, photo))
        except PhotoError as error:
            _give_up(record, entry, f"its photo could not be sent: {error}")
    if jpegs:
        uploaded = uploaded | {each.key: each.address for each in project.studio.upload(project.id, jpegs)}
    # "Strawberry: healthy" is no suggestion from a model that has never seen a sick strawberry.
    assessed = clinic.engine.assessed_crops
    trusted = [label for label in project.labels if crop_of(label) in assessed]
    tasks = [
        task_for(visit, photo, entry.key, entry.purpose, uploaded[entry.key], trusted)
        for entry, visit, photo in ready
    ]
    if tasks:
        project.studio.create_tasks(project.id, tasks)
    return [entry for entry, _, _ in ready]


def _give_up(record: Record, entry: Entry, reason: str) -> None:
    with record.database.write() as transaction:
        ledger.update_entry(transaction, entry, state=State.MISSING, note=reason)
