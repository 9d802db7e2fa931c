//! `--stacked` and `--normalize` beside other columns and flags.

use serde_json::Value;

use crate::support::{Folder, assert_near};

#[test]
fn stacked_scores_keep_their_groups() {
    let folder = Folder::new();
    // PACC gives dogs the share `2 × their mean score − 1/2`.
    folder.write(
        "stacked.csv",
        "site,score\n".to_owned() + &"a,0.375\na,0.625\nb,0.625\nb,0.375\n".repeat(5),
    );
    let output = folder.run("estimate --holdout holdout.csv --target stacked.csv --stacked --by site --method pacc --json");
    let reports =
        Vec::from_iter(output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_near(&reports[0]["target_prior"], &[0.25, 0.75], 1e-9);
    assert_near(&reports[1]["target_prior"], &[0.75, 0.25], 1e-9);
}

#[test]
fn items_are_picked_with_no_holdout() {
    let folder = Folder::new();
    let item = |item: usize| format!("{item},a,0.5\n{item},b,0.3\n{item},c,0.2\n");
    folder
        .write("long.csv", "item,class,score\n".to_owned() + &String::from_iter((0..40).map(item)));
    for layout in ["--item-column item", "--stacked"] {
        let picked =
            folder.json(&format!("pick --target long.csv {layout} --budget 10 --out picks.csv"));
        assert_eq!(
            (&picked["rows"], &picked["classes"]),
            (&40.into(), &serde_json::json!(["a", "b", "c"])),
            "{layout}"
        );
    }
}

#[test]
fn a_saved_fit_takes_a_target_that_is_to_be_normalised() {
    let folder = Folder::new();
    folder.run("estimate --holdout holdout.csv --method pacc --save fit");
    folder.write("halved.csv", "cat,dog\n0.375,0.125\n0.125,0.375\n0.0625,0.4375\n");
    let report = folder.json("estimate --quantifier fit --target halved.csv --normalize");
    assert_near(&report["target_prior"], &[0.25, 0.75], 1e-9);
}
