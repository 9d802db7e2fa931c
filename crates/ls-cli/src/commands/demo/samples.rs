//! The made-up files that the examples in the help and the manual run on.

use std::path::Path;

use clap::{Args, FromArgMatches};
use npyz::WriterBuilder;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use crate::commands::pick::Pick;
use crate::failure::{Failure, Result, about};
use crate::terminal;

/// The folder of fixed samples.
const CATCHES: &str = "catches";

/// What `pick` writes for `runs.csv`, with the labels filled in.
const LABELLED: &str = "labelled.csv";

const JUDGED: [(&str, usize); 6] = [
    ("fail,fail", 90),
    ("unsure,fail", 30),
    ("pass,fail", 30),
    ("fail,pass", 6),
    ("unsure,pass", 9),
    ("pass,pass", 135),
];

/// Each system and verdict, with its rows that truly fail and that truly pass.
const RUNS: [(&str, [usize; 2]); 6] = [
    ("A,fail", [1500, 100]),
    ("A,unsure", [500, 150]),
    ("A,pass", [500, 2250]),
    ("B,fail", [1200, 120]),
    ("B,unsure", [400, 180]),
    ("B,pass", [400, 2700]),
];

const CARDS: [(&str, usize); 8] = [
    ("0.1,ok", 720),
    ("0.4,ok", 120),
    ("0.6,ok", 80),
    ("0.9,ok", 80),
    ("0.1,fraud", 80),
    ("0.4,fraud", 80),
    ("0.6,fraud", 120),
    ("0.9,fraud", 720),
];

const PAYMENTS: [(&str, usize); 4] = [("0.1", 6880), ("0.4", 1180), ("0.6", 820), ("0.9", 1120)];

/// A test with a sensitivity of 0.8 and a specificity of 0.98.
const STUDY: [&str; 4] = [
    "positive,positive,80",
    "negative,positive,20",
    "positive,negative,10",
    "negative,negative,490",
];

const PORTS: [&str; 6] = ["Bergen", "Brest", "Cork", "Hull", "Porto", "Vigo"];

/// Writes them all, unless the folder has a file with one of their names.
pub fn write(folder: &Path, seed: u64) -> Result<()> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut files =
        Vec::from_iter(contents(rng)?.into_iter().map(|(name, bytes)| (name.to_owned(), bytes)));
    files.extend(catches(rng));
    let mut paths = files
        .iter()
        .map(|(name, _)| name.as_str())
        .chain([LABELLED, CATCHES])
        .map(|name| folder.join(name));
    if let Some(path) = paths.find(|path| path.symlink_metadata().is_ok()) {
        return Err(Failure::Usage(format!(
            "{} is there already; name another folder",
            path.display()
        )));
    }
    let name = folder.display().to_string();
    std::fs::create_dir_all(folder.join(CATCHES)).map_err(about(&name))?;
    for (name, bytes) in &files {
        ls_io::write_whole(&folder.join(name), bytes)?;
    }
    write_labelled(folder)?;
    terminal::print(terminal::printable(&format!(
        "Wrote {} made-up files to {name}. In that folder, try\n  \
         labelshift estimate --holdout validation.csv --target production.csv",
        files.len() + 1
    )))
}

