//! What the default promises with no flag. `crates/ls-python/tests/test_reference.py` checks its equations.

use std::sync::Arc;

use ls_adapt::{ClassifierQuantifier, Dataset, FeatureMethod, Features, KNearest, Learner};
use ls_analyze::{Report, Target, Workflow};
use ls_auto::{Auto, ModelAverage, pool};
use ls_core::{Classes, Posteriors, Weights};
use ls_quantify::{CalibratedBy, Corrector, Covers, Estimate, Holdout, Quantifier};
use ls_tests::{World, gap, labels, shares};

use ls_tests::assert_close;

fn drift(estimate: &Estimate) -> f64 {
    ModelAverage::of(estimate).unwrap().probabilities().drift
}

fn report(method: &str, holdout: &Holdout, target: &Posteriors) -> Report {
    let analyzer = Workflow::new().method(method).unwrap().fit(holdout).unwrap();
    analyzer.analyze(&Target::new(target)).unwrap().reports().remove(0)
}

#[test]
fn batches_of_one_source_share_their_evidence() {
    let mut world = World::new(1, 1.5);
    let holdout = world.holdout(&[700, 500]);
    let auto = Auto::new().fit(&holdout).unwrap();
    let counts = [[230, 270], [50, 450], [470, 30], [100, 400]];
    let batches = counts.map(|counts| world.posteriors(&counts, holdout.label_prior()));
    let alone = Vec::from_iter(batches.iter().map(|rows| auto.estimate(rows).unwrap()));
    let together = pool(alone.clone()).unwrap();
    assert!(drift(&alone[0]) > 0.2 && drift(&together[0]) < 0.02);
    let error = |estimate: &Estimate| gap(estimate.target_prior(), &shares(&counts[0]));
    assert!(error(&together[0]) < error(&alone[0]));

    let rows = Vec::from_iter(batches.iter().flat_map(Posteriors::rows));
    let rows = Posteriors::from_rows(&rows).unwrap();
    let target = Target::new(&rows)
        .groups(["a", "b", "c", "d"].iter().flat_map(|&name| [name; 500]))
        .unwrap();
    let reports = Workflow::new().fit(&holdout).unwrap().analyze(&target).unwrap().reports();
    for (report, expected) in reports.iter().zip(&together) {
        assert_close!(report.estimate().target_prior(), expected.target_prior(), 1e-9);
    }
}

#[test]
fn assuming_label_shift_rules_drift_out() {
    let mut world = World::new(2, 1.5);
    let holdout = world.holdout(&[700, 500]);
    let target = world.posteriors(&[500, 500], holdout.label_prior());
    let [default, assuming] =
        ["auto", "auto:assume=label-shift"].map(|method| report(method, &holdout, &target));
    let width = |report: &Report| {
        report.interval().unwrap().upper()[0] - report.interval().unwrap().lower()[0]
    };
    assert_eq!(drift(assuming.estimate()), 0.0);
    assert!(
        assuming.interval().unwrap().contains(0, 0.5) && width(&assuming) < 0.6 * width(&default)
    );
}

#[test]
fn with_no_shift_and_a_small_holdout_rows_keep_their_classes() {
    let kept = (0..40).filter(|&seed| {
        let mut world = World::new(seed, 1.0);
        let holdout = world.holdout(&[40, 25, 15]);
        let counts = world.counts(holdout.label_prior(), 1000);
        let target = world.posteriors(&counts, holdout.label_prior());
        let (_, corrected) =
            Auto::new().fit(&holdout).unwrap().estimate_and_rescale(&target).unwrap();
        corrected.predicted() == target.predicted()
    });
    assert!(kept.count() >= 36);
}

#[test]
fn a_holdout_that_was_drawn_by_class_says_nothing_of_the_mix() {
    let mut world = World::new(3, 1.5);
    let holdout = world.holdout(&[1000, 1000]);
    let found = report("auto", &holdout, &world.posteriors(&[4500, 500], holdout.label_prior()));
    assert!(ModelAverage::of(found.estimate()).unwrap().model().was_drawn_by_class());
    assert_close!(found.estimate().target_prior(), [0.9, 0.1], 0.02);
    assert_close!(found.weights(), [1.8, 0.2], 0.1);
    assert!(found.interval().unwrap().upper()[1] < 0.25);
}

#[test]
fn one_class_of_many_that_takes_over_is_a_label_shift() {
    let mut world = World::new(5, 3.0);
    let holdout = world.holdout(&Vec::from_iter((0..20).map(|class| 60 + 5 * class)));
    let counts = Vec::from_iter((0..20).map(|class| if class == 0 { 1810 } else { 10 }));
    let found = report("auto", &holdout, &world.posteriors(&counts, holdout.label_prior()));
    assert!(drift(found.estimate()) < 0.05);
    assert_close!(found.estimate().target_prior(), shares(&counts), 0.06);
}

