//! Many features, and many classes.

use crate::support::{ADAPT, Folder, assert_near};

/// Each class has three words of its own, and all rows have one rare word.
fn documents(counts: [usize; 2], last: usize) -> String {
    let line = |(row, class): (usize, usize)| {
        format!("{class} {}:1 {}:2 {last}:1\n", 1 + 3 * class + row % 3, 10 + row % 250)
    };
    (0..2).flat_map(|class| vec![class; counts[class]]).enumerate().map(line).collect()
}

#[test]
fn libsvm_stays_sparse_through_adapt_predict_and_eval() {
    let folder = Folder::new();
    folder.write("train.csv", documents([600, 600], 300_000));
    folder.write("batch.csv", documents([30, 90], 300_007));
    for classifier in ["logistic", "multinomial-nb"] {
        let report = folder.json(&format!(
            "{ADAPT} --classifier {classifier} --method acc --out out.csv --save model"
        ));
        assert_near(&report["target_prior"], &[0.25, 0.75], 1e-9);
        folder.run("predict --model model --target batch.csv --out again.csv");
        assert_eq!(folder.read("again.csv"), folder.read("out.csv"));
    }
    folder.refuses(
        &format!("{ADAPT} --classifier knn"),
        1,
        &["needs dense features", "1200 rows × 300000 columns"],
    );
    folder.write("study.toml", "methods = [\"acc\"]\n[[data]]\nfeatures = \"train.csv\"\n");
    assert!(folder.run("eval study.toml --out run").contains("acc"));
}

#[test]
fn a_table_serves_as_the_target_of_sparse_training() {
    let folder = Folder::new();
    folder.write("train.csv", documents([60, 60], 300));
    let row = |word: usize| {
        Vec::from_iter((1..=300).map(|i| u8::from(i == word).to_string())).join(",") + "\n"
    };
    folder.write("batch.csv", [1, 4, 5, 6].map(row).concat());
    assert_near(
        &folder.json(&format!("{ADAPT} --method acc"))["target_prior"],
        &[0.25, 0.75],
        1e-9,
    );
}

#[test]
fn many_categories_are_encoded_sparsely() {
    let folder = Folder::new();
    let rows = |count: usize, step: usize| {
        String::from_iter(
            (0..count).map(|row| format!("t{},{}\n", row * step % 2000, row * step % 2)),
        )
    };
    folder.write("train.csv", format!("town,label\n{}", rows(30_000, 1)));
    folder.write("batch.csv", format!("town,label\n{}{}", rows(100, 1), rows(100, 2)));
    assert_near(
        &folder.json(&format!("{ADAPT} --method acc"))["target_prior"],
        &[0.75, 0.25],
        1e-9,
    );
}

#[test]
fn a_negative_count_is_placed() {
    let folder = Folder::new();
    folder.write("train.csv", format!("a,b,label\n{}0.5,-1,x\n", "0.5,,x\n0,2,y\n".repeat(10)));
    folder.write("batch.csv", "a,b\n1,1\n");
    folder.refuses(
        &format!("{ADAPT} --classifier multinomial-nb"),
        1,
        &["row 21 of the data: 'b' is -1"],
    );
}

#[test]
fn of_many_classes_only_those_that_moved_are_printed() {
    let folder = Folder::new();
    let rows = String::from_iter((0..2000).map(|row| format!("c{0},c{0}\n", row % 100)));
    folder.write("holdout.csv", format!("predicted,label\n{rows}"));
    folder.write("target.csv", format!("predicted,label\n{rows}{}", "c42,c42\n".repeat(200)));
    let line = "estimate --holdout holdout.csv --target target.csv --trust-holdout";
    let shown = |flags: &str| {
        let text = folder.run(&format!("{line} {flags}"));
        Vec::from_iter((0..100).filter(|class| text.contains(&format!("\n c{class} "))))
    };
    assert_eq!(shown(""), [42]);
    assert_eq!(shown("--full").len(), 100);
}
