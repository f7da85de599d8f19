"""The sheet of visit details: a row names photos and says what is known about them."""

import re
import unicodedata
from dataclasses import dataclass, field

from clinic.imports.cells import DateOrder, date_order_of, parse_count, parse_date, parse_degrees
from clinic.imports.tables import (
    MAX_ROWS,
    MAX_SHEET_BYTES,
    Table,
    csv_readings,
    read_worksheets,
    too_many_rows,
)
from clinic.settings import Settings
from clinic.visits.details import VisitDetails, check_details, parse_details
from clinic.visits.uploads import Upload
from engine.errors import InputError

HEADINGS = {
    "photo": ("photo", "photos", "photo name", "file", "files", "file name", "image", "images", "folder"),
    "visit": ("visit", "visit id", "visit no", "visit number"),
    "crop": ("crop",),
    "district": ("district",),
    "farm": ("farm", "farm name", "farmer", "farmer name"),
    "contact": ("contact", "phone", "phone number", "telephone"),
    "seen_on": ("date", "date seen", "seen on", "visit date"),
    "growth_stage": ("growth stage", "stage"),
    "plants_affected": ("plants affected", "affected"),
    "plants_examined": ("plants examined", "examined"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "long", "lng"),
    "officer_diagnosis": ("officer diagnosis", "officer's diagnosis", "diagnosis"),
    "notes": ("notes", "note", "comment", "comments"),
}
_ROWS_ABOVE_HEADER = 30
_NOT_GIVEN = {"", "-", "n/a", "na", "#n/a", "null", "nan"}
_NAMES = {"Na", "Nan"}  # of people and places, where programs write NA and NaN


@dataclass(frozen=True)
class SheetRow:
    number: int
    photos: str  # a file, a folder, or several with semicolons between
    visit: str
    details: VisitDetails


@dataclass(frozen=True)
class Sheet:
    rows: list[SheetRow] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # what was left out


def read_sheet(settings: Settings, file: Upload, order: DateOrder | None = None) -> Sheet:
    """Every row is checked before anything is recorded."""
    try:
        return _parse(settings, _find_table(file.read()), order)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold())


_COLUMN_BY_HEADING = {
    _letters(heading): column for column, headings in HEADINGS.items() for heading in headings
}


def _columns_of(row: list[str]) -> list[str | None]:
    return [_COLUMN_BY_HEADING.get(_letters(cell)) for cell in row]


def _header(table: Table) -> tuple[int, int]:
    """How many headings are known in the likeliest header row, and that row's index."""
    rows = [_columns_of(row) for row in table[:_ROWS_ABOVE_HEADER]]
    scores = [(len(set(row) - {None}), index) for index, row in enumerate(rows) if "photo" in row]
    return max(scores, key=lambda score: score[0], default=(0, 0))


def _find_table(content: bytes) -> Table:
    if len(content) > MAX_SHEET_BYTES:
        raise InputError(f"it is larger than {MAX_SHEET_BYTES // 10**6} MB")
    if content.startswith(b"PK\x03\x04"):
        worksheets = {title: table for title, table in read_worksheets(content).items() if _header(table)[0]}
        if len(worksheets) > 1:
            raise InputError(f"several worksheets list photos ({', '.join(worksheets)}); keep one")
        table = next(iter(worksheets.values()), [])
    else:
        table = max(csv_readings(content), key=lambda reading: _header(reading)[0])
    if not _header(table)[0]:
        raise InputError('no column is headed "photo"; it must name each row\'s photos')
    return table


def _parse(settings: Settings, table: Table, order: DateOrder | None) -> Sheet:
    start = _header(table)[1]
    headings, columns = [cell.strip() for cell in table[start]], _columns_of(table[start])
    for column in filter(None, columns):
        if len(same := [name for name, each in zip(headings, columns, strict=True) if each == column]) > 1:
            raise InputError(f"the columns {' and '.join(map(repr, same))} mean the same; keep one")
    unknown = [name for name, column in zip(headings, columns, strict=True) if name and not column]
    sheet = Sheet(remarks=[f"the column {name!r} is not known, and was left out" for name in unknown])
    filled = {}
    for number, row in enumerate(table[start + 1 :], start + 2):
        if any(cell.strip() for cell in row[len(headings) :]):
            raise InputError(
                f"row {number} has more cells than the header; put quotes around text with commas"
            )
        cells = {column: _tidy(cell) for column, cell in zip(columns, row, strict=False) if column}
        if any(cells.values()) and _columns_of(row[: len(columns)]) != columns:
            filled[number] = {column: text for column, text in cells.items() if text}
    if len(filled) > MAX_ROWS:
        raise too_many_rows()
    order = order or date_order_of(cells.get("seen_on", "") for cells in filled.values())
    for number, cells in filled.items():
        if _letters(cells.get("photo", "")) in ("", "total", "totals"):
            sheet.remarks.append(f"row {number} names no photo, and was left out")
            continue
        try:
            photos, visit = cells.pop("photo"), cells.pop("visit", "").casefold()
            details = parse_details({column: _value(column, text, order) for column, text in cells.items()})
            sheet.rows.append(SheetRow(number, photos, visit, check_details(settings, details)))
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
    return sheet


def _tidy(cell: str) -> str:
    text = cell.replace("\N{NO-BREAK SPACE}", " ").replace("\N{ZERO WIDTH SPACE}", "").strip()
    return "" if text.casefold() in _NOT_GIVEN and text not in _NAMES else text


def _value(column: str, text: str, order: DateOrder | None) -> object:
    match column:
        case "seen_on":
            return parse_date(text, order)
        case "plants_affected" | "plants_examined":
            return parse_count(text)
        case "latitude":
            return parse_degrees(text, "ns")
        case "longitude":
            return parse_degrees(text, "ew")
    return text
