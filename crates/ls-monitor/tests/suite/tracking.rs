//! Tracking, late labels and alarms.

use ls_analyze::{Analyzer, Target, Workflow};
use ls_core::{Posteriors, Prior};
use ls_monitor::{Alarm, AlarmKind, Monitor, Period, Settings};
use ls_tests::{World, labels, shares};

/// A classifier of three classes that is 75% accurate.
const SEPARATION: f64 = 1.434;

pub fn analyzer(seed: u64) -> Analyzer {
    Workflow::new()
        .method("em-bcts")
        .unwrap()
        .fit(&World::new(seed, SEPARATION).holdout(&[1000; 3]))
        .unwrap()
}

fn mix(share: f64) -> Prior {
    Prior::new([(1.0 - share) / 2.0, (1.0 - share) / 2.0, share]).unwrap()
}

/// Rows with their periods and labels.
pub struct Stream {
    pub scores: Posteriors,
    pub times: Vec<String>,
    pub labels: Vec<Option<usize>>,
}

impl Stream {
    /// `course` gives a period's share of the last class, and its separation.
    pub fn new(
        seed: u64,
        periods: usize,
        rows: usize,
        course: impl Fn(usize) -> (f64, f64),
    ) -> Self {
        let mut scores = Vec::new();
        let mut times = Vec::new();
        let mut known = Vec::new();
        for period in 0..periods {
            let (share, separation) = course(period);
            let mut world = World::new(1_000_000 + 1000 * seed + period as u64, separation);
            let counts = world.counts(&mix(share), rows);
            scores.extend(world.posteriors(&counts, &shares(&[1; 3])).rows().map(<[f64]>::to_vec));
            times.extend(vec![period.to_string(); rows]);
            known.extend(labels(&counts).into_iter().map(Some));
        }
        Self { scores: Posteriors::from_rows(&scores).unwrap(), times, labels: known }
    }

    fn run(&self, analyzer: &Analyzer, settings: Settings) -> Vec<Period> {
        let target = Target::new(&self.scores).labels(&self.labels).unwrap();
        Monitor::new(analyzer, settings)
            .unwrap()
            .update(&target, &self.times)
            .unwrap()
            .periods()
            .to_vec()
    }
}

fn share(period: &Period) -> f64 {
    period.report().estimate().target_prior()[2]
}

fn alarms(periods: &[Period]) -> Vec<(usize, &Alarm)> {
    periods
        .iter()
        .enumerate()
        .flat_map(|(index, period)| period.alarms().iter().map(move |alarm| (index, alarm)))
        .collect()
}

#[test]
fn small_periods_are_pooled_and_large_ones_lose_nothing() {
    let courses: [fn(usize) -> f64; 3] =
        [|_| 0.6, |t| 0.2 + t as f64 / 200.0, |t| if t < 50 { 0.2 } else { 0.7 }];
    let wild: fn(usize) -> f64 = |t| 0.2 + 0.15 * (t * 7 % 5) as f64;
    for (courses, periods, rows, most) in
        [(&courses[..], 120, 30, 0.55), (&[wild; 3], 15, 3000, 1.15)]
    {
        let mut sums = [0.0; 3];
        for (seed, course) in courses.iter().enumerate() {
            let analyzer = analyzer(seed as u64);
            let stream = Stream::new(seed as u64, periods, rows, |t| (course(t), SEPARATION));
            let groups = Target::new(&stream.scores)
                .groups(stream.times.iter().map(String::as_str))
                .unwrap();
            let alone = analyzer.point_only().analyze(&groups).unwrap().reports();
            for (t, period) in stream.run(&analyzer, Settings::new()).iter().enumerate() {
                sums[0] += (share(period) - course(t)).abs();
                sums[1] += (alone[t].estimate().target_prior()[2] - course(t)).abs();
                sums[2] += f64::from(period.report().interval().unwrap().contains(2, course(t)));
            }
        }
        assert!(sums[0] < most * sums[1] && sums[2] >= 0.9 * (3 * periods) as f64, "{sums:?}");
    }
}

#[test]
fn a_quiet_stream_seldom_alarms_and_a_jump_does_once() {
    let mut noisy = 0;
    let mut caught = 0;
    for seed in 0..30 {
        let periods =
            Stream::new(seed, 100, 100, |t| (if t < 80 { 1.0 / 3.0 } else { 0.6 }, SEPARATION))
                .run(&analyzer(seed), Settings::new());
        let raised = alarms(&periods);
        noisy += usize::from(raised.len() != 1 || raised[0].0 < 80);
        let &(period, alarm) = raised.iter().find(|(period, _)| *period >= 80).unwrap();
        let is_described = alarm.class() == Some("2")
            && (alarm.size() - 0.27).abs() < 0.2
            && alarm.kind() == AlarmKind::MixMoved;
        caught += usize::from(
            period <= 82
                && is_described
                && alarm.start().parse::<usize>().unwrap().abs_diff(80) <= 1,
        );
    }
    assert!(noisy <= 3 && caught >= 26, "{noisy} {caught}");
}

