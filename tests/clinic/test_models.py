"""The home's models, the engine that follows them, and the retraining job's lock."""

import io
import json

import pytest
from typer.testing import CliRunner

from clinic.accounts.roles import LOCAL_USER, Role, User
from clinic.errors import BusyError, ForbiddenError
from clinic.models import catalogue as catalogue_module
from clinic.models import store
from clinic.models.active import ActiveEngine
from clinic.models.catalogue import Catalogue, parse_threshold
from clinic.models.job import Job
from clinic.models.retraining import retrain_active
from engine.diagnosis import Reason, Status
from engine.errors import InputError
from engine.weights.model import load_model
from leafclinic.cli import app
from tests.new_photos import BEAN, answers, write_photos

BLIGHT, HEALTHY = "tomato-late_blight", "tomato-healthy"


@pytest.fixture
def catalogue(settings, tiny_run, monkeypatch):
    """The tiny model stands in for the shipped one."""
    monkeypatch.setattr(store, "SHIPPED", tiny_run / "run" / "model.safetensors")
    return Catalogue(settings, LOCAL_USER)


@pytest.fixture
def run(settings, catalogue, monkeypatch):
    monkeypatch.setenv("LEAFCLINIC_HOME", str(settings.home))
    return lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)))


def retrain(catalogue, datasets=(), corrections=(), report=lambda *_: None, **options):
    return retrain_active(catalogue, datasets, corrections, report, device="cpu", **options)


def refusal(result):
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1), result.output
    return result.stderr


def test_reading_and_diagnosing_create_no_home(run, settings, tmp_path):
    photo = write_photos(tmp_path, BLIGHT, 1)[0].path
    assert json.loads(run("diagnose", photo, "--json").stdout)["label"] == BLIGHT
    listed = run("models", "list").stdout
    assert listed.startswith("shipped  (active)")
    assert "The original field photos (16)" in listed
    assert not settings.home.exists()


def test_a_running_engine_follows_the_commands(run, catalogue, tmp_path):
    engine, beans = ActiveEngine(catalogue.store), write_photos(tmp_path / "set", BEAN, 20)
    first = engine.version
    result = retrain(catalogue, beans)
    assert (result.activated, engine.version, BEAN in engine.labels) == (True, result.version, True)
    assert json.loads(run("diagnose", beans[0].path, "--json").stdout)["model"] == result.version
    assert "0% -> 100%" in run("models", "list").stdout
    assert "is active" in refusal(run("models", "remove", result.version))

    run("models", "export", result.version, tmp_path)
    assert run("models", "rollback").stdout == "Model shipped is active again.\n"
    assert (engine.version, BEAN in engine.labels) == (first, False)
    assert "no earlier model" in refusal(run("models", "rollback"))

    run("models", "remove", result.version)
    assert "there is no model" in refusal(run("models", "activate", result.version))
    exported = tmp_path / f"leafclinic-{result.version}.safetensors"
    assert "exists already" in refusal(run("models", "export", "shipped", exported))
    assert result.version in run("models", "import", exported).stdout
    assert engine.version == first
    run("models", "activate", result.version)
    assert engine.version == result.version


def test_the_threshold_applies_at_once_and_can_be_given_back(run, catalogue, tmp_path):
    engine = ActiveEngine(catalogue.store)
    sure = [result for result in answers(engine, tmp_path, HEALTHY) if result.status == Status.DIAGNOSED]
    least = min(result.confidence for result in sure)
    assert least < 0.997
    assert run("models", "threshold", "99%").stdout == "The review threshold is 99%.\n"
    stricter = next(result for result in answers(engine, tmp_path, HEALTHY) if result.confidence == least)
    assert (stricter.status, stricter.reason) == (Status.UNCERTAIN, Reason.LOW_CONFIDENCE)
    assert "from 50% to 99%" in refusal(run("models", "threshold", "20"))
    assert "as a percentage" in refusal(run("models", "threshold", "high"))
    run("models", "threshold", "auto")
    assert sum(result.status == Status.DIAGNOSED for result in answers(engine, tmp_path, HEALTHY)) == len(
        sure
    )


@pytest.mark.parametrize(
    ("typed", "threshold"),
    [("90", 0.9), (" 85 %", 0.85), ("0,9", 0.9), ("0.9%", 0.01), ("Auto", None), ("%", None)],
)
def test_thresholds_as_people_type_them(typed, threshold):
    assert parse_threshold(typed) == threshold


