//! Fitting once, and using the saved file many times.

use crate::support::{
    ADAPT, ESTIMATE, Folder, TARGET, assert_near, each_line, features, timid_scores,
};

const SAVED: &str = "estimate --quantifier q --target target.csv";

fn timid() -> Folder {
    let folder = Folder::new();
    folder.write("holdout.csv", timid_scores(100, 100));
    folder.write("target.csv", timid_scores(20, 80));
    folder
}

#[test]
fn a_saved_fit_gives_the_same_report_and_rows() {
    let folder = timid();
    for flags in ["", "--method pacc", "--method em --calibration bcts --train-prior 0.4,0.6"] {
        let fit = format!("estimate --holdout holdout.csv {flags}");
        let expected = folder.json(&format!("{fit} --target target.csv --out direct.csv"));
        folder.run(&format!("{fit} --save q"));
        assert_eq!(folder.json(&format!("{SAVED} --out saved.csv --save today")), expected);
        let batch = folder.read("direct.csv");
        assert_eq!(folder.read("saved.csv"), batch);
        assert_eq!(folder.run("correct --quantifier today --probs target.csv"), batch);

        let row = |text: &str| {
            format!("{}\n{}\n", text.lines().next().unwrap(), text.lines().nth(30).unwrap())
        };
        folder.write("request.csv", row(&folder.read("target.csv")));
        assert_eq!(folder.run("correct --quantifier today --probs request.csv"), row(&batch));
        let numbers = |text: &str| {
            row(text).lines().last().unwrap().split(',').flat_map(str::parse).collect::<Vec<f64>>()
        };
        let dog = numbers(&folder.read("target.csv"))[1];
        let steps =
            folder.json(&format!("correct --quantifier today --posterior {dog} --positive dog"));
        assert_near(&steps["posterior"], &numbers(&batch), 1e-9);
    }
    assert!(folder.run(ESTIMATE).contains("correct --quantifier"));
}

#[test]
fn groups_and_the_form_of_the_scores_are_remembered() {
    let folder = Folder::new();
    folder.write("holdout.csv", "z,label\n2,cat\n-0.5,cat\n0.5,dog\n-2,dog\n");
    folder.write("target.csv", "day,z\nmon,0.5\ntue,-0.25\nmon,-0.25\ntue,0\n");
    folder.run(&format!("{ESTIMATE} --logits --positive cat --by day --out out.csv --save q"));
    let batch = folder.read("out.csv");
    assert_eq!(folder.run("correct --quantifier q --probs target.csv"), batch);
    folder.write("request.csv", "when,z\ntue,0\n");
    assert_eq!(
        folder.run("correct --quantifier q --probs request.csv --by when").lines().last(),
        batch.lines().last()
    );
    folder.refuses("correct --quantifier q --probs request.csv", 1, &["'day'", "--by"]);
    folder.write("request.csv", "day,z\nmon,0.5\nwed,0.5\n");
    folder.refuses("correct --quantifier q --probs request.csv", 1, &["line 3", "'wed'"]);

    folder.write("holdout.csv", "predicted,label\ncat,cat\ncat,cat\ncat,dog\ndog,dog\n");
    folder.write("target.csv", "predicted\ncat\ncat\ncat\ndog\n");
    folder.run("estimate --holdout holdout.csv --method acc --save q");
    assert_near(&folder.json(SAVED)["target_prior"], &[0.5, 0.5], 1e-9);
    folder.refuses(&format!("{SAVED} --out out.csv"), 1, &["only predicted labels"]);
}

#[test]
fn a_file_of_version_1_opens_and_is_saved_as_version_2() {
    let folder = Folder::new();
    let old = "$FIXTURES/../../../../tests/released/stored/pacc.quantifier";
    folder.write("target.csv", TARGET.replace("cat,dog", "0,1"));
    assert_near(
        &folder.json(&format!("estimate --quantifier {old} --target target.csv"))["target_prior"],
        &[0.25, 0.75],
        1e-12,
    );
    folder.run(&format!("estimate --quantifier {old} --save q"));
    assert!(folder.read("q").starts_with("labelshift quantifier 2 "));
    assert_near(&folder.json(SAVED)["target_prior"], &[0.25, 0.75], 1e-12);
}

