//! A Bayesian model of the confusion matrix (Ziegler and Czyż 2024).

use ls_core::Prior;
use ls_core::ndarray::{Array2, Axis};
use ls_store::State;

use super::bayes_cc_sampler::sample;
use crate::confusion::confusion;
use crate::error::{Error, Result, check_setting};
use crate::estimate::{Details, Estimate};
use crate::family::{FitId, FittedMoments, Matching, Prediction};
use crate::holdout::Holdout;
use crate::interval::{Covers, Interval};
use crate::quantifier::{Method, Quantifier, built_in_method};
use crate::requirements::Requirements;
use crate::warning::{Warning, WarningKind};

/// Each draw costs `K²` steps, and with more classes the flat prior outweighs any usual holdout.
const MOST_CLASSES: usize = 200;

/// With fewer rows of a class for each error that the prior adds, its recall is understated by a tenth.
const ROWS_PER_PSEUDO_COUNT: f64 = 10.0;

/// Bayesian CC: the posterior of the target prior `q`, given only predicted labels.
///
/// ```text
/// q ~ Dirichlet(1)                 φ(k) ~ Dirichlet(1), for each class k
/// the holdout's predictions for class k ~ Multinomial(φ(k))
/// the target's predictions ~ Multinomial(Σ_k q(k) φ(k))
/// ```
///
/// The estimate is the mean of the posterior's [`Draws`], and the interval has their central quantiles.
///
/// ```
/// use ls_quantify::{BayesCc, Draws, Holdout, Posteriors, Quantifier};
///
/// let holdout = Holdout::new(Posteriors::binary(&[0.0, 1.0].repeat(500))?, &[0, 1].repeat(500))?;
/// let estimate = BayesCc::new().fit(&holdout)?.estimate(&Posteriors::binary(&[0.0, 1.0, 1.0, 1.0].repeat(100))?)?;
/// let draws = estimate.details::<Draws>().expect("it is Bayesian").shares();
/// assert!(draws.column(1).iter().all(|&share| share > 0.6));
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BayesCc {
    draws: usize,
    seed: u64,
}

/// Draws from the posterior of a target prior, as the [details](Estimate::details) of its estimate.
#[derive(Debug)]
pub struct Draws(Array2<f64>);

impl Details for Draws {}

impl Draws {
    /// A row for each draw, and a column for each class.
    pub fn shares(&self) -> &Array2<f64> {
        &self.0
    }

    fn interval(&self, level: f64) -> Result<Interval> {
        let ends = |class: usize| {
            let mut sorted = self.0.column(class).to_vec();
            sorted.sort_unstable_by(f64::total_cmp);
            let outside = (0.5 * (1.0 - level) * sorted.len() as f64) as usize;
            let outside = outside.min((sorted.len() - 1) / 2);
            (sorted[outside], sorted[sorted.len() - 1 - outside])
        };
        let (lower, upper) = (0..self.0.ncols()).map(ends).unzip();
        Interval::new(level, lower, upper, Covers::PopulationPrior)
    }
}

impl Default for BayesCc {
    fn default() -> Self {
        Self { draws: 1_000, seed: 0 }
    }
}

impl BayesCc {
    /// The method with 1,000 draws.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of draws.
    #[must_use]
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// Sets their seed, which is 0 by default.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Counts the holdout's predictions for each class.
    ///
    /// # Errors
    ///
    /// [`Error::Setting`] unless there are from 100 to 100,000 draws, and [`Error::TooManyClasses`] for over 200.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedMoments> {
        let fit = FitId::new(holdout, "bayes-cc", &[self.draws as u64, self.seed]);
        FittedMoments::new(fit, holdout, self.model(holdout)?)
    }

    fn model(&self, holdout: &Holdout) -> Result<Model> {
        self.check_settings()?;
        if holdout.n_classes() > MOST_CLASSES {
            return Err(Error::TooManyClasses { found: holdout.n_classes(), limit: MOST_CLASSES });
        }
        let mut counts = confusion(holdout, Prediction::Hard);
        for (mut row, rows) in
            counts.rows_mut().into_iter().zip(holdout.independent_rows(holdout.counts()))
        {
            row *= rows;
        }
        Ok(Model { settings: self.clone(), counts })
    }
}

impl Method for BayesCc {
    built_in_method!();

    fn requirements(&self) -> Requirements {
        Requirements::moments(Prediction::Hard)
    }

    fn check_settings(&self) -> Result<()> {
        check_setting(
            "draws",
            self.draws as f64,
            (100..=100_000).contains(&self.draws),
            "from 100 to 100000",
        )
    }
}

struct Model {
    settings: BayesCc,
    /// For each true class, the holdout's rows with each prediction.
    counts: Array2<f64>,
}

impl Matching for Model {
    fn prediction(&self) -> Prediction {
        Prediction::Hard
    }

    fn solve(&self, _: &Holdout, _: &[f64]) -> Result<Estimate> {
        Err(Error::Other("Bayesian CC needs the target's number of rows".into()))
    }

    fn solve_for(&self, holdout: &Holdout, mean: &[f64], rows: f64) -> Result<Estimate> {
        let predicted = Vec::from_iter(mean.iter().map(|share| (share * rows).round() as u64));
        let draws = sample(&self.counts, &predicted, self.settings.draws, self.settings.seed);
        let target_prior = Prior::from_counts(draws.sum_axis(Axis(0)))?;
        let is_outweighed = |class: &usize| {
            self.counts.row(*class).sum() < ROWS_PER_PSEUDO_COUNT * (mean.len() - 1) as f64
        };
        let warning = Warning::about(
            WarningKind::RareClass,
            (0..mean.len())
                .filter(is_outweighed)
                .map(|class| holdout.classes()[class].clone())
                .collect(),
            "the flat prior adds a false prediction of each other class, which is much beside so few holdout rows, and \
             biases the estimate and its interval; label more rows, or use acc or auto",
        );
        Ok(Estimate::from_prior(holdout.label_prior().clone(), target_prior)?
            .with_warnings(warning)
            .with_details(Draws(draws)))
    }

    fn interval(&self, estimate: &Estimate, level: f64) -> Option<Result<Interval>> {
        let interval = estimate.details::<Draws>()?.interval(level);
        Some(interval.map(|interval| interval.widened_to(estimate.target_prior())))
    }

    fn state(&self) -> Option<State> {
        Some(
            State::of_kind("bayes-cc")
                .with_word("draws", self.settings.draws as u64)
                .with_word("seed", self.settings.seed),
        )
    }
}

/// All that it learns is a count of the holdout's rows, which are stored beside it.
pub(crate) fn restore(state: &State, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
    let settings = BayesCc { draws: state.word("draws")? as usize, seed: state.word("seed")? };
    Ok(Box::new(FittedMoments::restore(state, holdout, settings.model(holdout)?)?))
}
