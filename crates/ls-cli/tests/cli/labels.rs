//! `--use-labels`, `pick` and `--compare`.

use serde_json::Value;

use crate::support::{Folder, assert_near, each_line, timid_scores, warning_kinds};

const USE: &str = "estimate --holdout holdout.csv --target partly.csv --use-labels";
const PICK: &str = "pick --holdout holdout.csv --target target.csv --budget 80 --out picks.csv";
const PICKED: &str = "estimate --holdout holdout.csv --target target.csv --picked filled.csv";

/// The target has 1,500 cats and then 500 dogs. `partly.csv` has every 25th label.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("holdout.csv", timid_scores(200, 200));
    let rows = |keep: &dyn Fn(usize) -> bool| {
        each_line(&timid_scores(1500, 500), |index, line| {
            match (index, line.rsplit_once(',').unwrap()) {
                (0, _) => format!("id,{line}"),
                (_, (scores, label)) => {
                    format!("r{index},{scores},{}", if keep(index) { label } else { "" })
                }
            }
        })
    };
    folder.write("partly.csv", rows(&|index| index % 25 == 0));
    folder.write("all.csv", rows(&|_| true));
    folder.write(
        "target.csv",
        each_line(&rows(&|_| false), |_, line| line.rsplit_once(',').unwrap().0.to_owned()),
    );
    folder
}

/// Fills in the first labels of `picks.csv`, whose last columns are the label, the row, the weight and the size.
fn filled(folder: &Folder, count: usize) -> String {
    each_line(&folder.read("picks.csv"), |index, line| {
        let row = line.rsplit(',').nth(2).unwrap().parse::<usize>().ok().filter(|_| index <= count);
        row.map_or(line.to_owned(), |row| {
            line.replace(",,", if row <= 1500 { ",cat," } else { ",dog," })
        })
    })
}

fn width(report: &Value) -> f64 {
    report["interval"]["upper"][1].as_f64().unwrap()
        - report["interval"]["lower"][1].as_f64().unwrap()
}

#[test]
fn labels_enter_the_estimate_only_with_the_flag() {
    let folder = folder();
    let usual = folder.json("estimate --holdout holdout.csv --target target.csv");
    assert_eq!(
        folder.json(&USE.replace(" --use-labels", ""))["target_prior"],
        usual["target_prior"]
    );
    let none = folder.json(&USE.replace("partly", "target"));
    assert_eq!(
        (&none["target_prior"], warning_kinds(&none)),
        (&usual["target_prior"], vec!["no_labels", "file"])
    );
    assert_near(&folder.json(&USE.replace("partly", "all"))["target_prior"], &[0.75, 0.25], 1e-12);

    for line in [USE, "estimate --target partly.csv --use-labels"] {
        let report = folder.json(line);
        assert_near(&report["target_prior"], &[0.75, 0.25], 0.02);
        assert!(report["labels"]["rows"] == 80 && warning_kinds(&report).is_empty(), "{report}");
        let text = folder.run(line).replace('\n', " ");
        assert!(text.contains("half as wide") && text.contains("random sample"), "{text}");
    }
}

#[test]
fn labels_as_people_type_them() {
    let folder = folder();
    let clean = folder.json(USE);
    let text = folder.read("partly.csv");
    for changed in [
        text.replace(",\n", ",NA\n"),
        text.replace(",\n", ", \r\n"),
        text.replace(",cat\n", ", Cat \n"),
    ] {
        folder.write("partly.csv", changed);
        assert_eq!(folder.json(USE), clean);
    }
    folder.write("partly.csv", text.replacen(",cat\n", ",cta\n", 1));
    folder.refuses(USE, 1, &["line 26", "'cta' is none of the classes"]);
    folder.refuses(&format!("{USE} --point-only"), 2, &["--point-only"]);
    folder.refuses("estimate --target target.csv --use-labels", 1, &["no column 'label'"]);
    folder.refuses("estimate --target partly.csv --use-labels --save s", 2, &["--holdout"]);
    folder.write("one.csv", "score,label\n0.25,0\n0.5,\n");
    folder.refuses("estimate --target one.csv --use-labels", 1, &["--classes"]);
    folder.run("estimate --target one.csv --use-labels --classes 0,1");
}

