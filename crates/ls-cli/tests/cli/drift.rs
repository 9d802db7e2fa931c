//! `--holdout-by`, and what the report says in words.

use serde_json::json;

use crate::support::{ADAPT, Folder, assert_near, each_line, features, timid_scores};

/// In month `m` the scores for dog run from `0.05 + 0.1 m` to 0.4 above that, and are calibrated.
/// The first month is the longest, since classes of equal size would seem to have been drawn by class.
fn months() -> String {
    let mut text = "month,cat,dog,label\n".to_owned();
    for month in 0..6 {
        let mut dogs = 0.5;
        for row in (0..200).cycle().take(if month == 0 { 400 } else { 200 }) {
            let dog =
                0.05 + 0.1 * f64::from(month) + 0.002 * f64::from(row) + 1e-4 * f64::from(month);
            let label = if (dogs + dog) as u32 > dogs as u32 { "dog" } else { "cat" };
            dogs += dog;
            text += &format!("{month},{:.4},{dog:.4},{label}\n", 1.0 - dog);
        }
    }
    text
}

fn words(folder: &Folder, line: &str) -> String {
    folder.run(line).replace('\n', " ")
}

#[test]
fn estimate_learns_from_the_holdout_s_months() {
    let folder = Folder::new();
    folder.write("log.csv", months());
    let line = "estimate --holdout log.csv --holdout-by month --target log.csv --by month";
    let output = folder.run(&format!("{line} --json"));
    let last: serde_json::Value = serde_json::from_str(output.lines().last().unwrap()).unwrap();
    assert_near(&last["target_prior"], &[0.25, 0.75], 0.02);
    assert_near(&last["if_inputs_shifted"]["target_prior"], &[0.25, 0.75], 0.02);
    assert_eq!(
        [&last["history"]["periods"], &last["history"]["inputs_drifted"]],
        [&json!(6), &json!(true)]
    );
    assert!(
        words(&folder, line)
            .contains("In the holdout's 6 periods or groups the change was mostly in the inputs")
    );

    let implied = "estimate --holdout log.csv --target log.csv --by month --json";
    assert_eq!(folder.run(implied), output);

    folder.run("estimate --holdout log.csv --holdout-by month --save fit");
    assert_eq!(folder.run("estimate --quantifier fit --target log.csv --by month --json"), output);

    let columns = |keep: [usize; 2]| {
        each_line(&months(), |_, line| keep.map(|i| line.split(',').nth(i).unwrap()).join(","))
    };
    folder.write("scores.csv", columns([1, 2]));
    folder.write("labels.csv", columns([0, 3]));
    let apart = "estimate --holdout scores.csv --holdout-labels labels.csv --holdout-by month --target log.csv --by month --json";
    assert_eq!(folder.run(apart), output);

    folder.refuses(
        "estimate --holdout log.csv --holdout-by week --target log.csv",
        1,
        &["'week'", "--holdout-by"],
    );
    folder.refuses(
        "estimate --quantifier fit --holdout-by month --target log.csv",
        2,
        &["--holdout-by"],
    );
}

#[test]
fn adapt_and_eval_take_the_column_as_no_feature() {
    let folder = Folder::new();
    folder.write("log.csv", months());
    folder
        .write("new.csv", "cat,dog\n".to_owned() + &"0.35,0.65\n0.25,0.75\n0.15,0.85\n".repeat(10));
    let report = folder.json("adapt --train log.csv --holdout-by month --target new.csv");
    assert_near(&report["target_prior"], &[0.25, 0.75], 0.03);
    assert_near(&report["weights"], &[1.0, 1.0], 0.1);

    let error = |flags: &str, out: &str| {
        folder.run(&format!("eval --scores log.csv --by month --protocol periods:source=0.7 --methods auto --splits 1 --out {out} {flags}"));
        let results = folder.read(&format!("{out}/results.csv"));
        let column =
            results.lines().next().unwrap().split(',').position(|name| name == "ae").unwrap();
        results.lines().nth(1).unwrap().split(',').nth(column).unwrap().parse::<f64>().unwrap()
    };
    assert!(error("--holdout-by month", "learnt") < 0.5 * error("", "plain"));
}

#[test]
fn adapt_names_the_feature_that_moved() {
    let folder = Folder::new();
    folder.write("train.csv", features(200, 200));
    folder.write("batch.csv", features(100, 300).replace("west", "east"));
    let report = folder.json(ADAPT);
    assert_eq!(
        [&report["verdict"], &report["assumption_test"]["feature"]],
        ["assumption_rejected", "port"]
    );
    assert_eq!(folder.json(&format!("{ADAPT} --point-only"))["weights"], report["weights"]);
    assert!(words(&folder, ADAPT).contains("most of all in column 'port'"));
}

#[test]
fn the_report_leads_with_the_change_and_ends_with_a_step() {
    let folder = Folder::new();
    let line = "estimate --holdout holdout.csv --target target.csv";
    folder.write("holdout.csv", timid_scores(499, 499));
    folder.write("target.csv", timid_scores(797, 199));
    let text = words(&folder, line);
    assert!(
        text.starts_with("The share of 'dog' is about")
            && text.contains("has changed: in the holdout that share is 50.0%"),
        "{text}"
    );
    for part in ["Most of their width", "The probability of drift", "What to do:"] {
        assert!(text.contains(part), "{text}");
    }
    let line_of_pacc = format!("{line} --method pacc");
    assert!(words(&folder, &line_of_pacc).contains("If the inputs have drifted instead"));
    assert_eq!(folder.json(&line_of_pacc)["if_inputs_shifted"]["readings_differ"], true);

    let unlabel = |index: usize, line: &str| {
        if !index.is_multiple_of(70) {
            line.replace(",cat", ",").replace(",dog", ",")
        } else {
            line.to_owned()
        }
    };
    folder.write("target.csv", each_line(&timid_scores(499, 1), unlabel));
    let text = words(&folder, line);
    assert!(
        text.starts_with("The share of 'dog' is about") && text.contains("between 0% and"),
        "{text}"
    );
    assert!(
        text.contains("cannot be told from 0") && text.contains("in 7 labelled rows"),
        "{text}"
    );
}

#[test]
fn a_holdout_row_with_a_blank_period_is_in_none() {
    let folder = Folder::new();
    folder.write("log.csv", months());
    let blank = |index: usize, line: &str| line[usize::from(index % 10 == 1)..].to_owned();
    folder.write("holdout.csv", each_line(&months(), blank));
    let output = folder.run("estimate --holdout holdout.csv --target log.csv --by month --json");
    let last: serde_json::Value = serde_json::from_str(output.lines().last().unwrap()).unwrap();
    assert_eq!(last["history"]["periods"], 6);
}
