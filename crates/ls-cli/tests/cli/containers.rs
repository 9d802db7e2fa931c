//! Archives, folders and typed columns, and what is carried from them to the output.

use std::path::Path;

use crate::support::{ADAPT, ESTIMATE, Folder, HOLDOUT, assert_near};

const CORRECT: &str = "correct --train-prior 0.5,0.5 --target-prior 0.5,0.5 --probs";

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)).unwrap()
}

#[test]
fn packed_files_and_parquet_of_each_shape() {
    let folder = Folder::new();
    for target in [
        "csv.zip",
        "csv.bz2",
        "csv.xz",
        "csv.zst",
        "npz",
        "list.parquet",
        "pairs.parquet",
        "spark.parquet",
        "typed.parquet",
    ] {
        let report =
            folder.json(&ESTIMATE.replace("target.csv", &format!("$FIXTURES/target.{target}")));
        assert_near(&report["target_prior"], &[0.25, 0.75], 1e-9);
    }
    let report = folder
        .json(&format!("{} --label y", ESTIMATE.replace("holdout.csv", "$FIXTURES/holdout.npz")));
    assert_near(&report["target_prior"], &[0.25, 0.75], 1e-9);

    folder.write("target.csv", "[\n [0.75, 0.25],\n [0.25, 0.75],\n [0.125, 0.875]\n]");
    assert_near(&folder.json(ESTIMATE)["target_prior"], &[0.25, 0.75], 1e-9);
    folder.write("target.csv", b"ARROW1\0\0");
    folder.refuses(ESTIMATE, 1, &["Feather", ".parquet"]);
    folder.refuses(
        &ESTIMATE.replace("target.csv", "$FIXTURES/formula.xlsx"),
        1,
        &["cell B2", "no saved value"],
    );
}

#[test]
fn a_folder_of_parts_has_its_partitions_as_columns() {
    let folder = Folder::new();
    for part in ["site=a%2Fb/part-0", "site=c/part-0", "site=c/part-1"] {
        std::fs::create_dir_all(folder.path(&format!("parts/{part}")).parent().unwrap()).unwrap();
        folder.write(&format!("parts/{part}.parquet"), fixture("target.parquet"));
    }
    folder.write("parts/_SUCCESS", "");
    let line = ESTIMATE.replace("target.csv", "parts");
    let reports = folder.run(&format!("{line} --by site --json"));
    for (report, (group, rows)) in reports.lines().zip([("a/b", 3), ("c", 6)]) {
        let report: serde_json::Value = serde_json::from_str(report).unwrap();
        assert!(report["group"] == group && report["rows"] == rows);
        assert_near(&report["target_prior"], &[0.25, 0.75], 1e-9);
    }
    folder.refuses(&format!("{line} --out parts/out.parquet"), 2, &["part of an input"]);
    folder.write("parts/site=c/part-2.parquet", fixture("target.list.parquet"));
    folder.refuses(&line, 1, &["part-2.parquet", "columns are not those of"]);
}

#[test]
fn carried_columns_come_out_as_they_went_in() {
    let folder = Folder::new();
    folder.write(
        "notes.csv",
        "note,cat,dog\n  a ,0.5,0.5\n\" \"\"b\"\",\nc\",0.5,0.5\n007,0.5,0.5\n",
    );
    assert_eq!(
        folder.run(&format!("{CORRECT} notes.csv")),
        "note,cat,dog,predicted\n  a ,0.5,0.5,cat\n\" \"\"b\"\",\nc\",0.5,0.5,cat\n007,0.5,0.5,cat\n"
    );

    use parquet::arrow::arrow_reader::ParquetRecordBatchReader;
    folder.write("in.parquet", fixture("target.typed.parquet"));
    folder.run(&format!("{CORRECT} in.parquet --classes cat,dog --out out.parquet"));
    let carried = |name: &str| {
        let file = std::fs::File::open(folder.path(name)).unwrap();
        ParquetRecordBatchReader::try_new(file, 100)
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .project(&[0, 1, 2, 3, 4])
            .unwrap()
            .columns()
            .to_vec()
    };
    assert_eq!(carried("out.parquet"), carried("in.parquet"));
}

