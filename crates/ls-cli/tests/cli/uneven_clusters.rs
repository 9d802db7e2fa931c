//! Clusters that are few, counted, or labelled in one place.

use serde_json::Value;

use crate::support::{ADAPT, Folder, assert_near, each_line, features, timid_scores};

fn width(report: &Value) -> f64 {
    let end = |name: &str| report["interval"][name][1].as_f64().unwrap();
    end("upper") - end("lower")
}

#[test]
fn a_cluster_on_one_counted_line_is_that_of_its_rows_written_out() {
    let folder = Folder::new();
    let lines = |copies: usize, count: &str| {
        let of_question = |question: usize| {
            let (dog, label) = (
                0.1 + 0.1 * (question % 9) as f64,
                ["cat", "dog"][usize::from(question % 9 + question % 4 > 5)],
            );
            let label = if question.is_multiple_of(5) { label } else { "" };
            format!("q{question},{dog:.1},{},{label}{count}\n", question % 7).repeat(copies)
        };
        String::from_iter((0..200).map(of_question))
    };
    folder.write("counted.csv", "question,p_dog,x,label,n\n".to_owned() + &lines(1, ",10"));
    folder.write("written.csv", "question,p_dog,x,label\n".to_owned() + &lines(10, ""));
    for (command, key) in
        [("estimate --use-labels", "/interval/upper"), ("regress --on x", "/standard_errors")]
    {
        let [counted, written] = ["counted.csv --count n", "written.csv"].map(|target| {
            folder.json(&format!("{command} --target {target}")).pointer(key).unwrap().clone()
        });
        assert_near(&counted, &serde_json::from_value::<Vec<f64>>(written).unwrap(), 1e-3);
    }
}

#[test]
fn the_labels_of_a_single_cluster_settle_nothing() {
    let folder = Folder::new();
    let row = |row: usize| {
        let label = if row < 100 { ["cat", "dog"][usize::from(row.is_multiple_of(3))] } else { "" };
        format!("{},0.{},{label}\n", row / 100, 1 + row % 9)
    };
    folder.write(
        "sites.csv",
        "site,p_dog,label\n".to_owned() + &String::from_iter((0..2000).map(row)),
    );
    assert!(width(&folder.json("estimate --target sites.csv --use-labels --cluster site")) > 0.9);
}

#[test]
fn a_few_patients_among_features_are_clusters_or_are_asked_about() {
    let folder = Folder::new();
    let with_patients = |patients: usize| {
        each_line(&features(150, 150), |row, line| match row {
            0 => format!("patient_id,{line}"),
            _ => format!("p{},{line}", row % patients),
        })
    };
    folder.write("batch.csv", with_patients(5));
    folder.write("train.csv", with_patients(15));
    assert!(folder.json(ADAPT)["warnings"].to_string().contains("taken for clusters"));
    folder.write("train.csv", with_patients(5));
    let advised = folder.advised(ADAPT);
    assert!(advised.len() == 2 && advised.iter().all(|output| output.status.success()));
}

#[test]
fn two_speakers_come_with_the_way_to_leave_them_out() {
    let folder = Folder::new();
    let speaker = |row: usize| if row == 0 { "speaker" } else { ["agent", "caller"][row % 2] };
    folder.write(
        "target.csv",
        each_line(&timid_scores(50, 50), |row, line| format!("{},{line}", speaker(row))),
    );
    let report = folder.json("estimate --holdout holdout.csv --target target.csv");
    assert!(report["warnings"].to_string().contains("--ignore speaker"));
}

#[test]
fn a_monitor_keeps_its_column_of_clusters() {
    let folder = Folder::of_samples();
    let line = "monitor --holdout validation.csv --target log.csv --time day --state state";
    folder.run(line);
    folder.refuses(&format!("{line} --cluster day"), 1, &["weighting"]);
}
