//! A target's own labels: using them, and picking the rows to label.

use ls_analyze::{Analyzer, Error, LabelStream, Report, RowWeights, Target, Verdict, Workflow};
use ls_core::{Classes, Posteriors, Prior};
use ls_quantify::WarningKind;
use ls_tests::{World, labels, shares};
use proptest::prelude::*;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use ls_tests::{assert_close, assert_error, seeded};

fn analyzer(world: &mut World, counts: &[usize], method: &str) -> Analyzer {
    Workflow::new().method(method).unwrap().fit(&world.holdout(counts)).unwrap()
}

/// The labels of so many rows, drawn at random.
fn some(labels: &[usize], count: usize, seed: u64) -> Vec<Option<usize>> {
    let mut known = vec![None; labels.len()];
    for row in rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(seed), labels.len(), count) {
        known[row] = Some(labels[row]);
    }
    known
}

fn assisted(analyzer: &Analyzer, target: Target<'_>, known: &[Option<usize>]) -> Report {
    analyzer.analyze_with_labels(&target.labels(known).unwrap()).unwrap().reports().remove(0)
}

fn has(report: &Report, kind: WarningKind) -> bool {
    report.warnings().iter().any(|warning| warning.kind() == kind)
}

fn width(report: &Report, class: usize) -> f64 {
    report.interval().unwrap().upper()[class] - report.interval().unwrap().lower()[class]
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn no_labels_give_the_usual_estimate_and_all_give_their_mix(
        counts in prop::collection::vec(1..80usize, 2..5),
        method in prop::sample::select(vec!["auto", "pacc", "acc", "em"]),
    ) {
        let mut world = World::new(counts[0] as u64, 2.0);
        let analyzer = analyzer(&mut world, &vec![60; counts.len()], method);
        let rows = world.posteriors(&counts, &shares(&vec![1; counts.len()]));
        let truth = labels(&counts);
        let usual = analyzer.analyze(&Target::new(&rows)).unwrap().reports().remove(0);

        let none = assisted(&analyzer, Target::new(&rows), &some(&truth, 0, 0));
        prop_assert_eq!(none.estimate(), usual.estimate());
        prop_assert!(has(&none, WarningKind::NoLabels));
        let all = assisted(&analyzer, Target::new(&rows), &some(&truth, truth.len(), 0));
        assert_close!(all.estimate().target_prior(), shares(&counts), 1e-12);
        // Any number between gives a mix inside its interval, and finite weights.
        for count in [1, 2, truth.len() - 1] {
            let few = assisted(&analyzer, Target::new(&rows), &some(&truth, count, 1));
            for (class, &share) in few.estimate().target_prior().iter().enumerate() {
                prop_assert!(few.interval().unwrap().contains(class, share) && few.weights()[class].is_finite());
            }
        }
    }
}

#[test]
fn blocks_groups_and_counts_change_nothing() {
    let mut world = World::new(1, 2.0);
    let analyzer = analyzer(&mut world, &[100; 3], "pacc");
    let rows = world.posteriors(&[50, 100, 150], &shares(&[1; 3]));
    let known = some(&labels(&[50, 100, 150]), 40, 0);
    let whole = assisted(&analyzer, Target::new(&rows), &known);

    let twice: Vec<usize> = (0..600).map(|row| row / 2).collect();
    let doubled = rows.select(&twice).unwrap();
    let doubled_known: Vec<_> = twice.iter().map(|&row| known[row]).collect();
    let groups = || Target::new(&doubled).groups(["a", "b"].into_iter().cycle().take(600)).unwrap();
    assert_close!(
        assisted(&analyzer, groups(), &doubled_known).estimate().target_prior(),
        whole.estimate().target_prior(),
        1e-12
    );

    let counted = Target::new(&rows).weights(RowWeights::counts(vec![2.0; 300]).unwrap()).unwrap();
    let counted = assisted(&analyzer, counted, &known);
    let repeated = assisted(&analyzer, Target::new(&doubled), &doubled_known);
    assert_close!(counted.estimate().target_prior(), repeated.estimate().target_prior(), 1e-9);
    assert_close!(counted.interval().unwrap().upper(), repeated.interval().unwrap().upper(), 1e-9);

    let mut stream = analyzer.analyze(&Target::new(&rows)).unwrap().label_stream().unwrap();
    for start in [0, 100, 200] {
        let block = rows.select(&Vec::from_iter(start..start + 100)).unwrap();
        stream.add(&Target::new(&block).labels(&known[start..start + 100]).unwrap()).unwrap();
    }
    assert_eq!(stream.finish().unwrap().reports()[0].estimate(), whole.estimate());
}

