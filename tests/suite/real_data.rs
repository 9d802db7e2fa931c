//! Checks on public data sets, in the folder that `LS_DATA_DIR` names (see `docs/benchmarks.md`).

use std::path::PathBuf;

use ls_adapt::{
    ClassifierQuantifier, Dataset, Frame, LabelShiftedClassifier, Logistic, Preprocessing, Repairs,
};
use ls_eval::{Protocol, metrics};
use ls_io::{Column, Input, LabelledFeatures, LabelledScores, Options};
use ls_quantify::{Acc, Bbse, Holdout, WarningKind};

use ls_tests::{assert_close, every_quantifier, warned};

pub fn open(name: &str) -> Input {
    let folder =
        PathBuf::from(std::env::var_os("LS_DATA_DIR").expect("LS_DATA_DIR names the data folder"));
    Input::open(&folder.join(name), &Options::default()).unwrap()
}

pub fn scores(name: &str) -> Holdout {
    let labels = open(&format!("posteriors/{name}.labels.npy"));
    let scores =
        LabelledScores::read(&open(&format!("posteriors/{name}.probs.npy")), Some(&labels))
            .unwrap();
    Holdout::from_indices(scores.posteriors, &scores.classes, &scores.labels).unwrap()
}

/// Seven rows in ten for training, standardised by those rows.
fn split(name: &str) -> (Dataset, Dataset) {
    let table = LabelledFeatures::read(&open(&format!("tabular/{name}.csv")), None).unwrap();
    let add = |frame: Frame, (name, column): (String, Column)| match column {
        Column::Numbers(values) => frame.numbers(&name, values).unwrap(),
        _ => panic!("{name} is numeric"),
    };
    let frame = table.columns.into_iter().fold(Frame::new(), add);
    let (train, test): (Vec<usize>, Vec<usize>) = (0..frame.n_rows()).partition(|row| row % 10 < 7);
    let preprocessor = Preprocessing::new().fit(&frame.select(&train).unwrap()).unwrap();
    let all = Dataset::from_indices(
        preprocessor.transform(&frame, &mut Repairs::default()).unwrap(),
        &table.classes,
        &table.labels,
    )
    .unwrap();
    (all.select(&train).unwrap(), all.select(&test).unwrap())
}

#[test]
#[ignore = "needs LS_DATA_DIR"]
fn haberman_gives_weights_and_predictions() {
    let (train, test) = split("haberman");
    let bbse = ClassifierQuantifier::new(Logistic::new(), Bbse::hard())
        .fit(train.features(), train.labels())
        .unwrap();
    let (prevalence, weights) = bbse.quantify_and_weigh(test.features()).unwrap();
    println!("true {:.4?}, estimated {prevalence:.4?}, {weights:.4?}", test.prior());
    assert_close!(weights.target_prior(train.prior()).unwrap(), prevalence, 1e-12);

    let adapter = LabelShiftedClassifier::new(
        Logistic::new(),
        ClassifierQuantifier::new(Logistic::new(), Acc::new()),
    );
    let posteriors = adapter.fit_dataset(train).unwrap().predict_proba(test.features()).unwrap();
    let accuracy = metrics::accuracy(test.labels(), &posteriors).unwrap();
    println!("accuracy {accuracy:.4} on {} rows", test.n_rows());
    assert!(accuracy > 0.6);
}

#[test]
#[ignore = "needs LS_DATA_DIR"]
fn every_method_converges_on_real_posteriors() {
    for name in ["mnist", "cifar10", "cifar100", "20news", "imdb", "cifar10-vgg"] {
        let all = scores(name);
        let half = |parity| {
            let rows: Vec<usize> = (parity..all.n_rows()).step_by(2).collect();
            let labels: Vec<usize> = rows.iter().map(|&row| all.labels()[row]).collect();
            Holdout::new(all.posteriors().select(&rows).unwrap(), &labels).unwrap()
        };
        let holdout = half(0);
        let pool = half(1);
        for (method, quantifier) in every_quantifier(&holdout) {
            let encoded = quantifier.encode(pool.posteriors()).unwrap();
            for batch in Protocol::dirichlet(0.3)
                .batches(20)
                .draw(pool.labels(), pool.n_classes())
                .unwrap()
                .iter()
            {
                let estimate = quantifier.solve(&encoded.summarize(batch.rows()).unwrap()).unwrap();
                assert_eq!(
                    warned(&estimate, WarningKind::NotConverged),
                    None,
                    "{method} on {name}"
                );
                assert!(
                    metrics::absolute_error(batch.prior(), estimate.target_prior()).unwrap() < 0.2,
                    "{method} on {name}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs LS_DATA_DIR"]
fn em_bcts_reaches_the_published_accuracy() {
    let labels = open("posteriors/cifar10-alexandari-shifted.labels.npy");
    let target = LabelledScores::read(
        &open("posteriors/cifar10-alexandari-shifted.probs.npy"),
        Some(&labels),
    )
    .unwrap();
    let quantifier = ls_tests::fit("em-bcts", &scores("cifar10-alexandari-valid"));
    let (_, corrected) = quantifier.estimate_and_rescale(&target.posteriors).unwrap();
    let [before, after] = [&target.posteriors, &corrected]
        .map(|rows| metrics::accuracy(&target.labels, rows).unwrap());
    println!("accuracy {before} before, {after} after");
    assert!(before == 0.707 && after >= 0.986);
}
