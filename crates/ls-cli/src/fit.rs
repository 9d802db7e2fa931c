//! From a holdout, or from a saved quantifier, to a fitted analyzer.

use std::path::{Path, PathBuf};

use clap::Args;
use ls_analyze::{Analyzer, Plan, RowWeights, Workflow};
use ls_io::{LabelledScores, ScoreForm};
use ls_quantify::{Calibration, Holdout};

use crate::failure::{Failure, Result, about, usage};
use crate::flags::stated_positive;
use crate::help::{self, methods_help};
use crate::inputs::Inputs;
use crate::periods::{self, Batches};
use crate::saved::{open_quantifier, score_form};
use crate::shares::Shares;

#[derive(Args, Clone)]
pub struct FitFlags {
    /// Probabilities or verdicts for labelled rows that the classifier was not trained on
    #[arg(long, value_name = "FILE")]
    holdout: Option<PathBuf>,

    #[arg(long, requires = "holdout", help = methods_help() + " [default: auto]", help_heading = help::FITTING)]
    method: Option<String>,

    /// The holdout's column of periods or sites, from which auto learns how this data drifts [default: the
    /// column of --by or --time, if the holdout has it]
    #[arg(long, value_name = "COLUMN", requires = "holdout", help_heading = help::FITTING)]
    holdout_by: Option<String>,

    /// The holdout's column that says how many identical rows each stands for
    #[arg(long, value_name = "COLUMN", requires = "holdout", help_heading = help::ROWS)]
    holdout_count: Option<String>,

    /// The holdout's column of sampling weights
    #[arg(long, value_name = "COLUMN", requires = "holdout", help_heading = help::ROWS)]
    holdout_weight: Option<String>,

    /// Use the holdout even if the classifier seems to have been trained on it
    #[arg(long, help_heading = help::FITTING)]
    trust_holdout: bool,

    /// A file from --save, in place of --holdout and --method
    #[arg(long, value_name = "FILE",
          conflicts_with_all = ["holdout", "holdout_labels", "holdout_by", "holdout_count", "holdout_weight", "method", "train_prior", "calibration"], help_heading = help::FITTING)]
    quantifier: Option<PathBuf>,

    /// The holdout's labels, if they are not a column of it
    #[arg(long, value_name = "FILE", requires = "holdout", help_heading = help::FITTING)]
    holdout_labels: Option<PathBuf>,

    /// The prior that the classifier was trained under [default: the holdout's label frequency]
    #[arg(long, value_name = "SHARES", allow_hyphen_values = true, requires = "holdout", help_heading = help::FITTING)]
    train_prior: Option<Shares>,

    /// Calibrate before the method: ts, bcts, nbvs or vs
    #[arg(long, value_name = "KIND", requires = "holdout", help_heading = help::FITTING)]
    calibration: Option<Calibration>,
}

/// What has been read, and not yet fitted, so that a bad target or path is refused before the work.
pub struct Source<'a> {
    pub form: ScoreForm,
    /// That which was saved, if any.
    pub plan: Plan,
    is_trusted: bool,
    fit: Box<dyn FnOnce(Option<usize>) -> Result<Analyzer> + 'a>,
}

impl Source<'_> {
    /// `positive` is the class whose share a single number in `--train-prior` is.
    pub fn fit(self, positive: Option<usize>) -> Result<Analyzer> {
        let analyzer = (self.fit)(positive)?;
        Ok(if self.is_trusted { analyzer.trusting_holdout() } else { analyzer })
    }
}

impl FitFlags {
    /// The same flags, with this method unless they name one.
    pub fn or_method(&self, method: Option<String>) -> Self {
        Self { method: self.method.clone().or(method), ..self.clone() }
    }

