//! What an error advises is run, and works.

use std::process::Output;

use serde_json::Value;

use crate::layouts::{Item, PACC, files};
use crate::support::{
    ADAPT, ESTIMATE, Folder, HOLDOUT, TARGET, assert_near, each_line, features, warning_kinds,
};

#[track_caller]
pub fn report(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The first advice gives this mix, and every other runs.
#[track_caller]
pub fn leads_to(folder: &Folder, line: &str, mix: &[f64]) -> Vec<Value> {
    let reports: Vec<Value> =
        folder.advised(&format!("{line} --json")).iter().map(report).collect();
    assert_near(&reports[0]["target_prior"], mix, 1e-9);
    reports
}

#[test]
fn columns_in_another_order_are_named() {
    let line = format!("{PACC} --holdout-labels y.txt");
    let turned = |item: &Item| format!("{},{},{}", item.scores[2], item.scores[0], item.scores[1]);
    for (names, header) in [
        (["0", "1", "2"], ""),
        (["0", "1", "2"], "0,1,2"),
        (["a", "b", "c"], "p_a,p_b,p_c"),
        (["10", "2", "1"], ""),
    ] {
        let folder = files(&[5, 3, 2], &names, header, turned);
        let reports = leads_to(&folder, &line, &[0.2, 0.5, 0.3]);
        assert_eq!(reports[0]["classes"], serde_json::json!([names[2], names[0], names[1]]));
        assert!(!warning_kinds(&reports[0]).contains(&"column_order"));
        assert!(warning_kinds(&reports[1]).contains(&"column_order"));
    }
    let folder = files(&[5, 3, 2], &["0", "1", "2"], "p", |item| format!("\"[{}]\"", turned(item)));
    leads_to(&folder, &line, &[0.2, 0.5, 0.3]);
}

#[test]
fn the_scores_columns() {
    let line = format!("{PACC} --holdout-labels y.txt");
    let three = [0.5, 0.3, 0.2];
    let with_more = |item: &Item| item.joined(",") + ",0.0001,0.0002";
    leads_to(&files(&[5, 3, 2], &["0", "1", "2"], "", with_more), &line, &three);
    for folder in [
        files(&[5, 3, 2], &["a", "b", "c"], "", with_more),
        files(&[5, 3, 2], &["a", "b", "c"], "one,two,three", |item| item.joined(",")),
    ] {
        assert_near(&folder.json(&line)["target_prior"], &three, 1e-9);
    }
    leads_to(
        &files(&[5, 3, 2], &["0", "1", "2"], "", |item| format!("[{},0.0001]", item.joined(","))),
        &line,
        &three,
    );
    let twice = |item: &Item| format!("{0},{0}", item.joined(","));
    leads_to(
        &files(&[5, 3, 2], &["a", "b", "c"], "old_a,old_b,old_c,new_a,new_b,new_c", twice),
        &line,
        &three,
    );
    let twice = |item: &Item| format!("[{0}]\t[{0}]", item.joined(" "));
    leads_to(&files(&[5, 3, 2], &["a", "b", "c"], "old\tnew", twice), &line, &three);

    let two = [0.75, 0.25];
    let models = |item: &Item| format!("{},{}", item.scores[1], item.scores[1].powi(2));
    leads_to(&files(&[3, 1], &["0", "1"], "old model,new model", models), &line, &two);
    leads_to(&files(&[3, 1], &["0", "1"], "score", |item| item.scores[0].to_string()), &line, &two);
    let top = |item: &Item| format!("{0},{0},{1}", item.ranked()[0].0, item.ranked()[0].1);
    assert_near(&files(&[3, 1], &["0", "1"], "x,y,p", top).json(&line)["target_prior"], &two, 1e-9);
    let second = |item: &Item| format!("{},{}", item.ranked()[1].0, item.ranked()[1].1);
    let (folder, flags) =
        (files(&[5, 3, 2], &["0", "1", "2"], "x,p", second), "--score-columns p --class-column x");
    assert!(folder.json(&line.replace("pacc", "acc"))["warnings"].to_string().contains(flags));
    assert_near(&folder.json(&format!("{line} {flags}"))["target_prior"], &three, 1e-9);
    let logits = |item: &Item| format!("{},{}", item.scores[0].ln(), item.scores[1].ln());
    leads_to(&files(&[3, 1], &["a", "b"], "a,b", logits), &line, &two);
}

#[test]
fn the_labels_column() {
    let label = |item: &Item| item.label.map_or(String::new(), |label| label.to_string());
    let top =
        |item: &Item| format!("{},{},{}", item.ranked()[0].0, item.ranked()[0].1, label(item));
    let folder = files(&[3, 1], &["0", "1"], "label,score,gold", top);
    assert_near(
        &report(&folder.advised(&format!("{PACC} --json"))[0])["target_prior"],
        &[0.75, 0.25],
        1e-9,
    );

    // The target has its scores in the column that had the holdout's labels.
    let folder = files(&[3, 1], &["0", "1"], "id,TARGET,oof", |item| match item.label {
        Some(label) => format!("{},{label},{}", item.id, item.scores[1]),
        None => format!("{},{},", item.id, item.scores[1]),
    });
    leads_to(&folder, PACC, &[0.75, 0.25]);

    let named = |class: usize| ["1:tench", "2:carp"][class];
    let folder = files(&[3, 1], &["0", "1"], "actual,predicted,distribution,", |item| {
        format!(
            "{},{},{}",
            item.label.map_or("1:?", named),
            named(item.ranked()[0].0),
            item.joined(",")
        )
    });
    assert_eq!(
        leads_to(&folder, PACC, &[0.75, 0.25])[0]["classes"],
        serde_json::json!(["tench", "carp"])
    );
}

#[test]
fn the_text_of_a_file() {
    let utf16: Vec<u8> = TARGET.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let rows = "0.75,0.25,caf\n0.25,0.75,\n0.125,0.875,\n";
    for (holdout, target) in [
        (HOLDOUT, [b"cat,dog,\xe9t\xe9\n", rows.as_bytes()].concat()),
        (HOLDOUT, b"score\n0.25\n0.75\n0.875\n".to_vec()),
        (HOLDOUT, b"cat,dog,emu\n0.7425,0.2475,0.01\n0.25,0.75,0\n0.125,0.875,0\n".to_vec()),
        ("", utf16),
    ] {
        let folder = Folder::new();
        folder.write("target.csv", &target);
        if holdout.is_empty() {
            folder.write("holdout.csv", format!("\u{feff}{HOLDOUT}"));
        }
        let outputs = folder.advised(&format!("{ESTIMATE} --json"));
        assert_near(&report(&outputs[0])["target_prior"], &[0.25, 0.75], 1e-9);
    }
    let folder = Folder::new();
    folder.write("holdout.csv", HOLDOUT.replace("cat", "Dog"));
    folder.write("target.csv", TARGET.replace("cat", "Dog"));
    leads_to(&folder, ESTIMATE, &[0.25, 0.75]);
    leads_to(&Folder::new(), &ESTIMATE.replace("target.csv", "$FIXTURES/two.zip"), &[0.25, 0.75]);
}

#[test]
fn tables_of_features() {
    let reordered =
        each_line(&features(60, 60), |_, line| line.rsplit(',').collect::<Vec<_>>().join(","));
    let with_ids = each_line(&features(60, 60), |row, line| {
        format!("{},{line}", if row == 0 { "x".to_owned() } else { (row % 7).to_string() })
    });
    for (train, batch) in [
        (
            reordered.replace("label", "species").replace("east", "0.5").replace("west", "0.5"),
            features(10, 90).replace("east", "0.5").replace("west", "0.5"),
        ),
        (features(60, 60) + "1.2x,east,cod\n", features(10, 90)),
        (features(60, 60), "length;port\n1,234;east\n".to_owned()),
        (with_ids, features(10, 90)),
    ] {
        let folder = Folder::new();
        folder.write("train.csv", train);
        folder.write("batch.csv", batch);
        let outputs = folder.advised(&format!("{ADAPT} --method pacc --json"));
        assert_eq!(report(&outputs[0])["classes"], serde_json::json!(["cod", "tuna"]));
    }
}

#[test]
fn rows_with_no_posterior() {
    let folder = Folder::new();
    folder.write("target.csv", "cat,dog\n1,0\n");
    let outputs =
        folder.advised("correct --train-prior 0.5,0.5 --target-prior 0,1 --probs target.csv");
    assert_eq!(outputs[0].stdout, b"cat,dog,predicted\n,,\n");
}
