//! The flags, JSON keys and columns that release 0.2 added. Add to this file; never edit it to fit a change.
//!
//! The scores are calibrated on a holdout that is half fraud. Each day is an exact mix with a quarter fraud.

use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const ESTIMATE: &str = "estimate --holdout holdout.csv --target target.csv";

fn folder() -> TempDir {
    let rows = |counts: [usize; 4], label: &str| -> Vec<String> {
        let line =
            |(score, n): (f64, usize)| vec![format!("{:.1},{score},{label}", 1.0 - score); n];
        [0.1, 0.4, 0.6, 0.9].into_iter().zip(counts).flat_map(line).collect()
    };
    let (ok, fraud) = (rows([18, 3, 2, 2], "ok"), rows([2, 2, 3, 18], "fraud"));
    let (mut holdout, mut target) =
        ("month,ok,fraud,label\n".to_owned(), "day,w,ok,fraud,label\n".to_owned());
    for month in (1..=5).cycle().take(20) {
        holdout.extend(ok.iter().chain(&fraud).map(|row| format!("{month},{row}\n")));
    }
    for day in (1..=2).cycle().take(10) {
        target.extend(
            [&ok, &ok, &ok, &fraud]
                .into_iter()
                .flatten()
                .map(|row| format!("0{day}/03/2026,2,{row}\n")),
        );
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("holdout.csv", &*holdout),
        ("target.csv", &target),
        ("costs.csv", "class,pass,review\nok,0,1\nfraud,4,0\n"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn output(folder: &TempDir, line: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_labelshift"))
        .args(line.split_whitespace())
        .current_dir(folder)
        .output()
        .unwrap()
}

fn run(folder: &TempDir, line: &str) -> String {
    let output = output(folder, line);
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The last line of JSON, which has these keys.
fn json(folder: &TempDir, line: &str, keys: &str) -> Value {
    let value: Value =
        serde_json::from_str(run(folder, &format!("{line} --json")).lines().last().unwrap())
            .unwrap();
    for key in keys.split_whitespace() {
        assert!(value.pointer(key).is_some(), "{key} in {value}");
    }
    value
}

fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 0.03, "{value} is not {expected}");
}

fn read(folder: &TempDir, name: &str) -> String {
    std::fs::read_to_string(folder.path().join(name)).unwrap()
}

fn assert_columns(folder: &TempDir, name: &str, columns: &str) {
    let text = read(folder, name);
    let header: Vec<&str> = text.lines().next().unwrap().split(',').collect();
    assert!(columns.split(' ').all(|column| header.contains(&column)), "{header:?}");
}

#[test]
fn methods_weights_history_and_groups() {
    let folder = folder();
    for method in "dys smm x t50 median-sweep-2 kdey-hd kdey-cs dys:bins=4 one-vs-all:of=smm ensemble:of=acc+(dys:bins=4):by=median pacc:smoothing=0".split(' ') {
        assert_near(&json(&folder, &format!("{ESTIMATE} --method {method} --point-only"), "")["target_prior"][1], 0.25);
    }
    assert_eq!(json(&folder, &format!("{ESTIMATE} --count w"), "/effective_rows")["rows"], 2000);
    let keys = "/verdict /interval/limited_by /assumption_test/dispersion /assumption_test/could_move \
                /if_inputs_shifted/target_prior /if_inputs_shifted/readings_differ \
                /history/periods /history/inputs_drifted /history/message /history/blend \
                /difference/value /difference/lower /difference/upper /difference/level /difference/assumes_label_shift";
    let found = json(
        &folder,
        &format!(
            "{ESTIMATE} --weight w --holdout-by month --by day --compare --score-columns ok,fraud"
        ),
        keys,
    );
    assert_eq!(found["verdict"], "changed");
    assert_near(&found["difference"]["value"][1], 0.0);
    run(&folder, &format!("{ESTIMATE} --by day --full --performance"));
}

#[test]
fn saving_and_deciding() {
    let folder = folder();
    run(&folder, "estimate --holdout holdout.csv --method pacc --calibration bcts --save fit");
    let estimate = "estimate --quantifier fit --target target.csv --positive fraud";
    let keys = "/performance/accuracy_before/value /performance/accuracy_after/lower /performance/accuracy_after/upper \
                /performance/precision_before/value /performance/precision_after/value /performance/recall_before/value \
                /performance/recall_after/value /performance/f1_before/value /performance/f1_after/value \
                /performance/doubt /performance/assumption_rejected /decisions/actions /decisions/expected_cost_before \
                /decisions/expected_cost_after /decisions/positive /decisions/thresholds/0/score /decisions/thresholds/0/below \
                /decisions/thresholds/0/above /sets/level /sets/per_class /sets/expected_size";
    for costs in ["--cost fraud=4", "--costs costs.csv"] {
        let found = json(
            &folder,
            &format!(
                "{estimate} {costs} --sets 0.9 --per-class --keep-scores --out out.csv --save today"
            ),
            keys,
        );
        assert_near(&found["decisions"]["threshold"], 3.0 / 7.0);
        assert_columns(&folder, "out.csv", "ok_input fraud_input ok fraud decision set");
    }
    for goal in ["--precision 0.7", "--recall 0.7"] {
        let found = json(
            &folder,
            &format!("{estimate} {goal}"),
            "/decisions/goal/measure /decisions/goal/wanted /decisions/goal/reached /decisions/goal/recall",
        );
        assert_near(&found["decisions"]["goal"]["precision"]["value"], 0.75);
    }
    let one = json(&folder, "correct --quantifier today --posterior 0.1,0.9", "/calibrated /set");
    assert_near(&one["posterior"][1], 0.75);
    assert_eq!(one["decision"], "review");
    run(&folder, "correct --quantifier today --probs target.csv --cost fraud=2 --out again.csv");
    assert_columns(&folder, "again.csv", "decision set");

    let adapt = "adapt --train holdout.csv --target target.csv --holdout-by month --weight w --cost fraud=4 --sets 0.9 --performance --save model";
    assert_near(&json(&folder, adapt, "/history/periods /sets/level")["target_prior"][0], 0.25);
    run(&folder, "predict --model model --target target.csv --costs costs.csv --out predicted.csv");
    assert_columns(&folder, "predicted.csv", "predicted decision set");
}

#[test]
fn labels_picks_and_other_forms_of_scores() {
    let folder = folder();
    let keys = "/labels/rows /labels/target_prior /labels/p_value /labels/more_to_halve";
    assert_near(&json(&folder, &format!("{ESTIMATE} --use-labels"), keys)["target_prior"][1], 0.25);
    assert_near(
        &json(&folder, "estimate --target target.csv --use-labels", keys)["target_prior"][1],
        0.25,
    );

    let unlabelled: String = read(&folder, "target.csv")
        .lines()
        .map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0))
        .collect();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("target.csv", &unlabelled);
    let pick = "pick --holdout holdout.csv --target target.csv --budget 50 --out picked.csv";
    assert_eq!(json(&folder, pick, "/classes /rows /level /expected_width")["picked"], 50);
    assert_columns(&folder, "picked.csv", "label pick_row pick_size pick_weight");
    write("picked.csv", &read(&folder, "picked.csv").replace(",,", ",ok,"));
    assert_eq!(
        json(&folder, &format!("{ESTIMATE} --picked picked.csv"), keys)["labels"]["rows"],
        50
    );

    write(
        "judged.csv",
        &format!("said,label\n{}", "fine,a\nunsure,a\nunsure,b\nbad,b\n".repeat(100)),
    );
    write("runs.csv", "said,n\nfine,300\nunsure,400\nbad,100\n");
    assert_near(
        &json(
            &folder,
            "estimate --holdout judged.csv --target runs.csv --verdict said --count n",
            "",
        )["target_prior"][1],
        0.25,
    );
    write("long.csv", "id,kind,p\n1,ok,0.25\n1,fraud,0.75\n");
    let correct =
        "correct --train-prior ok=0.5,fraud=0.5 --target-prior ok=0.75,fraud=0.25 --probs long.csv";
    assert!(
        run(&folder, &format!("{correct} --item-column id --class-column kind --score-columns p"))
            .contains("0.5,0.5")
    );
}

