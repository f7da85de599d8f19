"""The admin's Datasets page."""

import threading
import zipfile

import pytest
from playwright.sync_api import expect

from clinic.accounts.roles import LOCAL_USER
from clinic.datasets import importer
from clinic.datasets.library import list_datasets
from clinic.settings import Settings
from clinic.visits.findings import Outcome
from clinic.visits.second_opinions import decide
from tests.clinic.scripted import LATE, visit_of
from tests.loopback_site import loopback_site
from tests.made_up_sets import folders, zipped
from tests.webapp.serving import assert_fits


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "home", private_dataset_urls=True)


def upload(page, content):
    page.get_by_label("Choose a zip").set_input_files(
        {"name": "trial.zip", "mimeType": "", "buffer": content}
    )
    page.get_by_role("button", name="Add", exact=True).click()


def test_an_admin_adds_answers_downloads_and_removes(phone, clinic, record, monkeypatch):
    decide(clinic, LOCAL_USER, visit_of(clinic, LOCAL_USER, "unsure").id, Outcome.LABEL, LATE)
    phone.goto("/datasets")
    upload(phone, b"not a zip")
    expect(phone.get_by_role("alert")).to_contain_text("Nothing was added. The file is not a zip")

    # Larger than an ordinary request may be.
    files = folders("<b>CBSD", "healthy") | {"healthy/bad.jpg": bytes(2_000_000)}
    upload(phone, zipped(files, zipfile.ZIP_STORED))
    phone.get_by_label("Crop, for names that give none").fill("cassava")
    phone.get_by_label("<b>CBSD").fill("what?")
    assert_fits(phone)
    phone.get_by_role("button", name="Go on").click()
    expect(phone.get_by_role("alert")).to_contain_text("'what?' is not a label")
    phone.get_by_label("<b>CBSD").fill("cassava-brown streak")
    phone.get_by_role("button", name="Go on").click()
    card = phone.get_by_role("region", name="trial")
    expect(card.get_by_role("row", name="cassava-brown_streak")).to_contain_text("<b>CBSD")
    expect(card).to_contain_text("Unreadable photo: 1")
    assert_fits(phone)
    with phone.expect_download() as download:
        phone.get_by_role("link", name="Download the whole list").click()
    assert download.value.path().read_text().startswith("unreadable photo: healthy/bad.jpg")
    with phone.expect_download() as download:
        phone.get_by_role("link", name="Download as COCO").click()
    assert len(zipfile.ZipFile(download.value.path()).namelist()) == 2

    go_on, read_photo = threading.Event(), importer.read_photo
    monkeypatch.setattr(importer, "read_photo", lambda content: go_on.wait(60) and read_photo(content))
    with loopback_site({"/beans.zip": zipped(folders("rust", "healthy"))}) as (port, _):
        for name in ("stopped", "kept"):
            go_on.clear()
            phone.get_by_label("Or its web address").fill(f"http://127.0.0.1:{port}/beans.zip")
            phone.get_by_text("Name, crop and boxes").click()
            phone.get_by_label("Name", exact=True).fill(name)
            phone.get_by_role("button", name="Add", exact=True).click()
            expect(phone.locator(".working")).to_contain_text("Reading photos: 0 of 2")
            if name == "stopped":
                phone.get_by_role("button", name="Stop").click()
                expect(phone.locator(".working")).to_contain_text("Stopping")
            go_on.set()
            expect(phone.locator(".adding")).to_be_visible()
        expect(phone.get_by_role("region", name="kept")).to_contain_text("bean-rust")

    card.get_by_text("Remove", exact=True).click()
    card.get_by_role("button", name="Remove for good").click()
    expect(card).to_have_count(0)
    assert [dataset.name for dataset in list_datasets(record)] == ["kept"]


def test_only_an_admin_reaches_the_routes(client, act_as):
    def statuses():
        paths = ("progress", "corrections.zip", "left-out.txt?dataset=a")
        answers = [client.get(f"/datasets/{path}") for path in paths]
        answers.append(client.post("/datasets/upload?file_name=a.zip", content=b"PK"))
        return [answer.status_code for answer in answers]

    assert statuses() == [401] * 4
    act_as("esi")
    assert statuses() == [403] * 4
    act_as("yaw")
    assert statuses() == [200, 404, 404, 200]
