"""The one retraining that may run at a time, as other processes see it. Light to import.

Its process holds a lock, which the system frees however the process ends. So a kill leaves nothing to undo.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from clinic.accounts.roles import Permission, User
from clinic.crashes import report_crash
from clinic.errors import BusyError
from clinic.models.store import ModelStore
from clinic.settings import Settings
from engine.errors import InputError
from engine.files import write_whole

_REPORT_SECONDS = 0.5
_LOCK_SECONDS = 1  # longer than a reader of the status holds it
_START_SECONDS = 60
_STOPPED = "the retraining was stopped before it finished; the active model is unchanged"


class JobStatus(BaseModel):
    process: int
    running: bool = True
    stage: str = "Starting"
    done: int = 0
    total: int = 1
    failed: bool = False
    message: str = ""  # how it ended


class Job:
    def __init__(self, settings: Settings, user: User) -> None:
        user.require(Permission.MANAGE_MODELS)
        self._home, self._store = settings.home, ModelStore(settings.home)
        self._lock_file, self._status_file, self._stop_file, self._log_file = (
            self._store.folder / f".retraining.{kind}" for kind in ("lock", "json", "stop", "log")
        )
        self._status, self._reported = JobStatus(process=os.getpid()), 0.0

    def status(self) -> JobStatus | None:
        """Of the retraining that is running, or else of the last one."""
        status = self._read()
        if status and status.running:
            with suppress(Timeout), FileLock(self._lock_file).acquire(blocking=False):
                status = self._read()  # again: it may have ended just now
                if status and status.running:
                    return JobStatus(process=status.process, running=False, failed=True, message=_STOPPED)
        return status

    def start(self, afresh: bool = False) -> None:
        """Run `leafclinic retrain` in the background. It outlives this process."""
        if (status := self.status()) and status.running:
            raise _already_running()
        with self._store.writing(), self._log_file.open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "leafclinic", "retrain", *(["--afresh"] if afresh else [])],
                env=os.environ | {"LEAFCLINIC_HOME": str(self._home)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Not a session of its own: Linux shares a core evenly between those, whatever the priority.
                process_group=0,
            )
        threading.Thread(target=process.wait, daemon=True).start()
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            ended, status = process.returncode is not None, self.status()
            if status and (status.running or status.process == process.pid):
                return
            if ended:
                break
            time.sleep(0.05)
        raise InputError(f"the retraining did not start; see models/{self._log_file.name} in the data folder")

    def stop(self) -> None:
        """It ends at its next report."""
        with self._store.writing():
            self._stop_file.touch()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Make this process the one that retrains. Call `finish` before the block ends."""
        lock = FileLock(self._lock_file)
        with self._store.writing():
            try:
                lock.acquire(_LOCK_SECONDS)
            except Timeout:
                raise _already_running() from None
        try:
            self._stop_file.unlink(missing_ok=True)
            self._store.discard_abandoned()
            self._write()
            yield
        except InputError as error:
            self._write(running=False, failed=True, message=str(error))
            raise
        except Exception as error:
            report_crash(error)
            message = f"the retraining failed ({type(error).__name__}); its log says where"
            self._write(running=False, failed=True, message=message)
            raise InputError(message) from None
        finally:
            lock.release()

    def report(self, stage: str, done: int, total: int) -> None:
        if stage != self._status.stage or time.monotonic() - self._reported > _REPORT_SECONDS:
            if self._stop_file.exists():
                raise InputError(_STOPPED)
            self._write(stage=stage, done=done, total=total)

    def finish(self, message: str) -> None:
        self._write(running=False, message=message)

    def _read(self) -> JobStatus | None:
        try:
            return JobStatus.model_validate_json(self._status_file.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def _write(self, **changes: object) -> None:
        self._status, self._reported = self._status.model_copy(update=changes), time.monotonic()
        with self._store.writing():
            write_whole(self._status_file, self._status.model_dump_json().encode())


def _already_running() -> BusyError:
    return BusyError("a retraining is already running; wait for it, or stop it on the Models page")
