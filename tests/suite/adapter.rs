//! Validation, quantifiers on features, and `LabelShiftedClassifier`.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ls_adapt::*;
use ls_eval::metrics::accuracy;
use ls_quantify::{Acc, Bbse, Estimate, Holdout, Method, Pacc, Quantifier, WarningKind};
use ls_tests::{World, labels, shares};

use ls_tests::{assert_close, assert_error, every_learner, warned};

/// Logistic regression that records each fit's rows and weights, and counts predictions.
#[derive(Clone, Default)]
struct Spy {
    fits: Arc<Mutex<Vec<(usize, Weights)>>>,
    predictions: Arc<AtomicUsize>,
}

struct Counted(Box<dyn Classifier>, Arc<AtomicUsize>);

impl Learner for Spy {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        self.fits.lock().unwrap().push((data.n_rows(), weights.clone()));
        Ok(Box::new(Counted(Logistic::new().fit(data, weights)?, self.predictions.clone())))
    }
}

impl Classifier for Counted {
    fn predict_proba(&self, x: &Features<'_>) -> Result<Posteriors> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.predict_proba(x)
    }
}

impl Spy {
    fn sizes(&self) -> Vec<usize> {
        let mut sizes: Vec<usize> = self.fits.lock().unwrap().iter().map(|fit| fit.0).collect();
        sizes.sort_unstable();
        sizes
    }
}

/// A user's quantifier that needs no classifier, and always says the same.
struct Says(Estimate);

impl FeatureQuantifier for Says {
    fn estimate(&self, _: &Features<'_>) -> Result<Estimate> {
        Ok(self.0.clone())
    }
}

fn logistic_with(method: impl Method + 'static) -> ClassifierQuantifier {
    ClassifierQuantifier::new(Logistic::new(), method)
}

#[test]
fn quantify_and_weigh_runs_each_fold_s_classifier_once() {
    let mut world = World::new(1, 2.0);
    let spy = Spy::default();
    let (x, y) = world.features(&[100, 100]);
    let quantifier = ClassifierQuantifier::new(spy.clone(), Bbse::hard()).fit(&x, &y).unwrap();
    let (target, _) = world.features(&[300, 100]);
    spy.predictions.store(0, Ordering::Relaxed);
    let (prevalence, weights) = quantifier.quantify_and_weigh(&target).unwrap();
    assert_eq!(spy.predictions.load(Ordering::Relaxed), 5);
    assert_close!(prevalence, [0.75, 0.25], 0.06);
    assert_eq!(weights, quantifier.get_importance_weights(&target).unwrap());
}

#[test]
fn each_validation_trains_on_the_right_rows() {
    let mut world = World::new(2, 2.0);
    let data = world.dataset(&[80, 20]);
    let set = world.dataset(&[15, 15]);
    let run = |validation: Validation| {
        let spy = Spy::default();
        let holdout = validation.run(&spy, &data).unwrap().holdout().clone();
        (spy.sizes(), holdout.n_rows(), holdout.label_prior()[1], holdout.train_prior()[1])
    };
    assert_eq!(run(Validation::default()), (vec![80, 80, 80, 80, 80, 100], 100, 0.2, 0.2));
    assert_eq!(run(Validation::fraction(0.25)), (vec![75], 25, 0.2, 0.2));
    assert_eq!(run(Validation::set(set)), (vec![100], 30, 0.5, 0.2));

    let trained =
        Logistic::new().fit(&world.dataset(&[50, 50]), &Weights::ones(2).unwrap()).unwrap();
    let expected = trained.predict_proba(data.features()).unwrap();
    let validated = Validation::default().run(&Prefitted::new(trained), &data).unwrap();
    assert_eq!(validated.holdout().posteriors(), &expected);

    assert_error!(
        Validation::folds(1).run(&Logistic::new(), &data),
        Error::Setting { name: "folds", .. }
    );
    assert_error!(
        Validation::fraction(1.0).run(&Logistic::new(), &data),
        Error::Setting { name: "fraction", .. }
    );
    assert_error!(
        Validation::set(world.dataset(&[5, 5, 5])).run(&Logistic::new(), &data),
        Error::DifferentClasses { .. }
    );
}

