//! Files as people save them give the right value, or a message that names the cause.

use crate::support::{
    ADAPT, ESTIMATE, Folder, HOLDOUT, TARGET, assert_near, each_line, features, warning_kinds,
};

#[track_caller]
fn gives_three_quarters(holdout: impl AsRef<[u8]>, target: impl AsRef<[u8]>, flags: &str) {
    let folder = Folder::new();
    folder.write("holdout.csv", holdout);
    folder.write("target.csv", target);
    let report = folder.json(&format!("{ESTIMATE} {flags}"));
    assert_near(&report["target_prior"], &[0.25, 0.75], 1e-9);
    assert_eq!(report["rows"], 3);
}

#[track_caller]
fn refused(holdout: impl AsRef<[u8]>, target: impl AsRef<[u8]>, parts: &[&str]) {
    let folder = Folder::new();
    folder.write("holdout.csv", holdout);
    folder.write("target.csv", target);
    folder.refuses(ESTIMATE, 1, parts);
}

#[test]
fn dialects_of_delimited_text() {
    let forms: [fn(&str) -> String; 14] = [
        |text| text.replace(',', ";").replace('.', ","),
        |text| text.replace(',', "\t"),
        |text| text.replace(',', "|"),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace('\n', "\r"),
        |text| text.replace(',', " , ").replace('\n', " \n\n"),
        |text| format!("sep=,\nScores of May,,\n\n{text},,\n"),
        |text| {
            each_line(text, |_, line| {
                format!("\"{}\"", line.replace(',', "\",\"").replace('.', ","))
            })
        },
        |text| {
            each_line(
                text,
                |row, line| if row == 0 { format!(",{line}") } else { format!("{row},{line}") },
            )
        },
        |text| {
            each_line(
                text,
                |row, line| if row == 0 { line.to_owned() } else { format!("{row},{line}") },
            )
            .replace(',', " ")
        },
        |text| {
            each_line(text, |row, line| {
                if row == 0 { format!("id,day,{line}") } else { format!("{row},2024-05-01,{line}") }
            })
        },
        |text| text.replacen("cat,dog", ".pred_cat,.pred_dog", 1),
        |text| text.replacen("cat,dog", "P(Cat),P(Dog)", 1),
        |text| text.split_once('\n').unwrap().1.to_owned(),
    ];
    for form in forms {
        gives_three_quarters(form(HOLDOUT), TARGET, "");
        gives_three_quarters(HOLDOUT, form(TARGET), "");
    }
    gives_three_quarters(
        HOLDOUT.replace("dog", "un émeu"),
        TARGET.replace("dog", "un\u{a0}e\u{301}meu"),
        "",
    );
    let utf16: Vec<u8> =
        format!("\u{feff}{TARGET}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    gives_three_quarters(HOLDOUT, utf16, "");
    gives_three_quarters(HOLDOUT, "dog,cat\n25%,75%\n75%,25%\n87.5%,12.5%", "");
}

#[test]
fn one_score_logits_and_predicted_labels() {
    let single = "score,label\n0.125,0\n0.375,0.0\n0.625,+1\n0.875,1.0\n";
    gives_three_quarters(single, "score\n0,25\n0,75\n0,875\n", "");
    gives_three_quarters(single, "0,1\n0.75,0.25\n0.25,0.75\n0.125,0.875\n", "");
    gives_three_quarters(HOLDOUT, "id,p_cat\n1,0.75\n2,0.25\n3,0.125\n", "");
    gives_three_quarters(single, "17,0.75,0.25\n18,0.25,0.75\n19,0.125,0.875\n", "");
    refused("score,label\n0.9,0\n0.1,1\n", "score\n0.5\n", &["lower on its rows", "--positive"]);
    let unnamed = "score\n0.25\n0.75\n0.875\n";
    refused(HOLDOUT, unnamed, &["--positive"]);
    gives_three_quarters(HOLDOUT, unnamed, "--positive dog");

    let logs = |text| {
        each_line(text, |_, line| {
            line.split(',')
                .map(|cell| cell.parse::<f64>().map_or(cell.to_owned(), |p| p.ln().to_string()))
                .collect::<Vec<_>>()
                .join(",")
        })
    };
    refused(HOLDOUT, logs(TARGET), &["line 2", "log-probabilities", "--logits"]);
    gives_three_quarters(logs(HOLDOUT), logs(TARGET), "--logits");

    let folder = Folder::new();
    folder.write("holdout.csv", "predicted,label\ncat,cat\ncat,cat\ncat,dog\ndog,dog\n");
    folder.write("target.csv", "predicted\ncat\ncat\ncat\ndog\n");
    assert_near(
        &folder.json("estimate --holdout holdout.csv --target target.csv")["target_prior"],
        &[0.5, 0.5],
        1e-9,
    );
    folder.refuses(ESTIMATE, 1, &["only predicted labels", "acc"]);
    let hard = "estimate --holdout holdout.csv --target target.csv --method BBSE-Hard";
    assert_near(&folder.json(hard)["target_prior"], &[0.5, 0.5], 1e-9);
    for calibration in [" --calibration ts", ":calibration=ts"] {
        folder.refuses(&format!("{hard}{calibration}"), 1, &["calibration needs probabilities"]);
    }
}

#[test]
fn binary_formats() {
    let folder = Folder::new();
    for (holdout, target) in [
        (
            "$FIXTURES/holdout.f16.npy --holdout-labels $FIXTURES/labels.npy",
            "$FIXTURES/target.fortran.npy",
        ),
        ("$FIXTURES/holdout.xlsx", "$FIXTURES/target.parquet"),
        ("holdout.csv", "$FIXTURES/target.csv.gz"),
    ] {
        let report =
            folder.json(&format!("estimate --method pacc --holdout {holdout} --target {target}"));
        assert_near(&report["target_prior"], &[0.25, 0.75], 1e-9);
    }
    assert!(
        folder
            .run("estimate --holdout holdout.csv --target $FIXTURES/target.parquet --by day")
            .starts_with("== 2024-05-01")
    );
    for out in ["out.npy", "out.parquet"] {
        folder.run(&format!(
            "correct --train-prior 0.5,0.5 --target-prior 0.5,0.5 --probs target.csv --out {out}"
        ));
        assert_near(
            &folder.json(&ESTIMATE.replace("target.csv", out))["target_prior"],
            &[0.25, 0.75],
            1e-9,
        );
    }
    let piped = folder
        .command(&ESTIMATE.replace("target.csv", "- --out -"))
        .stdin(std::fs::File::open(folder.path("target.csv")).unwrap())
        .output();
    assert_eq!(String::from_utf8(piped.unwrap().stdout).unwrap().lines().count(), 4);
}

#[test]
fn bad_scores_are_named() {
    refused(
        HOLDOUT,
        "cat,dog\r\n0.5,0.5\r\n\r\n0.5,NaN\r\n",
        &["target.csv, line 4, column 'dog'", "missing"],
    );
    refused(HOLDOUT, "cat,dog\n0.5,0.5\n\n25,75\n", &["line 4", "percentages"]);
    refused(HOLDOUT, "cat,dog\n0.5,0.5\n0.5,0.5\n0.5", &["line 4", "cut short"]);
    refused(HOLDOUT, "cat,dog\n", &["no rows"]);
    refused(HOLDOUT, "cat,dog,emu\n0.5,0.49,0.01\n", &["'emu'", "holdout lacks"]);
    refused(
        HOLDOUT,
        "cow,hen\n0.5,0.5\n",
        &["lacks the holdout's columns", "--score-columns cow,hen --classes cat,dog"],
    );
    refused(
        "cat,dog,emu,label\n0.7,0.2,0.1,cat\n0.2,0.7,0.1,dog\n",
        TARGET,
        &["class 'emu' has no holdout rows"],
    );
    refused(
        format!("{HOLDOUT}0.5,0.5,Dog\n"),
        TARGET,
        &["line 6", "letter case", "--case-sensitive"],
    );
    refused(format!("{HOLDOUT}0.5,0.5,cow\n"), TARGET, &["line 6", "'cow'"]);
    refused(TARGET, TARGET, &["--label"]);
    let legacy = b"cat,dog,note\n0.75,0.25,caf\xe9\n0.25,0.75,\n0.125,0.875,\n";
    refused(HOLDOUT, legacy, &["line 2", "--encoding"]);
    gives_three_quarters(HOLDOUT, legacy, "--encoding windows-1252");
}

#[test]
fn feature_tables_bind_by_name_and_count_their_repairs() {
    let folder = Folder::new();
    let line = format!("{ADAPT} --method pacc");
    let expected = folder.json(&line)["target_prior"].clone();
    let reversed =
        |text: &str| each_line(text, |_, line| line.rsplit(',').collect::<Vec<_>>().join(","));
    for batch in
        [reversed(&features(10, 90)), features(10, 90).split_once('\n').unwrap().1.to_owned()]
    {
        folder.write("batch.csv", batch);
        assert_eq!(folder.json(&line)["target_prior"], expected);
    }
    folder.write(
        "train.csv",
        each_line(&features(60, 60), |row, line| {
            format!("{},{line}", if row == 0 { "notes" } else { "" })
        }),
    );
    assert_eq!(folder.json(&line)["target_prior"], expected);
    let header = "% fish\n@relation fish\n@attribute length numeric\n@attribute 'port' {east,west}\n@attribute label {cod,tuna}\n@data\n";
    folder.write(
        "train.csv",
        header.to_owned() + &features(60, 60).split_once('\n').unwrap().1.replace("east", "'east'"),
    );
    assert_eq!(folder.json(&line)["target_prior"], expected);

    // The training mean is 1.975, and of the two equally common ports the first is the fill.
    folder.write("batch.csv", "length,port\n?,NA\n1.975,east\n2,north\n");
    let report = folder.json(&format!("{line} --out out.csv"));
    assert!(
        ["missing_values", "unseen_categories"]
            .iter()
            .all(|kind| warning_kinds(&report).contains(kind))
    );
    let cod: Vec<f64> = folder
        .read("out.csv")
        .lines()
        .skip(1)
        .map(|row| row.split(',').next().unwrap().parse().unwrap())
        .collect();
    assert!((cod[0] - cod[1]).abs() < 1e-9);

    folder.write("batch.csv", "length\n1\n");
    folder.refuses(&line, 1, &["no column 'port'"]);
    folder.write("batch.csv", "length;port\n1,234;east\n");
    folder.refuses(&line, 1, &["line 2", "--decimal"]);
    folder.write("train.csv", features(60, 60) + "1.2x,east,cod\n");
    folder.refuses(&line, 1, &["line 122, column 'length'", "--categorical"]);
}

#[test]
fn an_identifier_draws_a_warning_until_it_is_ignored() {
    let folder = Folder::new();
    let with_ids = each_line(&features(60, 60), |row, line| {
        if row == 0 { format!("fish_id,{line}") } else { format!("{row},{line}") }
    });
    folder.write("train.csv", &with_ids);
    folder.write("batch.csv", &with_ids);
    assert!(warning_kinds(&folder.json(ADAPT)).contains(&"identifier_column"));
    assert!(
        warning_kinds(&folder.json(&format!("{ADAPT} --ignore fish_id --out out.csv"))).is_empty()
    );
    assert!(folder.read("out.csv").starts_with("fish_id,label,cod,tuna,predicted\n1,cod,"));
}

#[test]
fn libsvm_features_that_are_never_mentioned_are_zero() {
    let folder = Folder::new();
    folder.write("train.csv", "+1 1:2 3:1 \n-1 2:2 # a comment\n".repeat(10));
    folder.write("batch.csv", "+1 1:2\n-1 2:2\n+1 1:3\n+1 1:2\n");
    let report = folder.json(&format!("{ADAPT} --method acc --out out.csv"));
    assert_near(&report["target_prior"], &[0.25, 0.75], 1e-9);
    assert!(folder.read("out.csv").starts_with("label,-1,+1,predicted\n+1,"));
}
