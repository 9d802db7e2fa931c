//! Costs, thresholds and goals.

use ls_analyze::decide::{Batch, Error as Refusal, OperatingPoint};
use ls_analyze::{Analyzer, Costs, Error, Goal, Holdout, Plan, Target, Workflow};
use ls_core::{Classes, Posteriors, Prior};
use ls_quantify::WarningKind;
use ls_tests::{World, labels, shares};
use proptest::prelude::*;

use ls_tests::{assert_close, assert_error, seeded};

fn classes() -> Classes<&'static str> {
    Classes::new(["0", "1"]).unwrap()
}

fn planned(world: &mut World, counts: &[usize], method: &str, plan: Plan) -> Analyzer {
    Workflow::new()
        .method(method)
        .unwrap()
        .fit(&world.holdout(counts))
        .unwrap()
        .with_plan(plan)
        .unwrap()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_thresholds_on_the_original_score_give_the_cheapest_decisions(
        table in prop::collection::vec(prop::collection::vec(0.0..50.0f64, 3), 2),
        method in prop::sample::select(vec!["auto", "auto", "em-bcts", "em-vs", "pacc"]),
        positives in 10..400usize,
    ) {
        let rows = [("0", table[0].clone()), ("1", table[1].clone())];
        let costs = Costs::table(&classes(), &["a", "b", "c"], &rows).unwrap();
        let mut world = World::new(positives as u64, 1.0);
        let analyzer = planned(&mut world, &[80, 40], method, Plan::new().with_costs(costs.clone()));
        let scores = world.posteriors(&[200, positives], &shares(&[2, 1]));
        let analysis = analyzer.analyze(&Target::new(&scores)).unwrap();
        let corrected = analysis.corrections().correct(&Target::new(&scores)).unwrap();
        let report = analysis.reports().remove(0);
        let (class, thresholds) = report.decisions().unwrap().thresholds().unwrap();
        prop_assert!(class == 1 && thresholds.len() <= 2);

        for ((score, row), decision) in scores.rows().zip(corrected.rows()).zip(corrected.decisions()) {
            let action = costs.actions().iter().position(|action| Some(action.as_str()) == decision).unwrap();
            let expected = |action: usize| row.unwrap()[0] * table[0][action] + row.unwrap()[1] * table[1][action];
            prop_assert!((0..3).all(|other| expected(action) <= expected(other)));
            let passed = thresholds.iter().rfind(|threshold| score[1] >= threshold.score());
            let by_score = passed.map(|found| found.above()).or(thresholds.first().map(|found| found.below()));
            prop_assert!(by_score.is_none_or(|found| found == action));
        }
    }

    #[test]
    fn auto_keeps_the_ranking_of_two_classes(seed in 0..1000u64, rows in 5..100usize) {
        let mut world = World::new(seed, 0.8);
        let analyzer = planned(&mut world, &[rows + 40, 40], "auto", Plan::new());
        let scores: Vec<f64> = (1..500).map(|step| f64::from(step) / 500.0).collect();
        let calibrated = analyzer.quantifier().source_posteriors(&Posteriors::binary(&scores).unwrap()).unwrap();
        prop_assert!(calibrated.rows().map(|row| row[1] / row[0]).is_sorted_by(|a, b| a < b));
    }
}

#[test]
fn a_narrow_band_for_review_is_found() {
    // Allowing costs 100 p, blocking 100 (1 − p), and a review 49.9.
    let rows = [("0", vec![0.0, 49.9, 100.0]), ("1", vec![100.0, 49.9, 0.0])];
    let costs = Costs::table(&classes(), &["allow", "review", "block"], &rows).unwrap();
    let shifted = |rows: &Posteriors| rows.reweight(&ls_core::Weights::new([1.0, 1.1]).unwrap());
    let found = costs.thresholds(1, shifted).unwrap();
    let expected = [0.499, 0.501].map(|p| p / (p + 1.1 * (1.0 - p)));
    assert_close!(
        found.iter().map(|threshold| threshold.score()).collect::<Vec<_>>(),
        expected,
        1e-12
    );
}

#[test]
fn a_goal_is_met_on_new_rows_under_the_new_mix() {
    for goal in [Goal::Precision(0.8), Goal::Recall(0.9)] {
        let mut rate = 0.0;
        for seed in 0..30 {
            let mut world = World::new(seed, 2.0);
            let analyzer =
                planned(&mut world, &[1000, 1000], "em-bcts", Plan::new().with_goal(goal));
            let scores = world.posteriors(&[3800, 200], &shares(&[1, 1]));
            let analysis = analyzer.analyze(&Target::new(&scores)).unwrap();
            let threshold =
                analysis.reports()[0].decisions().unwrap().goal().unwrap().score().unwrap();
            let corrected = analysis.corrections().correct(&Target::new(&scores)).unwrap();
            let flags: Vec<bool> =
                corrected.decisions().iter().map(|&action| action == Some("1")).collect();
            assert!(scores.rows().zip(&flags).all(|(row, &flag)| flag == (row[1] >= threshold)));
            let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count() as f64;
            rate += count(&flags[3800..])
                / if goal.name() == "recall" { 200.0 } else { count(&flags) }
                / 30.0;
        }
        assert!((-0.01..0.03).contains(&(rate - goal.rate())), "{goal:?}: {rate}");
    }
}

