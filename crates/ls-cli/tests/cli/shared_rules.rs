//! Rules that every command shares: for labels, the positive class and settings.

use serde_json::json;

use crate::support::{ADAPT, ESTIMATE, Folder, HOLDOUT, TARGET, assert_near, features};

#[test]
fn codes_that_are_equal_as_numbers_are_two_classes() {
    let folder = Folder::new();
    let coded = |text: &str| {
        text.replace("cat", "1.1")
            .replace("dog", "1.10")
            .replace("cod", "1.1")
            .replace("tuna", "1.10")
    };
    folder.write("train.csv", coded(&features(60, 60)));
    folder.write("batch.csv", coded(&features(10, 90)));
    let report = folder.json(ADAPT);
    assert_eq!(report["classes"], json!(["1.1", "1.10"]));
    assert_near(&report["scores"]["true_prior"], &[0.1, 0.9], 1e-12);
    assert!(report["warnings"].to_string().contains("two classes"));

    let prefixed = |text: &str| coded(&text.replacen("cat,dog", "p_cat,p_dog", 1));
    folder.write("holdout.csv", prefixed(HOLDOUT));
    folder.write("target.csv", prefixed(TARGET));
    assert_near(&folder.json(ESTIMATE)["target_prior"], &[0.25, 0.75], 1e-12);
}

#[test]
fn one_number_is_spelt_in_any_way_across_files_and_flags() {
    let folder = Folder::new();
    folder.write("train.csv", features(60, 60).replace("cod", "1").replace("tuna", "2.5"));
    folder.write("batch.csv", features(10, 90).replace("cod", "1.0").replace("tuna", "2.50"));
    assert_near(&folder.json(ADAPT)["scores"]["true_prior"], &[0.1, 0.9], 1e-12);
    let steps = folder.json(
        "correct --train-prior 0=0.5,1=0.5 --target-prior 1.0=0.25,0.0=0.75 --posterior 0.75",
    );
    assert_near(&steps["posterior"], &[0.5, 0.5], 0.0);
}

#[test]
fn one_posterior_is_that_of_the_positive_class() {
    let folder = Folder::new();
    for (priors, positive) in [
        ("--train-prior yes=0.5,no=0.5 --target-prior yes=0.25,no=0.75", "yes"),
        ("--train-prior no=0.5,yes=0.5 --target-prior 0.25", "yes"),
        ("--train-prior 0.5 --target-prior 0.25 --classes 1,0", "1"),
        ("--train-prior fraud=0.5,fine=0.5 --target-prior 0.25 --positive fraud", "fraud"),
    ] {
        let line = format!("correct {priors} --posterior 0.75");
        let steps = folder.json(&line);
        assert_eq!(steps["positive"], positive);
        assert_near(&steps["posterior"], &[0.5, 0.5], 0.0);
        assert!(folder.run(&line).contains(&format!("stands for, is {positive}.")));
    }
}

#[test]
fn a_setting_out_of_range_is_refused_before_any_file_is_opened() {
    let folder = Folder::new();
    for method in ["rlls:alpha=-1", "rlls:delta=1", "kdey:bandwidth=0", "dmy:bins=1:calibration=ts"]
    {
        folder.refuses(
            &format!("adapt --train absent --target absent --method {method}"),
            2,
            &["--method", "it must be"],
        );
        folder.refuses(
            &format!("estimate --holdout absent --target absent --method {method}"),
            2,
            &["it must be"],
        );
        folder.refuses(
            &format!("eval --data absent --out run --methods {method}"),
            2,
            &["it must be"],
        );
    }
    for classifier in [
        "logistic:c=0",
        "knn:k=0",
        "tree:max_depth=0",
        "forest:n_trees=0",
        "multinomial-nb:alpha=-1",
    ] {
        folder.refuses(
            &format!("adapt --train absent --target absent --classifier {classifier}"),
            2,
            &["--classifier", "it must be"],
        );
    }
    folder.refuses("adapt --train absent --target absent --weight-epsilon 0", 2, &["above 0"]);
}
