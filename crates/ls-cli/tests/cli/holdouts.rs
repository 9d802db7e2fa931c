//! A holdout that the classifier may have been trained on.

use crate::support::{Folder, each_line, warning_kinds};

/// The holdout has no error, though its scores promise one in seven. The target's are far less sure.
fn too_right() -> Folder {
    let folder = Folder::new();
    let line = |dog: f64| format!("{:.4},{dog:.4}", 1.0 - dog);
    let holdout = (0..1000).map(|row| {
        let doubt = 0.05 + 0.2 * f64::from(row) / 1000.0;
        if row % 2 == 0 { line(doubt) + ",cat\n" } else { line(1.0 - doubt) + ",dog\n" }
    });
    folder.write("holdout.csv", "cat,dog,label\n".to_owned() + &String::from_iter(holdout));
    let target = (0..1000).map(|row| line(0.2 + 0.6 * f64::from(row) / 1000.0) + ",1\n");
    folder.write("target.csv", "cat,dog,day\n".to_owned() + &String::from_iter(target));
    folder
}

#[test]
fn it_is_refused_whatever_is_asked_for() {
    let folder = too_right();
    for command in ["estimate", "estimate --point-only", "monitor --time day"] {
        let line = format!("{command} --holdout holdout.csv --target target.csv");
        folder.refuses(&line, 1, &["trained on the holdout", "--trust-holdout"]);
        folder.run(&format!("{line} --trust-holdout"));
    }
}

#[test]
fn a_saved_fit_stays_trusted() {
    let folder = too_right();
    let line = "estimate --quantifier fit --target target.csv";
    folder.run("estimate --holdout holdout.csv --save fit");
    folder.refuses(line, 1, &["--trust-holdout"]);
    folder.run("estimate --holdout holdout.csv --save fit --trust-holdout");
    folder.run(line);
}

#[test]
fn weights_that_are_nearly_equal_add_no_evidence() {
    let folder = Folder::new();
    let rows =
        "cat,dog,label\n".to_owned() + &"1,0,cat\n0.2,0.8,cat\n0,1,dog\n0.8,0.2,dog\n".repeat(6);
    let weight = |row: usize| if row == 0 { "w".to_owned() } else { format!("1.00{}", row % 10) };
    folder.write("holdout.csv", each_line(&rows, |row, line| format!("{line},{}", weight(row))));
    let report =
        folder.json("estimate --holdout holdout.csv --holdout-weight w --target target.csv");
    assert!(!warning_kinds(&report).contains(&"trained_on_holdout"));
}
