//! A partly labelled target: sums over all of its rows, and the labelled ones whole.

use ls_kernels::add;
use ls_quantify::{Result, Warning, WarningKind, check_setting, check_usable};

use crate::balance::{Balance, Imbalance};
use crate::clusters::{ClusterId, Clusters};
use crate::ridge::terms;

/// One row of a partly labelled target.
#[derive(Clone, Copy, Debug)]
pub struct TargetRow<'a> {
    pub(crate) probabilities: &'a [f64],
    pub(crate) label: Option<usize>,
    pub(crate) count: f64,
    pub(crate) weight: f64,
    pub(crate) pick_weight: Option<f64>,
    pub(crate) is_unknown: bool,
    pub(crate) cluster: Option<ClusterId>,
}

impl<'a> TargetRow<'a> {
    /// A row's best probabilities, with its true class if that is known.
    pub fn new(probabilities: &'a [f64], label: Option<usize>) -> Self {
        Self {
            probabilities,
            label,
            count: 1.0,
            weight: 1.0,
            pick_weight: None,
            is_unknown: false,
            cluster: None,
        }
    }

    /// States that its label is none of the classes.
    #[must_use]
    pub fn of_unknown_class(self) -> Self {
        Self { is_unknown: true, label: None, ..self }
    }

    /// Puts it in a cluster, whose rows need not be independent. Give each row of a target one, or none.
    #[must_use]
    pub fn in_cluster(self, id: ClusterId) -> Self {
        Self { cluster: Some(id), ..self }
    }

    /// Gives it a count and a sampling weight, as [`RowWeights`](ls_quantify::RowWeights) describes.
    #[must_use]
    pub fn weighted(self, count: f64, weight: f64) -> Self {
        Self { count, weight, ..self }
    }

    /// States that it was [picked](crate::Picker) for labelling with a chance of `1 / pick_weight`.
    #[must_use]
    pub fn picked(self, pick_weight: f64) -> Self {
        Self { pick_weight: Some(pick_weight), ..self }
    }

    /// Checks it for a target of so many classes.
    ///
    /// # Errors
    ///
    /// Another number of classes, or a label, a probability or a weight that is out of range.
    pub fn check(&self, n_classes: usize) -> Result<()> {
        let is_valid = self.probabilities.len() == n_classes
            && self.probabilities.iter().all(|p| (0.0..=1.0).contains(p));
        check_usable("a row's scores", is_valid, "a probability for each class")?;
        check_usable("a label", self.label.is_none_or(|label| label < n_classes), "a class")?;
        check_setting("a count", self.count, (0.0..=1e15).contains(&self.count), "from 0 to 1e15")?;
        check_setting(
            "a weight",
            self.weight,
            (0.0..=1e100).contains(&self.weight),
            "from 0 to 1e100",
        )?;
        let pick_weight = self.pick_weight.unwrap_or(1.0);
        check_setting(
            "a pick weight",
            pick_weight,
            (1.0..=1e15).contains(&pick_weight),
            "from 1 to 1e15",
        )
    }

    pub(crate) fn mass(&self) -> f64 {
        self.count * self.weight
    }

    pub(crate) fn square(&self) -> f64 {
        self.mass() * self.weight
    }
}

/// Gathers a partly labelled target, in memory that grows only with its labelled rows.
///
/// The labelled rows must be a random sample of the target, or come from a [`Picker`](crate::Picker).
///
/// ```
/// use ls_survey::{LabelledSample, TargetRow};
///
/// let mut sample = LabelledSample::new(2);
/// for row in 0..1000 {
///     // The classifier says one in two, and the first 100 labels say one in four.
///     let label = (row < 100).then_some(usize::from(row % 4 == 0));
///     sample.add(&TargetRow::new(&[0.5, 0.5], label))?;
/// }
/// let assisted = sample.solve(None, 0.95)?.expect("there are labels");
/// assert!((assisted.estimate().target_prior()[1] - 0.25).abs() < 1e-12);
/// # Ok::<(), ls_quantify::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LabelledSample {
    /// `Σ c w` and `Σ c w²` over all rows.
    pub(crate) mass: f64,
    pub(crate) squares: f64,
    /// Over all rows, the weighted sums of their [`terms`].
    sums: Vec<f64>,
    /// It has all rows, and no label yet.
    balance: Balance,
    pub(crate) clusters: Option<Clusters>,
    pub(crate) labelled: Vec<Labelled>,
    pub(crate) has_unlabelled: bool,
    pub(crate) fitted_means: f64,
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Labelled {
    /// Its [`terms`], which start with the probabilities.
    pub(crate) scores: Vec<f64>,
    /// That of no known class is the number of classes.
    pub(crate) label: usize,
    pub(crate) count: f64,
    pub(crate) weight: f64,
    pub(crate) pick_weight: f64,
    is_picked: bool,
    pub(crate) cluster: Option<ClusterId>,
}

impl LabelledSample {
    /// A sample with no rows yet.
    pub fn new(n_classes: usize) -> Self {
        Self {
            mass: 0.0,
            squares: 0.0,
            sums: vec![0.0; 3 * n_classes + 1],
            balance: Balance::new(n_classes),
            clusters: None,
            labelled: Vec::new(),
            has_unlabelled: false,
            fitted_means: 1.0,
        }
    }

