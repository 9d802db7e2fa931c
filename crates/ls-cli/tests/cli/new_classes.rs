//! Labels of a class that the holdout lacks, and labels or holdouts that cannot be used.

use serde_json::{Value, json};

use crate::support::{Folder, assert_near, each_line, timid_scores, warning_kinds};

const ESTIMATE: &str = "estimate --holdout holdout.csv --target target.csv";

/// 600 cats, 200 dogs, and 200 foxes that are scored as dogs are. `has_label` chooses by the row's number.
fn folder(has_label: impl Fn(usize) -> bool) -> Folder {
    let folder = Folder::new();
    folder.write("holdout.csv", timid_scores(500, 500));
    let target = each_line(&timid_scores(600, 400), |row, line| {
        let (scores, label) = line.rsplit_once(',').unwrap();
        let label = if row > 600 && row % 2 == 0 { "fox" } else { label };
        match row {
            0 => format!("day,{line}"),
            _ => format!("{},{scores},{}", row % 3, if has_label(row) { label } else { "" }),
        }
    });
    folder.write("target.csv", target);
    folder
}

#[test]
fn labels_of_a_new_class_measure_its_share() {
    let all = folder(|_| true);
    for line in [ESTIMATE, "estimate --target target.csv"] {
        let line = format!("{line} --use-labels");
        let report = all.json(&line);
        assert_near(&report["target_prior"], &[0.75, 0.25], 1e-9);
        // Wilson's interval for 200 of 1,000.
        let share = &report["unknown"];
        assert_near(
            &json!([share["value"], share["lower"], share["upper"]]),
            &[0.2, 0.1764, 0.2259],
            1e-4,
        );
        assert!(report["warnings"].to_string().contains("'fox'"));
        assert!(
            all.run(&line)
                .replace('\n', " ")
                .contains("About 20.0% of the rows (17.6% to 22.6%) are of no known class")
        );

        let few = folder(|row| row % 5 == 0).json(&line);
        assert_near(&few["target_prior"], &[0.75, 0.25], 0.02);
        assert_near(&json!([few["unknown"]["value"]]), &[0.2], 0.02);
    }
}

#[test]
fn they_count_as_errors() {
    // A third of each class is on the wrong side of a half.
    let folder = folder(|_| true);
    let report = folder.json(ESTIMATE);
    assert_near(
        &json!([report["scores"]["unknown"], report["scores"]["accuracy_before"]]),
        &[0.2, 0.8 * 2.0 / 3.0],
        0.005,
    );
    assert!(report["unknown"].is_null());
    let expected = &folder.json(&format!("{ESTIMATE} --use-labels"))["performance"]["accuracy_before"]
        ["value"];
    assert_near(&json!([expected]), &[0.8 * 2.0 / 3.0], 0.03);
}

#[test]
fn a_monitor_takes_them() {
    let folder = folder(|_| true);
    let output = folder.run("monitor --holdout holdout.csv --target target.csv --time day --use-labels --state state --json");
    for line in output.lines() {
        let period: Value = serde_json::from_str(line).unwrap();
        assert_near(&json!([period["unknown"]["value"]]), &[0.2], 0.005);
    }
    folder.run(
        "monitor --holdout holdout.csv --target target.csv --time day --use-labels --state state",
    );
}

#[test]
fn a_slip_or_a_note_is_no_new_class() {
    let folder = folder(|_| true);
    let target = folder.read("target.csv");
    for (word, advice) in [
        ("dgo", "'dog'"),
        ("do", "'dog'"),
        ("skip", "leave the cell empty"),
        ("cat|dog", "several"),
    ] {
        folder.write("target.csv", target.replacen("fox", word, 1));
        folder.refuses(&format!("{ESTIMATE} --use-labels"), 1, &["line 603", advice]);
    }
    folder.write("target.csv", target.replace(",cat\n", ",feline\n"));
    folder.refuses(&format!("{ESTIMATE} --use-labels"), 1, &["most labels"]);
}

