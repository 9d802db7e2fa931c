//! The workflow, its saved form, and the one correction.

use ls_adapt::{
    ClassWeighted, Classifier, ClassifierQuantifier, GaussianNb, LabelShiftedClassifier, Logistic,
    Model, Strategy,
};
use ls_analyze::{
    Analyzer, Error, Layout, StorableQuantifier, Target, Verdict, Workflow, registry,
};
use ls_auto::Auto;
use ls_auto::ModelAverage;
use ls_core::{Posteriors, Prior, Weights};
use ls_quantify::{Calibration, Estimate, Holdout, Quantifier};
use ls_store::{seal, unseal};
use ls_tests::{World, shares};
use proptest::prelude::*;
use serde_json::Value;

use ls_tests::{assert_close, assert_error, seeded};

fn case(seed: u64) -> (Holdout, Posteriors) {
    let mut world = World::new(seed, 1.5);
    let holdout = world.holdout(&[60, 8]).with_train_prior(shares(&[3, 1])).unwrap();
    let target = world.posteriors(&[30, 70], holdout.train_prior());
    (holdout, target)
}

fn fit(name: &str, holdout: &Holdout) -> Analyzer {
    Workflow::new().method(name).unwrap().fit(holdout).unwrap()
}

fn json(analyzer: &Analyzer, target: &Posteriors) -> String {
    analyzer.analyze(&Target::new(target)).unwrap().reports()[0].to_json()
}

fn numbers(json: &str) -> Vec<f64> {
    json.split([',', ':', '[', ']', '}']).filter_map(|part| part.parse().ok()).collect()
}

fn content(bytes: &[u8]) -> Value {
    serde_json::from_slice(unseal("quantifier", 3, bytes).unwrap().1).unwrap()
}

fn sealed(content: &Value) -> Vec<u8> {
    seal(
        "quantifier",
        if content.get("holdout").is_some() { 2 } else { 3 },
        &serde_json::to_vec(content).unwrap(),
    )
}

#[test]
fn the_report_is_what_the_parts_give() {
    let (holdout, target) = case(1);
    for name in registry::names() {
        let quantifier = registry::method(name).unwrap().fit(&holdout).unwrap();
        let (estimate, interval) = quantifier.estimate_with_interval(&target, 0.9).unwrap();
        let analysis = fit(name, &holdout).at_level(0.9).analyze(&Target::new(&target)).unwrap();
        let report = &analysis.reports()[0];
        assert_eq!((report.estimate(), report.interval()), (&estimate, Some(&interval)), "{name}");
        assert_eq!(report.verdict(), Some(Verdict::Changed));
        let corrected = analysis.corrections().correct(&Target::new(&target)).unwrap();
        assert_close!(
            corrected.to_posteriors().unwrap().as_slice(),
            quantifier.estimate_and_rescale(&target).unwrap().1.as_slice(),
            1e-15,
            name
        );
    }
}

#[test]
fn a_loaded_fit_reports_the_same_and_serves_each_row_as_in_the_batch() {
    let (holdout, rows) = case(2);
    let groups = ["a", "b"].repeat(50);
    let target = Target::new(&rows).groups(groups.iter().copied()).unwrap();
    let calibrated = Workflow::new().calibration(Calibration::Vector).fit(&holdout).unwrap();
    for analyzer in registry::names().map(|name| fit(name, &holdout)).chain([calibrated]) {
        let name = analyzer.method();
        let corrections = analyzer.analyze(&target).unwrap().corrections().clone();
        let batch = corrections.correct(&target).unwrap();
        let bytes = analyzer.with_corrections(corrections).to_bytes().unwrap();
        let loaded =
            Analyzer::from_bytes(&Analyzer::from_bytes(&bytes).unwrap().to_bytes().unwrap())
                .unwrap();
        assert!(loaded.analyze(&target).unwrap_err().to_string().contains("for serving"));
        let of_fit = analyzer.to_bytes().unwrap();
        let [found, expected] = [&Analyzer::from_bytes(&of_fit).unwrap(), &analyzer]
            .map(|fit| numbers(&json(fit, &rows)));
        assert_close!(found, expected, 1e-9, name);
        for ((row, group), expected) in rows.rows().zip(&groups).zip(batch.rows()) {
            let served = loaded
                .corrections()
                .unwrap()
                .of_group(Some(group))
                .unwrap()
                .correct_row(row)
                .unwrap();
            assert_close!(served, expected.unwrap(), 1e-14, name);
        }
        // Neither type loses what the other stored.

        assert!(StorableQuantifier::from_bytes(&of_fit).unwrap().to_bytes() == of_fit, "{name}");
    }
}

