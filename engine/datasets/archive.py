"""Reading a zip where it lies. Nothing is unpacked, so no entry's name ever becomes a path on disk."""

import re
from contextlib import suppress
from functools import partial
from typing import IO, cast
from zipfile import ZipFile, ZipInfo

from engine.datasets.files import MAX_FILES, SetFiles, too_many_files
from engine.errors import InputError
from engine.zips import ZIP_DAMAGE, check_readable, read_member

MAX_ZIP_BYTES = 5_000_000_000
MAX_EXPANDED_BYTES = 10_000_000_000
# Photos barely shrink, and annotations to about a twentieth.
MAX_EXPANSION = 100

_HARMLESS_BYTES = 5_000_000
_MAX_INDEX_BYTES = 400 * MAX_FILES
_INDEX_ENTRY = b"PK\x01\x02"
_UTF8_NAME = 0x800
_LEAVES_THE_ARCHIVE = re.compile(r"^[/\\]|^[A-Za-z]:[/\\]|(^|[/\\])\.\.([/\\]|$)")


def zip_files(file: IO[bytes], title: str) -> SetFiles:
    """Refuses a bomb from its index alone. The file must stay open while the set is read."""
    size = file.seek(0, 2)
    if size > MAX_ZIP_BYTES:
        raise too_large()
    guarded = _IndexGuard(file)
    try:
        archive = ZipFile(cast(IO[bytes], guarded))
    except InputError:
        raise
    except ZIP_DAMAGE:
        raise InputError("the file is not a zip, or it is damaged or cut short") from None
    guarded.is_reading_index = False
    members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    _check_expansion(sum(member.file_size for member in members), size)
    for member in members:
        _check_member(member)
    return SetFiles(title, {_name(member): partial(read_member, archive, member) for member in members})


def too_large() -> InputError:
    return InputError(f"the zip is larger than {MAX_ZIP_BYTES // 10**9} GB; add it in parts")


class _IndexGuard:
    """ZipFile parses a whole index before it can be asked its length, but it gets it in one read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._read, self.seek, self.tell, self.seekable = file.read, file.seek, file.tell, file.seekable
        self.is_reading_index = True

    def read(self, size: int = -1) -> bytes:
        if self.is_reading_index and size > _MAX_INDEX_BYTES:
            raise too_many_files()
        content = self._read(size)
        if self.is_reading_index and content.count(_INDEX_ENTRY) > MAX_FILES:
            raise too_many_files()
        return content


def _check_expansion(expanded: int, packed: int) -> None:
    if expanded > MAX_EXPANDED_BYTES:
        raise InputError(f"the zip would expand to more than {MAX_EXPANDED_BYTES // 10**9} GB")
    if expanded > max(MAX_EXPANSION * packed, _HARMLESS_BYTES):
        raise InputError(
            f"the zip would expand to more than {MAX_EXPANSION} times its size, as a zip bomb does"
        )


def _check_member(member: ZipInfo) -> None:
    if _LEAVES_THE_ARCHIVE.search(member.filename):
        raise InputError(f"the zip has an entry that points outside it: {member.filename[:200]!r}")
    check_readable(member)


def _name(member: ZipInfo) -> str:
    """macOS writes UTF-8 names without saying so."""
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename
