"""Zips that are hostile, damaged or odd."""

import io
import struct
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.datasets.archive import zip_files
from engine.datasets.contents import read_contents
from engine.datasets.files import MAX_FILES
from engine.errors import InputError
from tests.made_up_sets import BOX, coco_json, encoded, zipped

# The address space may grow by 100 MB. The time is the processor's, which a busy machine does not stretch.
UNDER_A_CAP = """
import resource, sys, time
from pathlib import Path
from engine.datasets.archive import zip_files
from engine.datasets.contents import read_contents
cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 100_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    start = time.process_time()
    try:
        read_contents(zip_files(open(path, "rb"), "bomb"))
    except ValueError as error:
        print(time.process_time() - start, error)
"""


def opened(content):
    return zip_files(io.BytesIO(content), "set")


def with_index(content, change):
    """A zip of the same data, whose list of index entries went through `change`."""
    start, end = content.index(b"PK\1\2"), content.rindex(b"PK\5\6")
    index = b"".join(change([b"PK\1\2" + each for each in content[start:end].split(b"PK\1\2")[1:]]))
    return content[:start] + index + struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, len(index), start, 0)


def claiming(size, entry):
    return entry[:24] + struct.pack("<L", size) + entry[28:]


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_bombs_are_refused_within_a_second_under_a_memory_cap(tmp_path):
    zeros = zipped({"a.coco.json": bytes(150_000_000), "a.jpg": b"."})
    bombs = {
        "100 times its size": zeros,
        "more than 10 GB": with_index(zeros, lambda entries: entries * 1000),
        "more than 100,000 files": with_index(zipped({"a": b""}), lambda entries: entries * 5 * MAX_FILES),
        "damaged inside the zip": with_index(zeros, lambda entries: [claiming(9, entries[0]), entries[1]]),
        "unusual compression": zipped({"a.jpg": bytes(1000)}, zipfile.ZIP_BZIP2),
        "unpack inner.zip": zipped({"inner.zip": zeros}),
    }
    paths = [tmp_path / f"{number}.zip" for number in range(len(bombs))]
    for path, content in zip(paths, bombs.values(), strict=True):
        path.write_bytes(content)
    run = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *paths], capture_output=True, text=True)
    assert run.stderr == ""
    for cause, line in zip(bombs, run.stdout.splitlines(), strict=True):
        assert cause in line
        assert float(line.split()[0]) < 1


@pytest.mark.parametrize("name", ["../a.jpg", "b/../../a.jpg", "/tmp/a.jpg", "..\\a.jpg", "C:\\a.jpg"])
def test_an_entry_may_not_point_outside(name):
    with pytest.raises(InputError, match="points outside"):
        opened(zipped({name: encoded()}))


def test_a_password_is_named():
    locked = with_index(zipped({"a.jpg": b"."}), lambda entries: [entries[0][:8] + b"\1" + entries[0][9:]])
    with pytest.raises(InputError, match="has a password"):
        opened(locked)


def test_names_as_windows_and_macos_write_them():
    files = {
        "set\\rust\\1.JPG": b"",
        "set/mai\u0308s/2.jpg": b"",
        "__MACOSX/set/._2.jpg": b"",
        "Thumbs.db": b"",
    }
    unflagged = with_index(zipped(files), lambda entries: [each[:9] + b"\0" + each[10:] for each in entries])
    assert list(opened(unflagged)) == ["set/ma\u00efs/2.jpg", "set/rust/1.JPG"]


SOUND = zipped({"a.json": coco_json({"a.jpg": [("rust", BOX)]}), "a.jpg": b"photo"})


@given(st.lists(st.tuples(st.integers(0, len(SOUND) - 1), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_zip_gives_true_contents_or_a_message(changes):
    damaged = bytearray(SOUND)
    for place, value in changes:
        damaged[place] = value
    try:
        entries = read_contents(opened(damaged)).entries
    except InputError:
        return
    assert all(region == ("rust", BOX) for entry in entries for region in entry.regions)
