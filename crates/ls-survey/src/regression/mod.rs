//! A linear or logistic model of one class on covariates, from scores for all rows and labels for a sample.
//!
//! Let `y` be 1 for a row of the class, and `x` its terms. Both models solve `Σ w x μ(xᵀθ) = Σ w x y` over all rows, with the
//! sampling weights `w`. Only the totals on the right need labels. They are estimated as survey sampling does, by
//! a regression of the labels on the scores and on `x`. That needs the labelled rows to be a random sample, and
//! needs nothing of the classifier's errors. It is a form of design-based supervised learning (Egami et al. 2023),
//! and close to PPI++ (Angelopoulos, Duchi and Zrnic 2023).
//!
//! ```
//! use ls_survey::TargetRow;
//! use ls_survey::regression::{Covariate, Model, Rows};
//!
//! // The share is 1/4 in the year 0 and 3/4 in the year 1. The scores see no difference.
//! let mut rows = Rows::new(1);
//! for row in 0..4000 {
//!     let is_of_class = (row / 2 % 4 == 0) == (row % 2 == 0);
//!     rows.add(&TargetRow::new(&[0.5, 0.5], (row < 400).then_some(usize::from(is_of_class))))?;
//! }
//! let year = Covariate::numbers("year", (0..4000).map(|row| Some(f64::from(row % 2))).collect());
//! let fit = rows.fit(&[year], Model::Linear, 0.95)?;
//! assert!((fit.terms()[1].coefficient - 0.5).abs() < 1e-9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod design;
mod error;
mod model;
mod prediction;
mod sample;
mod variance;

use ls_quantify::intervals::critical_value;
use ls_quantify::{Warning, check_usable};
use statrs::distribution::{ContinuousCDF, StudentsT};

pub use design::{Covariate, TermKind};
pub use error::Error;
pub use model::Model;

use crate::sample::TargetRow;
use prediction::Prediction;
use sample::{Row, Sample};

/// Past this many degrees of freedom Student's distribution is the normal one, to four digits.
const MOST_FREEDOM: f64 = 1e4;

/// Gathers the rows of a regression in memory. The labelled ones must be a random sample, or come from a
/// [`Picker`](crate::Picker).
#[derive(Clone, Debug)]
pub struct Rows {
    class: usize,
    rows: Vec<Row>,
    fitted_means: usize,
}

impl Rows {
    /// No rows yet. The outcome is whether a row is of this class, which one of no known class is not.
    pub fn new(class: usize) -> Self {
        Self { class, rows: Vec::new(), fitted_means: 1 }
    }

    /// States that the probabilities are these same labels' means, in so many sets of rows. The intervals allow for that.
    #[must_use]
    pub fn with_fitted_means(self, sets: usize) -> Self {
        Self { fitted_means: sets.max(1), ..self }
    }

    /// Takes a row. Give it every row, labelled or not.
    ///
    /// # Errors
    ///
    /// Those of [`TargetRow::check`], or a row with no probability for the class.
    pub fn add(&mut self, row: &TargetRow<'_>) -> ls_quantify::Result<()> {
        row.check(row.probabilities.len())?;
        check_usable("the outcome", self.class < row.probabilities.len(), "a class")?;
        self.rows.push(Row::of(row, self.class));
        Ok(())
    }

    /// Fits the model, with an intercept. Each covariate has a value for each row, and a row that lacks one is left out.
    ///
    /// # Errors
    ///
    /// Covariates that determine no model, or labels that cannot support it: see [`Error`].
    pub fn fit(
        &self,
        covariates: &[Covariate],
        model: Model,
        level: f64,
    ) -> Result<Regression, Error> {
        critical_value(level)?;
        let (sample, warnings) = Sample::new(&self.rows, covariates)?;
        let mut prediction = Prediction::new(&sample, None)?;
        let mut solution = model.solve(&sample, &prediction.totals)?;
        if model == Model::Logistic {
            // No straight line in `x` follows this model's own curve, so that becomes a term of the prediction.
            prediction = Prediction::new(&sample, Some(&solution.means))?;
            solution = model.solve(&sample, &prediction.totals)?;
        }
        let spreads = variance::spreads(&sample, &prediction, &solution, self.fitted_means);
        let coefficients = sample.design.to_own_units().dot(&solution.coefficients);
        let term = |((kind, coefficient), spread): ((&TermKind, f64), variance::Spread)| {
            let standard_error = spread.variance.sqrt();
            let student = StudentsT::new(0.0, 1.0, spread.freedom.clamp(1.0, MOST_FREEDOM)).ok();
            let student = student.filter(|_| coefficient.is_finite() && standard_error.is_finite());
            let student = student.ok_or_else(|| Error::Scale { term: kind.to_string() })?;
            let margin = standard_error * student.inverse_cdf(0.5 + 0.5 * level);
            let statistic = coefficient.abs() / standard_error.max(f64::MIN_POSITIVE);
            Ok(Term {
                kind: kind.clone(),
                coefficient,
                standard_error,
                lower: coefficient - margin,
                upper: coefficient + margin,
                p_value: 2.0 * student.sf(statistic),
            })
        };
        let terms = sample.design.kinds.iter().zip(coefficients).zip(spreads).map(term);
        Ok(Regression {
            terms: terms.collect::<Result<_, Error>>()?,
            rows: sample.rows.iter().map(|row| row.count).sum::<f64>() as usize,
            labelled_rows: sample.n_labels() as usize,
            clusters: sample.n_clusters,
            warnings,
        })
    }
}

/// A fitted model.
#[derive(Clone, Debug)]
pub struct Regression {
    terms: Vec<Term>,
    rows: usize,
    labelled_rows: usize,
    clusters: Option<usize>,
    warnings: Vec<Warning>,
}

/// One coefficient of a [`Regression`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Term {
    /// What it measures, which displays as its name.
    pub kind: TermKind,
    /// On the scale of a share or, in a logistic model, of log-odds.
    pub coefficient: f64,
    /// It allows for the sampling of the rows, and of the labels among them.
    pub standard_error: f64,
    /// The lower end of its interval.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
    /// That of the two-sided test that it is 0.
    pub p_value: f64,
}

impl Regression {
    /// The intercept, and then each covariate's terms.
    pub fn terms(&self) -> &[Term] {
        &self.terms
    }

    /// The number of rows that were used. A row with a count is that many.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// How many of those have labels.
    pub fn labelled_rows(&self) -> usize {
        self.labelled_rows
    }

    /// The number of clusters, if some have several rows.
    pub fn clusters(&self) -> Option<usize> {
        self.clusters
    }

    /// Warnings of rows or labels that were left out.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
