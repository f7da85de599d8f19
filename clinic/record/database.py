"""Transactions on the DuckDB file, safe across threads and processes."""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb

from clinic.errors import StorageError
from clinic.record.handover import SharedConnection
from clinic.record.migrate import migrate
from clinic.settings import Settings

DATABASE_FILE = "record.duckdb"

Row = dict[str, Any]
Parameters = Sequence[Any] | Mapping[str, Any]


class Transaction:
    """Table and column names come from code; anything a user typed goes in as a parameter."""

    def __init__(self, cursor: duckdb.DuckDBPyConnection) -> None:
        self.cursor = cursor

    def execute(self, sql: str, parameters: Parameters = ()) -> None:
        self.cursor.execute(sql, parameters)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        """Rows by column name, with JSON columns parsed."""
        result = self.cursor.execute(sql, parameters)
        columns = [(name, str(kind) == "JSON") for name, kind, *_ in result.description]
        return [
            {
                name: json.loads(value) if is_json and value is not None else value
                for (name, is_json), value in zip(columns, row, strict=True)
            }
            for row in result.fetchall()
        ]

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.cursor.execute(sql, parameters).fetchall()]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first value of the first row, or None."""
        return next(iter(self.column(sql, parameters)), None)

    def insert(self, table: str, row: Row) -> Any:
        """Add a row and return its first column, which is its key."""
        return next(iter(self.insert_row(table, row).values()))

    def insert_row(self, table: str, row: Row) -> Row:
        """Add a row and return it as stored, with its defaults."""
        marks = ", ".join("?" * len(row))
        return self.rows(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks}) RETURNING *", _bind(row))[
            0
        ]

    def update(self, table: str, row_id: int, changes: Row) -> None:
        assignments = ", ".join(f"{column} = ?" for column in changes)
        self.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", [*_bind(changes), row_id])


class Database:
    """Transactions do not nest: pass the one you have. Keep them short, since other commands wait."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.path = settings.home / DATABASE_FILE
        self._connection = SharedConnection(self.path, self._connect)
        self._one_writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One consistent view of the record."""
        with self._transaction("BEGIN TRANSACTION READ ONLY") as transaction:
            yield transaction

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """All of it is on disk when the block ends, or none. No other writer runs meanwhile."""
        with self._one_writer, self._transaction("BEGIN TRANSACTION") as transaction:
            yield transaction

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        try:
            # Closing a cursor rolls back what it has not committed.
            with self._connection.cursor() as cursor:
                cursor.execute(begin)
                yield Transaction(cursor)
                cursor.commit()
        except (OSError, duckdb.Error) as error:
            cause = _storage_fault(error)
            if not cause:
                raise
            # After a failed write DuckDB may refuse all work until the file is opened again.
            self.close()
            raise StorageError(f"the data folder {self._settings.home} cannot be used: {cause}") from error

    def _connect(self) -> duckdb.DuckDBPyConnection:
        connection = duckdb.connect(
            self.path,
            config={
                "autoinstall_known_extensions": False,
                "memory_limit": f"{self._settings.record_memory_mb}MB",
            },
        )
        try:
            connection.execute("SET GLOBAL TimeZone = ?", [self._settings.time_zone.key or "UTC"])
            migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection


def _storage_fault(error: OSError | duckdb.Error) -> str | None:
    """None for a mistake in a query."""
    cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
    # DuckDB has no exception class for a failed checksum.
    if "Corrupt database file" in cause:
        return f"the record is damaged, so restore a backup ({cause})"
    kinds = (OSError, duckdb.IOException, duckdb.TransactionException, duckdb.FatalException)
    return cause if isinstance(error, kinds) else None


def _bind(row: Row) -> list[Any]:
    return [json.dumps(value) if isinstance(value, list | dict) else value for value in row.values()]
