"""The demo's data, and what the views make of it."""

import pytest

from annotation.studio.connection import load_connection
from clinic.accounts.roles import LOCAL_USER
from clinic.record.home import Record
from clinic.service import Clinic
from clinic.visits import store
from engine.errors import InputError
from engine.labels import display_name
from reports.alerts.alert import Rank
from reports.charts.style import colour_of
from reports.choices import is_disease
from reports.simulation.installation import simulate_installation
from tests.clinic.scripted import ScriptedEngine, visit_of
from tests.reports import ledger
from tests.reports.bulk import ADVICE, view


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Record(simulate_installation(tmp_path_factory.mktemp("demo"))) as record:
        yield record


def test_it_refuses_a_folder_that_is_in_use(record):
    with pytest.raises(InputError, match="not empty"):
        simulate_installation(record.settings.home)


def test_it_is_not_connected_to_the_services_label_studio(tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFCLINIC_LABEL_STUDIO_URL", "http://127.0.0.1:8080")
    monkeypatch.setenv("LEAFCLINIC_LABEL_STUDIO_TOKEN", "secret")
    assert load_connection(simulate_installation(tmp_path, visits=100)) is None


def test_its_verdicts_follow_the_clinics_rule(demo):
    with demo.database.write() as transaction:
        kinds = transaction.column(
            "SELECT max(id) FROM visits GROUP BY status, source, model_status, label = model_label"
        )
        assert len(kinds) >= 8
        for visit_id in kinds:
            before = transaction.rows("FROM visits WHERE id = ?", [visit_id])
            store.refresh_verdict(transaction, visit_id)
            assert transaction.rows("FROM visits WHERE id = ?", [visit_id]) == before


def test_its_outbreaks_lead_the_alerts(demo):
    alerts = view(demo, "attention", end=None)[0].alerts
    assert (alerts[0].rank, alerts[0].title) == (Rank.URGENT_RISE, "Tomato: late blight in Riverbend")
    assert {"Maize (corn): fall armyworm in Lakeside", "Other problem “leaf miner” in Highfields"} < {
        alert.title for alert in alerts
    }


def test_each_disease_has_one_colour_of_its_own_in_every_chart(demo):
    labels = [advice.label for advice in ADVICE.all() if is_disease(advice.label)]
    assert len(set(map(colour_of, labels))) == len(labels)
    panels = [panel for name in ("attention", "trends", "model") for panel in view(demo, name, end=None)]
    dots = [
        dot for panel in panels if panel.figure for dot in panel.figure.select_traces({"type": "scatter"})
    ]
    named = [
        (label, dot.marker.color)
        for dot in dots
        for label in labels
        if f"{dot.name} {dot.hovertext}".count(display_name(label))
    ]
    assert len(named) > 20
    assert all(colour == colour_of(label) for label, colour in named)


def test_a_prediction_made_after_the_audit_does_not_improve_it(demo):
    before = view(demo, "model", end=None)[0].table
    with demo.database.write() as transaction:
        [review] = transaction.rows(
            """SELECT reviews.*
               FROM reviews JOIN review_tasks USING (photo_id) JOIN predictions USING (photo_id)
               WHERE audit AND reviews.label <> predictions.label ORDER BY photo_id DESC LIMIT 1"""
        )
        store.add_prediction(
            transaction,
            review["visit_id"],
            review["photo_id"],
            ledger.prediction(review["label"], True, "demo-2"),
        )
    assert view(demo, "model", end=None)[0].table == before


def test_a_visitor_can_add_a_visit(demo):
    assert visit_of(Clinic(demo, ScriptedEngine()), LOCAL_USER, "healthy").id == 30_001
