//! Every command in the README and the manual runs.

use crate::support::{Folder, HOLDOUT, each_line};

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
    for (name, fixture) in [
        ("val.npy", "holdout.f16.npy"),
        ("y.npy", "labels.npy"),
        ("prod.npy", "target.fortran.npy"),
    ] {
        folder.write(name, std::fs::read(root.join("tests/fixtures").join(fixture)).unwrap());
    }
    let pages = root.join("../../docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let manual: String = pages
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
    for command in &commands {
        drop(folder.run(command));
    }
    folder.write("experiment.toml", blocks("toml")[0]);
    assert!(!folder.run("eval experiment.toml --batches 3 --out from-file").contains("failed"));
}
