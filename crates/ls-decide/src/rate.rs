//! A rate with its interval.

/// An expected rate, and a range that contains it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    value: f64,
    lower: f64,
    upper: f64,
}

impl Rate {
    /// Of a rate that has no rows to go by.
    pub(crate) const UNKNOWN: Self = Self::new(0.0, 0.0, 1.0);

    pub(crate) const fn new(value: f64, lower: f64, upper: f64) -> Self {
        Self { value, lower: lower.max(0.0).min(value), upper: upper.min(1.0).max(value) }
    }

    /// The range of a rate among so many rows, `z` standard deviations wide. It is Wilson's, stretched to
    /// hold the normal one, since a batch with few rows often has no error at all.
    pub(crate) fn of_rate(rate: f64, rows: f64, z: f64) -> Self {
        let rate = rate.clamp(0.0, 1.0);
        let pseudo_share = z * z / rows;
        let middle = (rate + 0.5 * pseudo_share) / (1.0 + pseudo_share);
        let reach = (pseudo_share * (rate * (1.0 - rate) + 0.25 * pseudo_share)).sqrt()
            / (1.0 + pseudo_share);
        let normal = (pseudo_share * rate * (1.0 - rate)).sqrt();
        Self::new(rate, (middle - reach).min(rate - normal), (middle + reach).max(rate + normal))
    }

    /// Adds an independent error, in squares. `ends` are the values that it alone could lead to.
    pub(crate) fn or_between(self, ends: [f64; 2]) -> Self {
        let down = (self.value - ends[0].min(ends[1])).max(0.0);
        let up = (ends[0].max(ends[1]) - self.value).max(0.0);
        let lower = self.value - (self.value - self.lower).hypot(down);
        Self::new(self.value, lower, self.value + (self.upper - self.value).hypot(up))
    }

    pub(crate) fn widened(self, reach: f64) -> Self {
        self.or_between([self.value - reach, self.value + reach])
    }

    pub(crate) fn ends(self) -> [f64; 2] {
        [self.lower, self.upper]
    }

    /// The rate.
    pub fn value(self) -> f64 {
        self.value
    }

    /// Its lower bound.
    pub fn lower(self) -> f64 {
        self.lower
    }

    /// Its upper bound.
    pub fn upper(self) -> f64 {
        self.upper
    }
}