    /// Reads the holdout or the quantifier, if there is one.
    pub fn open(
        &self,
        inputs: &mut Inputs,
        batches: Option<Batches<'_>>,
    ) -> Result<Option<Source<'_>>> {
        inputs.options.ignore.extend(self.holdout_by.clone());
        if let Some(path) = &self.quantifier {
            let mut analyzer = open_quantifier(inputs, path)?;
            analyzer.check_fitted().map_err(about(&path.display().to_string()))?;
            if let Some(class) =
                stated_positive(&score_form(&analyzer)?, inputs.options.positive.as_deref())?
            {
                let mut layout = analyzer.layout().clone();
                if let Some(saved) = layout.positive.filter(|&saved| saved != class) {
                    let [saved, stated] =
                        [saved, class].map(|class| &analyzer.classes().labels()[class]);
                    return Err(Failure::Usage(format!(
                        "--positive: the quantifier takes a single score as that of '{saved}'; leave the flag out or, \
                         to ask about '{stated}', name each score column for its class and fit again"
                    )));
                }
                layout.positive = Some(class);
                analyzer = analyzer.with_layout(layout);
            }
            return Ok(Some(Source {
                form: score_form(&analyzer)?,
                plan: analyzer.plan().clone(),
                is_trusted: self.trust_holdout,
                fit: Box::new(|_| Ok(analyzer)),
            }));
        }
        self.holdout.as_deref().map(|path| self.open_holdout(inputs, path, batches)).transpose()
    }

    fn workflow(&self) -> Result<Workflow> {
        let mut workflow = Workflow::new();
        if let Some(method) = &self.method {
            workflow = workflow.method(method).map_err(usage("--method"))?;
        }
        if let Some(calibration) = self.calibration {
            workflow = workflow.calibration(calibration);
        }
        Ok(workflow)
    }

    fn open_holdout(
        &self,
        inputs: &mut Inputs,
        path: &Path,
        batches: Option<Batches<'_>>,
    ) -> Result<Source<'_>> {
        let workflow = self.workflow()?;
        inputs.options.holdout_count.clone_from(&self.holdout_count);
        inputs.options.holdout_weight.clone_from(&self.holdout_weight);
        let file = inputs.open(path)?;
        let labels = inputs.open_optional(self.holdout_labels.as_deref())?;
        let scores = LabelledScores::read(&file, labels.as_ref())?;
        let form = scores.form();
        let advice = scores.unseen_advice().map(|advice| format!("; {advice}")).unwrap_or_default();
        let mut holdout = Holdout::from_indices(scores.posteriors, &scores.classes, &scores.labels)
            .map_err(|error| about(file.name())(format!("{error}{advice}")))?;
        let periods = match (&self.holdout_by, batches.filter(|_| workflow.uses_periods())) {
            (Some(column), _) => Some(periods::read(column, &file, Some(&form), labels.as_ref())?),
            (None, Some(batches)) => batches.find(&file, &form, labels.as_ref())?,
            (None, None) => None,
        };
        if let Some(periods) = periods {
            holdout = holdout.holdout_by(&periods).map_err(about(file.name()))?;
        }
        let weights =
            RowWeights::new(scores.counts, scores.weights).map_err(|error| match error {
                ls_quantify::Error::RowWeight { row, what, value, expected, .. } => {
                    let advice = if what == "count" {
                        "; for sampling weights, use --holdout-weight"
                    } else {
                        ""
                    };
                    about(file.name())(format!(
                        "row {} of the data: the {what} is {value}; it must be {expected}{advice}",
                        row + 1
                    ))
                }
                _ => about(file.name())(error),
            })?;
        holdout = holdout
            .sampled(weights.as_ref(), scores.clusters.as_deref())
            .map_err(about(file.name()))?;
        let mut layout = ls_convert::layout(&form);
        layout.is_logits = inputs.options.logits;
        layout.positive =
            stated_positive(&form, inputs.options.positive.as_deref())?.or(form.positive);
        let workflow = workflow.layout(layout);
        workflow.check(holdout.n_classes()).map_err(about(file.name()))?;

        let fit = move |positive| {
            if let Some(shares) = &self.train_prior {
                let prior = shares.prior(&scores.classes, positive, "--train-prior")?;
                holdout = holdout.with_train_prior(prior).map_err(about("--train-prior"))?;
            }
            workflow.fit(&holdout).map_err(about(file.name()))
        };
        Ok(Source { form, plan: Plan::new(), is_trusted: self.trust_holdout, fit: Box::new(fit) })
    }
}
