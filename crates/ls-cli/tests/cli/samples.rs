//! A folder of samples, in LeQua's layout.

use std::fmt::Write;

use serde_json::Value;

use crate::support::{Folder, HOLDOUT, assert_near};

const ADAPT: &str = "adapt --train train.csv --target catches";
const EVAL: &str =
    "eval --data train.csv --samples catches --prevalences prevalences.csv --out run";

fn rows(text: &str) -> Vec<Vec<&str>> {
    text.lines().map(|line| line.split(',').collect()).collect()
}

fn numbers(cells: &[&str]) -> Vec<f64> {
    cells.iter().map(|cell| cell.parse().unwrap()).collect()
}

/// Sample `i` has `i` rows that are sure of a dog and one of a cat. PACC's share of dogs is `2 × mean − 0.5`.
fn of_scores(n_samples: usize) -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("days")).unwrap();
    for day in 0..n_samples {
        let text = match day % 2 {
            0 => format!("cat,dog\n0.75,0.25\n{}", "0.25,0.75\n".repeat(day)),
            _ => format!("dog,cat\r\n0.25,0.75\r\n{}", "0.75,0.25\r\n".repeat(day)),
        };
        folder.write(&format!("days/{day}.txt"), text);
    }
    folder.write("days/.DS_Store", "\0");
    folder
}

#[test]
fn each_file_is_a_group_and_a_row_of_the_submission() {
    let folder = of_scores(70);
    let line = "estimate --holdout holdout.csv --target days --method pacc --submission mixes.txt --out all.csv";
    assert!(folder.run(line).contains("The shares of all 70"));
    let written = folder.read("mixes.txt");
    let written = rows(&written);
    assert_eq!((&written[0][..], written.len()), (&["id", "cat", "dog"][..], 71));
    for (day, row) in written[1..].iter().enumerate() {
        let dogs = day as f64 / (day + 1) as f64;
        assert_near(&Value::from(numbers(row)), &[day as f64, 1.0 - dogs, dogs], 1e-9);
    }
    let corrected = folder.read("all.csv");
    assert_eq!(corrected.lines().count(), 1 + 70 * 71 / 2);
    assert!(
        corrected.starts_with("sample_file,")
            && corrected.lines().last().unwrap().starts_with("69,")
    );
}

#[test]
fn a_folder_gives_what_one_file_with_groups_gives() {
    let folder = Folder::of_samples();
    let production = folder.read("production.csv");
    let (header, body) = production.split_once('\n').unwrap();
    let mut joined = format!("{header},part\n");
    std::fs::create_dir(folder.path("parts")).unwrap();
    let lines = Vec::from_iter(body.lines());
    for (part, lines) in lines.chunks(lines.len() / 40).enumerate() {
        folder.write(&format!("parts/{part}.csv"), format!("{header}\n{}\n", lines.join("\n")));
        for line in lines {
            writeln!(joined, "{line},{part}").unwrap();
        }
    }
    folder.write("joined.csv", joined);
    let run = |target: &str| {
        folder.run(&format!("estimate --holdout validation.csv --compare --json --target {target}"))
    };
    assert_eq!(run("parts"), run("joined.csv --by part"));
}

#[test]
fn adapt_and_eval_give_the_same_mixes_near_the_truth() {
    let folder = Folder::of_samples();
    let printed = folder.run(&format!("{EVAL} --methods cc,auto,pcc,dmx"));
    assert!(printed.contains("* is significantly worse than auto"), "{printed}");
    let (results, truths) = (folder.read("run/results.csv"), folder.read("prevalences.csv"));
    let results = rows(&results);
    let column = results[0].iter().position(|name| *name == "estimated_prior").unwrap();
    for method in ["auto", "cc", "dmx"] {
        folder.run(&format!("{ADAPT} --method {method} --submission mixes.csv"));
        let mixes = folder.read("mixes.csv");
        let own = Vec::from_iter(results.iter().filter(|row| row[2] == method));
        assert_eq!(own.len(), 12);
        for ((row, mix), truth) in own.iter().zip(&rows(&mixes)[1..]).zip(&rows(&truths)[1..]) {
            let found = Value::from(numbers(&Vec::from_iter(row[column].split(' '))));
            assert_near(&found, &numbers(&mix[1..]), 1e-9);
            assert!(row[column + 1] == mix[0] && mix[0] == truth[0]);
            if method != "cc" {
                assert_near(&found, &numbers(&truth[1..]), 0.12);
            }
        }
    }
    for name in ["ranks", "train-diagonal", "train-shift", "train-bias"] {
        assert!(folder.read(&format!("run/figures/{name}.svg")).starts_with("<svg xmlns"));
    }
    assert!(folder.read("run/figures/train-diagonal.svg").contains("<polygon"));

    // The reference is no part of the results, so another one needs no new run.
    let printed = folder.run(&format!("{EVAL} --methods cc,auto,pcc,dmx --reference pcc"));
    assert!(printed.contains('†') && printed.contains("worse than pcc"));
    folder.write("catches/3.txt", folder.read("catches/4.txt"));
    folder.refuses(&format!("{EVAL} --methods cc,auto,pcc,dmx"), 1, &["other settings or data"]);
}

#[test]
fn each_sample_s_rows_are_rescaled_for_its_own_mix() {
    let folder = Folder::of_samples();
    folder.run(&format!("{ADAPT} --method pacc --out all.csv"));
    folder.run("adapt --train train.csv --target catches/10.txt --method pacc --strategy rescale --out one.csv");
    let all = folder.read("all.csv");
    let own = Vec::from_iter(all.lines().filter_map(|line| line.strip_prefix("10,")));
    assert_eq!(own, Vec::from_iter(folder.read("one.csv").lines().skip(1)));
    assert_eq!(all.lines().count(), 1 + 12 * 250);
}

