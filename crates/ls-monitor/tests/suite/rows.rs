//! A monitor counts every row once, or refuses.

use std::collections::BTreeMap;

use ls_analyze::{Analyzer, Holdout, Target, Workflow};
use ls_core::Posteriors;
use ls_monitor::{Error, Monitor, Overlap, Period, Rows, Settings, Update};
use ls_tests::{World, labels, shares};
use proptest::prelude::*;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use ls_tests::{assert_close, assert_error, seeded};

#[derive(Clone, Debug)]
struct Row {
    id: usize,
    day: usize,
    score: f64,
    label: Option<usize>,
}

fn verdict(score: f64) -> f64 {
    score.round()
}

fn rounded(decimals: i32) -> impl Fn(f64) -> f64 + Copy {
    move |score| (score * 10f64.powi(decimals)).round() / 10f64.powi(decimals)
}

fn analyzer(form: impl Fn(f64) -> f64) -> Analyzer {
    let scores = World::new(0, 1.5).posteriors(&[600, 400], &shares(&[3, 2]));
    let scores =
        Posteriors::binary(&Vec::from_iter(scores.rows().map(|row| form(row[1])))).unwrap();
    Workflow::new().fit(&Holdout::new(scores, &labels(&[600, 400])).unwrap()).unwrap()
}

/// So many rows a day, in random order. The second class grows on the last three of the days.
fn log(seed: u64, days: usize, rows: usize, form: impl Fn(f64) -> f64) -> Vec<Row> {
    let (mut world, mut rng) = (World::new(seed + 1, 1.5), ChaCha8Rng::seed_from_u64(seed));
    let mut log = Vec::new();
    for day in 0..days {
        let counts = world.counts(&shares(if day + 3 < days { &[4, 1] } else { &[1, 2] }), rows);
        let scores = world.posteriors(&counts, &shares(&[3, 2]));
        let mut drawn = Vec::from_iter(scores.rows().zip(labels(&counts)));
        drawn.shuffle(&mut rng);
        for (scores, label) in drawn {
            log.push(Row { id: log.len(), day, score: form(scores[1]), label: Some(label) });
        }
    }
    log
}

/// With a name, the rows have their ids in that column.
fn send(monitor: &mut Monitor, rows: &[Row], column: Option<&str>) -> Result<Update, Error> {
    let scores = Posteriors::binary(&Vec::from_iter(rows.iter().map(|row| row.score)))?;
    let labels = Vec::from_iter(rows.iter().map(|row| row.label));
    let target = Target::new(&scores).labels(&labels)?;
    let days = Vec::from_iter(rows.iter().map(|row| row.day.to_string()));
    let days = Vec::from_iter(days.iter().map(String::as_str));
    let mut block = Rows::new(&target, &days)?;
    if let Some(name) = column {
        block = block.with_column(name, |row| rows[row].id.to_string().into());
    }
    monitor.update_in_passes(|visit| visit(&block))
}

fn monitor(form: impl Fn(f64) -> f64) -> Monitor {
    Monitor::new(&analyzer(form), Settings::new()).unwrap()
}

fn last_rows(update: Result<Update, Error>) -> usize {
    update.unwrap().periods().last().unwrap().report().rows()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_deliveries_give_the_result_of_one_run(seed in 0..1000u64, kind in 0..3usize, use_labels: bool, parts in 2..7usize) {
        let (form, id): (fn(f64) -> f64, _) = [(verdict as fn(f64) -> f64, Some("id")), (|score| score, Some("id")), (|score| score, None)][kind];
        let mut settings = Settings::new();
        (settings.use_labels, settings.min_accuracy) = (use_labels, Some(0.85));
        let fresh = Monitor::new(&analyzer(form), settings).unwrap();
        let log = log(seed, 14, 40, form);
        let expected = send(&mut fresh.clone(), &log, id).unwrap();

        // Most rows come on time. Some are late, some come twice, and some come first with no label.
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut deliveries = vec![Vec::new(); parts];
        for row in &log {
            let due = row.id * parts / log.len();
            let part = if rng.random_bool(0.2) { rng.random_range(due..parts) } else { due };
            deliveries[part].push(row.clone());
            let other = rng.random_range(0..parts);
            if rng.random_bool(0.3) && (other != part || id.is_some()) {
                deliveries[other].push(Row { label: row.label.filter(|_| rng.random_bool(0.5)), ..row.clone() });
            }
        }
        let mut saved = fresh.to_bytes();
        let mut found: BTreeMap<String, Period> = BTreeMap::new();
        for mut rows in deliveries {
            rows.shuffle(&mut rng);
            let mut monitor = fresh.clone().resume(&saved).unwrap();
            let update = send(&mut monitor, &rows, id).unwrap();
            found.extend(update.periods().iter().map(|period| (period.name().to_owned(), period.clone())));
            saved = monitor.to_bytes();
        }
        for period in expected.periods() {
            let found = &found[period.name()];
            prop_assert_eq!(found.report().rows(), 40);
            assert_close!(found.report().estimate().target_prior(), period.report().estimate().target_prior(), 1e-6);
            let messages = |period: &Period| Vec::from_iter(period.alarms().iter().map(ToString::to_string));
            prop_assert_eq!(messages(found), messages(period));
        }
    }
}

