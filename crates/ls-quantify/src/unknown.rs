/// The share of a batch's rows that are of no known class. The batch's mix is then that of the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnknownShare {
    value: f64,
    lower: f64,
    upper: f64,
}

impl UnknownShare {
    /// A share with its bounds. All are cut to [0, 1], and the bounds are widened to hold the share.
    pub fn new(value: f64, lower: f64, upper: f64) -> Self {
        let value = value.clamp(0.0, 1.0);
        Self { value, lower: lower.clamp(0.0, value), upper: upper.clamp(value, 1.0) }
    }

    /// The estimate.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// Its lower bound, at the level of the batch's [`Interval`](crate::Interval).
    pub fn lower(&self) -> f64 {
        self.lower
    }

    /// Its upper bound.
    pub fn upper(&self) -> f64 {
        self.upper
    }
}
