//! Nothing is lost, text stays text, and damage and excess are refused.

use std::process::Stdio;

use crate::support::{ADAPT, ESTIMATE, Folder, TARGET};

const CORRECT: &str = "correct --train-prior 0.5,0.5 --target-prior 0.5,0.5 --probs target.csv";

#[test]
fn an_output_never_replaces_an_input() {
    let folder = Folder::new();
    std::fs::hard_link(folder.path("target.csv"), folder.path("link.csv")).unwrap();
    for line in [
        format!("{ESTIMATE} --out ./holdout.csv"),
        format!("{CORRECT} --out link.csv"),
        format!("{ADAPT} --save train.csv"),
    ] {
        folder.refuses(&line, 2, &["is an input"]);
    }
    assert_eq!(folder.read("target.csv"), TARGET);
}

#[test]
fn a_late_error_leaves_the_old_output_alone() {
    let folder = Folder::new();
    folder.write("out.csv", "old");
    folder.write("target.csv", format!("cat,dog\n{}0.5,x\n", "0.5,0.5\n".repeat(140_000)));
    folder.refuses(&format!("{CORRECT} --out out.csv"), 1, &["line 140002"]);
    assert_eq!(
        (folder.read("out.csv").as_str(), folder.path("").read_dir().unwrap().count()),
        ("old", 5)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_not() {
    let folder = Folder::new();
    folder.refuses(&format!("{CORRECT} --out /dev/full"), 1, &["No space left"]);
    folder.write("target.csv", format!("cat,dog\n{}", "0.5,0.5\n".repeat(50_000)));
    let mut child =
        folder.command(CORRECT).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn text_cannot_become_a_formula() {
    let folder = Folder::new();
    folder.write("target.csv", "note,=a,-1\n@SUM(A1),0.5,0.5\n+1,0.25,0.75\n-2+3,0.25,0.75\n");
    assert_eq!(
        folder.run(CORRECT),
        "note,'=a,-1,predicted\n'@SUM(A1),0.5,0.5,'=a\n+1,0.25,0.75,-1\n'-2+3,0.25,0.75,-1\n"
    );
}

#[test]
fn claims_and_sizes_past_the_limits_are_refused() {
    let folder = Folder::new();
    let npy = |shape: &str| {
        [
            b"\x93NUMPY\x01\x00\x76\x00".as_slice(),
            format!(
                "{:<117}\n",
                format!("{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}, }}")
            )
            .as_bytes(),
        ]
        .concat()
    };
    for (content, cause) in [
        (npy("(100000000000, 2)"), "promises 1600000000000 bytes"),
        (npy("(99999999999, 99999999999)"), "header is damaged"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "header is damaged"),
        (b"1 4000000000:1\n".to_vec(), "past the limits"),
        ("1,".repeat(100_001).into_bytes(), "limit of 100000"),
        (format!("cat,dog\n\"{}", "x".repeat(34 << 20)).into_bytes(), "limit of 16 MiB"),
    ] {
        folder.write("target.csv", content);
        folder.refuses(ESTIMATE, 1, &[cause]);
    }
    for name in ["target.parquet", "holdout.xlsx", "target.csv.gz", "target.fortran.npy"] {
        let whole =
            std::fs::read(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        folder.write("target.csv", &whole[..whole.len() - 9]);
        folder.refuses(ESTIMATE, 1, &["target.csv: "]);
    }
    folder.write(
        "train.csv",
        "name,label\n".to_owned()
            + &(0..4002).map(|row| format!("n{},{}\n", row / 2, row % 2)).collect::<String>(),
    );
    folder.refuses(ADAPT, 1, &["'name' has 2001 different texts"]);
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let folder = Folder::new();
    let predict = "predict --model model --target batch.csv";
    folder.run(&format!("{ADAPT} --save model"));
    let model = folder.read("model");
    for (content, cause) in [
        (model.replace("tuna", "tune"), "damaged"),
        (model[..model.len() / 2].to_owned(), "cut short"),
        (model.replacen("model 1", "model 9", 1), "version 9"),
        (TARGET.to_owned(), "not a labelshift model"),
    ] {
        folder.write("model", content);
        folder.refuses(predict, 1, &[cause]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn outputs_that_are_streams_or_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let appending = |line: &str, file: &str| {
        let file = std::fs::File::options().append(true).open(folder.path(file)).unwrap();
        folder.command(line).stdout(file).output().unwrap().status.code()
    };
    assert_eq!(appending(&format!("{CORRECT} --out -"), "target.csv"), Some(2));
    assert_eq!(folder.read("target.csv"), TARGET);
    folder.write("log", "old\n");
    assert_eq!(appending(&format!("{CORRECT} --out /dev/stdout"), "log"), Some(0));
    assert_eq!(folder.read("log"), format!("old\n{}", folder.run(CORRECT)));

    symlink("new.csv", folder.path("link.csv")).unwrap();
    folder.refuses(&format!("{ESTIMATE} --out link.csv --save new.csv"), 2, &["a file of its own"]);
    folder.run(&format!("{CORRECT} --out link.csv"));
    assert!(folder.path("link.csv").is_symlink());
    assert_eq!(folder.path("new.csv").metadata().unwrap().permissions().mode() & 0o111, 0);

    // The rows are whole before the model fails, and still replace nothing.
    for command in [ESTIMATE, ADAPT] {
        folder.write("out.csv", "old");
        folder.refuses(&format!("{command} --out out.csv --save /dev/full"), 1, &["No space left"]);
        assert_eq!(folder.read("out.csv"), "old");
    }
    folder.run(&format!("{ADAPT} --save model"));
    for command in [CORRECT, "predict --model model --target batch.csv"] {
        assert!(!folder.run(&format!("{command} --out \u{1b}[2J.csv")).contains('\u{1b}'));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_table_that_cannot_be_written_leaves_the_other_outputs_alone() {
    let folder = Folder::new();
    for command in [
        "estimate --holdout holdout.csv --target target.csv",
        "adapt --train train.csv --target batch.csv",
    ] {
        folder.write("out.csv", "old");
        folder.write("saved", "old");
        folder.refuses(
            &format!("{command} --out out.csv --save saved --submission /dev/full"),
            1,
            &["/dev/full"],
        );
        assert_eq!([folder.read("out.csv"), folder.read("saved")], ["old"; 2]);
    }
}
