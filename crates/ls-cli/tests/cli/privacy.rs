//! What saved files hold, who may read them, and which files no output replaces.

use crate::monitor::log;
use crate::support::{ADAPT, Folder, each_line, features, timid_scores};

const ESTIMATE: &str = "estimate --holdout holdout.csv --target target.csv";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("holdout.csv", timid_scores(3000, 2000));
    folder.write("target.csv", log(7..=7));
    folder.write("train.csv", features(60, 40));
    folder.write("new.csv", features(20, 40));
    folder
}

#[test]
fn a_serving_file_is_too_small_to_hold_the_rows_and_cannot_estimate() {
    let folder = folder();
    for method in ["auto", "pacc", "em-bcts", "kdey"] {
        folder
            .run(&format!("{ESTIMATE} --method {method} --sets 0.9 --save served --out batch.csv"));
        assert!(folder.read("served").len() < 12_000, "{method}");
        folder.run("correct --quantifier served --probs target.csv --out alone.csv");
        assert_eq!(folder.read("alone.csv"), folder.read("batch.csv"));
    }
    folder.refuses(
        "estimate --quantifier served --target target.csv",
        1,
        &["saved for serving", "no target"],
    );
}

#[test]
fn a_file_that_holds_rows_does_not_show_their_order() {
    let folder = folder();
    let rows = |file: &str| {
        let saved: serde_json::Value =
            serde_json::from_str(folder.read(file).split_once('\n').unwrap().1).unwrap();
        ["/holdout/part/posteriors", "/holdout/part/labels", "/classifier/neighbors/labels"]
            .map(|part| saved.pointer(part).cloned())
    };
    let save = || {
        folder.run("estimate --holdout holdout.csv --save fit");
        folder.run(&format!("{ADAPT} --classifier knn --save model"));
        [rows("fit"), rows("model")]
    };
    let before = save();
    for file in ["holdout.csv", "train.csv"] {
        let text = folder.read(file);
        let mut lines: Vec<&str> = text.lines().collect();
        lines[1..].reverse();
        folder.write(file, lines.join("\n"));
    }
    assert!(before[0][0].is_some() && before[1][2].is_some() && before == save());
}

#[cfg(unix)]
#[test]
fn a_file_that_holds_rows_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let folder = folder();
    for line in [
        "estimate --holdout holdout.csv --save saved",
        &format!("{ADAPT} --classifier knn --save saved"),
        "monitor --holdout holdout.csv --target target.csv --time day --state saved",
    ] {
        folder.run(line);
        assert_eq!(folder.path("saved").metadata().unwrap().permissions().mode() & 0o777, 0o600);
        std::fs::remove_file(folder.path("saved")).unwrap();
    }
}

#[test]
fn a_model_lists_no_identifier() {
    let folder = folder();
    let cells: [fn(usize) -> String; 3] = [
        |row| format!("someone{}@example.org", row / 20),
        |row| format!("someone{row}"),
        |row| format!("someone{}", row / 3),
    ];
    for (name, cell) in ["contact", "who", "user_id"].into_iter().zip(cells) {
        let with_column = |index: usize, line: &str| {
            format!("{},{line}", if index == 0 { name.to_owned() } else { cell(index) })
        };
        folder.write("train.csv", each_line(&features(60, 40), with_column));
        folder.write("new.csv", each_line(&features(20, 40), with_column));
        folder.run(&format!("{ADAPT} --save model"));
        assert!(!folder.read("model").contains("someone"), "{name}");
        folder.write("new.csv", features(20, 40));
        folder.run("predict --model model --target new.csv --out out.csv");
    }
}

#[test]
fn no_output_replaces_typed_labels_or_a_state() {
    let folder = folder();
    folder.run("monitor --holdout holdout.csv --target target.csv --time day --state log.state");
    folder.write(
        "picked.csv",
        "cat,dog,label,pick_row,pick_weight,pick_size\n0.5,0.5,dog,3,400,1 of 400\n",
    );
    for file in ["log.state", "picked.csv"] {
        let before = folder.read(file);
        folder.refuses(&format!("{ESTIMATE} --save {file}"), 1, &[file, "would be lost"]);
        folder.refuses(
            &format!(
                "monitor --holdout holdout.csv --target target.csv --time day --report {file}"
            ),
            1,
            &["would be lost"],
        );
        assert_eq!(folder.read(file), before);
    }
    folder.refuses(&format!("{ESTIMATE} --out picked.csv"), 1, &["would be lost"]);
}
