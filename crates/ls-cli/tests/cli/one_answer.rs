//! The same rows give the same answer in Rust, in `estimate` and in `eval`.

use std::fmt::Write;

use ls_analyze::{Holdout, Posteriors, Target, Workflow};
use ls_tests::{World, assert_close, gap, labels, seeded, shares};
use proptest::prelude::*;
use serde_json::Value;

use crate::support::Folder;

const METHODS: [&str; 6] = ["auto", "auto:assume=label-shift", "pacc", "rlls", "em-bcts", "kdey"];

fn lines(period: u32, scores: &Posteriors, counts: &[usize]) -> String {
    let mut text = String::new();
    for (row, label) in scores.rows().zip(labels(counts)) {
        let cells = Vec::from_iter(row.iter().map(f64::to_string));
        writeln!(text, "{period},{},c{label}", cells.join(",")).unwrap();
    }
    text
}

proptest! {
    #![proptest_config(seeded(18))]

    #[test]
    fn rust_the_command_and_an_experiment_agree(seed in 0..1000u64, n_classes in 2..5usize, method in prop::sample::select(&METHODS[..])) {
        let mut world = World::new(seed, 1.5);
        let source = &[120, 80, 60, 50][..n_classes];
        let mix = world.prior(n_classes);
        let counts = world.counts(&mix, 300);
        let [scores, target] = [source, &counts].map(|counts| world.posteriors(counts, &shares(source)));

        let holdout = Holdout::new(scores.clone(), &labels(source)).unwrap();
        let analyzer = Workflow::new().method(method).unwrap().fit(&holdout).unwrap();
        let report = analyzer.analyze(&Target::new(&target)).unwrap().reports().remove(0);
        let (estimate, interval) = (report.estimate().target_prior(), report.interval().unwrap());
        let plain = ls_analyze::registry::method(method).unwrap().fit(&holdout).unwrap();
        assert_close!(plain.estimate(&target).unwrap().target_prior(), estimate, 1e-9);

        let folder = Folder::new();
        let header = format!("month,{},label\n", Vec::from_iter((0..n_classes).map(|k| format!("c{k}"))).join(","));
        let [early, late] = [lines(1, &scores, source), lines(2, &target, &counts)];
        folder.write("holdout.csv", format!("{header}{early}"));
        folder.write("target.csv", format!("{header}{late}"));
        let printed = folder.json(&format!("estimate --holdout holdout.csv --target target.csv --method {method}"));
        let numbers = |list: &Value| -> Vec<f64> { serde_json::from_value(list.clone()).unwrap() };
        assert_close!(numbers(&printed["target_prior"]), estimate, 1e-9);
        assert_close!(numbers(&printed["interval"]["lower"]), interval.lower(), 1e-6);

        // The first month is the experiment's source, and the second its one batch.
        folder.write("log.csv", format!("{header}{early}{late}"));
        folder.run(&format!("eval --scores log.csv --by month --protocol periods:source=0.5 --splits 1 --methods {method} --out results"));
        let results = folder.read("results/results.csv");
        let cell = |name: &str| -> f64 {
            let column = results.lines().next().unwrap().split(',').position(|found| found == name).unwrap();
            results.lines().nth(1).unwrap().split(',').nth(column).unwrap().parse().unwrap()
        };
        let mean_gap = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f64>() / n_classes as f64;
        let expected = [mean_gap(estimate, &shares(&counts)), mean_gap(interval.lower(), interval.upper())];
        prop_assert!(gap(&[cell("ae"), cell("width")], &expected) < 1e-6, "{results} {expected:?}");
    }
}
