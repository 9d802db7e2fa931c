//! Did the classifier's outputs change, and can label shift explain how?
//!
//! Both tests count rows in cells of predicted class × tercile of confidence. If the scores are coarse,
//! a second set of the same cells takes the rows whose score the holdout does not have.

use std::sync::OnceLock;

use ls_core::Posteriors;
use ls_store::State;

use crate::cell_test::CellTest;
use crate::cells::Cells;
use crate::coarse::{CoarseScores, is_rescored};
use crate::diagnosis::Diagnosis;
use crate::overfit::Overfit;
use ls_quantify::Encoded;
use ls_quantify::Holdout;
use ls_quantify::Result;
use ls_quantify::Summary;
use ls_quantify::family::FitId;
use ls_quantify::family::Means;
use ls_quantify::family::RowFeatures;
use ls_quantify::{Warning, WarningKind};

/// A target is far less sure than the holdout with this many times the rows in the lowest tercile.
const FAR_LESS_SURE: f64 = 1.5;

const MEMORISED: &str = "the classifier rules classes out, but never a holdout row's own";

/// Tests of whether a shift happened, and whether it is label shift. They need no method.
///
/// ```
/// use ls_diagnose::{Diagnostics, Holdout, Posteriors};
///
/// let holdout = Holdout::new(Posteriors::binary(&[0.2, 0.8].repeat(50))?, &[0, 1].repeat(50))?;
/// let diagnostics = Diagnostics::fit(&holdout);
/// assert!(diagnostics.test(holdout.posteriors())?.shift_p_value() > 0.99);
/// assert!(diagnostics.test(&Posteriors::binary(&[0.8; 100])?)?.shift_p_value() < 0.001);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Debug)]
pub struct Diagnostics {
    fit: FitId,
    holdout: Holdout,
    cells: Cells,
    test: CellTest,
    overfit: Overfit,
    coarse: Option<CoarseScores>,
    /// The test on the predicted classes alone.
    of_classes: OnceLock<CellTest>,
}

impl Diagnostics {
    /// Sets the cells from the holdout.
    pub fn fit(holdout: &Holdout) -> Self {
        let cells = Cells::fit(predictions(holdout.posteriors()), holdout.n_classes());
        let test = CellTest::fit(
            holdout,
            predictions(holdout.posteriors()).map(|row| cells.of(row)),
            cells.len,
        );
        Self::new(FitId::new(holdout, "diagnostics", &[]), holdout, cells, test)
    }

    /// Runs both tests on one batch.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`](ls_quantify::Error::ClassCount) if it has another number of classes.
    pub fn test(&self, target: &Posteriors) -> Result<Diagnosis> {
        self.solve(&self.encode(target)?.summarize_all())
    }

    /// As [`Quantifier::encode`](ls_quantify::Quantifier::encode). The summaries hold only counts.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`](ls_quantify::Error::ClassCount) if the rows have another number of classes.
    pub fn encode(&self, rows: &Posteriors) -> Result<Encoded> {
        self.holdout.check_target(rows)?;
        let cells =
            RowFeatures::one_cell_each(predictions(rows).map(|row| self.cell(row)), self.n_cells());
        Ok(Encoded::features(self.fit, rows.n_rows(), vec![cells]))
    }

    /// Runs both tests on a summary.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`](ls_quantify::Error::DifferentFit) unless it comes from
    /// [`encode`](Self::encode), and [`Error::NoWeight`](ls_quantify::Error::NoWeight).
    pub fn solve(&self, summary: &Summary) -> Result<Diagnosis> {
        let (means, is_rescored) = self.means(summary)?;
        let untested = |shift| Diagnosis { shift, misfit: None, is_less_sure: false, is_rescored };
        if is_rescored {
            return Ok(untested(self.shift_of_classes(means)));
        }
        let shift = self.test.shift(&means).p_value();
        let Some((misfit, expected)) = self.test.assumption(&means)? else {
            return Ok(untested(shift));
        };
        let doubtful = |shares: &[f64]| self.cells.lowest().map(|cell| shares[cell]).sum::<f64>();
        let is_less_sure =
            misfit.is_rejected() && doubtful(&means.by_mass) > FAR_LESS_SURE * doubtful(&expected);
        Ok(Diagnosis { shift, misfit: Some(misfit), is_less_sure, is_rescored })
    }

    fn cell(&self, (class, confidence): (usize, f64)) -> usize {
        let is_new = self.coarse.as_ref().is_some_and(|scores| scores.is_new(confidence));
        self.cells.of((class, confidence)) + if is_new { self.cells.len } else { 0 }
    }

    /// The shares of the cells, with both sets of them added, and whether the rows were rescored.
    fn means(&self, summary: &Summary) -> Result<(Means, bool)> {
        let len = self.cells.len;
        // A summary of release 0.1 has only the first set.
        let width = if summary.width() == len { len } else { self.n_cells() };
        let mut means = summary.means(self.fit, width)?;
        let new_share = means.by_mass[len..].iter().sum();
        for shares in [&mut means.by_mass, &mut means.by_squares] {
            for (cell, share) in shares.split_off(len).into_iter().enumerate() {
                shares[cell] += share;
            }
        }
        let is_rescored = is_rescored(new_share, means.effective_rows);
        Ok((means, is_rescored))
    }

