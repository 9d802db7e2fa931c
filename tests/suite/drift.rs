//! The default method where the inputs drift, with and without the holdout's periods.

use ls_adapt::{
    ClassifierQuantifier, Dataset, FeatureMethod, Features, KNearest, Logistic, Validation,
};
use ls_analyze::{Analyzer, Report, Shard, Target, Verdict, Workflow};
use ls_auto::{Auto, ModelAverage};
use ls_core::{Posteriors, Prior};
use ls_quantify::{Holdout, Limit, WarningKind};
use ls_tests::{World, labels, shares};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use rand_distr::StandardNormal;

use ls_tests::{assert_close, assert_error, mean_row};

/// Rows whose logit is normal about `centre`, and whose label follows its probability. So only the
/// inputs move, and the mean probability is the true share.
fn drifted(rng: &mut ChaCha8Rng, centre: f64, n_rows: usize) -> (Vec<f64>, Vec<usize>) {
    let logits: Vec<f64> =
        (0..n_rows).map(|_| centre + rng.sample::<f64, _>(StandardNormal)).collect();
    let scores: Vec<f64> = logits.iter().map(|logit| 1.0 / (1.0 + (-logit).exp())).collect();
    let labels = scores.iter().map(|&score| usize::from(rng.random_bool(score))).collect();
    (scores, labels)
}

/// Periods of 300 rows, whose centres go evenly from −1 to 1.
fn past(rng: &mut ChaCha8Rng, n_periods: usize) -> Holdout {
    let mut scores = Vec::new();
    let mut labels = Vec::new();
    for period in 0..n_periods {
        let (more, more_labels) =
            drifted(rng, 2.0 * period as f64 / (n_periods - 1) as f64 - 1.0, 300);
        scores.extend(more);
        labels.extend(more_labels);
    }
    let periods: Vec<usize> = (0..labels.len()).map(|row| row / 300).collect();
    Holdout::new(Posteriors::binary(&scores).unwrap(), &labels)
        .unwrap()
        .holdout_by(&periods)
        .unwrap()
}

fn without_periods(holdout: &Holdout) -> Holdout {
    Holdout::new(holdout.posteriors().clone(), holdout.labels()).unwrap()
}

fn fit(holdout: &Holdout) -> Analyzer {
    Workflow::new().fit(holdout).unwrap()
}

fn report(analyzer: &Analyzer, target: &Posteriors) -> Report {
    analyzer.analyze(&Target::new(target)).unwrap().reports().remove(0)
}

fn kinds(report: &Report) -> Vec<WarningKind> {
    report.warnings().iter().map(|warning| warning.kind()).collect()
}

#[test]
fn history_learns_that_only_the_inputs_move() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let holdout = past(&mut rng, 12);
    let learnt = fit(&holdout);
    let plain = fit(&without_periods(&holdout));
    for centre in [-0.8, 0.5] {
        let target = Posteriors::binary(&drifted(&mut rng, centre, 500).0).unwrap();
        let truth = mean_row(&target);
        let found = report(&learnt, &target);
        assert_close!(found.estimate().target_prior(), truth, 0.04);
        assert!(found.interval().unwrap().contains(1, truth[1]));
        assert_eq!(found.interval().unwrap().limited_by(), Some(Limit::Drift));
        assert_close!(found.weights(), [1.0, 1.0], 0.1);
        assert!(
            found
                .history()
                .unwrap()
                .to_string()
                .contains("12 periods or groups the change was mostly in the inputs")
        );

        let misled = report(&plain, &target);
        assert!((misled.estimate().target_prior()[1] - truth[1]).abs() > 0.1);
        assert_close!(misled.if_inputs_shifted().unwrap(), truth, 0.03);
    }
}

#[test]
fn history_costs_nothing_where_label_shift_holds() {
    let mut world = World::new(2, 1.5);
    let prior = Prior::uniform(2).unwrap();
    let mut rows = Vec::new();
    let mut all_labels = Vec::new();
    for ones in [20, 60, 100, 100, 140, 180] {
        rows.extend(world.posteriors(&[200 - ones, ones], &prior).rows().map(<[f64]>::to_vec));
        all_labels.extend(labels(&[200 - ones, ones]));
    }
    let holdout = Holdout::new(Posteriors::from_rows(&rows).unwrap(), &all_labels).unwrap();
    let periods: Vec<usize> = (0..1200).map(|row| row / 200).collect();
    let target = world.posteriors(&[100, 400], &prior);
    let plain = report(&fit(&holdout), &target);
    let learnt = report(&fit(&holdout.holdout_by(&periods).unwrap()), &target);
    assert!(!learnt.history().unwrap().inputs_drifted());
    assert_close!(learnt.estimate().target_prior(), plain.estimate().target_prior(), 1e-9);
    assert_close!(learnt.weights(), [0.4, 1.6], 0.05);
    assert!(learnt.probabilities().unwrap().drift < 0.5 * plain.probabilities().unwrap().drift);
    assert!(plain.readings_differ());
}

