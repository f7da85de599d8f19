"""A Label Studio of this installation's own. Its packages clash with ours, so it has its own environment."""

import ipaddress
import os
import secrets
import socket
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from annotation.studio.connection import (
    Connection,
    parse_connection,
    require_no_setting,
    studio_folder,
    write_secret,
)
from clinic.errors import invalid_as_input_error
from clinic.settings import Settings
from engine.errors import InputError

VERSION = "1.23.2"
ADMIN_FILE = "admin.json"
LOG_FILE = "server.log"

_START_SECONDS = 900
_STOP_SECONDS = 10
_ALL_ADDRESSES = "0.0.0.0"


class Admin(BaseModel):
    email: str = "admin@leafclinic.localhost"
    password: str = Field(default_factory=lambda: secrets.token_urlsafe(16), repr=False)
    token: str = Field(default_factory=lambda: secrets.token_hex(20), repr=False)


def environment_folder(settings: Settings) -> Path:
    return (studio_folder(settings) / "environment").resolve()


def is_installed(environment: Path) -> bool:
    return _installed_mark(environment).exists() and _python(environment).exists()


def install(environment: Path) -> None:
    """An install that was cut short is started afresh."""
    package = f"label-studio=={VERSION}"
    for command in (
        [sys.executable, "-m", "venv", "--clear", str(environment)],
        [str(_python(environment)), "-I", "-m", "pip", "install", "--no-compile", package],
    ):
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise InputError(f"Label Studio could not be installed: {_last_line(done.stdout + done.stderr)}")
    _installed_mark(environment).touch()


def plan_connection(settings: Settings, host: str, port: int, public_url: str | None) -> Connection:
    """Where the server will be. Refuses a bad address before the long install."""
    require_no_setting(settings)
    try:
        with socket.create_server((host, port)) as listener:
            bound = listener.getsockname()[0]
    except (OSError, UnicodeError) as error:
        # Label Studio would move to another port without a word.
        raise InputError(f"Label Studio cannot listen on {host} port {port}: {error}") from None
    url = f"http://{'127.0.0.1' if bound == _ALL_ADDRESSES else bound}:{port}"
    if not public_url and not ipaddress.ip_address(bound).is_loopback:
        public_url = f"http://{socket.gethostname() if bound == _ALL_ADDRESSES else host}:{port}"
    return parse_connection(url, _admin(settings).token, public_url)


@contextmanager
def only_server(settings: Settings) -> Iterator[None]:
    try:
        lock = FileLock(studio_folder(settings) / "server.lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Label Studio is already running for {settings.home}") from None
    with lock:
        yield


@contextmanager
def running(settings: Settings, connection: Connection, host: str, port: int) -> Iterator[subprocess.Popen]:
    """The block starts when the server answers, and its end stops the server."""
    log = studio_folder(settings) / LOG_FILE
    command = [str(_python(environment_folder(settings))), "-I", "-m", "label_studio.server", "start"]
    command += ["--no-browser", "--enable-legacy-api-token", "--internal-host", host, "--port", str(port)]
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=os.environ | _variables(settings, connection),
    )
    try:
        logging = threading.Thread(target=_keep_log, args=[process.stdout, log], daemon=True)
        logging.start()
        if not _becomes_ready(process, connection.url):
            logging.join(_STOP_SECONDS)
            raise InputError(f"Label Studio did not start: {_last_line(log.read_text('utf-8', 'replace'))}")
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
        process.kill()


def erase_uploads(settings: Settings, keys: Iterable[str]) -> None:
    """Label Studio forgets an upload without deleting its file. On our own server, we can."""
    for key in keys:
        for path in _data_folder(settings).glob(f"media/upload/*/*-{key}.jpg"):
            path.unlink()


def _variables(settings: Settings, connection: Connection) -> dict[str, str]:
    """Secrets go here, since other users can read a command line. The prefix outranks a bare name."""
    admin = _admin(settings)
    values = {
        "BASE_DATA_DIR": str(_data_folder(settings)),
        "DJANGO_DB": "sqlite",
        "DEBUG": "false",
        "USERNAME": admin.email,
        "PASSWORD": admin.password,
        "USER_TOKEN": admin.token,
        "DISABLE_SIGNUP_WITHOUT_LINK": "true",
        "HOST": connection.public_url or "",
        "CSRF_TRUSTED_ORIGINS": str(httpx.URL(connection.for_annotators).copy_with(path="")),
        "COLLECT_ANALYTICS": "false",
        "LATEST_VERSION_CHECK": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
    }
    # It fetches tips from GitHub, and has no switch for that. With such a proxy it opens no connection.
    offline = {"https_proxy": "none://none", "no_proxy": "localhost"}
    prefixed = {f"LABEL_STUDIO_{name}": value for name, value in values.items()}
    return prefixed | offline | {"LOG_LEVEL": "WARNING"}


def _admin(settings: Settings) -> Admin:
    path = studio_folder(settings) / ADMIN_FILE
    if not path.exists():
        write_secret(path, Admin())
    with invalid_as_input_error(f"{path} is damaged: "):
        return Admin.model_validate_json(path.read_bytes())


def _keep_log(output: Iterable[bytes], log: Path) -> None:
    """Without the lines for requests: they have no end, and an invitation's address holds its token."""
    with log.open("wb", buffering=0) as file:
        file.writelines(line for line in output if b"[django.server::" not in line)


def _becomes_ready(process: subprocess.Popen, url: str) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if client.get(f"{url}/health/").is_success:
                    return True
            time.sleep(0.25)
    return False


def _data_folder(settings: Settings) -> Path:
    return studio_folder(settings) / "data"


def _python(environment: Path) -> Path:
    return Path(sysconfig.get_path("scripts", "venv", {"base": environment})) / (
        "python.exe" if os.name == "nt" else "python"
    )


def _installed_mark(environment: Path) -> Path:
    return environment / f"installed-{VERSION}"


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2] or "it gave no reason"
