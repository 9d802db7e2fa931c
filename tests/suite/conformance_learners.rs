//! What every learner in the registry must do.

use ls_adapt::{
    ClassWeighted, Dataset, DecisionTree, Error, Features, Learner, Logistic, MultinomialNb,
    RandomForest, Resampled, Validation, Weights,
};
use ls_core::ndarray::Array2;
use ls_eval::metrics::accuracy;
use ls_quantify::WarningKind;
use ls_tests::World;
use proptest::collection::vec;
use proptest::prelude::*;
use smartcore::tree::decision_tree_classifier::{
    DecisionTreeClassifier, DecisionTreeClassifierParameters,
};

use ls_tests::{assert_close, assert_error, every_learner, mean_row, seeded};

/// Features that are counts, which every learner takes.
fn counts(world: &mut World, classes: &[usize]) -> Dataset {
    let (x, labels) = world.features(classes);
    let x = x.view().mapv(|value| (3.0 * value + 8.0).round().max(0.0));
    Dataset::new(Features::from_array(x).unwrap(), &labels).unwrap()
}

fn weights(values: &[f64]) -> Weights {
    Weights::new(values.iter().copied()).unwrap()
}

fn resampled_tree() -> Box<dyn Learner> {
    let parameters = || DecisionTreeClassifierParameters::default().with_min_samples_leaf(20);
    Box::new(Resampled::new(
        move |x, y| DecisionTreeClassifier::fit(x, y, parameters()),
        |tree, x| tree.predict(x),
    ))
}

fn all() -> impl Iterator<Item = (&'static str, Box<dyn Learner>)> {
    every_learner().chain([("resampled", resampled_tree())])
}

#[test]
fn each_learns_separate_classes() {
    for classes in [&[80, 40][..], &[50, 70, 30, 50]] {
        let mut world = World::new(1, 5.0);
        let train = counts(&mut world, classes);
        let test = counts(&mut world, classes);
        for (name, learner) in all() {
            let classifier = learner.fit(&train, &Weights::ones(classes.len()).unwrap()).unwrap();
            let posteriors = classifier.predict_proba(test.features()).unwrap();
            assert!(accuracy(test.labels(), &posteriors).unwrap() > 0.9, "{name}");
            let kinds: Vec<_> =
                classifier.warnings().iter().map(|warning| warning.kind()).collect();
            assert_eq!(
                kinds,
                Vec::from_iter((name == "resampled").then_some(WarningKind::ApproximateWeights))
            );
        }
    }
}

#[test]
fn raising_a_weight_raises_that_class() {
    let large_leaves: [(_, Box<dyn Learner>); 2] = [
        ("tree", Box::new(DecisionTree::new().min_samples_leaf(25))),
        ("forest", Box::new(RandomForest::new().n_trees(20).min_samples_leaf(25))),
    ];
    let learners: Vec<_> = all().filter(|(name, _)| *name != "tree").chain(large_leaves).collect();
    for k in [2, 3] {
        let mut world = World::new(2, 0.8);
        let train = counts(&mut world, &vec![120; k]);
        let test = counts(&mut world, &vec![100; k]);
        for ((name, learner), class) in
            learners.iter().flat_map(|learner| [(learner, 0), (learner, k - 1)])
        {
            let share = |weight: f64| {
                let weights =
                    Weights::new((0..k).map(|other| if other == class { weight } else { 1.0 }))
                        .unwrap();
                mean_row(
                    &learner.fit(&train, &weights).unwrap().predict_proba(test.features()).unwrap(),
                )[class]
            };
            assert!([1e-4, 0.25, 1.0, 4.0].map(share).is_sorted_by(|a, b| a + 0.02 < *b), "{name}");
        }
    }
}

#[test]
fn any_thread_count_gives_the_same_bits() {
    let data = counts(&mut World::new(3, 1.0), &[300; 12]);
    for (name, learner) in every_learner().filter(|(name, _)| *name != "knn") {
        let learner: Box<dyn Learner> =
            if name == "forest" { Box::new(RandomForest::new().n_trees(4)) } else { learner };
        let run = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                Validation::folds(2).run(&learner, &data).unwrap().holdout().posteriors().clone()
            })
        };
        assert!(run(1) == run(3), "{name}");
    }
}

#[test]
fn constant_features_give_the_weighted_prior() {
    let x = Features::from_array(Array2::from_elem((40, 2), 3.0)).unwrap();
    let data = Dataset::new(x.clone(), &ls_tests::labels(&[10, 10, 20])).unwrap();
    for (name, learner) in every_learner().filter(|(name, _)| *name != "knn") {
        let posteriors =
            learner.fit(&data, &weights(&[4.0, 2.0, 1.0])).unwrap().predict_proba(&x).unwrap();
        assert_close!(mean_row(&posteriors), [0.5, 0.25, 0.25], 1e-6, name);
    }
}

