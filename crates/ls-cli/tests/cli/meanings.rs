//! Values alone never decide what a column means.

use crate::advice::leads_to;
use crate::layouts::{Item, PACC, files, items};
use crate::support::{ADAPT, ESTIMATE, Folder, HOLDOUT, assert_near, each_line, features};

const LINE: &str =
    "estimate --holdout holdout.csv --target target.csv --method pacc --holdout-labels y.txt";
const KNOWN: &str = "correct --train-prior 0.5 --target-prior 0.25 --probs target.csv";

fn write_target(folder: &Folder, header: &str, line: impl Fn(&Item) -> String) {
    let lines = String::from_iter(items(&[3, 1], false).iter().map(|item| line(item) + "\n"));
    folder.write("target.csv", format!("{header}\n{lines}").trim_start());
}

#[test]
fn a_target_has_the_holdout_s_layout_or_names_of_its_own() {
    let folder = files(&[3, 1], &["ok", "fraud"], "p_fraud", |item| item.scores[1].to_string());
    for name in ["p_not_fraud", "safety", "score"] {
        write_target(&folder, name, |item| item.scores[0].to_string());
        leads_to(&folder, LINE, &[0.25, 0.75]);
    }
    write_target(&folder, "p_ok", |item| item.scores[0].to_string());
    assert_near(&folder.json(LINE)["target_prior"], &[0.25, 0.75], 1e-9);

    for header in ["ok,fraud", "bert_ok,bert_fraud"] {
        let folder = files(&[3, 1], &["ok", "fraud"], header, |item| item.joined(","));
        write_target(&folder, "", |item| format!("{},{}", item.scores[1], item.scores[0]));
        leads_to(&folder, LINE, &[0.25, 0.75]);
        folder
            .run("estimate --holdout holdout.csv --holdout-labels y.txt --method pacc --save fit");
        leads_to(&folder, "estimate --quantifier fit --target target.csv", &[0.75, 0.25]);
    }
}

#[test]
fn a_top_class_after_a_holdout_of_columns_is_not_read_as_one_class_s_score() {
    let folder = files(&[3, 1], &["0", "1"], "p_0,p_1", |item| item.joined(","));
    write_target(&folder, "prediction_label,prediction_score", |item| {
        let top = usize::from(item.scores[1] > 0.5);
        format!("{top},{}", item.scores[top])
    });
    leads_to(&folder, LINE, &[0.75, 0.25]);
}

#[test]
fn known_priors_do_not_choose_among_unnamed_scores() {
    let folder = Folder::new();
    let long = "clip,bird,p\n1,owl,0.5\n1,wren,0.5\n2,wren,1\n2,owl,0\n";
    let known = "correct --train-prior 0.5,0.5 --target-prior 0.75,0.25 --probs target.csv";
    for rows in ["0.5,0.5,0.001\n0.2,0.8,0.002\n", "[0.5 0.5 0.001]\n[0.2 0.8 0.002]\n", long] {
        folder.write("target.csv", rows);
        let output = String::from_utf8(folder.advised(known).remove(0).stdout).unwrap();
        assert!(output.lines().nth(1).unwrap().contains("0.75,0.25"), "{output}");
    }
}

#[test]
fn the_labels_tell_the_scores_from_other_numbers() {
    let noise = |item: &Item| f64::from(1 + item.id as u8 % 7) / 10.0;
    let shares =
        |item: &Item| format!("{:.1},{:.1},{}", noise(item), 1.0 - noise(item), item.scores[1]);
    let grade = |item: &Item| format!("{},{}", item.id % 3, item.scores[1]);
    for folder in [
        files(&[3, 1], &["0", "1"], "male,female,risk", shares),
        files(&[3, 1], &["0", "1"], "share_0,share_1,score", shares),
        files(&[3, 1], &["0", "1"], "grade,score", grade),
    ] {
        assert_near(&folder.json(LINE)["target_prior"], &[0.75, 0.25], 1e-9);
    }
    let folder = files(&[3, 1], &["0", "1"], "grade,risk", grade);
    assert_near(
        &crate::advice::report(&folder.advised(&format!("{LINE} --json"))[0])["target_prior"],
        &[0.75, 0.25],
        1e-9,
    );
    files(&[3, 1], &["0", "1"], "id,cost", |item| format!("{},{}", item.id, noise(item))).refuses(
        LINE,
        1,
        &["confirm no layout", "`--score-columns cost`"],
    );
}

