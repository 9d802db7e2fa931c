//! Out-of-sample predictions from labelled features.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ls_core::Posteriors;
use ls_kernels::try_map_indices;
use ls_quantify::{Holdout, Warning, WarningKind};
use rand::seq::SliceRandom;

use crate::dataset::Dataset;
use crate::error::{Error, Result, check_setting};
use crate::folds::{Folds, in_order};
use crate::learner::{Classifier, Learner, fit_unweighted, predict, train_prior};
use crate::own_units::OwnUnits;
use crate::partial::fit_rows;
use crate::target_tests::TargetTests;

/// Where the holdout comes from. The default is 5 folds. Folds and splits keep [`Units`](crate::Units) whole.
///
/// A [`Prefitted`](crate::Prefitted) classifier needs no split: unless there is a validation set,
/// all the labelled rows are its holdout, so it must not have been trained on them.
///
/// ```
/// use ls_adapt::{Dataset, Features, Logistic, Validation};
///
/// let x = Features::from_rows(&[[0.0], [1.0], [8.0], [9.0]])?;
/// let data = Dataset::new(x, &["low", "low", "high", "high"])?;
/// let validated = Validation::folds(2).run(&Logistic::new(), &data)?;
/// assert_eq!(validated.holdout().posteriors().predicted(), data.labels());
/// # Ok::<(), ls_adapt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Validation {
    scheme: Scheme,
    seed: u64,
    has_tests: bool,
    is_standardized: bool,
}

#[derive(Clone, Debug)]
enum Scheme {
    Folds(usize),
    Fraction(f64),
    Set(Arc<Dataset>),
}

impl Default for Validation {
    fn default() -> Self {
        Self::folds(5)
    }
}

impl Validation {
    /// Stratified cross-validation. The classifier is then refitted on all rows.
    pub fn folds(folds: usize) -> Self {
        Self::new(Scheme::Folds(folds))
    }

    /// Holds out this share of each class, and at least one row. The classifier is trained on
    /// the rest.
    pub fn fraction(fraction: f64) -> Self {
        Self::new(Scheme::Fraction(fraction))
    }

    /// A separate set with the same classes, in any mix. The classifier is trained on all
    /// training rows.
    pub fn set(validation: Dataset) -> Self {
        Self::new(Scheme::Set(Arc::new(validation)))
    }

    fn new(scheme: Scheme) -> Self {
        Self { scheme, seed: 0, has_tests: false, is_standardized: false }
    }

    /// Chooses whether to fit [`TargetTests`] too.
    #[must_use]
    pub fn with_tests(self, has_tests: bool) -> Self {
        Self { has_tests, ..self }
    }

    /// Says that the features were standardised on all the rows. With over 200 of them, each fold is then
    /// scaled by its own rows, since a rare word's unit would leak from the rows that are held out.
    #[must_use]
    pub fn standardized(self, is_standardized: bool) -> Self {
        Self { is_standardized, ..self }
    }

    /// Sets the seed of the split, which is 0 by default.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Trains a classifier and gets its holdout, on which any number of methods can be fitted.
    ///
    /// # Errors
    ///
    /// Folds or a fraction out of range, a validation set with other classes, or the learner's
    /// failure.
    pub fn run(&self, learner: &dyn Learner, data: &Dataset) -> Result<Validated> {
        if !learner.takes_sparse_features() {
            data.features().check_may_be_dense()?;
        }
        let mut validated = match &self.scheme {
            Scheme::Set(set) => {
                data.check_classes("the validation set", set.classes())?;
                self.on(fit_unweighted(learner, data)?, set)?
            }
            _ if learner.is_prefitted() => self.on(fit_unweighted(learner, data)?, data)?,
            Scheme::Folds(folds) => self.cross_validate(learner, data, *folds)?,
            Scheme::Fraction(fraction) => self.hold_out(learner, data, *fraction)?,
        };
        if let Some(prior) = train_prior(learner, &validated.classifier, data)? {
            validated.holdout = validated.holdout.with_train_prior(prior)?;
        }
        Ok(validated)
    }

    fn on(&self, classifier: Box<dyn Classifier>, rows: &Dataset) -> Result<Validated> {
        let classifier: Arc<dyn Classifier> = classifier.into();
        let holdout = rows.holdout(predict(&classifier, rows.features(), rows.n_classes())?)?;
        let warnings = classifier.warnings();
        self.validated(Arc::clone(&classifier), vec![classifier], holdout, rows, warnings)
    }

    /// `scorers` gave the holdout its scores, from these rows.
    fn validated(
        &self,
        classifier: Arc<dyn Classifier>,
        scorers: Vec<Arc<dyn Classifier>>,
        holdout: Holdout,
        rows: &Dataset,
        warnings: Vec<Warning>,
    ) -> Result<Validated> {
        let folds = Arc::new(Folds::new(scorers, rows.features(), rows.n_classes()));
        let tests = self
            .has_tests
            .then(|| TargetTests::fit(Arc::clone(&folds), &holdout, rows.features()).map(Arc::new));
        Ok(Validated {
            classifier,
            holdout,
            folds,
            tests: tests.transpose()?,
            warnings,
            refit_time: None,
        })
    }

    fn shuffled_classes(&self, data: &Dataset) -> Vec<Vec<usize>> {
        let mut classes = data.rows_by_class();
        let mut rng = ls_kernels::rng(self.seed, 0);
        for rows in &mut classes {
            rows.shuffle(&mut rng);
        }
        classes
    }

