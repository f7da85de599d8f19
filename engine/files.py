"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO


@contextmanager
def writing_whole(path: Path, private: bool = False) -> Iterator[BinaryIO]:
    """The file takes its name when the block ends, so a failure or a power cut never leaves half of it.

    Only its owner can read a `private` file.
    """
    unfinished = path.with_name(f"{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with open(unfinished, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, private: bool = False) -> None:
    with writing_whole(path, private) as file:
        file.write(content)
