//! Every command in the manual and in the help runs on the sample files, and prints what is shown.

use std::path::Path;

use crate::support::{Folder, assert_near};

fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)).unwrap()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect()
}

/// Runs the lines that are commands, in a new folder, and gives all that they print.
fn run_all(lines: &str) -> String {
    let lines = lines.replace("\\\n", "");
    let commands =
        Vec::from_iter(lines.lines().filter_map(|line| line.trim().strip_prefix("labelshift ")));
    if commands.is_empty() {
        return String::new();
    }
    let folder = Folder::of_samples();
    commands.into_iter().map(|command| folder.run(command)).collect()
}

#[test]
fn each_page_runs_on_its_own() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").read_dir().unwrap();
    let names = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let mut shown = 0;
    for name in names
        .filter(|name| name.ends_with(".md"))
        .chain(["README.md".into(), "crates/ls-cli/README.md".into()])
    {
        let page = page(&name);
        let printed = run_all(&blocks(&page, "sh").concat());
        // Text that follows a command is part of what it prints.
        let parts = Vec::from_iter(page.split("```\n\n```text\n"));
        for pair in parts
            .windows(2)
            .filter(|pair| pair[0].lines().last().unwrap().starts_with("labelshift "))
        {
            for line in pair[1].split("```").next().unwrap().lines() {
                assert!(printed.contains(line), "{name}: {line}\n{printed}");
                shown += 1;
            }
        }
    }
    assert!(shown > 5);
}

#[test]
fn the_examples_of_each_command_run() {
    for command in
        ["demo", "estimate", "correct", "adapt", "predict", "pick", "regress", "monitor", "eval"]
    {
        let help = Folder::new().run(&format!("{command} --help"));
        assert!(!run_all(help.split_once("\nExample").unwrap().1).is_empty(), "{command}");
    }
}

#[test]
fn the_help_opens_with_the_simple_case() {
    let help = Folder::new().run("estimate --help");
    let first = help.split_once("Options:\n").unwrap().1.split("\n\n").next().unwrap();
    let flags = Vec::from_iter(first.split_whitespace().filter(|word| word.starts_with("--")));
    assert_eq!(flags, ["--holdout", "--target", "--out", "--help"]);
}

#[test]
fn the_samples_hold_what_the_manual_says_and_replace_nothing() {
    let folder = Folder::of_samples();
    assert_eq!(folder.read("experiment.toml"), blocks(&page("docs/experiments.md"), "toml")[0]);
    let labelled =
        folder.json("estimate --holdout judged.csv --target runs.csv --picked labelled.csv");
    assert_near(&labelled["target_prior"], &[0.45, 0.55], 0.04);
    assert_eq!(labelled["labels"]["rows"], 200);

    let own = Folder::new();
    let before = own.read("train.csv");
    own.refuses("demo --files .", 2, &["train.csv is there already"]);
    assert!(own.read("train.csv") == before && !own.path("validation.csv").exists());
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md", "CHANGELOG.md"].map(|name| root.join(name)));
    for path in pages.filter(|path| path.extension().unwrap() == "md") {
        for rest in std::fs::read_to_string(&path).unwrap().split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_heading = |line: &str| {
                let words = line.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                line.starts_with('#')
                    && words.replace(|c: char| !c.is_alphanumeric() && c != '-', "") == anchor
            };
            let has_heading = || std::fs::read_to_string(&target).unwrap().lines().any(is_heading);
            assert!(
                target.exists() && (anchor.is_empty() || has_heading()),
                "{}: {link}",
                path.display()
            );
        }
    }
}
