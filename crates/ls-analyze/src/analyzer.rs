use std::sync::{Arc, OnceLock};

use ls_core::Classes;
use ls_quantify::{Corrector, Diagnostics, Estimate, Holdout, Quantifier};

use crate::corrections::Corrections;
use crate::error::{Error, Result};
use crate::groups::Groups;
use crate::layout::Layout;
use crate::report::Heading;

/// A fitted [`Workflow`](crate::Workflow), for any number of targets. Nothing changes it, cloning
/// is cheap, and threads can share it.
#[derive(Clone, Debug)]
pub struct Analyzer {
    pub(crate) heading: Arc<Heading>,
    pub(crate) holdout: Holdout,
    pub(crate) quantifier: Arc<dyn Quantifier>,
    /// Fitted when a test is first asked for.
    pub(crate) diagnostics: Arc<OnceLock<Diagnostics>>,
    pub(crate) layout: Layout,
    /// `None` asks for the point alone.
    pub(crate) level: Option<f64>,
    pub(crate) corrections: Option<Arc<Corrections>>,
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
            layout,
            level: Some(Self::DEFAULT_LEVEL),
            corrections: None,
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

    /// The same fit, for scores that come in another form.
    #[must_use]
    pub fn with_layout(&self, layout: Layout) -> Self {
        Self { layout, ..self.clone() }
    }

    /// The same fit, holding the corrections that it found for a target, to be saved with it.
    #[must_use]
    pub fn with_corrections(&self, corrections: Corrections) -> Self {
        Self { corrections: Some(Arc::new(corrections)), ..self.clone() }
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
        Ok(Corrections { groups, correctors })
    }

    pub(crate) fn diagnostics(&self) -> &Diagnostics {
        self.diagnostics.get_or_init(|| Diagnostics::fit(&self.holdout))
    }
}
