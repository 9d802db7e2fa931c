//! What each command answers, and the flags and JSON keys that scripts rely on.

use serde_json::{Value, json};

use crate::support::{ADAPT, ESTIMATE, Folder, assert_near, features, warning_kinds};

#[test]
fn the_demo_gains_accuracy() {
    let output = Folder::new().run("demo");
    let words = output.lines().last().unwrap().split_whitespace();
    let numbers: Vec<f64> = words.filter_map(|word| word.split_once('%')?.0.parse().ok()).collect();
    assert!(output.contains("true share now") && numbers[1] > numbers[0] + 3.0, "{output}");
}

#[test]
fn correct_shows_its_steps() {
    let folder = Folder::new();
    let line = "correct --train-prior 0.5 --target-prior 0.25 --posterior 0.75";
    assert_eq!(
        folder.json(line),
        json!({"classes": ["0", "1"], "weights": [1.5, 0.5], "normalizer": 0.75, "posterior": [0.5, 0.5]})
    );
    assert!(folder.run(line).contains("normalizer = sum of the products = 0.75"));
    folder.refuses("correct --train-prior 0.5 --target-prior 0 --posterior 1", 1, &["undefined"]);
    folder.refuses(
        "correct --train-prior 0 --target-prior 0.5 --posterior 0.5",
        1,
        &["class '1'", "source prior of 0"],
    );
    folder.refuses(
        "correct --train-prior 0.5 --target-prior -0.1 --posterior 0.5",
        1,
        &["--target-prior"],
    );
    folder.refuses("correct --train-prior 0.5 --target-prior 0.2", 2, &["--posterior"]);
}

#[test]
fn correct_binds_named_priors_and_carries_columns() {
    let folder = Folder::new();
    folder.write("scores.csv", "id,p_dog,p_cat\n007,0.75,0.25\nb,1,0\n");
    let expected = "id,cat,dog,predicted\n007,0.5,0.5,cat\nb,0.0,1.0,dog\n";
    assert_eq!(folder.run("correct --train-prior cat=0.5,dog=0.5 --target-prior dog=0.25,cat=0.75 --probs scores.csv"), expected);

    let impossible =
        "correct --train-prior 0.5,0.5 --target-prior 0,1 --probs scores.csv --out out.csv";
    folder.refuses(impossible, 1, &["line 3", "--allow-undefined"]);
    assert!(!folder.path("out.csv").exists());
    folder.run(&format!("{impossible} --allow-undefined"));
    assert_eq!(folder.read("out.csv"), "id,dog,cat,predicted\n007,0.0,1.0,cat\nb,,,\n");
}

#[test]
fn estimate_reports_everything_and_corrects() {
    let folder = Folder::new();
    let report = folder.json(&format!("{ESTIMATE} --out out.csv"));
    assert_eq!(
        (&report["method"], &report["rows"], &report["classes"]),
        (&json!("pacc"), &json!(3), &json!(["cat", "dog"]))
    );
    assert_near(&report["source_prior"], &[0.5, 0.5], 0.0);
    assert_near(&report["target_prior"], &[0.25, 0.75], 1e-12);
    assert_near(&report["weights"], &[0.5, 1.5], 1e-12);
    assert_eq!(
        report["interval"],
        json!({"level": 0.95, "lower": [0.0, 0.0], "upper": [1.0, 1.0], "covers": "population_prior", "limited_by": "batch"})
    );
    assert!(report["shift_test"]["p_value"].is_f64() && report["assumption_test"].is_object());
    assert!(warning_kinds(&report).contains(&"too_few_rows"));
    let first_row: Vec<f64> =
        folder.read("out.csv").lines().nth(1).unwrap().split(',').flat_map(str::parse).collect();
    assert_near(&json!(first_row), &[0.5, 0.5], 1e-12);

    let point = folder.json(&format!("{ESTIMATE} --point-only"));
    assert!(point.get("interval").is_none() && point.get("shift_test").is_none());
    assert!(
        folder.run(ESTIMATE).replace('\n', " ").contains("no change in the class mix is shown")
    );
    assert_eq!(folder.json("estimate --holdout holdout.csv --target target.csv")["method"], "auto");
    folder.refuses(
        "estimate --holdout holdout.csv --target target.csv --method emq",
        2,
        &["em-bcts"],
    );
}

