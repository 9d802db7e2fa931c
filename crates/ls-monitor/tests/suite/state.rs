//! A monitor's times, and its state from run to run.

use std::collections::BTreeMap;

use ls_analyze::{Target, Workflow};
use ls_monitor::{Error, Monitor, Period, Settings, StateFile, Update};
use ls_tests::World;
use proptest::prelude::*;

use crate::tracking::{Stream, analyzer};
use ls_tests::{assert_error, seeded};

pub fn deliver(monitor: &mut Monitor, stream: &Stream, rows: &[usize], labelled: usize) -> Update {
    let scores = stream.scores.select(rows).unwrap();
    let labels: Vec<_> =
        rows.iter().map(|&row| stream.labels[row].filter(|_| row < labelled)).collect();
    let times: Vec<&String> = rows.iter().map(|&row| &stream.times[row]).collect();
    monitor.update(&Target::new(&scores).labels(&labels).unwrap(), &times).unwrap()
}

/// Keeps the last line of each period.
fn print(lines: &mut BTreeMap<String, String>, update: &Update) {
    lines
        .extend(update.periods().iter().map(|period| (period.name().to_owned(), period.to_json())));
}

fn stream() -> Stream {
    Stream::new(0, 12, 50, |t| (if t < 8 { 0.1 } else { 0.8 }, 1.434))
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn several_runs_print_what_one_would(
        cuts in prop::collection::btree_set(1..600usize, 1..5),
        is_growing: bool,
        every in prop::option::of(40..90u64),
    ) {
        let mut settings = Settings::new();
        settings.every = every.map(|rows| rows.to_string().parse().unwrap());
        let fresh = Monitor::new(&analyzer(0), settings).unwrap();
        let stream = stream();
        let mut whole = fresh.clone();
        let mut expected = BTreeMap::new();
        print(&mut expected, &deliver(&mut whole, &stream, &Vec::from_iter(0..600), 0));

        let mut saved = fresh.to_bytes();
        let mut lines = BTreeMap::new();
        let mut start = 0;
        for end in cuts.into_iter().chain([600]) {
            let rows = Vec::from_iter(if is_growing { 0..end } else { start..end });
            let mut monitor = fresh.clone().resume(&saved).unwrap();
            let update = deliver(&mut monitor, &stream, &rows, 0);
            prop_assert_eq!(update.late_rows(), 0);
            print(&mut lines, &update);
            // The same delivery again changes nothing.
            saved = monitor.to_bytes();
            prop_assert!(deliver(&mut monitor, &stream, &rows, 0).periods().is_empty() && monitor.to_bytes() == saved);
            start = end;
        }
        prop_assert_eq!(lines, expected);
        prop_assert_eq!(fresh.resume(&saved).unwrap().report(), whole.report());
    }
}

#[test]
fn labels_may_come_a_period_late() {
    let mut settings = Settings::new();
    settings.use_labels = true;
    let fresh = Monitor::new(&analyzer(0), settings).unwrap();
    let stream = stream();
    let mut expected = BTreeMap::new();
    print(&mut expected, &deliver(&mut fresh.clone(), &stream, &Vec::from_iter(0..600), 600));
    let mut monitor = fresh;
    let mut lines = BTreeMap::new();
    for period in 0..12usize {
        let rows = Vec::from_iter(50 * period.saturating_sub(1)..50 * (period + 1));
        print(&mut lines, &deliver(&mut monitor, &stream, &rows, 50 * period));
    }
    assert_eq!(lines, expected);
}

#[test]
fn the_state_is_small_whole_and_for_one_run_and_fit() {
    let fresh = Monitor::new(&analyzer(0), Settings::new()).unwrap();
    let [small, large] = [20, 5000].map(|rows| {
        let mut monitor = fresh.clone();
        deliver(
            &mut monitor,
            &Stream::new(0, 5, rows, |_| (0.5, 1.434)),
            &Vec::from_iter(0..5 * rows),
            0,
        );
        monitor.to_bytes()
    });
    assert!(large.len() < small.len() + 33 * 25_000, "{} {}", small.len(), large.len());
    assert_error!(fresh.clone().resume(&small[..small.len() - 1]), Error::Stored(_));
    assert_error!(Monitor::new(&analyzer(1), Settings::new()).unwrap().resume(&small), Error::OtherSettings { what, .. } if what == "holdout");
    assert_error!(
        Monitor::new(&analyzer(0).at_level(0.9), Settings::new()).unwrap().resume(&small),
        Error::OtherSettings { .. }
    );

    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("{}.state", std::process::id()));
    let file = StateFile::lock(&path).unwrap();
    assert_error!(StateFile::lock(&path), Error::Locked);
    file.save(&fresh.clone().resume(&small).unwrap()).unwrap();
    assert_eq!(StateFile::lock(&path).unwrap().resume(fresh).unwrap().to_bytes(), small);
}

