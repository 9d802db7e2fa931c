//! Rows that are not independent: intervals, pairs, picks, folds and splits.

use std::collections::BTreeMap;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::{ESTIMATE, Folder, assert_near, each_line, timid_scores};

const COMPARE: &str = "estimate --target answers.csv --use-labels --by system --compare";

fn reports(folder: &Folder, line: &str) -> Vec<Value> {
    folder
        .run(&format!("{line} --json"))
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn width(range: &Value) -> f64 {
    range["upper"][1].as_f64().unwrap() - range["lower"][1].as_f64().unwrap()
}

/// Each row of a table so many times, after a column that numbers it.
fn repeated(table: &str, name: &str, times: usize) -> String {
    each_line(table, |row, line| match row {
        0 => format!("{name},{line}"),
        _ => vec![format!("{row},{line}"); times].join("\n"),
    })
}

#[test]
fn ten_equal_answers_to_a_question_are_worth_one() {
    let folder = Folder::new();
    folder.write("holdout.csv", timid_scores(3000, 3000));
    folder.write("target.csv", timid_scores(120, 180));
    let once = folder.json(ESTIMATE);
    for (name, flags) in
        [("question_id", ""), ("userID", ""), ("patient", ""), ("family", "--cluster family")]
    {
        folder.write("target.csv", repeated(&timid_scores(120, 180), name, 10));
        let line = format!("{ESTIMATE} {flags}");
        let report = folder.json(&line);
        assert_eq!(report["clusters"]["column"], name);
        let found = json!([
            report["effective_rows"].as_f64().unwrap() / 300.0,
            width(&report["interval"]) / width(&once["interval"])
        ]);
        assert_near(&found, &[1.0, 1.0], 0.015);
        assert!(folder.run(&line).contains(&format!("with one '{name}' are a cluster")));
    }
    assert_eq!(folder.json(ESTIMATE)["effective_rows"], 3000.0);
    folder.refuses(
        &format!("{ESTIMATE} --cluster familly"),
        1,
        &["no column 'familly'", "--cluster"],
    );

    folder.write("target.csv", repeated(&timid_scores(120, 180), "question_id", 10));
    assert_eq!(folder.json(&format!("{ESTIMATE} --ignore question_id"))["effective_rows"], 3000.0);
    // An id that never repeats changes nothing, however many there are.
    folder.write("target.csv", repeated(&timid_scores(3000, 3000), "id", 1));
    assert_eq!(folder.json(ESTIMATE)["effective_rows"], 6000.0);
}

#[test]
fn a_holdout_s_clusters_widen_the_interval() {
    let (folder, line) =
        (Folder::new(), "estimate --holdout holdout.csv --target target.csv --method acc");
    let verdicts = |counts: [usize; 4]| {
        let cells = ["no,no\n", "yes,no\n", "no,yes\n", "yes,yes\n"].iter().zip(counts);
        "verdict,label\n".to_owned()
            + &String::from_iter(cells.map(|(row, count)| row.repeat(count)))
    };
    folder.write("target.csv", verdicts([20_000, 0, 0, 20_000]));
    folder.write("holdout.csv", verdicts([160, 40, 40, 160]));
    let once = width(&folder.json(line)["interval"]);
    folder.write("holdout.csv", repeated(&verdicts([160, 40, 40, 160]), "question", 5));
    assert_near(&json!([width(&folder.json(line)["interval"]) / once]), &[1.0], 0.03);
}

#[test]
fn shared_questions_pair_the_groups() {
    // All 400 questions have labels. B gets right what A does, and 20 more.
    let folder = Folder::new();
    let word = |is_right: bool| if is_right { "pass" } else { "fail" };
    let question = |q: usize| {
        let verdict = word(q < 180);
        format!(
            "{q},A,{verdict},{}\n{q},B,{verdict},{}\n{q},C,{verdict},{}\n",
            word(q < 200),
            word(q < 220),
            word(q < 219 || q == 300)
        )
    };
    folder.write(
        "answers.csv",
        "question,system,verdict,label\n".to_owned() + &String::from_iter((0..400).map(question)),
    );
    let found = reports(&folder, COMPARE);
    let difference = &found[1]["difference"];
    // The paired differences have the variance 0.05 × 0.95, and two comparisons need z = 2.24.
    assert_near(
        &json!([difference["value"][1], width(difference)]),
        &[0.05, 2.0 * 2.24 * (0.0475_f64 / 400.0).sqrt()],
        0.003,
    );
    assert_eq!(difference["paired"], true);
    assert_eq!(
        Vec::from_iter(found.iter().map(|group| &group["could_be_highest"][1])),
        [false, true, true]
    );
    assert!(folder.run(COMPARE).replace('\n', " ").contains("could be highest in 'B' or 'C'"));

    let unpaired = reports(&folder, &format!("{COMPARE} --ignore question"));
    assert!(width(&unpaired[1]["difference"]) > 0.15 && unpaired[0]["could_be_highest"][1] == true);

    let from_b = reports(&folder, &format!("{COMPARE} --reference B"));
    assert!(from_b[1].get("difference").is_none());
    assert_near(&from_b[0]["difference"]["value"], &[0.05, -0.05], 1e-9);
    folder.refuses(&format!("{COMPARE} --reference D"), 1, &["no group 'D'", "A, B, C"]);
}

#[test]
fn whole_questions_are_picked_before_any_label_exists() {
    for outputs in [
        ["verdict", "bad", "good"],
        ["score", "0.2", "0.9"],
        ["p_fail,p_pass", "0.8,0.2", "0.1,0.9"],
    ] {
        let folder = Folder::new();
        // The first 300 of 1,000 questions fail, and the judge misses a third of those.
        let row = |row: usize| {
            format!("{},s{},{}\n", row / 4, row % 4, outputs[1 + usize::from(row / 4 >= 200)])
        };
        folder.write(
            "answers.csv",
            format!("question,system,{}\n{}", outputs[0], String::from_iter((0..4000).map(row))),
        );
        let picked = folder.json("pick --target answers.csv --budget 800 --out picks.csv");
        assert_eq!([&picked["picked"], &picked["clusters"]], [800, 200]);
        assert_eq!(picked["expected_width"].is_null(), outputs[0] == "verdict");

        let mut sizes = BTreeMap::new();
        let mut labelled = String::new();
        for line in folder.read("picks.csv").lines() {
            let question: Option<usize> = line.split(',').next().unwrap().parse().ok();
            *sizes.entry(question).or_insert(0) += 1;
            labelled +=
                &(line.replacen(",,", if question < Some(300) { ",fail," } else { ",pass," }, 1)
                    + "\n");
        }
        assert!(sizes.values().skip(1).all(|&size| size == 4));
        folder.write("labelled.csv", labelled);
        let report = folder.json("estimate --target answers.csv --picked labelled.csv");
        assert_near(&report["target_prior"], &[0.3, 0.7], 0.06);
        // 200 questions give a width of about 0.09, and 800 independent rows would give half of that.
        assert!(width(&report["interval"]) > 0.07, "{report}");
    }
}

/// Six rows for each patient, whose features say nothing of the label. With no `jitter` they are copies.
fn noise(jitter: f64) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let mut text = "patient,a,b,label\n".to_owned();
    for patient in 0..200 {
        let [a, b]: [f64; 2] = rng.random();
        for _ in 0..6 {
            text += &format!(
                "P{patient},{:.6},{b:.6},{}\n",
                a + jitter * rng.random::<f64>(),
                patient % 2
            );
        }
    }
    text
}

