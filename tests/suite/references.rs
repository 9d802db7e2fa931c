//! Agreement with QuaPy, scikit-learn and smartcore. `fixtures/make.py` writes the first two's values.

use ls_adapt::{
    Dataset, DecisionTree, Features, GaussianNb, KNearest, Learner, Logistic, MultinomialNb,
    RandomForest,
};
use ls_core::{Posteriors, Prior, Weights};
use ls_eval::metrics;
use ls_quantify::Holdout;
use serde_json::Value;
use smartcore::linalg::basic::arrays::Array;
use smartcore::linear::logistic_regression::{LogisticRegression, LogisticRegressionParameters};

use ls_tests::{assert_close, fit};

pub fn fixture(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn numbers(value: &Value) -> Vec<f64> {
    serde_json::from_value(value.clone()).unwrap()
}

pub fn rows(value: &Value) -> Vec<Vec<f64>> {
    serde_json::from_value(value.clone()).unwrap()
}

pub fn indices(value: &Value) -> Vec<usize> {
    serde_json::from_value(value.clone()).unwrap()
}

#[test]
fn methods_agree_with_quapy() {
    for case in fixture(include_str!("../fixtures/quapy.jsonl")) {
        let holdout = Holdout::new(
            Posteriors::from_rows(&rows(&case["holdout"])).unwrap(),
            &indices(&case["labels"]),
        )
        .unwrap();
        let target = Posteriors::from_rows(&rows(&case["target"])).unwrap();
        for (name, expected) in case["priors"].as_object().unwrap() {
            let tolerance = match name.as_str() {
                "cc" | "pcc" | "leip" | "edy" | "smm" => 1e-9,
                "dys" | "one-vs-all:of=dys" => 2e-5,
                _ if name.contains("smoothing") => 1e-6,
                // Both sides integrate at random points.
                "kdey-hd" => 0.01,
                // QuaPy searches a grid of 0.01 for the first, and puts its thresholds on the scores themselves.
                "hdy" | "max" | "median-sweep" | "median-sweep-2" | "x" => 0.015,
                // One row of 120 lies between its threshold and ours, and is divided by a gap of a half.
                "t50" => 0.0175,
                // Its solvers stop early, by about this much.
                _ => 2e-3,
            };
            assert_close!(
                fit(name, &holdout).estimate(&target).unwrap().target_prior(),
                numbers(expected),
                tolerance,
                name
            );
        }
    }
}

#[test]
fn methods_on_features_agree_with_quapy_and_conform() {
    for case in fixture(include_str!("../fixtures/features.jsonl")) {
        let features = |key: &str| Features::from_rows(&rows(&case[key])).unwrap();
        let data = Dataset::new(features("x"), &indices(&case["y"])).unwrap();
        for (name, expected) in case["priors"].as_object().unwrap() {
            let method = ls_analyze::registry::on_features(name).unwrap().unwrap();
            ls_quantify::conformance::check_on_features(&*method).unwrap();
            let fitted = data.fit_on_features(&*method).unwrap();
            // QuaPy searches a grid of 0.01 for HDx, and its solver for DMx stops early.
            let tolerance = match name.as_str() {
                "edx" => 1e-6,
                "hdx" => 0.01,
                _ => 2e-3,
            };
            let found = fitted.estimate(&features("target").view()).unwrap();
            assert_close!(found.target_prior(), numbers(expected), tolerance, name);
        }
    }
}

/// With two classes, the posterior has three dimensions, and the midpoint rule integrates it.
#[test]
fn bayes_cc_has_the_exact_posterior() {
    let verdicts = |ones: usize, zeros: usize| [vec![1.0; ones], vec![0.0; zeros]].concat();
    let scores = Posteriors::binary(&[verdicts(6, 24), verdicts(16, 4)].concat()).unwrap();
    let holdout = Holdout::new(scores, &ls_tests::labels(&[30, 20])).unwrap();
    let target = Posteriors::binary(&verdicts(36, 24)).unwrap();
    let (estimate, interval) =
        fit("bayes-cc:draws=20000", &holdout).estimate_with_interval(&target, 0.9).unwrap();

    let grid = |n: usize| (0..n).map(move |step| (step as f64 + 0.5) / n as f64);
    let binomial = |p: f64, ones, zeros| p.powi(ones) * (1.0 - p).powi(zeros);
    let density = Vec::from_iter(grid(400).map(|share| {
        let at = |(fpr, tpr): (f64, f64)| {
            binomial(fpr, 6, 24)
                * binomial(tpr, 16, 4)
                * binomial(share * tpr + (1.0 - share) * fpr, 36, 24)
        };
        grid(60).flat_map(|fpr| grid(60).map(move |tpr| (fpr, tpr))).map(at).sum::<f64>()
    }));
    let total: f64 = density.iter().sum();
    let integral = |f: &dyn Fn(f64) -> f64| {
        grid(400).zip(&density).map(|(share, density)| f(share) * density).sum::<f64>() / total
    };
    assert_close!([estimate.target_prior()[1]], [integral(&|share| share)], 0.005);
    let ends = [interval.lower()[1], interval.upper()[1]];
    assert_close!(ends.map(|end| integral(&|share| f64::from(share < end))), [0.05, 0.95], 0.01);
}

#[test]
fn metrics_agree_with_quapy_and_scikit_learn() {
    for case in fixture(include_str!("../fixtures/metrics.jsonl")) {
        let [p, q] = ["truth", "estimate"].map(|key| Prior::new(numbers(&case[key])).unwrap());
        let y = indices(&case["labels"]);
        let s = Posteriors::from_rows(&rows(&case["posteriors"])).unwrap();
        for (name, found) in [
            ("ae", metrics::absolute_error(&p, &q)),
            ("nae", metrics::normalized_absolute_error(&p, &q)),
            ("rae", metrics::relative_error(&p, &q, 50)),
            ("nrae", metrics::normalized_relative_error(&p, &q, 50)),
            ("se", metrics::squared_error(&p, &q)),
            ("kld", metrics::kl_divergence(&p, &q, 50)),
            ("nkld", metrics::normalized_kl_divergence(&p, &q, 50)),
            ("md", metrics::match_distance(&p, &q)),
            ("nmd", metrics::normalized_match_distance(&p, &q)),
            ("accuracy", metrics::accuracy(&y, &s)),
            ("macro_f1", metrics::macro_f1(&y, &s)),
            ("log_loss", metrics::log_loss(&y, &s)),
            ("brier", metrics::brier_score(&y, &s)),
        ] {
            assert_close!([found.unwrap()], [case[name].as_f64().unwrap()], 1e-9, name);
        }
    }
    let truth = Prior::new([0.1, 0.6, 0.3]).unwrap();
    let worst = Prior::new([1.0, 0.0, 0.0]).unwrap();
    assert_close!([metrics::normalized_squared_error(&truth, &worst).unwrap()], [1.0], 1e-12);
}

#[test]
fn learners_agree_with_scikit_learn() {
    for case in fixture(include_str!("../fixtures/sklearn.jsonl")) {
        let weights = Weights::new(numbers(&case["weights"])).unwrap();
        let learners: [(_, &dyn Learner, _); 7] = [
            ("logistic", &Logistic::new(), 1e-5),
            ("logistic-strong", &Logistic::new().c(0.01), 1e-5),
            ("gaussian-nb", &GaussianNb::new(), 1e-7),
            ("multinomial-nb", &MultinomialNb::new(), 1e-7),
            ("knn", &KNearest::new(), 1e-7),
            ("tree", &DecisionTree::new().max_depth(3).min_samples_leaf(8), 1e-7),
            ("forest", &RandomForest::new().n_trees(300).min_samples_leaf(8), 0.15),
        ];
        for (name, learner, tolerance) in learners {
            let features = |key: &str| {
                let x = Features::from_rows(&rows(&case[key])).unwrap();
                if name == "multinomial-nb" {
                    Features::from_array(x.view().mapv(|x| x.abs().floor())).unwrap()
                } else {
                    x
                }
            };
            let classifier = learner
                .fit(&Dataset::new(features("x"), &indices(&case["y"])).unwrap(), &weights)
                .unwrap();
            let found = classifier.predict_proba(&features("test")).unwrap();
            assert_close!(
                found.as_slice(),
                rows(&case[name]).concat(),
                tolerance,
                (name, weights.len())
            );
        }
    }
}

#[test]
fn logistic_regression_agrees_with_smartcore_at_unit_weights() {
    for counts in [&[60, 40][..], &[50, 30, 40]] {
        let data = ls_tests::World::new(1, 1.5).dataset(counts);
        let x = data.features().view().to_owned();
        let parameters = LogisticRegressionParameters::default().with_alpha(1.0);
        let theirs = LogisticRegression::fit(&x, &data.labels().to_vec(), parameters).unwrap();
        let mut logits = x.dot(&theirs.coefficients().t());
        for ((_, k), logit) in logits.indexed_iter_mut() {
            *logit += Array::get(theirs.intercept(), (k, 0));
        }
        let expected = match counts.len() {
            2 => Posteriors::binary(
                &logits.iter().map(|z| 1.0 / (1.0 + (-z).exp())).collect::<Vec<_>>(),
            ),
            _ => Posteriors::from_logits(logits),
        };
        let ours = Logistic::new().fit(&data, &Weights::ones(counts.len()).unwrap()).unwrap();
        assert_close!(
            ours.predict_proba(data.features()).unwrap().as_slice(),
            expected.unwrap().as_slice(),
            1e-4
        );
    }
}
