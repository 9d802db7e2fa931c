//! A classifier's training prior reaches the method by every path.

use ls_adapt::{
    ClassWeighted, Classifier, Dataset, Learner, Logistic, Model, Prefitted, Result, Validation,
    Weights,
};
use ls_quantify::{Em, Quantifier};
use ls_tests::World;

use ls_tests::{assert_close, every_learner};

/// Balances the classes inside, and so does not train under the data's prior.
struct Balancing;

impl Learner for Balancing {
    fn fit(&self, data: &Dataset, weights: &Weights) -> Result<Box<dyn Classifier>> {
        ClassWeighted::balanced(Logistic::new()).fit(data, weights)
    }
}

#[test]
fn every_validation_states_it() {
    let mut world = World::new(1, 1.5);
    let data = world.dataset(&[1800, 200]);
    let (target, _) = world.features(&[1600, 400]);
    let trained = || {
        Logistic::new()
            .fit(&World::new(2, 1.5).dataset(&[1000, 1000]), &Weights::ones(2).unwrap())
            .unwrap()
    };
    let loaded =
        Model::from_bytes(&Model::new(&trained(), data.classes()).unwrap().to_bytes()).unwrap();
    let learners: [Box<dyn Learner>; 4] = [
        Box::new(Balancing),
        Box::new(ClassWeighted::balanced(Logistic::new())),
        Box::new(Prefitted::new(trained())),
        Box::new(Prefitted::new(loaded)),
    ];
    for validation in [
        Validation::folds(3),
        Validation::fraction(0.3),
        Validation::set(world.dataset(&[100, 300])),
    ] {
        for (index, learner) in learners.iter().enumerate() {
            let validated = validation.run(learner, &data).unwrap();
            assert_close!(validated.holdout().train_prior(), [0.5, 0.5], 1e-12, index);
            let scores = validated.classifier().predict_proba(&target).unwrap();
            let estimate = Em::new().fit(validated.holdout()).unwrap().estimate(&scores).unwrap();
            assert_close!(estimate.target_prior(), [0.8, 0.2], 0.04, index);
        }
    }
}

#[test]
fn every_built_in_classifier_knows_it_after_loading() {
    let (x, labels) = World::new(3, 2.0).features(&[30, 10]);
    let counts = ls_adapt::Features::from_array(x.view().abs().round()).unwrap();
    let data = Dataset::new(counts, &labels).unwrap();
    for (name, learner) in every_learner() {
        let classifier = learner.fit(&data, &Weights::new([1.0, 2.0]).unwrap()).unwrap();
        let loaded =
            Model::from_bytes(&Model::new(&classifier, data.classes()).unwrap().to_bytes())
                .unwrap();
        assert_close!(loaded.train_prior().unwrap(), [0.6, 0.4], 1e-12, name);
    }
}
