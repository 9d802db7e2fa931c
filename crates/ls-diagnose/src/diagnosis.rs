//! What the tests found in one batch.

use statrs::function::gamma::checked_gamma_ur;

/// Two standard errors hold 95% of a normal variable.
const STANDARD_ERRORS: f64 = 2.0;

/// These many halvings find a share to 10⁻¹².
const HALVINGS: usize = 40;

/// The result of [`Diagnostics`](crate::Diagnostics) for one batch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diagnosis {
    pub(crate) shift: f64,
    pub(crate) misfit: Option<GoodnessOfFit>,
    /// Whether far more of the rows are doubtful than the holdout would have it.
    pub(crate) is_less_sure: bool,
    /// Whether the holdout's scores are coarse, and the rows have other ones.
    pub(crate) is_rescored: bool,
}

impl Diagnosis {
    /// The level at which a test is said to reject.
    pub const SIGNIFICANCE: f64 = 0.05;

    /// Small if the classifier's outputs are distributed differently on the target and the holdout.
    pub fn shift_p_value(&self) -> f64 {
        self.shift
    }

    /// Small if no mix of the holdout's classes explains the target, as when it has a new class or
    /// the classes look different. The [`misfit`](Self::misfit) says how much that matters.
    ///
    /// `None` if the outputs are too coarse to test it, as predicted labels alone are.
    pub fn assumption_p_value(&self) -> Option<f64> {
        self.misfit.map(|misfit| misfit.p_value())
    }

    /// How badly the best mix of the classes fits, if the assumption could be tested.
    pub fn misfit(&self) -> Option<GoodnessOfFit> {
        self.misfit
    }
}

/// The size of what label shift leaves unexplained.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GoodnessOfFit {
    pub(crate) test: ChiSquare,
    /// The sampling variance of the least certain share.
    variance: f64,
    /// It is the worst of this many tests, for which Bonferroni's bound allows.
    comparisons: f64,
    feature: Option<usize>,
}

impl GoodnessOfFit {
    pub(crate) fn new(test: ChiSquare, variance: f64) -> Self {
        Self { test, variance, comparisons: 1.0, feature: None }
    }

    /// The same, as one of several tests, and about a feature or the classifier's outputs.
    pub(crate) fn among(self, comparisons: usize, feature: Option<usize>) -> Self {
        Self { comparisons: comparisons as f64, feature, ..self }
    }

    /// `X²` over its degrees of freedom, which sampling noise alone keeps near 1.
    pub fn dispersion(&self) -> f64 {
        self.test.statistic / self.test.freedom
    }

    /// How far a class's share could be moved by drift of this size that looks like a change of the
    /// mix: `2 √((dispersion − 1) × the share's sampling variance)`, for the least certain class.
    pub fn could_move(&self) -> f64 {
        (STANDARD_ERRORS * ((self.dispersion() - 1.0).max(0.0) * self.variance).sqrt()).min(1.0)
    }

    /// The column of the features in which it was found, unless it is in the classifier's outputs.
    pub fn feature(&self) -> Option<usize> {
        self.feature
    }

    pub(crate) fn p_value(&self) -> f64 {
        self.p_value_without(0.0)
    }

    pub(crate) fn is_rejected(&self) -> bool {
        self.p_value() < Diagnosis::SIGNIFICANCE
    }

    /// The share of `X²` that is beyond the critical value at `level`, from 0 to 1.
    pub(crate) fn excess(&self, level: f64) -> f64 {
        if self.p_value() >= level {
            return 0.0;
        }
        let mut low = 0.0;
        let mut high = 1.0;
        for _ in 0..HALVINGS {
            let middle = 0.5 * (low + high);
            if self.p_value_without(middle) < level {
                low = middle;
            } else {
                high = middle;
            }
        }
        low
    }

    fn p_value_without(&self, share: f64) -> f64 {
        let test = ChiSquare { statistic: (1.0 - share) * self.test.statistic, ..self.test };
        (self.comparisons * test.p_value()).min(1.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ChiSquare {
    pub(crate) statistic: f64,
    pub(crate) freedom: f64,
}

impl ChiSquare {
    pub(crate) fn p_value(self) -> f64 {
        // The tail is refused only for a statistic or a freedom of 0.
        checked_gamma_ur(self.freedom / 2.0, self.statistic / 2.0).unwrap_or(1.0)
    }
}
