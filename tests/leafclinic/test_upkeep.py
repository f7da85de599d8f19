"""`leafclinic backup`, `restore` and `doctor`."""

import re
import shutil
import signal
import socket

import httpx
import pytest
from typer.testing import CliRunner

from clinic.accounts.roles import LOCAL_USER
from clinic.record.home import Record
from clinic.service import Clinic
from clinic.upkeep import checks
from engine.errors import InputError
from leafclinic.cli import app
from reports.simulation.installation import simulate_installation
from tests.clinic.fixtures import clinic, record, settings
from tests.clinic.scripted import ScriptedEngine, photo, visit_of
from tests.webapp.serving import serving

__all__ = ["clinic", "record", "settings"]


@pytest.fixture
def run(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)
    yield lambda *arguments, home=settings.home: CliRunner().invoke(
        app, list(map(str, arguments)), env={"LEAFCLINIC_HOME": str(home)}
    )
    signal.signal(signal.SIGTERM, handler)


def test_a_backup_restored_into_an_empty_folder_gives_the_same_reports(run, tmp_path):
    old, new = tmp_path / "home", tmp_path / "new"
    settings = simulate_installation(old, visits=1500)
    (old / "settings.toml").write_text('service_name = "Ashanti"\ntime_zone = "Asia/Tokyo"')
    with Record(settings) as record, serving(Clinic(record, ScriptedEngine())) as address:
        sent = httpx.post(f"{address}/api/v1/visits", files={"photo": photo()}, timeout=60, trust_env=False)
        assert sent.status_code == 201
        assert "Visits: 1,501." in run("backup", "clinic.tar.gz").stdout
        assert httpx.get(f"{address}/api/v1/visits/1501", timeout=60, trust_env=False).status_code == 200
    new.mkdir()
    assert f"into {new}. Visits: 1,501." in run("restore", "clinic.tar.gz", home=new).stdout

    def reports(home):
        assert run("report", "--out", "all.html", home=home).exit_code == 0
        assert run("report", "--out", "all.csv", "--personal", home=home).exit_code == 0
        page, sheet = ((tmp_path / name).read_text(encoding="utf-8") for name in ("all.html", "all.csv"))
        # Plotly gives each chart a random id.
        return re.sub(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "id", page), sheet

    before, after = reports(old), reports(new)
    assert "Ashanti" in before[0]
    assert before[1].count("Made-up farm") > 300
    assert [first == second for first, second in zip(before, after, strict=True)] == [True, True]


def test_a_backup_of_the_wrong_home_is_refused(run, settings, tmp_path):
    result = run("backup", tmp_path)
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert f"no record can be found in {settings.home}" in result.stderr


def test_a_backup_that_lacks_a_photo_is_kept_but_fails(run, clinic, tmp_path):
    clinic.record.photos.remove(visit_of(clinic, LOCAL_USER).photos[0].sha256)
    result = run("backup", tmp_path)
    assert (result.exit_code, len(list(tmp_path.glob("leafclinic-*.tar.gz")))) == (1, 1)
    assert "from this backup: 1." in result.stderr


def findings(result):
    """The doctor's lines by their check, and the checks that found a fault."""
    lines = {line[7:19].strip(): line for line in result.stdout.splitlines()}
    return lines, [name for name, line in lines.items() if line.startswith("FAULT")]


def test_the_doctor_passes_a_sound_clinic(run, clinic, monkeypatch):
    monkeypatch.setattr(checks, "MIN_FREE_BYTES", 0)
    visit_of(clinic, LOCAL_USER)
    result = run("doctor", "--thorough")
    lines, faults = findings(result)
    assert (result.exit_code, faults) == (0, [])
    assert "is whole and runs" in lines["Weights"]
    assert "Visits: 1." in lines["Record"]
    assert "not connected" in lines["Label Studio"]


def test_the_doctor_names_every_fault_in_one_run(run, clinic, settings, monkeypatch):
    visit_of(clinic, LOCAL_USER)
    clinic.record.photos.remove(visit_of(clinic, LOCAL_USER).photos[0].sha256)
    for name, content in {
        "models/0123456789ab.safetensors": "cut short",
        "models/state.json": '{"history": ["0123456789ab"]}',
        "advice/tomato-healthy.toml": "no = toml",
        "datasets/beans/dataset.json": "{",
    }.items():
        (settings.home / name).parent.mkdir(parents=True, exist_ok=True)
        (settings.home / name).write_text(content)
    monkeypatch.setattr(checks, "MIN_FREE_BYTES", shutil.disk_usage(settings.home).total)
    with socket.socket() as stopped:
        stopped.bind(("127.0.0.1", 0))
        monkeypatch.setenv("LEAFCLINIC_LABEL_STUDIO_URL", f"http://127.0.0.1:{stopped.getsockname()[1]}")
        monkeypatch.setenv("LEAFCLINIC_LABEL_STUDIO_TOKEN", "a-secret-token")
        result = run("doctor", "--device", "tpu")
    lines, faults = findings(result)
    assert (result.exit_code, sorted(lines.keys() - faults)) == (1, ["Record"])
    assert "0123456789ab.safetensors is damaged" in lines["Weights"]
    assert "missing or damaged photo: 2;" in lines["Photos"]
    assert "a-secret-token" not in result.output
    assert "Error(" not in result.output


def test_the_doctor_makes_no_record_where_there_is_none(run, settings, monkeypatch):
    monkeypatch.setattr(checks, "check_weights", lambda *_: "Not loaded, to save time.")
    result = run("doctor")
    assert (result.exit_code, findings(result)[1], settings.home.exists()) == (1, ["Record"], False)


def test_a_thorough_check_finds_a_damaged_record(clinic, record):
    visit_of(clinic, LOCAL_USER, notes="Wilting by the river")
    record.database.close()
    record.database.path.write_bytes(record.database.path.read_bytes().replace(b"Wilting", b"Welting"))
    with pytest.raises(InputError, match="checksum"):
        checks.check_record(record, read_all=True)
