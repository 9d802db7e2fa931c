//! Ordinary inputs on which estimators of this kind are known to go wrong.

use ls_core::{Classes, Posteriors, Prior};
use ls_quantify::{Acc, Bbse, Error, Holdout, Pacc, Solver, WarningKind};
use ls_tests::{World, labels, shares};

use ls_tests::{assert_close, assert_error, every_quantifier, fit, permuted, warned};

#[test]
fn exact_zeros_and_ones_work_and_an_absent_class_reaches_zero() {
    let one_hot = |counts: &[usize]| {
        let rows: Vec<Vec<f64>> =
            labels(counts).iter().map(|&y| (0..3).map(|k| f64::from(k == y)).collect()).collect();
        Posteriors::from_rows(&rows).unwrap()
    };
    let holdout = Holdout::new(one_hot(&[100, 100, 100]), &labels(&[100, 100, 100])).unwrap();
    for (name, quantifier) in every_quantifier(&holdout) {
        let estimate = quantifier.estimate(&one_hot(&[0, 100, 300])).unwrap();
        assert_close!(estimate.target_prior(), [0.0, 0.25, 0.75], 0.005, name);
    }
    let mut world = World::new(1, 3.0);
    let holdout = world.holdout(&[300, 300, 300]);
    let target = world.posteriors(&[0, 100, 100], holdout.label_prior());
    let unlike_class_0: Vec<usize> =
        (0..200).filter(|&row| target.view()[(row, 0)] < 0.01).collect();
    for name in
        ["acc", "pacc", "bbse-hard", "bbse-soft", "rlls", "em", "em-bcts", "kdey", "dmy", "edy"]
    {
        let estimate =
            fit(name, &holdout).estimate(&target.select(&unlike_class_0).unwrap()).unwrap();
        assert_eq!(estimate.target_prior()[0], 0.0, "{name}");
    }
}

#[test]
fn a_batch_of_one_row_warns() {
    let holdout = World::new(2, 2.0).holdout(&[50, 50]);
    for (name, quantifier) in every_quantifier(&holdout) {
        let estimate = quantifier.estimate(&Posteriors::binary(&[0.9]).unwrap()).unwrap();
        assert!(warned(&estimate, WarningKind::TooFewRows).is_some(), "{name}");
    }
}

/// Posteriors in which classes 1 and 2 split what a two-class model gives to its class 1.
fn twins(world: &mut World, counts: [usize; 3], split: impl Fn(usize) -> f64) -> Posteriors {
    let two = world.posteriors(&[counts[0], counts[1] + counts[2]], &shares(&[1, 2]));
    let rows: Vec<_> = two
        .rows()
        .enumerate()
        .map(|(i, s)| [s[0], s[1] * split(i), s[1] * (1.0 - split(i))])
        .collect();
    Posteriors::from_rows(&rows).unwrap()
}

#[test]
fn twin_classes_are_named() {
    let noisy = |row: usize| 0.5 + 0.2 * (row as f64 * 12.9898).sin();
    for split in [&noisy as &dyn Fn(usize) -> f64, &|_| 0.5] {
        let mut world = World::new(3, 3.0);
        let holdout = Holdout::new(twins(&mut world, [400; 3], split), &labels(&[400; 3])).unwrap();
        let target = twins(&mut world, [100, 400, 0], split);
        for (name, quantifier) in every_quantifier(&holdout) {
            let estimate = quantifier.estimate(&target).unwrap();
            assert_eq!(
                warned(&estimate, WarningKind::IndistinguishableClasses),
                Some(vec![1, 2]),
                "{name}"
            );
            assert_eq!(warned(&estimate, WarningKind::NotConverged), None, "{name}");
            // Against the rest, each twin claims most of what both have.
            if name != "one-vs-all" {
                assert_close!(estimate.target_prior()[..1], [0.2], 0.03, name);
            }
        }
    }
    let holdout =
        Holdout::new(twins(&mut World::new(3, 3.0), [400; 3], |_| 0.5), &labels(&[400; 3]))
            .unwrap();
    let result = Pacc::new().solver(Solver::ExactClip).fit(&holdout);
    assert_error!(result, Error::Singular { classes, .. } if classes == holdout.classes()[1..]);
}