#[test]
fn a_target_s_labels_only_score_it() {
    let folder = Folder::new();
    folder
        .write("target.csv", "cat,dog,label\n0.625,0.375,dog\n0.375,0.625,dog\n0.125,0.875,dog\n");
    let report = folder.json(ESTIMATE);
    assert_near(&report["target_prior"], &[0.25, 0.75], 1e-12);
    let scores = &report["scores"];
    assert_near(
        &json!([scores["absolute_error"], scores["accuracy_before"], scores["accuracy_after"]]),
        &[0.25, 2.0 / 3.0, 1.0],
        1e-12,
    );
}

#[test]
fn by_reports_each_group_in_order_of_appearance() {
    let folder = Folder::new();
    folder.write("target.csv", "day,cat,dog\ntue,0.25,0.75\nmon,0.5,0.5\ntue,0.5,0.5\n");
    let output = folder.run(&format!("{ESTIMATE} --by day --json"));
    let reports: Vec<Value> =
        output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&reports[0]["group"], &reports[1]["group"]], ["tue", "mon"]);
    assert_near(&reports[0]["target_prior"], &[0.25, 0.75], 1e-12);
    assert_near(&reports[1]["target_prior"], &[0.5, 0.5], 1e-12);
    folder.refuses(&format!("{ESTIMATE} --by week"), 1, &["'week'", "'day'"]);
}

#[test]
fn the_verdict_warns_when_label_shift_cannot_explain_the_target() {
    let folder = Folder::new();
    let row = |i: u32| format!("{},{}\n", f64::from(i % 2) * 0.6 + f64::from(i) / 1000.0, i % 2);
    folder
        .write("holdout.csv", "score,label\n".to_owned() + &(0..400).map(row).collect::<String>());
    folder.write("target.csv", "score\n".to_owned() + &"0.45\n0.62\n".repeat(100));
    // A classifier that never errs on its holdout, and is then unsure, may as well have been trained on it.
    let line = format!("{ESTIMATE} --trust-holdout");
    let text = folder.run(&line).replace('\n', " ");
    for words in [
        "No mix of the holdout's classes explains",
        "points further off",
        "before you rely on this",
    ] {
        assert!(text.contains(words), "{text}");
    }
    assert!(warning_kinds(&folder.json(&line)).contains(&"assumption_rejected"));
}

#[test]
fn adapt_gains_accuracy_and_a_saved_model_repeats_it() {
    let folder = Folder::new();
    for flags in [
        "",
        "--strategy rescale",
        "--classifier gaussian-nb",
        "--classifier knn:k=15",
        "--classifier forest:min_samples_leaf=10",
        "--classifier tree:max_depth=2",
    ] {
        let report =
            folder.json(&format!("{ADAPT} --method pacc {flags} --out adapted.csv --save model"));
        assert!(report["scores"]["accuracy_after"].as_f64().unwrap() > 0.85, "{flags}: {report}");
        assert_eq!(
            folder.run("predict --model model --target batch.csv"),
            folder.read("adapted.csv"),
            "{flags}"
        );
    }
    assert!(folder.read("adapted.csv").starts_with("label,cod,tuna,predicted\n"));
}

#[test]
fn adapt_reports_floored_weights_and_the_same_bytes_on_any_threads() {
    let folder = Folder::new();
    folder.write("batch.csv", "length,port\n".to_owned() + &"3.9,east\n".repeat(30));
    assert_eq!(folder.json(&format!("{ADAPT} --method bbse-hard"))["weights"][0], 1e-4);
    folder.write("batch.csv", features(10, 90));
    let run = |threads| {
        folder.run(&format!("{ADAPT} --classifier forest --seed 3 --threads {threads} --out -"))
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn each_command_s_help_has_an_example() {
    for command in ["demo", "correct", "estimate", "adapt", "predict", "eval"] {
        assert!(
            Folder::new()
                .run(&format!("{command} --help"))
                .contains(&format!("\n  labelshift {command}"))
        );
    }
}