    fn shift_of_classes(&self, means: Means) -> f64 {
        let holdout = &self.holdout;
        let test = self.of_classes.get_or_init(|| {
            CellTest::fit(
                holdout,
                holdout.posteriors().predicted().into_iter(),
                holdout.n_classes(),
            )
        });
        let (by_mass, by_squares) =
            (self.cells.by_class(&means.by_mass), self.cells.by_class(&means.by_squares));
        test.shift(&Means { by_mass, by_squares, ..means }).p_value()
    }

    /// The cell of each row.
    ///
    /// # Errors
    ///
    /// Those of [`encode`](Self::encode).
    pub fn cells(&self, rows: &Posteriors) -> Result<Vec<usize>> {
        self.holdout.check_target(rows)?;
        Ok(predictions(rows).map(|row| self.cell(row)).collect())
    }

    /// The number of cells.
    pub fn n_cells(&self) -> usize {
        self.cells.len * if self.coarse.is_some() { 2 } else { 1 }
    }

    /// The summary of so many rows, whose cells have these sums of `c w` and of `c w²`.
    pub fn summary(&self, rows: f64, by_mass: Vec<f64>, by_squares: Vec<f64>) -> Summary {
        Summary::of_cells(self.fit, rows as u64, by_mass, by_squares)
    }

    /// Each cell's share of the rows of a summary, or `None` if they were rescored.
    ///
    /// # Errors
    ///
    /// Those of [`solve`](Self::solve).
    pub fn shares(&self, summary: &Summary) -> Result<Option<Vec<f64>>> {
        let (means, is_rescored) = self.means(summary)?;
        Ok((!is_rescored).then_some(means.by_mass))
    }

    /// Whether the holdout has so few errors that a batch could complete the [evidence](Self::evidence_of_training).
    pub fn suspects_training(&self) -> bool {
        self.overfit.is_too_right
    }

    /// The evidence in words, if the classifier was plainly trained on the holdout's rows. That shows in the holdout
    /// itself, or in its being nearly free of errors and far surer than at least half of these batches.
    pub fn evidence_of_training(&self, batches: &[Diagnosis]) -> Option<&'static str> {
        let less_sure = batches.iter().filter(|batch| batch.is_less_sure).count();
        if self.overfit.is_plain {
            Some(MEMORISED)
        } else if self.overfit.is_too_right && less_sure > 0 && 2 * less_sure >= batches.len() {
            Some(
                "the classifier hardly errs on the holdout, and is far surer of it than of the target",
            )
        } else {
            None
        }
    }

    /// A warning if the holdout looks like the classifier's own training rows: by itself, or because
    /// it is far surer than the batch of this diagnosis. Failing that, one if the batch was rescored.
    pub fn holdout_warning(&self, diagnosis: &Diagnosis) -> Option<Warning> {
        let sign = if self.overfit.is_memorised {
            MEMORISED
        } else if diagnosis.is_less_sure {
            "the classifier is far surer of the holdout than of the target"
        } else if diagnosis.is_rescored {
            let message = "the holdout's scores take few values and the target's take others, as when a small \
                           tree is fitted again, so whether each class still looks the same is not tested; to \
                           test it, score both with one classifier";
            return Some(Warning::new(WarningKind::Rescored, message));
        } else {
            return None;
        };
        let message = format_args!(
            "{sign}; if it was trained on the holdout's rows, the estimate and its interval are wrong, so \
             score the holdout by cross-validation"
        );
        Some(Warning::new(WarningKind::TrainedOnHoldout, message))
    }

    /// What is saved of it.
    pub fn state(&self) -> State {
        State::default()
            .with_word("fit", self.fit.0)
            .with_parts("cells", self.cells.state())
            .with_matrix("class_shares", &self.test.class_shares)
    }

    /// Opens a [`state`](Self::state).
    ///
    /// # Errors
    ///
    /// [`Error::Stored`](ls_quantify::Error::Stored) if it is damaged.
    pub fn restore(state: &State, holdout: &Holdout) -> Result<Self> {
        let cells = Cells::restore(state.parts("cells")?, holdout.n_classes())?;
        let test =
            CellTest::new(holdout, state.matrix("class_shares", (holdout.n_classes(), cells.len))?);
        Ok(Self::new(FitId(state.word("fit")?), holdout, cells, test))
    }

    fn new(fit: FitId, holdout: &Holdout, cells: Cells, test: CellTest) -> Self {
        let confidences = predictions(holdout.posteriors()).map(|(_, confidence)| confidence);
        Self {
            fit,
            holdout: holdout.clone(),
            cells,
            test,
            overfit: Overfit::of(holdout),
            coarse: CoarseScores::find(holdout, confidences),
            of_classes: OnceLock::new(),
        }
    }
}

/// Each row's most probable class, and that class's probability.
fn predictions(rows: &Posteriors) -> impl Iterator<Item = (usize, f64)> {
    rows.predicted().into_iter().zip(rows.rows()).map(|(class, row)| (class, row[class]))
}