#[test]
fn a_class_that_is_never_predicted_is_named() {
    let mut world = World::new(4, 2.0);
    let shy = Prior::new([0.5, 0.5, 1e-12]).unwrap();
    let holdout = Holdout::new(world.posteriors(&[200; 3], &shy), &labels(&[200; 3])).unwrap();
    let target = world.posteriors(&[50, 100, 200], &shy);
    for name in ["cc", "acc", "bbse-hard", "rlls-hard"] {
        let estimate = fit(name, &holdout).estimate(&target).unwrap();
        assert!(
            warned(&estimate, WarningKind::IndistinguishableClasses).unwrap().contains(&2),
            "{name}"
        );
    }
    assert_error!(Acc::new().solver(Solver::ExactProject).fit(&holdout), Error::Singular { .. });
    assert_error!(Bbse::hard().solver(Solver::ExactClip).fit(&holdout), Error::Singular { .. });
    let only_class_2 = Posteriors::from_rows(&[[0.0, 0.0, 1.0]]).unwrap();
    assert_error!(fit("bbse-hard", &holdout).estimate(&only_class_2), Error::Unexplained);
}

#[test]
fn a_weak_classifier_is_ill_conditioned() {
    let holdout = World::new(5, 0.2).holdout(&[5000, 5000]);
    let estimate = fit("pacc", &holdout).estimate(holdout.posteriors()).unwrap();
    assert_eq!(warned(&estimate, WarningKind::IllConditioned), Some(vec![0, 1]));
}

#[test]
fn a_class_with_no_holdout_rows_is_named() {
    let posteriors = Posteriors::from_rows(&[[0.8, 0.1, 0.1], [0.1, 0.8, 0.1]]).unwrap();
    let classes = Classes::new(["cat", "dog", "emu"]).unwrap();
    let result = Holdout::with_classes(posteriors, &classes, &["cat", "dog"]);
    assert_error!(result, Error::EmptyClass { class, .. } if class.name() == "emu");
}

#[test]
fn a_rare_class_that_grows_is_found_or_flagged() {
    let mut world = World::new(6, 4.0);
    let holdout = world.holdout(&[4990, 10]);
    let target = world.posteriors(&[4750, 250], holdout.label_prior());
    for name in ["bbse-hard", "bbse-soft"] {
        assert_close!(
            fit(name, &holdout).estimate(&target).unwrap().target_prior(),
            [0.95, 0.05],
            0.015,
            name
        );
    }
    let mut world = World::new(6, 2.0);
    let holdout = world.holdout(&[4990, 10]);
    let estimate = fit("rlls", &holdout)
        .estimate(&world.posteriors(&[4750, 250], holdout.label_prior()))
        .unwrap();
    assert!(estimate.target_prior()[1] < 0.01);
    assert!(warned(&estimate, WarningKind::RegularizerDominates).unwrap().contains(&1));
}

#[test]
fn em_takes_a_train_prior_and_warns_without_it() {
    let mut world = World::new(7, 1.0);
    let balanced = Prior::uniform(2).unwrap();
    let holdout =
        Holdout::new(world.posteriors(&[4500, 500], &balanced), &labels(&[4500, 500])).unwrap();
    let target = world.posteriors(&[4500, 500], &balanced);
    let misled = fit("em", &holdout).estimate(&target).unwrap();
    assert!(warned(&misled, WarningKind::TrainPriorMismatch).is_some());

    let holdout = holdout.with_train_prior(balanced).unwrap();
    for (name, quantifier) in
        every_quantifier(&holdout).iter().filter(|(name, _)| !["cc", "pcc"].contains(name))
    {
        let (estimate, rescaled) = quantifier.estimate_and_rescale(&target).unwrap();
        assert_close!(estimate.target_prior(), [0.9, 0.1], 0.04, name);
        assert_close!(ls_tests::mean_row(&rescaled), [0.9, 0.1], 0.04, name);
        assert_eq!(estimate.warnings(), [], "{name}");
    }
}

#[test]
fn the_holdout_itself_has_weights_of_one() {
    let posteriors = World::new(8, 1.5).posteriors(&[300, 100, 50], &shares(&[1, 1, 1]));
    let holdout = Holdout::new(posteriors, &labels(&[300, 100, 50])).unwrap();
    for name in ["acc", "pacc", "bbse-hard", "bbse-soft", "rlls", "rlls-hard", "em-bcts", "em-vs"] {
        assert_close!(
            fit(name, &holdout).estimate(holdout.posteriors()).unwrap().weights(),
            [1.0; 3],
            1e-6,
            name
        );
    }
}