#[test]
fn a_history_of_a_steady_mix_does_not_hide_a_real_change() {
    let mut world = World::new(6, 1.5);
    let prior = shares(&[800, 200]);
    // Each period's scores are off by another factor, while its mix stays.
    let (mut rows, mut classes, mut periods) = (Vec::new(), Vec::new(), Vec::new());
    for period in 0..12 {
        let scores = world.posteriors(&[400, 100], &shares(&[800, 110 + 20 * period]));
        rows.extend(scores.rows().map(<[f64]>::to_vec));
        classes.extend(labels(&[400, 100]));
        periods.extend([period; 500]);
    }
    let holdout = Holdout::new(Posteriors::from_rows(&rows).unwrap(), &classes).unwrap();
    let target = world.posteriors(&[400, 1600], &prior);
    let found = report("auto", &holdout.holdout_by(&periods).unwrap(), &target);
    assert!(found.history().unwrap().blend()[0] > 0.5);
    assert!(found.interval().unwrap().contains(1, 0.8));
    assert_close!(found.estimate().target_prior(), [0.2, 0.8], 0.15);
}

#[test]
fn small_periods_that_show_no_drift_prove_little() {
    let mut world = World::new(4, 1.0);
    let holdout = world.holdout(&[150, 100]);
    let periods = Vec::from_iter((0..250).map(|row| row % 19));
    let target = world.posteriors(&[200, 200], holdout.label_prior());
    let found = report("auto", &holdout.holdout_by(&periods).unwrap(), &target);
    assert!(found.history().unwrap().to_string().contains("too little evidence"));
}

#[test]
fn the_likelihood_does_not_grow_with_the_holdout() {
    // The first class's scores have two modes, which no scaling fits.
    let sizes = [1000, 4000].map(|n| {
        let mut world = World::new(5, 3.0);
        let even = shares(&[1; 3]);
        let parts =
            [[n, 0, 0], [0, 0, n], [0, n, 0]].map(|counts| world.posteriors(&counts, &even));
        let middle = World::new(6, 0.5).posteriors(&[0, 0, n], &even);
        let rows = Vec::from_iter(parts.iter().chain([&middle]).flat_map(Posteriors::rows));
        let holdout =
            Holdout::new(Posteriors::from_rows(&rows).unwrap(), &labels(&[2 * n, n, n])).unwrap();
        let auto = Auto::new().assuming_label_shift().fit(&holdout).unwrap();
        let estimate = auto.estimate(&parts[2]).unwrap();
        assert_eq!(estimate.calibrated_by(), Some(CalibratedBy::Likelihood));
        let corrector =
            Corrector::new(&Classes::new(0..3).unwrap(), Arc::new(auto), &estimate).unwrap();
        let state = format!("{:?}", corrector.calibration_state().unwrap().unwrap());
        assert!(state.contains("centres"));
        state.len() as f64
    });
    assert!(sizes[1] < 1.1 * sizes[0], "{sizes:?}");
}

#[test]
fn a_refit_that_is_surer_than_the_folds_is_not_taken_for_a_shift() {
    let learners: [fn() -> Box<dyn Learner>; 2] =
        [|| Box::new(KNearest::new()), || Box::new(ls_adapt::RandomForest::new().n_trees(10))];
    for learner in learners {
        let error = |seed| {
            let mut world = World::new(seed, 1.5);
            let method = ClassifierQuantifier::new(learner(), Auto::new());
            let fitted = FeatureMethod::fit(&method, &world.dataset(&[200, 120, 80])).unwrap();
            let estimate = fitted.estimate(&world.features(&[1000, 600, 400]).0).unwrap();
            gap(estimate.target_prior(), &[0.5, 0.3, 0.2])
        };
        // The holdout's own sampling error is about 0.025.
        assert!((0..10).map(error).sum::<f64>() / 10.0 < 0.04);
    }
}

#[test]
fn tied_neighbours_all_vote() {
    let x = Features::from_rows(&[[0.0]; 20]).unwrap();
    let data = Dataset::new(x.clone(), &labels(&[15, 5])).unwrap();
    let classifier = KNearest::new().fit(&data, &Weights::ones(2).unwrap()).unwrap();
    assert_close!(classifier.predict_proba(&x).unwrap().as_slice()[..2], [0.75, 0.25], 1e-12);
}

#[test]
fn em_takes_the_training_prior_that_the_scores_show() {
    let mut world = World::new(7, 1.5);
    let balanced = shares(&[1, 1]);
    let holdout =
        Holdout::new(world.posteriors(&[1800, 200], &balanced), &labels(&[1800, 200])).unwrap();
    let found = report("em", &holdout, &world.posteriors(&[4000, 1000], &balanced));
    assert_close!(found.estimate().target_prior(), [0.8, 0.2], 0.04);
    assert_eq!(found.interval().unwrap().covers(), Covers::PopulationPrior);
}

#[test]
fn rows_of_a_new_class_are_found_and_swell_no_known_one() {
    let mut world = World::new(3, 4.0);
    let holdout = world.holdout(&[500, 700, 900]);
    let known = world.posteriors(&[450, 270, 180], holdout.label_prior());
    assert!(report("auto", &holdout, &known).unknown().is_none());

    // The classifier takes them for the second class, and rules out the third far more than it ever did.
    let mut rows = Vec::from_iter(known.rows().map(<[f64]>::to_vec));
    rows.extend(
        (0..100).map(|row| vec![1e-5 * row as f64 + 1e-3, 0.999 - 1e-5 * row as f64, 1e-20]),
    );
    let found = report("auto", &holdout, &Posteriors::from_rows(&rows).unwrap());
    let unknown = found.unknown().unwrap();
    assert!(unknown.lower() < 0.1 && 0.1 < unknown.upper());
    assert!((unknown.value() - 0.1).abs() < 0.025);
    assert_close!(found.estimate().target_prior(), [0.5, 0.3, 0.2], 0.025);
}
