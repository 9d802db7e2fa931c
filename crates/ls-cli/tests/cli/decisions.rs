//! `--cost`, `--costs`, `--precision`, `--recall`, `--sets` and the expected performance.

use crate::support::{ADAPT, ESTIMATE, Folder, assert_near, each_line, features, timid_scores};

const COSTS: &str = "class,keep,ask,send\ncat,0,1,10\ndog,10,1,0\n";

fn column(text: &str, name: &str) -> Vec<String> {
    let position = text.lines().next().unwrap().split(',').position(|known| known == name).unwrap();
    text.lines().skip(1).map(|line| line.split(',').nth(position).unwrap().to_owned()).collect()
}

fn timid() -> Folder {
    let folder = Folder::new();
    folder.write("holdout.csv", timid_scores(200, 200));
    folder.write("target.csv", timid_scores(900, 100));
    folder
}

#[test]
fn costs_give_decisions_and_the_threshold() {
    // Dogs' odds triple, and missing a cat costs 9: a cat is the choice from odds of 1 to 3.
    let folder = Folder::new();
    let line = format!("{ESTIMATE} --cost Cat=9 --out out.csv");
    let decisions = &folder.json(&line)["decisions"];
    assert!(decisions["positive"] == "cat" && decisions["thresholds"][0]["above"] == "cat");
    assert!((decisions["threshold"].as_f64().unwrap() - 0.25).abs() < 1e-12);
    assert_eq!(column(&folder.read("out.csv"), "decision")[2], "dog");
    assert!(
        folder
            .run(&line)
            .contains("original score for 'cat': decide 'cat' from 0.2500, and otherwise 'dog'")
    );
    let dog = folder.json(&format!("{line} --positive dog"));
    assert!((dog["decisions"]["threshold"].as_f64().unwrap() - 0.75).abs() < 1e-12);

    let one =
        folder.json("correct --train-prior 0.5 --target-prior 0.25 --posterior 0.25 --cost 1=20");
    assert_eq!(one["decision"], "1");
}

#[test]
fn a_table_of_costs_as_people_save_it() {
    let folder = Folder::new();
    let line = format!("{ESTIMATE} --costs costs.csv --out out.csv --keep-scores");
    for table in [
        COSTS,
        ",keep,ask,send\r\ndog,10,1,0\r\ncat,0,1,10\r\n",
        "\u{feff}true;keep;ask;send\nCat;0;1,0;10\nDog;10;1,0;0\n;;;\n",
        ",class,keep,ask,send\n0,cat,0,1,10\n1,dog,10,1,0\n",
    ] {
        folder.write("costs.csv", table);
        // A corrected probability of 0.1 or 0.9 was one of 1 in 28 or of 3 in 4.
        let found = folder.json(&line)["decisions"]["thresholds"].clone();
        assert_near(
            &serde_json::json!([found[0]["score"], found[1]["score"]]),
            &[1.0 / 28.0, 0.75],
            1e-12,
        );
    }
    let out = folder.read("out.csv");
    assert!(out.starts_with("cat_input,dog_input,cat,dog,predicted,decision\n0.75,0.25,"), "{out}");
    assert_eq!([&column(&out, "decision")[0], &column(&out, "decision")[2]], ["ask", "send"]);
    for (table, parts) in [
        (COSTS.replace("10,1,0", "10,,0"), &["line 3", "'ask'", "missing"][..]),
        (COSTS.replace("10,1,0", "10,-1,0"), &["'ask' for class 'dog' is -1"]),
        (COSTS.replace("dog", "fox"), &["'fox' is none of the classes"]),
        (COSTS.replace("dog,10,1,0\n", ""), &["no costs for class 'dog'"]),
    ] {
        folder.write("costs.csv", table);
        folder.refuses(&line, 1, parts);
    }
}

#[test]
fn flags_that_cannot_be_met_are_refused() {
    let folder = Folder::new();
    for (flags, status, part) in [
        ("--cost dog=-2", 2, "missing 'dog' is -2"),
        ("--cost dog=", 2, "the number for 'dog' is missing"),
        ("--cost fox=2", 2, "'fox' is none of the classes"),
        ("--cost dog=2 --recall 0.5", 2, "--recall"),
        ("--sets 0.9", 1, "0.9 needs at least 9 holdout rows"),
        ("--sets 0.75 --per-class", 1, "3 holdout rows of class 'cat'"),
        ("--precision 0.5", 2, "--positive"),
        ("--cost dog=2 --out out.npy", 1, "no room for the column 'decision'"),
    ] {
        folder.refuses(&format!("{ESTIMATE} {flags}"), status, &[part]);
    }
    assert!(!folder.path("out.npy").exists());
}