#[test]
fn sampling_weights_give_the_population_s_mix() {
    let mut world = World::new(2, 2.0);
    let analyzer = analyzer(&mut world, &[300, 300], "auto");
    let rows = world.posteriors(&[1000, 1000], &shares(&[1, 1]));
    let truth = labels(&[1000, 1000]);
    let weights =
        RowWeights::sampling(truth.iter().map(|&class| [4.0, 1.0][class]).collect()).unwrap();
    for (count, tolerance) in [(200, 0.03), (2000, 1e-12)] {
        let report = assisted(
            &analyzer,
            Target::new(&rows).weights(weights.clone()).unwrap(),
            &some(&truth, count, 0),
        );
        assert_close!(report.estimate().target_prior(), [0.8, 0.2], tolerance);
    }
}

/// The mean errors with the labels and of the labels alone, the coverage, and how often they disagree.
fn trials(separation_now: f64) -> [f64; 4] {
    let mut sums = [0.0; 4];
    for seed in 0..200 {
        let analyzer = analyzer(&mut World::new(seed, 2.0), &[400, 400], "pacc");
        let counts = World::new(seed, 0.0).counts(&shares(&[85, 15]), 1500);
        let rows = World::new(1000 + seed, separation_now).posteriors(&counts, &shares(&[1, 1]));
        let report = assisted(&analyzer, Target::new(&rows), &some(&labels(&counts), 80, seed));
        sums[0] += (report.estimate().target_prior()[1] - 0.15).abs();
        sums[1] += (report.labels().unwrap().target_prior()[1] - 0.15).abs();
        sums[2] += f64::from(report.interval().unwrap().contains(1, 0.15));
        sums[3] += f64::from(has(&report, WarningKind::LabelsDisagree));
    }
    sums.map(|sum| sum / 200.0)
}

#[test]
fn the_holdout_helps_where_label_shift_holds_and_costs_little_where_it_fails() {
    let [error, alone, coverage, alarms] = trials(2.0);
    assert!(
        error < 0.7 * alone && coverage >= 0.93 && alarms <= 0.05,
        "{error} {alone} {coverage} {alarms}"
    );
    let [error, alone, coverage, alarms] = trials(0.7);
    assert!(
        error < 1.15 * alone && coverage >= 0.92 && alarms > 0.9,
        "{error} {alone} {coverage} {alarms}"
    );
}

#[test]
fn labels_repair_a_correction_that_overshoots() {
    // Only the inputs move: the rows are drawn by their scores, and stay calibrated.
    let mut world = World::new(3, 1.0);
    let analyzer = analyzer(&mut world, &[3000, 3000], "em");
    let pool = world.posteriors(&[4000, 4000], &shares(&[1, 1]));
    let kept: Vec<usize> =
        (0..8000).filter(|&row| pool.as_slice()[2 * row + 1] > 0.5 || row % 4 == 0).collect();
    let rows = pool.select(&kept).unwrap();
    let truth: Vec<usize> = kept.iter().map(|row| row / 4000).collect();

    let ratio = |report: &Report| report.weights()[1] / report.weights()[0];
    assert!(ratio(&analyzer.analyze(&Target::new(&rows)).unwrap().reports()[0]) > 4.0);
    let report = assisted(&analyzer, Target::new(&rows), &some(&truth, 400, 0));
    assert!((0.7..1.4).contains(&ratio(&report)), "{}", ratio(&report));
    assert_eq!(report.verdict(), Some(Verdict::AssumptionRejected));
}

#[test]
fn labels_of_flagged_rows_alone_get_a_warning() {
    let mut world = World::new(4, 2.0);
    let analyzer = analyzer(&mut world, &[200, 200], "pacc");
    let rows = world.posteriors(&[1800, 200], &shares(&[1, 1]));
    let truth = labels(&[1800, 200]);
    let is_flagged = |row: usize| rows.as_slice()[2 * row + 1] > 0.5 && row.is_multiple_of(10);
    let flagged: Vec<_> = (0..2000).map(|row| is_flagged(row).then_some(truth[row])).collect();
    assert!(has(&assisted(&analyzer, Target::new(&rows), &flagged), WarningKind::LabelsNotRandom));
    let is_warned = |&seed: &u64| {
        has(
            &assisted(&analyzer, Target::new(&rows), &some(&truth, 40, seed)),
            WarningKind::LabelsNotRandom,
        )
    };
    assert!((0..100).filter(is_warned).count() <= 1);
}

