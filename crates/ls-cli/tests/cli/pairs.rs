//! The features in pairs: each pair works or is refused with a reason, and neither is ignored.

use serde_json::Value;

use crate::support::{Folder, each_line, timid_scores};

/// Its flags, and the key of the report that they change.
const FEATURES: [(&str, &str); 7] = [
    ("--holdout-by month", "/history/periods"),
    ("--use-labels", "/target_prior"),
    ("--weight w", "/target_prior"),
    ("--count n", "/rows"),
    ("--by site", "/group"),
    ("--cost dog=5", "/decisions/thresholds/0/score"),
    ("--sets 0.8", "/sets/expected_size"),
];

const ESTIMATE: &str = "estimate --holdout holdout.csv --target target.csv --ignore w,n";
const MONITOR: &str = "monitor --holdout holdout.csv --target target.csv --time day --ignore w,n";
const ADAPT: &str = "adapt --train train.csv --target target.csv --ignore day,site,w,n";
const PICK: &str =
    "pick --holdout holdout.csv --target target.csv --budget 50 --out picked.csv --ignore w,n";

fn folder() -> Folder {
    let folder = Folder::new();
    let holdout = each_line(&timid_scores(300, 300), |row, line| {
        if row == 0 { format!("month,{line}") } else { format!("{},{line}", row % 5) }
    });
    folder.write("holdout.csv", &holdout);
    folder.write("train.csv", timid_scores(300, 300));
    folder.write("dated-train.csv", holdout);
    let target = each_line(&timid_scores(400, 200), |row, line| {
        let (scores, label) = line.rsplit_once(',').unwrap();
        let label = if row % 4 == 0 || row % 7 == 0 { label } else { "" };
        let columns =
            format!("{},{},{},{}", row % 3, ["east", "west"][row % 2], 1 + row / 200, 1 + row % 5);
        format!("{},{scores},{label}", if row == 0 { "day,site,w,n" } else { &columns })
    });
    folder.write("target.csv", target);
    folder
}

/// The report on the last group or period.
fn report(folder: &Folder, line: &str) -> Value {
    let line = if line.contains("--holdout-by") {
        line.replace("train.csv", "dated-train.csv")
    } else {
        line.into()
    };
    serde_json::from_str(folder.run(&format!("{line} --json")).lines().last().unwrap()).unwrap()
}

/// Beside any other feature, each still changes its key.
fn assert_all_pairs_count(command: &str, refused: &[&str]) {
    let folder = folder();
    let taken = Vec::from_iter(FEATURES.iter().filter(|(flags, _)| !refused.contains(flags)));
    let alone = Vec::from_iter(
        taken.iter().map(|(flags, _)| report(&folder, &format!("{command} {flags}"))),
    );
    for (i, (first, first_key)) in taken.iter().enumerate() {
        for (j, (second, second_key)) in taken.iter().enumerate().skip(i + 1) {
            let both = report(&folder, &format!("{command} {first} {second}"));
            for (key, without) in [(first_key, &alone[j]), (second_key, &alone[i])] {
                assert!(
                    both.pointer(key).is_some_and(
                        |value| !value.is_null() && Some(value) != without.pointer(key)
                    ),
                    "{command} {first} {second}: {key}"
                );
            }
        }
    }
    assert_refused(&folder, command, refused);
}

fn assert_refused(folder: &Folder, command: &str, refused: &[&str]) {
    for flags in refused {
        let reason = format!("takes no {}: ", flags.split(' ').next().unwrap());
        folder.refuses(&format!("{command} {flags}"), 2, &[&reason]);
    }
}

#[test]
fn estimate_takes_every_pair() {
    assert_all_pairs_count(ESTIMATE, &[]);
}

#[test]
fn monitor_takes_every_pair_but_groups() {
    assert_all_pairs_count(MONITOR, &["--by site"]);
}

#[test]
fn adapt_takes_every_pair_but_groups_and_labels() {
    assert_all_pairs_count(ADAPT, &["--by site", "--use-labels"]);
}

#[test]
fn pick_takes_weights_and_its_rows_are_no_random_sample_for_a_monitor() {
    let folder = folder();
    let width = |flags: &str| report(&folder, &format!("{PICK} {flags}"))["expected_width"].clone();
    assert_ne!(width("--weight w"), width(""));
    assert_refused(
        &folder,
        PICK,
        &["--by site", "--count n", "--use-labels", "--cost dog=5", "--sets 0.8"],
    );

    let joined = each_line(&folder.read("target.csv"), |row, line| {
        format!(
            "{line},{}",
            if row == 0 {
                "pick_weight"
            } else if line.ends_with(',') {
                ""
            } else {
                "3"
            }
        )
    });
    folder.write("target.csv", joined);
    folder.refuses(&format!("{MONITOR} --use-labels"), 1, &["were picked", "random sample"]);
}

