//! Counts and sampling weights, of a target and of a holdout.

use serde_json::Value;

use crate::support::{ADAPT, ESTIMATE, Folder, assert_near, each_line, features, timid_scores};

/// The table with a column `n` of counts, and with each row repeated that often.
fn counted_and_repeated(table: &str) -> [String; 2] {
    let counted = each_line(table, |row, line| {
        if row == 0 { format!("n,{line}") } else { format!("{},{line}", row % 4) }
    });
    let repeated = table
        .lines()
        .enumerate()
        .map(|(row, line)| format!("{line}\n").repeat(if row == 0 { 1 } else { row % 4 }));
    [counted, repeated.collect()]
}

fn assert_same(found: &Value, expected: &Value) {
    for key in ["/target_prior", "/interval/lower", "/interval/upper", "/scores/true_prior"] {
        let expected: Vec<f64> =
            serde_json::from_value(expected.pointer(key).unwrap().clone()).unwrap();
        assert_near(found.pointer(key).unwrap(), &expected, 1e-6);
    }
    for key in
        ["/rows", "/scores/rows", "/scores/accuracy_before", "/scores/accuracy_after", "/warnings"]
    {
        assert_eq!(found.pointer(key), expected.pointer(key), "{key}");
    }
}

#[test]
fn a_count_equals_repeated_rows() {
    let folder = Folder::new();
    folder.write("holdout.csv", timid_scores(100, 100));
    for (line, file, table) in [
        ("estimate --holdout holdout.csv --target target.csv", "target.csv", timid_scores(20, 80)),
        (ADAPT, "batch.csv", features(20, 80)),
    ] {
        let [counted, repeated] = counted_and_repeated(&table);
        folder.write(file, repeated);
        let expected = folder.json(line);
        folder.write(file, counted);
        assert_same(&folder.json(&format!("{line} --count n")), &expected);
        folder.refuses(line, 1, &["column 'n'", "`--count n`", "`--ignore n`"]);
        assert!(folder.advised(line).iter().all(|output| output.status.success()));
    }
}

#[test]
fn weights_set_the_mean_and_the_effective_size() {
    // The weighted mean score is (0.25 + 3 × 0.75) / 4, and the effective size is 4² / (1 + 9).
    let folder = Folder::new();
    for (target, flags) in [
        ("w,cat,dog\n0.1,0.75,0.25\n0.3,0.25,0.75\n", "--weight w"),
        ("score;W\n0,25;0,1\n0,75;0,3\n", "--weight w --positive dog"),
        ("0.75,0.25,10\n0.25,0.75,30\n", "--weight 3 --no-header"),
    ] {
        folder.write("target.csv", target);
        folder.write(
            "holdout.csv",
            if flags.contains("no-header") {
                crate::support::HOLDOUT.split_once('\n').unwrap().1
            } else {
                crate::support::HOLDOUT
            },
        );
        let report = folder.json(&format!("{ESTIMATE} {flags}"));
        assert_near(&report["target_prior"], &[0.25, 0.75], 1e-12);
        assert_near(
            &serde_json::json!([report["rows"], report["effective_rows"]]),
            &[2.0, 1.6],
            1e-12,
        );
    }
}

#[test]
fn bad_weights_name_their_line() {
    let folder = Folder::new();
    for (cells, flag, parts) in [
        (["1", "-2"], "--weight", ["line 3", "the weight is -2"]),
        (["1", ""], "--weight", ["line 3, column 'w'", "missing"]),
        (["1", "inf"], "--weight", ["line 3", "the weight is inf"]),
        (["1", "2.5"], "--count", ["line 3", "--weight"]),
        (["0", "0"], "--count", ["line 2", "weight of 0"]),
        (["1", "0"], "--by day --weight", ["line 3", "group 'tue'"]),
    ] {
        folder.write(
            "target.csv",
            format!("day,w,cat,dog\nmon,{},0.5,0.5\ntue,{},0.25,0.75\n", cells[0], cells[1]),
        );
        folder.refuses(&format!("{ESTIMATE} {flag} w"), 1, &parts);
    }
    folder.refuses(&format!("{ESTIMATE} --weight x"), 1, &["no column 'x' for --weight"]);
}

#[test]
fn a_holdout_s_count_equals_repeated_rows() {
    let folder = Folder::new();
    let [counted, repeated] = counted_and_repeated(&timid_scores(40, 40));
    folder.write("counted.csv", &counted);
    folder.write("holdout.csv", repeated);
    folder.write("target.csv", timid_scores(20, 80));
    for method in ["pacc", "acc", "em-bcts", "kdey"] {
        let line = format!("estimate --holdout holdout.csv --target target.csv --method {method}");
        let counted = folder
            .json(&format!("{} --holdout-count n", line.replace("holdout.csv", "counted.csv")));
        let expected: Vec<f64> =
            serde_json::from_value(folder.json(&line)["target_prior"].clone()).unwrap();
        assert_near(&counted["target_prior"], &expected, 1e-6);
    }
}

