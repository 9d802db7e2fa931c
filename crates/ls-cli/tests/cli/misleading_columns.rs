//! Columns whose names or values would mislead a reader that took them as they come.

use crate::support::{Folder, assert_near, each_line, features, timid_scores, warning_kinds};

#[test]
fn a_predicted_class_called_label_is_not_used_for_the_truth() {
    let folder = Folder::new();
    // A tenth of the rows are dogs, and the model says so of three tenths. Each ten have labels, or none do.
    let row = |row: u32| {
        let class = |is_dog| if is_dog { "dog" } else { "cat" };
        let truth = if (row / 10).is_multiple_of(5) { class(row.is_multiple_of(10)) } else { "" };
        let score = [0.9, 0.6, 0.6].get(row as usize % 10).unwrap_or(&0.95);
        format!("{},{score},{truth}\n", class(row % 10 < 3))
    };
    for name in ["gold", "human_label"] {
        let rows = String::from_iter((0..1000).map(row));
        folder.write("said.csv", format!("label,score,{name}\n{rows}"));
        let line = "estimate --target said.csv --use-labels";
        folder.refuses(line, 1, &["predicted class", &format!("--label {name}")]);
        let report = folder.json(&format!("{line} --label {name}"));
        assert_near(&report["target_prior"], &[0.9, 0.1], 0.01);
    }
}

#[test]
fn the_weights_of_surveys_and_the_sizes_of_groups_are_not_passed_over() {
    let folder = Folder::new();
    let line = "estimate --holdout holdout.csv --target drawn.csv --method pacc";
    let with_column = |name: &str| {
        folder.write("drawn.csv", format!("cat,dog,{name}\n0.75,0.25,30\n0.25,0.75,10\n"));
    };
    for name in [
        "WTMEC2YR",
        "_LLCPWT",
        "PERWT",
        "pspwght",
        "overallweight",
        "wtssall",
        "pw",
        "size",
        "len",
        "count_star()",
    ] {
        with_column(name);
        folder.refuses(line, 1, &["looks like", "--weight"]);
    }
    for name in ["birthwt", "bwt", "wtp", "file_size", "star_count"] {
        with_column(name);
        folder.run(line);
    }
}

#[test]
fn scores_on_another_scale_are_told_to_be_divided() {
    let folder = Folder::new();
    let rows = (0..200).map(|row| format!("{},{}\n", 5 * row, u8::from(row > 120)));
    folder.write("risks.csv", "score,label\n".to_owned() + &String::from_iter(rows));
    for flags in ["", " --score-columns score"] {
        let line = format!("estimate --holdout risks.csv --target risks.csv{flags}");
        folder.refuses(&line, 1, &["'score' go past 1", "divide"]);
    }
}

#[test]
fn people_s_names_and_numbered_rows_stay_out_of_a_model() {
    let folder = Folder::new();
    let person = |row: usize| format!("Person {}", row % 40);
    let number = |row: usize| (100 + 3 * row).to_string();
    let columns: [(&str, &dyn Fn(usize) -> String); 3] =
        [("patient_name", &person), ("surname", &person), ("case_no", &number)];
    for (name, cell) in columns {
        let with_column = |row: usize, line: &str| match row {
            0 => format!("{name},{line}"),
            _ => format!("{},{line}", cell(row)),
        };
        folder.write("named.csv", each_line(&features(100, 100), with_column));
        folder.run("adapt --train named.csv --target named.csv --save model");
        let model =
            String::from_utf8_lossy(&std::fs::read(folder.path("model")).unwrap()).into_owned();
        assert!(!model.contains("Person") && !model.contains(name), "{name}");
    }
}

#[test]
fn a_mistyped_year_does_not_become_the_monitor_s_present() {
    let folder = Folder::new();
    let log = |odd: &'static str| {
        let dated = move |row: usize, line: &str| match row {
            0 => format!("day,{line}"),
            7 => format!("{odd},{line}"),
            8 => format!("{}9,{line}", &odd[..9]),
            _ => format!("2026-03-02,{line}"),
        };
        folder.write("log.csv", each_line(&timid_scores(60, 40), dated));
    };
    let line = "monitor --holdout holdout.csv --target log.csv --time day --state state";
    log("2062-03-02");
    folder.refuses(line, 1, &["2062-03-02", "mend their time"]);
    assert!(!folder.path("state").exists());
    log("2026-03-03");
    folder.run(line);
}

#[test]
fn a_category_that_is_called_a_name_stays_a_feature() {
    let folder = Folder::new();
    let with_column = |row: usize, line: &str| match row {
        0 => format!("country_full_name,{line}"),
        _ => format!("Country {},{line}", row % 25),
    };
    folder.write("named.csv", each_line(&features(100, 100), with_column));
    let report = folder.json("adapt --train named.csv --target named.csv");
    assert!(!warning_kinds(&report).contains(&"identifier_column"));
}
