"""The default, end to end, against the NumPy version in reference.py."""

import labelshift_rs as ls
import numpy as np
import pytest
from numpy.testing import assert_allclose
from reference import Reference, unit
from scipy import optimize, special, stats

pytestmark = pytest.mark.filterwarnings("ignore::labelshift_rs.LabelShiftWarning")


def draw(rng, counts, is_uneven, drift=0.0):
    """With uneven noise no scaling calibrates the scores, so the kernels are kept."""
    y = np.repeat(range(len(counts)), counts)
    spread = np.geomspace(0.4, 1.6, len(counts))[y, None] if is_uneven else 1
    logits = rng.normal(size=(len(y), len(counts))) * spread + 1.5 * np.eye(len(counts))[y]
    logits[:, 0] += drift
    return special.softmax(logits, axis=1), y


def bound(probability, drift, label_shift, halves, centre, variance):
    def excess(share):
        without = stats.norm.cdf(share, label_shift, halves[int(share > label_shift)])
        return (1 - drift) * without + drift * stats.norm.cdf(share, centre, variance**0.5) - probability

    return np.clip(optimize.brentq(excess, -5, 5), 0, 1)


@pytest.mark.parametrize("is_uneven", [False, True])
@pytest.mark.parametrize("counts", [[400, 250], [300, 200, 150], [200, 200, 200]])
@pytest.mark.parametrize("has_history", [False, True])
def test_the_estimate_and_its_interval(counts, is_uneven, has_history):
    rng = np.random.default_rng(0)
    past = [draw(rng, np.array(counts) // 5, is_uneven, 0.2 * period * has_history) for period in range(-2, 3)]
    scores, y = map(np.concatenate, zip(*past, strict=True))
    periods = np.repeat(range(5), len(y) // 5) if has_history else None
    mixes = [(counts, 0), (counts[::-1], 0), (np.multiply(counts, np.arange(len(counts)) + 1) // 3, 0.3)]
    batches = [draw(rng, mix, is_uneven, drift)[0] for mix, drift in mixes]

    reference, fitted = Reference(scores, y, periods), ls.Quantifier(scores, y, holdout_by=periods)
    assuming = ls.Quantifier(scores, y, method="auto:assume=label-shift")
    together = fitted.estimate(np.concatenate(batches), by=np.repeat(range(3), [len(rows) for rows in batches]))
    found = [*together.values(), *map(fitted.estimate, batches)]
    expected = [*reference.estimate(batches), *(next(reference.estimate([rows])) for rows in batches)]

    for rows, one, (chances, mix, shifted, centre, variance) in zip(2 * batches, found, expected, strict=True):
        assert_allclose(list(vars(one.probabilities).values()), chances, atol=1e-3)
        assert_allclose(one.target_prior, mix, atol=1e-4)

        # The interval under label shift is that of every likelihood method, and has tests of its own.
        interval = assuming.estimate(rows).interval
        for k, halves in enumerate(np.c_[shifted - interval.lower, interval.upper - shifted] / stats.norm.ppf(0.975)):
            wider = variance[k] + reference.by_class * max(halves) ** 2
            ends = [bound(tail, chances[2], shifted[k], halves, centre[k], wider) for tail in (0.025, 0.975)]
            assert_allclose([one.interval.lower[k], one.interval.upper[k]], ends, atol=1e-3)

        if one.calibrated_by == "likelihood" and not np.allclose(one.weights, 1):
            part = chances[1] + reference.by_class * chances[2]
            prior = part * shifted + (1 - part) * reference.p
            assert_allclose(fitted.rescale(rows, one), unit(reference.likelihood(rows) * prior), atol=1e-3)