#[test]
fn periods_that_cannot_be_used_are_reported() {
    let mut rng = ChaCha8Rng::seed_from_u64(3);
    let holdout = past(&mut rng, 3);
    let target = Posteriors::binary(&drifted(&mut rng, 0.5, 500).0).unwrap();
    let one_each = holdout.clone().holdout_by(&Vec::from_iter(0..900)).unwrap();
    let found = report(&fit(&one_each), &target);
    assert!(kinds(&found).contains(&WarningKind::TooFewPeriods));
    assert_eq!(found.weights(), report(&fit(&without_periods(&holdout)), &target).weights());

    let pacc = report(&Workflow::new().method("pacc").unwrap().fit(&holdout).unwrap(), &target);
    assert!(kinds(&pacc).contains(&WarningKind::UnusedPeriods));
    assert_close!(pacc.if_inputs_shifted().unwrap(), mean_row(&target), 1e-12);
    assert_error!(holdout.holdout_by(&[1, 2]), ls_quantify::Error::RowCount { .. });
}

#[test]
fn history_survives_saving_and_sharding() {
    let mut rng = ChaCha8Rng::seed_from_u64(4);
    let analyzer = fit(&past(&mut rng, 6));
    let target = Posteriors::binary(&drifted(&mut rng, 2.0, 400).0).unwrap();
    let expected = report(&analyzer, &target);
    let loaded = Analyzer::from_bytes(&analyzer.to_bytes().unwrap()).unwrap();
    assert_eq!(report(&loaded, &target).to_json(), expected.to_json());

    let shards = [0..150, 150..400].map(|rows| {
        let part = target.select(&Vec::from_iter(rows)).unwrap();
        Shard::from_bytes(&analyzer.shard(&Target::new(&part)).unwrap().to_bytes()).unwrap()
    });
    let pass =
        |point: &[f64]| Ok(shards.iter().map(|shard| shard.reduce(point).unwrap()).collect());
    let found = analyzer.analyze_shards(pass).unwrap().reports().remove(0);
    assert_close!(found.estimate().target_prior(), expected.estimate().target_prior(), 1e-6);
    assert_close!(found.interval().unwrap().lower(), expected.interval().unwrap().lower(), 1e-6);
}

#[test]
fn a_rejected_assumption_widens_the_interval_and_holds_the_correction_back() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    let (scores, labels) = drifted(&mut rng, 0.0, 3000);
    let analyzer = fit(&Holdout::new(Posteriors::binary(&scores).unwrap(), &labels).unwrap());
    let target = Posteriors::binary(&drifted(&mut rng, 1.5, 3000).0).unwrap();
    let truth = mean_row(&target);
    let found = report(&analyzer, &target);
    assert_eq!(found.verdict(), Some(Verdict::AssumptionRejected));
    assert!(found.interval().unwrap().contains(1, truth[1]));
    assert_close!(found.estimate().target_prior(), truth, 0.03);
    assert_close!(found.weights(), [1.0, 1.0], 0.2);
    assert!(found.diagnosis().unwrap().misfit().unwrap().could_move() > 0.1);
    assert_eq!(report(&analyzer.point_only(), &target).weights(), found.weights());
}

#[test]
fn features_show_drift_that_the_scores_hide() {
    let mut world = World::new(6, 2.0);
    let data = world.dataset(&[500, 500]);
    let validated = Validation::default().with_tests(true).run(&Logistic::new(), &data).unwrap();
    let (x, _) = world.features(&[200, 600]);
    // The true posterior depends only on the difference of the two features.
    let moved = Features::from_array(&x.view() + 0.5).unwrap();
    let scores = validated.classifier().predict_proba(&moved).unwrap();
    assert_eq!(report(&fit(validated.holdout()), &scores).verdict(), Some(Verdict::Changed));
    let diagnosis = validated.tests().unwrap().test(&moved).unwrap();
    assert!(diagnosis.assumption_p_value().unwrap() < 1e-6);
    assert!(diagnosis.misfit().unwrap().feature().is_some());

    let reversed = moved.select(&Vec::from_iter((0..800).rev())).unwrap();
    assert_eq!(validated.tests().unwrap().test(&reversed).unwrap(), diagnosis);
}

