"""A real Label Studio, run by `leafclinic label-studio`, and an annotator who works through its API."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx

from annotation.studio.client import open_studio
from annotation.studio.connection import load_connection
from annotation.sync.ledger import read_link
from clinic.settings import Settings
from engine.labels import display_name

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "leafclinic", "label-studio"]
PASSWORD = "correct horse 9"


class Server:
    """Its environment is kept in the repository, so only the first run installs it."""

    def __init__(self, home):
        self.home = home
        (home / "label-studio").mkdir(parents=True, exist_ok=True)
        (home / "label-studio" / "environment").symlink_to(ROOT / ".venv-label-studio")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def start(self):
        self.process = subprocess.Popen(
            [*COMMAND, "--port", str(self.port)],
            env=os.environ | {"LEAFCLINIC_HOME": str(self.home)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.output = ""
        while "Ctrl+C" not in self.output:
            line = self.process.stdout.readline()
            assert line, self.output
            self.output += line
        self.connection = load_connection(Settings(home=self.home))
        self.url = self.connection.url
        self.invitation = re.search(r"Invite them with (\S+)", self.output)[1]

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def stop(self):
        self.process.terminate()
        self.process.communicate()

    def session(self, page, **fields):
        """A client that has sent the sign-up or sign-in form, and the answer to it."""
        client = httpx.Client(base_url=self.url, trust_env=False, timeout=120, follow_redirects=True)
        client.get(page)
        return client, client.post(page, data=fields | {"csrfmiddlewaretoken": client.cookies["csrftoken"]})

    def invite(self, email):
        client, answer = self.session(self.invitation, email=email, password=PASSWORD, how_find_us="Other")
        assert "signup" not in answer.url.path, answer.text
        return client


class Annotator:
    def __init__(self, client, record):
        self.client, self.record = client, record

    @property
    def project(self):
        return read_link(self.record).project_id

    def call(self, method, path, body=None, **params):
        answer = self.client.request(method, f"/api/{path}", json=body, params=params)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def tasks(self, include="id,data,predictions"):
        order = json.dumps({"ordering": ["tasks:id"]})
        options = {"project": self.project, "page_size": 1000, "fields": "all", "query": order}
        return self.call("GET", "tasks/", include=include, **options)["tasks"]

    def uploads(self):
        """Label Studio lists them only to whoever made them."""
        with open_studio(load_connection(self.record.settings)) as studio:
            return studio._uploads(self.project, all_=True)

    def answer(self, task, *result, **extra):
        return self.call("POST", f"tasks/{task['id']}/annotations/", {"result": result} | extra)["id"]


def part(name, kind, value, **extra):
    return {"from_name": name, "to_name": "photo", "type": kind, "value": value} | extra


def verdict(choice):
    return part("verdict", "choices", {"choices": [display_name(choice) if "-" in choice else choice]})


def problem(text):
    return part("problem", "textarea", {"text": [text]})


def box(name, x=10, y=10, width=50, height=50, rotation=0, id="drawn"):
    value = {"x": x, "y": y, "width": width, "height": height, "rotation": rotation}
    names = [display_name(name) if "-" in name else name]
    return part("boxes", "rectanglelabels", value | {"rectanglelabels": names}, id=id)


def predicted(task):
    return task["predictions"][0]["result"]