#[test]
fn bad_input_is_refused_before_smartcore_sees_it() {
    assert_error!(
        Features::from_rows(&[[0.0, 1.0], [2.0, f64::NAN]]),
        Error::FeatureValue { row: 1, column: 1, .. }
    );
    assert_error!(Features::from_rows(&[[f64::INFINITY]]), Error::FeatureValue { .. });
    assert_error!(Features::from_array(Array2::zeros((0, 2))), Error::NoFeatures { .. });
    let data = counts(&mut World::new(4, 2.0), &[30, 30]);
    let narrow = Features::from_rows(&[[1.0]]).unwrap();
    assert_error!(Dataset::new(data.features().clone(), &[0, 1]), Error::Count { .. });
    for (_, learner) in all() {
        assert_error!(
            learner.fit(&data, &weights(&[1.0; 3])),
            Error::Count { expected: 2, found: 3, .. }
        );
        assert_error!(learner.fit(&data, &weights(&[1.0, 0.0])), Error::ZeroWeight { class, .. } if class.index() == 1);
        let classifier = learner.fit(&data, &weights(&[1.0; 2])).unwrap();
        assert_error!(classifier.predict_proba(&narrow), Error::Count { what: "features", .. });
    }
    let fractions = World::new(4, 2.0).dataset(&[5, 5]);
    assert_error!(
        MultinomialNb::new().fit(&fractions, &weights(&[1.0; 2])),
        Error::FeatureValue { value, .. } if value < 0.0
    );
    assert_error!(
        Logistic::new().c(0.0).fit(&data, &weights(&[1.0; 2])),
        Error::Setting { name: "c", .. }
    );
}

#[test]
fn a_learner_s_own_weights_are_multiplied() {
    let data = World::new(5, 1.0).dataset(&[75, 25]);
    let predict = |learner: &dyn Learner, w: [f64; 2]| {
        learner.fit(&data, &weights(&w)).unwrap().predict_proba(data.features()).unwrap()
    };
    let expected = predict(&Logistic::new(), [2.0, 1.0]);
    let own = predict(&ClassWeighted::new(Logistic::new(), weights(&[4.0, 0.5])), [0.5, 2.0]);
    assert_close!(own.as_slice(), expected.as_slice(), 1e-9);
    // Balanced weights are 2/3 and 2.
    assert_close!(
        predict(&ClassWeighted::balanced(Logistic::new()), [3.0, 0.5]).as_slice(),
        expected.as_slice(),
        1e-6
    );
}

#[test]
fn logistic_regression_converges_in_any_units_and_width() {
    let (x, labels) = World::new(6, 2.0).features(&[40, 40, 40]);
    let skewed = Array2::from_shape_fn((120, 4), |(row, j)| {
        1e6 + x.view()[(row, j % 3)] * [1e-4, 1.0, 1e5, 2e-4][j]
    });
    let wide = Array2::from_shape_fn((120, 400), |(row, j)| {
        (x.view()[(row, j % 3)] * (1 + j / 3) as f64).sin()
    });
    for x in [skewed, wide] {
        let data = Dataset::new(Features::from_array(x).unwrap(), &labels).unwrap();
        let classifier = Logistic::new().fit(&data, &weights(&[1e-4, 1.0, 20.0])).unwrap();
        assert_eq!(classifier.warnings(), []);
        // The intercepts are free, so at the optimum the weighted mean posterior is the weighted prior.
        let posteriors = classifier.predict_proba(data.features()).unwrap();
        let mut masses = [0.0; 3];
        for (row, &label) in posteriors.rows().zip(&labels) {
            for k in 0..3 {
                masses[k] += row[k] * [1e-4, 1.0, 20.0][label] / 40.0;
            }
        }
        assert_close!(masses, [1e-4, 1.0, 20.0], 1e-5);
    }
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn an_integer_weight_equals_repeated_rows(seed: u64, copies in vec(1..4usize, 2..5)) {
        let data = counts(&mut World::new(seed, 1.5), &vec![20; copies.len()]);
        let rows: Vec<usize> = data.labels().iter().enumerate().flat_map(|(row, &y)| vec![row; copies[y]]).collect();
        let repeated = data.select(&rows).unwrap();
        let ones = Weights::ones(copies.len()).unwrap();
        let weights = Weights::new(copies.iter().map(|&count| count as f64)).unwrap();
        for learner in [&Logistic::new() as &dyn Learner, &MultinomialNb::new()] {
            let weighted = learner.fit(&data, &weights).unwrap().predict_proba(data.features()).unwrap();
            let plain = learner.fit(&repeated, &ones).unwrap().predict_proba(data.features()).unwrap();
            assert_close!(weighted.as_slice(), plain.as_slice(), 1e-5);
        }
    }
}

#[test]
fn neighbours_are_those_of_a_full_search() {
    // Rounded features tie often, and there are enough rows for the search to leave some out.
    let rounded = |seed, rows| {
        let (x, labels) = World::new(seed, 1.5).features(&[rows; 3]);
        (Features::from_array(x.view().mapv(|value| (4.0 * value).round())).unwrap(), labels)
    };
    let ((x, labels), (queries, _)) = (rounded(1, 600), rounded(2, 40));
    let data = Dataset::new(x.clone(), &labels).unwrap();
    let classifier = ls_adapt::KNearest::new().fit(&data, &weights(&[1.0; 3])).unwrap();
    for (query, found) in queries.rows().zip(classifier.predict_proba(&queries).unwrap().rows()) {
        let distance =
            |row: &[f64]| row.iter().zip(query).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
        let mut all = Vec::from_iter(x.rows().map(distance).zip(&labels));
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Every row that ties with the fifth votes too.
        let voters = all.partition_point(|row| row.0 <= all[4].0);
        let mut votes = [0.0; 3];
        for (_, label) in &all[..voters] {
            votes[**label] += 1.0 / voters as f64;
        }
        assert_close!(found, votes, 1e-12);
    }
}
