//! `labelshift regress`.

use serde_json::{Value, json};

use crate::support::{Folder, assert_near};

const POSTS: &str = "regress --target posts.csv --on month,likes --positive angry";

fn covers(report: &Value, term: usize, truth: f64) -> bool {
    report["lower"][term].as_f64().unwrap() < truth
        && truth < report["upper"][term].as_f64().unwrap()
}

fn with_months(folder: &Folder, month: impl Fn(&str) -> String) {
    let line = |line: &str| {
        line.strip_prefix("2025-").map_or(line.to_owned(), |rest| month(&rest[..2]) + &rest[2..])
            + "\n"
    };
    folder.write("other.csv", folder.read("posts.csv").lines().map(line).collect::<String>());
}

#[test]
fn the_coefficients_are_those_that_the_rows_were_drawn_with() {
    let folder = Folder::of_samples();
    let report = folder.json(&format!("{POSTS} --table model.csv"));
    assert_eq!(report["terms"], json!(["intercept", "month", "likes"]));
    assert!(
        covers(&report, 0, 0.1) && covers(&report, 1, 0.015) && covers(&report, 2, 0.001),
        "{report}"
    );
    assert_eq!(report["times"], json!([{ "term": "month", "unit": "month", "start": "2025-01" }]));
    assert!(folder.read("model.csv").contains(&format!("\nmonth,{},", report["coefficients"][1])));
}

#[test]
fn months_mean_the_same_however_they_are_written() {
    let folder = Folder::of_samples();
    let expected = folder.json(POSTS)["coefficients"].clone();
    let expected =
        Vec::from_iter(expected.as_array().unwrap().iter().map(|value| value.as_f64().unwrap()));
    let other = POSTS.replace("posts.csv", "other.csv");
    // From July, so that they pass a new year.
    let later = |month: &str| {
        month.parse::<u32>().map(|month| (2025 + (month + 5) / 12, 1 + (month + 5) % 12)).unwrap()
    };
    with_months(&folder, |month| format!("{}{:02}", later(month).0, later(month).1));
    assert_near(&folder.json(&other)["coefficients"], &expected, 1e-9);
    with_months(&folder, |month| format!("{}.{:02}", later(month).0, later(month).1));
    assert_near(
        &folder.json(&format!("{other} --time-format %Y.%m"))["coefficients"],
        &expected,
        1e-9,
    );
    folder.refuses(&other, 1, &["--time-format %Y.%m"]);
    assert_eq!(folder.json(&format!("{POSTS} --categorical month"))["terms"][11], "month=2025-12");
}

#[test]
fn categories_agree_with_the_groups_own_shares() {
    let folder = Folder::of_samples();
    let report = folder.json("regress --target answers.csv --on system --reference tuned");
    assert_eq!(report["terms"], json!(["intercept", "system=baseline", "system=large"]));
    assert_eq!(report["clusters"], json!({ "column": "question", "count": 500 }));
    let groups = folder.run("estimate --target answers.csv --use-labels --by system --json");
    let share = |line: &str| {
        serde_json::from_str::<Value>(line).unwrap()["target_prior"][1].as_f64().unwrap()
    };
    let [baseline, tuned, large] = Vec::from_iter(groups.lines().map(share))[..] else { panic!() };
    assert_near(&report["coefficients"], &[tuned, baseline - tuned, large - tuned], 0.01);
    assert_eq!(
        folder.json("regress --target runs.csv --picked labelled.csv --on system")["labelled_rows"],
        200
    );
}

#[test]
fn a_row_that_lacks_a_covariate_is_left_out_with_a_warning() {
    let folder = Folder::of_samples();
    with_months(
        &folder,
        |month| if month == "03" { "NA".to_owned() } else { format!("2025-{month}") },
    );
    let report = folder.json(&POSTS.replace("posts.csv", "other.csv"));
    assert!(report["rows"] == 5500 && report["warnings"][0]["kind"] == "missing_values");
}

#[test]
fn with_no_labels_the_advice_is_to_pick() {
    let folder = Folder::of_samples();
    folder.write(
        "blank.csv",
        folder.read("posts.csv").replace(",angry\n", ",\n").replace(",calm\n", ",\n"),
    );
    folder.refuses("regress --target blank.csv --on month", 1, &["no row has a label", "pick"]);
    folder.refuses("regress --target production.csv --on day", 1, &["pick"]);
    folder.refuses(
        "regress --holdout validation.csv --target production.csv --on day",
        2,
        &["pick"],
    );
    folder.refuses("regress --target posts.csv --on month", 2, &["angry, calm", "--positive"]);
    folder.refuses(&POSTS.replace("likes", "shares"), 1, &["'shares' for --on"]);
    folder.refuses(&format!("{POSTS} --reference nowhere"), 1, &["'nowhere'"]);
}

#[test]
fn a_class_that_no_row_has_depends_on_nothing() {
    let folder = Folder::new();
    let rows = String::from_iter((0..50).map(|x| format!("0.8,0.2,{x},cat\n")));
    folder.write("cats.csv", "cat,dog,x,label\n".to_owned() + &rows);
    folder.refuses(
        "regress --target cats.csv --on x --positive dog --classes cat,dog",
        1,
        &["all or none"],
    );
}

#[test]
fn numbers_that_could_be_months_can_be_stated_to_be_numbers() {
    let folder = Folder::new();
    let rows =
        (0..60).map(|row| format!("0.5,0.5,2021.{},{}\n", 1 + row % 2, ["cat", "dog"][row % 2]));
    folder.write("rows.csv", "cat,dog,x,label\n".to_owned() + &String::from_iter(rows));
    let fit = folder.json("regress --target rows.csv --on x --positive dog --time-format number");
    assert!((fit["coefficients"][1].as_f64().unwrap() - 10.0).abs() < 1e-6);
}
