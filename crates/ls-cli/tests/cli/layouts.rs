//! The same scores in each layout give the same estimate.

use crate::support::{Folder, assert_near};

pub const PACC: &str = "estimate --holdout holdout.csv --target target.csv --method pacc";
const NAMES: [&str; 3] = ["cat", "dog", "red fox"];

/// A row's number, its scores, and its label in a holdout.
pub struct Item {
    pub id: usize,
    pub scores: Vec<f64>,
    pub label: Option<usize>,
}

impl Item {
    pub fn joined(&self, separator: &str) -> String {
        self.scores.iter().map(|score| format!("{score:.2}")).collect::<Vec<_>>().join(separator)
    }

    /// Classes and scores, best first.
    pub fn ranked(&self) -> Vec<(usize, f64)> {
        let mut ranked: Vec<_> = self.scores.iter().copied().enumerate().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    fn pairs(&self, pair: impl Fn(&str, f64) -> String, separator: &str) -> String {
        self.ranked()
            .iter()
            .map(|&(class, score)| pair(NAMES[class], score))
            .collect::<Vec<_>>()
            .join(separator)
    }
}

/// Each class has the same ten kinds of row in both files, so PACC gives the target's mix exactly.
pub fn items(tens: &[usize], is_labelled: bool) -> Vec<Item> {
    let n_classes = tens.len();
    let mut items = Vec::new();
    for kind in 0..10 {
        for (class, _) in
            tens.iter().enumerate().flat_map(|(class, &n)| (0..n).map(move |copy| (class, copy)))
        {
            let top = if kind == 0 { (class + 1) % n_classes } else { class };
            let hundredths = 60 + 3 * kind;
            let mut scores = vec![0.0; n_classes];
            let last = if n_classes > 2 { 2 + kind } else { 0 };
            scores[(top + n_classes - 1) % n_classes] = f64::from(last) / 100.0;
            scores[(top + 1) % n_classes] = f64::from(100 - hundredths - last) / 100.0;
            scores[top] = f64::from(hundredths) / 100.0;
            items.push(Item { id: items.len(), scores, label: is_labelled.then_some(class) });
        }
    }
    items
}

/// A folder whose holdout and target have this header and these lines, and whose labels are in `y.txt`.
pub fn files(
    tens: &[usize],
    names: &[&str],
    header: &str,
    line: impl Fn(&Item) -> String,
) -> Folder {
    let folder = Folder::new();
    let holdout = items(&vec![4; tens.len()], true);
    for (name, items) in [("holdout.csv", &holdout), ("target.csv", &items(tens, false))] {
        let lines: String = items.iter().map(|item| line(item) + "\n").collect();
        folder.write(name, format!("{header}\n{lines}").trim_start());
    }
    let labels: String =
        holdout.iter().map(|item| format!("{}\n", names[item.label.unwrap()])).collect();
    folder.write("y.txt", labels);
    folder
}

#[track_caller]
fn gives_the_mix(header: &str, line: impl Fn(&Item) -> String) {
    let folder = files(&[5, 3, 2], &NAMES, header, line);
    let report = folder.json(&format!("{PACC} --holdout-labels y.txt"));
    assert_near(&report["target_prior"], &[0.5, 0.3, 0.2], 1e-9);
    assert_eq!(report["classes"], serde_json::json!(NAMES), "{header}");
    assert_eq!(report["rows"], 100);
}

#[test]
fn a_column_per_class() {
    for header in [
        "cat,dog,red.fox",
        "Pr(cat),Pr(dog),Pr(red fox)",
        "cat_p,dog_p,red_fox_p",
        "V1,V2,V3",
        "0,1,2",
        "distribution,,",
    ] {
        gives_the_mix(header, |item| item.joined(","));
    }
    gives_the_mix("n,distribution,,", |item| format!("{},*{}", item.id, item.joined(",")));
}

#[test]
fn a_vector_in_one_cell() {
    gives_the_mix("raw,probability,prediction", |item| {
        format!("\"[1.5,-2,0.3]\",\"[{}]\",{}.0", item.joined(","), item.ranked()[0].0)
    });
    gives_the_mix("id\tp", |item| format!("{}\t[{}]", item.id, item.joined(" ")));
    gives_the_mix("", |item| format!("[{}]", item.joined(", ")));
    gives_the_mix("", |item| format!("[{}]", item.joined(" ")));
    gives_the_mix("", |item| format!(r#"{{"id": {}, "p": [{}]}}"#, item.id, item.joined(",")));
    gives_the_mix("", |item| item.joined("\n"));
}

#[test]
fn classes_with_their_scores() {
    gives_the_mix("", |item| {
        item.pairs(|class, score| format!("__label__{} {score}", class.replace(' ', "_")), " ")
    });
    gives_the_mix("", |item| {
        format!(
            "[{}]",
            item.pairs(|class, score| format!(r#"{{"label":"{class}","score":{score}}}"#), ",")
        )
    });
    gives_the_mix("", |item| {
        format!("{{{}}}", item.pairs(|class, score| format!("'{class}': {score}"), ", "))
    });
    gives_the_mix("", |item| item.pairs(|class, score| format!("{class},{score}"), ","));
    gives_the_mix("a,b,c,d,e,f", |item| item.pairs(|class, score| format!("{class},{score}"), ","));
    gives_the_mix("", |item| {
        let labels = item.pairs(|class, _| format!("{class:?}"), ",");
        format!(
            r#"{{"labels":[{labels}],"scores":[{}]}}"#,
            item.pairs(|_, score| score.to_string(), ",")
        )
    });
    // Of three classes, two give the third.
    gives_the_mix("id,top", |item| {
        let ranked = item.ranked();
        format!(
            "{},{}:{}|{}:{}",
            item.id, NAMES[ranked[0].0], ranked[0].1, NAMES[ranked[1].0], ranked[1].1
        )
    });
}

#[test]
fn a_row_for_each_item_and_class() {
    gives_the_mix("id,name,p", |item| {
        item.pairs(|class, score| format!("{},{class},{score}", item.id), "\n")
    });
    gives_the_mix("name,p", |item| item.pairs(|class, score| format!("{class},{score}"), "\n"));
    gives_the_mix("file,second,rank,name,p", |item| {
        let line = |(rank, &(class, score)): (usize, &(usize, f64))| {
            format!("f{},{},{rank},{},{score}", item.id / 7, item.id % 7, NAMES[class])
        };
        item.ranked()[..2].iter().enumerate().map(line).collect::<Vec<_>>().join("\n")
    });

    // All the items for one class, and then all for the other.
    let folder = files(&[3, 1], &["no", "yes"], "no,yes", |item| item.joined(","));
    let items = items(&[300, 100], false);
    let mut text = "id,variable,value\n".to_owned();
    for (class, name) in ["no", "yes"].iter().enumerate() {
        text.extend(
            items.iter().map(|item| format!("{},{name},{}\n", item.id, item.scores[class])),
        );
    }
    folder.write("target.csv", text);
    let advised = folder.advised(&format!("{PACC} --holdout-labels y.txt --json"));
    let report: serde_json::Value = serde_json::from_slice(&advised[0].stdout).unwrap();
    assert_near(&report["target_prior"], &[0.75, 0.25], 1e-9);
    assert_eq!(report["rows"], 4000);

    // A holdout in that order needs no flag.
    folder.write(
        "y.txt",
        String::from_iter(
            crate::layouts::items(&[300, 100], true)
                .iter()
                .map(|item| ["no\n", "yes\n"][item.label.unwrap()]),
        ),
    );
    let report =
        folder.json(&format!("{PACC} --holdout-labels y.txt").replace("holdout.csv", "target.csv"));
    assert_near(&report["source_prior"], &[0.75, 0.25], 1e-9);
    assert_eq!(report["rows"], 4000);
}

#[test]
fn the_predicted_class_with_its_own_score() {
    let line = format!("{PACC} --holdout-labels y.txt");
    for (names, header) in [
        (["0", "1"], "a,b"),
        (["NEG", "POS"], "label,score"),
        (["0", "1"], "prediction_label,prediction_score"),
    ] {
        let folder = files(&[9, 1], &names, header, |item| {
            format!("{},{}", names[item.ranked()[0].0], item.ranked()[0].1)
        });
        assert_near(&folder.json(&line)["target_prior"], &[0.9, 0.1], 1e-9);
        assert!(folder.run(&line).contains("Read target.csv as CSV: a class in '"));

        // One row is read as the holdout was.
        folder.run(
            &format!("{line} --positive {} --save fit", names[1])
                .replace("target.csv", "holdout.csv"),
        );
        folder.write("one.csv", format!("{header}\n{},0.75\n", names[0]));
        let corrected = folder.run("correct --quantifier fit --probs one.csv");
        assert!(
            corrected.lines().nth(1).unwrap().starts_with(&format!("{},0.7", names[0])),
            "{corrected}"
        );
    }

    // With more classes, the others share what is left, alike in both files.
    let folder = files(&[5, 3, 2], &NAMES, "guess,sure", |item| {
        format!("{},{}", NAMES[item.ranked()[0].0], item.ranked()[0].1)
    });
    let report = folder.json(&line);
    assert_near(&report["target_prior"], &[0.5, 0.3, 0.2], 1e-9);
    assert!(report["warnings"].to_string().contains("even shares"));
}

#[test]
fn one_score_among_other_numbers() {
    let line = format!("{PACC} --holdout-labels y.txt");
    let folder = files(&[3, 1], &["0", "1"], "id,Probability,Class,Raw", |item| {
        let score = item.scores[1];
        format!("{},{score},{},{}", item.id, item.ranked()[0].0, (score / (1.0 - score)).ln())
    });
    assert_near(&folder.json(&line)["target_prior"], &[0.75, 0.25], 1e-9);

    // Sorted by it, a large file starts with scores that could be a predicted class's own.
    let mut rows = items(&[900, 300], false);
    rows.sort_by(|a, b| b.scores[1].total_cmp(&a.scores[1]));
    let lines: String =
        rows.iter().map(|item| format!("{},{}\n", item.ranked()[0].0, item.scores[1])).collect();
    folder.write("target.csv", format!("predicted,score\n{lines}"));
    crate::advice::leads_to(&folder, &line, &[0.75, 0.25]);
    folder.write("target.csv", format!("Class,Probability\n{lines}"));
    assert_near(&folder.json(&line)["target_prior"], &[0.75, 0.25], 1e-9);
}

#[test]
fn features_beside_the_scores_are_left_alone() {
    let line = format!("{PACC} --holdout-labels y.txt");
    let folder = files(&[3, 1], &["0", "1"], "sex_0,sex_1,score", |item| {
        format!("{},{},{}", item.id % 2, 1 - item.id % 2, item.scores[1])
    });
    assert_near(&folder.json(&line)["target_prior"], &[0.75, 0.25], 1e-9);
    folder.run(&format!("{line} --save fit"));
    folder.write("one.csv", "ratio,score\n0.3,0.7\n");
    assert!(folder.run("correct --quantifier fit --probs one.csv").contains("\n0.3,"));

    let folder = files(&[3, 1], &["0", "1"], "credit_score,risk", |item| {
        format!("0.{},{}", item.id % 7 + 1, item.scores[1])
    });
    assert_near(&folder.json(&line)["target_prior"], &[0.75, 0.25], 1e-9);

    gives_the_mix("top1,p1,top2,p2,ratio", |item| {
        let [(a, p), (b, q), _] = item.ranked()[..] else { unreachable!() };
        format!("{},{p},{},{q},0.{}", NAMES[a], NAMES[b], item.id % 7 + 1)
    });
    gives_the_mix("id,variable,value", |item| {
        item.pairs(|class, score| format!("{},p_{class},{score}", item.id), "\n")
    });
}

#[test]
fn numbered_classes_are_told_from_ranks_and_items() {
    let line = format!("{PACC} --holdout-labels y.txt");
    let folder = files(&[5, 3, 2], &["1", "2", "3"], "top1,prob1,top2,prob2,top3,prob3", |item| {
        let pairs =
            item.ranked().into_iter().map(|(class, score)| format!("{},{score}", class + 1));
        pairs.collect::<Vec<_>>().join(",")
    });
    assert_near(&folder.json(&line)["target_prior"], &[0.5, 0.3, 0.2], 1e-9);

    let folder = files(&[3, 1], &["0", "1"], "id,class,prob", |item| {
        format!("{0},0,{1}\n{0},1,{2}", item.id, item.scores[0], item.scores[1])
    });
    folder.run(&format!("{line} --save fit"));
    folder.write("one.csv", "id,class,prob\n7,0,0.9\n7,1,0.1\n");
    assert_eq!(folder.run("correct --quantifier fit --probs one.csv").lines().count(), 2);

    // By class and without its small scores, a file no longer has the order of the labels.
    let rows = items(&[4, 4], true);
    let of_class = |class: usize| {
        let kept = rows.iter().filter(move |item| item.scores[class] > 0.15);
        kept.map(move |item| format!("{},{class},{}\n", item.id, item.scores[class]))
    };
    folder.write(
        "holdout.csv",
        format!("id,class,prob\n{}", String::from_iter(of_class(0).chain(of_class(1)))),
    );
    folder.refuses(&line, 1, &["sort it by item"]);
}

#[test]
fn scores_that_are_not_used_are_named() {
    let line = format!("{PACC} --holdout-labels y.txt");
    let folder = files(&[5, 3, 2], &NAMES, "predicted,confidence", |item| {
        format!("{},{:.0}", NAMES[item.ranked()[0].0], 100.0 * item.ranked()[0].1)
    });
    let report = folder.json(&line.replace("pacc", "acc"));
    assert!(report["warnings"].to_string().contains("divide it by 100"));
    folder.write("holdout.csv", r#"{"cat":{"0":0.5,"1":0.1},"dog":{"0":0.5,"1":0.9}}"#);
    folder.refuses(&line, 1, &["orient"]);
}

#[test]
fn lists_of_classes_are_not_taken_for_the_truth() {
    let folder = files(&[5, 3, 2], &NAMES, "", |item| {
        let truth =
            item.label.map_or(String::new(), |class| format!(r#","label":"{}""#, NAMES[class]));
        let labels = item.pairs(|class, _| format!("{class:?}"), ",");
        format!(
            r#"{{"labels":[{labels}],"scores":[{}]{truth}}}"#,
            item.pairs(|_, score| score.to_string(), ",")
        )
    });
    assert_near(&folder.json(PACC)["target_prior"], &[0.5, 0.3, 0.2], 1e-9);
}
