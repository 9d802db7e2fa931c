mod stored;

use std::sync::{Arc, OnceLock};

use ls_core::ndarray::{Array2, ArrayRef2};
use ls_core::{ClassId, Classes, Label, LabelMatcher, Posteriors, Prior};
use ls_kernels::mix;
use ls_kernels::{RowOrder, add};
use nalgebra::{DMatrix, DVector};

use crate::design::Design;
use crate::duplicates::{Duplicates, compare};
use crate::error::{Error, Result, check_usable};

/// Out-of-sample posteriors with their true labels: all that a method is fitted on.
///
/// The classifier must not have been trained on these rows. The columns of the posteriors say
/// how many classes there are, and each class needs at least one row. Cloning is cheap.
///
/// ```
/// use ls_quantify::{Classes, Holdout, Posteriors};
///
/// let scores = Posteriors::from_rows(&[[0.9, 0.1], [0.6, 0.4], [0.2, 0.8]])?;
/// let holdout = Holdout::with_classes(scores, &Classes::new(["cat", "dog"])?, &["cat", "cat", "dog"])?;
/// assert_eq!(holdout.counts(), [2, 1]);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Holdout {
    rows: Arc<Rows>,
    train_prior: Prior,
    periods: Option<Arc<[usize]>>,
    /// That of the rows in their first order, if they were stored in another.
    checksum: Option<u64>,
}

#[derive(Debug)]
struct Rows {
    posteriors: Posteriors,
    labels: Vec<usize>,
    classes: Vec<ClassId>,
    counts: Vec<usize>,
    label_prior: Prior,
    /// A hash of the rows or, if they are calibrated, the identity of that fit. Their last bits then
    /// depend on the processor.
    identity: u64,
    /// Whether the posteriors were calibrated on these rows.
    is_calibrated: bool,
    design: Option<Design>,
    duplicates: OnceLock<Duplicates>,
}

impl Holdout {
    /// The most classes. The solvers hold matrices of classes × classes.
    pub const MAX_CLASSES: usize = 5_000;

    /// A holdout whose labels are column numbers, from 0.
    ///
    /// # Errors
    ///
    /// [`Error::LabelCount`], [`Error::EmptyClass`], [`Error::TooManyClasses`], or a label that is
    /// not a column.
    pub fn new(posteriors: Posteriors, labels: &[usize]) -> Result<Self> {
        let classes = Classes::new(0..posteriors.n_classes())?;
        Self::from_indices(posteriors, &classes, labels)
    }

    /// A holdout with labels of any type. `classes` names the columns, in order; warnings and
    /// errors use these names.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new), and [`Error::ClassCount`] unless each column has a name.
    pub fn with_classes<L: Label>(
        posteriors: Posteriors,
        classes: &Classes<L>,
        labels: &[L],
    ) -> Result<Self> {
        Self::from_indices(posteriors, classes, &classes.encode(labels)?)
    }

    /// As [`with_classes`](Self::with_classes), with labels that are already column numbers.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new), and [`Error::ClassCount`] unless each column has a name.
    pub fn from_indices<L: Label>(
        posteriors: Posteriors,
        classes: &Classes<L>,
        labels: &[usize],
    ) -> Result<Self> {
        Self::with_ids(posteriors, classes.ids(), labels.to_vec(), None)
    }

