use std::sync::{Arc, OnceLock};

use ls_auto::ModelAverage;
use ls_core::{Classes, Posteriors};
use ls_decide::{Decider, Plan};
use ls_diagnose::{Diagnosis, Diagnostics};
use ls_quantify::{
    Corrector, Estimate, HeldOut, Holdout, Quantifier, UnknownShare, Warning, WarningKind,
};

use crate::corrections::Corrections;
use crate::error::{Error, Result};
use crate::groups::Groups;
use crate::layout::Layout;
use crate::registry;
use crate::report::{Heading, Report, history};

/// A fitted [`Workflow`](crate::Workflow), for any number of targets. Nothing changes it, cloning
/// is cheap, and threads can share it.
#[derive(Clone, Debug)]
pub struct Analyzer {
    pub(crate) heading: Arc<Heading>,
    pub(crate) holdout: Holdout,
    pub(crate) quantifier: Arc<dyn Quantifier>,
    /// Fitted when a test is first asked for.
    pub(crate) diagnostics: Arc<OnceLock<Diagnostics>>,
    sample: Arc<OnceLock<Sample>>,
    pub(crate) layout: Layout,
    pub(crate) plan: Plan,
    /// `None` asks for the point alone.
    pub(crate) level: Option<f64>,
    pub(crate) corrections: Option<Arc<Corrections>>,
    /// Whether it is saved with its corrections alone.
    pub(crate) is_for_serving: bool,
    /// One that was opened from such a file has none.
    pub(crate) has_fit: bool,
    pub(crate) trusts_holdout: bool,
    pub(crate) judges_classifier: bool,
}

/// The holdout rows on which each target's performance and decisions are worked out.
#[derive(Debug)]
pub(crate) struct Sample {
    pub(crate) held_out: HeldOut,
    /// The classifier's own, with the classes that they predict and their cells in the tests.
    pub(crate) scores: Posteriors,
    pub(crate) predicted: Vec<usize>,
    pub(crate) cells: OnceLock<Vec<usize>>,
    /// The scores after BCTS.
    pub(crate) calibrated: OnceLock<Posteriors>,
}

impl Analyzer {
    /// The confidence level of the intervals, unless another is set.
    pub const DEFAULT_LEVEL: f64 = 0.95;

    pub(crate) fn new(
        heading: Heading,
        holdout: &Holdout,
        quantifier: Arc<dyn Quantifier>,
        layout: Layout,
    ) -> Self {
        Self {
            heading: Arc::new(heading),
            holdout: holdout.clone(),
            quantifier,
            diagnostics: Arc::default(),
            sample: Arc::default(),
            layout,
            plan: Plan::new(),
            level: Some(Self::DEFAULT_LEVEL),
            corrections: None,
            is_for_serving: false,
            has_fit: true,
            trusts_holdout: false,
            judges_classifier: true,
        }
    }

    /// The same fit, with intervals at another level, between 0 and 1.
    #[must_use]
    pub fn at_level(&self, level: f64) -> Self {
        Self { level: Some(level), ..self.clone() }
    }

    /// The same fit, with no intervals and no tests.
    #[must_use]
    pub fn point_only(&self) -> Self {
        Self { level: None, ..self.clone() }
    }

    /// The same fit, which estimates the classifier's [performance](Report::performance) only where a plan needs it.
    #[must_use]
    pub fn without_performance(&self) -> Self {
        Self { judges_classifier: false, ..self.clone() }
    }

    /// The same fit, for a holdout that is known to be out of sample, however it looks. It never gives
    /// [`Error::TrainedOnHoldout`]. A saved fit keeps this.
    #[must_use]
    pub fn trusting_holdout(&self) -> Self {
        Self { trusts_holdout: true, ..self.clone() }
    }

    /// The same fit, for scores that come in another form.
    #[must_use]
    pub fn with_layout(&self, layout: Layout) -> Self {
        let positive = layout.positive_of(self.classes().labels());
        Self {
            layout,
            heading: Arc::new(Heading { positive, ..Heading::clone(&self.heading) }),
            ..self.clone()
        }
    }