#[test]
fn with_no_holdout_it_is_the_regression_estimate() {
    // The labels equal the predictions, so the slope is 1 and the estimate is the share predicted.
    let scores: Vec<f64> = (0..1000).map(|row| f64::from(row % 10 < 3)).collect();
    let rows = Posteriors::binary(&scores).unwrap();
    let known: Vec<_> = (0..1000).map(|row| (row < 55).then_some(scores[row] as usize)).collect();
    let classes = Classes::new(["no", "yes"]).unwrap();
    let analyze = |known: &[Option<usize>]| {
        let mut stream = LabelStream::without_holdout(&classes, None, 0.95).unwrap();
        stream.add(&Target::new(&rows).labels(known).unwrap()).unwrap();
        stream.finish()
    };
    let report = analyze(&known).unwrap().reports().remove(0);
    assert_close!(report.estimate().target_prior(), [0.7, 0.3], 1e-9);
    assert_close!(report.weights(), [1.0, 1.0], 1e-8);
    assert_eq!(report.verdict(), None);
    assert_error!(analyze(&[None; 1000]), Error::NoLabels { .. });
}

fn picked(
    analyzer: &Analyzer,
    rows: &Posteriors,
    truth: &[usize],
    budget: usize,
    seed: u64,
) -> (Report, f64) {
    let mut picker = analyzer.analyze(&Target::new(rows)).unwrap().picker().unwrap();
    picker.add(&Target::new(rows)).unwrap();
    let picked = picker.pick(budget, 0.95, seed).unwrap();
    assert_eq!(picked.rows().len(), budget.min(truth.len()));
    let mut known = vec![None; truth.len()];
    let mut weights = vec![None; truth.len()];
    for &(row, weight) in picked.rows() {
        known[row] = Some(truth[row]);
        weights[row] = Some(weight);
    }
    (
        assisted(analyzer, Target::new(rows).picked(&weights).unwrap(), &known),
        picked.expected_width()[1],
    )
}

#[test]
fn picked_rows_are_unbiased_and_buy_the_width_that_was_foretold() {
    let mut world = World::new(5, 2.0);
    let analyzer = analyzer(&mut world, &[500, 500], "em");
    let rows = world.posteriors(&[2700, 300], &shares(&[1, 1]));
    let truth = labels(&[2700, 300]);
    let mut sums = [0.0; 4];
    for seed in 0..100 {
        let (report, expected) = picked(&analyzer, &rows, &truth, 100, seed);
        assert!(!has(&report, WarningKind::LabelsNotRandom));
        sums[0] += report.labels().unwrap().target_prior()[1];
        sums[1] += width(&report, 1);
        sums[2] += expected;
        sums[3] += width(&assisted(&analyzer, Target::new(&rows), &some(&truth, 100, seed)), 1);
    }
    let [mean, width, expected, at_random] = sums.map(|sum| sum / 100.0);
    assert!((mean - 0.1).abs() < 0.005, "{mean}");
    assert!(
        (width / expected - 1.0).abs() < 0.15 && width < 0.95 * at_random,
        "{width} {expected} {at_random}"
    );
    assert_close!(
        picked(&analyzer, &rows, &truth, 9999, 0).0.estimate().target_prior(),
        [0.9, 0.1],
        1e-12
    );
}

#[test]
fn the_labels_that_the_report_asks_for_halve_the_interval() {
    let mut world = World::new(6, 1.5);
    let analyzer = analyzer(&mut world, &[500, 500], "pacc");
    let rows = world.posteriors(&[6000, 4000], &Prior::binary(0.5).unwrap());
    let truth = labels(&[6000, 4000]);
    let ratio = |seed| {
        let first = assisted(&analyzer, Target::new(&rows), &some(&truth, 60, seed));
        let more = first.labels().unwrap().more_to_halve().unwrap();
        width(&assisted(&analyzer, Target::new(&rows), &some(&truth, 60 + more, seed)), 1)
            / width(&first, 1)
    };
    assert_close!([(0..30).map(ratio).sum::<f64>() / 30.0], [0.5], 0.05);
}

#[test]
fn what_cannot_use_labels_is_refused() {
    let mut world = World::new(7, 2.0);
    let analyzer = analyzer(&mut world, &[20, 20], "pacc");
    let rows = world.posteriors(&[1, 1], &shares(&[1, 1]));
    assert_error!(
        analyzer.point_only().analyze_with_labels(&Target::new(&rows)),
        Error::NeedsIntervals { .. }
    );
    assert_error!(Target::new(&rows).picked(&[None, Some(0.5)]), Error::PickWeight { row: 1, .. });
    let counted = Target::new(&rows).weights(RowWeights::counts(vec![1.0, 5.0]).unwrap()).unwrap();
    assert_error!(
        analyzer.analyze(&counted).unwrap().picker().unwrap().add(&counted),
        Error::CountedPick { row: 1, .. }
    );
}
