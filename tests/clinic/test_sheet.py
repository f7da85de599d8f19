import io
import tracemalloc
import zipfile
from contextlib import suppress
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinic.imports.cells import DateOrder, parse_date, parse_degrees
from clinic.imports.sheet import read_sheet
from clinic.settings import Settings
from clinic.visits.details import VisitDetails
from engine.errors import InputError
from tests.clinic.scripted import upload

EXPECTED = VisitDetails(
    crop="corn", farm="Ɔsɛi", seen_on="2025-03-14", plants_affected=4, latitude=6.5, longitude=-1.25
)
CLEAN = "photo,crop,farm,date,plants_affected,latitude,longitude\na.jpg,corn,Ɔsɛi,2025-03-14,4,6.5,-1.25\n"


def read(content, order=None):
    content = content.encode() if isinstance(content, str) else content
    return read_sheet(Settings(), upload(content, "visits.csv"), order)


def workbook(*rows, merge=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    if merge:
        book.active.merged_cells.add(merge)
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace("6.5", "6,5").replace("-1.25", "1,25° W"),
        "Photos\n\n" + CLEAN.replace("\n", "\n,,,\n"),
        CLEAN.replace("photo,crop", " File Name ,CROP").replace("corn", "Maize ").replace(",4,", ",4.0,"),
        *(
            CLEAN.replace("2025-03-14", day)
            for day in ("14/03/2025", "3/14/25", "14 Mar 2025", "45730", "20250314")
        ),
        workbook(
            ["March visits"],
            ["Photo", "Crop", "Farm", "Date seen", "Affected", "Lat", "Lon"],
            ["a.jpg", "corn", "Ɔsɛi", datetime(2025, 3, 14), 4, 6.5, -1.25],
        ),
    ],
    ids=range(12),
)
def test_a_sheet_as_people_save_it_reads_like_the_clean_one(content):
    sheet = read(content)
    assert ([(row.photos, row.details) for row in sheet.rows], sheet.remarks) == ([("a.jpg", EXPECTED)], [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            CLEAN.replace("2025-03-14", "03/04/2025"),
            "row 2: '03/04/2025' may have the day or the month first",
        ),
        (CLEAN.replace("2025-03-14", "March 2025"), "row 2: 'March 2025' is not a whole date"),
        (CLEAN.replace(",4,", ",1.200,"), "row 2: '1.200' is not a plain whole number"),
        (CLEAN.replace("6.5", "6,5"), "row 2 has more cells"),
        (CLEAN.replace("6.5", "96.5"), "row 2: latitude"),
        (CLEAN.replace("farm,", "Date seen,"), "'Date seen' and 'date' mean the same"),
        (CLEAN.replace("photo", "picture id"), 'no column is headed "photo"'),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
        ('photo,notes\na.jpg,"never closed\nb.jpg,fine\n', "quote"),
        ("photo\n" + "a.jpg\n" * 10_001, "more than 10,000 rows"),
        (b"PK\x03\x04 cut short", "damaged"),
        (workbook(["photo", "farm"], ["a.jpg", "=A1"]), "B2 holds a formula"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_for_sure_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=f"^visits.csv: .*{cause}"):
        read(content)


def test_the_date_order_comes_from_the_column_or_the_user():
    unclear = "photo,date\na.jpg,03/04/2025\n"
    assert read(unclear + "b.jpg,25/04/2025").rows[0].details.seen_on == date(2025, 4, 3)
    assert read(unclear, DateOrder.MONTH_FIRST).rows[0].details.seen_on == date(2025, 3, 4)


def test_what_is_left_out_is_reported():
    assert read("photo,village\na.jpg,Ho\n,Keta\n").remarks == [
        "the column 'village' is not known, and was left out"
    ]
    for row in (",Mensah,", "Total:,,250"):
        assert read(f"photo,farm,lat\n{row}").remarks == ["row 2 names no photo, and was left out"]


def test_a_merged_cell_counts_for_each_of_its_rows():
    sheet = read(workbook(["photo", "farm"], ["a.jpg", "Mensah"], ["b.jpg"], merge="B2:B3"))
    assert [row.details.farm for row in sheet.rows] == ["Mensah", "Mensah"]


def test_a_name_that_is_spelt_like_a_missing_value_is_kept():
    sheet = read("photo,district,farm\na.jpg,Nan,Na\nb.jpg,NaN,NA")
    assert [(row.details.district, row.details.farm) for row in sheet.rows] == [("Nan", "Na"), (None, None)]


@pytest.mark.parametrize("merge", ['<mergeCell ref="A1:XFD1048576"/>', "<x:mergeCell\nref = '$a$1:XFD99'/>"])
def test_a_workbook_that_would_fill_the_memory_is_refused(merge):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", merge)
    with pytest.raises(InputError, match="spans more than"):
        read(content.getvalue())


def test_a_part_that_hides_its_size_is_not_inflated():
    content = io.BytesIO(workbook(["photo"], ["a.jpg"]))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/theme/theme2.xml", bytes(40_000_000))
        archive.filelist[-1].file_size = 10
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="damaged"):
            read(content.getvalue())
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_a_workbook_with_a_damaged_byte_is_read_rightly_or_refused():
    whole = workbook(["photo"], ["a.jpg"])
    for position in range(4, len(whole), 97):
        content = bytearray(whole)
        content[position] ^= 0xFF
        with suppress(InputError):
            assert [row.photos for row in read(bytes(content)).rows] == ["a.jpg"]


@given(
    st.dates(date(2000, 1, 1), date(2040, 1, 1)),
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d-%b-%y", "%B %d, %Y", "%d%m%y"]
    ),
)
def test_a_date_is_read_rightly_or_refused(day, spelling):
    try:
        assert parse_date(day.strftime(spelling), None) == day
    except InputError:
        assert spelling == "%d%m%y" or (spelling[:4] in ("%d/%", "%m/%", "%d.%") and day.day <= 12)


@given(st.floats(-180, 180), st.sampled_from(".,"))
def test_degrees_survive_either_decimal_mark(degrees, mark):
    for text in (f"{degrees:.6f}", f"{degrees:.9E}"):
        assert parse_degrees(text.replace(".", mark), "ew") == pytest.approx(degrees, abs=1e-6)


@given(st.text(alphabet='a1,;"\n\r./-\0 é', max_size=40))
def test_no_text_crashes_the_reader(text):
    try:
        assert all(row.photos for row in read("photo,date,lat,affected\n" + text).rows)
    except InputError as error:
        assert "\n" not in str(error)
