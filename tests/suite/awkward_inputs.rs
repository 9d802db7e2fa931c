//! Holdouts and targets at which a default can go quietly wrong.

use ls_adapt::{Dataset, DecisionTree, KNearest, Learner, Validation};
use ls_analyze::{Target, Workflow};
use ls_core::{Classes, Posteriors, Prior, Weights};
use ls_diagnose::Diagnostics;
use ls_quantify::{Corrector, Holdout, Limit, WarningKind};
use ls_tests::{World, labels, shares};

use ls_tests::{assert_close, fit, warned};

fn rows_of(holdout: &Holdout, rows: &[usize]) -> Holdout {
    let labels: Vec<usize> = rows.iter().map(|&row| holdout.labels()[row]).collect();
    Holdout::new(holdout.posteriors().select(rows).unwrap(), &labels).unwrap()
}

#[test]
fn repeated_holdout_rows_count_once() {
    let mut world = World::new(1, 1.5);
    let holdout = world.holdout(&[200; 3]);
    let target = world.posteriors(&[50, 100, 350], holdout.label_prior());
    let (expected, range) = fit("auto", &holdout).estimate_with_interval(&target, 0.95).unwrap();
    for repeated in [Vec::from_iter(0..600), Vec::from_iter((0..600).step_by(5))] {
        let twins = rows_of(&holdout, &[Vec::from_iter(0..600), repeated].concat());
        let (found, interval) = fit("auto", &twins).estimate_with_interval(&target, 0.95).unwrap();
        assert_close!(found.target_prior(), expected.target_prior(), 0.02);
        assert_close!(interval.lower(), range.lower(), 0.02);
    }
}

#[test]
fn the_order_of_a_large_holdout_does_not_matter() {
    let mut world = World::new(2, 1.5);
    let sorted = world.holdout(&[12_000; 2]);
    let alternating =
        rows_of(&sorted, &Vec::from_iter((0..12_000).rev().flat_map(|row| [row, row + 12_000])));
    let target = world.posteriors(&[20, 80], sorted.label_prior());
    let [a, b] =
        [sorted, alternating].map(|holdout| fit("auto", &holdout).estimate(&target).unwrap());
    assert_close!(a.target_prior(), b.target_prior(), 1e-9);
}

#[test]
fn a_holdout_of_training_rows_is_refused() {
    let mut world = World::new(3, 1.5);
    let (x, y) = world.features(&[600, 600]);
    // One row comes again with the other label, so that a full tree is not certain of every row.
    let x = x.select(&Vec::from_iter((0..1200).chain([0]))).unwrap();
    let data = Dataset::new(x, &[y, vec![1]].concat()).unwrap();
    let (target, _) = world.features(&[100, 400]);
    let learners: [&dyn Learner; 2] = [&DecisionTree::new(), &KNearest::new()];
    for learner in learners {
        let classifier = learner.fit(&data, &Weights::new([1.0, 1.0]).unwrap()).unwrap();
        let scores = classifier.predict_proba(&target).unwrap();
        let fit = |holdout: &Holdout| Workflow::new().fit(holdout).unwrap();
        let seen =
            fit(&Holdout::new(classifier.predict_proba(data.features()).unwrap(), data.labels())
                .unwrap());
        assert!(matches!(
            seen.analyze(&Target::new(&scores)),
            Err(ls_analyze::Error::TrainedOnHoldout { .. })
        ));
        assert!(seen.trusting_holdout().analyze(&Target::new(&scores)).is_ok());

        let unseen = fit(Validation::default().run(learner, &data).unwrap().holdout());
        let warnings = unseen.analyze(&Target::new(&scores)).unwrap().reports()[0].warnings();
        assert!(warnings.iter().all(|warning| warning.kind() != WarningKind::TrainedOnHoldout));
    }
}

