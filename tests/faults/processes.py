"""`leafclinic serve` in a process of its own, and what Linux knows about that process."""

import ctypes
import multiprocessing
import os
import re
import resource
import time
from pathlib import Path

import httpx

from clinic.service import Clinic
from leafclinic.cli import app
from leafclinic.commands import serve
from tests.clinic.scripted import ScriptedEngine

PATIENCE = 120

# Each server is forked from one process that has done the slow imports.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["webapp.app", "leafclinic.cli"])


def megabytes(pid, kind="VmHWM"):
    """By default, the most memory that the process has held."""
    return int(re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 10**6


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Server:
    """Only the engine is scripted. With `engine=None`, not even that."""

    def __init__(self, home, log, options, engine=ScriptedEngine, privileged=True):
        self._log = log
        log.touch()
        self._process = _processes.Process(target=_serve, args=[home, log, options, engine, privileged])
        self._process.start()
        self.pid = self._process.pid

    @property
    def log(self):
        return self._log.read_text()

    @property
    def address(self):
        deadline = time.monotonic() + PATIENCE
        while not (announced := re.search(r"Leafclinic is at (\S+) ", self.log)):
            assert self._process.is_alive() and time.monotonic() < deadline, self.log
            time.sleep(0.02)
        return announced[1]

    def client(self):
        return httpx.Client(base_url=self.address, timeout=PATIENCE, trust_env=False, verify=False)

    def refusal(self):
        """The one line with which it gave up."""
        self._process.join(PATIENCE)
        assert (self._process.exitcode, self.log.count("\n")) == (1, 1), self.log
        return self.log

    def limit(self, kind, most=resource.RLIM_INFINITY):
        resource.prlimit(self.pid, kind, (most, resource.RLIM_INFINITY))

    def kill(self):
        self._process.kill()
        self._process.join()


def _serve(home, log, options, engine, privileged):
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.environ["LEAFCLINIC_HOME"] = str(home)
    if engine:
        serve.open_clinic = lambda record, *_: Clinic(record, engine())
    if not privileged:
        _drop_capabilities()
    app(["serve", "--port", "0", *map(str, options)])


def _drop_capabilities():
    """Root then obeys file modes like anyone else. Other users have none to drop."""
    header, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert ctypes.CDLL(None).capset(header, nothing) == 0
