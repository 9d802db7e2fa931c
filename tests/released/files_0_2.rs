//! The files that release 0.2 wrote. `answers.json` has what that release answered from each, since
//! a later one must answer the same.

use ls_adapt::{Classifier, Features, Frame, Model, Repairs};
use ls_analyze::{Analyzer, Posteriors, StorableQuantifier, Target};
use ls_auto::Auto;
use ls_monitor::{Monitor, Settings};
use ls_quantify::{Quantifier, Summary};
use ls_tests::gap;
use serde_json::Value;

use crate::programs_0_2::cards;

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/released/stored/0_2/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn answers(kind: &str) -> Vec<(String, Value)> {
    let all: Value = serde_json::from_slice(&stored("answers.json")).unwrap();
    let found = all.as_object().unwrap().iter().filter(|(name, _)| name.ends_with(kind));
    found.map(|(name, answer)| (name.clone(), answer.clone())).collect()
}

fn numbers(value: &Value) -> Vec<f64> {
    serde_json::from_value(value.clone()).unwrap()
}

fn rows(value: &Value) -> Posteriors {
    Posteriors::from_rows(&Vec::from_iter(value.as_array().unwrap().iter().map(numbers))).unwrap()
}

#[test]
fn each_quantifier_estimates_corrects_and_decides_as_it_did() {
    let answers = answers(".quantifier");
    assert_eq!(answers.len(), 35);
    for (name, answer) in answers {
        let (opened, scores) =
            (Analyzer::from_bytes(&stored(&name)).unwrap(), rows(&answer["rows"]));
        let found = opened.analyze(&Target::new(&scores)).unwrap().reports();
        // New targets of `auto` get today's model, which the next test checks.
        assert!(
            found[0].probabilities().is_some()
                || gap(found[0].estimate().target_prior(), &numbers(&answer["target_prior"]))
                    < 1e-6,
            "{name}"
        );
        let opened = Analyzer::from_bytes(&opened.to_bytes().unwrap()).unwrap();

        let target = match answer["group"].as_str() {
            Some(group) => Target::new(&scores).groups(vec![group; scores.n_rows()]).unwrap(),
            None => Target::new(&scores),
        };
        let corrected = opened.corrections().unwrap().correct(&target).unwrap();
        assert!(
            gap(corrected.to_posteriors().unwrap().as_slice(), &numbers(&answer["corrected"]))
                < 1e-6,
            "{name}"
        );
        assert_eq!(
            serde_json::json!([corrected.decisions(), corrected.sets()]),
            answer["decided"],
            "{name}"
        );
    }
}

#[test]
fn a_stored_default_estimates_as_a_new_fit_on_its_holdout_does() {
    let mut checked = 0;
    for (name, answer) in answers(".quantifier") {
        let opened = Analyzer::from_bytes(&stored(&name)).unwrap();
        let scores = rows(&answer["rows"]);
        let found = opened.analyze(&Target::new(&scores)).unwrap().reports().remove(0);
        if found.method() == "auto" && found.history().is_none() {
            let holdout = StorableQuantifier::from_bytes(&stored(&name)).unwrap().holdout().clone();
            let expected = Auto::new().fit(&holdout).unwrap().estimate(&scores).unwrap();
            assert!(gap(found.estimate().target_prior(), expected.target_prior()) < 1e-9, "{name}");
            checked += 1;
        }
    }
    assert!(checked > 1);
}

#[test]
fn a_judge_keeps_its_verdicts() {
    let judge = Analyzer::from_bytes(&stored("verdicts.quantifier")).unwrap();
    let runs = [vec!["fine"; 300], vec!["unsure"; 400], vec!["bad"; 100]].concat();
    let runs = judge.layout().verdicts.as_ref().unwrap().posteriors(&runs).unwrap();
    let found = judge.analyze(&Target::new(&runs)).unwrap().reports();
    let fraud = judge.classes().labels().iter().position(|name| name == "fraud").unwrap();
    assert!((found[0].estimate().target_prior()[fraud] - 0.25).abs() < 0.01);
}

/// Each is of an exact mix with a quarter fraud. The first two have weights.
#[test]
fn the_summaries_solve() {
    for name in ["pacc", "em", "auto", "ensemble"] {
        let quantifier =
            StorableQuantifier::from_bytes(&stored(&format!("{name}.quantifier"))).unwrap();
        let summary = Summary::from_bytes(&stored(&format!("{name}.summary"))).unwrap();
        assert!(
            gap(quantifier.solve(&summary).unwrap().target_prior(), &[0.75, 0.25]) < 0.03,
            "{name}"
        );
    }
}

#[test]
fn a_calibrated_model_predicts_and_decides_as_it_did() {
    let model = Model::from_bytes(&stored("calibrated.model")).unwrap();
    let frame = Frame::new().numbers("size", vec![Some(1.0), Some(5.0), Some(9.0)]).unwrap();
    let x = model.preprocessor().unwrap().transform(&frame, &mut Repairs::default()).unwrap();
    let found = model.predict_proba(&x).unwrap();
    assert!(gap(found.as_slice(), &numbers(&answers("calibrated.model")[0].1)) < 1e-6);
    let decider = model.decider().unwrap();
    assert!(decider.decision(&[0.75, 0.25]) == Some("tuna") && decider.sets.is_some());
}

#[test]
fn a_sparse_model_predicts_as_it_did() {
    let model = Model::from_bytes(&stored("sparse.model")).unwrap();
    let preprocessor = model.preprocessor().unwrap();
    let words = Features::sparse(250, [[(0, 1.0)], [(1, 1.0)]]).unwrap();
    let frame = Frame::new().sparse(&preprocessor.columns()[0].0, words).unwrap();
    let x = preprocessor.transform(&frame, &mut Repairs::default()).unwrap();
    assert!(
        gap(model.predict_proba(&x).unwrap().as_slice(), &numbers(&answers("sparse.model")[0].1))
            < 1e-6
    );
}

/// Each has seen three days with a quarter fraud. One of them used their labels.
#[test]
fn a_monitor_remembers_its_periods() {
    let analyzer = Analyzer::from_bytes(&stored("auto.quantifier")).unwrap();
    for (name, use_labels) in [("plain.monitor", false), ("labelled.monitor", true)] {
        let mut settings = Settings::new();
        settings.use_labels = use_labels;
        let mut monitor = Monitor::new(&analyzer, settings).unwrap().resume(&stored(name)).unwrap();
        let update = monitor.update(&Target::new(&cards(10, 30).0), &["2026-03-04"; 1000]).unwrap();
        assert!(update.new_alarms() > 0 && monitor.report().contains("2026-03-01"), "{name}");

        let day = cards(30, 10).0;
        let log = ls_core::Posteriors::from_rows(&Vec::from_iter((0..3).flat_map(|_| day.rows())))
            .unwrap();
        let days = ["2026-03-01", "2026-03-02", "2026-03-03"].map(|day| [day; 1000]).concat();
        assert_eq!(monitor.update(&Target::new(&log), &days).unwrap().repeated_rows(), 3000);
        let late = monitor.update(&Target::new(&cards(10, 30).0), &days[..1000]).unwrap_err();
        assert!(late.to_string().contains("release 0.2"), "{late}");
    }
}
