from datetime import UTC, datetime, timedelta

import numpy as np

from clinic.accounts.roles import LOCAL_USER
from reports.alerts.alert import Rank
from reports.desk import ReportDesk
from reports.shares import Share
from tests.reports.bulk import ADVICE, END, UNSURE, add, view
from tests.reports.ledger import EARLY, HEALTHY, LATE, RUST

BASELINE, RECENT = range(2, 12), (0, 1)
MINER = {"status": "other_problem", "source": "review", "model_status": "uncertain"}


def alerts(record, **typed):
    return view(record, "attention", **typed)[0].alerts


def titles(record, **typed):
    return [(alert.rank, alert.title) for alert in alerts(record, **typed)]


def behind(record, alert):
    return ReportDesk(record, ADVICE).evidence(LOCAL_USER, alert.evidence, 500, 0)


def quiet(record, district="Kumasi", label=EARLY):
    add(record, 4, label, range(12), district)
    add(record, 36, HEALTHY, range(12), district)


def test_a_rise_is_found_in_its_district_and_leads_to_its_visits(record):
    for district in ("Kumasi", "Ejisu"):
        quiet(record, district)
    add(record, 10, EARLY, RECENT, "kumasi ")
    add(record, 6, EARLY, RECENT, source="review")
    [alert] = alerts(record)
    assert (alert.rank, alert.title) == (Rank.RISE, "Tomato: early blight in Kumasi")
    assert (alert.rise.recent, alert.rise.baseline) == (Share(40, 112), Share(32, 320))
    assert "12 confirmed, 28 model-only" in alert.detail
    found = behind(record, alert)
    assert found.total == 40
    assert {(visit.details.district, visit.verdict.label) for visit in found.visits} == {("Kumasi", EARLY)}
    assert alerts(record, district="Ejisu") == alerts(record, disease=RUST) == []
    assert alerts(record, end=str(END - timedelta(weeks=2))) == []


def test_twice_the_visits_is_no_rise(record):
    quiet(record)
    add(record, 4, EARLY, RECENT)
    add(record, 36, HEALTHY, RECENT)
    panel = view(record, "attention")[0]
    assert panel.alerts == []
    assert "none is rising" in panel.note


def test_a_corrected_outbreak_is_no_outbreak(record):
    quiet(record)
    add(record, 20, HEALTHY, RECENT, source="decision", model_label=EARLY)
    assert alerts(record) == []


def test_a_rise_spread_over_small_districts_shows_across_the_service(record):
    for district in "ABCDEFGH":
        add(record, 2, HEALTHY, range(12), district)
        add(record, 1, EARLY, (0, 1, 9), district)
    assert titles(record) == [(Rank.RISE, "Tomato: early blight across the service")]


def test_a_new_disease_shows_as_unresolved_visits_and_as_one_other_problem(record):
    quiet(record)
    add(record, 10, None, RECENT, **UNSURE | {"needs_review": False})
    add(record, 4, None, RECENT, problem="Leaf miner", **MINER)
    add(record, 4, None, RECENT, problem="leaf Miner", **MINER)
    found = {alert.title: behind(record, alert).total for alert in alerts(record)}
    assert found == {"Unresolved by the model in Kumasi": 36, "Other problem “leaf miner” in Kumasi": 16}


def test_visits_that_only_wait_their_turn_for_review_are_no_rise(record):
    quiet(record)
    add(record, 15, HEALTHY, BASELINE, source="review", model_status="uncertain")
    add(record, 15, None, RECENT, **UNSURE)
    assert titles(record) == [(Rank.BACKLOG, "30 visits waiting for review")]


def test_a_rise_says_what_else_changed(record):
    quiet(record)
    add(record, 1, RUST, BASELINE)
    add(record, 60, RUST, RECENT, model="m2")
    [alert] = alerts(record)
    model, crop = alert.cautions
    assert "The model changed on 3 Jan 2021" in model
    assert "Visits to maize (corn) rose as a whole" in crop


def test_an_urgent_disease_is_one_alert_that_keeps_its_standings_apart(record):
    add(record, 1, LATE, source="review")
    add(record, 2, LATE, district="Ejisu")
    add(record, 3, None, district=None, model_label=LATE, **UNSURE)
    add(record, 9, LATE, weeks_ago=[2])
    urgent = alerts(record)[0]
    assert urgent.detail == (
        "1 confirmed, 2 model-only, 3 unresolved with it as the best guess: "
        "No district given (3), Ejisu (2) and Kumasi (1)."
    )
    assert behind(record, urgent).total == 6
    assert behind(record, alerts(record, confirmed_only=True)[0]).total == 1


def test_a_first_sighting_needs_a_history_without_it(record):
    quiet(record)
    quiet(record, "Ejisu", RUST)
    add(record, 1, RUST)
    add(record, 1, RUST, district="Newtown")
    [alert] = alerts(record)
    assert (alert.rank, alert.title) == (Rank.FIRST_SIGHTING, "Maize (corn): common rust new in Kumasi")
    assert "None in the earlier 400 resolved visits there" in alert.detail
    assert "No person has confirmed it" in alert.cautions[0]
    assert behind(record, alert).total == 1


def test_the_backlog_includes_old_visits_and_lists_requests_first(record):
    add(record, 2, None, [60], created_at=datetime.now(UTC) - timedelta(10), **UNSURE)
    add(record, 1, HEALTHY, review_requested=True, needs_review=True)
    [alert] = alerts(record)
    assert (
        alert.detail
        == "1 at an officer's request. The oldest was recorded 10.0 days ago, and 2 over 3 days ago."
    )
    assert [visit.id for visit in behind(record, alert).visits] == [3, 1, 2]


def test_silence_is_not_reported_as_good_news(record):
    add(record, 5, EARLY)
    add(record, 40, EARLY, BASELINE, "Ejisu")
    panel = view(record, "attention", district="Kumasi")[0]
    assert panel.note == "There are too few visits to test for a rise."
    silent, untested = view(record, "attention")[0].warnings
    assert "No visits from Ejisu" in silent
    assert "Kumasi" in untested


def test_in_a_big_service_the_real_outbreak_leads_and_chance_comes_last(record):
    random = np.random.default_rng(0)
    cases = random.binomial(40, random.beta(4.9, 44.1, (400, 12)))
    cases[7, :2] = 22
    district, week = np.indices(cases.shape).reshape(2, -1)
    with record.database.write() as transaction:
        transaction.cursor.register("weeks", {"district": district, "week": week, "cases": cases.ravel()})
        transaction.execute(
            """INSERT INTO visits (officer, status, district, seen_on, label)
               SELECT 'ama', 'diagnosed', 'D' || district, ? - 7 * week::INT, if(range < cases, ?, ?)
               FROM weeks, range(40)""",
            [END, EARLY, HEALTHY],
        )
    first, *others = titles(record)
    assert first == (Rank.RISE, "Tomato: early blight in D7")
    assert {rank for rank, _ in others} == {Rank.POSSIBLE_RISE}
