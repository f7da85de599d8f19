"""The record against the photo files."""

from collections.abc import Iterator
from pathlib import Path

from clinic.record.home import Record
from clinic.record.photo_store import Size, content_hash


def visits_with_lost_photos(record: Record, read_all: bool = False) -> list[int]:
    """A photo is lost if a file of it is missing or empty or, with `read_all`, has changed."""
    suspects = [sha256 for sha256 in _recorded(record) if not _is_whole(record, sha256, read_all)]
    # Asked afresh, since a server may have deleted some of them meanwhile.
    with record.database.read() as transaction:
        return transaction.column(
            "SELECT DISTINCT visit_id FROM photos WHERE sha256 IN (SELECT unnest(?::VARCHAR[])) ORDER BY 1",
            [suspects],
        )


def spare_files(record: Record) -> Iterator[Path]:
    """Files of no visit. Beside a running server, that includes those of a visit just being recorded."""
    recorded = _recorded(record)
    return (path for path in record.photos.folder.glob("*/*") if path.name.partition(".")[0] not in recorded)


def _recorded(record: Record) -> set[str]:
    with record.database.read() as transaction:
        return set(transaction.column("SELECT DISTINCT sha256 FROM photos"))


def _is_whole(record: Record, sha256: str, read_all: bool) -> bool:
    try:
        present = all(record.photos.path(sha256, size).stat().st_size for size in Size)
        return present and (not read_all or content_hash(record.photos.path(sha256).read_bytes()) == sha256)
    except OSError:
        return False
