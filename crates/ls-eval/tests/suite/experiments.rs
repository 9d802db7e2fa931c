//! Experiments and their statistics.

use std::sync::{Arc, Mutex};

use ls_adapt::{Classifier, Dataset, Frame, Learner, Logistic};
use ls_core::{Classes, Prior, Weights};
use ls_eval::statistics::{holm, wilcoxon};
use ls_eval::{Data, Error, Experiment, Metric, Protocol};
use ls_quantify::{Cc, Pacc, Rlls};
use ls_tests::World;

use ls_tests::{assert_close, assert_error};

fn data() -> Data {
    let (x, labels) = World::new(1, 1.5).features(&[200, 200]);
    Data::features(
        "gaussians",
        Frame::from_features(&x),
        &Classes::new(["a", "b"]).unwrap(),
        &labels,
    )
    .unwrap()
}

fn experiment() -> Experiment {
    Experiment::new(Protocol::uniform().batches(20).batch_size(100)).data(data()).splits(2)
}

/// Logistic regression that keeps the rows of each fit.
#[derive(Clone, Default)]
struct Spy(Arc<Mutex<Vec<Dataset>>>);

impl Learner for Spy {
    fn fit(&self, data: &Dataset, weights: &Weights) -> ls_adapt::Result<Box<dyn Classifier>> {
        self.0.lock().unwrap().push(data.clone());
        Logistic::new().fit(data, weights)
    }
}

#[test]
fn selection_finds_the_better_setting_and_trains_each_learner_once() {
    let spy = Spy::default();
    let selecting = experiment()
        .learner("crushed", Logistic::new().c(1e-9))
        .learner("spy", spy.clone())
        .method_setting("rlls", "frozen", Rlls::soft().alpha(100.0))
        .method_setting("rlls", "free", Rlls::soft())
        .method("pacc", Pacc::new());
    let rows: Vec<_> = selecting.run().unwrap().table().filter(|row| row[2] == "rlls").collect();
    assert!(rows.len() == 40 && rows.iter().all(|row| row[4] == "spy" && row[5] == "free"));
    assert_eq!(spy.0.lock().unwrap().len(), 2 * (5 + 1));
}

#[test]
fn nothing_of_the_pool_reaches_a_fit() {
    let spy = Spy::default();
    let experiment = experiment().splits(1).learner("spy", spy.clone()).method("cc", Cc::new());
    experiment.run().unwrap();
    let split = experiment.each_split().next().unwrap().unwrap();
    assert!(split.batch_rows().flatten().all(|row| !split.source_rows().contains(&row)));
    // Had the pool been in the scaling, the source rows alone would not have a mean of 0.
    let fits = spy.0.lock().unwrap();
    let whole = fits.iter().max_by_key(|data| data.n_rows()).unwrap();
    assert_eq!(whole.n_rows(), 280);
    assert_close!([whole.features().view().column(0).sum()], [0.0], 1e-10);
}

#[test]
fn the_source_can_be_shifted_without_repeating_a_row() {
    let shifted = experiment().source_shift(Protocol::fixed([Prior::binary(0.2).unwrap()]));
    let split = shifted.each_split().next().unwrap().unwrap();
    assert!(split.source_rows().is_sorted_by(|a, b| a < b));
    assert_eq!(
        (split.source_rows().len(), split.source_rows().partition_point(|&row| row < 200)),
        (175, 140)
    );
}

#[test]
fn a_run_resumes_from_its_own_cells_only() {
    let experiment = experiment().method("cc", Cc::new()).method("pacc", Pacc::new());
    let whole = experiment.run().unwrap();
    let error = |method| whole.mean_error("gaussians", method, Metric::AbsoluteError).unwrap();
    assert!(error("pacc") < error("cc"));

    let mut redone = Vec::new();
    let resumed = experiment.resume(whole.cells()[1..3].to_vec(), |cell| {
        redone.push(cell.index());
        Ok(())
    });
    assert!(resumed.unwrap().table().eq(whole.table()));
    assert_eq!(redone, [0, 3]);
    assert_error!(
        experiment.seed(1).resume(whole.cells().to_vec(), |_| Ok(())),
        Error::DifferentExperiment
    );
}

#[test]
fn wilcoxon_and_holm_give_their_textbook_values() {
    // Darwin's maize: 41 in 1,000 sign patterns are as extreme, 1,352 of 2¹⁵ exactly.
    let maize =
        [6.0, 8.0, 14.0, 16.0, 23.0, 24.0, 28.0, 29.0, 41.0, -48.0, 49.0, 56.0, 60.0, -67.0, 75.0];
    assert_close!([wilcoxon(&maize, &[0.0; 15]).unwrap()], [1352.0 / 32768.0], 1e-15);
    assert_eq!(wilcoxon(&[1.0, 1.0, 1.0, 0.0], &[0.0; 4]).unwrap(), 0.25);
    assert_eq!(wilcoxon(&[1.0; 3], &[1.0; 3]).unwrap(), 1.0);
    // With equal sizes it is the sign test: 120 of 200 is 2.828 standard deviations out.
    assert_close!(
        [wilcoxon(&[[1.0; 120].as_slice(), &[-1.0; 80]].concat(), &[0.0; 200]).unwrap()],
        [0.004_678],
        1e-6
    );
    assert_close!(holm(&[0.01, 0.04, 0.03, 0.005]), [0.03, 0.06, 0.06, 0.02], 1e-15);
}

