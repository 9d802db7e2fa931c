//! Files of a judge's verdicts.

use crate::support::{Folder, assert_near, each_line, warning_kinds};

const ESTIMATE: &str = "estimate --holdout judged.csv --target runs.csv";

/// So many rows of each line, each with an identifier.
pub fn rows(header: &str, lines: &[(&str, usize)]) -> String {
    let lines = lines.iter().map(|(line, count)| format!("{line}\n").repeat(*count));
    let text = format!("{header}\n{}", lines.collect::<String>());
    each_line(
        &text,
        |index, line| if index == 0 { format!("id,{line}") } else { format!("{index},{line}") },
    )
}

/// The judge says the three words to 70%, 20% and 10% of failures, and to 5%, 15% and 80% of passes.
/// The target has one failure to three passes.
fn judged(column: &str, [low, middle, high]: [&str; 3]) -> Folder {
    let folder = Folder::new();
    let counts = [
        (low, "fail", 280),
        (middle, "fail", 80),
        (high, "fail", 40),
        (low, "pass", 20),
        (middle, "pass", 60),
        (high, "pass", 320),
    ];
    let lines = counts.map(|(said, label, _)| format!("{said},{label}"));
    let lines: Vec<_> =
        lines.iter().zip(counts).map(|(line, (.., count))| (line.as_str(), count)).collect();
    folder.write("judged.csv", rows(&format!("{column},label"), &lines));
    folder.write("runs.csv", rows(column, &[(low, 850), (middle, 650), (high, 2500)]));
    folder
}

#[test]
fn verdicts_of_any_spelling_give_the_rate() {
    for (column, words) in [
        ("verdict", ["fail", "unsure", "pass"]),
        ("Judge", ["no", "N/A", "yes"]),
        ("grade", ["1", "3", "5"]),
        ("rating", ["1.5", "3", "4.5"]),
        ("predicted", ["fail", "unsure", "pass"]),
        ("gpt", ["C", "B", "A"]),
    ] {
        let folder = judged(column, words);
        let report = folder.json(ESTIMATE);
        assert_near(&report["target_prior"], &[0.25, 0.75], 0.005);
        assert!(warning_kinds(&report).is_empty(), "{report}");
        assert!(folder.run(ESTIMATE).contains(&format!("verdicts in '{column}'")));
        let stated = folder.json(&format!("{ESTIMATE} --verdict {column}"));
        assert!(
            stated["target_prior"] == report["target_prior"] && warning_kinds(&stated).is_empty()
        );
    }
}

#[test]
fn a_saved_judge_estimates_and_corrects() {
    let folder = judged("verdict", ["fail", "unsure", "pass"]);
    let report = folder.json(&format!("{ESTIMATE} --save judge.quantifier --out first.csv"));
    folder.run("estimate --holdout judged.csv --save fit");
    assert_eq!(folder.json("estimate --quantifier fit --target runs.csv"), report);
    folder.run("correct --quantifier judge.quantifier --probs runs.csv --out second.csv");
    assert_eq!(folder.read("first.csv"), folder.read("second.csv"));
    // Of the 2,500 that the judge passes, 2,400 do.
    let last: f64 = folder.read("first.csv").rsplit(',').nth(1).unwrap().parse().unwrap();
    assert!((last - 0.96).abs() < 0.005, "{last}");
}

#[test]
fn verdicts_work_with_labels_and_no_holdout() {
    let folder = Folder::new();
    for words in [["fail", "pass"], ["bad", "good"]] {
        let [low, high] =
            words.map(|word| ["fail", "pass", ""].map(|label| format!("{word},{label}")));
        let lines = [
            (&*low[0], 45),
            (&low[1], 5),
            (&low[2], 950),
            (&high[0], 30),
            (&high[1], 120),
            (&high[2], 2850),
        ];
        folder.write("runs.csv", rows("verdict,label", &lines));
        let report = folder.json("estimate --target runs.csv --use-labels");
        assert_near(&report["target_prior"], &[0.375, 0.625], 1e-9);
        // The strata's own deviation is 0.026.
        assert_near(&report["interval"]["lower"], &[0.375 - 0.055, 0.625 - 0.055], 0.004);
    }
}

