//! Streams a file of probabilities: `cargo run --example count_rows -- scores.csv 3`.

use ls_io::{Input, Options, ScoreReader};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [path, n_classes] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("give a file and its number of classes".into());
    };
    let mut reader = ScoreReader::with_n_classes(
        &Input::open(path.as_ref(), &Options::default())?,
        n_classes.parse()?,
    )?;
    let mut counts = vec![0; reader.classes().n_classes()];
    while let Some((posteriors, _)) = reader.next_chunk()? {
        for class in posteriors.predicted() {
            counts[class] += 1;
        }
    }
    for (class, count) in reader.classes().labels().iter().zip(counts) {
        println!("{count} rows are most likely {class}");
    }
    Ok(())
}