#[test]
fn one_class_of_many_may_take_most_of_the_target() {
    let mut errors = [0.0; 2];
    for seed in 0..3 {
        let mut world = World::new(seed, 2.8);
        let holdout = world.holdout(&[20; 60]);
        let mut counts = [5; 60];
        counts[0] = 705;
        let target = world.posteriors(&counts, holdout.label_prior());
        for (error, name) in errors.iter_mut().zip(["auto", "em-bcts"]) {
            *error += (fit(name, &holdout).estimate(&target).unwrap().target_prior()[0] - 0.705)
                .abs()
                / 3.0;
        }
    }
    assert!(errors[0] < errors[1] + 0.005, "{errors:?}");
}

#[test]
fn a_rare_class_may_grow() {
    for rare in [5, 10, 20] {
        let mut alarms = 0;
        let mut covered = 0;
        for seed in 0..200 {
            let mut world = World::new(seed, 1.5);
            let holdout = world.holdout(&[1000, rare]);
            let target = world.posteriors(&[700, 300], holdout.label_prior());
            let p_value = Diagnostics::fit(&holdout).test(&target).unwrap().assumption_p_value();
            alarms += usize::from(p_value.is_some_and(|p| p < 0.05));
            let (_, interval) =
                fit("pacc", &holdout).estimate_with_interval(&target, 0.95).unwrap();
            covered += usize::from(interval.contains(1, 0.3));
        }
        assert!(alarms <= 16 && covered >= 180, "{rare}: {alarms} alarms, {covered} covered");
    }
}

#[test]
fn a_class_with_one_row_leaves_the_others_alone() {
    let mut world = World::new(4, 2.0);
    let counts = [180, 150, 270, 1];
    // The fold that holds the lone row has never seen its class.
    let mut rows: Vec<Vec<f64>> =
        world.posteriors(&counts, &shares(&counts)).rows().map(<[f64]>::to_vec).collect();
    rows[600] = vec![0.05, 0.05, 0.9, 0.0];
    let holdout = Holdout::new(Posteriors::from_rows(&rows).unwrap(), &labels(&counts)).unwrap();
    let target = world.posteriors(&[600, 250, 150, 0], &shares(&counts));
    let estimate = fit("auto", &holdout).estimate(&target).unwrap();
    assert_close!(estimate.target_prior(), [0.6, 0.25, 0.15, 0.0], 0.04);
}

#[test]
fn a_class_that_is_estimated_as_0_keeps_its_ranking() {
    let holdout = Holdout::new(Posteriors::binary(&[0.25, 0.75]).unwrap(), &[0, 1]).unwrap();
    let target = Posteriors::binary(&[0.1, 0.2, 0.3]).unwrap();
    let quantifier = fit("pacc", &holdout);
    let (estimate, rescaled) = quantifier.estimate_and_rescale(&target).unwrap();
    assert_eq!(estimate.weights()[1], 0.0);
    assert_eq!(target.reweight(estimate.weights()).unwrap().view().column(1).sum(), 0.0);
    let corrector =
        Corrector::new(&Classes::new([0, 1]).unwrap(), quantifier.into(), &estimate).unwrap();
    for corrected in [rescaled, corrector.correct(&target).unwrap()] {
        assert!(corrected.view().column(1).to_vec().is_sorted_by(|a, b| 0.0 < *a && a < b));
    }
}

#[test]
fn a_class_that_is_never_on_top_is_not_ill_conditioned() {
    let holdout = World::new(5, 0.7).holdout(&[10_000, 100]);
    assert!(holdout.posteriors().predicted().iter().all(|&class| class == 0));
    for name in ["pacc", "em-bcts"] {
        let estimate = fit(name, &holdout).estimate(holdout.posteriors()).unwrap();
        assert_eq!(warned(&estimate, WarningKind::IllConditioned), None);
    }
}

#[test]
fn the_smaller_sample_limits_the_interval() {
    let mut world = World::new(6, 1.0);
    let prior = Prior::uniform(2).unwrap();
    for (holdout_rows, target_rows, limit) in
        [(100, 3000, Limit::Holdout), (3000, 100, Limit::Batch)]
    {
        let quantifier = fit("pacc", &world.holdout(&[holdout_rows; 2]));
        let (_, interval) = quantifier
            .estimate_with_interval(&world.posteriors(&[target_rows; 2], &prior), 0.95)
            .unwrap();
        assert_eq!(interval.limited_by(), Some(limit));
    }
}