#[test]
fn folds_and_splits_keep_a_patient_and_the_copies_of_a_row_together() {
    let without_ids =
        |text: String| each_line(&text, |_, line| line.split_once(',').unwrap().1.to_owned());
    for (table, flags) in [
        (noise(1e-3), ""),
        (noise(1e-3), "--ignore patient"),
        (noise(1e-3).replace("patient", "ward"), "--cluster ward"),
        (without_ids(noise(0.0)), ""),
    ] {
        let folder = Folder::new();
        folder.write("train.csv", table);
        let report = folder.json(&format!(
            "adapt --train train.csv --target train.csv --classifier knn:k=3 {flags}"
        ));
        // A fold that had seen the patient would have a log loss of 0.
        assert!(report["calibration"]["log_loss"].as_f64().unwrap() > 0.69, "{flags}: {report}");

        folder.run(&format!("eval --data train.csv --classifiers knn:k=3 --methods cc --splits 1 --batches 1 --protocol natural --out run --export-batches {flags}"));
        let batches = folder.read("run/batches.csv");
        let patients = |line: usize| {
            let rows = batches.lines().nth(line).unwrap().rsplit(',').next().unwrap().split(' ');
            Vec::from_iter(rows.map(|row| row.parse::<usize>().unwrap() / 6))
        };
        let source = patients(1);
        assert!(
            source.len() == 840 && patients(2).iter().all(|patient| !source.contains(patient)),
            "{flags}"
        );
    }
}

#[test]
fn a_monitor_allows_for_clusters() {
    // Each day has 50 users with 20 equal rows, and the mix stays still.
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let folder = Folder::new();
    folder.write("holdout.csv", timid_scores(2000, 2000));
    let pool = timid_scores(2000, 2000);
    let pool = Vec::from_iter(pool.lines().skip(1));
    let user = |user: usize| {
        format!("{},{user},{}\n", user / 50, pool[rng.random_range(0..4000)]).repeat(20)
    };
    folder.write(
        "log.csv",
        "day,user_id,cat,dog,label\n".to_owned() + &String::from_iter((0..1500).map(user)),
    );
    let alarms = |flags: &str| {
        let periods = reports(
            &folder,
            &format!("monitor --holdout holdout.csv --target log.csv --time day {flags}"),
        );
        periods.iter().map(|period| period["alarms"].as_array().unwrap().len()).sum::<usize>()
    };
    assert!(alarms("") == 0 && alarms("--ignore user_id") > 2);
}