#[test]
fn labels_of_flagged_rows_are_set_aside_everywhere() {
    let (flagged, unlabelled) = (folder(|row| row > 800 && row % 2 == 1), folder(|_| false));
    let monitor = "monitor --holdout holdout.csv --target target.csv --time day --use-labels";
    for line in [
        ESTIMATE,
        &format!("{ESTIMATE} --use-labels"),
        &format!("{ESTIMATE} --use-labels --by day"),
        monitor,
    ] {
        let [found, expected] = [&flagged, &unlabelled].map(|folder| {
            serde_json::from_str::<Value>(
                folder.run(&format!("{line} --json")).lines().last().unwrap(),
            )
            .unwrap()
        });
        assert_eq!(
            [&found["target_prior"], &found["interval"]],
            [&expected["target_prior"], &expected["interval"]],
            "{line}"
        );
        assert!(
            found.get("scores").is_none() && warning_kinds(&found).contains(&"labels_not_random"),
            "{line}"
        );
    }
    flagged.refuses("estimate --target target.csv --use-labels", 1, &["no random sample"]);
}

#[test]
fn a_holdout_of_training_rows_is_refused_unless_it_is_trusted() {
    let folder = folder(|_| false);
    folder.write(
        "holdout.csv",
        "cat,dog,label\n".to_owned() + &"1,0,cat\n0.2,0.8,cat\n0,1,dog\n0.8,0.2,dog\n".repeat(60),
    );
    for line in [ESTIMATE, "monitor --holdout holdout.csv --target target.csv --time day"] {
        folder.refuses(line, 1, &["trained on the holdout", "--trust-holdout"]);
        assert!(
            !folder.run(&format!("{line} --trust-holdout --json")).contains("trained_on_holdout")
        );
    }
}

#[test]
fn most_labels_may_be_of_a_new_class_if_most_rows_are_not() {
    let folder = Folder::new();
    // Thirty labelled foxes stand for 60 rows, and twenty others for 940.
    let rows = ["fox,2", "cat,47", "dog,47", ","].into_iter().zip([30, 10, 10, 950]);
    let rows =
        String::from_iter(rows.map(|(cells, times)| format!("0.5,0.5,{cells}\n").repeat(times)));
    folder.write("target.csv", "cat,dog,label,pick_weight\n".to_owned() + &rows);
    let report = folder.json(&format!("{ESTIMATE} --use-labels"));
    assert_near(&json!([report["unknown"]["value"]]), &[0.06], 1e-6);
}

#[test]
fn one_heavy_row_may_be_of_a_new_class() {
    let folder = Folder::new();
    let light = "0.5,0.5,cat,1,a\n0.5,0.5,dog,1,a\n0.5,0.5,,1,a\n0.5,0.5,fox,300,a\n";
    folder.write(
        "target.csv",
        "cat,dog,label,w,site\n".to_owned()
            + light
            + &"0.5,0.5,cat,9,b\n0.5,0.5,dog,9,b\n".repeat(50),
    );
    let output = folder.run(&format!("{ESTIMATE} --use-labels --weight w --by site --json"));
    let report: Value = serde_json::from_str(output.lines().next().unwrap()).unwrap();
    assert_near(&json!([report["unknown"]["value"]]), &[300.0 / 303.0], 0.005);
}

#[test]
fn one_group_of_chosen_labels_leaves_the_others_theirs() {
    let folder = folder(|_| false);
    let target = each_line(&timid_scores(1000, 1000), |row, line| {
        let (scores, label) = line.rsplit_once(',').unwrap();
        let has_label = if row % 2 == 0 { row % 10 == 0 } else { row > 1600 };
        match row {
            0 => format!("site,{line}"),
            _ => format!("{},{scores},{}", row % 2, if has_label { label } else { "" }),
        }
    });
    folder.write("target.csv", target);
    let output = folder.run(&format!("{ESTIMATE} --use-labels --by site --json"));
    let has_labels =
        |line: &str| serde_json::from_str::<Value>(line).unwrap()["labels"].is_object();
    assert_eq!(Vec::from_iter(output.lines().map(has_labels)), [true, false]);
}
