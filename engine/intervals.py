"""How far a counted share may lie from the true one."""

from math import sqrt
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """At 95%. SciPy's takes a millisecond, and one chart can need thousands."""
    centre = count + _Z**2 / 2
    reach = _Z * sqrt(count * (total - count) / max(total, 1) + _Z**2 / 4)
    scale = total + _Z**2
    return (centre - reach) / scale if count else 0.0, (centre + reach) / scale if count < total else 1.0