    fn cross_validate(
        &self,
        learner: &dyn Learner,
        data: &Dataset,
        folds: usize,
    ) -> Result<Validated> {
        let units = data.units();
        let n_units = |rows: &[usize]| {
            units.as_ref().map_or(rows.len(), |units| units.count(rows.iter().copied()))
        };
        let is_valid = (2..=n_units(&Vec::from_iter(0..data.n_rows()))).contains(&folds);
        check_setting(
            "folds",
            folds as f64,
            is_valid,
            if units.is_some() {
                "at least 2, and at most the number of clusters"
            } else {
                "at least 2, and at most the number of rows"
            },
        )?;
        let classes = self.shuffled_classes(data);
        let mut fold_of = vec![0; data.n_rows()];
        match &units {
            Some(units) => {
                for (fold, part) in units.deal(&classes, &vec![1.0; folds]).into_iter().enumerate()
                {
                    for row in part.concat() {
                        fold_of[row] = fold;
                    }
                }
            }
            None => {
                for (turn, &row) in classes.iter().flatten().enumerate() {
                    fold_of[row] = turn % folds;
                }
            }
        }

        // The last job has no rows to predict, and so is the refit on all of them.
        let jobs = try_map_indices(folds + 1, |fold| {
            let (test, train): (Vec<_>, Vec<_>) =
                (0..data.n_rows()).partition(|&row| fold_of[row] == fold);
            let own_units = OwnUnits(learner);
            let is_scaled = self.is_standardized && !test.is_empty();
            let start = Instant::now();
            let classifier = fit_rows(if is_scaled { &own_units } else { learner }, data, &train)?;
            if test.is_empty() {
                return Ok((classifier.warnings(), Job::Refit(classifier, start.elapsed())));
            }
            let posteriors =
                predict(&classifier, &data.features().select(&test)?, data.n_classes())
                    .map_err(|error| error.among(&test))?;
            Ok::<_, Error>((classifier.warnings(), Job::Fold(test, posteriors, classifier)))
        })?;

        let mut scored = Vec::new();
        let mut refit = None;
        let mut scorers = Vec::new();
        let what = if units.is_some() { "clusters" } else { "rows" };
        let message =
            format!("fewer {what} than the {folds} folds, so the estimated share is unreliable");
        let mut warnings =
            Vec::from_iter(rare_classes(data, |k| n_units(&classes[k]) < folds, &message));
        for (job_warnings, job) in jobs {
            warnings.extend(job_warnings);
            match job {
                Job::Refit(classifier, time) => refit = Some((classifier, time)),
                Job::Fold(rows, posteriors, classifier) => {
                    scorers.push(classifier.into());
                    scored.push((rows, posteriors));
                }
            }
        }
        warnings.dedup();
        let scored = scored.iter().map(|(rows, posteriors)| (&rows[..], posteriors));
        let holdout = data.holdout(in_order(scored, data.n_rows(), data.n_classes())?)?;
        let (classifier, time) = refit.expect("the last job is the refit");
        let validated = self.validated(classifier.into(), scorers, holdout, data, warnings)?;
        Ok(Validated { refit_time: Some(time), ..validated })
    }

    fn hold_out(&self, learner: &dyn Learner, data: &Dataset, fraction: f64) -> Result<Validated> {
        check_setting("fraction", fraction, fraction > 0.0 && fraction < 1.0, "between 0 and 1")?;
        let classes = self.shuffled_classes(data);
        let mut test = Vec::new();
        let mut train = Vec::new();
        if let Some(units) = data.units() {
            let parts = units.deal(&classes, &[fraction, 1.0 - fraction]);
            (test, train) = (parts[0].concat(), parts[1].concat());
        } else {
            for rows in &classes {
                let held =
                    ((fraction * rows.len() as f64).round() as usize).min(rows.len() - 1).max(1);
                test.extend(&rows[..held]);
                train.extend(&rows[held..]);
            }
        }
        let mut validated = self
            .on(fit_rows(learner, data, &train)?, &data.select(&test)?)
            .map_err(|error| error.among(&test))?;
        let message = "the only row is held out, so the classifier never predicts it";
        validated.warnings.extend(rare_classes(data, |k| classes[k].len() == 1, message));
        Ok(validated)
    }
}

enum Job {
    Fold(Vec<usize>, Posteriors, Box<dyn Classifier>),
    Refit(Box<dyn Classifier>, Duration),
}

fn rare_classes(data: &Dataset, is_rare: impl Fn(usize) -> bool, message: &str) -> Option<Warning> {
    let rare = data.classes().ids().into_iter().filter(|class| is_rare(class.index()));
    Warning::about(WarningKind::RareClass, rare.collect(), message)
}

/// A trained classifier with its holdout, from [`Validation::run`].
#[derive(Clone, Debug)]
pub struct Validated {
    classifier: Arc<dyn Classifier>,
    holdout: Holdout,
    folds: Arc<Folds>,
    tests: Option<Arc<TargetTests>>,
    warnings: Vec<Warning>,
    refit_time: Option<Duration>,
}

impl Validated {
    /// After cross-validation, how long the one fit on all rows took.
    pub fn refit_time(&self) -> Option<Duration> {
        self.refit_time
    }

    /// The classifier to predict the target's rows with.
    pub fn classifier(&self) -> &Arc<dyn Classifier> {
        &self.classifier
    }

    /// Its out-of-sample posteriors, with their labels.
    pub fn holdout(&self) -> &Holdout {
        &self.holdout
    }

    /// The classifiers that scored the holdout. A method that learnt from those scores estimates from theirs.
    pub fn folds(&self) -> &Arc<Folds> {
        &self.folds
    }

    /// The tests, if they were [asked for](Validation::with_tests).
    pub fn tests(&self) -> Option<&Arc<TargetTests>> {
        self.tests.as_ref()
    }

    /// Trouble from the split or from training.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}
