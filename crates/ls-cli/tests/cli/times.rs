//! `estimate --by`, `eval` and `monitor` read times by one rule.

use crate::support::{ESTIMATE, Folder, HOLDOUT, each_line};

/// The same rows at each time, newest first.
fn log(times: [&str; 3]) -> Folder {
    let folder = Folder::new();
    let rows = HOLDOUT.split_once('\n').unwrap().1.repeat(10);
    let at = |time: &&str| each_line(&rows, |_, line| format!("{time},{line}"));
    folder.write(
        "target.csv",
        format!("t,cat,dog,label\n{}", String::from_iter(times.iter().rev().map(at))),
    );
    folder
}

const EVAL: &str = "eval --scores target.csv --by t --methods pcc --splits 1 --out run";
const MONITOR: &str = "monitor --holdout holdout.csv --target target.csv --time t";

fn values(lines: &str, key: &str) -> Vec<String> {
    let value = |line| {
        serde_json::from_str::<serde_json::Value>(line).unwrap()[key].as_str().unwrap().to_owned()
    };
    lines.lines().map(value).collect()
}

#[test]
fn all_put_the_times_in_order_and_say_how_they_read_them() {
    for (times, flags, first) in [
        (["31.12.2025", "24.03.2026", "02.04.2026"], "", "2025-12-31"),
        (["Dec 2025", "Feb 2026", "Apr 2026"], "", "2025-12"),
        (["5/3/2026", "4/4/2026", "3/5/2026"], "--date-order dmy", "2026-03-05"),
        (["2021.1", "2021.9", "2021.10"], "--time-format %G.%V", "2021-W01"),
    ] {
        let folder = log(times);
        assert_eq!(
            values(&folder.run(&format!("{ESTIMATE} --by t --json {flags}")), "group"),
            times
        );
        assert_eq!(values(&folder.run(&format!("{MONITOR} --json {flags}")), "period")[0], first);
        for line in [&format!("{ESTIMATE} --by t"), EVAL, MONITOR] {
            assert!(folder.run(&format!("{line} {flags}")).contains("as dates ('"), "{line}");
        }
        assert!(folder.read("run/results.csv").lines().last().unwrap().contains(times[2]));
    }
    let folder = log(["9", "10", "100"]);
    assert_eq!(
        values(&folder.run(&format!("{ESTIMATE} --by t --json")), "group"),
        ["9", "10", "100"]
    );
}

#[test]
fn an_order_that_is_in_doubt_is_not_guessed() {
    for times in [["5/3/2026", "4/4/2026", "3/5/2026"], ["2021.1", "2021.9", "2021.10"]] {
        let folder = log(times);
        assert!(folder.run(&format!("{ESTIMATE} --by t")).contains("in the file's order"));
        for line in [EVAL, MONITOR] {
            assert!(folder.advised(line)[0].status.success(), "{line}");
        }
    }
    log(["2026-03-01", "2026-03-02", "2026-03-32"]).refuses(EVAL, 1, &["'2026-03-32'"]);
}
