//! The central interval of a share, whose posterior is a mixture of two parts.
//!
//! With no drift it is a two-piece normal about the label-shift estimate, whose halves have the widths of
//! that estimate's own interval. It is flat if that interval holds every share. Under drift it is normal.

use ls_quantify::{Interval, Limit, Prior, Result};
use statrs::distribution::{ContinuousCDF, Normal};

/// These many halvings find a bound to 10⁻⁹.
const HALVINGS: usize = 30;

pub(crate) struct UnderDrift {
    pub(crate) probability: f64,
    pub(crate) centre: Prior,
    /// For each class, the variance that drift adds, and that of the batch's sampling.
    pub(crate) variances: Vec<[f64; 2]>,
    /// Whether the centre is the label-shift estimate, and so has its noise too.
    pub(crate) has_label_shift_noise: bool,
}

/// Each range is widened, if need be, to hold the share in `mix`.
pub(crate) fn mixture_interval(
    mix: &Prior,
    label_shift: &Prior,
    no_drift: &Interval,
    drift: &UnderDrift,
) -> Result<Interval> {
    let normal = Normal::standard();
    let tail = 0.5 * (1.0 - no_drift.level());
    let z = -normal.inverse_cdf(tail);
    let mut lower = Vec::new();
    let mut upper = Vec::new();
    let mut excess_of_drift = 0.0;
    for (k, &centre) in label_shift.iter().enumerate() {
        let below = ((centre - no_drift.lower()[k]) / z).max(f64::MIN_POSITIVE);
        let above = ((no_drift.upper()[k] - centre) / z).max(f64::MIN_POSITIVE);
        let noise = below.max(above).powi(2);
        let [of_drift, of_sampling] = drift.variances[k];
        let deviation =
            (of_drift + if drift.has_label_shift_noise { noise } else { of_sampling }).sqrt();
        let is_unknown = no_drift.upper()[k] - no_drift.lower()[k] == 1.0;
        let cdf = |share: f64| {
            let without = match is_unknown {
                true => tail + no_drift.level() * share,
                false => normal.cdf((share - centre) / if share < centre { below } else { above }),
            };
            let with = normal.cdf((share - drift.centre[k]) / deviation);
            without + drift.probability * (with - without)
        };
        lower.push(bracket(cdf, tail).0.min(mix[k]));
        upper.push(bracket(cdf, 1.0 - tail).1.max(mix[k]));
        excess_of_drift += drift.probability * of_drift - noise;
    }
    let interval = Interval::new(no_drift.level(), lower, upper, no_drift.covers())?;
    Ok(match no_drift.limited_by() {
        Some(limit) if excess_of_drift <= 0.0 => interval.limited(limit),
        _ => interval.limited(Limit::Drift),
    })
}

/// Two shares between which a distribution function reaches `probability`, or else the nearer end.
fn bracket(cdf: impl Fn(f64) -> f64, probability: f64) -> (f64, f64) {
    let mut low = 0.0;
    let mut high = 1.0;
    for _ in 0..HALVINGS {
        let middle = f64::midpoint(low, high);
        if cdf(middle) < probability { low = middle } else { high = middle }
    }
    // A bound that the label-shift interval puts at an end stays there, whatever the rounding.
    let at_end = |share: f64| if share.min(1.0 - share) < 1e-8 { share.round() } else { share };
    (at_end(low), at_end(high))
}