#[test]
fn labels_of_any_type_and_order_give_the_same_answer() {
    let mut world = World::new(9, 2.0);
    let holdout = world.holdout(&[100, 60, 40]);
    let target = world.posteriors(&[20, 60, 100], holdout.label_prior());
    let expected = fit("pacc", &holdout).estimate(&target).unwrap().target_prior().clone();

    let from_one: Vec<usize> = holdout.labels().iter().map(|label| label + 1).collect();
    assert_error!(
        Holdout::new(holdout.posteriors().clone(), &from_one),
        Error::Core(ls_core::Error::UnknownLabel { .. })
    );
    let numbered = Holdout::with_classes(
        holdout.posteriors().clone(),
        &Classes::new(1..=3).unwrap(),
        &from_one,
    )
    .unwrap();
    assert_eq!(fit("pacc", &numbered).estimate(&target).unwrap().target_prior(), &expected);

    let names: Vec<&str> = holdout.labels().iter().map(|&label| ["a", "b", "c"][label]).collect();
    let columns = Classes::new(["c", "a", "b"]).unwrap();
    let named = Holdout::with_classes(permuted(holdout.posteriors(), &[2, 0, 1]), &columns, &names)
        .unwrap();
    let found = fit("pacc", &named).estimate(&permuted(&target, &[2, 0, 1])).unwrap();
    assert_close!(found.target_prior(), [expected[2], expected[0], expected[1]], 1e-12);
}

#[test]
fn the_default_method_needs_no_train_prior() {
    let mut world = World::new(10, 1.0);
    let balanced = Prior::uniform(2).unwrap();
    let holdout =
        Holdout::new(world.posteriors(&[1800, 200], &balanced), &labels(&[1800, 200])).unwrap();
    for name in ["auto", "em-bcts"] {
        let estimate =
            fit(name, &holdout).estimate(&world.posteriors(&[1800, 200], &balanced)).unwrap();
        assert_close!(estimate.target_prior(), [0.9, 0.1], 0.04, name);
    }
}

#[test]
fn a_hundred_classes_work_and_absent_ones_get_next_to_nothing() {
    let mut world = World::new(11, 4.0);
    let holdout = world.holdout(&[12; 100]);
    let counts: Vec<usize> = (0..100).map(|class| if class % 10 == 0 { 50 } else { 0 }).collect();
    let target = world.posteriors(&counts, holdout.label_prior());
    for name in ["auto", "kdey", "em-bcts", "pacc"] {
        let prior = fit(name, &holdout).estimate(&target).unwrap().target_prior().clone();
        assert_close!(prior, shares(&counts), 0.05, name);
        assert!(prior.iter().any(|&share| share < 1e-5), "{name}");
    }
}

#[test]
fn a_classifier_that_always_says_the_same_is_named() {
    let same = |rows| Posteriors::binary(&vec![0.3; rows]).unwrap();
    let holdout = Holdout::new(same(100), &labels(&[70, 30])).unwrap();
    for (name, quantifier) in every_quantifier(&holdout) {
        let (estimate, interval) = quantifier.estimate_with_interval(&same(50), 0.95).unwrap();
        assert_eq!(
            warned(&estimate, WarningKind::IndistinguishableClasses),
            Some(vec![0, 1]),
            "{name}"
        );
        assert!(
            ["cc", "pcc"].contains(&name)
                || interval.upper()[0] - interval.lower()[0]
                    >= if ["auto", "bayes-cc"].contains(&name) { 0.9 } else { 1.0 },
            "{name}"
        );
    }
}

#[test]
fn bayes_cc_warns_where_its_flat_prior_outweighs_a_class_s_rows() {
    // With three classes the prior adds two errors to each, so a class needs 20 rows.
    for (rows, is_outweighed) in [(19, true), (20, false)] {
        let mut world = World::new(1, 3.0);
        let holdout = world.holdout(&[300, 300, rows]);
        let target = world.posteriors(&[100, 100, 100], holdout.label_prior());
        let estimate = fit("bayes-cc", &holdout).estimate(&target).unwrap();
        let is_warned =
            estimate.warnings().iter().any(|warning| warning.kind() == WarningKind::RareClass);
        assert_eq!(is_warned, is_outweighed, "{rows} rows");
    }
}
