use ls_core::Posteriors;
use ls_store::State;

use crate::calibrated_by::CalibratedBy;
use crate::calibration::{Calibration, Calibrator, Recalibration};
use crate::encoded::Encoded;
use crate::error::Result;
use crate::estimate::Estimate;
use crate::holdout::Holdout;
use crate::interval::Interval;
use crate::passes::Pass;
use crate::quantifier::{Method, Quantifier};
use crate::requirements::Requirements;
use crate::summary::Summary;

/// Any method, with a calibration in front of it. `Calibrated::new(Calibration::Bcts, Em::new())`
/// is EM-BCTS.
///
/// Its weights apply to the calibrated posteriors, which [`Quantifier::source_posteriors`] gives.
#[derive(Clone, Debug)]
pub struct Calibrated<M> {
    calibration: Calibration,
    method: M,
}

impl<M: Method> Calibrated<M> {
    /// Puts `calibration` in front of `method`.
    pub fn new(calibration: Calibration, method: M) -> Self {
        Self { calibration, method }
    }

    /// Fits the calibration, and then the method on the calibrated holdout.
    ///
    /// # Errors
    ///
    /// Those of the method's own fit.
    pub fn fit(&self, holdout: &Holdout) -> Result<FittedCalibrated> {
        self.method.check_settings()?;
        self.method.requirements().check_classes(holdout.n_classes())?;
        let calibrator = self.calibration.fit(holdout)?;
        Ok(FittedCalibrated {
            inner: self.method.fit(&calibrator.calibrated_holdout()?)?,
            calibrator,
        })
    }
}

impl<M: Method> Method for Calibrated<M> {
    fn fit(&self, holdout: &Holdout) -> Result<Box<dyn Quantifier>> {
        Ok(Box::new(Self::fit(self, holdout)?))
    }

    fn requirements(&self) -> Requirements {
        self.method.requirements().with_calibration()
    }

    fn check_settings(&self) -> Result<()> {
        self.method.check_settings()
    }

    fn definition(&self) -> String {
        format!("{:?} before {}", self.calibration, self.method.definition())
    }
}

/// A fitted [`Calibrated`] method.
#[derive(Debug)]
pub struct FittedCalibrated {
    calibrator: Calibrator,
    inner: Box<dyn Quantifier>,
}

impl FittedCalibrated {
    /// The calibration in front of the method.
    pub fn calibrator(&self) -> &Calibrator {
        &self.calibrator
    }

    /// `restore` restores the method behind the calibration.
    pub(crate) fn restore(
        state: &State,
        holdout: &Holdout,
        restore: fn(&State, &Holdout) -> Result<Box<dyn Quantifier>>,
    ) -> Result<Self> {
        let calibrator = Calibrator::restore(state.part("calibrator")?, holdout)?;
        let inner = restore(state.part("method")?, &calibrator.calibrated_holdout()?)?;
        Ok(Self { calibrator, inner })
    }
}

impl Quantifier for FittedCalibrated {
    fn estimate(&self, target: &Posteriors) -> Result<Estimate> {
        Ok(self
            .inner
            .estimate(&self.calibrator.calibrate(target)?)?
            .with_warnings(self.calibrator.warning()))
    }

    fn source_posteriors(&self, posteriors: &Posteriors) -> Result<Posteriors> {
        self.inner.source_posteriors(&self.calibrator.calibrate(posteriors)?)
    }

    fn recalibration(&self) -> Option<Recalibration> {
        Some(self.calibrator.recalibration().then(self.inner.recalibration()?))
    }

    fn recalibration_by(&self, by: Option<CalibratedBy>) -> Option<Recalibration> {
        Some(self.calibrator.recalibration().then(self.inner.recalibration_by(by)?))
    }

    fn fitted_state(&self) -> Option<State> {
        let state = State::of_kind("calibrated").with_part("calibrator", self.calibrator.state());
        Some(state.with_part("method", self.inner.fitted_state()?))
    }

    fn left_out(&self) -> Option<(Vec<usize>, Vec<usize>, Posteriors)> {
        self.inner.left_out()
    }

    fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.inner.encode(&self.calibrator.calibrate(rows)?)
    }

    fn solve(&self, summary: &Summary) -> Result<Estimate> {
        Ok(self.inner.solve(summary)?.with_warnings(self.calibrator.warning()))
    }

    fn solve_in_passes(
        &self,
        pass: &mut Pass<'_>,
        level: Option<f64>,
    ) -> Result<(Estimate, Option<Interval>)> {
        let (estimate, interval) = self.inner.solve_in_passes(pass, level)?;
        Ok((estimate.with_warnings(self.calibrator.warning()), interval))
    }

    fn interval(&self, summary: &Summary, estimate: &Estimate, level: f64) -> Result<Interval> {
        self.inner.interval(summary, estimate, level)
    }
}