#[test]
fn a_refitted_classifier_raises_no_false_alarm() {
    // With two folds, the refitted classifier has twice the neighbours, and is much surer.
    let alarms = (0..40).filter(|&seed| {
        let mut world = World::new(seed, 4.0);
        let data = world.dataset(&[20; 10]);
        let validated = Validation::folds(2).with_tests(true).run(&KNearest::new(), &data).unwrap();
        let diagnosis = validated.tests().unwrap().test(&world.features(&[50; 10]).0).unwrap();
        diagnosis.assumption_p_value().unwrap() < 0.05
    });
    // At a rate of 5%, over 5 of 40 have a chance of 1.4%.
    assert!(alarms.count() <= 5);
}

#[test]
fn a_data_set_s_periods_reach_the_method() {
    let mut world = World::new(7, 2.0);
    let (x, y) = world.features(&[200, 200]);
    let periods: Vec<usize> = (0..400).map(|row| row % 5).collect();
    let data = Dataset::new(x.clone(), &y).unwrap().holdout_by(&periods).unwrap();
    for validation in
        [Validation::default(), Validation::fraction(0.5), Validation::set(data.clone())]
    {
        let method = ClassifierQuantifier::new(Logistic::new(), Auto::new()).validation(validation);
        let estimate = FeatureMethod::fit(&method, &data).unwrap().estimate(&x).unwrap();
        assert_eq!(ModelAverage::of(&estimate).unwrap().model().history().unwrap().periods(), 5);
        assert_close!(estimate.target_prior(), shares(&[200, 200]), 0.05);
    }
}

#[test]
fn features_with_few_values_pass_the_tests_under_label_shift() {
    // Two answers, each right four times in five. The target is an exact mix of the two classes.
    let rows = |copies: [usize; 2]| {
        let answers = [[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
        let class = |counts: [usize; 4], copies: usize| {
            answers.into_iter().zip(counts).flat_map(move |(row, n)| vec![row; n * copies])
        };
        let rows = class([16, 4, 4, 1], copies[0]).chain(class([1, 4, 4, 16], copies[1]));
        Features::from_rows(&Vec::from_iter(rows)).unwrap()
    };
    let data = Dataset::new(rows([40, 40]), &ls_tests::labels(&[1000, 1000])).unwrap();
    for seed in 0..5 {
        let validation = Validation::default().seed(seed).with_tests(true);
        let validated = validation.run(&Logistic::new(), &data).unwrap();
        let found = validated.tests().unwrap().test(&rows([60, 20])).unwrap();
        assert!(
            found.shift_p_value() < 1e-6 && found.assumption_p_value().unwrap() > 0.05,
            "{seed}"
        );
    }
}

#[test]
fn a_refit_of_coarse_scores_is_not_taken_for_drift() {
    // Five folds each score four leaves a little differently, and so does the refit.
    let leaves = |offset: f64, counts: [usize; 4]| {
        let leaf = move |(score, n): (f64, usize)| vec![score + offset; n];
        Vec::from_iter([0.1, 0.4, 0.6, 0.9].into_iter().zip(counts).flat_map(leaf))
    };
    let class =
        |counts| [-0.02, -0.01, 0.0, 0.01, 0.02].map(|offset| leaves(offset, counts)).concat();
    let scores = [class([144, 24, 16, 16]), class([16, 16, 24, 144])].concat();
    let holdout =
        Holdout::new(Posteriors::binary(&scores).unwrap(), &labels(&[1000, 1000])).unwrap();
    let found =
        |counts| report(&fit(&holdout), &Posteriors::binary(&leaves(0.003, counts)).unwrap());

    let shifted = found([1120, 220, 180, 480]);
    assert_close!(shifted.estimate().target_prior(), &[0.75, 0.25], 0.01);
    assert_eq!(shifted.diagnosis().unwrap().assumption_p_value(), None);
    assert!(shifted.warnings().iter().any(|warning| warning.kind() == WarningKind::Rescored));
    assert_eq!(shifted.verdict(), Some(Verdict::Changed));
    assert_eq!(found([800, 200, 200, 800]).verdict(), Some(Verdict::NoEvidenceOfChange));

    // The holdout's own scores, in shares that no mix explains, are still rejected.
    let drifted = Posteriors::binary(&class([20, 180, 180, 20])).unwrap();
    assert_eq!(report(&fit(&holdout), &drifted).verdict(), Some(Verdict::AssumptionRejected));
}