#[test]
fn misuse_and_damage_are_named() {
    let folder = Folder::new();
    folder.run("estimate --holdout holdout.csv --save q");
    folder.refuses("correct --quantifier q --probs target.csv", 1, &["no correction", "--target"]);
    for flags in [
        "--method em",
        "--holdout holdout.csv",
        "--train-prior 0.5",
        "--calibration ts",
        "--save q",
        "--save a.csv --out ./a.csv",
    ] {
        folder.refuses(&format!("{SAVED} {flags}"), 2, &[]);
    }
    folder.refuses(&format!("{SAVED} --classes dog,emu"), 1, &["--classes", "'cat', 'dog'"]);
    folder.refuses("estimate --holdout holdout.csv", 2, &["--target"]);
    folder.refuses("estimate --holdout holdout.csv --save q2 --out out.csv", 2, &["--target"]);
    folder.write("out.csv", "old");
    folder.refuses(&format!("{SAVED} --out out.csv --save absent/q"), 1, &["absent/q"]);
    assert_eq!(folder.read("out.csv"), "old");

    let whole = folder.read("q");
    folder.run(&format!("{ADAPT} --save model"));
    for (content, cause) in [
        (whole.replace("dog", "dig"), "damaged"),
        (whole[..whole.len() / 2].to_owned(), "cut short"),
        (whole.replacen("quantifier 2", "quantifier 9", 1), "version 9"),
        (folder.read("model"), "not a labelshift quantifier"),
    ] {
        folder.write("q", content);
        folder.refuses(SAVED, 1, &["q: ", cause]);
    }
}

#[test]
fn adapt_rescales_with_the_calibration_and_a_saved_model_keeps_it() {
    // Under this penalty every probability is near a half, so the bare weights would call all tuna.
    let folder = Folder::new();
    let apart = |text: String| {
        each_line(&text, |_, line| {
            if line.ends_with("tuna") { "9,east,tuna" } else { line }.to_owned()
        })
    };
    folder.write("train.csv", apart(features(60, 60)));
    folder.write("batch.csv", apart(features(30, 70)));
    let report = folder.json(&format!(
        "{ADAPT} --classifier logistic:c=0.001 --strategy rescale --out out.csv --save m"
    ));
    assert_eq!(report["scores"]["accuracy_after"], 1.0);
    assert_eq!(folder.run("predict --model m --target batch.csv"), folder.read("out.csv"));
}

#[test]
fn a_fit_on_logits_says_when_it_is_given_probabilities() {
    let folder = Folder::new();
    folder.write("holdout.csv", format!("score,label\n{}", "-1.5,no\n1.5,yes\n".repeat(20)));
    folder.write("logits.csv", format!("score\n{}", "-1.5\n1.5\n1.5\n1.5\n".repeat(10)));
    folder.write("shares.csv", format!("score\n{}", "0.25\n0.75\n".repeat(10)));
    folder
        .run("estimate --holdout holdout.csv --target logits.csv --logits --method pacc --save q");
    folder.run("estimate --holdout holdout.csv --logits --method pacc --save fit");
    for (file, is_doubted) in [("logits.csv", false), ("shares.csv", true)] {
        let report = folder.json(&format!("estimate --quantifier fit --target {file}"));
        assert_eq!(report.to_string().contains("look like probabilities"), is_doubted);
    }
    // The odds of yes have tripled.
    for posterior in ["0.5", "0 --logits", "2,2 --logits"] {
        let steps = folder.json(&format!("correct --quantifier q --posterior {posterior}"));
        assert_near(&steps["posterior"], &[0.25, 0.75], 1e-9);
    }
    folder.refuses("correct --quantifier q --posterior=-1.5,2", 1, &["--logits"]);
}

#[test]
fn a_saved_group_is_found_as_pandas_spells_it() {
    let folder = Folder::new();
    folder.write("days.csv", "day,cat,dog\n1,0.75,0.25\n1,0.5,0.5\n2,0.5,0.5\n");
    folder.write("floats.csv", "day,cat,dog\n1.0,0.75,0.25\n1.0,0.5,0.5\n2.0,0.5,0.5\n");
    folder.run("estimate --holdout holdout.csv --target days.csv --by day --method pacc --save q");
    let corrected = |file: &str| folder.run(&format!("correct --quantifier q --probs {file}"));
    assert_eq!(
        corrected("floats.csv").replace("\n1.0,", "\n1,").replace("\n2.0,", "\n2,"),
        corrected("days.csv")
    );
}

#[test]
fn a_column_in_the_wrong_role_is_named() {
    let folder = Folder::new();
    folder.write("counted.csv", "n,cat,dog\n2,0.75,0.25\n");
    let estimate = "estimate --holdout holdout.csv --target counted.csv";
    folder.refuses(&format!("{estimate} --weight cat"), 1, &["'cat'", "scores of a class"]);
    folder.refuses(&format!("{estimate} --weight n --count n"), 1, &["'n'", "both"]);

    folder.write("codes.csv", "1.1,1.10\n0.5,0.5\n");
    let correct = "correct --train-prior 1.1=0.5,1.10=0.5 --target-prior 1.1=0.75,1.10=0.25 --probs codes.csv";
    folder.refuses(correct, 1, &["--header"]);
    assert!(folder.run(&format!("{correct} --header")).contains("0.75,0.25"));
}
