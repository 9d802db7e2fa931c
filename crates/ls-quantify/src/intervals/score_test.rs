//! The shares that a score test does not reject.

use ls_core::Prior;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::error::Result;
use crate::interval::{Covers, Interval, check_level};

/// A quadratic in `θ`, from its constant term up.
pub(crate) type Quadratic = [f64; 3];

/// Wilson's range for a share of so many rows, at `z²` squared standard deviations.
pub fn wilson(share: f64, z2: f64, rows: f64) -> (f64, f64) {
    accepted(share, z2, [0.0, 1.0, -1.0].map(|term| term / rows))
}

/// How many standard deviations either way hold this share of a normal variable.
///
/// # Errors
///
/// A level that is not between 0 and 1.
pub fn critical_value(level: f64) -> Result<f64> {
    check_level(level)?;
    Ok(-Normal::standard().inverse_cdf((1.0 - level) / 2.0))
}

/// Each class's `range`, given `z²`, widened to hold its estimate.
///
/// # Errors
///
/// A level that is not between 0 and 1.
pub fn per_class(
    estimate: &Prior,
    level: f64,
    covers: Covers,
    mut range: impl FnMut(usize, f64) -> (f64, f64),
) -> Result<Interval> {
    let z = critical_value(level)?;
    let mut lower = Vec::new();
    let mut upper = Vec::new();
    for (class, &share) in estimate.iter().enumerate() {
        let (low, high) = range(class, z * z);
        lower.push(low.min(share));
        upper.push(high.max(share));
    }
    Interval::new(level, lower, upper, covers)
}

/// The least and greatest `θ` in [0, 1] with `(t − θ)² ≤ z² V(θ)`, or `a θ² + b θ + c ≤ 0`.
pub(crate) fn accepted(t: f64, z2: f64, variance: Quadratic) -> (f64, f64) {
    let a = 1.0 - z2 * variance[2];
    let b = -2.0 * t - z2 * variance[1];
    let c = t * t - z2 * variance[0];
    // The form of the roots that does not cancel. Without real roots, both are NaN and drop out.
    let half = -0.5 * (b + (b * b - 4.0 * a * c).sqrt().copysign(b));
    let roots = [half / a, c / half].into_iter().filter(|root| (0.0..=1.0).contains(root));
    let ends = [(c <= 0.0).then_some(0.0), (a + b + c <= 0.0).then_some(1.0)];
    let mut low = t;
    let mut high = t;
    for theta in roots.chain(ends.into_iter().flatten()) {
        // `abs` turns -0 into 0.
        low = low.min(theta.abs());
        high = high.max(theta);
    }
    (low, high)
}
