"""Either side is killed in the middle of a sync. Nothing may be lost or doubled."""

import os
import signal
import subprocess
import sys

import pytest

from annotation.overview import read_overview
from annotation.studio.client import Studio, StudioError
from annotation.studio.connection import save_connection
from annotation.sync.ledger import read_link
from annotation.sync.rounds import sync
from clinic.accounts.roles import LOCAL_USER
from tests.annotation.studio import ROOT, Annotator, verdict
from tests.clinic.scripted import LATE, visit_of

PHOTOS = 3

SYNC_AND_DIE = """
import os, pkgutil, signal, sys
from annotation.sync.rounds import sync
from clinic.record.home import Record
from clinic.service import Clinic
from clinic.settings import load_settings
from tests.clinic.scripted import ScriptedEngine

place, _, name = sys.argv[1].rpartition(".")
owner = pkgutil.resolve_name(place)
step = getattr(owner, name)
setattr(owner, name, lambda *a, **k: (step(*a, **k), os.kill(os.getpid(), signal.SIGKILL)))
sync(Clinic(Record(load_settings()), ScriptedEngine()))
"""


def assert_each_photo_once(clinic, annotator):
    assert len({task["data"]["key"] for task in annotator.tasks()}) == len(annotator.tasks()) == PHOTOS
    assert len(annotator.uploads()) == PHOTOS
    with clinic.record.database.read() as transaction:
        assert transaction.column("SELECT label FROM visits") == [LATE] * PHOTOS
        for table in ("reviews", "review_tasks", "notices"):
            assert transaction.value(f"SELECT count(*) FROM {table}") == PHOTOS


def test_leafclinic_is_killed_after_each_step(clinic, server, sessions):
    record, abena = clinic.record, Annotator(sessions[0], clinic.record)

    def killed_after(step):
        environment = os.environ | {"LEAFCLINIC_HOME": str(record.settings.home)}
        done = subprocess.run([sys.executable, "-c", SYNC_AND_DIE, step], env=environment, cwd=ROOT)
        assert done.returncode == -signal.SIGKILL

    save_connection(record.settings, server.connection)
    for _ in range(PHOTOS):
        visit_of(clinic, LOCAL_USER, "unsure")
    for step in ("create_project", "upload", "create_tasks"):
        killed_after(f"annotation.studio.client.Studio.{step}")
    for task in abena.tasks():
        abena.answer(task, verdict(LATE))
    killed_after("annotation.sync.pull.replace_reviews")
    assert sync(clinic)[:2] == (0, PHOTOS)
    assert_each_photo_once(clinic, abena)
    projects = abena.call("GET", "projects/", page_size=100, include="description")["results"]
    assert sum(read_link(record).installation in each["description"] for each in projects) == 1


def test_label_studio_is_killed_in_a_push_and_in_a_pull(clinic, server, abena, monkeypatch):
    def killed_before(step):
        original = getattr(Studio, step)
        with monkeypatch.context() as patch:
            patch.setattr(Studio, step, lambda *arguments: (server.kill(), original(*arguments)))
            with pytest.raises(StudioError, match="does not answer"):
                sync(clinic)
        assert "does not answer" in read_overview(clinic, LOCAL_USER).error
        server.start()

    for _ in range(PHOTOS):
        visit_of(clinic, LOCAL_USER, "unsure")
    killed_before("create_tasks")
    assert sync(clinic).sent == PHOTOS
    for task in abena.tasks():
        abena.answer(task, verdict(LATE))
    killed_before("tasks")
    assert sync(clinic, compare_all=False)[:2] == (0, PHOTOS)
    assert read_overview(clinic, LOCAL_USER).error is None
    assert_each_photo_once(clinic, abena)
