//! What an alarm is for, and what it says.

use ls_analyze::{Target, Workflow};
use ls_core::Posteriors;
use ls_monitor::{AlarmKind, Monitor, Period, Settings};
use ls_tests::{World, shares};

/// Two classes, of which the second has the share that `course` gives for each period.
fn run(
    seed: u64,
    periods: usize,
    rows: usize,
    settings: Settings,
    course: impl Fn(usize) -> f64,
) -> Vec<Period> {
    let mut world = World::new(seed, 2.0);
    let holdout = world.holdout(&[2400, 600]);
    let (mut scores, mut times) = (Vec::new(), Vec::new());
    for period in 0..periods {
        let mix = ls_core::Prior::new([1.0 - course(period), course(period)]).unwrap();
        let counts = world.counts(&mix, rows);
        scores.extend(world.posteriors(&counts, &shares(&[4, 1])).rows().map(|row| row[1]));
        times.extend(vec![period.to_string(); rows]);
    }
    let mut monitor =
        Monitor::new(&Workflow::new().fit(&holdout).unwrap(), settings).unwrap().for_one_update();
    monitor
        .update(&Target::new(&Posteriors::binary(&scores).unwrap()), &times)
        .unwrap()
        .periods()
        .to_vec()
}

fn alarmed(periods: &[Period]) -> Vec<usize> {
    (0..periods.len()).filter(|&index| !periods[index].alarms().is_empty()).collect()
}

#[test]
fn a_cycle_is_learnt_and_a_change_on_top_of_it_is_caught() {
    let weekly: fn(usize) -> f64 = |day| if day % 7 < 5 { 0.2 } else { 0.3 };
    let daily: fn(usize) -> f64 =
        |hour| 0.25 + 0.1 * (hour as f64 * std::f64::consts::TAU / 24.0).sin();
    for (seed, cycle, learnt, start) in
        [(0, weekly, 21, 80), (1, weekly, 21, 82), (2, weekly, 21, 84), (3, daily, 72, 130)]
    {
        let course = |period: usize| cycle(period) + if period >= start { 0.1 } else { 0.0 };
        let found = alarmed(&run(seed, start + 30, 1000, Settings::new(), course));
        let (caught, others): (Vec<usize>, Vec<usize>) = found
            .iter()
            .filter(|&&period| period >= learnt)
            .partition(|period| (start..start + 2).contains(period));
        assert!(caught.len() == 1 && others.len() <= 1, "{seed}: {found:?}");
    }
}

#[test]
fn an_alarm_quotes_the_printed_estimates_and_is_for_a_change_that_matters() {
    let periods = run(4, 12, 40_000, Settings::new(), |period| [0.4, 0.415, 0.5][period / 4]);
    assert_eq!(alarmed(&periods), [8]);
    let [before, after] =
        [7, 8].map(|period| periods[period].report().estimate().target_prior()[1]);
    let alarm = &periods[8].alarms()[0];
    assert_eq!(alarm.size(), after - before);
    assert!(
        alarm.to_string().contains(&format!(
            "from {:.1}% in 7 to {:.1}%",
            100.0 * before,
            100.0 * after
        )),
        "{alarm}"
    );
}

/// The scores are for a prior of 0.2, so a row is taken for the second class from `ln 4 / √8` above the midpoint of
/// two unit normals that are `√8` apart. The recalls are then 0.9716 and 0.8223.
#[test]
fn the_accuracy_is_the_deployed_model_s_and_its_fall_is_raised_once() {
    let mut settings = Settings::new();
    settings.min_accuracy = Some(0.9);
    let share = |period: usize| if period < 4 { 0.2 } else { 0.8 };
    let periods = run(5, 8, 2000, settings, share);
    for (index, period) in periods.iter().enumerate() {
        let accuracy = period.report().performance().unwrap().before().accuracy();
        let expected = 0.9716 * (1.0 - share(index)) + 0.8223 * share(index);
        assert!(
            accuracy.lower() < expected
                && expected < accuracy.upper()
                && (accuracy.value() - expected).abs() < 0.03
        );
        assert_eq!(
            period.alarms().iter().any(|alarm| alarm.kind() == AlarmKind::AccuracyFell),
            index == 4
        );
    }
}

/// Deciding from a score of 0.05 is from `(ln 4 − ln 19) / √8` above that midpoint, for recalls of 0.8060 and 0.9753.
#[test]
fn the_accuracy_is_that_of_the_model_s_own_decisions() {
    let mut world = World::new(6, 2.0);
    let analyzer = Workflow::new().fit(&world.holdout(&[8000, 2000])).unwrap();
    let scores = world.posteriors(&[4000, 1000], &shares(&[4, 1]));
    let decisions = Vec::from_iter(scores.rows().map(|row| Some(usize::from(row[1] > 0.05))));
    let target = Target::new(&scores).decisions(&decisions).unwrap();
    let update =
        Monitor::new(&analyzer, Settings::new()).unwrap().update(&target, &["1"; 5000]).unwrap();
    for report in [&analyzer.analyze(&target).unwrap().reports()[0], update.periods()[0].report()] {
        let before = report.performance().unwrap().before();
        assert!((before.accuracy().value() - (0.8 * 0.8060 + 0.2 * 0.9753)).abs() < 0.015);
        assert!((before.recall()[1].value() - 0.9753).abs() < 0.015);
    }
}

#[test]
fn one_spike_is_not_learnt_as_a_cycle() {
    for seed in 0..5 {
        let course = |day: usize| if (10..12).contains(&day) { 0.4 } else { 0.1 };
        assert_eq!(alarmed(&run(seed, 24, 800, Settings::new(), course)), [10, 12], "seed {seed}");
    }
}

#[test]
fn the_interval_of_a_jump_s_own_period_mostly_holds_the_new_share() {
    // The jump is about three standard errors of one period, so its rows reject the old share in most runs.
    let holds = |&seed: &u64| {
        let periods = run(seed, 31, 200, Settings::new(), |day| if day < 30 { 0.1 } else { 0.2 });
        periods[30].report().interval().unwrap().contains(1, 0.2)
    };
    let held = (0..40).filter(holds).count();
    assert!(held >= 30, "{held} of 40");
}
