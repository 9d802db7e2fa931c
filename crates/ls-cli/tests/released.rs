//! Scripts as they were written against a release. Add to this file; never edit it to fit a change.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

fn run(folder: &Path, line: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_labelshift"))
        .args(line.split_whitespace())
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn with_keys(json: &str, keys: &str) -> Value {
    let value: Value = serde_json::from_str(json.lines().next().unwrap()).unwrap();
    keys.split_whitespace()
        .for_each(|key| assert!(value.pointer(key).is_some(), "{key} in {value}"));
    value
}

#[test]
fn flags_and_keys_of_0_1() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, rows) =
        (folder.path(), "1,0.875,0.125,a\n1,0.625,0.375,a\n2,0.375,0.625,b\n2,0.125,0.875,b\n");
    std::fs::write(folder.join("s.csv"), format!("day,a,b,y\n{}", rows.repeat(4))).unwrap();
    std::fs::write(folder.join("y.csv"), format!("y\n{}", "a\na\nb\nb\n".repeat(4))).unwrap();
    let reading = "--label y --classes a,b --case-sensitive --encoding utf-8 --separator , --decimal point --header --sheet one --seed 1 --threads 2";
    let run = |line: &str| run(folder, &format!("{line} {reading}"));

    let one = with_keys(
        &run("correct --train-prior 0.5 --target-prior 0.25 --posterior 0.75 --json"),
        "/classes /weights /posterior",
    );
    assert_eq!(one["normalizer"], 0.75);
    with_keys(
        &run(
            "correct --train-prior 0.5 --target-prior a=0.2,b=0.8 --positive b --probs s.csv --out c.csv --allow-undefined --json",
        ),
        "/rows",
    );

    let report = "/method /rows /classes /source_prior /target_prior /weights /interval/level /interval/lower /interval/upper /interval/covers \
                  /shift_test/p_value /assumption_test/p_value /warnings/0/kind /warnings/0/message /scores/rows /scores/true_prior \
                  /scores/absolute_error /scores/accuracy_before /scores/accuracy_after";
    let estimate = "estimate --holdout s.csv --holdout-labels y.csv --target s.csv --json";
    let grouped = run(&format!(
        "{estimate} --by day --calibration bcts --level 0.9 --train-prior 0.5,0.5 --out e.parquet"
    ));
    with_keys(
        &grouped,
        &format!(
            "{report} /group /calibration/log_loss /calibration/calibration_error /calibration/log_loss_after"
        ),
    );
    for method in "auto cc pcc acc pacc bbse-hard bbse-soft rlls rlls-hard em em-ts em-bcts em-nbvs em-vs kdey kdey-aitchison hdy dmy edy max \
                   median-sweep acc:solver=exact-clip rlls:alpha=0.1:delta=0.1 kdey:bandwidth=0.2 dmy:bins=4 pacc:calibration=ts".split_whitespace() {
        let found = with_keys(&run(&format!("{estimate} --method {method} --point-only")), "/weights");
        assert!((found["target_prior"][0].as_f64().unwrap() - 0.5).abs() < 1e-3, "{method}");
    }

    let adapt = "adapt --train s.csv --target s.csv --json --save m --out p.csv";
    with_keys(
        &run(&format!(
            "{adapt} --method acc --strategy rescale --folds 2 --weight-epsilon 0.01 --no-standardize --categorical day"
        )),
        report,
    );
    for classifier in "logistic:c=2 tree:max_depth=2 forest:n_trees=5:min_samples_leaf=2 gaussian-nb knn:k=3 multinomial-nb:alpha=2".split(' ') {
        run(&format!("{adapt} --train-labels y.csv --strategy retrain --classifier {classifier} --ignore a,b --point-only"));
        assert!(run("predict --model m --target s.csv").starts_with("a_input,b_input,y,a,b,predicted\n"));
    }

    run(
        "eval --data s.csv --methods acc,em --classifiers logistic --protocol dirichlet:alpha=2 --source-shift natural --metric rae \
         --batches 2 --batch-size 20 --splits 2 --test-fraction 0.4 --folds 2 --min-class-rows 2 --retrain --intervals --export-batches --out run",
    );
    let results = std::fs::read_to_string(folder.join("run/results.csv")).unwrap();
    let header: Vec<&str> = results.lines().next().unwrap().split(',').collect();
    for column in "dataset split method batch classifier setting failure shift ae nae rae nrae se nse kld nkld md weight_error coverage width accuracy_none \
                   accuracy_rescale macro_f1_retrain log_loss_true_rescale brier_true_retrain true_prior estimated_prior".split_whitespace() {
        assert!(header.contains(&column), "{column}");
    }
    assert!(
        ["summary.md", "tables.tex", "report.html", "batches.csv"]
            .iter()
            .all(|file| folder.join("run").join(file).exists())
    );
}