#[test]
fn opening_fits_nothing() {
    // The second holdout has the same labels, and scores that would give another fit.
    let (holdout, target) = case(3);
    let other = case(4).0;
    for name in ["auto", "em-bcts", "pacc", "rlls", "dmy", "median-sweep"] {
        let analyzer = fit(name, &holdout);
        let mut stored = content(&analyzer.to_bytes().unwrap());
        stored["holdout"] = content(&fit(name, &other).to_bytes().unwrap())["holdout"].clone();
        let found = |analyzer: &Analyzer| {
            let report = analyzer.analyze(&Target::new(&target)).unwrap().reports().remove(0);
            // `auto` sums the holdout's features again, and fits nothing either.
            match ModelAverage::of(report.estimate()) {
                Some(average) => {
                    format!("{:?}", [average.if_labels_shifted(), average.if_inputs_shifted()])
                }
                None => format!("{:?}", (report.estimate(), report.interval(), report.diagnosis())),
            }
        };
        assert_eq!(
            found(&Analyzer::from_bytes(&sealed(&stored)).unwrap()),
            found(&analyzer),
            "{name}"
        );
        assert_ne!(found(&fit(name, &other)), found(&analyzer), "{name}");
    }
}

#[test]
fn a_newer_file_says_so() {
    let bytes = fit("auto", &case(5).0).to_bytes().unwrap();
    let mut later_auto = content(&bytes);
    later_auto["fitted"]["part"]["revision"]["word"] = 99.into();
    for newer in [seal("quantifier", 4, b"{}"), sealed(&later_auto)] {
        assert!(Analyzer::from_bytes(&newer).unwrap_err().to_string().contains("upgrade"));
    }
    assert_error!(Analyzer::from_bytes(&bytes).unwrap().corrections(), Error::NoCorrection);
}

/// The path of every value in a JSON tree that has no value inside it.
fn leaves(value: &Value, path: String, paths: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                leaves(field, format!("{path}/{key}"), paths);
            }
        }
        Value::Array(items) if !items.is_empty() => leaves(&items[0], format!("{path}/0"), paths),
        _ => paths.push(path),
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn damage_behind_a_valid_checksum_gives_an_error_or_an_answer(method: prop::sample::Index, from: prop::sample::Index, to: prop::sample::Index, is_for_serving: bool) {
        let (holdout, target) = case(6);
        let names: Vec<&str> = registry::names().collect();
        let analyzer = fit(names[method.index(names.len())], &holdout);
        let corrections = analyzer.analyze(&Target::new(&target)).unwrap().corrections().clone();
        let saved = if is_for_serving { analyzer.with_corrections(corrections) } else { analyzer };
        let mut stored = content(&saved.to_bytes().unwrap());
        let mut paths = Vec::new();
        leaves(&stored, String::new(), &mut paths);
        *stored.pointer_mut(to.get(&paths).as_str()).unwrap() = stored.pointer(from.get(&paths).as_str()).unwrap().clone();
        let loaded = Analyzer::from_bytes(&sealed(&stored));
        if let Ok(Ok(corrections)) = loaded.as_ref().map(Analyzer::corrections) && let Ok(rows) = corrections.correct(&Target::new(&target)) {
            assert!(rows.rows().into_iter().flatten().flatten().all(|share| share.is_finite()));
        }
        let analysis = loaded.and_then(|loaded| loaded.analyze(&Target::new(&target)));
        if let Ok(analysis) = analysis {
            assert_close!([analysis.reports()[0].estimate().target_prior().iter().sum::<f64>()], [1.0], 1e-12);
        }
    }
}