#[test]
fn cross_validation_is_out_of_sample() {
    // The labels are noise, which a full tree learns by heart.
    let data = World::new(3, 0.0).dataset(&[200, 200]);
    let validated = Validation::folds(4).run(&DecisionTree::new(), &data).unwrap();
    assert!(accuracy(data.labels(), validated.holdout().posteriors()).unwrap() < 0.6);
    assert_eq!(
        accuracy(data.labels(), &validated.classifier().predict_proba(data.features()).unwrap())
            .unwrap(),
        1.0
    );
}

#[test]
fn a_class_with_fewer_rows_than_folds_keeps_its_column() {
    let mut world = World::new(4, 6.0);
    let (x, y) = world.features(&[100, 1, 100]);
    let (target, _) = world.features(&[50, 0, 150]);
    let names: Vec<&str> = y.iter().map(|&label| ["a", "rare", "z"][label]).collect();
    for (name, learner) in every_learner().filter(|(name, _)| *name != "multinomial-nb") {
        let estimate = ClassifierQuantifier::new(learner, Acc::new())
            .fit(&x, &names)
            .unwrap()
            .estimate(&target)
            .unwrap();
        assert_close!(estimate.target_prior(), [0.25, 0.0, 0.75], 0.03, name);
        assert!(
            estimate
                .warnings()
                .iter()
                .any(|warning| warning.to_string().contains("'rare': fewer rows than the 5 folds"))
        );
    }
    let (x, y) = world.features(&[20, 1]);
    assert_eq!(
        logistic_with(Pacc::new()).fit(&x, &y).unwrap().estimate(&x).unwrap().target_prior().len(),
        2
    );
}

#[test]
fn both_strategies_beat_no_adaptation() {
    let mut world = World::new(5, 1.2);
    let (x, y) = world.features(&[900, 200, 200]);
    let (target, truth) = world.features(&[100, 200, 1200]);
    let quantifier = logistic_with(Pacc::new()).fit(&x, &y).unwrap();
    let before =
        accuracy(&truth, &quantifier.classifier().predict_proba(&target).unwrap()).unwrap();
    for strategy in [Strategy::Retrain, Strategy::Rescale] {
        let adapter =
            LabelShiftedClassifier::new(GaussianNb::new(), Prefitted::new(quantifier.clone()));
        let adapter = adapter.strategy(strategy).fit(&x, &y).unwrap();
        let posteriors = adapter.predict_proba(&target).unwrap();
        assert!(accuracy(&truth, &posteriors).unwrap() > before + 0.25);
        assert_eq!(adapter.predict(&target).unwrap(), posteriors.predicted());
    }
}

#[test]
fn each_call_retrains_the_base_learner_and_nothing_else() {
    let mut world = World::new(6, 2.0);
    let base = Spy::default();
    let inner = Spy::default();
    let (x, y) = world.features(&[50, 50]);
    let (target, _) = world.features(&[10, 90]);
    let quantifier = ClassifierQuantifier::new(inner.clone(), Bbse::soft());
    let adapter = LabelShiftedClassifier::new(base.clone(), quantifier).fit(&x, &y).unwrap();
    assert_eq!((base.sizes().len(), inner.sizes().len()), (0, 6));

    let adapted = adapter.get_classifier(&target).unwrap();
    assert_eq!(adapted.predict(&target).unwrap(), adapter.predict(&target).unwrap());
    assert_eq!((base.sizes(), inner.sizes().len()), (vec![100, 100], 6));
    assert_eq!(base.fits.lock().unwrap()[0].1, adapter.get_importance_weights(&target).unwrap());

    let tiny = adapter.get_classifier(&target.select(&[0]).unwrap()).unwrap();
    assert!(warned(tiny.estimate(), WarningKind::TooFewRows).is_some());
}

