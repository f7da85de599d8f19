"""What the record knows of the project and of each task."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel

from annotation.tasks.choice import Purpose
from clinic.record.database import Parameters, Transaction
from clinic.record.home import Record

# SQL on `photos`. With the content in it, a key cannot name another photo even after a restore.
KEY = "id || '-' || left(sha256, 16)"


class State(StrEnum):
    SENDING = "sending"  # chosen, and perhaps already there
    OPEN = "open"
    ANSWERED = "answered"
    UNANSWERED = "unanswered"  # skipped, or submitted without a verdict
    MISSING = "missing"  # could not be sent, or was deleted there before any answer


class Entry(BaseModel):
    photo_id: int
    key: str
    purpose: Purpose
    state: State
    task_id: int | None
    changed_at: datetime | None
    note: str | None


class Link(BaseModel):
    installation: str
    project_id: int | None
    project_created_at: datetime | None
    labels: list[str]
    invitation: str | None
    pulled_until: datetime | None
    compared_at: datetime | None
    synced_at: datetime | None
    failing_since: datetime | None
    error: str | None


def read_link(record: Record) -> Link:
    with record.database.read() as transaction:
        return Link(**transaction.rows("SELECT * FROM studio_project")[0])


def update_link(record: Record, **changes: Any) -> None:
    with record.database.write() as transaction:
        transaction.update("studio_project", 1, changes)


def read_entries(record: Record, where: str, parameters: Parameters = ()) -> list[Entry]:
    with record.database.read() as transaction:
        rows = transaction.rows(f"SELECT * FROM studio_tasks WHERE {where} ORDER BY photo_id", parameters)
    return [Entry(**row) for row in rows]


def add_entries(transaction: Transaction, keys: Sequence[str], purposes: Sequence[Purpose]) -> None:
    """A key that names no photo, or has its entry already, is passed over."""
    transaction.execute(
        f"""INSERT OR IGNORE INTO studio_tasks BY NAME
            SELECT id AS photo_id, key, purpose
            FROM (SELECT unnest(?::VARCHAR[]) AS key, unnest(?::VARCHAR[]) AS purpose)
            JOIN photos ON id = try_cast(split_part(key, '-', 1) AS BIGINT) WHERE key = {KEY}""",
        [list(keys), [purpose.value for purpose in purposes]],
    )


def update_entry(transaction: Transaction, entry: Entry, **changes: Any) -> None:
    assignments = ", ".join(f"{column} = ?" for column in changes)
    transaction.execute(
        f"UPDATE studio_tasks SET {assignments} WHERE photo_id = ?", [*changes.values(), entry.photo_id]
    )


def visit_id_of(transaction: Transaction, entry: Entry) -> int | None:
    """None once the visit is deleted."""
    return transaction.value("SELECT visit_id FROM photos WHERE id = ?", [entry.photo_id])
