use std::collections::BTreeSet;
use std::sync::Arc;

use ls_core::{ClassId, Classes, Verdicts};
use ls_quantify::{
    Calibrated, Calibration, CalibrationQuality, Holdout, Method, Quantifier, Warning, WarningKind,
};

use crate::analyzer::Analyzer;
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::registry;
use crate::report::Heading;

const DEFAULT_METHOD: &str = "auto";

/// The settings of the whole job. Its [`fit`](Self::fit) gives an [`Analyzer`].
#[derive(Clone, Debug, Default)]
pub struct Workflow {
    method: Option<(String, Arc<dyn Method>)>,
    calibration: Option<Calibration>,
    layout: Layout,
}

impl Workflow {
    /// The default, whose method is `auto`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses a method of the [`registry`] by its name, with any settings.
    ///
    /// # Errors
    ///
    /// Those of [`registry::method`].
    pub fn method(self, spec: &str) -> Result<Self> {
        Ok(self.own_method(spec, registry::method(spec)?))
    }

    /// Chooses any method, which reports call `name`. Only a built-in one can be saved.
    #[must_use]
    pub fn own_method(self, name: &str, method: impl Method + 'static) -> Self {
        Self { method: Some((name.to_owned(), Arc::new(method))), ..self }
    }

    /// Calibrates before the method, and reports how much that gained.
    #[must_use]
    pub fn calibration(self, calibration: Calibration) -> Self {
        Self { calibration: Some(calibration), ..self }
    }

    /// States the form in which the scores come.
    #[must_use]
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// States that the scores are a judge's verdicts, as [`Verdicts::posteriors`] gives them.
    ///
    /// ```
    /// use ls_analyze::{Classes, Holdout, Target, Verdicts, Workflow};
    ///
    /// let classes = Classes::new(["fail", "pass"])?;
    /// let said = ["bad", "unsure", "unsure", "good"].repeat(50);
    /// let truth = [0, 0, 1, 1].repeat(50);
    /// let verdicts = Verdicts::fit(&classes, &said, &Vec::from_iter(truth.iter().copied().map(Some)))?;
    /// let holdout = Holdout::from_indices(verdicts.posteriors(&said)?, &classes, &truth)?;
    /// let analyzer = Workflow::new().verdicts(verdicts.clone()).fit(&holdout)?;
    ///
    /// let today = verdicts.posteriors(&[vec!["bad"; 10], vec!["unsure"; 40], vec!["good"; 30]].concat())?;
    /// let report = &analyzer.analyze(&Target::new(&today))?.reports()[0];
    /// assert!((report.estimate().target_prior()[1] - 0.75).abs() < 0.03);
    /// # Ok::<(), ls_analyze::Error>(())
    /// ```
    #[must_use]
    pub fn verdicts(mut self, verdicts: Verdicts) -> Self {
        self.layout.is_hard = verdicts.are_classes();
        self.layout.verdicts = Some(verdicts);
        self
    }

    /// Whether its method learns from the holdout's periods.
    pub fn uses_periods(&self) -> bool {
        self.chosen().is_ok_and(|(_, method)| method.requirements().uses_periods())
    }

    /// Checks that the method can take such data, before any work goes into a holdout.
    ///
    /// # Errors
    ///
    /// A setting that is out of range, more classes than the method takes, or
    /// [`Error::NeedsProbabilities`].
    pub fn check(&self, n_classes: usize) -> Result<()> {
        let (name, method) = self.chosen()?;
        let requirements = method.requirements();
        method.check_settings()?;
        requirements.check_classes(n_classes)?;
        if self.layout.is_hard && (self.calibration.is_some() || requirements.calibrates()) {
            let advice = format!("; use {}, with none", registry::hard_names().join(", "));
            return Err(Error::NeedsProbabilities { what: "calibration".to_owned(), advice });
        }
        if self.layout.is_hard && requirements.needs_probabilities() {
            let advice = format!("; use {}", registry::hard_names().join(", "));
            return Err(Error::NeedsProbabilities { what: name, advice });
        }
        Ok(())
    }

