//! Our own parsers, on what they should read and on what they should refuse without a panic.

use ls_io::{
    Column, Input, LabelledFeatures, LabelledScores, Options, PredictionWriter, ScoreReader,
};
use proptest::collection::vec;
use proptest::prelude::*;

use ls_tests::seeded;

fn input(bytes: &[u8]) -> Input {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Input::open(file.path(), &Options::default()).unwrap()
}

/// A table of two features and a label in each text format.
fn formats(rows: &[(f64, f64)]) -> Vec<String> {
    let lines = |line: &dyn Fn(f64, f64, usize) -> String| {
        rows.iter().enumerate().map(|(i, &(a, b))| line(a, b, i % 2) + "\n").collect::<String>()
    };
    let csv = lines(&|a, b, y| format!("{a:.2},{b:e},{y}"));
    let grouped = |x: f64| {
        let text = format!("{x:.2}").replace('.', ",");
        if x.abs() < 1000.0 {
            text
        } else {
            format!("{}.{}", &text[..text.len() - 6], &text[text.len() - 6..])
        }
    };
    vec![
        format!("a,b,label\n{csv}"),
        csv.replace(',', "   "),
        format!(
            "Title\r\na;b;label\r\n{}",
            lines(&|a, b, y| format!("{};{};{y}\r", grouped(a), grouped(b)))
        ),
        format!(
            "@RELATION r\n@attribute a real\n@attribute 'b c' real\n@attribute y {{0,1}}\n@data\n{csv}"
        ),
        lines(&|a, b, y| format!("{y} 1:{a} 2:{b}")),
    ]
}

fn rows() -> impl Strategy<Value = Vec<(f64, f64)>> {
    let number = || (-9_999_999..9_999_999).prop_map(|cents| f64::from(cents) / 100.0);
    vec((number(), number()), 2..12)
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../ls-cli/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_text_format_gives_back_its_numbers(rows in rows()) {
        let expected = [0, 1].map(|j| Column::Numbers(rows.iter().map(|&(a, b)| Some([a, b][j])).collect()));
        for text in formats(&rows) {
            let table = LabelledFeatures::read(&input(text.as_bytes()), None).unwrap();
            assert!(table.columns.iter().map(|column| &column.1).eq(&expected), "{text}");
            assert_eq!(table.labels, (0..rows.len()).map(|row| row % 2).collect::<Vec<_>>());
        }
    }

    #[test]
    fn decimals_round_as_the_standard_library_does(texts in vec("(0|[0-9]{1,4})\\.[0-9]{1,16}", 20)) {
        let lines: String = texts.iter().enumerate().map(|(row, text)| format!("{text},{}\n", row % 2)).collect();
        let table = LabelledFeatures::read(&input(format!("x,label\n{lines}").as_bytes()), None).unwrap();
        assert_eq!(table.columns[0].1, Column::Numbers(texts.iter().map(|text| text.parse().ok()).collect()));
    }

    #[test]
    fn a_stray_character_among_the_digits_is_refused(stray in "[/:a-d°é]", place in 2..9usize) {
        let mut text = "0.5000000".to_owned();
        text.insert_str(place, &stray);
        let file = format!("a,b,label\n0.5,0.5,a\n0.5,0.5,b\n{text},0.5,a\n");
        let error = LabelledScores::read(&input(file.as_bytes()), None).unwrap_err().to_string();
        assert!(error.contains("line 4") && error.contains("is not a number"), "{error}");
    }

    #[test]
    fn a_damaged_file_is_read_consistently_or_refused_by_name(rows in rows(), edits in vec((any::<usize>(), "[,;:\"'\n {}@%#a-c0-9.é-]{0,2}"), 1..5)) {
        let scores = b"id,p_a,p_b,label\n1,0.5,0.5,a\n2,0.25,0.75,b\n".to_vec();
        let binary = ["target.fortran.npy", "target.parquet", "holdout.xlsx"].map(fixture);
        for mut bytes in formats(&rows).into_iter().map(String::into_bytes).chain(binary).chain([scores]) {
            for (place, text) in &edits {
                let place = place % bytes.len();
                bytes.splice(place..=place, text.bytes());
            }
            let input = input(&bytes);
            let results = [
                LabelledFeatures::read(&input, None).map(|table| table.labels.iter().all(|&label| label < table.classes.n_classes())),
                LabelledScores::read(&input, None).map(|scores| scores.labels.len() == scores.posteriors.n_rows()),
                ScoreReader::with_n_classes(&input, 2).and_then(|mut reader| reader.next_chunk()).map(|chunk| chunk.is_some()),
            ];
            assert!(results.into_iter().all(|result| result.unwrap_or_else(|error| error.to_string().starts_with(input.name()))));
        }
    }
}