#[test]
fn high_scores_are_not_taken_for_those_of_a_column_of_classes() {
    let folder = Folder::new();
    for name in ["is_mobile", "label", "predicted"] {
        let class = |row: u32| if name == "predicted" { u32::from(row > 20) } else { row % 2 };
        let rows = String::from_iter(
            (0..40).map(|row| format!("{},{}\n", 0.75 + f64::from(row) / 200.0, class(row))),
        );
        folder.write("target.csv", format!("score,{name}\n{rows}"));
        assert!(folder.run(KNOWN).lines().nth(1).unwrap().starts_with("0,0.5,0.5,"), "{name}");
    }
    folder.write("target.csv", "pred_label,score\n0,0.75\n1,0.75\n");
    let outputs = folder.advised(KNOWN);
    let first_rows = Vec::from_iter(outputs.iter().map(|output| {
        String::from_utf8_lossy(&output.stdout).lines().nth(1).unwrap()[..9].to_owned()
    }));
    assert_eq!(first_rows, ["0,0.9,0.1", "0,0.5,0.5"]);
}

#[test]
fn one_column_is_a_matrix_only_as_the_holdout_was_or_on_request() {
    let folder = files(&[3, 1], &["0", "1"], "score", |item| item.scores[1].to_string());
    write_target(&folder, "score", |item| item.joined("\n"));
    assert_eq!(folder.json(LINE)["rows"], 80);

    let folder = files(&[5, 3, 2], &["a", "b", "c"], "a,b,c", |item| item.joined(","));
    folder.write(
        "target.csv",
        String::from_iter(items(&[5, 3, 2], false).iter().map(|item| item.joined("\n") + "\n")),
    );
    leads_to(&folder, LINE, &[0.5, 0.3, 0.2]);
}

#[test]
fn sigmoids_are_scaled_on_request_and_a_saved_fit_remembers() {
    let scaled = |item: &Item| {
        Vec::from_iter(
            item.scores.iter().map(|score| (score * [0.5, 1.1][item.id % 2]).to_string()),
        )
        .join(",")
    };
    let folder = files(&[5, 3, 2], &["a", "b", "c"], "a,b,c", scaled);
    folder.refuses(LINE, 1, &["each class by itself"]);
    leads_to(&folder, LINE, &[0.5, 0.3, 0.2]);
    folder.run("estimate --holdout holdout.csv --holdout-labels y.txt --method pacc --normalize --save fit");
    assert_near(
        &folder.json("estimate --quantifier fit --target target.csv")["target_prior"],
        &[0.5, 0.3, 0.2],
        1e-9,
    );
}

#[test]
fn truth_values_are_numbers_and_codes_are_not() {
    let folder = files(&[3, 1], &["False", "True"], "p_0,p_1", |item| item.joined(","));
    assert_near(&folder.json(LINE)["target_prior"], &[0.75, 0.25], 1e-9);

    let folder = files(&[3, 1], &["1.1", "1.2"], "p_1.1,p_1.2", |item| item.joined(","));
    write_target(&folder, "p_1.1,p_1.2,label", |item| {
        format!("{},{}", item.joined(","), ["1.10", "1.1", "1.2"][item.id % 3])
    });
    folder.refuses(&format!("{LINE} --use-labels"), 1, &["line 3", "another code"]);
}

#[test]
fn an_output_has_a_row_for_each_row_of_its_input() {
    let folder = Folder::new();
    for hole in ["\"\"", ""] {
        for other in ["0.5", "\"0.5\""] {
            folder.write("target.csv", format!("score\n{other}\n{hole}\n0.75\n"));
            folder.refuses(KNOWN, 1, &["line 3", "missing"]);
        }
    }
    folder.write("target.csv", "\nscore\r\n0.75\r\n\r\n");
    assert_eq!(folder.run(KNOWN), "0,1,predicted\n0.5,0.5,0\n");
    folder.write("target.csv", "id,score\n,\na,0.75\n,\nb,0.75\n");
    assert_eq!(folder.run(KNOWN), "id,0,1,predicted\n,,,\na,0.5,0.5,0\n,,,\nb,0.5,0.5,0\n");
}

