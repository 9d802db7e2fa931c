//! The files that release 0.3 wrote, in each form that is new. `answers.json` has what that release answered from
//! those that correct or predict, since a later one must answer the same.

use ls_adapt::{Classifier, Frame, Model, Repairs};
use ls_analyze::{Analyzer, Posteriors, StorableQuantifier, Target};
use ls_monitor::{Monitor, Rows, Settings};
use ls_quantify::{Quantifier, Summary};
use ls_tests::gap;
use serde_json::Value;

use crate::programs_0_2::cards;

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/released/stored/0_3/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn answer<T: serde::de::DeserializeOwned>(name: &str, key: &str) -> T {
    let all: Value = serde_json::from_slice(&stored("answers.json")).unwrap();
    serde_json::from_value(all[name][key].clone()).unwrap()
}

/// Each was fitted on calibrated scores that are half fraud, and the target is an exact mix with a quarter.
#[test]
fn each_fit_estimates() {
    let target = cards(30, 10).0;
    let report = |name: &str| {
        let fit = Analyzer::from_bytes(&stored(&format!("{name}.quantifier"))).unwrap();
        fit.analyze(&Target::new(&target)).unwrap().reports().remove(0)
    };
    for name in ["auto", "history", "weighted", "bayes-cc"] {
        assert!(gap(report(name).estimate().target_prior(), &[0.75, 0.25]) < 0.03, "{name}");
    }
    assert_eq!(report("history").history().unwrap().periods(), 5);
    assert!(
        gap(report("leip").estimate().target_prior(), &answer::<Vec<f64>>("leip", "target_prior"))
            < 1e-9
    );
}

#[test]
fn each_file_for_serving_corrects_and_decides_as_it_did() {
    for name in ["planned", "kernels", "unchanged"] {
        let served = Analyzer::from_bytes(&stored(&format!("{name}.quantifier"))).unwrap();
        let scores = Posteriors::from_rows(&answer::<Vec<Vec<f64>>>(name, "rows")).unwrap();
        let target = match answer::<Option<String>>(name, "group") {
            Some(group) => served.corrections().unwrap().correct(
                &Target::new(&scores).groups(vec![group.as_str(); scores.n_rows()]).unwrap(),
            ),
            None => served.corrections().unwrap().correct(&Target::new(&scores)),
        };
        let corrected = target.unwrap();
        assert!(
            gap(
                corrected.to_posteriors().unwrap().as_slice(),
                &answer::<Vec<f64>>(name, "corrected")
            ) < 1e-6,
            "{name}"
        );
        if let Some(decisions) = answer::<Option<Value>>(name, "decisions") {
            assert_eq!(serde_json::json!(corrected.decisions()), decisions, "{name}");
        }
        assert!(!served.saves_rows());
    }
}

#[test]
fn a_summary_of_the_default_solves_with_its_evidence() {
    let quantifier = StorableQuantifier::from_bytes(&stored("auto.quantifier")).unwrap();
    let estimate =
        quantifier.solve(&Summary::from_bytes(&stored("auto.summary")).unwrap()).unwrap();
    assert!(gap(estimate.target_prior(), &[0.75, 0.25]) < 0.03);
    assert!(ls_auto::ModelAverage::of(&estimate).is_some());
}

#[test]
fn a_rescaled_tree_predicts_as_it_did() {
    let model = Model::from_bytes(&stored("tree.model")).unwrap();
    let frame = Frame::new().numbers("size", answer("tree", "size")).unwrap();
    let x = model.preprocessor().unwrap().transform(&frame, &mut Repairs::default()).unwrap();
    assert!(
        gap(model.predict_proba(&x).unwrap().as_slice(), &answer::<Vec<f64>>("tree", "predicted"))
            < 1e-6
    );
}

/// It has seen `cards(3, 1)` on each of three days, with the ids 0 to 99.
#[test]
fn a_monitor_knows_its_rows_and_takes_late_ones() {
    let analyzer = Analyzer::from_bytes(&stored("auto.quantifier")).unwrap();
    let mut monitor =
        Monitor::new(&analyzer, Settings::new()).unwrap().resume(&stored("ids.monitor")).unwrap();
    let (scores, times) = (cards(3, 1).0, ["2026-03-01"; 100]);
    let target = Target::new(&scores);
    let mut deliver = |first_id: usize| {
        let rows = Rows::new(&target, &times)
            .unwrap()
            .with_column("id", move |row| (first_id + row).to_string().into());
        monitor.update_in_passes(|visit| visit(&rows)).unwrap()
    };
    assert_eq!(deliver(0).repeated_rows(), 100);
    let late = deliver(100);
    assert_eq!(
        (late.late_rows(), late.periods().len(), late.periods()[0].report().rows()),
        (100, 3, 200)
    );
}