/// Rows of two scores in each layout that we parse ourselves. Every row is on a line of its own.
fn layouts(scores: &[u32]) -> Vec<String> {
    let lines = |header: &str, line: &dyn Fn(usize, f64, f64) -> String| {
        let line = |(row, &score): (usize, &u32)| {
            line(row, f64::from(score) / 64.0, f64::from(64 - score) / 64.0) + "\n"
        };
        header.to_owned() + &scores.iter().enumerate().map(line).collect::<String>()
    };
    vec![
        lines("id,a,b,note\n", &|row, a, b| format!("{row},{a:.6},{b:.6},n{row}")),
        lines("a;b;note\r\n", &|_, a, b| {
            format!("{a:.6};{b:.6};\"x;\"\"y\"\"\"\r").replace('.', ",")
        }),
        lines("id,p\n", &|row, a, b| format!("{row},\"[{a:.6}, {b:.6}]\"")),
        lines("", &|_, a, b| format!("__label__b {b:.6} __label__a {a:.6}")),
        lines("", &|row, a, b| format!(r#"{{"id":{row},"p":{{"b":{b:.6},"a":{a:.6}}}}}"#)),
    ]
}

/// Each row's score for `a`, and whether the reader warned.
fn read_scores(bytes: &[u8]) -> ls_io::Result<(Vec<f64>, bool)> {
    let input = input(bytes);
    let mut reader = ScoreReader::with_classes(&input, &["a".to_owned(), "b".to_owned()])?;
    let mut scores = Vec::new();
    while let Some((posteriors, _)) = reader.next_chunk()? {
        scores.extend(posteriors.rows().map(|row| row[0]));
    }
    Ok((scores, !input.warnings().is_empty()))
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_layout_gives_back_its_scores_in_every_encoding(scores in vec(1..64u32, 1..30)) {
        let expected: Vec<f64> = scores.iter().map(|&score| f64::from(score) / 64.0).collect();
        for text in layouts(&scores) {
            let marked = format!("\u{feff}{text}");
            for bytes in [
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                marked.into_bytes(),
                text.replace("\r\n", "\n").replace('\n', "\r\n").trim_end().into(),
            ] {
                assert_eq!(read_scores(&bytes).unwrap().0, expected, "{text}");
            }
        }
    }

    #[test]
    fn a_cut_file_gives_the_rows_that_are_left_or_an_error(scores in vec(1..64u32, 8..30), cut in 0.5..1.0) {
        for text in layouts(&scores) {
            let text = &text[..(text.len() as f64 * cut) as usize];
            let Ok((found, _)) = read_scores(text.as_bytes()) else { continue };
            let has_header = !text.starts_with(['{', '_']);
            assert_eq!(found.len(), text.trim_end().lines().count() - usize::from(has_header), "{text}");
            // Nothing shows that the last line has lost digits, or a class.
            for (found, &score) in found[..found.len() - 1].iter().zip(&scores) {
                assert_eq!(*found, f64::from(score) / 64.0, "{text}");
            }
        }
    }

    #[test]
    fn a_stray_mark_loses_no_row_in_silence(scores in vec(1..64u32, 8..30), marks in vec((0.3..1.0, "[\"',;:\\[\\]{} é]"), 1..4)) {
        for mut text in layouts(&scores) {
            for (place, mark) in &marks {
                let place = (0..(text.len() as f64 * place) as usize).rfind(|&i| text.is_char_boundary(i));
                text.insert_str(place.unwrap(), mark);
            }
            if let Ok((found, false)) = read_scores(text.as_bytes()) {
                assert_eq!(found.len(), scores.len(), "{text}");
            }
        }
    }

    #[test]
    fn a_damaged_binary_file_is_read_or_refused(edits in vec((any::<usize>(), any::<u8>()), 1..4)) {
        for name in ["target.typed.parquet", "target.list.parquet", "holdout.npz", "target.csv.zip", "target.csv.xz"] {
            let mut bytes = fixture(name);
            for &(place, byte) in &edits {
                let place = place % bytes.len();
                bytes[place] = byte;
            }
            let input = input(&bytes);
            let result = ScoreReader::with_n_classes(&input, 2).and_then(|mut reader| {
                let mut n_rows = 0;
                while let Some((posteriors, _)) = reader.next_chunk()? {
                    n_rows += posteriors.n_rows();
                }
                Ok(n_rows)
            });
            assert!(result.map_or_else(|error| error.to_string().starts_with(input.name()), |n_rows| n_rows >= 3), "{name}");
        }
    }
}

#[test]
fn rows_and_line_numbers_hold_across_a_long_file_of_mixed_lines() {
    const ROWS: usize = 30_000;
    let share = |row: usize| (row % 1000) as f64 / 1000.0;
    for ending in ["\n", "\r\n", "\r"] {
        let mut file = format!("note,a,b,label{ending}");
        let mut lines = 1;
        for row in 0..ROWS {
            let (note, extra_lines) = match row % 4999 {
                7 => (format!("\"two,{ending}lines\""), 1),
                8 => (format!("{ending}after a blank line"), 1),
                _ => ("é€".repeat(row % 5) + "x", 0),
            };
            let a = share(row);
            let label = ["a", "b"][row % 2];
            file += &format!("{note},{a},{:.6},{label}{ending}", 1.0 - a);
            lines += 1 + extra_lines;
        }
        let scores = LabelledScores::read(&input(file.as_bytes()), None).unwrap();
        assert_eq!(scores.labels, (0..ROWS).map(|row| row % 2).collect::<Vec<_>>());
        for (row, posterior) in scores.posteriors.rows().enumerate() {
            assert!((posterior[0] - share(row)).abs() < 1e-12);
        }

        let latin = [file.as_bytes(), b"caf\xe9,0.5,0.5,a\n"].concat();
        let error = LabelledScores::read(&input(&latin), None).unwrap_err().to_string();
        assert!(error.contains(&format!("line {}: the text is not UTF-8", lines + 1)), "{error}");
    }
}

#[test]
fn the_writer_refuses_rows_that_do_not_fit() {
    let holdout = LabelledScores::read(&input(b"a,b,label\n1,0,a\n0,1,b\n"), None).unwrap();
    let mut reader =
        ScoreReader::in_form(&input(b"id,a,b\nx,0.5,0.5\n"), &holdout.form(), None).unwrap();
    let (posteriors, side) = reader.next_chunk().unwrap().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let row = posteriors.as_slice();
    for (carried, rows, cause) in [
        (vec![], vec![row, row], "2 rows in place of 1"),
        (vec![], vec![&row[..1]], "1 probabilities in place of 2"),
        (vec!["id".to_owned()], vec![row], "0 carried columns in place of 1"),
    ] {
        let path = folder.path().join("out.npy");
        let writer = PredictionWriter::create(&path, &carried, &holdout.classes, &[]).unwrap();
        let error = writer
            .encoder()
            .encode(&side, &Vec::from_iter(rows.into_iter().map(Some)), |_, _, _| ())
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
