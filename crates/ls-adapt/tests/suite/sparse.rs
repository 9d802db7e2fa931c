//! Sparse features give what the same dense ones give.

use ls_adapt::{
    Classifier, ClassifierQuantifier, Dataset, Error, Features, Frame, LabelShiftedClassifier,
    Learner, Logistic, Model, MultinomialNb, Preprocessing, RandomForest, Repairs, Validation,
    Weights,
};
use ls_auto::Auto;
use ls_tests::{World, gap};
use proptest::prelude::*;

use ls_tests::{every_learner, seeded};

/// Mostly zeros and never negative, with a column of zeros and a constant one.
fn both(seed: u64, counts: &[usize]) -> ([Features<'static>; 2], Vec<usize>) {
    let (x, labels) = World::new(seed, 1.5).features(counts);
    let row =
        |row: &[f64]| Vec::from_iter(row.iter().map(|x| (x - 0.5).max(0.0)).chain([0.0, 0.3]));
    let dense = Features::from_rows(&Vec::from_iter(x.rows().map(row))).unwrap();
    let sparse =
        Features::sparse(dense.n_features(), (0..dense.n_rows()).map(|row| dense.nonzeros(row)))
            .unwrap();
    ([dense, sparse], labels)
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn every_learner_predicts_alike(seed in 0..1000u64, n_classes in 2..12usize) {
        let (forms, labels) = both(seed, &vec![20; n_classes]);
        let weights = Weights::new((0..n_classes).map(|class| 0.2 + class as f64)).unwrap();
        for (name, learner) in every_learner() {
            let fit = |x: &Features<'_>| learner.fit(&Dataset::new(x.clone(), &labels).unwrap(), &weights).unwrap();
            let expected = fit(&forms[0]).predict_proba(&forms[0]).unwrap();
            for (trained, given) in [(1, 1), (0, 1), (1, 0)] {
                let classifier = fit(&forms[trained]);
                let found = classifier.predict_proba(&forms[given]).unwrap();
                prop_assert!(gap(found.as_slice(), expected.as_slice()) < 5e-5, "{name}");
                prop_assert!(classifier.warnings().is_empty());
            }
        }
    }
}

#[test]
fn the_adapter_and_its_saved_model_agree() {
    let (training, labels) = both(1, &[150; 3]);
    let (targets, _) = both(2, &[250, 40, 10]);
    let adapter = LabelShiftedClassifier::new(
        Logistic::new(),
        ClassifierQuantifier::new(Logistic::new(), Auto::new()),
    );
    let [dense, sparse] = [0, 1].map(|form| {
        adapter.fit(&training[form], &labels).unwrap().get_classifier(&targets[form]).unwrap()
    });
    assert!(gap(dense.estimate().target_prior(), sparse.estimate().target_prior()) < 1e-4);
    let loaded = Model::from_bytes(&sparse.to_model().unwrap().to_bytes()).unwrap();
    assert_eq!(
        loaded.predict_proba(&targets[1]).unwrap(),
        sparse.predict_proba(&targets[1]).unwrap()
    );
}

#[test]
fn scaling_keeps_the_zeros() {
    let x = Features::sparse(2, [vec![(1, 4.0)], vec![], vec![(1, 4.0)], vec![]]).unwrap();
    let frame = Frame::from_features(&x);
    let scaled = Preprocessing::new()
        .fit(&frame)
        .unwrap()
        .transform(&frame, &mut Repairs::default())
        .unwrap();
    assert!(scaled.is_sparse());
    assert_eq!(
        scaled,
        Features::from_rows(&[[0.0, 2.0], [0.0, 0.0], [0.0, 2.0], [0.0, 0.0]]).unwrap()
    );
}

#[test]
fn what_cannot_be_done_is_named() {
    let wide = Features::sparse(3_000_000, (0..100).map(|row| [(row, 1.0)])).unwrap();
    let data = Dataset::new(wide, &[0, 1].repeat(50)).unwrap();
    assert!(matches!(
        Validation::folds(5).run(&ls_adapt::KNearest::new(), &data),
        Err(Error::NeedsDense { rows: 100, .. })
    ));
    for row in [vec![(2, 1.0)], vec![(0, 1.0), (0, 2.0)], vec![(1, f64::NAN)]] {
        assert!(matches!(
            Features::sparse(2, [vec![], row]),
            Err(Error::FeatureValue { row: 1, .. })
        ));
    }
    let counts =
        Features::sparse(1, (0..20).map(|row| [(0, if row == 17 { -1.0 } else { 1.0 })])).unwrap();
    let data = Dataset::new(counts, &[0, 1].repeat(10)).unwrap();
    assert!(matches!(
        Validation::folds(5).run(&MultinomialNb::new(), &data),
        Err(Error::FeatureValue { row: 17, .. })
    ));
}

#[test]
fn naive_bayes_takes_fractional_counts() {
    let x = Features::from_rows(&[[0.5, 0.0], [0.0, 1.5]]).unwrap();
    let data = Dataset::new(x, &[0, 1]).unwrap();
    let classifier = MultinomialNb::new().fit(&data, &Weights::ones(2).unwrap()).unwrap();
    let found = classifier.predict_proba(&Features::from_rows(&[[0.5, 0.0]]).unwrap()).unwrap();
    let [first, second] = [1.5f64 / 2.5, 1.0 / 3.5].map(f64::sqrt);
    assert!((found.as_slice()[0] - first / (first + second)).abs() < 1e-12);
}

#[test]
fn a_forest_learns_every_category() {
    let x = Features::sparse(80, (0..800).map(|row| [(row % 80, 1.0)])).unwrap();
    let labels = Vec::from_iter((0..800).map(|row| row % 2));
    let forest = RandomForest::new()
        .n_trees(10)
        .fit(&Dataset::new(x.clone(), &labels).unwrap(), &Weights::ones(2).unwrap());
    let found = forest.unwrap().predict_proba(&x).unwrap();
    assert!(found.rows().zip(labels).all(|(row, label)| row[label] > 0.85));
}

#[test]
fn a_held_out_row_does_not_set_its_own_units() {
    // Each word is in two rows. Scaling one held-out row's words up must then sharpen its scores.
    let held_out = |factor: f64| {
        let words = |row: usize| [(row % 250, if row == 0 { factor } else { 1.0 })];
        let frame = Frame::from_features(&Features::sparse(250, (0..500).map(words)).unwrap());
        let x = Preprocessing::new()
            .fit(&frame)
            .unwrap()
            .transform(&frame, &mut Repairs::default())
            .unwrap();
        let data = Dataset::new(x, &[0, 1].repeat(250)).unwrap();
        let validated =
            Validation::folds(10).standardized(true).run(&Logistic::new(), &data).unwrap();
        let scores = validated.holdout().posteriors().as_slice();
        (scores[0] / scores[1]).ln()
    };
    // The logit is linear in the value, since the fold's model never saw this row.
    let [one, two, three] = [1.0, 1.5, 2.0].map(held_out);
    assert!(two > one + 1.0 && ((three - two) - (two - one)).abs() < 1e-3);
}