#[test]
fn late_rows_are_counted_and_their_alarm_is_raised_once() {
    let log = log(0, 8, 500, |score| score);
    let mut monitor = monitor(|score| score);
    let (late, early): (Vec<Row>, Vec<Row>) =
        log.iter().cloned().partition(|row| row.day == 2 && row.id % 2 == 0);
    assert_eq!(send(&mut monitor, &early, None).unwrap().new_alarms(), 1);
    let update = send(&mut monitor, &late, None).unwrap();
    assert_eq!((update.late_rows(), update.new_alarms(), update.periods().len()), (250, 0, 6));
    assert_eq!(update.periods()[0].report().rows(), 500);
}

#[test]
fn hourly_files_are_new_where_chance_explains_their_equal_rows() {
    for decimals in [5, 6, 15] {
        let mut monitor = monitor(rounded(decimals));
        let log = log(1, 1, 4800, rounded(decimals));
        let counted = log.chunks(200).map(|rows| last_rows(send(&mut monitor, rows, None)));
        assert!(counted.eq((1..=24).map(|hours| 200 * hours)), "{decimals}");
        assert_eq!(send(&mut monitor, &log[1000..1200], None).unwrap().repeated_rows(), 200);
    }
}

#[test]
fn verdicts_with_no_id_are_known_by_their_order_or_refused() {
    let log = log(2, 2, 300, verdict);
    let mut monitor = monitor(verdict);
    send(&mut monitor, &log[..100], None).unwrap();
    let state = monitor.to_bytes();
    assert_error!(
        send(&mut monitor, &log[100..200], None),
        Error::Overlap { cause: Overlap::Coarse, .. }
    );
    assert_eq!(monitor.to_bytes(), state);
    assert_eq!(last_rows(send(&mut monitor, &log[..200], None)), 200);
    assert_eq!(last_rows(send(&mut monitor, &log[100..400], None)), 100);
    let backwards = Vec::from_iter(log.iter().rev().cloned());
    assert_eq!(last_rows(send(&mut monitor, &backwards, None)), 300);
}

#[test]
fn a_rounded_repeat_counts_once_by_its_ids_and_is_refused_without() {
    let [log, again] = [15, 3].map(|decimals| log(3, 1, 300, rounded(decimals)));
    let mut with_ids = monitor(|score| score);
    let mut without = with_ids.clone();
    send(&mut with_ids, &log, Some("request_id")).unwrap();
    assert_eq!(send(&mut with_ids, &again[1..], Some("request_id")).unwrap().repeated_rows(), 299);
    send(&mut without, &log, None).unwrap();
    assert_error!(
        send(&mut without, &again[1..], None),
        Error::Overlap { cause: Overlap::Rounded, .. }
    );
}

#[test]
fn a_column_that_does_not_tell_rows_apart_is_found_out() {
    let [log, other] = [4, 5].map(|seed| log(seed, 1, 100, |score| score));
    let renumbered = Vec::from_iter(log.iter().map(|row| Row { id: 1000, ..row.clone() }));
    for (column, rows, expected) in
        [("id", &other, Overlap::ReusedIds), ("exported", &renumbered, Overlap::OtherColumns)]
    {
        let mut monitor = monitor(|score| score);
        send(&mut monitor, &log, Some(column)).unwrap();
        assert_error!(send(&mut monitor, rows, Some(column)), Error::Overlap { cause, .. } if cause == expected);
        // Ignoring it, as the message advises, settles the matter.
        let repeats = send(&mut monitor, rows, None).unwrap().repeated_rows();
        assert_eq!(repeats, if column == "id" { 0 } else { 100 });
    }
    assert_eq!(last_rows(send(&mut monitor(|score| score), &renumbered, Some("id"))), 100);
    let mut settings = Settings::new();
    settings.id = Some("id".to_owned());
    let mut stated = Monitor::new(&analyzer(|score| score), settings).unwrap();
    assert_error!(
        send(&mut stated, &renumbered, Some("id")),
        Error::Overlap { cause: Overlap::SharedIds, .. }
    );
}

#[test]
fn a_repeat_at_another_precision_is_refused() {
    let log = log(6, 1, 500, |score| score);
    let mut monitor = monitor(|score| score);
    send(&mut monitor, &log, None).unwrap();
    let forms: [fn(f64) -> f64; 2] = [|score| f64::from(score as f32), |score| rounded(8)(score)];
    for form in forms {
        let again =
            Vec::from_iter(log.iter().map(|row| Row { score: form(row.score), ..row.clone() }));
        assert_error!(
            send(&mut monitor, &again, None),
            Error::Overlap { cause: Overlap::Rounded, .. }
        );
    }
    let scores = Posteriors::binary(&Vec::from_iter(log.iter().map(|row| row.score))).unwrap();
    let mut monitor = Monitor::new(&analyzer(|score| score), Settings::new()).unwrap();
    monitor.update(&Target::new(&scores), &["2026-03-01 09:30:01.25"; 500]).unwrap();
    assert_error!(
        monitor.update(&Target::new(&scores), &["2026-03-01"; 500]),
        Error::Overlap { cause: Overlap::Rounded, .. }
    );
}

#[test]
fn blank_ids_leave_the_others_in_use() {
    let scores = Posteriors::binary(&[0.123_456_789, 0.234_567_891, 0.3, 0.3]).unwrap();
    let (target, ids) = (Target::new(&scores), ["", "", "7", "7"]);
    let rows = Rows::new(&target, &["1"; 4]).unwrap().with_column("id", |row| ids[row].into());
    let mut monitor = monitor(|score| score);
    assert_eq!(last_rows(monitor.update_in_passes(|visit| visit(&rows))), 3);
    assert_eq!(monitor.update_in_passes(|visit| visit(&rows)).unwrap().repeated_rows(), 4);
}
