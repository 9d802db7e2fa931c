use ls_store::State;

use crate::error::Result;
use crate::holdout::Holdout;

/// The bins of confidence, as in Guo et al. (2017).
const BINS: usize = 15;

/// A probability of 0 counts as this much in the log loss.
const SMALLEST_PROBABILITY: f64 = 1e-15;

/// How well a holdout's posteriors are calibrated. Lower is better for both numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CalibrationQuality {
    log_loss: f64,
    calibration_error: f64,
}

impl CalibrationQuality {
    /// Scores the posteriors against their labels.
    pub fn of(holdout: &Holdout) -> Self {
        let posteriors = holdout.posteriors();
        let n_rows = holdout.n_rows() as f64;
        let mut loss = 0.0;
        let mut gaps = [0.0; BINS];
        for ((row, &label), predicted) in
            posteriors.rows().zip(holdout.labels()).zip(posteriors.predicted())
        {
            loss -= row[label].max(SMALLEST_PROBABILITY).ln();
            let bin = ((row[predicted] * BINS as f64) as usize).min(BINS - 1);
            gaps[bin] += row[predicted] - f64::from(predicted == label);
        }
        Self {
            log_loss: loss / n_rows,
            calibration_error: gaps.iter().map(|gap| gap.abs()).sum::<f64>() / n_rows,
        }
    }

    /// The mean of `−ln s(label)`, with `s` floored at 10⁻¹⁵.
    pub fn log_loss(&self) -> f64 {
        self.log_loss
    }

    /// The expected calibration error: the mean gap between confidence and accuracy, over 15 equal
    /// bins of the top probability.
    pub fn calibration_error(&self) -> f64 {
        self.calibration_error
    }

    /// What is saved of it.
    pub fn state(&self) -> State {
        State::default()
            .with_number("log_loss", self.log_loss)
            .with_number("calibration_error", self.calibration_error)
    }

    /// Opens a [`state`](Self::state).
    ///
    /// # Errors
    ///
    /// [`Error::Stored`](crate::Error::Stored) if it is damaged.
    pub fn restore(state: &State) -> Result<Self> {
        Ok(Self {
            log_loss: state.number("log_loss")?,
            calibration_error: state.number("calibration_error")?,
        })
    }
}
