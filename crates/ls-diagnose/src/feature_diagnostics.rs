//! The assumption test on the features, which show drift that a classifier's outputs hide.

use ls_core::Posteriors;
use ls_core::ndarray::ArrayRef2;
use ls_kernels::{map_indices, try_map_indices};

use crate::cell_test::CellTest;
use crate::cells::Cells;
use crate::diagnosis::{Diagnosis, GoodnessOfFit};
use ls_quantify::Encoded;
use ls_quantify::Holdout;
use ls_quantify::Summary;
use ls_quantify::family::FitId;
use ls_quantify::family::Means;
use ls_quantify::family::RowFeatures;
use ls_quantify::{Result, check_usable};

/// Of a wider table, this many evenly spaced features are tested.
const MOST_FEATURES: usize = 200;

/// Each feature costs classes³ operations, and no more are tested than fit into these many.
const MOST_WORK: usize = 1_000_000_000;

/// The assumption test of [`Diagnostics`](crate::Diagnostics), with each feature in turn in the
/// place of the classifier's confidence. It tests at most 200 features, and fewer with over 170
/// classes.
#[derive(Debug)]
pub struct FeatureDiagnostics {
    fit: FitId,
    holdout: Holdout,
    n_features: usize,
    /// Each tested feature's column, cells and test.
    tests: Vec<(usize, Cells, CellTest)>,
    /// The column by which each is known.
    reported: Vec<usize>,
}

impl FeatureDiagnostics {
    /// Sets the cells from the features of the holdout's rows.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`](ls_quantify::Error::Unusable) unless each row has finite features.
    pub fn fit(holdout: &Holdout, features: &ArrayRef2<f64>) -> Result<Self> {
        let n_features = features.ncols();
        check_features(features, holdout.n_rows(), n_features.max(1))?;
        let columns = Self::columns(n_features, holdout.n_classes());
        let predicted = holdout.posteriors().predicted();
        let tests = map_indices(columns.len(), |index| {
            let column = columns[index];
            let cells = Cells::fit(rows(&predicted, features, column), holdout.n_classes());
            let test = CellTest::fit(
                holdout,
                rows(&predicted, features, column).map(|row| cells.of(row)),
                cells.len,
            );
            (column, cells, test)
        });
        let fit = FitId::new(holdout, "feature diagnostics", &[n_features as u64]);
        Ok(Self { fit, holdout: holdout.clone(), n_features, tests, reported: columns })
    }

    /// The columns of a table that are tested.
    pub fn columns(n_features: usize, n_classes: usize) -> Vec<usize> {
        let n_tests = (MOST_WORK / n_classes.pow(3)).clamp(1, MOST_FEATURES).min(n_features);
        (0..n_tests).map(|index| index * n_features / n_tests).collect()
    }

    /// For one that was given only the [`columns`](Self::columns) of a table with so many features.
    #[must_use]
    pub fn out_of(self, n_features: usize) -> Self {
        Self { reported: Self::columns(n_features, self.holdout.n_classes()), ..self }
    }

    /// As [`Quantifier::encode`](ls_quantify::Quantifier::encode). The summaries hold only counts.
    ///
    /// # Errors
    ///
    /// Another number of classes, rows or features, or a feature that is not finite.
    pub fn encode(&self, posteriors: &Posteriors, features: &ArrayRef2<f64>) -> Result<Encoded> {
        self.holdout.check_target(posteriors)?;
        check_features(features, posteriors.n_rows(), self.n_features)?;
        let predicted = posteriors.predicted();
        let sets = self.tests.iter().map(|(column, cells, _)| {
            RowFeatures::one_cell_each(
                rows(&predicted, features, *column).map(|row| cells.of(row)),
                cells.len,
            )
        });
        Ok(Encoded::features(self.fit, posteriors.n_rows(), sets.collect()))
    }

    /// Adds the features to the diagnosis of the same rows' posteriors. Its misfit becomes the worst
    /// of all. Half of the test's level goes to the posteriors, and the features share the rest.
    ///
    /// # Errors
    ///
    /// [`Error::DifferentFit`](ls_quantify::Error::DifferentFit) unless the summary comes from
    /// [`encode`](Self::encode), and [`Error::NoWeight`](ls_quantify::Error::NoWeight).
    pub fn solve(&self, summary: &Summary, diagnosis: Diagnosis) -> Result<Diagnosis> {
        let mut starts = vec![0];
        for (_, cells, _) in &self.tests {
            starts.push(starts[starts.len() - 1] + cells.len);
        }
        let all = summary.means(self.fit, starts[self.tests.len()])?;
        let found = try_map_indices(self.tests.len(), |index| {
            let range = starts[index]..starts[index + 1];
            let means = Means {
                by_mass: all.by_mass[range.clone()].to_vec(),
                by_squares: all.by_squares[range].to_vec(),
                effective_rows: all.effective_rows,
            };
            self.tests[index].2.assumption(&means)
        })?;

        let n_tested = found.iter().flatten().count();
        if n_tested == 0 {
            return Ok(diagnosis);
        }
        let mut misfits = Vec::from_iter(diagnosis.misfit.map(|misfit| misfit.among(2, None)));
        for (found, &column) in found.into_iter().zip(&self.reported) {
            misfits.extend(found.map(|(misfit, _)| misfit.among(2 * n_tested, Some(column))));
        }
        // Tiny p-values are all 0, and then the excess tells them apart.
        let badness = |misfit: &GoodnessOfFit| {
            misfit.excess(Diagnosis::SIGNIFICANCE) - misfit.p_value().max(Diagnosis::SIGNIFICANCE)
        };
        let misfit = misfits.into_iter().rev().max_by(|a, b| badness(a).total_cmp(&badness(b)));
        Ok(Diagnosis { misfit, ..diagnosis })
    }
}

/// Each row's predicted class, and its value of one feature.
fn rows(
    predicted: &[usize],
    features: &ArrayRef2<f64>,
    column: usize,
) -> impl Iterator<Item = (usize, f64)> {
    predicted.iter().copied().zip(features.column(column).into_iter().copied())
}

fn check_features(features: &ArrayRef2<f64>, n_rows: usize, n_features: usize) -> Result<()> {
    check_usable(
        "the features",
        features.dim() == (n_rows, n_features),
        "the same ones for each row",
    )?;
    check_usable("the features", features.iter().all(|value| value.is_finite()), "finite")
}