    /// Fits the calibration and the method. If no training prior was stated, and a method finds that the scores
    /// contradict the label frequency, it takes [the one that they imply](Holdout::implied_train_prior).
    ///
    /// # Errors
    ///
    /// Those of [`check`](Self::check) and of the method's own fit, and [`Error::TooFewVerdicts`].
    pub fn fit(&self, holdout: &Holdout) -> Result<Analyzer> {
        self.check(holdout.n_classes())?;
        self.check_verdicts(holdout)?;
        let (name, method) = self.chosen()?;
        let mut heading = heading(name, holdout, &self.layout)?;
        let quantifier: Arc<dyn Quantifier> = match self.calibration {
            Some(calibration) => {
                let fitted = Calibrated::new(calibration, Arc::clone(&method)).fit(holdout)?;
                let calibrated = fitted.calibrator().calibrated_holdout()?;
                heading.calibration_after = Some(CalibrationQuality::of(&calibrated));
                Arc::new(fitted)
            }
            None => method.fit(holdout)?.into(),
        };
        let mut analyzer = Analyzer::new(heading, holdout, quantifier, self.layout.clone());
        if self.calibration.is_none()
            && trusts_wrong_prior(&*method, analyzer.quantifier(), holdout)?
        {
            let holdout = holdout.clone().with_train_prior(holdout.implied_train_prior()?)?;
            let message = "the holdout's scores contradict its label frequency as the training prior, so the \
                 prior that they imply is the source prior; state another if you know it, or use a method that \
                 calibrates, such as auto";
            let prior_warning = Some(Warning::new(WarningKind::TrainPriorMismatch, message));
            let heading = Heading { prior_warning, ..Heading::clone(&analyzer.heading) };
            analyzer =
                Analyzer::new(heading, &holdout, method.fit(&holdout)?.into(), self.layout.clone());
        }
        Ok(analyzer)
    }

    /// With predicted labels, a moment method that was chosen for them may go on. It warns of the classes
    /// that it cannot tell apart, and may still give the others.
    fn check_verdicts(&self, holdout: &Holdout) -> Result<()> {
        let is_chosen = self
            .method
            .as_ref()
            .is_some_and(|(_, method)| !method.requirements().needs_several_passes());
        let verdicts = match &self.layout.verdicts {
            _ if self.layout.is_hard && is_chosen => return Ok(()),
            _ if self.layout.is_hard => BTreeSet::from_iter(holdout.posteriors().predicted()).len(),
            Some(verdicts) => verdicts.names().len(),
            None => return Ok(()),
        };
        let classes = holdout.n_classes();
        let advice = if self.layout.is_hard {
            ". The method acc, if you name it, still estimates those that are told apart"
        } else {
            ""
        };
        if verdicts < classes {
            Err(Error::TooFewVerdicts { verdicts, classes, advice })
        } else {
            Ok(())
        }
    }

    fn chosen(&self) -> Result<(String, Arc<dyn Method>)> {
        if let Some(chosen) = &self.method {
            return Ok(chosen.clone());
        }
        Ok((DEFAULT_METHOD.to_owned(), registry::method(DEFAULT_METHOD)?.into()))
    }
}

/// Whether a method that takes the scores at their word finds that they contradict a training prior which
/// nobody stated.
fn trusts_wrong_prior(
    method: &dyn Method,
    fitted: &dyn Quantifier,
    holdout: &Holdout,
) -> Result<bool> {
    let requirements = method.requirements();
    if requirements.needs_holdout_scores()
        || !requirements.needs_train_prior()
        || holdout.train_prior() != holdout.label_prior()
    {
        return Ok(false);
    }
    let estimate = fitted.estimate(&holdout.posteriors().select(&[0])?)?;
    Ok(estimate.warnings().iter().any(|warning| warning.kind() == WarningKind::TrainPriorMismatch))
}

pub(crate) fn heading(method: String, holdout: &Holdout, layout: &Layout) -> Result<Heading> {
    let classes = Classes::new(holdout.classes().iter().map(ClassId::name).map(str::to_owned))?;
    let calibration = (!layout.is_hard).then(|| CalibrationQuality::of(holdout));
    let positive = layout.positive_of(classes.labels());
    let order = layout.has_scores().then(|| holdout.posteriors().better_order(holdout.labels()));
    let order_warning = order.flatten().map(|order| {
        let names: Vec<&str> = order.iter().map(|&class| classes.labels()[class].as_str()).collect();
        let message = format_args!(
            "the holdout's columns seem to be in another order: its labels fit far better if their classes are {}",
            names.join(",")
        );
        Warning::new(WarningKind::ColumnOrder, message)
    });
    Ok(Heading {
        method,
        classes,
        positive,
        calibration,
        calibration_after: None,
        order_warning,
        prior_warning: None,
    })
}