    /// States that the probabilities are these same labels' means, in so many sets of rows. The labels
    /// then fit them too well, which the interval allows for. They are this `share` of all the labels that were fitted.
    #[must_use]
    pub fn with_fitted_means(self, sets: usize, share: f64) -> Self {
        Self { fitted_means: 1.0 + sets.saturating_sub(1) as f64 * share.clamp(0.0, 1.0), ..self }
    }

    /// Takes a row. Give it every row of the target, labelled or not.
    ///
    /// # Errors
    ///
    /// Those of [`TargetRow::check`].
    pub fn add(&mut self, row: &TargetRow<'_>) -> Result<()> {
        row.check(self.n_classes())?;
        if row.mass() == 0.0 {
            return Ok(());
        }
        let TargetRow { probabilities, count, weight, pick_weight, cluster, .. } = *row;
        self.mass += row.mass();
        self.squares += row.square();
        for (sum, term) in self.sums.iter_mut().zip(terms(probabilities)) {
            *sum += row.mass() * term;
        }
        self.balance.add(probabilities, count, weight);
        if let Some(id) = cluster {
            let clusters = self.clusters.get_or_insert_with(|| Clusters::new(probabilities.len()));
            clusters.add(id, probabilities, count, weight);
        }
        match row.label.or(row.is_unknown.then_some(self.n_classes())) {
            Some(label) => self.labelled.push(Labelled {
                scores: terms(probabilities).collect(),
                label,
                count,
                weight,
                pick_weight: pick_weight.unwrap_or(1.0),
                is_picked: pick_weight.is_some(),
                cluster,
            }),
            None => self.has_unlabelled = true,
        }
        Ok(())
    }

    /// Takes the rows that another sample has gathered.
    ///
    /// # Errors
    ///
    /// A sample of another number of classes, after which nothing has changed.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        let width = self.sums.len();
        let fits = |row: &Labelled| row.scores.len() == width && row.label <= self.n_classes();
        let is_alike = other.sums.len() == width
            && other.balance.fits(self.n_classes())
            && other.labelled.iter().all(fits);
        check_usable("a sample", is_alike, "of the same classes")?;
        if let Some(more) = &other.clusters {
            let mut clusters =
                self.clusters.clone().unwrap_or_else(|| Clusters::new(self.n_classes()));
            clusters.merge(more)?;
            self.clusters = Some(clusters);
        }
        self.mass += other.mass;
        self.squares += other.squares;
        add(&mut self.sums, &other.sums);
        self.balance.merge(&other.balance);
        self.labelled.extend(other.labelled);
        self.has_unlabelled |= other.has_unlabelled;
        Ok(())
    }

    /// The number of its labels.
    pub fn n_labels(&self) -> f64 {
        self.labelled.iter().map(|row| row.count).sum()
    }

    /// The weight of the rows that its labels stand for: those of a known class, and those of none.
    pub fn label_weights(&self) -> [f64; 2] {
        let mut weights = [0.0; 2];
        for row in &self.labelled {
            weights[usize::from(row.label == self.n_classes())] +=
                row.count * row.weight * row.pick_weight;
        }
        weights
    }

    /// The [design effect](Clusters::design_effect) of all its rows, if they have clusters.
    pub fn design_effect(&self) -> Option<f64> {
        self.clusters.as_ref().map(Clusters::design_effect)
    }

    /// How far its labelled rows are from a random sample. Where it is to be added to that of others with the same
    /// clusters, there are so many `samples` in all.
    pub fn imbalance(&self, samples: usize) -> Imbalance {
        if let Some(picks) = self.picks_only() {
            return picks.imbalance(samples);
        }
        let mut balance = self.balance.clone();
        for row in &self.labelled {
            balance.add_label(
                &row.scores[..self.n_classes()],
                row.count,
                row.weight * row.pick_weight,
            );
        }
        balance.imbalance(self.design_effect().map_or(1.0, |effect| effect * samples as f64))
    }

    /// The sample without the labels of rows that were not picked, if it has both kinds. Their chance
    /// is unknown, so they cannot be weighed against the others.
    pub(crate) fn picks_only(&self) -> Option<Self> {
        let n_picked = self.labelled.iter().filter(|row| row.is_picked).count();
        (self.has_unlabelled && (1..self.labelled.len()).contains(&n_picked)).then(|| {
            let mut sample = self.clone();
            sample.labelled.retain(|row| row.is_picked);
            sample
        })
    }

    pub(crate) fn n_classes(&self) -> usize {
        self.sums.len() / 3
    }

    /// Kish's effective size of the whole target.
    pub(crate) fn effective_rows(&self) -> f64 {
        self.mass * (self.mass / self.squares)
    }

    pub(crate) fn mean(&self, score: usize) -> f64 {
        self.sums[score] / self.mass
    }
}

/// The warning for labels beside those of picked rows.
pub(crate) fn not_picked() -> Warning {
    let message = "the labels of rows that were not picked were left out, since their chance of a label is unknown";
    Warning::new(WarningKind::LabelsNotRandom, message)
}
