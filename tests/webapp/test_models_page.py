"""The Models page in a browser, with the tiny model and real retraining processes."""

import os
import signal
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from clinic.accounts.roles import LOCAL_USER
from clinic.datasets.importer import add_dataset
from clinic.datasets.sources import from_path
from clinic.models.active import ActiveEngine
from clinic.models.catalogue import Catalogue
from clinic.models.job import Job
from clinic.service import Clinic
from tests.new_photos import BEAN, write_photos
from tests.webapp.serving import assert_fits

RETRAINING_MS = 400_000  # its priority is low, and the machine may be busy


@pytest.fixture
def clinic(record, tiny_run):
    catalogue = Catalogue(record.settings, LOCAL_USER)
    with (tiny_run / "run" / "model.safetensors").open("rb") as file:
        catalogue.activate(catalogue.add(file, "tiny"))
    return Clinic(record, ActiveEngine(catalogue.store))


@contextmanager
def paused_at_work(job):
    """Gives the process, which could otherwise finish before a slow browser has looked."""
    deadline = time.monotonic() + RETRAINING_MS / 1000
    while (status := job.status()).stage == "Starting":
        assert time.monotonic() < deadline, status
        time.sleep(0.02)
    os.kill(status.process, signal.SIGSTOP)
    try:
        yield status.process
    finally:
        os.kill(status.process, signal.SIGCONT)


def test_an_admin_teaches_a_crop_and_takes_it_back(phone, clinic, client, tmp_path):
    def diagnosis():
        return client.post("/api/v1/diagnose", files={"photo": unseen}).json()

    def press(name):
        phone.get_by_role("button", name=name).click()

    unseen, first = write_photos(tmp_path / "unseen", BEAN, 1)[0].path.read_bytes(), clinic.engine.version
    write_photos(tmp_path / "beans", BEAN, 25)
    with from_path(tmp_path / "beans") as source:
        add_dataset(clinic.record, LOCAL_USER, source)
    job = Job(clinic.record.settings, LOCAL_USER)
    phone.goto("/models")

    press("Retrain")
    expect(phone.get_by_role("progressbar", name="Retraining")).to_be_visible()
    os.kill(job.status().process, signal.SIGKILL)
    expect(phone.get_by_text("stopped before it finished")).to_be_visible()

    press("Retrain")
    expect(phone.get_by_role("progressbar", name="Retraining")).to_be_visible()
    with paused_at_work(job) as process:
        expect(phone.locator(".stage")).not_to_have_text("Starting")
        # 19 is the lowest priority, at which these tests may be running themselves.
        assert os.getpriority(os.PRIO_PROCESS, process) > min(os.getpriority(os.PRIO_PROCESS, 0), 18)
        assert diagnosis()["model"] == first
    expect(phone.get_by_text("is now active")).to_be_visible(timeout=RETRAINING_MS)
    taught = diagnosis()
    assert (taught["label"], taught["model"] == first) == (BEAN, False)
    active = phone.get_by_role("article", name=taught["model"])
    expect(active.get_by_role("row", name="Best guess right").first).to_contain_text("100%")
    assert_fits(phone)

    with phone.expect_download() as download:
        active.get_by_role("link", name="Export").click()
    download.value.save_as(exported := tmp_path / "beans.safetensors")
    press(f"Roll back to {first}")
    expect(phone.get_by_text("is active again")).to_be_visible()
    assert diagnosis()["model"] == first
    phone.once("dialog", lambda dialog: dialog.accept())
    press("Remove")
    expect(active).to_have_count(0)

    picker = phone.get_by_label("Choose a file")
    picker.set_input_files({"name": "<b>.safetensors", "mimeType": "text/plain", "buffer": b"no model"})
    expect(phone.get_by_role("alert")).to_contain_text("<b>.safetensors is damaged")
    picker.set_input_files(exported)
    active.get_by_role("button", name="Activate").click()
    expect(active.get_by_text("Active", exact=True)).to_be_visible()
    assert diagnosis()["model"] == taught["model"]

    phone.get_by_label("Threshold, %").fill("95")
    press("Save")
    expect(phone.get_by_text("Saved the review threshold")).to_be_visible()
    assert clinic.engine.current().model.metadata.calibration.min_confidence == 0.95


def test_only_an_admin_reaches_the_files_and_the_job(client, act_as):
    def statuses():
        return [
            client.get("/models/retraining").status_code,
            client.get("/models/files/unknown").status_code,
            client.post("/models/files", files={"file": b"no model"}).status_code,
        ]

    act_as("esi")
    assert statuses() == [403, 403, 403]
    act_as("yaw")
    assert statuses() == [200, 404, 422]
