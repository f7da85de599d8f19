"""Reading one entry of a zip that may be damaged, or may lie about its size."""

import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from engine.errors import InputError

ZIP_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)

_ENCRYPTED = 0x1


def check_readable(member: ZipInfo) -> None:
    if member.flag_bits & _ENCRYPTED:
        raise InputError("the zip has a password; pack it again without one")
    # Python inflates the other methods without a bound, whatever size the index claims.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError("the zip uses an unusual compression; pack it again with the standard one, Deflate")


def read_member(archive: ZipFile, member: ZipInfo, most: int) -> bytes:
    """`ZipFile.read` would inflate up to a gigabyte before it looks at the claimed size."""
    check_readable(member)
    try:
        with archive.open(member) as file:
            return file.read(min(most, member.file_size + 1))
    except ZIP_DAMAGE:
        raise InputError("the file is damaged inside the zip") from None
