"""The default method in NumPy, as docs/default.md states it, for small holdouts with no repeated rows."""

import numpy as np
from scipy import optimize, special, stats

TINY = 1e-12
SIZES, SIZE_PRIOR = 0.1 * 2.0 ** np.arange(5), 2.0 ** np.arange(4, -1, -1) / 31


def unit(rows):
    return rows / rows.sum(-1, keepdims=True)


def scaling(scores, y, weights, spread=None):
    ridge = 0.1 * min(1, spread or np.log(scores).var(0).sum()) / len(y)

    def apply(theta, rows):
        return special.softmax(theta[0] * np.log(rows.clip(1e-300)) + theta[1:], axis=1)

    def loss(theta):
        fitted = apply(theta, scores)
        error = weights[:, None] * (fitted - np.eye(scores.shape[1])[y])
        gradient = np.r_[(error * np.log(scores)).sum() + ridge * (theta[0] - 1), error.sum(0)]
        return -weights @ np.log(fitted[range(len(y)), y]) + ridge / 2 * (theta[0] - 1) ** 2, gradient

    theta = optimize.minimize(loss, np.eye(1 + scores.shape[1])[0], jac=True, options={"gtol": 1e-10}).x
    return lambda rows: apply(theta, rows)


def cut_into_cells(points, rows, most):
    cells = [rows]
    while len(cells) < most and max(map(len, cells)) >= 10:
        cell = cells.pop(np.argmax([(len(c) >= 10) * len(c) ** 2 * points[c].var(0).sum() for c in cells]))
        offsets = points[cell] - points[cell].mean(0)
        along = offsets @ np.linalg.matrix_power(offsets.T @ offsets, 4) @ offsets[(offsets**2).sum(1).argmax()]
        cells += np.split(cell[along.argsort()], [np.clip((along < 0).sum(), 5, len(cell) - 5)])
    return cells