#[test]
fn features_that_are_named_by_number_bind_by_name() {
    let folder = Folder::new();
    let line = |class: usize, row: usize| {
        Vec::from_iter(
            (0..9).map(|j| format!("{:.2}", (4 * class) as f64 + ((row * (j + 3)) as f64).sin())),
        )
        .join(",")
    };
    let header = "0,1,2,3,4,5,6,7,8";
    folder.write(
        "train.txt",
        format!(
            "label,{header}\n{}",
            String::from_iter((0..90).map(|row| format!("{},{}\n", row % 3, line(row % 3, row))))
        ),
    );
    std::fs::create_dir(folder.path("dev")).unwrap();
    for class in 0..3 {
        folder.write(
            &format!("dev/{class}.txt"),
            format!("{header}\n{}", String::from_iter((0..40).map(|row| line(class, row) + "\n"))),
        );
    }
    let output = folder
        .command("adapt --train train.txt --target dev --method cc --submission mixes.txt")
        .output()
        .unwrap();
    assert!(!String::from_utf8_lossy(&output.stderr).contains("header"));
    assert_eq!(folder.read("mixes.txt"), "id,0,1,2\n0,1,0,0\n1,0,1,0\n2,0,0,1\n");
}

#[test]
fn what_does_not_fit_is_named() {
    let folder = of_scores(3);
    folder.write("holdout.csv", format!("{HOLDOUT}{}", HOLDOUT.split_once('\n').unwrap().1));
    let eval =
        "eval --scores holdout.csv --samples days --prevalences true.csv --methods pacc --out run";
    for (text, parts) in [
        ("id,cat,dog\n0,1,0\n1,0.5,0.5\n", &["no row for the sample '2'"][..]),
        ("id,cat,dog\n0,1,0\n1,0.5,0.5\n1,0.5,0.5\n", &["line 4", "has a row already"]),
        ("id,cat,dog\n0,100,0\n", &["line 2", "sum to 1"]),
        ("id,cat,dog\n0,1.5,-0.5\n", &["line 2", "from 0 to 1"]),
        ("id,0,1\n0,1,0\n", &["one for each of the classes"]),
    ] {
        folder.write("true.csv", text);
        folder.refuses(eval, 1, parts);
    }
    folder.write("true.csv", "id,dog,cat,note\n2.txt,0.667,0.333,a\n0,0,1,b\n1,0.5,0.5,c\n");
    folder.refuses(&format!("{eval} --reference em"), 2, &["one of the methods: pacc"]);
    assert!(folder.run(eval).contains("0.000111"));

    let estimate = "estimate --holdout holdout.csv --target days";
    folder.refuses(&format!("{estimate} --submission days/mixes.txt"), 2, &["part of an input"]);
    folder.write("days/notes.txt", "id,note\n1,rain\n");
    folder.refuses(estimate, 1, &["notes.txt", "move it out"]);
    folder.write("days/1.csv", "cat,dog\n1,0\n");
    folder.refuses(estimate, 1, &["two files are the sample '1'"]);
    Folder::of_samples().refuses(&format!("{ADAPT} --save model"), 2, &["name one of its files"]);
}

#[test]
fn columns_that_are_out_of_place_bind_by_name_or_are_refused() {
    let folder = Folder::new();
    let row = |row: usize, end: &str| {
        format!("{}{end},{}{end},{}{end}", 9 * (row % 2) + row % 3, row % 5, row % 7)
    };
    let lines = |rows, line: &dyn Fn(usize) -> String| {
        String::from_iter((0..rows).map(|row| line(row) + "\n"))
    };
    let reversed = |line: String| Vec::from_iter(line.rsplit(',')).join(",");
    let adapt = "adapt --train train.txt --target target.txt --method cc";
    for end in [".5", ""] {
        folder.write(
            "train.txt",
            format!("label,0,1,2\n{}", lines(80, &|i| format!("{},{}", i % 2, row(i, end)))),
        );
        folder.write(
            "target.txt",
            format!("2,1,0\n{}", lines(30, &|i| reversed(row(2 * i + 1, end)))),
        );
        // Whole numbers below could as well have this row for data.
        if end.is_empty() {
            folder.refuses(adapt, 1, &["`--header`"]);
        }
        let flag = if end.is_empty() { "--header" } else { "" };
        assert_near(&folder.json(&format!("{adapt} {flag}"))["target_prior"], &[0.0, 1.0], 1e-12);
        folder.write("target.txt", lines(30, &|i| format!("{},{}", i + 1, row(i, end))));
        folder.refuses(adapt, 1, &["one column more"]);
    }
}

#[test]
fn a_correction_that_was_saved_for_a_folder_applies_to_it() {
    let folder = of_scores(3);
    folder.write("days/_late.txt", "Cat,Dog\n1,0\n0,1\n0,1\n");
    folder.write("days/_SUCCESS", "");
    folder
        .run("estimate --holdout holdout.csv --target days --method pacc --save fit --out all.csv");
    folder.run("correct --quantifier fit --probs days --out again.csv");
    assert_eq!(folder.read("again.csv"), folder.read("all.csv"));
    assert_eq!(folder.read("all.csv").matches("_late,").count(), 3);
    folder.refuses("correct --quantifier fit --probs days/1.txt", 1, &["give --probs a folder"]);
}
