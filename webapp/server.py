"""Listening: the checks that come before the slow start, then the server itself."""

import errno
import gc
import ipaddress
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import uvicorn
from filelock import FileLock, Timeout

from clinic.accounts.users import FIRST_ACCOUNT_COMMAND, has_accounts
from clinic.errors import StorageError
from clinic.record.home import Record
from clinic.service import Clinic
from engine.errors import InputError

_TEMPORARY_FOLDER = "temporary"


@contextmanager
def claim_address(record: Record, host: str, port: int) -> Iterator[socket.socket]:
    with _claim_home(record.settings.home), _listen(record, host, port) as listener:
        yield listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def build_server(clinic: Clinic) -> uvicorn.Server:
    # Gradio takes seconds to import, and a refused start should not wait for it.
    from webapp.app import create_app

    # No access log: addresses hold what people searched for.
    config = uvicorn.Config(
        create_app(clinic), log_level="warning", access_log=False, ws="none", timeout_graceful_shutdown=10
    )
    return uvicorn.Server(config)


def run(clinic: Clinic, listener: socket.socket, announce: Callable[[], None]) -> None:
    # Uploads wait in temporary files, and on many systems /tmp is memory.
    tempfile.tempdir = str(clinic.record.settings.home / _TEMPORARY_FOLDER)
    # What the start makes is there to stay. Searching it for garbage would stall every request for a while.
    gc.collect()
    gc.disable()
    server = build_server(clinic)
    gc.freeze()
    gc.enable()
    announce()
    server.run([listener])


@contextmanager
def _claim_home(home: Path) -> Iterator[None]:
    with ExitStack() as claim:
        try:
            claim.enter_context(FileLock(home / "server.lock").acquire(blocking=False))
            shutil.rmtree(home / _TEMPORARY_FOLDER, ignore_errors=True)
            (home / _TEMPORARY_FOLDER).mkdir(exist_ok=True)
            # The record may open in a read-only folder, and would fail only at the first visit.
            tempfile.TemporaryFile(dir=home).close()
        except Timeout:
            raise InputError(f"another Leafclinic server is already using {home}") from None
        except OSError as error:
            raise StorageError(f"the data folder {home} cannot be used: {error.strerror}") from None
        yield


def _listen(record: Record, host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not ipaddress.ip_address(address[0]).is_loopback and not has_accounts(record):
            raise InputError(f"serving on {host} needs an account; make one with: {FIRST_ACCOUNT_COMMAND}")
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        busy = getattr(error, "errno", None) == errno.EADDRINUSE
        cause = "the port is in use; choose another with --port" if busy else error
        raise InputError(f"cannot listen on {host} port {port}: {cause}") from None
    # asyncio sets this only on sockets of its own making. Without it, each answer can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
