//! Checks on public data sets, in the folder that `LS_DATA_DIR` names (see `docs/benchmarks.md`).

use crate::support::{Folder, warning_kinds};

#[test]
#[ignore = "needs LS_DATA_DIR"]
fn every_raw_file_and_set_of_posteriors_is_read() {
    let folder = Folder::new();
    let check = |line: String, rows: usize, classes: usize| {
        let report = folder.json(&line);
        assert!(
            report["rows"] == rows && report["classes"].as_array().unwrap().len() == classes,
            "{line}"
        );
        assert!(!warning_kinds(&report).contains(&"not_converged"), "{line}");
        report
    };
    for (name, rows, classes) in [
        ("haberman.data", 306, 2),
        ("winequality-red.csv", 1599, 6),
        ("breast-cancer-wisconsin.data", 699, 2),
        ("obesity-head.csv", 400, 7),
        ("academic-success-head.csv", 300, 3),
        ("PhishingData.arff", 1353, 3),
        ("heart_scale", 270, 2),
        ("Smarket.csv", 1250, 2),
    ] {
        let report = check(
            format!("adapt --train $DATA/raw/{name} --target $DATA/raw/{name}"),
            rows,
            classes,
        );
        assert_eq!(report["scores"]["rows"], rows, "{name}");
        assert_eq!(
            warning_kinds(&report).contains(&"identifier_column"),
            name.starts_with("breast"),
            "{name}"
        );
    }
    for (name, rows, classes) in [
        ("mnist", 10_000, 10),
        ("cifar10", 10_000, 10),
        ("cifar100", 10_000, 100),
        ("20news", 7_532, 20),
        ("imdb", 25_000, 2),
        ("cifar10-vgg", 10_000, 10),
        ("cifar10-alexandari-valid", 10_000, 10),
        ("cifar10-alexandari-shifted", 1_000, 10),
    ] {
        let holdout = format!("$DATA/posteriors/{}", name.replace("shifted", "valid"));
        let files = format!(
            "--holdout {holdout}.probs.npy --holdout-labels {holdout}.labels.npy --target $DATA/posteriors/{name}.probs.npy"
        );
        check(format!("estimate --method pacc {files}"), rows, classes);
    }
}

#[test]
#[ignore = "needs LS_DATA_DIR"]
fn adapting_beats_the_unadapted_classifier_on_shifted_batches() {
    for name in ["dry-bean", "academic-success"] {
        let folder = Folder::new();
        let table = std::fs::read_to_string(format!(
            "{}/tabular/{name}.csv",
            std::env::var("LS_DATA_DIR").unwrap()
        ))
        .unwrap();
        let lines: Vec<&str> = table.lines().collect();
        folder.run(&format!("eval --data $DATA/tabular/{name}.csv --methods cc --splits 1 --batches 5 --export-batches --out run"));
        let exported = folder.read("run/batches.csv");
        let mut gain = 0.0;
        for (index, export) in exported.lines().skip(1).enumerate() {
            let rows = export
                .rsplit(',')
                .next()
                .unwrap()
                .split(' ')
                .map(|row| lines[1 + row.parse::<usize>().unwrap()]);
            folder.write(
                if index == 0 { "train.csv" } else { "batch.csv" },
                [lines[0]].into_iter().chain(rows).collect::<Vec<_>>().join("\n"),
            );
            if index > 0 {
                let scores = &folder.json(crate::support::ADAPT)["scores"];
                gain += scores["accuracy_after"].as_f64().unwrap()
                    - scores["accuracy_before"].as_f64().unwrap();
            }
        }
        assert!(gain > 0.0, "{name}: {gain}");
    }
}

#[test]
#[ignore = "needs LS_DATA_DIR"]
fn the_published_ordering_holds_on_cifar10() {
    let folder = Folder::new();
    folder.run("eval $FIXTURES/../../../../benches/experiments/cifar10.toml --data-dir $DATA --methods em-bcts,bbse-hard,em --out run");
    let summary = folder.read("run/summary.md").replace('*', "");
    let row = summary
        .lines()
        .filter(|line| line.starts_with("| cifar10-alexandari-valid"))
        .nth(1)
        .unwrap();
    let medians: Vec<f64> = row.split('|').flat_map(|cell| cell.trim().parse()).collect();
    assert!(medians.len() == 3 && medians.is_sorted(), "{row}");
}