#[test]
fn a_wanted_recall_gives_the_threshold_that_reaches_it() {
    // The dogs' scores are even from 0.45 to 0.6.
    let folder = timid();
    let report = folder.json("estimate --holdout holdout.csv --target target.csv --recall 0.8 --positive dog --out out.csv");
    assert!((report["decisions"]["threshold"].as_f64().unwrap() - 0.48).abs() < 0.002, "{report}");
    let found = column(&folder.read("out.csv"), "decision")[900..]
        .iter()
        .filter(|&action| action == "dog")
        .count();
    assert!((80..=82).contains(&found), "{found}");
}

#[test]
fn saved_files_decide_as_the_run_that_saved_them() {
    let folder = timid();
    let flags = "--cost dog=20 --sets 0.9";
    folder.run(&format!(
        "estimate --holdout holdout.csv --target target.csv {flags} --out first.csv --save today"
    ));
    folder.run("correct --quantifier today --probs target.csv --out second.csv");
    folder.run(&format!("estimate --holdout holdout.csv {flags} --save fitted"));
    folder.run("estimate --quantifier fitted --target target.csv --out third.csv");
    folder.run("estimate --quantifier fitted --target target.csv --out fourth.parquet");
    folder.run("correct --train-prior 0.5,0.5 --target-prior 0.5,0.5 --probs fourth.parquet --out fourth.csv");
    let first = folder.read("first.csv");
    assert!(folder.read("second.csv") == first && folder.read("third.csv") == first);
    assert_eq!(column(&folder.read("fourth.csv"), "set"), column(&first, "set"));

    folder.write("train.csv", features(200, 200));
    for strategy in ["retrain", "rescale"] {
        let report = folder.json(&format!(
            "{ADAPT} --strategy {strategy} --cost cod=20 --sets 0.9 --out first.csv --save model"
        ));
        assert!(
            report["performance"]["accuracy_after"]["value"].as_f64().unwrap() > 0.8,
            "{report}"
        );
        let first = folder.read("first.csv");
        assert_eq!(folder.run("predict --model model --target batch.csv --sets 0.9"), first);
        let covered = column(&first, "set")
            .iter()
            .zip(column(&first, "label"))
            .filter(|(set, label)| set.contains(label))
            .count();
        assert!((85..=96).contains(&covered), "{strategy}: {covered}");
        let even = folder.run("predict --model model --target batch.csv --cost cod=1");
        assert!(
            column(&even, "decision") == column(&even, "predicted")
                && column(&even, "decision") != column(&first, "decision")
        );
    }
    folder.refuses("predict --model model --target batch.csv --sets 0.8", 2, &["adapt --sets 0.8"]);
    assert!(folder.json(ADAPT)["performance"].get("accuracy_after").is_none());
    assert!(
        folder.json(&format!("{ADAPT} --performance"))["performance"].get("f1_after").is_some()
    );
}

#[test]
fn a_bar_in_a_class_s_name_is_escaped_in_a_set() {
    let folder = timid();
    for name in ["holdout.csv", "target.csv"] {
        folder.write(name, folder.read(name).replace("cat", "=a|b\\"));
    }
    folder.run(
        "estimate --holdout holdout.csv --target target.csv --sets 0.99 --per-class --out out.csv",
    );
    let mut sets = column(&folder.read("out.csv"), "set");
    sets.sort();
    sets.dedup();
    assert_eq!(sets, [r"'=a\|b\\", r"'=a\|b\\|dog", "dog"]);
}

#[test]
fn the_expected_performance_is_near_the_labels_and_does_not_use_them() {
    let folder = timid();
    let line = "estimate --holdout holdout.csv --target target.csv";
    let report = folder.json(line);
    for measure in ["accuracy_before", "accuracy_after"] {
        let gap = report["performance"][measure]["value"].as_f64().unwrap()
            - report["scores"][measure].as_f64().unwrap();
        assert!(gap.abs() < 0.01, "{report}");
    }
    assert_near(&report["performance"]["recall_before"]["value"], &[2.0 / 3.0; 2], 0.01);
    folder.write(
        "target.csv",
        each_line(&folder.read("target.csv"), |_, line| {
            line.rsplit_once(',').unwrap().0.to_owned()
        }),
    );
    assert_eq!(folder.json(line)["performance"], report["performance"]);
    assert!(folder.run(&format!("{line} --performance")).contains("F1"));
}

#[test]
fn the_class_of_interest_does_not_turn_a_named_score_around() {
    let folder = Folder::new();
    folder.write("target.csv", "dog\n0.25\n0.75\n0.875\n");
    assert_near(
        &folder.json(&format!("{ESTIMATE} --positive cat"))["target_prior"],
        &[0.25, 0.75],
        1e-9,
    );
}
