//! `monitor`, and the table of many groups.

use serde_json::Value;

use crate::support::{Folder, assert_near, each_line, timid_scores};

const MONITOR: &str = "monitor --holdout holdout.csv --target log.csv --time day";

/// Dogs are a tenth of each day's 400 rows until the 7th, and then six tenths.
pub fn log(days: std::ops::RangeInclusive<u32>) -> String {
    let mut text = "day,cat,dog,label\n".to_owned();
    for day in days {
        let dogs = if day < 7 { 40 } else { 240 };
        text.extend(
            timid_scores(400 - dogs, dogs)
                .lines()
                .skip(1)
                .map(|line| format!("2026-03-{day:02},{line}\n")),
        );
    }
    text
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("holdout.csv", timid_scores(1000, 1000));
    folder.write("log.csv", log(1..=9));
    folder
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_period_gets_a_line_in_order_of_time() {
    let folder = folder();
    let periods = lines(&folder.run(&format!("{MONITOR} --json")));
    let alarms: Vec<usize> =
        periods.iter().map(|period| period["alarms"].as_array().unwrap().len()).collect();
    assert_eq!(alarms, [0, 0, 0, 0, 0, 0, 1, 0, 0]);
    assert!(
        periods[6]["period"] == "2026-03-07" && periods[6]["alarms"][0]["start"] == "2026-03-07"
    );
    assert_near(&periods[5]["target_prior"], &[0.9, 0.1], 0.02);
    assert_near(&periods[6]["target_prior"], &[0.4, 0.6], 0.03);
    let estimate = folder.json("estimate --holdout holdout.csv --target log.csv");
    assert!(
        estimate
            .as_object()
            .unwrap()
            .keys()
            .all(|key| key == "scores" || periods[0].get(key).is_some())
    );

    let text = folder.read("log.csv");
    let mut rows: Vec<&str> = text.lines().collect();
    rows[1..].sort_by_key(|row| &row[11..]);
    folder.write("log.csv", rows.join("\n"));
    assert_near(
        &lines(&folder.run(&format!("{MONITOR} --json")))[8]["target_prior"],
        &[0, 1].map(|k| periods[8]["target_prior"][k].as_f64().unwrap()),
        1e-9,
    );
    let text = folder.run(MONITOR);
    assert!(
        text.starts_with("Alarm in 2026-03-07.")
            && text.contains("No alarm in 2026-03-09. The last was in 2026-03-07.")
            && text.contains("'dog' rose from")
            && text.lines().filter(|line| line.starts_with(" 2026-03-")).count() == 9,
        "{text}"
    );
    assert!(
        folder
            .run("estimate --holdout holdout.csv --target log.csv --by day")
            .lines()
            .filter(|line| line.starts_with(" 2026-03-"))
            .count()
            == 9
    );
}

#[test]
fn a_daily_job_prints_and_writes_what_one_run_would() {
    let folder = folder();
    let flags = "--json --cost dog=5 --sets 0.9 --out out.csv --report page.html";
    let whole = folder.run(&format!("{MONITOR} {flags}"));
    let expected = [folder.read("out.csv"), folder.read("page.html")];
    let mut printed = String::new();
    for day in 1..=9 {
        folder.write("log.csv", log(1..=day));
        let output = folder
            .command(&format!("{MONITOR} {flags} --state log.state --fail-on-alarm"))
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), output.stderr.len()),
            (Some(if day == 7 { 3 } else { 0 }), 0)
        );
        printed += &String::from_utf8(output.stdout).unwrap();
    }
    assert_eq!(printed, whole);
    assert!([folder.read("out.csv"), folder.read("page.html")] == expected);
    assert!(
        folder.run(&format!("{MONITOR} --state log.state")).contains("3600 rows had been counted")
    );
}

#[test]
fn a_run_that_fails_leaves_the_state_alone() {
    let folder = folder();
    let line = format!("{MONITOR} --state log.state");
    folder.run(&line);
    let state = folder.read("log.state");
    folder.write("log.csv", log(10..=11) + "soon,0.5,0.5,cat\n");
    folder.refuses(&line, 1, &["line 802", "'soon'"]);
    folder.write("log.csv", log(10..=11));
    for (flags, status, part) in [
        ("--every week", 1, "another length of period"),
        ("--method pacc", 1, "another method"),
        ("--above fox=0.5", 2, "'fox' is no class"),
        ("--report log.state", 2, "a file of its own"),
        ("--report none/page.html", 1, "page.html"),
    ] {
        folder.refuses(&format!("{line} {flags}"), status, &[part]);
    }
    folder.write("holdout.csv", timid_scores(1000, 999));
    folder.refuses(&line, 1, &["another holdout"]);
    assert_eq!(folder.read("log.state"), state);
    folder.refuses(&MONITOR.replace("day", "when"), 1, &["'when' for --time"]);
}

