//! A regression of one class on covariates, and its report.

use ls_core::{Classes, Label, Verdicts, conventional_positive};
use ls_quantify::Warning;
use ls_render::Table;
use ls_survey::regression::{Model, Regression, Rows, Term};
use ls_time::Unit;

use crate::covariates::{Covariates, Times};
use crate::error::{Error, Result};
use crate::labels::fitted_sets;
use crate::shares::percent_level;
use crate::target::Target;

/// A pass over a partly labelled target, after which a [regression](ls_survey::regression) is fitted. It holds every row.
#[derive(Clone, Debug)]
pub struct Regressor {
    classes: Vec<String>,
    positive: usize,
    rows: Rows,
    cluster_name: Option<String>,
}

impl Regressor {
    /// The outcome is whether a row is of the class at `positive`, or else of the conventional one of two. If the scores are
    /// from `verdicts` that were fitted on this target's own labels, the intervals allow for that.
    ///
    /// # Errors
    ///
    /// [`Error::NoOutcome`].
    pub fn new<L: Label>(
        classes: &Classes<L>,
        verdicts: Option<&Verdicts>,
        positive: Option<usize>,
    ) -> Result<Self> {
        let classes = Vec::from_iter(classes.labels().iter().map(ToString::to_string));
        let positive = positive
            .or_else(|| conventional_positive(&classes))
            .filter(|&class| class < classes.len());
        let Some(positive) = positive else { return Err(Error::NoOutcome { classes }) };
        let rows = Rows::new(positive).with_fitted_means(fitted_sets(verdicts));
        Ok(Self { classes, positive, rows, cluster_name: None })
    }

    /// Takes the next block, with all of its rows, labelled or not.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`].
    pub fn add(&mut self, target: &Target<'_>) -> Result<()> {
        let (expected, found) = (self.classes.len(), target.posteriors.n_classes());
        if found != expected {
            return Err(Error::ClassCount { expected, found });
        }
        self.cluster_name = target.cluster_ids().map(|(name, _)| name.to_owned());
        for (row, probabilities) in target.posteriors.rows().enumerate() {
            self.rows.add(&target.row(row, probabilities))?;
        }
        Ok(())
    }

    /// Fits a model on covariates that have a value for each row so far.
    ///
    /// # Errors
    ///
    /// [`Error::Regression`], [`Error::NoCategory`] and [`Error::NoTimes`].
    pub fn fit(
        &self,
        covariates: &Covariates,
        model: Model,
        level: f64,
    ) -> Result<RegressionReport> {
        let regression = self.rows.fit(covariates.checked()?, model, level)?;
        Ok(RegressionReport {
            positive: self.classes[self.positive].clone(),
            model,
            level,
            times: covariates.times.clone(),
            cluster_name: self.cluster_name.clone(),
            warnings: regression.warnings().to_vec(),
            regression,
        })
    }
}

/// The command's text and JSON, and Python's `Regression`, are views of it.
#[derive(Clone, Debug)]
pub struct RegressionReport {
    positive: String,
    model: Model,
    level: f64,
    regression: Regression,
    pub(crate) times: Vec<Times>,
    cluster_name: Option<String>,
    warnings: Vec<Warning>,
}

impl RegressionReport {
    /// The class whose share was modelled.
    pub fn positive(&self) -> &str {
        &self.positive
    }

    /// The model.
    pub fn model(&self) -> Model {
        self.model
    }

    /// The confidence level of each term's interval.
    pub fn level(&self) -> f64 {
        self.level
    }

    /// The coefficients, and the numbers of rows.
    pub fn regression(&self) -> &Regression {
        &self.regression
    }

    /// If a covariate has dates, the unit that it counts, and the date that is its 0.
    pub fn time_scale(&self, covariate: &str) -> Option<(Unit, &str)> {
        self.times
            .iter()
            .find(|times| times.covariate == covariate)
            .map(|times| (times.unit, times.start.as_str()))
    }

    /// If the rows are in clusters, what those are called, and their number.
    pub fn clusters(&self) -> Option<(&str, usize)> {
        self.cluster_name.as_deref().zip(self.regression.clusters())
    }

    /// Every reason to doubt the result.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Adds warnings, such as those from reading.
    pub fn warn(&mut self, warnings: impl IntoIterator<Item = Warning>) {
        self.warnings.extend(warnings);
    }

    /// A header and a row for each term, with every digit.
    pub fn records(&self) -> Vec<Vec<String>> {
        let header = ["term", "coefficient", "standard_error", "lower", "upper", "p_value"]
            .map(String::from)
            .into();
        let row = |term: &Term| {
            let numbers =
                [term.coefficient, term.standard_error, term.lower, term.upper, term.p_value];
            [term.kind.to_string()]
                .into_iter()
                .chain(numbers.map(|number| format!("{number:?}")))
                .collect()
        };
        [header].into_iter().chain(self.regression.terms().iter().map(row)).collect()
    }

    /// The same for a reader. Each row has the decimals that give its standard error two digits.
    pub fn table(&self) -> Table {
        let row = |term: &Term| {
            let decimals = (1.0 - term.standard_error.log10().floor()).clamp(1.0, 20.0) as usize;
            let numbers = [term.coefficient, term.standard_error, term.lower, term.upper];
            let p_value = if term.p_value < 0.001 {
                "<0.001".to_owned()
            } else {
                format!("{:.3}", term.p_value)
            };
            let cells =
                numbers.map(|number| format!("{number:.decimals$}")).into_iter().chain([p_value]);
            (term.kind.to_string(), cells.map(Into::into).collect())
        };
        let scale = if self.model == Model::Linear { "share" } else { "log-odds" };
        let mut caption = format!(
            "The coefficients are on the scale of its {scale}, with {} intervals. They rest on {} rows, of which {} have labels.",
            percent_level(self.level),
            self.regression.rows(),
            self.regression.labelled_rows()
        );
        caption.extend(self.clusters().map(|(name, count)| {
            format!(" The standard errors allow for {count} clusters by {name}.")
        }));
        for Times { covariate, unit, start } in &self.times {
            caption += &format!(" The term {covariate} counts {}s since {start}.", unit.name());
        }
        Table {
            title: format!("A {} model of {}", self.model.name(), self.positive),
            caption,
            header: ["term", "coefficient", "standard error", "lower", "upper", "p-value"]
                .map(String::from)
                .into(),
            rows: self.regression.terms().iter().map(row).collect(),
            text_columns: 1,
        }
    }
}
