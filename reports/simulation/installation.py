"""A whole made-up installation: settings, boundaries, visits, predictions and reviews."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from clinic.record.home import Record
from clinic.settings import Settings
from clinic.visits.districts import register_district
from engine.errors import InputError
from reports.boundaries import BOUNDARIES_FILE
from reports.desk import SIMULATED_MARK
from reports.simulation.leaves import LEAF_BOX, SIDE, store_leaf
from reports.simulation.region import NAMES, make_region
from reports.simulation.seasons import LABELS, MODELS, OTHER_PROBLEM, SEASON_WEEKS, draw_visits

_STORY = f"""CREATE TEMP TABLE story AS
    SELECT * EXCLUDE (district, truth, guess, model),
           $districts[district + 1] AS district, $labels[truth + 1] AS actual, $labels[guess + 1] AS said,
           $models[model + 1] AS model, $photos[truth + 1] AS sha256, $today - days_ago::INT AS seen_on,
           3 * id AS photo_id, $now_s - 86400 * days_ago AS recorded_s,
           sent AND wait <= 86400 * days_ago AS reviewed,
           CASE WHEN unusable THEN 'unusable' WHEN truth = {OTHER_PROBLEM} THEN 'other_problem'
                ELSE 'label' END AS outcome,
           if(outcome = 'label', actual, NULL) AS found,
           if(outcome = 'other_problem', split_part(actual, '-', 2), NULL) AS problem,
           if(sure, 'diagnosed', 'uncertain') AS model_status, if(sure, NULL, 'low_confidence') AS doubt
    FROM drawn"""
_CANDIDATES = "json_array(json_object('label', said, 'probability', confidence))"

# In bulk, since a million visits cannot go in one by one. A test holds these verdicts to the clinic's rule.
_INSERTS = [
    f"""INSERT INTO visits BY NAME
        SELECT id, 'Officer ' || district AS officer, to_timestamp(recorded_s) AS created_at,
               seen_on, district,
               split_part(actual, '-', 1) AS crop, crop AS verdict_crop,
               'Made-up farm ' || (farm + 1) AS farm,
               if(located, round(latitude, 5), NULL) AS latitude,
               if(located, round(longitude, 5), NULL) AS longitude,
               if(counted, examined, NULL) AS plants_examined,
               if(counted, if(actual LIKE '%-healthy', 0, affected), NULL) AS plants_affected,
               CASE WHEN NOT reviewed THEN model_status WHEN outcome = 'label' THEN 'diagnosed'
                    WHEN unusable THEN 'uncertain' ELSE outcome END AS status,
               if(reviewed, 'review', 'model') AS source, if(reviewed, found, if(sure, said, NULL)) AS label,
               if(reviewed, problem, NULL) AS problem, if(reviewed, NULL, confidence) AS confidence,
               if(reviewed, if(unusable, 'unusable', NULL), doubt) AS reason,
               if(reviewed, '[]', {_CANDIDATES}) AS candidates, NOT (reviewed OR sure) AS needs_review,
               model, model_status, said AS model_label
        FROM story""",
    """INSERT INTO photos BY NAME
       SELECT photo_id AS id, story.id AS visit_id, sha256, 'simulated.jpg' AS name FROM story""",
    f"""INSERT INTO predictions BY NAME
        SELECT photo_id + 1 AS id, story.id AS visit_id, photo_id, to_timestamp(recorded_s) AS created_at,
               model, model_status AS status, said AS label, confidence,
               json_object('photo', 'simulated.jpg', 'width', {SIDE}, 'height', {SIDE}, 'model', model,
                           'status', model_status, 'label', said, 'confidence', confidence, 'reason', doubt,
                           'candidates', {_CANDIDATES},
                           'boxes', json_array(json_object('xyxy', {list(LEAF_BOX)}, 'label', said,
                                                           'score', confidence))) AS diagnosis
        FROM story""",
    """INSERT INTO review_tasks BY NAME
       SELECT photo_id, id AS visit_id, audit, to_timestamp(recorded_s) AS sent_at FROM story WHERE sent""",
    """INSERT INTO reviews BY NAME
       SELECT photo_id + 2 AS id, story.id AS visit_id, photo_id,
              to_timestamp(recorded_s + wait) AS created_at,
              'Simulated annotator' AS author, outcome, found AS label, problem
       FROM story WHERE reviewed""",
]


def simulate_installation(
    home: Path, visits: int = 30_000, districts: int = len(NAMES), seed: int = 1
) -> Settings:
    """Fill an empty folder with last season, and this one up to today."""
    if home.exists() and any(home.iterdir()):
        raise InputError(f"{home} is not empty, and simulated visits must never mix with real ones")
    random = np.random.default_rng(seed)
    region = make_region(districts, random)
    today = Settings(home=home).today()
    season = today - timedelta(weeks=SEASON_WEEKS)
    settings = Settings(
        home=home,
        service_name="Demo (simulated data)",
        districts=tuple(region.names),
        season_start=f"{season:%m-%d}".replace("02-29", "03-01"),
        label_studio_url=None,  # The environment may name the service's real one.
    )
    with Record(settings) as record:
        (home / SIMULATED_MARK).write_text("Everything in this folder is made up.\n")
        (home / BOUNDARIES_FILE).write_text(region.geojson())
        drawn = draw_visits(region, visits, random)
        with record.database.write() as transaction:
            for name in region.names:
                register_district(transaction, name)
            transaction.cursor.register("drawn", drawn)
            transaction.execute(
                _STORY,
                {"districts": region.names, "labels": LABELS, "models": list(MODELS), "today": today}
                | {"photos": [store_leaf(record.photos, label, random) for label in LABELS]}
                | {"now_s": int(datetime.now(UTC).timestamp())},
            )
            for insert in _INSERTS:
                transaction.execute(insert)
            # Visits that a visitor adds must get ids of their own.
            transaction.value("SELECT max(nextval('visit_ids')) FROM range(?)", [visits])
            transaction.value("SELECT max(nextval('row_ids')) FROM range(?)", [3 * visits + 2])
    return settings
