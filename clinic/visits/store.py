"""Visits to and from their rows. Callers check permissions."""

from datetime import datetime

from clinic.record.database import Row, Transaction
from clinic.visits.details import VisitDetails
from clinic.visits.districts import register_district
from clinic.visits.findings import Decision, Review, ReviewRequest
from clinic.visits.plant_maps import encode_plant_map
from clinic.visits.verdict import Verdict, model_verdict, visit_verdict
from clinic.visits.visit import Visit, VisitPhoto, VisitSummary
from engine.diagnosis import Diagnosis


def summary_from_row(row: Row) -> VisitSummary:
    details = VisitDetails(**{name: row[name] for name in VisitDetails.model_fields})
    verdict = Verdict.model_validate(row | {"crop": row["verdict_crop"]})
    return VisitSummary.model_validate(row | {"details": details, "verdict": verdict})


def details_row(transaction: Transaction, details: VisitDetails) -> Row:
    return details.model_dump() | {
        "district": details.district and register_district(transaction, details.district)
    }


def load_visit(transaction: Transaction, visit_id: int) -> Visit:
    def rows_of(table: str) -> list[Row]:
        return transaction.rows(f"SELECT * FROM {table} WHERE visit_id = ? ORDER BY 1", [visit_id])

    [row] = transaction.rows("SELECT * FROM visits WHERE id = ?", [visit_id])
    latest = {prediction["photo_id"]: prediction for prediction in rows_of("predictions")}
    reviews = rows_of("reviews")
    return Visit(
        **dict(summary_from_row(row)),
        photos=[_visit_photo(photo, latest[photo["id"]], reviews) for photo in rows_of("photos")],
        decisions=[Decision(**decision) for decision in rows_of("decisions")],
        review_requests=[ReviewRequest(**request) for request in rows_of("review_requests")],
        previous_verdict=next((notice["previous_verdict"] for notice in rows_of("notices")), None),
    )


def add_visit(transaction: Transaction, officer: str, fingerprint: str, details: VisitDetails) -> Visit:
    """A visit without photos. Add them and call `store_verdict` in the same transaction."""
    given = details_row(transaction, details) | {"officer": officer, "fingerprint": fingerprint}
    summary = summary_from_row(transaction.insert_row("visits", given))
    return Visit(**dict(summary), photos=[], decisions=[], review_requests=[], previous_verdict=None)


def add_photo(
    transaction: Transaction, visit_id: int, sha256: str, taken_at: datetime | None, diagnosis: Diagnosis
) -> VisitPhoto:
    given = {"visit_id": visit_id, "sha256": sha256, "name": diagnosis.photo, "taken_at": taken_at}
    photo = transaction.insert_row("photos", given)
    return _visit_photo(photo, add_prediction(transaction, visit_id, photo["id"], diagnosis), [])


def add_prediction(transaction: Transaction, visit_id: int, photo_id: int, diagnosis: Diagnosis) -> Row:
    map_crops, map_png = encode_plant_map(diagnosis.plant_map) if diagnosis.plant_map else (None, None)
    return transaction.insert_row(
        "predictions",
        diagnosis.model_dump(mode="json", include={"model", "status", "label", "confidence"})
        | {"visit_id": visit_id, "photo_id": photo_id, "diagnosis": diagnosis.model_dump(mode="json")}
        | {"map_crops": map_crops, "map_png": map_png},
    )


def refresh_verdict(transaction: Transaction, visit_id: int, review_requested: bool | None = None) -> Visit:
    """Work the verdict out again and store it. Call it in the transaction that changed the visit."""
    visit = load_visit(transaction, visit_id)
    if review_requested is not None:
        visit.review_requested = review_requested
    return store_verdict(transaction, visit)


def store_verdict(transaction: Transaction, visit: Visit) -> Visit:
    """As `refresh_verdict`, for a caller that holds the visit as it now is."""
    visit.verdict = visit_verdict(visit.photos, visit.decisions, visit.details.crop)
    visit.needs_review = visit.review_requested or visit.verdict.needs_review
    predicted = model_verdict(photo.diagnosis for photo in visit.photos)
    transaction.update(
        "visits",
        visit.id,
        visit.verdict.model_dump(mode="json", exclude={"crop"})
        | {
            "verdict_crop": visit.verdict.crop,
            "review_requested": visit.review_requested,
            "needs_review": visit.needs_review,
            "model": visit.photos[-1].diagnosis.model,
            "model_status": predicted.status.value,
            "model_label": predicted.best_guess,
        },
    )
    return visit


def remove_visit(transaction: Transaction, visit_id: int) -> None:
    """Delete the visit's row, and its rows in every table with a `visit_id` column."""
    tables = transaction.column(
        """SELECT table_name FROM duckdb_columns() JOIN duckdb_tables() USING (table_name, table_oid)
           WHERE column_name = 'visit_id'"""
    )
    for table in tables:
        transaction.execute(f"DELETE FROM {table} WHERE visit_id = ?", [visit_id])
    transaction.execute("DELETE FROM visits WHERE id = ?", [visit_id])


def _visit_photo(photo: Row, prediction: Row, reviews: list[Row]) -> VisitPhoto:
    return VisitPhoto(
        **photo,
        diagnosis=prediction["diagnosis"],
        map_crops=prediction["map_crops"],
        reviews=[Review(**review) for review in reviews if review["photo_id"] == photo["id"]],
    )