fn contents(rng: &mut ChaCha8Rng) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let validation = pets(rng, 3000, |_| 0.5);
    let production = pets(rng, 3000, |_| 0.2);
    let log = pets(rng, 9000, |row| if row < 6000 { 0.2 } else { 0.7 });
    let month = |row: usize| format!("2026-{:02}", 1 + row / 500);
    let runs = RUNS.map(|(row, [failed, passed])| (row, failed + passed));
    let labels: Vec<i64> = validation.iter().map(|pet| pet.is_dog.into()).collect();
    let scores =
        |pets: &[Pet]| Vec::from_iter(pets.iter().flat_map(|pet| [1.0 - pet.score, pet.score]));
    Ok(vec![
        (
            "validation.csv",
            table("month,cat,dog,label", &validation, |row, pet| {
                format!("{},{},{}", month(row), pet.scores(), pet.label())
            }),
        ),
        (
            "production.csv",
            table("day,cat,dog", &production, |row, pet| {
                format!("{},{}", ["mon", "tue", "wed"][row / 1000], pet.scores())
            }),
        ),
        (
            "survey.csv",
            table("w,cat,dog", &production, |row, pet| format!("{},{}", 1 + row % 3, pet.scores())),
        ),
        (
            "partly-labelled.csv",
            table("cat,dog,label", &production, |row, pet| {
                format!("{},{}", pet.scores(), if row % 10 == 0 { pet.label() } else { "" })
            }),
        ),
        ("request.csv", table("cat,dog", &production[..1], |_, pet| pet.scores())),
        (
            "log.csv",
            table("day,cat,dog", &log, |row, pet| {
                format!("2026-07-{:02},{}", 1 + row / 1000, pet.scores())
            }),
        ),
        ("val.npy", npy(&[3000, 2], &scores(&validation))?),
        ("y.npy", npy(&[3000], &labels)?),
        ("prod.npy", npy(&[3000, 2], &scores(&production))?),
        ("judged.csv", repeated("verdict,label", &JUDGED)),
        ("runs.csv", repeated("system,verdict", &runs)),
        ("cards.csv", repeated("score,label", &CARDS)),
        ("payments.csv", repeated("score", &PAYMENTS)),
        ("train.csv", fish(rng, 1800, 0.5)),
        ("batch.csv", fish(rng, 600, 0.85)),
        ("answers.csv", answers(rng, 500)),
        ("study.csv", repeated("verdict,label,n", &STUDY.map(|row| (row, 1)))),
        ("screened.csv", repeated("verdict", &[("positive", 490), ("negative", 4510)])),
        ("posts.csv", posts(rng, 500)),
        ("experiment.toml", include_bytes!("experiment.toml").to_vec()),
    ])
}

/// A cat or a dog, with a classifier's probability that it is a dog.
struct Pet {
    is_dog: bool,
    score: f64,
}

impl Pet {
    fn scores(&self) -> String {
        format!("{:.4},{:.4}", 1.0 - self.score, self.score)
    }

    fn label(&self) -> &'static str {
        if self.is_dog { "dog" } else { "cat" }
    }
}

/// Each pet has one normal feature, around −1 or 1. So where half are dogs, its log-odds are twice that.
fn pets(rng: &mut ChaCha8Rng, n_rows: usize, share_of_dogs: impl Fn(usize) -> f64) -> Vec<Pet> {
    let pet = |row| {
        let is_dog = rng.random_bool(share_of_dogs(row));
        let feature = normal(rng) + if is_dog { 1.0 } else { -1.0 };
        Pet { is_dog, score: 1.0 / (1.0 + (-2.0 * feature).exp()) }
    };
    (0..n_rows).map(pet).collect()
}

/// Cod and tuna, which overlap in length and in depth. The port says nothing.
fn fish(rng: &mut ChaCha8Rng, n_rows: usize, share_of_tuna: f64) -> Vec<u8> {
    let are_tuna: Vec<bool> = (0..n_rows).map(|_| rng.random_bool(share_of_tuna)).collect();
    table("length,depth,port,label", &are_tuna, |row, &is_tuna| {
        let (label, length, depth) =
            if is_tuna { ("tuna", 100.0, 120.0) } else { ("cod", 80.0, 150.0) };
        let (length, depth) = (length + 15.0 * normal(rng), depth + 30.0 * normal(rng));
        format!("{length:.0},{depth:.0},{},{label}", PORTS[row % PORTS.len()])
    })
}

/// Twelve samples of fish with no labels, and the file of their true mixes.
fn catches(rng: &mut ChaCha8Rng) -> Vec<(String, Vec<u8>)> {
    const ROWS: usize = 250;
    let (mut files, mut mixes) = (Vec::new(), "id,cod,tuna\n".to_owned());
    for sample in 0..12 {
        let share_of_tuna = rng.random();
        let labelled = String::from_utf8_lossy(&fish(rng, ROWS, share_of_tuna)).into_owned();
        let tuna = labelled.matches("tuna").count() as f64 / ROWS as f64;
        mixes += &format!("{sample},{:.3},{tuna:.3}\n", 1.0 - tuna);
        let lines = labelled
            .lines()
            .filter_map(|line| line.rsplit_once(','))
            .flat_map(|(features, _)| [features, "\n"]);
        files.push((format!("{CATCHES}/{sample}.txt"), String::from_iter(lines).into_bytes()));
    }
    files.push(("prevalences.csv".to_owned(), mixes.into_bytes()));
    files
}

