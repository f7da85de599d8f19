"""Reading a zip where it lies. Nothing is unpacked, so no entry's name ever becomes a path on disk."""

import re
import zlib
from contextlib import suppress
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from engine.datasets.files import MAX_FILES, Reader, SetFiles, too_many_files
from engine.errors import InputError

MAX_ZIP_BYTES = 5_000_000_000
MAX_EXPANDED_BYTES = 10_000_000_000
# Photos barely shrink, and annotations to about a twentieth.
MAX_EXPANSION = 100

_HARMLESS_BYTES = 5_000_000
_MAX_INDEX_BYTES = 400 * MAX_FILES
_INDEX_ENTRY = b"PK\x01\x02"
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_LEAVES_THE_ARCHIVE = re.compile(r"^[/\\]|^[A-Za-z]:[/\\]|(^|[/\\])\.\.([/\\]|$)")
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)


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
    except _DAMAGE:
        raise InputError("the file is not a zip, or it is damaged or cut short") from None
    guarded.is_reading_index = False
    members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    _check_expansion(sum(member.file_size for member in members), size)
    for member in members:
        _check_member(member)
    return SetFiles(title, {_name(member): _reader(archive, member) for member in members})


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
    if member.flag_bits & _ENCRYPTED:
        raise InputError("the zip has a password; pack it again without one")
    # Python inflates the other methods without a bound, whatever size the index claims.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError("the zip uses an unusual compression; pack it again with the standard one, Deflate")


def _name(member: ZipInfo) -> str:
    """macOS writes UTF-8 names without saying so."""
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _reader(archive: ZipFile, member: ZipInfo) -> Reader:
    def read(most: int) -> bytes:
        try:
            with archive.open(member) as file:
                return file.read(min(most, member.file_size + 1))
        except _DAMAGE:
            raise InputError("the file is damaged inside the zip") from None

    return read
