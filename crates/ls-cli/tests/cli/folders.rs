//! A folder of files as the target of each command.

use serde_json::Value;

use crate::support::Folder;

/// Cuts a sample file into three, in a folder of the same name.
fn cut(folder: &Folder, name: &str) {
    let text = folder.read(&format!("{name}.csv"));
    let lines = Vec::from_iter(text.lines());
    std::fs::create_dir(folder.path(name)).unwrap();
    for (index, part) in lines[1..].chunks(lines.len().div_ceil(3)).enumerate() {
        folder
            .write(&format!("{name}/{index}.csv"), format!("{}\n{}\n", lines[0], part.join("\n")));
    }
}

#[test]
fn a_folder_gives_the_answer_of_its_rows_in_one_file() {
    let folder = Folder::of_samples();
    for (name, line, key) in [
        ("posts", "regress --on month --positive angry", "coefficients"),
        ("log", "monitor --holdout validation.csv --time day", "target_prior"),
        (
            "production",
            "pick --holdout validation.csv --budget 50 --out picks.csv",
            "expected_width",
        ),
    ] {
        cut(&folder, name);
        let [of_folder, of_file] = [name.to_owned(), format!("{name}.csv")].map(|target| {
            std::fs::remove_file(folder.path("picks.csv")).ok();
            let output = folder.run(&format!("{line} --target {target} --json"));
            serde_json::from_str::<Value>(output.lines().last().unwrap()).unwrap()[key].clone()
        });
        crate::support::assert_near(
            &of_folder,
            &serde_json::from_value::<Vec<f64>>(of_file).unwrap(),
            1e-9,
        );
    }
}

#[test]
fn a_monitor_knows_rows_that_come_again_in_a_folder() {
    let folder = Folder::of_samples();
    cut(&folder, "log");
    let line = "monitor --holdout validation.csv --time day --state state --json --target";
    folder.run(&format!("{line} log.csv"));
    assert_eq!(folder.run(&format!("{line} log")), "");
}

#[test]
fn a_table_with_a_log_is_no_folder_of_samples() {
    let folder = Folder::of_samples();
    cut(&folder, "production");
    std::fs::create_dir(folder.path("production/_delta_log")).unwrap();
    folder.refuses(
        "estimate --holdout validation.csv --target production --submission mixes.csv",
        1,
        &["has a log"],
    );
}