#[test]
fn ordinary_wobble_and_a_long_ramp_are_not_an_alarm_a_day() {
    let wobble = |t: usize| 0.3 + 0.012 * (t * 7 % 5) as f64 + if t >= 40 { 0.3 } else { 0.0 };
    let periods =
        Stream::new(0, 50, 10_000, |t| (wobble(t), SEPARATION)).run(&analyzer(0), Settings::new());
    let late: Vec<usize> =
        alarms(&periods).iter().map(|(period, _)| *period).filter(|&period| period > 10).collect();
    assert_eq!(late, [40]);
    let periods =
        Stream::new(0, 40, 3000, |t| (0.2 + 0.05 * t.clamp(20, 30) as f64 - 1.0, SEPARATION))
            .run(&analyzer(0), Settings::new());
    assert_eq!(alarms(&periods).len(), 1);
}

#[test]
fn a_failed_assumption_and_a_crossed_level_are_each_raised_once() {
    let periods = Stream::new(0, 30, 500, |t| (1.0 / 3.0, if t < 20 { SEPARATION } else { 0.8 }))
        .run(&analyzer(0), Settings::new());
    let raised: Vec<_> = alarms(&periods)
        .iter()
        .map(|(period, alarm)| (*period, alarm.kind(), alarm.start()))
        .collect();
    assert_eq!(raised, [(20, AlarmKind::AssumptionFailed, "20")]);

    let mut settings = Settings::new();
    settings.above = vec![("2".to_owned(), 0.5)];
    settings.below = vec![("2".to_owned(), 0.1)];
    let periods = Stream::new(0, 60, 300, |t| (0.35 + 0.005 * t as f64, SEPARATION))
        .run(&analyzer(0), settings);
    let crossings: Vec<_> = alarms(&periods)
        .into_iter()
        .filter(|(_, alarm)| alarm.kind() == AlarmKind::LevelCrossed)
        .collect();
    assert!(matches!(crossings[..], [(25..=40, alarm)] if alarm.size() > 0.0), "{crossings:?}");
}

#[test]
fn labels_anchor_later_periods_and_never_their_own() {
    // The classifier has become timid, so label shift reads the mix wrongly in every period.
    let mut stream = Stream::new(0, 12, 2000, |t| (0.8 + 0.005 * t as f64, 0.8));
    let mut settings = Settings::new();
    settings.use_labels = true;
    let anchored = stream.run(&analyzer(0), settings.clone());
    let plain = stream.run(&analyzer(0), Settings::new());
    let error = |periods: &[Period]| {
        (6..12).map(|t| (share(&periods[t]) - 0.8 - 0.005 * t as f64).abs()).sum::<f64>()
    };
    assert!(error(&anchored) < 0.5 * error(&plain), "{} {}", error(&anchored), error(&plain));
    assert_eq!(share(&anchored[0]), share(&plain[0]));
    stream.labels[11 * 2000..].fill(None);
    assert_eq!(stream.run(&analyzer(0), settings)[11].to_json(), anchored[11].to_json());
}

#[test]
fn the_expected_accuracy_is_not_lowered_by_a_small_period_s_chance_mix() {
    for period in
        &Stream::new(0, 60, 5, |_| (1.0 / 3.0, SEPARATION)).run(&analyzer(0), Settings::new())[30..]
    {
        let accuracy = period.report().performance().unwrap().before().accuracy().value();
        assert!((accuracy - 0.75).abs() < 0.05, "{accuracy}");
    }
}

#[test]
fn the_allowance_for_drift_does_not_hide_a_jump_from_its_own_period_s_interval() {
    // The jump is nearly four standard errors of one period, so its rows reject the old share nine times in ten.
    let holds = |&seed: &u64| {
        let holdout = World::new(seed, SEPARATION).holdout(&[700; 3]);
        let analyzer = Workflow::new().fit(&holdout).unwrap();
        let course = |period: usize| (if period < 50 { 1.0 / 3.0 } else { 0.6 }, SEPARATION);
        let stream = Stream::new(100 + seed, 51, 100, course);
        let mut monitor = Monitor::new(&analyzer, Settings::new()).unwrap();
        let update = monitor.update(&Target::new(&stream.scores), &stream.times).unwrap();
        update.periods()[50].report().interval().unwrap().contains(2, 0.6)
    };
    let held = (0..40).filter(holds).count();
    assert!(held >= 32, "{held} of 40");
}
