"""A real `leafclinic serve` on an empty home folder, and officers who cost the machine almost nothing."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple


class Server(NamedTuple):
    pid: int
    port: int


class Answer(NamedTuple):
    status: int
    body: bytes
    seconds: float
    sent: tuple[bytes, bytes]  # the photo, and what was added to make it unique

    def json(self) -> Any:
        if self.status >= 300:
            sys.exit(f"The server answered {self.status}: {self.body.decode()}")
        return json.loads(self.body)


@contextmanager
def serving(home: Path) -> Iterator[Server]:
    """The server is killed at the end, so only what it had stored by then remains."""
    command = [Path(sys.executable).with_name("leafclinic"), "serve", "--port", "0"]
    environment = os.environ | {"LEAFCLINIC_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            announced = re.search(r"http://\S+:(\d+)", process.stdout.readline())
            if not announced:
                sys.exit("The server did not start.")
            yield Server(process.pid, int(announced[1]))
        finally:
            process.kill()


def _unique_ending() -> bytes:
    """Makes a photo new to the record. It is an empty box to HEIC, and other formats ignore it."""
    return b"\0\0\0\x18free" + uuid.uuid4().bytes


def post(server: Server, path: str, photo: bytes, token: str = "") -> Answer:
    boundary, sent = uuid.uuid4().hex, (photo, _unique_ending())
    field = f'--{boundary}\r\nContent-Disposition: form-data; name="%s"%s\r\n\r\n'
    district = field % ("district", "") + "Kumasi\r\n" if path == "/visits" else ""
    opening = district + field % ("photo", '; filename="leaf"')
    parts = [opening.encode(), *sent, f"\r\n--{boundary}--\r\n".encode()]
    headers = {
        "Authorization": f"Bearer {token}",
        "Content-Type": f"multipart/form-data; boundary={boundary}",
        "Content-Length": str(sum(map(len, parts))),
    }
    started, connection = time.perf_counter(), http.client.HTTPConnection("127.0.0.1", server.port)
    try:
        connection.request("POST", f"/api/v1{path}", parts, headers)
        response = connection.getresponse()
        return Answer(response.status, response.read(), time.perf_counter() - started, sent)
    finally:
        connection.close()


def show(name: str, figure: str, target: str = "", met: bool = True) -> None:
    verdict = f"target {target}: {'met' if met else 'MISSED'}" if target else ""
    print(f"  {name:<34}{figure:<44}{verdict}".rstrip(), flush=True)
