//! Counts and sampling weights.

use ls_analyze::{Error, Report, Shard, Target, Workflow, registry};
use ls_core::{Posteriors, Prior};
use ls_quantify::{Holdout, RowWeights};
use ls_tests::World;
use proptest::collection::vec;
use proptest::prelude::*;

use ls_tests::{assert_close, assert_error, seeded};

/// Every number of a report that depends on the target.
fn numbers(report: &Report) -> Vec<f64> {
    let interval = report.interval().unwrap();
    let tests = report.diagnosis().unwrap();
    let others = [
        report.rows() as f64,
        report.effective_rows(),
        tests.shift_p_value(),
        tests.assumption_p_value().unwrap(),
    ];
    [report.estimate().target_prior().as_slice(), interval.lower(), interval.upper(), &others]
        .concat()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_count_equals_repeated_rows(seed: u64, n_classes in 2..5usize, counts in vec(0..6usize, 60)) {
        let mut world = World::new(seed, 1.5);
        let holdout = world.holdout(&vec![40; n_classes]);
        let rows = world.posteriors(&vec![60 / n_classes; n_classes], holdout.label_prior());
        let repeats: Vec<usize> = (0..60).flat_map(|row| vec![row; counts[row]]).collect();
        let repeated = rows.select(&repeats).unwrap();
        let counts = RowWeights::counts(counts.iter().map(|&count| count as f64).collect()).unwrap();
        let counted = Target::new(&rows).weights(counts).unwrap();
        for name in registry::names() {
            let workflow = Workflow::new().method(name).unwrap();
            if workflow.check(n_classes).is_ok() {
                let analyzer = workflow.fit(&holdout).unwrap();
                let found = |target| numbers(&analyzer.analyze(target).unwrap().reports()[0]);
                assert_close!(found(&counted), found(&Target::new(&repeated)), 1e-6, name);
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn every_method_takes_a_holdout_s_weights(seed: u64, n_classes in 2..4usize, counts in vec(1..4usize, 90)) {
        let mut world = World::new(seed, 1.5);
        let rows = world.holdout(&vec![90 / n_classes; n_classes]);
        let target = world.posteriors(&[100, 200, 50][..n_classes], rows.label_prior());
        let repeats: Vec<usize> = (0..90).flat_map(|row| vec![row; counts[row]]).collect();
        let labels = Vec::from_iter(repeats.iter().map(|&row| rows.labels()[row]));
        let repeated = Holdout::new(rows.posteriors().select(&repeats).unwrap(), &labels).unwrap();
        let scaled = |factor: f64| {
            let weights = RowWeights::sampling(counts.iter().map(|&count| factor * count as f64).collect());
            rows.clone().sampled(Some(&weights.unwrap()), None).unwrap()
        };
        for name in registry::names() {
            let workflow = Workflow::new().method(name).unwrap();
            if workflow.check(n_classes).is_ok() {
                let mix = |holdout: &Holdout| {
                    let analysis = workflow.fit(holdout).unwrap().analyze(&Target::new(&target)).unwrap();
                    analysis.reports()[0].estimate().target_prior().clone()
                };
                assert_close!(mix(&scaled(0.25)), mix(&scaled(8.0)), 1e-9, name);
                // These also ask how many independent rows there are.
                if !["auto", "rlls", "bayes-cc"].iter().any(|start| name.starts_with(start)) {
                    assert_close!(mix(&scaled(1.0)), mix(&repeated), 1e-6, name);
                }
            }
        }
    }
}

#[test]
fn blocks_and_shards_with_any_weights_give_the_answer_of_the_whole() {
    let mut world = World::new(1, 1.5);
    let holdout = world.holdout(&[100, 100, 100]);
    let rows = world.posteriors(&[300, 500, 100], holdout.label_prior());
    // One block weighs nothing, and one has no weights at all.
    let weight = |row: usize| [0.0, 1.0, 0.25 * (row % 7) as f64][row / 300];
    let weights =
        |rows: std::ops::Range<usize>| RowWeights::sampling(rows.map(weight).collect()).unwrap();
    let parts =
        [0, 300, 600].map(|start| rows.select(&(start..start + 300).collect::<Vec<_>>()).unwrap());
    let blocks = [
        Target::new(&parts[0]).weights(weights(0..300)).unwrap(),
        Target::new(&parts[1]),
        Target::new(&parts[2]).weights(weights(600..900)).unwrap(),
    ];
    for name in ["auto", "em", "acc", "dmy"] {
        let analyzer = Workflow::new().method(name).unwrap().fit(&holdout).unwrap();
        let whole =
            analyzer.analyze(&Target::new(&rows).weights(weights(0..900)).unwrap()).unwrap();
        let mut stream = analyzer.stream();
        for block in &blocks {
            stream.add(block).unwrap();
        }
        let sent = blocks.each_ref().map(|block| analyzer.shard(block).unwrap().to_bytes());
        let pass = |point: &[f64]| {
            Ok(sent
                .iter()
                .map(|bytes| Shard::from_bytes(bytes).unwrap().reduce(point).unwrap())
                .collect())
        };
        for found in [stream.finish().unwrap(), analyzer.analyze_shards(pass).unwrap()] {
            assert_close!(numbers(&found.reports()[0]), numbers(&whole.reports()[0]), 1e-6, name);
        }
    }
}

#[test]
fn weights_give_the_population_of_an_oversampled_survey() {
    let mut world = World::new(2, 2.0);
    let population = Prior::binary(0.3).unwrap();
    let sampled = Prior::binary(0.6).unwrap();
    let mut covered = 0;
    for _ in 0..200 {
        let holdout = world.holdout(&[300, 300]);
        let counts = world.counts(&sampled, 500);
        let rows = world.posteriors(&counts, holdout.label_prior());
        let weights = ls_tests::labels(&counts).into_iter().map(|k| population[k] / sampled[k]);
        let target =
            Target::new(&rows).weights(RowWeights::sampling(weights.collect()).unwrap()).unwrap();
        let analyzer = Workflow::new().method("pacc").unwrap().fit(&holdout).unwrap();
        let report = &analyzer.analyze(&target).unwrap().reports()[0];
        let interval = report.interval().unwrap();
        covered += usize::from((interval.lower()[1]..=interval.upper()[1]).contains(&0.3));

        let [zeros, ones] = [0, 1].map(|k| counts[k] as f64);
        let kish = (1.75 * zeros + 0.5 * ones).powi(2) / (1.75 * 1.75 * zeros + 0.25 * ones);
        assert_close!([report.effective_rows(), report.rows() as f64], [kish, 500.0], 1e-9);
    }
    assert!(covered >= 185, "{covered}");
}

#[test]
fn bad_weights_name_their_row() {
    use ls_quantify::Error::{RowCount, RowWeight, TooManyRows};
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert_error!(
            RowWeights::sampling(vec![1.0, bad]),
            RowWeight { row: 1, what: "weight", .. }
        );
        assert_error!(RowWeights::counts(vec![1.0, bad]), RowWeight { row: 1, what: "count", .. });
    }
    assert_error!(RowWeights::counts(vec![0.5]), RowWeight { row: 0, .. });
    assert_error!(RowWeights::new(Some(vec![1.0]), Some(vec![1.0; 2])), RowCount { .. });

    let rows = Posteriors::binary(&[0.2, 0.8].repeat(6)).unwrap();
    let holdout = Holdout::new(rows.clone(), &[0, 1].repeat(6)).unwrap();
    for name in ["auto", "pacc"] {
        let analyzer = Workflow::new().method(name).unwrap().fit(&holdout).unwrap();
        let weights = RowWeights::sampling([1.0, 0.0].repeat(6)).unwrap();
        let grouped =
            Target::new(&rows).groups(["a", "b"].repeat(6)).unwrap().weights(weights).unwrap();
        assert_error!(analyzer.analyze(&grouped), Error::NoWeight { first_row: 1, group: Some(group), .. } if group == "b");
        let huge = Target::new(&rows).weights(RowWeights::counts(vec![1e15; 12]).unwrap()).unwrap();
        assert_error!(analyzer.analyze(&huge), Error::Quantify(TooManyRows));
    }
}

#[test]
fn a_class_with_large_weights_gets_the_variance_of_its_design() {
    // 20 rows of class 1 weigh 10 each, and 1,800 rows of class 0 weigh 1. The share is 0.1, with
    // the variance Σ w² (y − 0.1)² / (Σ w)², which is that of 220 rows where Kish's size is 1,053.
    let rows = Posteriors::binary(&[1.0, 0.0]).unwrap();
    let weights =
        RowWeights::new(Some(vec![20.0, 1800.0]), Some(vec![10.0, 1.0])).unwrap().unwrap();
    let holdout = Holdout::new(rows.clone(), &[1, 0]).unwrap();
    let analyzer = Workflow::new().method("cc").unwrap().fit(&holdout).unwrap();
    let report =
        &analyzer.analyze(&Target::new(&rows).weights(weights).unwrap()).unwrap().reports()[0];

    let n: f64 = 0.1 * 0.9 * 2000.0 * 2000.0 / (2000.0 * 0.81 + 1800.0 * 0.01);
    let z = 1.959_963_984_540_054;
    let wilson = (0.1 + z * z / (2.0 * n) + z * (0.09 / n + z * z / (4.0 * n * n)).sqrt())
        / (1.0 + z * z / n);
    assert_close!([report.interval().unwrap().upper()[1]], [wilson], 1e-9);
}

#[test]
fn an_undersampled_class_is_covered_and_raises_no_false_alarm() {
    let mut world = World::new(3, 3.0);
    // A share of 0.1, sampled at one in ten.
    let sampled = Prior::from_counts([0.9, 0.01]).unwrap();
    for name in ["pacc", "em-bcts"] {
        let mut covered = 0;
        let mut rejected = 0;
        for _ in 0..200 {
            let holdout = world.holdout(&[2000, 2000]);
            let counts = world.counts(&sampled, 3000);
            let rows = world.posteriors(&counts, holdout.label_prior());
            let weights = ls_tests::labels(&counts).into_iter().map(|class| [1.0, 10.0][class]);
            let target = Target::new(&rows)
                .weights(RowWeights::sampling(weights.collect()).unwrap())
                .unwrap();
            let analyzer = Workflow::new().method(name).unwrap().fit(&holdout).unwrap();
            let report = &analyzer.analyze(&target).unwrap().reports()[0];
            let interval = report.interval().unwrap();
            covered += usize::from((interval.lower()[1]..=interval.upper()[1]).contains(&0.1));
            rejected +=
                usize::from(report.diagnosis().unwrap().assumption_p_value().unwrap() < 0.05);
        }
        assert!(covered >= 180 && rejected <= 20, "{name}: {covered} covered, {rejected} rejected");
    }
}
