use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// A folder to run the command in. `$FIXTURES` in a command line stands for `tests/fixtures`.
pub struct Folder(tempfile::TempDir);

impl Folder {
    /// Starts with the files that `demo` writes.
    pub fn of_samples() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.run("demo --files .");
        folder
    }

    /// Starts with `holdout.csv`, `target.csv`, `train.csv` and `batch.csv`.
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("holdout.csv", HOLDOUT);
        folder.write("target.csv", TARGET);
        folder.write("train.csv", features(60, 60));
        folder.write("batch.csv", features(10, 90));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
        let data =
            std::env::var("LS_DATA_DIR").unwrap_or_else(|_| "LS_DATA_DIR-is-not-set".to_owned());
        let words = line.split_whitespace().map(|word| {
            word.replace("$FIXTURES", fixtures.to_str().unwrap()).replace("$DATA", &data)
        });
        let mut command = Command::new(env!("CARGO_BIN_EXE_labelshift"));
        command.args(words).current_dir(self.0.path());
        command
    }

    /// Standard output, of a run that must succeed.
    pub fn run(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(&format!("{line} --json"))).unwrap()
    }

    /// Runs a command that must be refused, and then runs it with each piece of advice in the message.
    #[track_caller]
    pub fn advised(&self, line: &str) -> Vec<Output> {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(!status.success() && message.contains('`'), "{line}: {message}");
        let follow = |advice: &str| {
            let parts = advice.split('\'').enumerate();
            let words = parts.flat_map(|(i, part)| {
                if i % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
            });
            self.command(line).args(words).output().unwrap()
        };
        message.split('`').skip(1).step_by(2).map(follow).collect()
    }

    /// Checks that a run ends with this status, and with a message that has these parts.
    #[track_caller]
    pub fn refuses(&self, line: &str, code: i32, parts: &[&str]) {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        let message = String::from_utf8_lossy(&stderr);
        assert!(
            status.code() == Some(code) && parts.iter().all(|part| message.contains(part)),
            "{line}: {status}: {message}"
        );
    }
}

/// The mean score for dog is 0.25 on cats and 0.75 on dogs.
pub const HOLDOUT: &str =
    "cat,dog,label\n0.875,0.125,cat\n0.625,0.375,cat\n0.375,0.625,dog\n0.125,0.875,dog\n";

/// Its mean score for dog is 0.625, so PACC gives dogs a share of 0.75.
pub const TARGET: &str = "cat,dog\n0.75,0.25\n0.25,0.75\n0.125,0.875\n";

pub const ESTIMATE: &str = "estimate --holdout holdout.csv --target target.csv --method pacc";
pub const ADAPT: &str = "adapt --train train.csv --target batch.csv";

/// Two classes that overlap in `length`, and a text feature that says nothing.
pub fn features(cod: u32, tuna: u32) -> String {
    let mut text = "length,port,label\n".to_owned();
    for (label, from, count) in [("cod", 0.0, cod), ("tuna", 1.0, tuna)] {
        for row in 0..count {
            writeln!(
                text,
                "{:.2},{},{label}",
                from + 3.0 * f64::from(row) / f64::from(count),
                ["east", "west"][row as usize % 2]
            )
            .unwrap();
        }
    }
    text
}

#[track_caller]
pub fn assert_near(found: &Value, expected: &[f64], tolerance: f64) {
    let found: Vec<f64> = serde_json::from_value(found.clone()).unwrap();
    assert!(
        found.len() == expected.len()
            && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance),
        "{found:?}"
    );
}

pub fn warning_kinds(report: &Value) -> Vec<&str> {
    report["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|warning| warning["kind"].as_str().unwrap())
        .collect()
}

/// Timid scores for dog, from 0.4 to 0.6, that a calibration has much to do with.
pub fn timid_scores(cats: u32, dogs: u32) -> String {
    let mut text = "cat,dog,label\n".to_owned();
    for (label, from, count) in [("cat", 0.4, cats), ("dog", 0.45, dogs)] {
        for row in 0..count {
            let dog = from + 0.15 * f64::from(row) / f64::from(count);
            writeln!(text, "{:.4},{dog:.4},{label}", 1.0 - dog).unwrap();
        }
    }
    text
}

pub fn each_line(text: &str, change: impl Fn(usize, &str) -> String) -> String {
    text.lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
}
