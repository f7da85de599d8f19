"""`leafclinic datasets`."""

import zipfile

import pytest
from typer.testing import CliRunner

from clinic.accounts.roles import LOCAL_USER
from clinic.visits.findings import Outcome
from clinic.visits.second_opinions import decide
from leafclinic.cli import app
from tests.clinic.fixtures import clinic, record, settings
from tests.clinic.scripted import LATE, visit_of
from tests.loopback_site import loopback_site
from tests.made_up_sets import folders, zipped

__all__ = ["clinic", "record", "settings"]


@pytest.fixture
def run(settings, monkeypatch):
    monkeypatch.setenv("LEAFCLINIC_HOME", str(settings.home))
    return lambda *arguments: CliRunner().invoke(app, ["datasets", *map(str, arguments)])


def test_add_show_list_and_remove(run, tmp_path):
    path = tmp_path / "My set.zip"
    path.write_bytes(zipped(folders("Blight", "Healthy") | {"Healthy/\x1b[2J.jpg": b""}))
    refused = run("add", path, "--crop", "potato")
    assert refused.exit_code == 1
    assert "'Blight' may be potato-early_blight, potato-late_blight or something else. Give" in refused.stderr
    added = run("add", path, "--crop", "potato", "--label", "Blight=potato-late_blight").stdout
    assert "1  potato-late_blight (from 'Blight')" in added
    assert "Healthy/?[2J.jpg (the file is empty)" in added
    assert run("show", "my-set").stdout == added
    assert run("list").stdout == "my-set\t2 photos\t2 labels\tfolder per label\ncorrections\t0 photos\n"
    assert run("remove", "my-set").stdout == "Removed my-set.\n"
    assert "no dataset named 'my-set'" in run("show", "my-set").stderr
    assert "cannot be opened" in run("add", tmp_path / "absent.zip").stderr


def test_add_from_an_address(run, settings, monkeypatch):
    with loopback_site({"/beans.zip?key=secret": zipped(folders("rust", "healthy"))}) as (port, _):
        address = f"http://127.0.0.1:{port}/beans.zip?key=secret"
        assert "not a public address" in run("add", address).stderr
        monkeypatch.setenv("LEAFCLINIC_PRIVATE_DATASET_URLS", "true")
        assert "bean-rust (new, from 'rust')" in run("add", address).stdout
    assert "secret" not in (settings.home / "datasets" / "beans" / "dataset.json").read_text()


def test_export(run, clinic, tmp_path):
    path = tmp_path / "out.zip"
    assert "no corrections yet" in run("export", path).stderr
    decide(clinic, LOCAL_USER, visit_of(clinic, LOCAL_USER, "unsure").id, Outcome.LABEL, LATE)
    assert run("export", path).exit_code == 0
    assert zipfile.ZipFile(path).namelist() == ["images/00001.jpg", "_annotations.coco.json"]
    assert "exists already" in run("export", path).stderr
    assert f"1  {LATE}\n" in run("add", path).stdout
