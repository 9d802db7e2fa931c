//! What every method must do, as checks that a method of your own can run too.

use ls_core::ndarray::{Array2, Axis};
use ls_core::{Posteriors, Prior};
use rand::RngExt;
use rand::distr::Open01;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::error::Error;
use crate::estimate::Estimate;
use crate::holdout::Holdout;
use crate::interval::Covers;
use crate::quantifier::{Method, Quantifier};
use crate::row_weights::RowWeights;
use crate::summary::Summary;
use crate::warning::WarningKind;

/// The rows of each class in the holdout and in the target, for two classes and for three.
const CASES: [(&[usize], &[usize]); 2] =
    [(&[900, 300], &[300, 1200]), (&[600, 400, 300], &[150, 450, 900])];

/// The distance of each class's centre from the origin. A classifier is then right on about 90%.
const SEPARATION: f64 = 2.0;

/// Two routes to one optimum agree to this, since the solvers stop far nearer to it.
const SAME: f64 = 1e-6;

/// Calibration and the solvers stop at other points when the classes come in another order.
const SAME_IN_ANY_ORDER: f64 = 1e-4;

/// Sampling noise in these cases is about a quarter of this.
const NEAR_THE_TRUTH: f64 = 0.06;

/// A property that a method lacks.
#[derive(Debug, thiserror::Error)]
#[error("with {n_classes} classes, it is not true that {property}: {cause}")]
pub struct Violation {
    property: &'static str,
    n_classes: usize,
    cause: Box<dyn std::error::Error + Send + Sync>,
}

impl Violation {
    /// The property, as a sentence.
    pub fn property(&self) -> &'static str {
        self.property
    }
}

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

type Property = fn(&Case<'_>) -> Outcome;

const PROPERTIES: [(&str, Property); 9] = [
    ("the estimate converges, and is near the truth unless the method is biased", finds_the_shift),
    ("the interval holds the estimate, and widens with its level", gives_intervals),
    ("rows in any order and any shards give the same estimate", streams),
    ("passes over stored shards give the same estimate", solves_in_passes),
    ("a count of n equals n repeated rows", takes_counts),
    ("the scale of the sampling weights does not matter", takes_weights),
    ("reordering the classes reorders the estimate", ignores_class_order),
    ("a target or a summary from elsewhere is refused", refuses_others),
    ("the requirements that it states are true", states_its_requirements),
];

/// Runs the conformance suite on simulated scores.
///
/// ```
/// ls_quantify::conformance::check(&ls_quantify::Pacc::new())?;
/// # Ok::<(), ls_quantify::conformance::Violation>(())
/// ```
///
/// # Errors
///
/// The first property that the method lacks.
pub fn check(method: &dyn Method) -> Result<(), Violation> {
    for (holdout_counts, target_counts) in CASES {
        let n_classes = holdout_counts.len();
        if method.requirements().check_classes(n_classes).is_err() {
            continue;
        }
        let violation = |property, cause| Violation { property, n_classes, cause };
        let case = Case::new(method, holdout_counts, target_counts)
            .map_err(|cause| violation("it fits and estimates", cause))?;
        for (property, holds) in PROPERTIES {
            holds(&case).map_err(|cause| violation(property, cause))?;
        }
    }
    Ok(())
}

/// Runs the suite on a method that needs no classifier, with the simulated scores as its features.
///
/// # Errors
///
/// The first property that the method lacks.
#[cfg(feature = "more-methods")]
pub fn check_on_features(method: &dyn crate::OnFeatures) -> Result<(), Violation> {
    use crate::family::{FitId, FittedMoments, Matching, Prediction, RowFeatures};
    use crate::{FittedOnFeatures, OnFeatures, Requirements};

    struct OnScores<'a>(&'a dyn OnFeatures);

    impl Method for OnScores<'_> {
        fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>, Error> {
            let fitted =
                self.0.fit(&holdout.posteriors().view(), holdout.labels(), holdout.n_classes())?;
            Ok(Box::new(FittedMoments::new(
                FitId::new(holdout, "features", &[]),
                holdout,
                Fitted(fitted),
            )?))
        }

        fn requirements(&self) -> Requirements {
            let requirements = Requirements::moments(Prediction::Soft);
            if self.0.check(3).is_ok() { requirements } else { requirements.with_two_classes("it") }
        }
    }

    struct Fitted(FittedOnFeatures);

    impl Matching for Fitted {
        fn features(&self, rows: &Posteriors) -> Option<RowFeatures> {
            Some(self.0.moments.of_rows(&rows.view()))
        }

        fn solve(&self, holdout: &Holdout, mean: &[f64]) -> Result<Estimate, Error> {
            self.0
                .moments
                .nearest_mix(mean, holdout.label_prior())?
                .into_estimate(holdout.label_prior())
        }
    }

    check(&OnScores(method))
}