#[test]
fn our_own_output_is_read_back() {
    let folder = Folder::new();
    folder.write("holdout.csv", HOLDOUT.replace("dog", "=1+1"));
    folder.write("target.csv", folder.read("target.csv").replace("dog", "=1+1"));
    folder.run(&format!("{CORRECT} target.csv --out out.csv"));
    assert!(folder.read("out.csv").starts_with("cat,'=1+1,"));
    assert_near(
        &folder.json(&ESTIMATE.replace("target.csv", "out.csv"))["target_prior"],
        &[0.25, 0.75],
        1e-9,
    );
}

#[test]
fn no_row_is_lost_in_silence() {
    let folder = Folder::new();
    for rest in ["0.5,0.5,ok\n", "0.5,0.5,\"3 inch\n"] {
        folder.write("target.csv", format!("cat,dog,note\n0.5,0.5,ok\n0.5,0.5,\"12 inch\n{rest}"));
        folder.refuses(ESTIMATE, 1, &["line 3", "not closed"]);
    }
    folder.write("target.csv", "cat,dog,note\n0.5,0.5,\"12\n0.5,0.5,3\"\n");
    assert!(
        folder.json(ESTIMATE)["warnings"].to_string().contains("line 2: a quoted cell holds lines")
    );

    folder.write("target.csv", crate::support::TARGET);
    folder.write("holdout.csv", format!("Model scores, week 12\n\n{HOLDOUT}"));
    assert_near(&folder.json(ESTIMATE)["target_prior"], &[0.25, 0.75], 1e-9);

    folder.write("train.csv", format!("0,1,2\n{}", "3,4,0\n1,2,1\n".repeat(10)));
    folder.write("batch.csv", "3,4\n3,4\n1,2\n");
    assert!(folder.json(ADAPT)["warnings"].to_string().contains("line 1 was taken for the header"));
}

#[test]
fn tables_of_features_keep_their_meaning() {
    let folder = Folder::new();
    let line = "adapt --train $FIXTURES/train.parquet --target batch.csv --method acc";
    folder.write("batch.csv", "x\n0\n0\n0\n9\n");
    let report = folder.json(line);
    assert_eq!(report["classes"], serde_json::json!(["NA", "SA"]));
    assert_near(&report["target_prior"], &[0.75, 0.25], 1e-9);
    assert!(folder.run(line).contains("the labels in column 'region'"));

    folder.write("train.csv", crate::support::features(60, 60).replacen("east", "East", 1));
    folder.write("batch.csv", crate::support::features(10, 90));
    assert!(folder.json(ADAPT)["warnings"].to_string().contains("'East' and 'east'"));

    folder.write("train.csv", "1 0:2 1:1\n2 1:2\n".repeat(10));
    folder.write("batch.csv", "1 1:2 2:1\n");
    folder.refuses(ADAPT, 1, &["counted from 1", "from 0"]);
    folder.write("batch.csv", "1,2 0:2 1:1\n");
    folder.refuses(ADAPT, 1, &["line 1", "several labels"]);
}

#[test]
fn a_large_file_gives_the_same_bytes_on_any_number_of_threads() {
    let folder = Folder::new();
    let row = |row: u32| {
        format!(
            "g{},{},{:.6}\n",
            row % 3,
            f64::from(row % 997) / 1e3,
            1.0 - f64::from(row % 997) / 1e3
        )
    };
    folder.write(
        "target.csv",
        "day,cat,dog\n".to_owned() + &(0..150_000).map(row).collect::<String>(),
    );
    let run = |threads: u8| {
        (
            folder.run(&format!("{ESTIMATE} --by day --json --out out.csv --threads {threads}")),
            folder.read("out.csv"),
        )
    };
    let alone = run(1);
    assert!(alone.1.lines().count() == 150_001 && alone == run(5));
}
