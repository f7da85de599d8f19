"""A Shewhart chart for proportions, with beta-binomial limits from a moving baseline.

Arrays have one row for each series and one column for each week, the latest week first.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # loads scipy.stats on first use, not at the server's start
from numpy.typing import NDArray

BASELINE_WEEKS = 8
# Each window's length, and its part of the limit. One week shows a jump, and four a slow rise.
WINDOWS = {1: 0.1, 2: 0.8, 4: 0.1}
WEEKS = max(WINDOWS) + BASELINE_WEEKS

LEAST_CASES = 3
LEAST_BASELINE_VISITS = 20
# Nominal. Counts are whole and windows overlap, so fewer quiet weeks than this raise an alarm.
LIMIT = 0.022
# Visits of one week are alike (one village, one spell of rain), and eight weeks measure that poorly.
_LEAST_CORRELATION = 0.02
_WEEKS_OF_PRIOR = 14

Counts = NDArray[np.int64]
Values = NDArray[np.float64]


@dataclass(frozen=True)
class Signals:
    """For each series, its most surprising window."""

    tested: NDArray[np.bool_]
    p_value: Values
    window: Counts

    @property
    def alarm(self) -> NDArray[np.bool_]:
        return self.p_value <= LIMIT


def split(weekly: Counts, window: int) -> tuple[Counts, Counts]:
    """The weeks of the window, and those of its baseline."""
    return weekly[..., :window], weekly[..., window : window + BASELINE_WEEKS]


def find_signals(cases: Counts, visits: Counts) -> Signals:
    p_values = np.array([_p_values(cases, visits, window) / part for window, part in WINDOWS.items()])
    tested = ~np.isnan(p_values).all(axis=0)
    p_values = np.nan_to_num(p_values, nan=1.0).clip(max=1)
    return Signals(tested, p_values.min(axis=0), np.array(list(WINDOWS))[p_values.argmin(axis=0)])


def _p_values(cases: Counts, visits: Counts, window: int) -> Values:
    """The chance of at least so many cases, had nothing changed. NaN where there is too little to go on."""
    (recent_cases, past_cases), (recent, past) = split(cases, window), split(visits, window)
    found, total = recent_cases.sum(axis=1), recent.sum(axis=1)
    testable = (total >= LEAST_CASES) & (past.sum(axis=1) >= LEAST_BASELINE_VISITS)

    correlation = _correlation(past_cases, past)
    weights = 1 / (1 + np.maximum(past - 1, 0) * correlation[:, None])
    # Jeffreys' half case keeps a baseline with no cases from ruling every case out.
    worth = (weights * past).sum(axis=1) + 1
    share = ((weights * past_cases).sum(axis=1) + 0.5) / worth
    # Two recent visits are alike if they share a week, and because both depend on the baseline's error.
    in_one_week = (recent * (recent - 1)).sum(axis=1) / np.maximum(total * (total - 1), 1)
    alike = 1 - (1 - correlation * in_one_week) * (1 - 1 / (worth + 1))

    # The exact tail is slow, and below one standard deviation it is far from the limit.
    spread = np.sqrt(total * share * (1 - share) * (1 + (total - 1) * alike))
    high = testable & (found >= LEAST_CASES) & (found > total * share + spread)
    size = 1 / alike[high] - 1
    p_values = np.where(testable, 1.0, np.nan)
    p_values[high] = scipy.stats.betabinom.sf(
        found[high] - 1, total[high], share[high] * size, (1 - share[high]) * size
    )
    return p_values


def _correlation(cases: Counts, visits: Counts) -> Values:
    """Within a week: the moment estimate from Pearson's statistic, shrunk to the floor and never below it."""
    total = np.maximum(visits.sum(axis=1), 1)
    share = (cases.sum(axis=1) / total)[:, None]
    variance = np.maximum(visits * share * (1 - share), 1e-9)
    pearson = ((cases - visits * share) ** 2 / variance).sum(axis=1)
    freedom = np.maximum((visits > 0).sum(axis=1) - 1, 0)
    pairs = (np.maximum(visits - 1, 0) * (1 - visits / total[:, None])).sum(axis=1)
    excess = np.clip((pearson - freedom) / np.maximum(pairs, 1), _LEAST_CORRELATION, 1) - _LEAST_CORRELATION
    return _LEAST_CORRELATION + excess * freedom / (freedom + _WEEKS_OF_PRIOR)
