//! Experiments on a data set's own periods.

use ls_core::{Classes, Posteriors};
use ls_eval::{Data, Error, Experiment, Protocol, Results};
use ls_quantify::{Bbse, Pacc};

use ls_tests::{assert_close, assert_error};

/// Class 0 scores 0.25 and class 1 scores 0.75. Each period has four rows, of which these are of class 1.
fn data(periods: [&str; 4]) -> Data {
    let ones = [2, 2, 3, 0];
    let labels: Vec<usize> = (0..16).map(|row| usize::from(row / 4 < ones[row % 4])).collect();
    let scores: Vec<f64> = labels.iter().map(|&label| [0.25, 0.75][label]).collect();
    let classes = Classes::new([0, 1]).unwrap();
    let data = Data::posteriors("log", Posteriors::binary(&scores).unwrap(), &classes, &labels);
    data.unwrap().periods(&periods.repeat(4)).unwrap()
}

fn experiment(data: Data) -> Experiment {
    Experiment::new(Protocol::periods(0.5, 100)).data(data).splits(1).method("pacc", Pacc::new())
}

fn column(results: &Results, name: &str) -> Vec<String> {
    let mut rows = results.table();
    let position = rows.next().unwrap().iter().position(|found| found == name).unwrap();
    rows.map(|row| row[position].clone()).collect()
}

#[test]
fn each_later_period_is_one_batch_beside_the_baselines() {
    let experiment = experiment(data(["9", "8", "10", "11"]));
    let split = experiment.each_split().next().unwrap().unwrap();
    assert_eq!(split.source_rows(), [0, 1, 4, 5, 8, 9, 12, 13]);
    assert_eq!(split.batch_rows().collect::<Vec<_>>(), [[2, 6, 10, 14], [3, 7, 11, 15]]);

    let results = experiment.run().unwrap();
    let numbers = |name| -> Vec<f64> {
        column(&results, name).iter().map(|text| text.parse().unwrap()).collect()
    };
    assert_eq!(column(&results, "period"), ["10", "11"]);
    // The shares are 0.75 and 0, and the mean scores 0.625 and 0.25.
    assert_close!(numbers("source_error"), [0.25, 0.5], 1e-12);
    assert_close!(numbers("pcc_error"), [0.125, 0.25], 1e-12);
    assert_close!(numbers("ae"), [0.0, 0.0], 1e-9);
    assert_close!(numbers("coverage"), [1.0, 1.0], 0.0);
    assert!(results.markdown().contains("| log | 0.1875 | 2.00 | 0.00 |"));
}

#[test]
fn dates_are_sorted_and_other_names_keep_their_order_with_a_warning() {
    for (periods, later, is_doubted) in [
        (["2026-04", "2026-03", "2025-12", "2026-01"], ["2026-03", "2026-04"], false),
        (["west", "east", "south", "north"], ["south", "north"], true),
    ] {
        let results = experiment(data(periods)).run().unwrap();
        assert_eq!(column(&results, "period"), later);
        assert_eq!(results.warnings().concat().contains("first appearance"), is_doubted);
    }
}

#[test]
fn the_source_is_cut_to_its_limit_and_settings_are_selected_on_it() {
    let experiment = Experiment::new(Protocol::periods(0.5, 6))
        .data(data(["1", "2", "3", "4"]))
        .method_setting("either", "pacc", Pacc::new())
        .method_setting("either", "bbse", Bbse::soft());
    for split in experiment.each_split() {
        let split = split.unwrap();
        assert_eq!(split.source_rows().len(), 6);
        assert!(split.source_rows().iter().all(|row| row % 4 < 2));
    }
    assert!(experiment.run().unwrap().cells().iter().all(|cell| cell.failure().is_none()));
}

#[test]
fn periods_are_needed() {
    assert_error!(experiment(data(["1", "1.0", "1", "1"])).run(), Error::OnePeriod);
    assert_error!(Protocol::periods(0.5, 100).draw(&[0, 1], 2), Error::NoPeriods);
}