struct Case<'a> {
    method: &'a dyn Method,
    holdout: Holdout,
    target: Posteriors,
    rows: Vec<usize>,
    truth: Prior,
    quantifier: Box<dyn Quantifier>,
    estimate: Estimate,
}

impl<'a> Case<'a> {
    fn new(
        method: &'a dyn Method,
        holdout_counts: &[usize],
        target_counts: &[usize],
    ) -> Outcome<Self> {
        let holdout_labels = labels(holdout_counts);
        let target_labels = labels(target_counts);
        let source_prior = Prior::from_labels(&holdout_labels, holdout_counts.len())?;
        let holdout = Holdout::new(simulate(&holdout_labels, &source_prior, 0)?, &holdout_labels)?;
        let target = simulate(&target_labels, &source_prior, 1)?;
        let quantifier = method.fit(&holdout)?;
        Ok(Self {
            method,
            truth: Prior::from_labels(&target_labels, target_counts.len())?,
            rows: (0..target.n_rows()).collect(),
            estimate: quantifier.estimate(&target)?,
            holdout,
            target,
            quantifier,
        })
    }

    fn summary(&self) -> Outcome<Summary> {
        Ok(self.quantifier.encode(&self.target)?.summarize_all())
    }

    fn shards(&self, rows: &[usize]) -> Outcome<Vec<Summary>> {
        let mut shards = Vec::new();
        for rows in rows.chunks(rows.len() / 7) {
            shards.push(self.quantifier.encode(&self.target.select(rows)?)?.summarize_all());
        }
        Ok(shards)
    }

    /// The estimate and the interval's bounds, one after another.
    fn answer(&self, summary: &Summary) -> Outcome<Vec<f64>> {
        let estimate = self.quantifier.solve(summary)?;
        let interval = self.quantifier.interval(summary, &estimate, 0.95)?;
        Ok([estimate.target_prior().as_slice(), interval.lower(), interval.upper()].concat())
    }

    fn expect_estimate(&self, found: &Estimate) -> Outcome {
        expect_near(found.target_prior(), self.estimate.target_prior(), SAME)
    }
}

fn labels(counts: &[usize]) -> Vec<usize> {
    counts.iter().enumerate().flat_map(|(class, &count)| vec![class; count]).collect()
}

/// The true posteriors of unit Gaussians, each class on an axis of its own.
fn simulate(labels: &[usize], prior: &Prior, stream: usize) -> Outcome<Posteriors> {
    let mut rng = ls_kernels::rng(0, stream);
    let logits = Array2::from_shape_fn((labels.len(), prior.len()), |(row, class)| {
        let noise = Normal::standard().inverse_cdf(rng.sample(Open01));
        let x = noise + SEPARATION * f64::from(labels[row] == class);
        SEPARATION * x + prior[class].ln()
    });
    Ok(Posteriors::from_logits(logits)?)
}

fn expect(holds: bool, otherwise: &str) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

fn expect_near(found: &[f64], expected: &[f64], tolerance: f64) -> Outcome {
    let is_near = found.len() == expected.len()
        && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    expect(is_near, &format!("found {found:?} in place of {expected:?}"))
}

fn merged(shards: impl IntoIterator<Item = Result<Summary, Error>>) -> Result<Summary, Error> {
    let mut shards = shards.into_iter();
    let mut total = shards.next().ok_or(ls_core::Error::NoRows)??;
    for shard in shards {
        total.merge(shard?)?;
    }
    Ok(total)
}

fn finds_the_shift(case: &Case<'_>) -> Outcome {
    let has_stalled =
        case.estimate.warnings().iter().any(|warning| warning.kind() == WarningKind::NotConverged);
    expect(!has_stalled, "a solver stopped early")?;
    if case.quantifier.interval(&case.summary()?, &case.estimate, 0.95)?.covers()
        == Covers::SamplingNoise
    {
        return Ok(());
    }
    expect_near(case.estimate.target_prior(), &case.truth, NEAR_THE_TRUTH)
}

fn gives_intervals(case: &Case<'_>) -> Outcome {
    let summary = case.summary()?;
    let narrow = case.quantifier.interval(&summary, &case.estimate, 0.5)?;
    let wide = case.quantifier.interval(&summary, &case.estimate, 0.99)?;
    for (k, &share) in case.estimate.target_prior().iter().enumerate() {
        let bounds = [
            wide.lower().get(k),
            narrow.lower().get(k),
            Some(&share),
            narrow.upper().get(k),
            wide.upper().get(k),
        ];
        expect(
            !bounds.contains(&None) && bounds.is_sorted(),
            &format!("these do not rise: {bounds:?}"),
        )?;
    }
    Ok(())
}

