"""95% intervals that stay honest on small samples, and on variants of one scenario."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist, fmean, pvariance

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    count: int


def estimate_rate(values: Sequence[float], groups: Sequence[Hashable]) -> Estimate:
    """Wilson's interval for values in 0..1. It errs on the wide side for values between the two."""
    mean, size = fmean(values), _effective_size(values, groups)
    shrink = 1 + _Z**2 / size
    centre = (mean + _Z**2 / (2 * size)) / shrink
    half = _Z * sqrt(mean * (1 - mean) / size + _Z**2 / (4 * size**2)) / shrink
    return _clamped(mean, centre, half, 0.0, len(values))


def estimate_difference(differences: Sequence[float], groups: Sequence[Hashable]) -> Estimate:
    """Bonett and Price's interval for paired differences in -1..1.

    It adds one win and one loss, so that a few cases which all agree do not pass for certainty.
    """
    mean, size = fmean(differences), _effective_size(differences, groups)
    centre = mean * size / (size + 2)
    mean_square = (fmean(value**2 for value in differences) * size + 2) / (size + 2)
    half = _Z * sqrt((mean_square - centre**2) / (size + 2))
    return _clamped(mean, centre, half, -1.0, len(differences))


def _clamped(mean: float, centre: float, half: float, lowest: float, count: int) -> Estimate:
    return Estimate(mean, max(lowest, min(mean, centre - half)), min(1.0, max(mean, centre + half)), count)


def _effective_size(values: Sequence[float], groups: Sequence[Hashable]) -> float:
    """How many independent values these are worth: between the number of groups and of values."""
    mean = fmean(values)
    residuals: defaultdict[Hashable, float] = defaultdict(float)
    for value, group in zip(values, groups, strict=True):
        residuals[group] += value - mean
    variance = pvariance(values)
    if len(residuals) == 1 or variance < 1e-12:
        return len(residuals)
    variance_of_mean = sum(residual**2 for residual in residuals.values()) / len(values) ** 2
    return max(len(residuals), variance / max(variance_of_mean, variance / len(values)))