    /// The same fit, which also decides on each target's rows as `plan` says. A goal is for the positive
    /// class of the [`Layout`], or else the conventional one.
    ///
    /// ```
    /// use ls_analyze::{Costs, Holdout, Plan, Posteriors, Target, Workflow};
    ///
    /// let holdout = Holdout::new(Posteriors::binary(&[0.25, 0.75])?, &[0, 1])?;
    /// let analyzer = Workflow::new().method("pacc")?.fit(&holdout)?;
    /// let plan = Plan::new().with_costs(Costs::of_misses(analyzer.classes(), &[("1", 3.0)])?);
    ///
    /// // Class 1's odds have tripled, and it costs three times as much: act from odds of 1 to 9.
    /// let rows = Posteriors::binary(&[0.25, 0.75, 0.75, 0.75])?;
    /// let analysis = analyzer.with_plan(plan)?.analyze(&Target::new(&rows))?;
    /// let report = &analysis.reports()[0];
    /// let (_, thresholds) = report.decisions().and_then(|found| found.thresholds()).expect("two classes");
    /// assert!((thresholds[0].score() - 0.1).abs() < 1e-9);
    /// assert_eq!(analysis.corrections().correct(&Target::new(&rows))?.decisions(), [Some("1"); 4]);
    /// # Ok::<(), ls_analyze::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A plan that does not fit the classes or the holdout, and those of
    /// [`check_correctable`](Self::check_correctable). For a goal,
    /// [`Error::NoPositiveClass`] and [`Error::NoScore`].
    pub fn with_plan(&self, plan: Plan) -> Result<Self> {
        let classes = self.classes().labels();
        if !self.has_fit && plan == self.plan {
            return Ok(self.clone());
        }
        if plan != Plan::new() {
            self.check_correctable()?;
        }
        if plan.goal().is_some() && !self.layout.has_scores() {
            return Err(Error::NoScore);
        }
        if plan.goal().is_some() && classes.len() == 2 && self.heading.positive.is_none() {
            return Err(Error::NoPositiveClass { classes: classes.to_vec() });
        }
        plan.check(self.holdout.counts(), self.heading.positive.unwrap_or(0))
            .map_err(|error| error.named(classes))?;
        Ok(Self { plan, ..self.clone() })
    }

    /// What it decides.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The same fit, holding the corrections that it found for a target. It is then saved for serving: with
    /// those, and without the holdout's rows or the power to estimate.
    #[must_use]
    pub fn with_corrections(&self, corrections: Corrections) -> Self {
        Self { corrections: Some(Arc::new(corrections)), is_for_serving: true, ..self.clone() }
    }

    /// The method's name, with any settings.
    pub fn method(&self) -> &str {
        &self.heading.method
    }

    /// The classes, in the order of the posteriors' columns.
    pub fn classes(&self) -> &Classes<String> {
        &self.heading.classes
    }

    /// The form in which the scores come.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The fitted method.
    pub fn quantifier(&self) -> &Arc<dyn Quantifier> {
        &self.quantifier
    }

    /// The corrections that it holds.
    ///
    /// # Errors
    ///
    /// [`Error::NoCorrection`] if it holds none, and those of
    /// [`check_correctable`](Self::check_correctable).
    pub fn corrections(&self) -> Result<&Corrections> {
        self.check_correctable()?;
        self.corrections.as_deref().ok_or(Error::NoCorrection)
    }

    /// Whether it is saved with the holdout's rows, so that its file should be kept private.
    pub fn saves_rows(&self) -> bool {
        !self.is_for_serving
    }

    /// Checks that it can estimate.
    ///
    /// # Errors
    ///
    /// [`Stored`](ls_quantify::Error::Stored) if it was opened from a file that was saved for serving.
    pub fn check_fitted(&self) -> Result<()> {
        if self.has_fit { Ok(()) } else { Err(crate::serving::no_fit().into()) }
    }

    /// Checks that there are probabilities to correct.
    ///
    /// # Errors
    ///
    /// [`Error::NeedsProbabilities`] if there are only predicted labels, and the method learns none.
    pub fn check_correctable(&self) -> Result<()> {
        if self.layout.is_hard
            && !self.quantifier.recalibration().is_some_and(|steps| steps.calibrates())
        {
            return Err(Error::NeedsProbabilities {
                what: "a correction".to_owned(),
                advice: "; use auto, which learns them".to_owned(),
            });
        }
        Ok(())
    }