#[test]
fn picked_rows_come_back_from_a_spreadsheet() {
    let folder = folder();
    let expected = folder.json(PICK)["expected_width"][1].as_f64().unwrap();
    let picks = folder.read("picks.csv");
    assert!(
        picks.starts_with("id,cat,dog,label,pick_row,pick_weight,pick_size\n")
            && picks.lines().count() == 81
    );
    folder.write("filled.csv", &picks);
    folder.refuses(PICKED, 1, &["no row has a label yet"]);

    let text = filled(&folder, 80);
    folder.write("filled.csv", &text);
    let clean = folder.json(PICKED);
    assert_near(&clean["target_prior"], &[0.75, 0.25], 0.04);
    assert!(
        (width(&clean) / expected - 1.0).abs() < 0.25 && warning_kinds(&clean).is_empty(),
        "{clean}"
    );

    let mut sorted: Vec<&str> = text.lines().collect();
    sorted[1..].sort_unstable();
    let german = format!("\u{feff}{}", sorted.join("\r\n").replace(',', ";").replace('.', ","));
    let with_notes = each_line(&text, |index, line| {
        format!("{line},{}", if index == 0 { "note" } else { "ok" })
    });
    for saved in [german, with_notes] {
        folder.write("filled.csv", saved);
        assert_eq!(folder.json(PICKED), clean);
    }

    folder.write(
        "filled.csv",
        each_line(&text, |_, line| line.splitn(4, ',').last().unwrap().to_owned()),
    );
    let blind = folder.json(PICKED);
    assert!(blind["interval"] == clean["interval"] && warning_kinds(&blind) == ["file"]);

    // The labels may also be joined to the target, or stand alone.
    let merged = each_line(&folder.read("target.csv"), |_, line| {
        text.lines()
            .find(|picked| picked.starts_with(line))
            .map_or(format!("{line},,,,"), str::to_owned)
    });
    folder.write("partly.csv", merged);
    let joined = folder.json(USE);
    for key in ["/target_prior", "/weights", "/interval/lower", "/interval/upper"] {
        let expected: Vec<f64> =
            serde_json::from_value(clean.pointer(key).unwrap().clone()).unwrap();
        assert_near(joined.pointer(key).unwrap(), &expected, 1e-12);
    }
    folder.write("partly.csv", &text);
    let alone = folder.json(USE);
    assert_near(&alone["target_prior"], &[0.75, 0.25], 0.08);
    assert!(alone["warnings"].to_string().contains("--picked") && width(&alone) > width(&clean));

    folder.write("filled.csv", filled(&folder, 30));
    let early = folder.json(PICKED);
    assert!(early["labels"]["rows"] == 30 && width(&early) > width(&clean));
    folder.run(&PICK.replace("80", "4 --seed 1"));
    folder.write("filled.csv", format!("{text}{}", filled(&folder, 4).split_once('\n').unwrap().1));
    assert!(width(&folder.json(PICKED)) < 1.05 * width(&clean));
    // Labels that were not picked cannot be weighed against those that were.
    folder.write("partly.csv", folder.read("all.csv").replacen(",cat\n", ",\n", 100));
    assert_eq!(
        warning_kinds(&folder.json(&PICKED.replace("target.csv", "partly.csv"))),
        ["labels_not_random"]
    );
}

#[test]
fn picked_rows_are_not_lost_or_joined_to_another_target() {
    let folder = folder();
    folder.run(PICK);
    let first = folder.read("picks.csv");
    folder.run(PICK);
    assert_eq!(folder.read("picks.csv"), first);
    folder.write("filled.csv", filled(&folder, 80));
    folder.refuses(&PICK.replace("picks.csv", "filled.csv"), 1, &["would be lost"]);
    folder.write("renamed.csv", filled(&folder, 80).replace("label", "human"));
    folder.refuses(&PICK.replace("picks.csv", "renamed.csv"), 1, &["would be lost"]);
    assert_eq!(
        folder.json(&PICKED.replace("filled.csv", "renamed.csv --label human")),
        folder.json(PICKED)
    );
    folder.refuses(&PICK.replace("picks.csv", "picks.xlsx"), 1, &[".csv"]);
    folder.refuses(&PICK.replace("80", "0"), 2, &["--budget"]);
    // As a holdout, they count by their pick weights.
    let as_holdout = |flags: &str| {
        folder.json(&format!("estimate --holdout filled.csv --target target.csv {flags}"))
    };
    assert_eq!(as_holdout(""), as_holdout("--holdout-weight pick_weight"));
    assert_ne!(as_holdout(""), as_holdout("--ignore pick_weight"));
}

#[test]
fn rows_are_picked_from_an_array_or_with_decimal_commas() {
    let folder = folder();
    let target = folder.read("target.csv");
    folder.run(PICK);
    let clean = folder.read("picks.csv");
    folder.write("target.csv", target.replace(',', ";").replace('.', ","));
    folder.run(PICK);
    let numbers = |text: &str| {
        text.split([',', '\n']).filter_map(|cell| cell.parse().ok()).collect::<Vec<f64>>()
    };
    assert_eq!(numbers(&folder.read("picks.csv")), numbers(&clean));

    folder.write("target.csv", target);
    folder.run(
        "correct --train-prior 0.5,0.5 --target-prior 0.5,0.5 --probs target.csv --out target.npy",
    );
    std::fs::remove_file(folder.path("picks.csv")).unwrap();
    folder.run(&PICK.replace("target.csv", "target.npy"));
    folder.write("filled.csv", filled(&folder, 80));
    assert_near(
        &folder.json(&PICKED.replace("target.csv", "target.npy"))["target_prior"],
        &[0.75, 0.25],
        0.04,
    );
}

#[test]
fn groups_are_compared_with_the_first() {
    let folder = folder();
    let group = |name: &str, cats, dogs| {
        timid_scores(cats, dogs)
            .lines()
            .skip(1)
            .map(|line| format!("{name},{line}\n"))
            .collect::<String>()
    };
    folder.write(
        "runs.csv",
        format!("system,cat,dog,label\n{}{}", group("old", 1500, 500), group("new", 1000, 1000)),
    );
    let line = "estimate --holdout holdout.csv --target runs.csv --by system --compare";
    for (flags, tolerance, note) in [
        (" --method auto:assume=label-shift", 0.02, "assume that the errors of scoring are alike"),
        (" --use-labels", 1e-12, "allow for errors of scoring that differ"),
    ] {
        let output = folder.run(&format!("{line}{flags} --json"));
        let reports: Vec<Value> =
            output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(
            reports[0].get("difference").is_none()
                && reports[1]["difference"]["lower"][1].as_f64().unwrap() > 0.15
        );
        assert_near(&reports[1]["difference"]["value"], &[-0.25, 0.25], tolerance);
        let text = folder.run(&format!("{line}{flags}")).replace('\n', " ");
        assert!(
            text.contains("difference from old") && text.contains("higher") && text.contains(note),
            "{text}"
        );
    }
    folder.refuses("estimate --holdout holdout.csv --target runs.csv --compare", 2, &["--by"]);
    folder.write("runs.csv", format!("system,cat,dog,label\n{}", group("old", 5, 5)));
    folder.refuses(line, 1, &["two groups"]);
}