/// The periods of rows with these times.
fn periods(times: &[&str], change: impl Fn(&mut Settings)) -> Result<Vec<String>, Error> {
    let mut world = World::new(0, 2.0);
    let analyzer = Workflow::new().method("pacc")?.fit(&world.holdout(&[20, 20]))?;
    let mut settings = Settings::new();
    change(&mut settings);
    let scores = world.posteriors(&[times.len(), 0], &ls_tests::shares(&[1, 1]));
    let update = Monitor::new(&analyzer, settings)?.update(&Target::new(&scores), times)?;
    Ok(update.periods().iter().map(Period::name).map(str::to_owned).collect())
}

#[test]
fn times_as_people_have_them() {
    for time in [
        "2026-03-14",
        "2026-3-14",
        "20260314",
        "20260314093000",
        "202603140930",
        "2026/03/14 09:30",
        "2026-03-14T09:30:00Z",
        "2026-03-14 09:30:00.123456789",
        "2026-03-14T23:30:00-05:00",
        "2026-03-14 00:00:00+01:00",
        "2026031409",
        "2026-03-14 09:30:00 +00:00",
        "2026-03-14 09:30:00+01",
        "2026-03-14 09:30:00 UTC",
        "1773480600",
        "1773480600.25",
        "1773480600000",
        "1773480600000000000",
        "14.03.2026",
        "14/03/2026",
        "14.03.26",
        "3/14/26",
        "3/14/2026 9:30:00 AM",
        "14 Mar 2026",
        "March 14, 2026",
    ] {
        assert_eq!(
            periods(&[time], |_| ()).unwrap_or_else(|error| panic!("{error}")),
            ["2026-03-14"],
            "{time}"
        );
    }
    assert_eq!(periods(&["10", "9", "9.0", "-1.5"], |_| ()).unwrap(), ["-1.5", "9", "10"]);
    assert_eq!(periods(&["2026-10", "2026-02"], |_| ()).unwrap(), ["2026-02", "2026-10"]);
    let times = ["2027-01-03T23:59:00Z", "2026-12-28T00:00:00Z", "2027-01-04T00:00:00Z"];
    for (every, expected) in [
        ("hour", &["2026-12-28T00:00", "2027-01-03T23:00", "2027-01-04T00:00"][..]),
        ("week", &["2026-W53", "2027-W01"]),
        ("month", &["2026-12", "2027-01"]),
        ("quarter", &["2026-Q4", "2027-Q1"]),
        ("year", &["2026", "2027"]),
        ("2", &["rows 1-2", "rows 3-4"]),
    ] {
        assert_eq!(
            periods(&times, |settings| settings.every = every.parse().ok()).unwrap(),
            expected
        );
    }
    assert_eq!(
        periods(&times, |settings| settings.time_zone = Some("Asia/Tokyo".to_owned())).unwrap(),
        ["2026-12-28", "2027-01-04"]
    );
}

#[test]
fn a_week_or_a_quarter_is_a_period_and_a_format_reads_any_other() {
    assert_eq!(periods(&["2026Q1", "2025Q4"], |_| ()).unwrap(), ["2025-Q4", "2026-Q1"]);
    assert_eq!(periods(&["2026W10", "2026W09"], |_| ()).unwrap(), ["2026-W09", "2026-W10"]);
    let by_format = |settings: &mut Settings| settings.time_format = Some("%G.%V".to_owned());
    assert_eq!(periods(&["2021.10", "2021.1"], by_format).unwrap(), ["2021-W01", "2021-W10"]);
}

#[test]
fn the_hour_that_comes_twice_is_two_periods() {
    let times = ["2026-10-25T00:30Z", "2026-10-25T01:30Z", "2026-10-25T02:30Z"];
    let in_paris = |settings: &mut Settings| {
        settings.every = "hour".parse().ok();
        settings.time_zone = Some("Europe/Paris".to_owned());
    };
    assert_eq!(
        periods(&times, in_paris).unwrap(),
        ["2026-10-25T02:00", "2026-10-25T02:00+01", "2026-10-25T03:00"]
    );
}

#[test]
fn times_that_are_in_doubt_are_refused() {
    assert_error!(
        periods(&["03/04/2026"], |_| ()),
        Error::UnreadTime { cause: ls_time::Error::DateOrder { .. }, .. }
    );
    assert_eq!(
        periods(&["03/04/2026"], |settings| settings.date_order = "mdy".parse().ok()).unwrap(),
        ["2026-03-04"]
    );
    assert_eq!(
        periods(&["03/04/2026", "13/04/2026"], |_| ()).unwrap(),
        ["2026-04-03", "2026-04-13"]
    );
    for times in [
        ["13/04/2026", "04/13/2026"],
        ["2026-03-04", "7"],
        ["1", ""],
        ["1", "monday"],
        ["1", "nan"],
        ["2026-02-28", "2026-02-30"],
    ] {
        assert_error!(
            periods(&times, |_| ()),
            Error::Time { row: 1, .. } | Error::UnreadTime { row: 1, .. }
        );
    }
    assert_error!(
        periods(&["7"], |settings| settings.every = "week".parse().ok()),
        Error::Time { .. }
    );
}