def test_a_worse_model_is_listed_but_not_activated(catalogue, tmp_path):
    result = retrain(catalogue, write_photos(tmp_path / "set", BLIGHT, 40, label="tomato-canker"))
    assert "is worse than the one it was made from, and was not activated" in result.summary
    assert [(each.name, each.active) for each in catalogue.listings()] == [
        ("shipped", True),
        (result.version, False),
    ]


def test_deleted_corrections_are_unlearnt_but_removed_datasets_only_when_asked(catalogue, tmp_path):
    def learnt(result):
        catalogue.activate(result.version)
        return load_model(catalogue.store.active_path).card.own_photos

    old, wrong, new = (write_photos(tmp_path / name, BLIGHT, n) for name, n in (("a", 2), ("b", 2), ("c", 1)))
    assert learnt(retrain(catalogue, old, wrong)) == 4
    assert learnt(retrain(catalogue, new)) == 3
    assert learnt(retrain(catalogue, new, afresh=True)) == 1
    assert learnt(retrain(catalogue, afresh=True)) == 0


def test_an_admin_s_choice_during_a_retraining_stands(catalogue, tmp_path):
    chosen = retrain(catalogue, write_photos(tmp_path, BLIGHT, 1)).version

    def report(stage, *_):
        if stage == "Saving":
            catalogue.activate(chosen)

    result = retrain(catalogue, write_photos(tmp_path / "set", BEAN, 20), report=report)
    assert (result.comparison.outcome, result.activated) == ("better", False)
    assert catalogue.store.state().active == chosen


def test_a_damaged_model_never_takes_over(run, catalogue, tmp_path, caplog):
    engine = ActiveEngine(catalogue.store)
    first, version = engine.version, retrain(catalogue, write_photos(tmp_path, BLIGHT, 1)).version
    catalogue.activate(version)
    catalogue.store.path(version).write_bytes(b"rot")
    assert engine.version == first
    assert f"Still using model {first}" in caplog.text
    catalogue.set_threshold(0.99)
    assert engine.current().model.metadata.calibration.min_confidence == 0.99
    with pytest.raises(InputError, match="models activate shipped"):
        ActiveEngine(catalogue.store)
    assert "its file is damaged" in run("models", "list").stdout
    run("models", "activate", "shipped")
    assert "damaged" in refusal(run("models", "rollback"))
    assert catalogue.store.state().active == "shipped"


def test_a_file_that_is_no_model_leaves_nothing_behind(catalogue, monkeypatch):
    with pytest.raises(InputError, match=r"^best\.pt is damaged, or not a weights file"):
        catalogue.add(io.BytesIO(b"\x80\x04a pickle"), "best.pt")
    monkeypatch.setattr(catalogue_module, "MAX_FILE_BYTES", 10**6)
    with pytest.raises(InputError, match="larger than 1 MB"):
        catalogue.add(io.BytesIO(bytes(3 * 10**6)), "big")
    with pytest.raises(InputError, match="no model"):
        catalogue.store.path("../record")
    assert list(catalogue.store.folder.iterdir()) == []


def test_one_retraining_at_a_time_and_it_can_be_stopped(settings):
    job, onlooker = Job(settings, LOCAL_USER), Job(settings, LOCAL_USER)
    assert onlooker.status() is None
    with pytest.raises(InputError, match="stopped"), job.running():
        job.report("Reading", 3, 8)
        assert onlooker.status().model_dump(include={"running", "stage", "done"}) == {
            "running": True,
            "stage": "Reading",
            "done": 3,
        }
        with pytest.raises(BusyError):
            onlooker.start()
        with pytest.raises(BusyError), onlooker.running():
            pass
        onlooker.stop()
        job.report("Learning", 0, 1)
    assert (onlooker.status().running, onlooker.status().failed) == (False, True)
    with onlooker.running():
        onlooker.report("Reading", 0, 8)


def test_a_crash_is_reported_without_its_message(settings, caplog):
    job, position = Job(settings, LOCAL_USER), str(6.71234)
    with pytest.raises(InputError, match=r"failed \(ValueError\)"), job.running():
        raise ValueError(position)
    assert job.status().failed
    assert "ValueError" in caplog.text
    assert position not in caplog.text + job.status().message


@pytest.mark.parametrize("kind", [Catalogue, Job])
def test_only_admins_manage_models(settings, kind):
    with pytest.raises(ForbiddenError):
        kind(settings, User("esi", Role.AGRONOMIST))