/// Three systems answer the same questions, of which some are harder. Every third question has its labels.
fn answers(rng: &mut ChaCha8Rng, n_questions: usize) -> Vec<u8> {
    let difficulties = Vec::from_iter((0..n_questions).map(|_| normal(rng)));
    table("question,system,verdict,label", &difficulties, |question, difficulty| {
        let answer = |(system, skill): (&str, f64)| {
            let is_right = skill + 0.4 * normal(rng) > *difficulty;
            let [verdict, label] = [is_right != rng.random_bool(0.1), is_right]
                .map(|is| if is { "pass" } else { "fail" });
            format!("q{question},{system},{verdict},{}", if question % 3 == 0 { label } else { "" })
        };
        [("baseline", 0.0), ("tuned", 0.4), ("large", 0.45)].map(answer).join("\n")
    })
}

/// A year of posts, of which every tenth has a label. The share that is angry rises by 1.5 points a month, and by a point
/// for ten likes. The classifier grows too quick to see anger, so its own rate rises faster.
fn posts(rng: &mut ChaCha8Rng, in_a_month: usize) -> Vec<u8> {
    table("month,likes,angry,calm,label", &vec![(); 12 * in_a_month], |row, ()| {
        let (month, likes) = (row / in_a_month, rng.random_range(0..100));
        let is_angry = rng.random_bool(0.1 + 0.015 * month as f64 + 0.001 * f64::from(likes));
        let feature = normal(rng) + if is_angry { 1.5 } else { -1.5 } + 0.1 * month as f64;
        let score = 1.0 / (1.0 + (1.5 - 3.0 * feature).exp());
        let label =
            [["", ""], ["calm", "angry"]][usize::from(row % 10 == 0)][usize::from(is_angry)];
        format!("2025-{:02},{likes},{score:.4},{:.4},{label}", 1 + month, 1.0 - score)
    })
}

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}

fn table<T>(header: &str, rows: &[T], mut line: impl FnMut(usize, &T) -> String) -> Vec<u8> {
    let lines: String =
        rows.iter().enumerate().map(|(row, value)| line(row, value) + "\n").collect();
    format!("{header}\n{lines}").into_bytes()
}

fn repeated(header: &str, rows: &[(&str, usize)]) -> Vec<u8> {
    table(header, rows, |_, &(row, count)| vec![row; count].join("\n"))
}

fn npy<T: npyz::AutoSerialize + Copy>(shape: &[u64], values: &[T]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer =
        npyz::WriteOptions::new().default_dtype().shape(shape).writer(&mut bytes).begin_nd()?;
    writer.extend(values.iter().copied())?;
    writer.finish()?;
    Ok(bytes)
}

/// Picks as the manual's example does, and plays the one who labels.
fn write_labelled(folder: &Path) -> Result<()> {
    let path = folder.join(LABELLED);
    let mut flags = vec!["pick".into(), "--budget=200".into()];
    for (flag, file) in
        [("--holdout=", "judged.csv"), ("--target=", "runs.csv"), ("--out=", LABELLED)]
    {
        flags.push(std::ffi::OsString::from_iter([flag.as_ref(), folder.join(file).as_os_str()]));
    }
    let matches = Pick::augment_args(clap::Command::new("pick")).try_get_matches_from(flags)?;
    let picked = Pick::from_arg_matches(&matches)?.write(0)?.picked;

    let labels = |(_, [failed, passed]): (&str, [usize; 2])| {
        [vec!["fail"; failed], vec!["pass"; passed]].concat()
    };
    let truth: Vec<&str> = RUNS.into_iter().flat_map(labels).collect();
    let blank = std::fs::read_to_string(&path)?;
    let lines: Vec<&str> = blank.lines().collect();
    let filled = table(lines[0], picked.rows(), |index, &(row, _)| {
        lines[index + 1].replacen(",,", &format!(",{},", truth[row]), 1)
    });
    Ok(ls_io::write_whole(&path, &filled)?)
}