#[test]
fn monitoring_and_experiments_on_periods() {
    let folder = folder();
    let monitor = "monitor --holdout holdout.csv --target target.csv --time day --every day --date-order dmy --time-zone UTC";
    let found = json(
        &folder,
        &format!(
            "{monitor} --use-labels --below fraud=0.1 --state state --report page.html --out out.csv"
        ),
        "/uncorrected /interval/lower",
    );
    assert_eq!(
        (&found["period"], &found["alarms"]),
        (&"2026-03-02".into(), &Value::Array(Vec::new()))
    );
    assert!(read(&folder, "page.html").contains("2026-03-02"));

    let alarmed = output(&folder, &format!("{monitor} --above fraud=0.1 --fail-on-alarm --json"));
    let first: Value =
        serde_json::from_str(str::from_utf8(&alarmed.stdout).unwrap().lines().next().unwrap())
            .unwrap();
    assert_eq!(
        (alarmed.status.code(), &first["alarms"][0]["kind"]),
        (Some(3), &"level_crossed".into())
    );
    assert!(
        ["class", "size", "start", "message"]
            .iter()
            .all(|key| first["alarms"][0].get(key).is_some())
    );

    run(
        &folder,
        "eval --data holdout.csv --protocol periods --by month --holdout-by month --methods pacc --metric nmd --out run",
    );
    assert_columns(&folder, "run/results.csv", "nmd");
    run(&folder, "demo --files samples");
    assert_columns(&folder, "samples/validation.csv", "label");
}