#[test]
fn a_table_of_sensitivity_and_specificity_is_a_holdout() {
    // Rogan and Gladen: (0.098 − 0.02) / (0.8 − 0.02).
    let folder = Folder::of_samples();
    let line = "estimate --holdout study.csv --target screened.csv --method acc";
    let report = folder.json(&format!("{line} --holdout-count n"));
    assert_eq!(report["classes"][1], "positive");
    assert_near(&report["target_prior"], &[0.9, 0.1], 1e-9);
    // By the delta method, the variance is (p (1 − p) / 5000 + 0.1² × 0.16 / 100 + 0.9² × 0.0196 / 500) / 0.78².
    let reach = 1.96 * (0.098 * 0.902 / 5000.0 + 1.6e-5 + 0.81 * 0.0196 / 500.0_f64).sqrt() / 0.78;
    assert_near(&report["interval"]["lower"], &[0.9 - reach, 0.1 - reach], 0.004);
    folder.refuses(line, 1, &["study.csv, column 'n'", "`--holdout-count n`"]);

    let default =
        folder.json("estimate --holdout study.csv --target screened.csv --holdout-count n");
    assert_near(&default["target_prior"], &[0.9, 0.1], 0.005);

    folder.write("study.csv", folder.read("study.csv").replacen("positive,", "Positive.,", 1));
    assert_eq!(folder.json(&format!("{line} --holdout-count n")), report);

    folder.write("screened.csv", "verdict,n\npositive,490\nnegative,4510\n");
    assert_eq!(folder.json(&format!("{line} --count n")), report);
    folder.refuses(
        &format!("{line} --holdout-count n"),
        1,
        &["screened.csv, column 'n'", "`--count n`"],
    );
}

#[test]
fn a_holdout_that_oversamples_flagged_rows_is_weighted() {
    // Of 5,005 people, 500 are cases. All who were flagged were verified, and a tenth of the rest.
    let folder = Folder::new();
    let cells = [("pos,pos,1", 400), ("pos,neg,1", 225), ("neg,pos,10", 10), ("neg,neg,10", 428)];
    let rows = String::from_iter(cells.map(|(row, count)| format!("{row}\n").repeat(count)));
    folder.write("holdout.csv", format!("verdict,label,weight\n{rows}"));
    folder.write("target.csv", format!("verdict\n{}{}", "pos\n".repeat(625), "neg\n".repeat(4380)));
    let line = "estimate --holdout holdout.csv --target target.csv";
    folder.refuses(line, 1, &["column 'weight'", "`--holdout-weight weight`"]);
    for method in ["auto", "acc"] {
        let report = folder.json(&format!("{line} --holdout-weight weight --method {method}"));
        assert_near(&report["target_prior"], &[4505.0 / 5005.0, 500.0 / 5005.0], 0.002);
    }
    folder.run("estimate --holdout holdout.csv --holdout-weight weight --save fit");
    assert_eq!(
        folder.json("estimate --quantifier fit --target target.csv"),
        folder.json(&format!("{line} --holdout-weight weight"))
    );
}

#[test]
fn only_a_column_that_would_change_the_estimate_is_refused() {
    let folder = Folder::new();
    let write = |name: &str, last: &str| {
        let rows = "1,0.75,0.25\n".repeat(3000);
        folder.write("target.csv", format!("{name},cat,dog\n{rows}{last},0.25,0.75\n"));
    };
    for name in ["sample_weight", "n_rows", "Freq", "pweight"] {
        write(name, "1");
        folder.run(ESTIMATE);
        write(name, "7");
        folder.refuses(ESTIMATE, 1, &[name]);
        folder.run("correct --probs target.csv --train-prior 0.5,0.5 --target-prior 0.2,0.8");
    }
    for (name, is_named) in [("like_count", true), ("body_weight", false), ("height", false)] {
        write(name, "7");
        assert_eq!(folder.json(ESTIMATE)["warnings"].to_string().contains(name), is_named);
    }
}

#[test]
fn training_rows_take_no_weights() {
    let folder = Folder::new();
    for file in ["train.csv", "batch.csv"] {
        folder.write(file, &counted_and_repeated(&features(40, 40))[0]);
    }
    folder.refuses(&format!("{ADAPT} --count n"), 1, &["train.csv, column 'n'", "`--ignore n`"]);
    assert_eq!(folder.json(&format!("{ADAPT} --count n --ignore n"))["rows"], 120);
}

#[test]
fn unused_counts_are_refused_in_any_format() {
    let folder = Folder::new();
    folder.write(
        "target.jsonl",
        r#"{"cat": 0.75, "dog": 0.25, "count": 1}
{"cat": 0.25, "dog": 0.75, "count": 3}"#,
    );
    for line in ["estimate --holdout holdout.csv", "pick --budget 1 --out picks.csv"] {
        let advised = folder.advised(&format!("{line} --target target.jsonl"));
        assert!(advised.iter().all(|output| output.status.success()), "{line}");
    }
}
