"""Series that have risen above their own baseline, as alerts."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy  # loads scipy.stats on first use, not at the server's start

from clinic.record.database import Transaction
from engine.labels import crop_name, crop_of, display_name
from reports import wording
from reports.alerts.alert import Alert, Rank, Rise
from reports.alerts.control_chart import BASELINE_WEEKS, LEAST_CASES, WEEKS, Counts, find_signals, split
from reports.alerts.weekly import Series, read_series
from reports.filters import Filters
from reports.queries.evidence import Evidence, Topic
from reports.queries.trends import ModelChange, read_model_changes
from reports.shares import Share

FALSE_DISCOVERY_RATE = 0.1
# If its share within its crop grew by less than this factor, a disease rose mostly with the crop.
_CROP_EXPLAINS = 1.25


@dataclass(frozen=True)
class Rises:
    alerts: list[Alert]
    series_tested: int
    districts_tested: set[str]


def find_rises(transaction: Transaction, filters: Filters, urgent: Collection[str]) -> Rises:
    series = read_series(transaction, filters)
    if not series:
        return Rises([], 0, set())
    signals = find_signals(np.array([one.cases for one in series]), np.array([one.visits for one in series]))
    # Over all that is watched, whichever disease is shown: picking one must not make it look surer.
    discovery_rate = np.ones(len(series))
    discovery_rate[signals.tested] = scipy.stats.false_discovery_control(signals.p_value[signals.tested])
    changes = read_model_changes(transaction, filters.last_weeks(WEEKS))

    alerts = []
    for index in np.flatnonzero(signals.alarm):
        one, window = series[index], int(signals.window[index])
        if filters.disease not in (None, one.subject) or _was_explained(one, window):
            continue
        rank = Rank.URGENT_RISE if one.subject in urgent else Rank.RISE
        if discovery_rate[index] > FALSE_DISCOVERY_RATE:
            rank = Rank.POSSIBLE_RISE
        alerts.append(_describe(one, window, rank, float(signals.p_value[index]), filters, changes))

    tested = [one for one, was_tested in zip(series, signals.tested, strict=True) if was_tested]
    districts = {one.district for one in tested if one.district is not None and one.topic is Topic.DISEASE}
    return Rises(
        [alert for alert in alerts if not _repeats_a_district(alert, alerts)], len(tested), districts
    )


def _was_explained(series: Series, window: int) -> bool:
    """People have since named nearly all that the model could not."""
    return series.topic is Topic.UNDIAGNOSED and (series.cases - series.settled)[:window].sum() < LEAST_CASES


def _repeats_a_district(alert: Alert, alerts: list[Alert]) -> bool:
    return (
        alert.rise is not None
        and alert.rise.district is None
        and any(
            other is not alert
            and (other.evidence.topic, other.evidence.subject)
            == (alert.evidence.topic, alert.evidence.subject)
            and other.order <= alert.order
            for other in alerts
        )
    )


def _describe(
    series: Series, window: int, rank: Rank, p_value: float, filters: Filters, changes: list[ModelChange]
) -> Alert:
    recent, baseline = _shares(series.cases, series.visits, window)
    settled = int(series.settled[:window].sum())
    label = series.subject if series.topic is Topic.DISEASE else None
    if series.topic is Topic.UNDIAGNOSED:
        subject, noun = "Unresolved by the model", "visit"
        standing = (
            f"{settled:,} proved to be known conditions. A new disease looks like this; so do poor photos."
        )
    else:
        subject = display_name(label) if label else f"Other problem “{series.subject}”"
        noun = filters.counted_noun
        standing = (
            f"{settled:,} confirmed, {recent.count - settled:,} model-only." if label else "All confirmed."
        )
    where = (
        "across the service"
        if series.district is None
        else f"in {series.district or 'visits with no district'}"
    )
    shown = replace(
        filters.last_weeks(window), district=filters.district if series.district is None else series.district
    )
    return Alert(
        rank,
        f"{subject} {where}",
        f"{recent.of(f'{noun}s')} in the last {7 * window} days, "
        f"up from {baseline} in the {BASELINE_WEEKS} weeks before. {standing}",
        Evidence(shown, series.topic, series.subject),
        p_value,
        label,
        tuple(_cautions(series, window, filters, changes)),
        Rise(subject, series.district, recent, baseline),
    )


def _cautions(series: Series, window: int, filters: Filters, changes: list[ModelChange]) -> Iterator[str]:
    compared = [
        change for change in changes if change.day > filters.last_weeks(window + BASELINE_WEEKS).start
    ]
    if compared and series.topic is not Topic.OTHER_PROBLEM:
        yield f"The model changed on {wording.day(compared[-1].day)}, which can shift this share."
    if series.topic is Topic.DISEASE and (series.crop_visits != series.visits).any():
        recent, baseline = _shares(series.cases, series.crop_visits, window)
        if baseline.value is None or (recent.value or 0) < _CROP_EXPLAINS * baseline.value:
            crop = crop_name(crop_of(series.subject)).lower()
            yield f"Visits to {crop} rose as a whole. Among them the share is {recent}; before, {baseline}."


def _shares(cases: Counts, visits: Counts, window: int) -> tuple[Share, Share]:
    """In the window, and in its baseline."""
    (recent_cases, past_cases), (recent, past) = split(cases, window), split(visits, window)
    return Share(int(recent_cases.sum()), int(recent.sum())), Share(int(past_cases.sum()), int(past.sum()))