#[test]
fn other_settings_under_the_same_name_do_not_resume() {
    let with = |alpha, c| {
        experiment()
            .method("rlls", Rlls::soft().alpha(alpha))
            .learner("logistic", Logistic::new().c(c))
    };
    let finished = with(0.01, 1.0).run().unwrap().cells()[..1].to_vec();
    assert!(with(0.01, 1.0).resume(finished.clone(), |_| Ok(())).is_ok());
    for other in [with(0.5, 1.0), with(0.01, 0.5)] {
        assert_error!(other.resume(finished.clone(), |_| Ok(())), Error::DifferentExperiment);
    }
}

#[test]
fn each_learner_gets_the_units_that_it_needs() {
    let (x, labels) = World::new(1, 1.5).features(&[100, 100]);
    let counts = ls_adapt::Features::from_array((&x.view() + 10.0).round()).unwrap();
    let data = Data::features(
        "counts",
        Frame::from_features(&counts),
        &Classes::new([0, 1]).unwrap(),
        &labels,
    )
    .unwrap();
    let spy = Spy::default();
    let experiment = Experiment::new(Protocol::uniform().batches(3))
        .data(data)
        .splits(1)
        .method("cc", Cc::new());
    let results = experiment
        .learner("bayes", ls_adapt::MultinomialNb::new())
        .learner("spy", spy.clone())
        .run()
        .unwrap();
    assert!(results.warnings().iter().all(|warning| !warning.contains("failed")));
    let fits = spy.0.lock().unwrap();
    let whole = fits.iter().max_by_key(|data| data.n_rows()).unwrap();
    assert_close!([whole.features().view().mean().unwrap()], [0.0], 1e-9);
}

#[test]
fn the_warnings_of_every_split_are_counted() {
    let labels = [0, 1].repeat(50);
    let values = (0..100).map(|row| (row > 0).then_some(f64::from(row % 2) + f64::from(row).sin()));
    let frame = Frame::new().numbers("x", values.collect()).unwrap();
    let data = Data::features("gap", frame, &Classes::new([0, 1]).unwrap(), &labels).unwrap();
    let experiment = Experiment::new(Protocol::uniform().batches(2))
        .data(data)
        .test_fraction(0.5)
        .splits(12)
        .method("cc", Cc::new());
    // A split is warned if and only if the row with the missing value is among its source rows.
    let warned =
        experiment.each_split().flatten().filter(|split| split.source_rows().contains(&0)).count();
    let warnings = experiment.run().unwrap().warnings();
    let warning = warnings.iter().find(|warning| warning.contains("missing values")).unwrap();
    assert!(
        (2..12).contains(&warned) && warning.ends_with(&format!("(on {warned} of 12 splits)")),
        "{warning}"
    );
}

#[test]
fn wide_class_names_are_turned_so_that_they_do_not_collide() {
    let page = |names: [&str; 7]| {
        let holdout = World::new(1, 2.0).holdout(&[20; 7]);
        let data = Data::posteriors(
            "beans",
            holdout.posteriors().clone(),
            &Classes::new(names).unwrap(),
            holdout.labels(),
        )
        .unwrap();
        Experiment::new(Protocol::uniform().batches(2))
            .data(data)
            .splits(1)
            .method("cc", Cc::new())
            .run()
            .unwrap()
            .html()
    };
    let is_turned = |page: &str, name: &str| {
        page.lines().any(|line| line.contains(&format!(">{name}<")) && line.contains("rotate(-30"))
    };
    assert!(is_turned(
        &page(["BARBUNYA", "BOMBAY", "CALI", "DERMASON", "HOROZ", "SEKER", "SIRA"]),
        "DERMASON"
    ));
    assert!(!is_turned(&page(["a", "b", "c", "d", "e", "f", "g"]), "d"));
}

#[test]
fn methods_that_differ_only_by_rounding_are_tied() {
    // Inside the simplex, both solve the same equations.
    let experiment = Experiment::new(Protocol::fixed([Prior::binary(0.4).unwrap()]).batches(5))
        .data(data())
        .splits(8)
        .method("pacc", Pacc::new())
        .method("bbse", ls_quantify::Bbse::soft());
    let summary = experiment.run().unwrap().summary_table();
    assert_eq!(summary.last().unwrap()[1..], ["1.50", "1.50"]);
}
