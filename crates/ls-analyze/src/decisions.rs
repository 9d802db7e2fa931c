//! The parts of a report that look ahead: how the classifier should do, and what to decide.

use ls_decide::{Decider, Measures, OperatingPoint, Threshold};

/// How the classifier should perform on a target, as estimated without the target's labels.
#[derive(Clone, Debug, PartialEq)]
pub struct Performance {
    pub(crate) before: Measures,
    pub(crate) after: Option<Measures>,
    pub(crate) doubt: f64,
    pub(crate) is_of_own_decisions: bool,
}

impl Performance {
    /// That of the classifier as it is.
    pub fn before(&self) -> &Measures {
        &self.before
    }

    /// Whether that is of the [model's own decisions](crate::Target::decisions), some of which are not for the
    /// most probable class.
    pub fn is_of_own_decisions(&self) -> bool {
        self.is_of_own_decisions
    }

    /// That of the corrected rows. A retrained classifier has none unless it was validated.
    pub fn after(&self) -> Option<&Measures> {
        self.after.as_ref()
    }

    /// What each interval was widened by, because the classes seem to look different than in the
    /// holdout. It is 0 where nothing shows that.
    pub fn doubt(&self) -> f64 {
        self.doubt
    }
}

/// What a [`Plan`](crate::Plan) comes to for one target.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decisions {
    pub(crate) decider: Decider,
    pub(crate) thresholds: Option<(usize, Vec<Threshold>)>,
    pub(crate) operating_point: Option<OperatingPoint>,
    pub(crate) expected_costs: Option<[f64; 2]>,
    pub(crate) expected_set_size: Option<f64>,
}

impl Decisions {
    /// What gives each corrected row its decision and its set.
    pub fn decider(&self) -> &Decider {
        &self.decider
    }

    /// For two classes with scores: a class, and the classifier's own probabilities of it at which the
    /// decision changes. They give the same decisions with no correction.
    pub fn thresholds(&self) -> Option<(usize, &[Threshold])> {
        self.thresholds.as_ref().map(|(class, thresholds)| (*class, thresholds.as_slice()))
    }

    /// The threshold for the plan's goal, if it has one, and what that should give.
    pub fn goal(&self) -> Option<&OperatingPoint> {
        self.operating_point.as_ref()
    }

    /// The mean cost of a row under the plan's costs: on the uncorrected probabilities, and on the
    /// corrected ones.
    pub fn expected_costs(&self) -> Option<[f64; 2]> {
        self.expected_costs
    }

    /// The mean number of classes in a set.
    pub fn expected_set_size(&self) -> Option<f64> {
        self.expected_set_size
    }
}