#[test]
fn an_estimate_from_another_holdout_is_rebased() {
    let holdout = Holdout::new(Posteriors::binary(&[0.25, 0.75]).unwrap(), &[0, 1]).unwrap();
    let elsewhere =
        Estimate::from_prior(Prior::binary(0.1).unwrap(), Prior::binary(0.75).unwrap()).unwrap();
    let corrections = fit("pacc", &holdout).corrections_for([(None, &elsewhere)]).unwrap();
    assert_close!(corrections.of_group(None).unwrap().weights(), [0.5, 1.5], 1e-12);
}

#[test]
fn mismatched_rows_are_refused_and_leave_a_stream_whole() {
    let (holdout, rows) = case(7);
    let analyzer = fit("pacc", &holdout);
    let grouped = |name| Target::new(&rows).groups(vec![name; 100]).unwrap();
    let wide = Posteriors::from_rows(&[[0.2, 0.3, 0.5]]).unwrap();
    let mut stream = analyzer.stream();
    assert!(stream.add(&Target::new(&wide).groups(["wide"]).unwrap()).is_err());
    stream.add(&grouped("a")).unwrap();
    assert_error!(stream.add(&Target::new(&rows)), Error::GroupsNeeded);
    let mut analysis = stream.finish().unwrap();
    assert_eq!(analysis.corrections().groups(), ["a"]);
    assert_error!(analysis.correct(&grouped("b")), Error::UnknownGroup { row: 0, .. });
    assert_error!(Target::new(&rows).groups(["a"]), Error::RowCount { .. });
    assert_error!(Target::new(&wide).labels(&[Some(3)]), Error::Core(_));

    let mut hard = Layout::default();
    hard.is_hard = true;
    assert_eq!(Workflow::new().layout(hard.clone()).fit(&holdout).unwrap().method(), "auto");
    assert_error!(
        Workflow::new().layout(hard).method("em").unwrap().check(2),
        Error::NeedsProbabilities { .. }
    );
}

#[test]
fn rescaling_a_classifier_is_the_quantifier_s_own_correction() {
    // So strong a penalty leaves the probabilities far too timid, which only calibration mends.
    let timid = || Logistic::new().c(1e-3);
    let mut world = World::new(8, 2.0);
    let (x, y) = world.features(&[300, 300]);
    let (target, _) = world.features(&[100, 400]);
    let settings = ClassifierQuantifier::new(timid(), Auto::new());
    let pair = settings.fit(&x, &y).unwrap();
    let scores = pair.classifier().predict_proba(&target).unwrap();
    let estimate = pair.estimate(&target).unwrap();
    let expected =
        pair.quantifier().source_posteriors(&scores).unwrap().reweight(estimate.weights()).unwrap();

    let adapted = |adapter: LabelShiftedClassifier| {
        adapter.strategy(Strategy::Rescale).fit(&x, &y).unwrap().get_classifier(&target).unwrap()
    };
    let same = adapted(LabelShiftedClassifier::new(timid(), settings.clone()));
    let found = same.predict_proba(&target).unwrap();
    assert_close!(found.as_slice(), expected.as_slice(), 1e-12);
    let loaded = Model::from_bytes(&same.to_model().unwrap().to_bytes()).unwrap();
    assert_eq!(loaded.predict_proba(&target).unwrap(), found);
    let corrected_to = estimate.weights().target_prior(estimate.source_prior()).unwrap();
    assert_close!(loaded.train_prior().unwrap(), corrected_to, 1e-12);

    // The calibration of one classifier does not fit another.
    let other = adapted(LabelShiftedClassifier::new(GaussianNb::new(), settings));
    assert_eq!(other.corrector().unwrap().calibrate(&scores).unwrap(), scores);

    // A learner's own weights outlast the calibration.
    let costly = || ClassWeighted::new(timid(), Weights::new([1.0, 3.0]).unwrap());
    let costed = adapted(LabelShiftedClassifier::new(
        costly(),
        ClassifierQuantifier::new(costly(), Auto::new()),
    ));
    let applied = costed.corrector().unwrap().weights();
    assert_close!(
        [applied[1] / applied[0]],
        [3.0 * costed.weights()[1] / costed.weights()[0]],
        1e-9
    );
}
