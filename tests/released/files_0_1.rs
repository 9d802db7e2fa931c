//! Version 1 of each stored format.

use ls_adapt::{Classifier, Dataset, Features, Frame, Model, Repairs, Weights};
use ls_analyze::{StorableQuantifier, registry};
use ls_auto::ModelAverage;
use ls_diagnose::Diagnostics;
use ls_quantify::{Holdout, Posteriors, Quantifier, Summary};
use ls_tests::gap;

const METHODS: &str = "auto cc pcc acc pacc bbse-hard bbse-soft rlls rlls-hard em em-ts em-bcts \
                       em-nbvs em-vs kdey kdey-aitchison hdy dmy edy max median-sweep";

fn stored(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/released/stored/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn data() -> Dataset {
    let rows = [[0.0, 3.0], [1.0, 4.0], [3.0, 2.0], [2.0, 2.0], [4.0, 0.0], [5.0, 1.0]];
    Dataset::new(Features::from_rows(&rows).unwrap(), &["a", "a", "a", "b", "b", "b"]).unwrap()
}

fn holdout() -> Holdout {
    Holdout::new(Posteriors::binary(&[0.125, 0.375, 0.625, 0.875]).unwrap(), &[0, 0, 1, 1]).unwrap()
}

fn target() -> Posteriors {
    Posteriors::binary(&[0.25, 0.75, 0.875]).unwrap()
}

#[test]
fn each_kind_of_model_predicts_as_a_new_one_does() {
    for name in ["logistic", "tree", "gaussian-nb", "multinomial-nb", "knn"] {
        let loaded = Model::from_bytes(&stored(&format!("{name}.model"))).unwrap();
        let new = ls_adapt::registry::learner(name, 0)
            .unwrap()
            .fit(&data(), &Weights::new([1.0, 2.0]).unwrap())
            .unwrap();
        let [loaded_rows, new_rows] =
            [loaded.predict_proba(data().features()), new.predict_proba(data().features())]
                .map(Result::unwrap);
        assert!(
            gap(loaded_rows.as_slice(), new_rows.as_slice()) < 1e-5
                && loaded.classes().labels() == ["a", "b"],
            "{name}"
        );
    }
}

/// A rescaled stump on `size` and a one-hot `port`, from `adapt --save`. Large fish are tuna.
#[test]
fn a_model_keeps_its_preprocessing() {
    let model = Model::from_bytes(&stored("preprocessed.model")).unwrap();
    let frame = Frame::new()
        .text("port", vec![Some("east".into()), None])
        .unwrap()
        .numbers("size", vec![Some(9.0), Some(1.0)])
        .unwrap();
    let x = model.preprocessor().unwrap().transform(&frame, &mut Repairs::default()).unwrap();
    assert_eq!(model.predict_proba(&x).unwrap().as_slice(), [0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn a_quantifier_and_the_summaries_open() {
    let pacc = StorableQuantifier::from_bytes(&stored("pacc.quantifier")).unwrap();
    assert!(gap(pacc.estimate(&target()).unwrap().target_prior(), &[0.25, 0.75]) < 1e-12);
    for name in METHODS.split_whitespace() {
        let quantifier = registry::method(name).unwrap().fit(&holdout()).unwrap();
        let found = quantifier
            .solve(&Summary::from_bytes(&stored(&format!("{name}.summary"))).unwrap())
            .unwrap();
        // A summary of `auto` holds that release's likelihoods, and nothing to weigh drift by.
        let expected = quantifier.estimate(&target()).unwrap();
        let (expected, tolerance) = match ModelAverage::of(&expected) {
            Some(average) => (average.if_labels_shifted(), 0.02),
            None => (expected.target_prior(), 1e-6),
        };
        assert!(gap(found.target_prior(), expected) < tolerance, "{name}: {found:?} {expected:?}");
    }
}

#[test]
fn a_summary_for_the_tests_opens() {
    let diagnostics = Diagnostics::fit(&holdout());
    let found = diagnostics.solve(&Summary::from_bytes(&stored("diagnostics.summary")).unwrap());
    let expected = diagnostics.test(&target()).unwrap().shift_p_value();
    assert!((found.unwrap().shift_p_value() - expected).abs() < 1e-12);
}
