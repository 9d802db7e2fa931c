//! `--table` and `--report`.

use crate::support::{ADAPT, ESTIMATE, Folder};

const MONTHS: &str = "estimate --target posts.csv --use-labels --by month";

#[test]
fn a_table_has_the_numbers_of_the_json_in_the_order_of_the_groups() {
    let folder = Folder::of_samples();
    let posts = folder.read("posts.csv");
    let (header, rows) = posts.split_once('\n').unwrap();
    folder
        .write("posts.csv", format!("{header}\n{}", Vec::from_iter(rows.lines().rev()).join("\n")));
    let printed = folder.run(&format!("{MONTHS} --json --table shares.csv"));
    let mut expected = "group,class,rows,share,lower,upper\n".to_owned();
    for (month, line) in printed.lines().enumerate() {
        let report: serde_json::Value = serde_json::from_str(line).unwrap();
        for (class, name) in ["angry", "calm"].iter().enumerate() {
            let [share, lower, upper] = [
                &report["target_prior"],
                &report["interval"]["lower"],
                &report["interval"]["upper"],
            ]
            .map(|list| &list[class]);
            expected += &format!("2025-{:02},{name},500,{share},{lower},{upper}\n", month + 1);
        }
    }
    assert_eq!(folder.read("shares.csv"), expected);
}

#[test]
fn a_target_with_no_groups_or_no_intervals_has_a_table_too() {
    let folder = Folder::new();
    folder.run(&format!("{ESTIMATE} --point-only --table t.md --report f.svg"));
    assert!(folder.read("t.md").ends_with(
        "| class | rows | share |\n| --- | --: | --: |\n| cat | 3 | 0.250 |\n| dog | 3 | 0.750 |\n"
    ));
    assert!(folder.read("f.svg").contains(">dog<") && !folder.read("f.svg").contains("interval"));
    folder.run(&format!("{ADAPT} --table t.TEX --report p.html"));
    assert!(
        folder.read("t.TEX").contains("tuna & 100 & ") && folder.read("p.html").contains("<svg")
    );
}

#[test]
fn dates_are_a_band_and_a_positive_class_is_drawn_alone() {
    let folder = Folder::of_samples();
    folder.run(&format!("{MONTHS} --report both.svg"));
    folder.run(&format!("{MONTHS} --report one.svg --positive angry"));
    assert_eq!(folder.read("both.svg").matches("<polygon").count(), 2);
    assert!(
        folder.read("one.svg").matches("<polygon").count() == 1
            && !folder.read("one.svg").contains("calm")
    );
    folder.run("estimate --target answers.csv --use-labels --by system --report systems.svg");
    assert!(
        folder.read("systems.svg").contains(">baseline<")
            && !folder.read("systems.svg").contains("<polygon")
    );
}

#[test]
fn a_groups_name_stays_text() {
    let folder = Folder::new();
    folder.write("target.csv", "g,cat,dog\n=1+<i>&_,0.5,0.5\nb,0.25,0.75\n");
    for (flag, file, written) in [
        ("--table", "t.csv", "\n'=1+<i>&_,cat"),
        ("--table", "t.md", r"| =1+&lt;i\>&amp;\_ |"),
        ("--table", "t.tex", r"=1+\textless{}i\textgreater{}\&\_ &"),
        ("--report", "r.svg", ">=1+&lt;i&gt;&amp;_<"),
        ("--report", "r.html", ">=1+&lt;i&gt;&amp;_<"),
    ] {
        folder.run(&format!("{ESTIMATE} --by g {flag} {file}"));
        assert!(folder.read(file).contains(written), "{file}");
    }
}

#[test]
fn a_bad_path_is_refused_before_anything_is_written() {
    let folder = Folder::new();
    for (flags, part) in [
        ("--table t.xlsx", ".csv, .md, .tex"),
        ("--report r.png", ".svg"),
        ("--table out.csv", "a file of its own"),
        ("--table target.csv", "is an input"),
    ] {
        folder.refuses(&format!("{ESTIMATE} --out out.csv {flags}"), 2, &[part]);
        assert!(!folder.path("out.csv").exists());
    }
}

#[test]
fn a_comparison_adds_the_differences() {
    let folder = Folder::of_samples();
    let printed = folder.run(
        "estimate --target answers.csv --use-labels --by system --compare --json --table t.csv",
    );
    let last: serde_json::Value = serde_json::from_str(printed.lines().last().unwrap()).unwrap();
    let [value, lower, upper] = ["value", "lower", "upper"].map(|key| &last["difference"][key][1]);
    let table = folder.read("t.csv");
    assert!(
        table.contains("upper,difference,difference_lower,difference_upper\n")
            && table.contains(",,,\n")
    );
    assert!(table.ends_with(&format!(",{value},{lower},{upper}\n")));
}