    fn with_ids(
        posteriors: Posteriors,
        classes: Vec<ClassId>,
        labels: Vec<usize>,
        calibration: Option<u64>,
    ) -> Result<Self> {
        let n_classes = posteriors.n_classes();
        if n_classes > Self::MAX_CLASSES {
            return Err(Error::TooManyClasses { found: n_classes, limit: Self::MAX_CLASSES });
        }
        if classes.len() != n_classes {
            let what = "the list of classes";
            return Err(Error::ClassCount { what, expected: n_classes, found: classes.len() });
        }
        if labels.len() != posteriors.n_rows() {
            return Err(Error::LabelCount { rows: posteriors.n_rows(), labels: labels.len() });
        }
        let label_prior = Prior::from_labels(&labels, n_classes)?;
        let mut counts = vec![0; n_classes];
        for &label in &labels {
            counts[label] += 1;
        }
        if let Some(class) = counts.iter().position(|&count| count == 0) {
            return Err(Error::EmptyClass { class: classes[class].clone() });
        }
        let train_prior = label_prior.clone();
        let identity = calibration.unwrap_or_else(|| {
            let hash = mix(0, posteriors.as_slice().iter().map(|value| value.to_bits()));
            mix(hash, labels.iter().map(|&label| label as u64))
        });
        let is_calibrated = calibration.is_some();
        let duplicates = OnceLock::new();
        let rows = Rows {
            posteriors,
            labels,
            classes,
            counts,
            label_prior,
            identity,
            is_calibrated,
            design: None,
            duplicates,
        };
        Ok(Self { rows: Arc::new(rows), train_prior, periods: None, checksum: None })
    }

    /// States the prior that the classifier was trained under, where that is not the holdout's
    /// label frequency: after rebalancing, say, or for a model that was trained elsewhere.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`], or [`Error::UntrainedClass`] for a share of 0.
    pub fn with_train_prior(self, train_prior: Prior) -> Result<Self> {
        self.check_classes("the training prior", train_prior.len())?;
        if let Some(class) = train_prior.iter().position(|&share| share == 0.0) {
            return Err(Error::UntrainedClass { class: self.classes()[class].clone() });
        }
        Ok(Self { train_prior, checksum: None, ..self })
    }

    /// The training prior that the scores imply, for a model whose own is unknown.
    ///
    /// Under its training prior `π`, a calibrated model's mean probability is `π` again. This solves
    /// `π = (1 − ε) Σ_k π_k m_k + ε p`, where `m_k` is the mean row of class `k`, `p` is the label
    /// frequency, and `ε = 1 / rows` settles it for a model that never errs.
    ///
    /// ```
    /// use ls_quantify::{Holdout, Posteriors};
    ///
    /// // These scores say the same for every row, so that is the prior.
    /// let holdout = Holdout::new(Posteriors::binary(&[0.2; 1000])?, &[0, 1].repeat(500))?;
    /// assert!((holdout.implied_train_prior()?[1] - 0.2).abs() < 1e-3);
    /// # Ok::<(), ls_quantify::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// None is known for a valid holdout.
    pub fn implied_train_prior(&self) -> Result<Prior> {
        let n = self.n_classes();
        let epsilon = 1.0 / self.n_rows() as f64;
        let means = self.class_means(&self.posteriors().view())?;
        let system =
            DMatrix::from_fn(n, n, |j, k| f64::from(j == k) - (1.0 - epsilon) * means[[k, j]]);
        let mut shares = DVector::from_row_slice(self.label_prior());
        // Each column's diagonal dominates, so there is always a solution, and it is positive.
        system.lu().solve_mut(&mut shares);
        Ok(Prior::from_counts(shares.iter().copied())?)
    }

    /// States each row's period, such as its month or site. From these the default method learns
    /// how the data drifts. Their order does not matter. A row whose period is blank is in none.
    ///
    /// # Errors
    ///
    /// [`Error::RowCount`] unless each row has one.
    pub fn holdout_by(self, periods: &[impl ToString]) -> Result<Self> {
        if periods.len() != self.n_rows() {
            return Err(Error::RowCount {
                what: "periods",
                rows: self.n_rows(),
                found: periods.len(),
            });
        }
        let name = |(row, period): (usize, String)| match period.trim() {
            "" => format!("no period, row {row}"),
            _ => period,
        };
        let names = periods.iter().map(ToString::to_string).enumerate().map(name);
        Ok(Self { periods: Some(LabelMatcher::number(names).into()), ..self })
    }

