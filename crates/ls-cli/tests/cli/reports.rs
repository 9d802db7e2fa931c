//! What the text reports say, and what they leave out.

use crate::support::Folder;

/// With no regard to where its lines break.
fn words(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn each_report_says_how_sure_it_is_and_gives_one_next_step() {
    let folder = Folder::of_samples();
    for line in [
        "estimate --holdout validation.csv --target production.csv",
        "estimate --holdout validation.csv --target production.csv --by day --method cc",
        "estimate --target posts.csv --use-labels --by month",
        "adapt --train train.csv --target batch.csv",
        "monitor --holdout validation.csv --target log.csv --time day",
        "regress --target answers.csv --on system",
    ] {
        let text = folder.run(line);
        assert!(
            text.matches("How sure: ").count() == 1 && text.matches("What to do: ").count() == 1,
            "{text}"
        );
    }
}

#[test]
fn a_report_on_a_judges_rates_says_nothing_of_correcting() {
    let folder = Folder::of_samples();
    for flags in [
        "--holdout judged.csv --target runs.csv",
        "--holdout judged.csv --target runs.csv --by system --full",
        "--holdout judged.csv --target runs.csv --by system --compare --picked labelled.csv",
        "--holdout study.csv --holdout-count n --target screened.csv",
        "--target answers.csv --use-labels --by system --compare",
    ] {
        let text = folder.run(&format!("estimate {flags}"));
        assert!(
            ["classifier", "correct", "accuracy", "weight", "prior"]
                .iter()
                .all(|word| !text.contains(word)),
            "{text}"
        );
    }
}

#[test]
fn labels_that_show_a_change_are_not_set_beside_a_test_that_shows_none() {
    let folder = Folder::of_samples();
    // The holdout's own scores, with three in four of the labels now dogs.
    let line = |(index, line): (usize, &str)| {
        let label = match index {
            0 => "label",
            _ if index % 10 > 0 => "",
            _ => ["cat", "dog"][usize::from(index % 40 > 0)],
        };
        format!("{},{label}\n", line.rsplit_once(',').unwrap().0)
    };
    folder.write(
        "moved.csv",
        folder.read("validation.csv").lines().enumerate().map(line).collect::<String>(),
    );
    let text =
        words(&folder.run("estimate --holdout validation.csv --target moved.csv --use-labels"));
    assert!(
        text.contains("clearly not its share in the holdout")
            && text.contains("the labels make up for that"),
        "{text}"
    );
    assert!(!text.contains("test") && !text.contains("p = "), "{text}");
}

#[test]
fn a_warning_of_many_groups_appears_once_and_all_six_classes_are_shown() {
    let folder = Folder::new();
    let scores = |class: usize, top: f64| {
        Vec::from_iter(
            (0..6).map(|other| if other == class { top } else { (1.0 - top) / 5.0 }.to_string()),
        )
        .join(",")
    };
    let holdout: String = (0..1200)
        .map(|row| {
            format!(
                "{},{}\n",
                scores(row % 6, 0.5 + row as f64 / 2500.0),
                b"abcdef"[(row + usize::from(row % 11 == 0)) % 6] as char
            )
        })
        .collect();
    folder.write("holdout.csv", format!("a,b,c,d,e,f,label\n{holdout}"));
    let target: String = (0..2700)
        .map(|row| {
            format!(
                "2026-0{},{}\n",
                9 - row % 9,
                scores(row % 7 % 6, 0.2 + (row % (20 + row % 9)) as f64 / 100.0)
            )
        })
        .collect();
    folder.write("target.csv", format!("month,a,b,c,d,e,f\n{target}"));
    let output = folder
        .command("estimate --holdout holdout.csv --target target.csv --by month --method pacc")
        .output()
        .unwrap();
    let [text, warnings] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(warnings.matches("no mix of the holdout's classes").count(), 1, "{warnings}");
    assert!(
        words(&text).contains("month rows a b c 2026-01") && words(&text).contains("month d e f"),
        "{text}"
    );
}

#[test]
fn groups_that_share_no_id_are_not_called_paired() {
    let folder = Folder::of_samples();
    let line = |(index, line): (usize, &str)| match index {
        0 => format!("post_id,side,{line}\n"),
        _ => format!("{index},{},{line}\n", index / 10 % 2),
    };
    let posts = folder.read("posts.csv");
    let rows = posts.lines().chain(posts.lines().skip(1));
    folder.write("ids.csv", rows.enumerate().map(line).collect::<String>());
    let text =
        folder.run("estimate --target ids.csv --use-labels --by side --compare --cluster post_id");
    assert!(!text.contains("paired"), "{text}");
}

#[test]
fn the_advice_on_more_labels_keeps_the_earlier_ones() {
    let folder = Folder::of_samples();
    assert!(
        words(&folder.run("estimate --target posts.csv --use-labels"))
            .contains("Draw them at random")
    );
    assert!(
        words(&folder.run("estimate --target runs.csv --picked labelled.csv"))
            .contains("another --seed")
    );
    let picking =
        folder.command("pick --target posts.csv --budget 10 --out more.csv").output().unwrap();
    assert!(String::from_utf8(picking.stderr).unwrap().contains("has labels already"));
}
