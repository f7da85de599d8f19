"""What the review page shows, and what can be done from it."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from annotation.studio.connection import load_connection
from annotation.sync.ledger import Link, State, read_link
from annotation.sync.rounds import Round, sync
from annotation.tasks.choice import Places, Purpose, places_left, waiting_photos
from clinic.accounts.roles import Permission, User
from clinic.record.database import Parameters, Transaction
from clinic.record.home import Record
from clinic.service import Clinic
from clinic.visits.store import summary_from_row
from clinic.visits.visit import Visit, VisitSummary
from engine.errors import InputError

PAGE_SIZE = 10

_TASKS = "studio_tasks JOIN photos ON photos.id = photo_id JOIN visits ON visits.id = visit_id"
_BY_PRIORITY = f"list_position({[purpose.value for purpose in Purpose]}, purpose)"


class Addresses(NamedTuple):
    """As annotators reach them."""

    home: str
    project: str | None
    invitation: str | None

    def of_task(self, task_id: int | None) -> str | None:
        return f"{self.project}?task={task_id}" if self.project and task_id else None


@dataclass(frozen=True)
class Item:
    visit: VisitSummary
    photo_id: int | None = None
    purpose: Purpose | None = None
    task_id: int | None = None
    note: str | None = None


class Shelf(NamedTuple):
    total: int
    items: list[Item]


@dataclass(frozen=True)
class Overview:
    addresses: Addresses | None
    synced_at: datetime | None
    failing_since: datetime | None
    error: str | None
    places: Places
    missing: int
    to_decide: Shelf
    sent: Shelf
    waiting: Shelf
    answered: Shelf


def read_overview(clinic: Clinic, user: User, offset: int = 0) -> Overview:
    """Each shelf holds one page, from `offset`."""
    user.require(Permission.DECIDE)
    record = clinic.record
    link = read_link(record)
    addresses, error = _addresses(record, link)
    queue = waiting_photos(clinic)
    page = queue[offset : offset + PAGE_SIZE]
    with record.database.read() as transaction:
        rows = transaction.rows(
            "SELECT * FROM visits WHERE id IN (SELECT unnest(?::BIGINT[]))",
            [[each.visit_id for each in page]],
        )
        visits = {row["id"]: summary_from_row(row) for row in rows}
        waiting = [Item(visits[w.visit_id], w.photo_id, w.purpose) for w in page if w.visit_id in visits]
        return Overview(
            addresses=addresses,
            synced_at=link.synced_at,
            failing_since=link.failing_since,
            error=error,
            places=places_left(transaction, record.settings),
            missing=transaction.value(f"SELECT count(*) FROM {_TASKS} WHERE state = ?", [State.MISSING]),
            to_decide=_to_decide(transaction, [each.visit_id for each in queue], offset),
            sent=_tasks(transaction, f"state <> '{State.ANSWERED}'", f"{_BY_PRIORITY}, photo_id", offset),
            waiting=Shelf(len(queue), waiting),
            answered=_tasks(transaction, f"state = '{State.ANSWERED}'", "changed_at DESC, photo_id", offset),
        )


def task_addresses(record: Record, visit: Visit) -> dict[int, str | None]:
    """By photo id, for each photo that was sent. The address is None where there is no task to open."""
    with record.database.read() as transaction:
        rows = transaction.rows(f"SELECT photo_id, task_id FROM {_TASKS} WHERE visit_id = ?", [visit.id])
    addresses = _addresses(record, read_link(record))[0] if rows else None
    return {row["photo_id"]: addresses.of_task(row["task_id"]) if addresses else None for row in rows}


def sync_now(clinic: Clinic, user: User) -> Round:
    user.require(Permission.DECIDE)
    return sync(clinic, wait=False)


def send_again(record: Record, user: User) -> None:
    """Photos that could not be sent, or whose tasks were deleted unanswered, go with the next sync."""
    user.require(Permission.DECIDE)
    with record.database.write() as transaction:
        transaction.execute(
            "UPDATE studio_tasks SET state = ?, note = NULL WHERE state = ?", [State.SENDING, State.MISSING]
        )


def _addresses(record: Record, link: Link) -> tuple[Addresses | None, str | None]:
    """None if nothing is connected, and the error that stops the sync."""
    try:
        connection = load_connection(record.settings)
    except InputError as error:
        return None, str(error)
    if not connection:
        return None, None
    home = connection.for_annotators
    project = f"{home}/projects/{link.project_id}/data" if link.project_id else None
    return Addresses(home, project, link.invitation and home + link.invitation), link.error


def _to_decide(transaction: Transaction, queued: list[int], offset: int) -> Shelf:
    """Visits that need a person, and that annotators have disputed or have no more to say about."""
    return _shelf(
        transaction,
        f"""SELECT * FROM visits WHERE needs_review AND (
                reason = 'reviewers_disagree' OR source = 'decision' OR id NOT IN (
                    SELECT unnest(?::BIGINT[])
                    UNION ALL SELECT visit_id FROM {_TASKS} WHERE state IN (?, ?)))""",
        [queued, State.SENDING, State.OPEN],
        "review_requested DESC, id",
        offset,
    )


def _tasks(transaction: Transaction, where: str, order: str, offset: int) -> Shelf:
    query = f"SELECT visits.*, photo_id, purpose, task_id, note, changed_at FROM {_TASKS} WHERE {where}"
    return _shelf(transaction, query, [], order, offset)


def _shelf(transaction: Transaction, query: str, values: Parameters, order: str, offset: int) -> Shelf:
    total = transaction.value(f"SELECT count(*) FROM ({query})", values)
    rows = transaction.rows(f"{query} ORDER BY {order} LIMIT {PAGE_SIZE} OFFSET {offset:d}", values)
    extras = ("photo_id", "purpose", "task_id", "note")
    return Shelf(total, [Item(summary_from_row(row), *map(row.get, extras)) for row in rows])