    /// Each row's period, numbered in order of first appearance, if they were stated. A row that is in none
    /// has a number to itself.
    pub fn periods(&self) -> Option<&[usize]> {
        self.periods.as_deref()
    }

    /// The classifier's probabilities.
    pub fn posteriors(&self) -> &Posteriors {
        &self.rows.posteriors
    }

    /// The true class of each row, as a column number.
    pub fn labels(&self) -> &[usize] {
        &self.rows.labels
    }

    /// The classes, in column order.
    pub fn classes(&self) -> &[ClassId] {
        &self.rows.classes
    }

    /// The number of classes.
    pub fn n_classes(&self) -> usize {
        self.rows.classes.len()
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.rows.labels.len()
    }

    /// The frequency of each label.
    pub fn label_prior(&self) -> &Prior {
        &self.rows.label_prior
    }

    /// The prior that the classifier was trained under. Unless stated, the label frequency.
    pub fn train_prior(&self) -> &Prior {
        &self.train_prior
    }

    /// The number of rows of each class.
    pub fn counts(&self) -> &[usize] {
        &self.rows.counts
    }

    /// The mean of some features in each class. `features` has a row for each holdout row, and
    /// the result has a row for each class.
    ///
    /// # Errors
    ///
    /// [`Error::Unusable`] if `features` has another number of rows, or no columns.
    pub fn class_means(&self, features: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        let fits = features.nrows() == self.n_rows() && features.ncols() > 0;
        check_usable("the features", fits, "at least one for each holdout row")?;
        Ok(class_means(&features.as_standard_layout(), self.labels(), self.counts()))
    }

    /// The same rows, with posteriors that the fit with this identity calibrated on them.
    pub(crate) fn calibrated(&self, calibration: u64, posteriors: Posteriors) -> Result<Self> {
        let calibrated = Self::with_ids(
            posteriors,
            self.classes().to_vec(),
            self.labels().to_vec(),
            Some(calibration),
        )?;
        let calibrated = calibrated.with_design(self.design().cloned(), self.label_prior().clone());
        Ok(Self { periods: self.periods.clone(), ..calibrated })
    }

    /// These rows, in which some may repeat, as the sample of a population with this label frequency.
    pub(crate) fn redrawn(&self, rows: &[usize], design: Design, labels: Prior) -> Result<Self> {
        let mut redrawn = self.select(rows)?.with_design(Some(design), labels);
        if self.train_prior != *self.label_prior() {
            redrawn.train_prior = self.train_prior.clone();
        }
        let of_rows = |periods: &[usize]| {
            LabelMatcher::number(rows.iter().map(|&row| periods[row].to_string())).into()
        };
        Ok(Self { periods: self.periods().map(of_rows), ..redrawn })
    }

    /// For a holdout that has just been made. Its training prior becomes the label frequency.
    fn with_design(mut self, design: Option<Design>, label_prior: Prior) -> Self {
        let rows = Arc::get_mut(&mut self.rows).expect("it is new");
        rows.design = design;
        rows.label_prior = label_prior.clone();
        Self { train_prior: label_prior, ..self }
    }

    pub(crate) fn design(&self) -> Option<&Design> {
        self.rows.design.as_ref()
    }