    /// This fit's corrections for estimates from anywhere, with the same classes in the same
    /// order: one with no group, or one for each group.
    ///
    /// # Errors
    ///
    /// No estimate, one for another number of classes, or several of which one has no group.
    pub fn corrections_for<'a>(
        &self,
        estimates: impl IntoIterator<Item = (Option<&'a str>, &'a Estimate)>,
    ) -> Result<Corrections> {
        let mut groups = Groups::default();
        let mut correctors = Vec::new();
        for (position, (group, estimate)) in estimates.into_iter().enumerate() {
            if let Some(name) = group {
                groups.insert(position, name)?;
            }
            correctors.push(Corrector::new(
                self.classes(),
                Arc::clone(&self.quantifier),
                estimate,
            )?);
        }
        let found = groups.names().len();
        if correctors.len() != found.max(1) {
            return Err(Error::RowCount {
                what: "different groups",
                rows: correctors.len(),
                found,
            });
        }
        Ok(Corrections { groups, deciders: vec![Decider::default(); correctors.len()], correctors })
    }

    /// Checks that the classifier was not plainly trained on the holdout, as far as that and these reports show.
    ///
    /// # Errors
    ///
    /// [`Error::TrainedOnHoldout`], unless the holdout is [trusted](Self::trusting_holdout) or the method takes nothing
    /// from its scores.
    pub fn check_holdout(&self, reports: &[Report]) -> Result<()> {
        self.check_holdout_beside(&Vec::from_iter(reports.iter().filter_map(Report::diagnosis)))
    }

    /// Whether a target's cells are counted: for its tests, or else to check a suspect holdout.
    pub(crate) fn counts_cells(&self) -> bool {
        self.level.is_some() || (!self.trusts_holdout && self.diagnostics().suspects_training())
    }

    pub(crate) fn check_holdout_beside(&self, diagnoses: &[Diagnosis]) -> Result<()> {
        let ignores_scores = !self.is_calibrated_first()
            && registry::method(self.method())
                .is_ok_and(|method| !method.requirements().needs_holdout_scores());
        if self.trusts_holdout || ignores_scores {
            return Ok(());
        }
        match self.diagnostics().evidence_of_training(diagnoses) {
            Some(evidence) => Err(Error::TrainedOnHoldout { evidence }),
            None => Ok(()),
        }
    }

    pub(crate) fn holdout_warning(&self, diagnosis: &Diagnosis) -> Option<Warning> {
        let is_settled = |warning: &Warning| {
            self.trusts_holdout && warning.kind() == WarningKind::TrainedOnHoldout
        };
        self.diagnostics().holdout_warning(diagnosis).filter(|warning| !is_settled(warning))
    }

    pub(crate) fn unknown_share(
        &self,
        estimate: &Estimate,
    ) -> ls_quantify::Result<Option<UnknownShare>> {
        let level = self.level.unwrap_or(Self::DEFAULT_LEVEL);
        ModelAverage::of(estimate).map_or(Ok(None), |average| average.unknown(level))
    }

    pub(crate) fn unused_periods(&self, estimate: &Estimate) -> Option<Warning> {
        (self.holdout.periods().is_some() && history(estimate).is_none()).then(|| {
            let message = format_args!(
                "{} learns nothing from the holdout's periods; only auto does, where it allows for drift",
                self.method()
            );
            Warning::new(WarningKind::UnusedPeriods, message)
        })
    }

    pub(crate) fn sample(&self) -> Result<&Sample> {
        self.check_fitted()?;
        if self.sample.get().is_none() {
            let held_out = HeldOut::new(&self.holdout, &self.quantifier)?;
            let scores = self.holdout.posteriors().select(held_out.rows())?;
            let _ = self.sample.set(Sample {
                held_out,
                predicted: scores.predicted(),
                scores,
                cells: OnceLock::new(),
                calibrated: OnceLock::new(),
            });
        }
        Ok(self.sample.wait())
    }

    pub(crate) fn diagnostics(&self) -> &Diagnostics {
        ls_kernels::cached(&self.diagnostics, || Diagnostics::fit(&self.holdout))
    }
}