#[test]
fn an_ambiguous_date_is_settled_by_the_flag_that_the_message_names() {
    let folder = folder();
    folder.write("log.csv", log(4..=4).replace("2026-03-04", "03/04/2026"));
    folder.refuses(MONITOR, 1, &["'03/04/2026'", "--date-order dmy"]);
    assert_eq!(folder.json(&format!("{MONITOR} --date-order dmy"))["period"], "2026-04-03");
}

#[test]
fn weights_count_and_names_stay_text_in_the_page() {
    let folder = folder();
    let weighted = each_line(&log(1..=2), |index, line| {
        format!(
            "{line},{}",
            if index == 0 {
                "w"
            } else if line.ends_with("dog") {
                "9"
            } else {
                "1"
            }
        )
    });
    folder.write("log.csv", weighted.replace("dog", "<script>"));
    folder.write("holdout.csv", folder.read("holdout.csv").replace("dog", "<script>"));
    let periods = lines(
        &folder
            .run(&format!("{MONITOR} --weight w --above <script>=0.3 --report page.html --json")),
    );
    assert_near(&periods[1]["target_prior"], &[0.5, 0.5], 0.02);
    let page = folder.read("page.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("http"));
}

#[test]
fn hourly_files_of_verdicts_need_an_id_and_then_count_once() {
    let folder = Folder::new();
    let hour = |hour: u32| {
        let line = |row: u32| {
            format!("2026-03-01,{},{}\n", 20 * hour + row, ["pass", "fail"][usize::from(row < 4)])
        };
        "day,request,verdict\n".to_owned() + &(0..20).map(line).collect::<String>()
    };
    let judged =
        ["pass,pass\n".repeat(300), "fail,pass\npass,fail\n".repeat(30), "fail,fail\n".repeat(200)];
    folder.write("holdout.csv", "verdict,label\n".to_owned() + &judged.concat());
    for hours in 1..=3 {
        folder.write("log.csv", hour(hours));
        assert_eq!(
            folder.json(&format!("{MONITOR} --state ids.state --id request"))["rows"],
            20 * hours
        );
    }
    assert!(
        folder
            .run(&format!("{MONITOR} --state ids.state --id request"))
            .contains("20 rows had been counted")
    );

    let line = format!("{MONITOR} --state log.state --ignore request");
    folder.run(&line);
    let state = folder.read("log.state");
    folder.write("log.csv", hour(4));
    folder.refuses(&line, 1, &["cannot be told from a repeat", "--id"]);
    assert_eq!(folder.read("log.state"), state);
}

#[test]
fn an_alarm_gives_its_status_when_the_reader_has_left() {
    let folder = folder();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status =
        folder.command(&format!("{MONITOR} --fail-on-alarm --json")).stdout(writer).status();
    assert_eq!(status.unwrap().code(), Some(3));
}

#[test]
fn the_table_has_the_accuracy_of_the_decisions_in_the_file() {
    let folder = folder();
    let always_dog =
        |index: usize, line: &str| format!("{line},{}", if index == 0 { "y_pred" } else { "dog" });
    folder.write("log.csv", each_line(&log(1..=1), always_dog));
    let line = format!("{MONITOR} --min-accuracy 0.5 --method auto:assume=label-shift");
    let period = folder.json(&line);
    let accuracy = period["performance"]["accuracy_before"]["value"].as_f64().unwrap();
    assert!((accuracy - 0.1).abs() < 0.02 && period["alarms"][0]["kind"] == "accuracy_fell");
    let text = folder.run(&line);
    assert!(
        text.contains(&format!("{accuracy:.3} (")) && text.contains("decisions in 'y_pred'"),
        "{text}"
    );
    assert_eq!(
        folder.json("estimate --holdout holdout.csv --target log.csv")["scores"]["accuracy_before"],
        0.1
    );
}
