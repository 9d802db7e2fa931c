//! `--count` and `--weight`.

use serde_json::Value;

use crate::support::{
    ADAPT, ESTIMATE, Folder, assert_near, each_line, features, timid_scores, warning_kinds,
};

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
        assert!(warning_kinds(&folder.json(line)).contains(&"unused_weights"));
        assert!(
            !warning_kinds(&folder.json(&format!("{line} --ignore n"))).contains(&"unused_weights")
        );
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
fn the_holdout_s_own_weights_are_not_dropped_silently() {
    let folder = Folder::new();
    for file in ["holdout.csv", "target.csv"] {
        folder.write(file, &counted_and_repeated(&timid_scores(20, 20))[0]);
    }
    assert!(
        folder.json(&format!("{ESTIMATE} --count n"))["warnings"]
            .to_string()
            .contains("holdout.csv: column 'n' was left out")
    );
}