fn streams(case: &Case<'_>) -> Outcome {
    let reversed: Vec<usize> = case.rows.iter().rev().copied().collect();
    let total = merged(case.shards(&reversed)?.into_iter().map(Ok))?;
    case.expect_estimate(&case.quantifier.solve(&total)?)
}

fn solves_in_passes(case: &Case<'_>) -> Outcome {
    let stored: Vec<Vec<u8>> = case.shards(&case.rows)?.iter().map(Summary::to_bytes).collect();
    let mut pass = |point: &[f64]| {
        merged(stored.iter().map(|bytes| Summary::from_bytes(bytes)?.reduce(point)))
    };
    let solved = case.quantifier.solve_in_passes(&mut pass, None);
    if case.method.requirements().needs_whole_batch() {
        return expect(
            matches!(solved, Err(Error::NeedsWholeBatch { .. })),
            "it did not refuse, though it says that it must",
        );
    }
    case.expect_estimate(&solved?.0)
}

fn takes_counts(case: &Case<'_>) -> Outcome {
    let count = |row: usize| row % 4;
    let repeated: Vec<usize> = case.rows.iter().flat_map(|&row| vec![row; count(row)]).collect();
    let counts = RowWeights::counts(case.rows.iter().map(|&row| count(row) as f64).collect())?;
    let encoded = case.quantifier.encode(&case.target)?;
    let counted = case.answer(&encoded.summarize_weighted(&case.rows, &counts)?)?;
    expect_near(&counted, &case.answer(&encoded.summarize(&repeated)?)?, SAME)
}

fn takes_weights(case: &Case<'_>) -> Outcome {
    let weights = RowWeights::sampling(vec![250.0; case.rows.len()])?;
    let weighted =
        case.quantifier.encode(&case.target)?.summarize_weighted(&case.rows, &weights)?;
    expect_near(&case.answer(&weighted)?, &case.answer(&case.summary()?)?, SAME)
}

fn ignores_class_order(case: &Case<'_>) -> Outcome {
    if case.method.requirements().needs_class_order() {
        return Ok(());
    }
    let last = case.holdout.n_classes() - 1;
    let order: Vec<usize> = (0..=last).rev().collect();
    let reverse = |rows: &Posteriors| Posteriors::new(rows.view().select(Axis(1), &order));
    let labels: Vec<usize> = case.holdout.labels().iter().map(|label| last - label).collect();
    let holdout = Holdout::new(reverse(case.holdout.posteriors())?, &labels)?;
    let estimate = case.method.fit(&holdout)?.estimate(&reverse(&case.target)?)?;
    let found: Vec<f64> = estimate.target_prior().iter().rev().copied().collect();
    expect_near(&found, case.estimate.target_prior(), SAME_IN_ANY_ORDER)
}

fn refuses_others(case: &Case<'_>) -> Outcome {
    let wider = simulate(&[0], &Prior::uniform(case.holdout.n_classes() + 1)?, 2)?;
    expect(case.quantifier.estimate(&wider).is_err(), "it took a target with another class")?;
    let labels = case.holdout.labels();
    let other = Holdout::new(simulate(labels, case.holdout.label_prior(), 3)?, labels)?;
    let summary = case.method.fit(&other)?.encode(&case.target)?.summarize_all();
    expect(case.quantifier.solve(&summary).is_err(), "it took the summary of another fit")
}

fn states_its_requirements(case: &Case<'_>) -> Outcome {
    let requirements = case.method.requirements();
    if !requirements.needs_several_passes() {
        let one_row = case.quantifier.encode(&case.target)?.summarize(&[0])?;
        let is_fixed = one_row.to_bytes().len() == case.summary()?.to_bytes().len();
        expect(is_fixed, "its summaries grow with the rows")?;
    }
    if !requirements.needs_train_prior() {
        let stated = case.holdout.clone().with_train_prior(case.truth.clone())?;
        case.expect_estimate(&case.method.fit(&stated)?.estimate(&case.target)?)?;
    }
    if !requirements.needs_probabilities() {
        let harden = |rows| Posteriors::new(crate::prediction::Prediction::Hard.per_row(rows));
        let holdout = Holdout::new(harden(case.holdout.posteriors())?, case.holdout.labels())?;
        let estimate = case.method.fit(&holdout)?.estimate(&harden(&case.target)?)?;
        // A mixture may do without probabilities, and still use them where there are any.
        if !requirements.needs_several_passes() {
            case.expect_estimate(&estimate)?;
        }
    }
    Ok(())
}
