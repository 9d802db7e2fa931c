//! Every command in the README and the manual runs, and prints what is shown.

use crate::judges::rows;
use crate::support::{Folder, HOLDOUT, each_line, timid_scores};

#[test]
fn every_command_in_the_manual_runs() {
    let folder = Folder::new();
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let with_months = |text: &str| {
        each_line(text, |index, line| {
            format!("{},{line}", if index == 0 { "month" } else { "may" })
        })
    };
    folder.write("validation.csv", with_months(HOLDOUT));
    folder.write("survey.csv", "w,n,cat,dog\n0.5,3,0.75,0.25\n2,1,0.25,0.75\n");
    folder.write("request.csv", "cat,dog\n0.75,0.25\n");
    folder.write("production.csv", "day,cat,dog\nmon,0.75,0.25\ntue,0.25,0.75\n");
    folder.write("partly-labelled.csv", "cat,dog,label\n0.75,0.25,cat\n0.25,0.75,\n0.5,0.5,dog\n");
    let judged = [
        ("fail,fail", 90),
        ("unsure,fail", 30),
        ("pass,fail", 30),
        ("fail,pass", 6),
        ("unsure,pass", 9),
        ("pass,pass", 135),
    ];
    folder.write("judged.csv", rows("verdict,label", &judged));
    let runs = [
        ("A,fail", 1600),
        ("A,unsure", 650),
        ("A,pass", 2750),
        ("B,fail", 1320),
        ("B,unsure", 580),
        ("B,pass", 3100),
    ];
    folder.write("runs.csv", rows("system,verdict", &runs));
    let cards = [
        ("0.1,ok", 720),
        ("0.4,ok", 120),
        ("0.6,ok", 80),
        ("0.9,ok", 80),
        ("0.1,fraud", 80),
        ("0.4,fraud", 80),
        ("0.6,fraud", 120),
        ("0.9,fraud", 720),
    ];
    folder.write("cards.csv", rows("score,label", &cards));
    folder.write(
        "payments.csv",
        rows("score", &[("0.1", 6880), ("0.4", 1180), ("0.6", 820), ("0.9", 1120)]),
    );
    folder.write("scored.csv", timid_scores(1000, 1000));
    folder.write("log.csv", crate::monitor::log(1..=9));
    for (name, fixture) in [
        ("val.npy", "holdout.f16.npy"),
        ("y.npy", "labels.npy"),
        ("prod.npy", "target.fortran.npy"),
    ] {
        folder.write(name, std::fs::read(root.join("tests/fixtures").join(fixture)).unwrap());
    }
    let pages = root.join("../../docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let manual: String = pages
        .filter(|page| page.extension().is_some_and(|extension| extension == "md"))
        .chain([root.join("../../README.md")])
        .map(|page| std::fs::read_to_string(page).unwrap())
        .collect();
    let blocks = |language: &str| {
        manual
            .split(&format!("```{language}\n"))
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap())
            .collect::<Vec<_>>()
    };

    let commands: Vec<&str> = blocks("sh")
        .into_iter()
        .flat_map(str::lines)
        .filter_map(|line| line.strip_prefix("labelshift "))
        .collect();
    assert!(commands.len() > 10);
    let mut printed = String::new();
    for command in &commands {
        printed += &folder.run(command);
        if command.starts_with("pick") {
            folder.write(
                "to-label.csv",
                folder.read("to-label.csv").replace("pass,,", "pass,pass,").replace(",,", ",fail,"),
            );
        }
    }
    // Text that follows a command is part of what it prints.
    for (before, after) in
        manual.split("```\n\n```text\n").zip(manual.split("```\n\n```text\n").skip(1))
    {
        if before.lines().last().unwrap().starts_with("labelshift ") {
            for line in after.split("```").next().unwrap().lines() {
                assert!(printed.contains(line), "{line}");
            }
        }
    }
    folder.write("experiment.toml", blocks("toml")[0]);
    assert!(!folder.run("eval experiment.toml --batches 3 --out from-file").contains("failed"));
}
