//! A report's performance, decisions and sets as JSON. The field names are the keys that scripts rely on.

use std::collections::BTreeMap;

use ls_decide::{Measures, Rate};
use serde::Serialize;

use crate::report::{Report, Verdict};

#[derive(Serialize)]
pub(crate) struct Bounded<T> {
    pub(crate) value: T,
    pub(crate) lower: T,
    pub(crate) upper: T,
}

fn rate(range: Rate) -> Bounded<f64> {
    Bounded { value: range.value(), lower: range.lower(), upper: range.upper() }
}

fn rates(ranges: &[Rate]) -> Bounded<Vec<f64>> {
    let list = |part: fn(Rate) -> f64| ranges.iter().copied().map(part).collect();
    Bounded { value: list(Rate::value), lower: list(Rate::lower), upper: list(Rate::upper) }
}

#[derive(Serialize)]
pub(crate) struct Performance {
    accuracy_before: Bounded<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accuracy_after: Option<Bounded<f64>>,
    /// `precision`, `recall` and `f1`, each with `_before` and `_after`.
    #[serde(flatten)]
    by_class: BTreeMap<String, Bounded<Vec<f64>>>,
    doubt: f64,
    assumption_rejected: bool,
}

impl Performance {
    pub(crate) fn of(performance: &crate::decisions::Performance, report: &Report) -> Self {
        let mut by_class = BTreeMap::new();
        for (when, measures) in
            [("before", Some(performance.before())), ("after", performance.after())]
        {
            let Some(measures) = measures else { continue };
            for (name, ranges) in [
                ("precision", measures.precision()),
                ("recall", measures.recall()),
                ("f1", measures.f1()),
            ] {
                by_class.insert(format!("{name}_{when}"), rates(ranges));
            }
        }
        Self {
            accuracy_before: rate(performance.before().accuracy()),
            accuracy_after: performance.after().map(Measures::accuracy).map(rate),
            by_class,
            doubt: performance.doubt(),
            assumption_rejected: report.verdict() == Some(Verdict::AssumptionRejected),
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Decisions<'a> {
    actions: &'a [String],
    expected_cost_before: Option<f64>,
    expected_cost_after: Option<f64>,
    /// The class whose score the thresholds are on.
    positive: Option<&'a str>,
    /// The only one, if there is just one.
    threshold: Option<f64>,
    thresholds: Vec<Threshold<'a>>,
    goal: Option<Goal>,
}

#[derive(Serialize)]
struct Threshold<'a> {
    score: f64,
    below: &'a str,
    above: &'a str,
}

#[derive(Serialize)]
struct Goal {
    measure: &'static str,
    wanted: f64,
    reached: bool,
    precision: Bounded<f64>,
    recall: Bounded<f64>,
}

impl<'a> Decisions<'a> {
    pub(crate) fn of(report: &'a Report) -> Option<Self> {
        let decisions = report.decisions()?;
        let actions = decisions.decider().costs.as_ref()?.actions();
        let found = decisions.thresholds().map_or(&[][..], |(_, thresholds)| thresholds);
        let threshold = |found: &ls_decide::Threshold| Threshold {
            score: found.score(),
            below: &actions[found.below()],
            above: &actions[found.above()],
        };
        let goal = decisions.goal().map(|point| Goal {
            measure: point.goal().name(),
            wanted: point.goal().rate(),
            reached: point.score().is_some(),
            precision: rate(point.precision()),
            recall: rate(point.recall()),
        });
        Some(Self {
            actions,
            expected_cost_before: decisions.expected_costs().map(|[before, _]| before),
            expected_cost_after: decisions.expected_costs().map(|[_, after]| after),
            positive: decisions
                .thresholds()
                .map(|(class, _)| report.classes().labels()[class].as_str()),
            threshold: (found.len() == 1).then(|| found[0].score()),
            thresholds: found.iter().map(threshold).collect(),
            goal,
        })
    }
}

#[derive(Serialize)]
pub(crate) struct Sets {
    level: f64,
    per_class: bool,
    expected_size: f64,
}

impl Sets {
    pub(crate) fn of(report: &Report) -> Option<Self> {
        let decisions = report.decisions()?;
        let sets = decisions.decider().sets.as_ref()?;
        Some(Self {
            level: sets.level(),
            per_class: sets.is_per_class(),
            expected_size: decisions.expected_set_size()?,
        })
    }
}