def likelihood(scores, y):
    """A function of rows, and its values for the holdout with each row left out."""
    k, weights = scores.shape[1], unit(1 / np.bincount(y)[y])
    first = scaling(scores, y, weights)

    def logs(rows):
        return np.arcsinh(-np.log(first(rows)) / 4) @ (np.eye(k) - 1 / k)

    residuals = logs(scores) - np.array([logs(scores[y == c]).mean(0) for c in range(k)])[y]
    within = residuals.T * weights @ residuals
    precision = np.linalg.inv(within + 1e-3 * np.trace(within) / k * np.eye(k))
    whitening = np.linalg.cholesky(precision / np.trace(precision @ within))
    points = logs(scores) @ whitening
    cells = [cell for c in range(k) for cell in cut_into_cells(points, np.flatnonzero(y == c), min(64, 384 // k))]
    centres, sizes = np.array([points[c].mean(0) for c in cells]), np.array([len(c) for c in cells])
    of_class = np.eye(k)[[y[c[0]] for c in cells]] / np.bincount(y)

    def members(rows, own=0):
        squares = (((logs(rows) @ whitening)[:, None] - centres) ** 2).sum(2) * (sizes / (sizes - own)) ** 2
        nearest = squares.min(1, keepdims=True)
        kernels = [unit((sizes - own) * np.exp(g * (nearest - squares)) @ of_class) for g in (2, 8, 32, 128)]
        return np.stack([first(rows), *((one + nearest**2 * first(rows)) / (1 + nearest**2) for one in kernels)], 2)

    left_out, shares = members(scores, np.array([np.isin(range(len(y)), c) for c in cells]).T), np.full(5, 0.2)
    for _ in range(200):
        shares = weights @ unit(shares * (left_out[range(len(y)), y] + TINY))
    last = scaling((left_out @ shares).clip(TINY), y, weights, spread=1)

    def pool(members):
        return last((members @ shares).clip(TINY))

    gain = np.log((pool(left_out) + TINY) / (first(scores) + TINY))[range(len(y)), y]
    if weights @ gain - len(cells) * (k - 1) // 50 / len(y) <= 2 * np.linalg.norm(weights * (gain - weights @ gain)):
        return first, first(scores)
    if k > 2:
        return lambda rows: pool(members(rows)), pool(left_out)
    knots = np.sinh(np.linspace(-1, 1, 257) * np.arcsinh(-np.log(min(TINY, scores.min() / 2))))
    mass = 1e-7 + np.bincount(abs(np.diff(np.log(scores)) - knots).argmin(1), weights, 257)
    rising = optimize.isotonic_regression(pool(members(special.expit(np.c_[-knots, knots])))[:, 1], weights=mass).x

    def isotonic(rows):
        return special.expit(np.interp(np.diff(np.log(rows)), knots, special.logit(rising) + 1e-4 * knots) * [-1, 1])

    return isotonic, isotonic(scores)


def label_shift(likelihoods, counts):
    def mode(pseudo_share):
        q, before = unit(np.ones(k)), 0
        while abs(q - before).max() > 1e-10:
            q, before = unit(unit(likelihoods * q).mean(0) + pseudo_share), q
        return q

    def stirling(x):
        return special.gammaln(x) - (x - 0.5) * np.log(x) + x - np.log(2 * np.pi) / 2

    k, means, evidence = len(counts), [], []
    n = 1 / (1 / len(likelihoods) + (mode(0) ** 2 / counts).sum())
    for alpha, odds in [(1, 1), (0.1, 0.5)]:
        q = mode(alpha / n)
        posteriors = unit(likelihoods * q)
        hessian = n * posteriors.T @ posteriors / len(posteriors) + alpha * np.eye(k)
        prior = special.gammaln(k * alpha) - k * special.gammaln(alpha) + alpha * np.log(q).sum()
        volume = (np.log(n + k * alpha) - np.linalg.slogdet(hessian)[1]) / 2
        volume += stirling(1 / np.diag(np.linalg.inv(hessian))).sum() - stirling(n + k * alpha)
        evidence.append(np.log(odds) + n * np.log(likelihoods @ q).mean() + prior + volume)
        means.append(posteriors.mean(0))
    return special.softmax(evidence) @ means


class Reference:
    def __init__(self, scores, y, periods=None):
        self.counts, self.k, even = np.bincount(y), scores.shape[1], np.full(len(y), 1 / len(y))
        self.p, self.classes = unit(self.counts), range(self.k) if self.k > 2 else [1]
        pearson = (np.floor(abs(self.counts - self.counts.mean())) ** 2).sum() / self.counts.mean()
        self.by_class = stats.chi2.cdf(pearson, self.k - 1) < 0.01
        self.likelihood, left_out = likelihood(scores, y)
        self.bcts = scaling(scores, y, even)
        f, c = self.features(scores), self.bcts(scores)
        self.means = np.array([f[y == j].mean(0) for j in range(self.k)])
        ridges = (1e-4 + 0.05 / self.counts)[:, None, None] * np.eye(f.shape[1])
        self.within = np.array([np.cov(f[y == j].T, bias=True) for j in range(self.k)]) + ridges
        linear = stats.zscore(stats.zscore(np.log((c + TINY) / (1 - c + TINY))[:, self.classes]).clip(-3, 3))
        quadratic = stats.zscore(linear**2 - linear * (linear**3).mean(0))
        moves = np.c_[linear, 0.3**0.5 * quadratic].T @ f / len(y)
        self.of_drift = moves.T @ moves + 0.005 * self.of_one_row(self.p)
        self.support, self.blend, self.ratio, self.reach = 0, None, 1, 0
        if periods is not None:
            self.learn([(scores[periods == t], left_out[periods == t], y[periods == t]) for t in np.unique(periods)])

    def features(self, rows):
        c = self.bcts(rows)
        sigmoids = [special.expit(special.logit(c) - special.logit(self.p) - centre) for centre in (-2, 0, 2)]
        return np.concatenate([one[:, self.classes] for one in [c, *sigmoids]], axis=1)

    def of_one_row(self, q):
        return np.tensordot(q, self.within, 1) + np.cov(self.means.T, aweights=q, bias=True)

    def log_evidence(self, gap, noise):
        """Without drift, and with each size of it."""
        found = [stats.multivariate_normal(None, noise + s**2 * self.of_drift).logpdf(gap) for s in [0, *SIZES]]
        return found[0], np.log(SIZE_PRIOR) + found[1:]

    def readings(self, rows, likelihoods):
        """`p`, `m` and `l`, and the variance under drift."""
        c, shifted = self.bcts(rows), label_shift(likelihoods, self.counts)
        variance = 0.1 * (c * (1 - c)).mean(0) + 0.25 * (c.mean(0) - self.p) ** 2 + 0.1 * (shifted - c.mean(0)) ** 2
        return np.array([self.p, c.mean(0), shifted]), variance

    def learn(self, periods):
        parts, truths, assumed = [], [], 0
        for rows, likelihoods, y in periods:
            truth, n = np.bincount(y, minlength=self.k) / len(y), len(y)
            gap = self.features(rows).mean(0) - truth @ self.means
            stable, drift = self.log_evidence(gap, np.tensordot(truth, self.within, 1) / n)
            self.support -= np.logaddexp(0, special.logsumexp(drift) - stable) + np.log(0.5)
            readings, variance = self.readings(rows, likelihoods)
            self.reach = max(self.reach, ((readings[1] - self.p) ** 2).sum())
            assumed += (variance + (readings[1] * (1 - readings[1]) + 1 / n) / n).sum()
            parts, truths = [*parts, *readings.T], [*truths, *truth]
        errors, t = np.array(parts) - np.c_[truths], len(periods) - 1
        best, mean = unit(optimize.nnls(np.r_[errors, [[1, 1, 1]]], np.r_[np.zeros(len(errors)), 1])[0]), np.eye(3)[1]
        say = t / (t + 4 * np.linalg.norm(errors @ best) / np.linalg.norm(errors @ mean))
        self.blend = say * best + (1 - say) * mean
        self.ratio = (12 + t * ((errors @ self.blend) ** 2).sum() / assumed) / (12 + t)

    def weigh(self, rows):
        (readings, variance), n, c = self.readings(rows, self.likelihood(rows)), len(rows), self.bcts(rows)
        q, seen = (n * readings[2] + 2 * self.p) / (n + 2), self.features(rows).mean(0)
        noise = self.of_one_row(q) / n + np.tensordot(4 * q**2 / self.counts, self.within, 1)
        same, drift = self.log_evidence(seen - self.p @ self.means, noise)
        between, gap = np.cov(self.means.T, bias=True), seen - self.means.mean(0)
        any_mix, few = (self.log_evidence(gap, noise + between / total) for total in (self.k + 1, 2))
        shifted, both = (np.logaddexp(np.log(0.99) + a, np.log(0.01) + b) for a, b in zip(any_mix, few, strict=True))
        if self.by_class:
            drift, variance = both, special.softmax(both) @ SIZES**2 * (c * (1 - c)).mean(0)
        factor = np.logaddexp(np.log(0.1) + same, np.log(0.9) + shifted) - special.logsumexp(drift)
        return readings, variance, special.expit(np.log(1 / 9) + same - shifted), np.exp(factor)

    def estimate(self, batches):
        """For each batch: the hypotheses' probabilities, the mix, `l`, and the mean and variance under drift."""
        weighed = [self.weigh(rows) for rows in batches]
        support = sum(np.log((0.998 * b + 0.002) / (0.02 * b + 0.98)) for *_, b in weighed)
        stable = special.expit(np.log(0.4 / 0.6) + self.support + support)
        for rows, (readings, variance, unchanged, b) in zip(batches, weighed, strict=True):
            weight, centre = 0, readings[2 if self.by_class else 1]
            if self.blend is not None and not self.by_class:
                beyond = max(0, 1 - 4 * self.reach / ((readings[1] - self.p) ** 2).sum())
                weight = 1 - beyond * self.blend[0] / (self.blend[0] + self.blend[2] + TINY)
                centre = weight * self.blend @ readings + (1 - weight) * centre
            if_drifting = (1 - weight) * 0.02 * b / (0.02 * b + 0.98)
            no_drift = stable * 0.998 * b / (0.998 * b + 0.002) + (1 - stable) * if_drifting
            chances = np.array([no_drift * unchanged, no_drift * (1 - unchanged), 1 - no_drift])
            sampling = 0 if self.by_class else (centre * (1 - centre) + 1 / len(rows)) / len(rows)
            variance = (1 + weight * (self.ratio - 1)) * variance + sampling
            yield chances, chances @ [readings[1], readings[2], centre], readings[2], centre, variance