#[test]
fn a_saved_fit_stands_for_the_holdout_beside_each_feature() {
    let folder = folder();
    let (history, _) = FEATURES[0];
    folder.run(&format!("estimate --holdout holdout.csv {history} --save fit"));
    for command in [ESTIMATE, MONITOR] {
        let saved = command.replace("--holdout holdout.csv", "--quantifier fit");
        for (flags, _) in
            FEATURES[1..].iter().filter(|(flags, _)| command == ESTIMATE || *flags != "--by site")
        {
            let direct = report(&folder, &format!("{command} {history} {flags}"));
            assert_eq!(report(&folder, &format!("{saved} {flags}")), direct, "{saved} {flags}");
        }
        folder.refuses(&format!("{saved} {history}"), 2, &["cannot be used with"]);
    }
}

#[test]
fn a_saved_correction_writes_the_same_rows_with_each_feature() {
    let folder = folder();
    let added = |file: &str| {
        let text = folder.read(file);
        let first = text.lines().next().unwrap().split(',').position(|name| name == "cat").unwrap();
        each_line(&text, |_, line| line.splitn(first + 1, ',').last().unwrap().to_owned())
    };
    let correct = "correct --quantifier today --probs target.csv --out later.csv";
    for (flags, _) in FEATURES {
        folder.run(&format!("{ESTIMATE} {flags} --out now.csv --save today"));
        folder.run(correct);
        assert!(added("now.csv") == added("later.csv"), "{flags}");
    }
    assert_refused(
        &folder,
        correct,
        &["--holdout-by month", "--use-labels", "--weight w", "--count n", "--sets 0.8"],
    );
}

#[test]
fn a_saved_fit_s_single_score_is_not_read_as_the_other_class_s() {
    let folder = Folder::of_samples();
    folder.run("estimate --holdout cards.csv --positive fraud --save fit");
    let asked = "--positive ok --recall 0.9";
    folder.refuses(
        &format!("estimate --quantifier fit --target payments.csv {asked}"),
        2,
        &["that of 'fraud'"],
    );
    for name in ["cards.csv", "payments.csv"] {
        folder.write(name, folder.read(name).replacen("score", "fraud", 1));
    }
    let report =
        folder.json(&format!("estimate --holdout cards.csv --target payments.csv {asked}"));
    let fraud =
        report["classes"].as_array().unwrap().iter().position(|name| name == "fraud").unwrap();
    assert!((report["target_prior"][fraud].as_f64().unwrap() - 0.05).abs() < 0.01);
    assert_eq!(report["decisions"]["positive"], "ok");
}

#[test]
fn a_monitor_shows_the_class_that_it_watches_and_no_share_that_labels_contradict() {
    let folder = Folder::of_samples();
    let monitor = "monitor --holdout validation.csv --target log.csv --time day --positive dog";
    let text = folder.run(&format!("{monitor} --below cat=0.5 --cost cat=5"));
    let header = String::from_iter(text.lines().filter(|line| line.starts_with(" period")));
    assert!(header.contains(" cat ") && header.contains("threshold on dog"), "{header}");
    assert!(text.contains("rose from") && text.starts_with("Alarm in"), "{text}");
    folder.write(
        "log.csv",
        each_line(&folder.read("log.csv"), |row, line| {
            format!("{line},{}", if row == 0 { "label" } else { "cat" })
        }),
    );

    let output = folder.run(&format!("{monitor} --use-labels --json"));
    for line in output.lines() {
        let period: serde_json::Value = serde_json::from_str(line).unwrap();
        let share = period["target_prior"][1].as_f64().unwrap();
        for alarm in period["alarms"].as_array().unwrap() {
            assert!(alarm["size"].as_f64().unwrap() <= share, "{line}");
        }
    }
}

#[test]
fn an_experiment_names_the_flags_that_it_does_not_use() {
    let folder = Folder::of_samples();
    for (index, (flags, unused)) in [
        (
            "--ignore month --batches 2 --retrain --classifiers forest",
            &["--classifiers", "--retrain"][..],
        ),
        ("--by month --batches 2 --protocol uniform", &["--by"]),
        ("--by month --batches 2", &["--batches"]),
    ]
    .into_iter()
    .enumerate()
    {
        let line = format!(
            "eval --scores validation.csv --methods pacc --splits 1 --out run{index} {flags}"
        );
        let output = folder.command(&line).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        let named = notes
            .lines()
            .filter_map(|note| note.strip_prefix("warning: ")?.split_once(" is not used"));
        assert!(
            output.status.success() && named.map(|(flag, _)| flag).eq(unused.iter().copied()),
            "{notes}"
        );
    }
}