#[test]
fn weights_are_rebased_then_floored_and_not_normalised() {
    let weights_for = |counts: &[usize], estimate: Estimate| {
        let (x, y) = World::new(7, 2.0).features(counts);
        let adapter = LabelShiftedClassifier::new(Logistic::new(), Prefitted::new(Says(estimate)))
            .fit(&x, &y)
            .unwrap();
        adapter.get_importance_weights(&x).unwrap()
    };
    let native = |weights: [f64; 2]| {
        Estimate::from_weights(shares(&[1, 1]), Weights::new(weights).unwrap()).unwrap()
    };
    assert_eq!(weights_for(&[50, 50], native([3.0, 0.0])).as_slice(), [3.0, 1e-4]);
    assert_close!(weights_for(&[80, 20], native([1.6, 1.0])), [1.0, 2.5], 1e-12);
    // The divisor is the true prior, though it is below the floor.
    let rare = Estimate::from_prior(shares(&[1, 1]), Prior::binary(0.1).unwrap()).unwrap();
    assert_close!(weights_for(&[19_999, 1], rare)[1..], [2_000.0], 1e-9);
}

#[test]
fn an_absent_class_stays_in_the_classifier() {
    let (x, y) = World::new(8, 3.0).features(&[60, 60, 60]);
    let estimate = Estimate::from_prior(shares(&[1, 1, 1]), shares(&[0, 1, 1])).unwrap();
    let adapter = LabelShiftedClassifier::new(Logistic::new(), Prefitted::new(Says(estimate)))
        .fit(&x, &y)
        .unwrap();
    assert!(adapter.predict_proba(&x).unwrap().rows().all(|row| row.len() == 3 && row[0] > 0.0));
}

#[test]
fn a_user_s_method_and_fitted_parts_plug_in() {
    struct NoShift(Prior);
    impl Method for NoShift {
        fn fit(&self, holdout: &Holdout) -> ls_quantify::Result<Box<dyn Quantifier>> {
            Ok(Box::new(Self(holdout.label_prior().clone())))
        }
    }
    impl Quantifier for NoShift {
        fn estimate(&self, _: &Posteriors) -> ls_quantify::Result<Estimate> {
            Estimate::from_prior(self.0.clone(), self.0.clone())
        }
    }
    let (x, y) = World::new(9, 2.0).features(&[30, 10]);
    let own = || NoShift(shares(&[1, 1]));
    let methods: [(Box<dyn Method>, _); 2] =
        [(Box::new(own()), [1.0, 1.0]), (Box::new(Prefitted::new(own())), [2.0 / 3.0, 2.0])];
    for (method, expected) in methods {
        let adapter = LabelShiftedClassifier::new(KNearest::new(), logistic_with(method))
            .fit(&x, &y)
            .unwrap();
        assert_close!(adapter.get_importance_weights(&x).unwrap(), expected, 1e-12);
    }
}

#[test]
fn mismatched_parts_are_refused() {
    let (x, y) = World::new(10, 2.0).features(&[20, 20]);
    let fitted = logistic_with(Pacc::new()).fit(&x, &y).unwrap();
    let adapter = LabelShiftedClassifier::new(Logistic::new(), Prefitted::new(fitted));
    let renamed: Vec<usize> = labels(&[0, 20, 20]);
    assert_error!(adapter.fit(&x, &renamed), Error::DifferentClasses { .. });
    assert_error!(
        adapter.clone().weight_epsilon(0.0).fit(&x, &y),
        Error::Setting { name: "weight_epsilon", .. }
    );
    assert_error!(
        adapter.fit(&x, &y).unwrap().predict(&Features::from_rows(&[[0.0]]).unwrap()),
        Error::Count { .. }
    );

    let trained = Logistic::new()
        .fit(&Dataset::new(x.clone(), &y).unwrap(), &Weights::ones(2).unwrap())
        .unwrap();
    let adapter = LabelShiftedClassifier::new(Prefitted::new(trained), logistic_with(Pacc::new()));
    assert_error!(adapter.fit(&x, &y), Error::CannotRetrain);
    assert_eq!(
        adapter.strategy(Strategy::Rescale).fit(&x, &y).unwrap().predict(&x).unwrap().len(),
        40
    );
}

/// Fails to compile if a type stops being shareable between threads.
const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<(
        Holdout,
        Estimate,
        ls_quantify::Summary,
        Box<dyn Quantifier>,
        Box<dyn Method>,
        ls_quantify::Error,
    )>();
    shareable::<(
        FittedAdapter<String>,
        AdaptedClassifier<u8>,
        LabelShiftedClassifier,
        FittedClassifierQuantifier,
        Error,
    )>();
};