#[test]
fn verdicts_that_cannot_be_read_are_refused() {
    let folder = judged("gpt", ["C", "B", "A"]);
    let runs = folder.read("runs.csv");
    folder.write("runs.csv", runs.replacen(",C", ",", 1));
    folder.refuses(ESTIMATE, 1, &["line 2", "the verdict is missing"]);
    folder.write("runs.csv", runs.replace(",C", ",D").replace(",B", ",E"));
    folder.refuses(ESTIMATE, 1, &["line 2", "label some rows"]);
    folder.write("runs.csv", runs);
    let holdout = folder.read("judged.csv");
    folder.write(
        "judged.csv",
        each_line(&holdout, |index, line| {
            format!(
                "{line},{}",
                if index == 0 { "topic" } else { ["x", "y"][usize::from(index > 300)] }
            )
        }),
    );
    folder.refuses(ESTIMATE, 1, &["`--verdict gpt`", "`--verdict topic`"]);
    folder.run(&format!("{ESTIMATE} --verdict gpt"));
    folder.write("judged.csv", holdout.replacen(",fail", ",odd", 5).replace(",B,", ",A,"));
    folder.write("runs.csv", "gpt\nA\nC\n");
    folder.refuses(ESTIMATE, 1, &["2 different verdicts for 3 classes"]);
}

#[test]
fn long_files_are_read_to_their_end() {
    let folder = judged("verdict", ["fail", "unsure", "pass"]);
    let lines =
        [("fail,fail", 5), ("pass,pass", 5), ("fail,", 30_000), ("pass,", 30_000), ("unsure,", 1)];
    folder.write("runs.csv", rows("verdict,label", &lines));
    assert_eq!(folder.json("estimate --target runs.csv --use-labels")["rows"], 60_011);
    folder.run("pick --holdout judged.csv --target runs.csv --budget 30000 --out picks.csv");
    folder.write(
        "picks.csv",
        folder.read("picks.csv").replace("pass,,", "pass,pass,").replace(",,", ",fail,"),
    );
    assert_eq!(folder.json(&format!("{ESTIMATE} --picked picks.csv"))["labels"]["rows"], 30_000);
}

#[test]
fn other_columns_do_not_pass_for_the_verdicts_in_silence() {
    let folder = judged("verdict", ["fail", "unsure", "pass"]);
    let holdout = folder.read("judged.csv");
    let with = |name: &str, cells: [&str; 2]| {
        each_line(&holdout, |index, line| {
            format!("{line},{}", if index == 0 { name } else { cells[index % 2] })
        })
    };
    let line = "estimate --holdout judged.csv --target judged.csv";
    for holdout in [
        with("cost", ["0.25", "0.5"]),
        with("cost", ["0.25", "0.5"]).replace("pass", "good"),
        with("confidence", ["0.75", "0.5"]).replace(",fail,", ",bad,"),
    ] {
        folder.write("judged.csv", holdout);
        assert!(folder.run(line).contains("verdicts in 'verdict'"));
    }
    folder.write("judged.csv", with("judge", ["small", "large"]).replace("verdict", "result"));
    folder.refuses(line, 1, &["`--verdict result`", "`--verdict judge`"]);
    folder.write("runs.csv", "verdict,label\npass,pass\nfail,fail\npass,pas\npass,\n");
    assert!(
        folder.json("estimate --target runs.csv --use-labels")["warnings"]
            .to_string()
            .contains("'pas'")
    );
}

#[test]
fn a_verdict_that_the_holdout_lacks_could_be_of_any_class() {
    let folder = judged("verdict", ["fail", "unsure", "pass"]);
    let runs = folder.read("runs.csv");
    let with_days = |text: &str| {
        each_line(text, |index, line| format!("{line},{}", if index == 0 { "day" } else { "1" }))
    };
    let more = runs.clone() + &String::from_iter((5000..6000).map(|id| format!("{id},unparsed\n")));
    for line in [ESTIMATE, "monitor --holdout judged.csv --target runs.csv --time day"] {
        folder.write("runs.csv", with_days(&runs));
        let known = folder.json(line);
        folder.write("runs.csv", with_days(&more));
        let all = folder.json(line);
        // One row in five is unparsed, so the bounds are 0.8 lower and 0.8 upper + 0.2.
        let moved = |key: &str, by: f64| {
            [0, 1].map(|class| 0.8 * known["interval"][key][class].as_f64().unwrap() + by)
        };
        assert_near(&all["interval"]["lower"], &moved("lower", 0.0), 1e-6);
        assert_near(&all["interval"]["upper"], &moved("upper", 0.2), 1e-6);
        assert_near(&all["target_prior"], &[0.25, 0.75], 0.005);
        assert_eq!(all["rows"], 5000);
    }
}