#[test]
fn one_rule_holds_for_a_whole_file() {
    let folder = Folder::new();
    folder.write("holdout.csv", "verdict,label\na,a\nb,b\n");
    for row in [10, 2500] {
        let lines = String::from_iter(
            (0..3000).map(|own| if own == row { "a\t1,500\n" } else { "b\t1\n" }),
        );
        folder.write("target.csv", format!("verdict\tw\n{lines}"));
        folder.refuses(&format!("{} --weight w", PACC.replace("pacc", "cc")), 1, &["two ways"]);
    }
    folder.write("holdout.csv", HOLDOUT);
    for text in ["| a | b |\n", "x = 1; y = 2;\n", "\tif x {\n"] {
        let note = |row: usize, line: &str| {
            if row == 0 { format!("note,{line}") } else { format!("\"{}\",{line}", text.repeat(9)) }
        };
        folder.write("target.csv", each_line(crate::support::TARGET, note));
        assert_near(&folder.json(ESTIMATE)["target_prior"], &[0.25, 0.75], 1e-9);
    }
    folder
        .write("target.csv", format!("cat,dog,note\n0.5,0.5,{}\n0.5,0.5,\n", "x".repeat(17 << 20)));
    folder.refuses(ESTIMATE, 1, &["line 2", "16 MiB"]);
    folder.write("target.csv", r#"{"0":{"cat":0.5,"dog":0.5},"1":{"cat":0.1,"dog":0.9}}"#);
    folder.refuses(ESTIMATE, 1, &["orient"]);
}

#[test]
fn a_feature_means_what_it_did_in_training_or_is_refused() {
    let folder = Folder::new();
    let line = format!("{ADAPT} --method pacc");
    let (train, batch) = (features(60, 60), features(10, 90));
    let expected = folder.json(&line)["target_prior"].clone();
    let spelt = |text: &str, [no, yes]: [&str; 2]| text.replace("east", no).replace("west", yes);
    folder.write("train.csv", spelt(&train, ["FALSE", "TRUE"]));
    for words in [["false", "true"], ["0", "1"]] {
        folder.write("batch.csv", spelt(&batch, words));
        assert_eq!(folder.json(&line)["target_prior"], expected);
    }
    folder.run(&format!("{line} --save model"));
    let in_millimetres = each_line(&spelt(&batch, ["0", "1"]), |row, line| {
        if row == 0 { line.to_owned() } else { format!("9{line}") }
    });
    for (batch, cause) in [
        (spelt(&batch, ["", ""]), "mostly empty"),
        (batch, "did not see"),
        (in_millimetres, "outside the range"),
    ] {
        folder.write("batch.csv", batch);
        folder.refuses(&line, 1, &[cause]);
        folder.refuses("predict --model model --target batch.csv --out out.csv", 1, &[cause]);
        assert!(folder.advised(&line)[0].status.success());
    }

    folder.write("train.csv", "1 0:2 1:1 5:1\n2 1:2\n".repeat(10));
    folder.write("batch.csv", "1 1:2 2:1\n".repeat(30));
    folder.refuses(ADAPT, 1, &["counted from 1"]);
}

#[test]
fn a_column_of_vectors_is_a_feature_for_each_position() {
    let folder = Folder::new();
    let spread = |text: &str| text.replace("east", "0").replace("west", "1");
    let packed = |text: &str| {
        each_line(&spread(text), |row, line| {
            let (x, label) = line.rsplit_once(',').unwrap();
            if row == 0 { "x,label".to_owned() } else { format!("\"[{x}]\",{label}") }
        })
    };
    let mixes = [&spread as &dyn Fn(&str) -> String, &packed].map(|form| {
        folder.write("train.csv", form(&features(60, 60)));
        folder.write("batch.csv", form(&features(10, 90)));
        folder.json(ADAPT)["target_prior"].clone()
    });
    assert_eq!(mixes[0], mixes[1]);
    folder.write("batch.csv", "x\n\"[1,0,3]\"\n");
    folder.refuses(ADAPT, 1, &["3 values"]);
}