    /// Some of the rows, among which is every class, without their periods.
    ///
    /// # Errors
    ///
    /// A row past the end, or [`Error::EmptyClass`].
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        let posteriors = self.posteriors().select(rows)?;
        let labels = rows.iter().map(|&row| self.labels()[row]).collect();
        let selected = Self::with_ids(posteriors, self.classes().to_vec(), labels, None)?;
        let label_prior = selected.label_prior().clone();
        let selected = selected.with_design(self.design().cloned(), label_prior);
        Ok(Self { train_prior: self.train_prior.clone(), ..selected })
    }

    pub(crate) fn is_calibrated(&self) -> bool {
        self.rows.is_calibrated
    }

    pub(crate) fn identity(&self) -> u64 {
        self.rows.identity
    }

    /// Whether some rows are copies of others, and not merely equal by chance.
    pub fn has_duplicates(&self) -> bool {
        !self.duplicates().is_empty()
    }

    pub(crate) fn duplicates(&self) -> &Duplicates {
        self.rows
            .duplicates
            .get_or_init(|| Duplicates::find(self.posteriors(), self.labels(), self.design()))
    }

    /// The row numbers of each class.
    pub(crate) fn rows_by_class(&self) -> Vec<Vec<usize>> {
        let mut classes = vec![Vec::new(); self.n_classes()];
        for (row, &label) in self.labels().iter().enumerate() {
            classes[label].push(row);
        }
        classes
    }

    /// The rows that are used where all would take too long, class after class. Each class has all of its
    /// rows, or an even share of 20,000 that are evenly spaced by score, and at least 20.
    pub fn stratified_sample(&self) -> Vec<usize> {
        const MOST_ROWS: usize = 20_000;
        const FEWEST_PER_CLASS: usize = 20;
        self.spread_rows((MOST_ROWS / self.n_classes()).max(FEWEST_PER_CLASS)).concat()
    }

    /// The first row of which this one is a copy, as after oversampling, or else the row itself.
    pub fn original(&self, row: usize) -> usize {
        self.duplicates().original(row)
    }

    /// How many independent rows so many of each class are worth: fewer, if some are copies, or have weights
    /// or clusters.
    pub fn independent_rows(&self, counts: &[usize]) -> Vec<f64> {
        self.duplicates().independent(counts)
    }

    /// How many independent rows all of them are worth.
    pub fn effective_rows(&self) -> f64 {
        self.independent_rows(self.counts()).iter().sum()
    }

    /// Each class's rows in order of its own probability: all, or `most` that are evenly spaced.
    /// So the order of the holdout's rows does not matter.
    pub fn spread_rows(&self, most: usize) -> Vec<Vec<usize>> {
        let view = self.posteriors().view();
        let mut classes = self.rows_by_class();
        for (class, rows) in classes.iter_mut().enumerate() {
            rows.sort_by(|&a, &b| {
                let own = view[[a, class]].total_cmp(&view[[b, class]]);
                own.then_with(|| compare(view.row_slice(a), view.row_slice(b)))
            });
            if rows.len() > most {
                *rows = (0..most)
                    .map(|index| rows[(2 * index + 1) * rows.len() / (2 * most)])
                    .collect();
            }
        }
        classes
    }

    pub(crate) fn classes_where(&self, keep: impl Fn(usize) -> bool) -> Vec<ClassId> {
        self.classes().iter().filter(|class| keep(class.index())).cloned().collect()
    }

    /// Checks that a target has the holdout's number of classes.
    ///
    /// # Errors
    ///
    /// [`Error::ClassCount`].
    pub fn check_target(&self, target: &Posteriors) -> Result<()> {
        self.check_classes("the target", target.n_classes())
    }

    pub(crate) fn check_classes(&self, what: &'static str, found: usize) -> Result<()> {
        let expected = self.n_classes();
        if found == expected { Ok(()) } else { Err(Error::ClassCount { what, expected, found }) }
    }
}

/// The mean row of each class, which has `counts` rows.
pub(crate) fn class_means(
    rows: &ArrayRef2<f64>,
    labels: &[usize],
    counts: &[usize],
) -> Array2<f64> {
    let mut means = Array2::zeros((counts.len(), rows.ncols()));
    let mut sums: Vec<&mut [f64]> = means.row_slices_mut().collect();
    for (row, &label) in rows.row_slices().zip(labels) {
        add(sums[label], row);
    }
    for (mut sum, &count) in means.rows_mut().into_iter().zip(counts) {
        sum /= count as f64;
    }
    means
}
