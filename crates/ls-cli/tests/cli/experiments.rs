//! `labelshift eval`.

use crate::support::{Folder, features};

const EVAL: &str = "eval --data train.csv --data builtin:iris --methods acc,em,hdy --splits 2 --batches 6 --batch-size 120";

#[test]
fn results_are_tidy_and_the_same_on_any_threads() {
    let folder = Folder::new();
    folder.run(&format!("{EVAL} --retrain --intervals --export-batches --threads 1 --out one"));
    folder.run(&format!("{EVAL} --retrain --intervals --threads 3 --out three"));
    let results = folder.read("one/results.csv");
    assert_eq!(results, folder.read("three/results.csv"));
    assert!(
        results
            .starts_with("dataset,split,method,batch,classifier,setting,failure,shift,ae,nae,rae,")
    );
    // HDy fails on the three classes of iris, and the rest go on.
    assert_eq!(results.lines().count(), 1 + 5 * 2 * 6 + 2);
    assert_eq!(results.matches("HDy is for two classes").count(), 2);
    assert_eq!(folder.read("one/batches.csv").lines().count(), 1 + 2 * 2 * 7);
    assert!(
        folder.read("one/summary.md").contains("reused heavily")
            && folder.read("one/report.html").contains("<svg")
    );
}

#[test]
fn a_stopped_run_resumes_and_refuses_other_settings_or_data() {
    let folder = Folder::new();
    let line = format!("{EVAL} --out run");
    folder.run(&line);
    let results = folder.read("run/results.csv");
    let first_cell = folder.read("run/cells/0.json");
    for file in &["results.csv", "cells/4.json", "cells/11.json"] {
        std::fs::remove_file(folder.path("run").join(file)).unwrap();
    }
    folder.run(&line);
    // A cell holds its timings, so one that was redone would differ.
    assert_eq!(
        (folder.read("run/results.csv"), folder.read("run/cells/0.json")),
        (results, first_cell)
    );

    folder.refuses(&format!("{line} --seed 9"), 1, &["seed was: 0; now: 9"]);
    folder.write("train.csv", features(60, 61));
    folder.refuses(&line, 1, &["other settings or data", "data train"]);
}

#[test]
fn mistakes_in_the_file_have_their_line() {
    let folder = Folder::new();
    for (text, parts) in [
        ("seed = 1\nbatchez = 5\n", ["line 2", "batchez"]),
        ("[[data]]\nfeatures = 'train.csv'\nlabl = 'x'\n", ["line 3", "labl"]),
        (
            "data = [{features = 'train.csv'}]\n\nmethods = ['acc',\n  'rlls:alfa=1']\n",
            ["line 4", "alfa"],
        ),
        (
            "data = [{features = 'builtin:digits'}]\nprotocol = 'grid'\n",
            ["10015005 batches", "uniformly"],
        ),
    ] {
        folder.write("experiment.toml", text);
        folder.refuses("eval experiment.toml --out run", 2, &parts);
    }
    assert!(!folder.path("run").exists());
}

#[test]
fn the_experiment_on_built_in_data_runs() {
    let output = Folder::new().run("eval $FIXTURES/../../../../benches/experiments/builtin.toml --splits 1 --batches 4 --out run");
    assert!(output.contains("breast-cancer") && !output.contains("failed"));
}

#[test]
fn names_stay_text_in_every_report() {
    let folder = Folder::new();
    folder.write("=<b>_%.csv", features(60, 60).replace("cod", "<script>"));
    folder.run("eval --data =<b>_%.csv --methods acc,em --splits 2 --batches 5 --out run");
    let page = folder.read("run/report.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("=<b>"));
    assert!(folder.read("run/tables.tex").contains(r"=\textless{}b\textgreater{}\_\%"));
    assert!(
        folder.read("run/summary.md").contains(r"=&lt;b\>\_%")
            && folder.read("run/results.csv").contains("\n'=<b>_%,")
    );
}

#[test]
fn a_column_of_periods_gives_the_batches_and_is_no_feature() {
    let folder = Folder::new();
    let mut table = "month,length,label\n".to_owned();
    for row in 0..120 {
        let class = if row == 119 { "eel" } else { ["cod", "tuna"][row % 2] };
        table += &format!("2026-0{},{},{class}\n", 1 + row / 40, row % 2 * 3 + row % 5);
    }
    folder.write("log.csv", &table);
    folder.run("eval --data log.csv --by month --methods pacc --splits 1 --out run");
    let results = folder.read("run/results.csv");
    assert_eq!(results.lines().count(), 3);
    assert!(results.contains(",2026-02,40,") && results.contains(",2026-03,39,"));
    assert!(folder.read("run/summary.md").contains("has no source rows"));

    folder.refuses("eval --data log.csv --protocol periods --out other", 2, &["--by"]);
    folder.refuses("eval --data log.csv --by week --out other", 1, &["week", "--by"]);
    folder.write("gap.csv", table.replacen("2026-02", "", 1));
    folder.refuses("eval --data gap.csv --by month --out other", 1, &["line 42", "period"]);
}