#[test]
fn a_precision_that_the_holdout_cannot_support_flags_nothing() {
    // With no false alarm in 99, there may be one in 100: at a share of 1%, that is a precision of a half.
    let scores = Posteriors::binary(&[[0.25; 99], [0.75; 99]].concat()).unwrap();
    let truth = labels(&[99, 99]);
    let batch = Batch::new(&Prior::binary(0.01).unwrap(), 1e4, 0.95).unwrap();
    let find =
        |wanted| OperatingPoint::find(&scores, &truth, 1, &batch, Goal::Precision(wanted)).unwrap();
    assert_eq!([find(0.4).score(), find(0.6).score()], [Some(0.5), None]);
    assert_close!([find(0.6).precision().value()], [0.5], 1e-12);

    let analyzer = Workflow::new()
        .method("pacc")
        .unwrap()
        .fit(&Holdout::new(scores, &truth).unwrap())
        .unwrap();
    let rows = Posteriors::binary(&[vec![0.25; 198], vec![0.5, 1.0]].concat()).unwrap();
    let analysis = analyzer
        .with_plan(Plan::new().with_goal(Goal::Precision(0.6)))
        .unwrap()
        .analyze(&Target::new(&rows))
        .unwrap();
    assert!(
        analysis.reports()[0]
            .warnings()
            .iter()
            .any(|warning| warning.kind() == WarningKind::GoalNotReached)
    );
    assert_eq!(
        analysis.corrections().correct(&Target::new(&rows)).unwrap().decisions(),
        [Some("0"); 200]
    );
}

#[test]
fn a_plan_and_its_decisions_are_saved() {
    let mut world = World::new(0, 1.0);
    let plan = Plan::new()
        .with_costs(Costs::of_misses(&classes(), &[("1.0", 20.0)]).unwrap())
        .with_sets(0.9, false);
    let analyzer = planned(&mut world, &[100, 100], "auto", plan.clone());
    let scores = world.posteriors(&[150, 50], &shares(&[1, 1]));
    let target =
        Target::new(&scores).groups((0..200).map(|row| if row < 120 { "a" } else { "b" })).unwrap();
    let corrections = analyzer.analyze(&target).unwrap().corrections().clone();
    let opened =
        Analyzer::from_bytes(&analyzer.with_corrections(corrections.clone()).to_bytes().unwrap())
            .unwrap();
    assert_eq!(opened.plan(), &plan);
    assert_ne!(corrections.deciders()[0], corrections.deciders()[1]);
    assert_eq!(opened.corrections().unwrap().deciders(), corrections.deciders());
    let opened = Analyzer::from_bytes(&analyzer.to_bytes().unwrap()).unwrap();
    assert_eq!(opened.analyze(&target).unwrap().corrections().deciders(), corrections.deciders());
}

#[test]
fn costs_and_goals_that_make_no_sense_are_refused() {
    for cost in [-1.0, f64::NAN, f64::INFINITY] {
        assert_error!(Costs::of_misses(&classes(), &[("1", cost)]), Refusal::Cost { .. });
    }
    assert_error!(Costs::of_misses(&classes(), &[("2", 1.0)]), Refusal::UnknownClass { .. });
    assert_error!(
        Costs::of_misses(&classes(), &[("1", 1.0), ("1.0", 2.0)]),
        Refusal::Repeated { .. }
    );
    assert_error!(
        Costs::table(&classes(), &["a", "b"], &[("1", vec![0.0, 1.0])]),
        Refusal::MissingCosts { .. }
    );
    assert_error!(Costs::table(&classes(), &["a"], &[("1", vec![0.0])]), Refusal::Actions);

    let mut world = World::new(0, 1.0);
    let recall = Plan::new().with_goal(Goal::Recall(0.95));
    let three = planned(&mut world, &[20; 3], "pacc", Plan::new());
    assert_error!(three.with_plan(recall.clone()), Error::Decide(Refusal::NotBinary { .. }));
    let small = planned(&mut world, &[50, 18], "pacc", Plan::new());
    assert_error!(
        small.with_plan(recall),
        Error::Decide(Refusal::TooFewRows { needed: 19, found: 18, .. })
    );
}
