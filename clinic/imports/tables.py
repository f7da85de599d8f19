"""A CSV or xlsx file as tables of text."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import date
from itertools import chain, islice
from zipfile import ZipFile

import openpyxl
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.worksheet import Worksheet

from engine.errors import InputError
from engine.zips import ZIP_DAMAGE, read_member

MAX_SHEET_BYTES = 5_000_000
MAX_ROWS = 10_000
_MAX_UNZIPPED_BYTES = 20_000_000
_MAX_CELLS = 500_000
_SEPARATORS = ",;\t|"
_RANGE = re.compile(rb"""<(?:\w+:)?(?:mergeCell|hyperlink)\b[^<]*?\sref\s*=\s*["']([^"']*)""")

Table = list[list[str]]


def read_worksheets(content: bytes) -> dict[str, Table]:
    """The visible worksheets of an xlsx file by title."""
    try:
        checked = _checked_copy(content)
        values, formulas = (openpyxl.load_workbook(checked, data_only=only) for only in (True, False))
    except InputError:
        raise
    except (*ZIP_DAMAGE, LookupError, TypeError, SyntaxError):
        raise InputError("it is not an xlsx workbook, or is damaged; save it as xlsx or CSV") from None
    visible = [sheet for sheet in values.worksheets if sheet.sheet_state == "visible"]
    return {sheet.title: _table_of(sheet, formulas[sheet.title]) for sheet in visible}


def csv_readings(content: bytes) -> Iterator[Table]:
    """The file split at each separator that spreadsheets use. The header shows which is right."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError('it is not UTF-8 text; save it as "CSV UTF-8" or as xlsx') from None
    if text.count('"') % 2:
        raise InputError('a quote (") is never closed, which would swallow the rows after it')
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            table = list(islice(reader, 10 * MAX_ROWS + 1))
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: {error}") from None
        if len(table) > 10 * MAX_ROWS:
            raise too_many_rows()
        yield table


def too_many_rows() -> InputError:
    return InputError(f"it has more than {MAX_ROWS:,} rows; split it")


def _too_many_cells() -> InputError:
    return InputError(f"it spans more than {_MAX_CELLS:,} cells; copy the visits to a new workbook")


def _checked_copy(content: bytes) -> io.BytesIO:
    """openpyxl inflates whatever it is given, and makes an object of every cell, also in a merged range."""
    with ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNZIPPED_BYTES:
            raise _too_many_cells()
        parts = {
            part.filename: read_member(archive, part, _MAX_UNZIPPED_BYTES) for part in archive.infolist()
        }
    ranges = [CellRange(found.decode()).size for part in parts.values() for found in _RANGE.findall(part)]
    if sum(size["rows"] * size["columns"] for size in ranges) > _MAX_CELLS:
        raise _too_many_cells()
    copy = io.BytesIO()
    with ZipFile(copy, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return copy


def _table_of(sheet: Worksheet, formulas: Worksheet) -> Table:
    if sheet.max_row * sheet.max_column > _MAX_CELLS:
        raise _too_many_cells()
    for cell in chain.from_iterable(sheet.iter_rows()):
        # A formula that gave empty text is saved with a type other than "n".
        if cell.value is None and cell.data_type == "n" and formulas[cell.coordinate].data_type == "f":
            raise InputError(
                f"{cell.coordinate} holds a formula with no result; open the workbook and save it"
            )
    table = [[_as_text(value) for value in row] for row in sheet.iter_rows(values_only=True)]
    # A farm merged down beside its photos belongs to each of them.
    for merged in sheet.merged_cells.ranges:
        for row in table[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = table[merged.min_row - 1][merged.min_col - 1]
    return table


def _as_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)
