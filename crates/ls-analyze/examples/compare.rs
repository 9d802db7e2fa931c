//! Runs every built-in method on one shifted batch of scores.

use ls_analyze::quantify::Error;
use ls_analyze::{Holdout, Posteriors, registry};

/// Scores spread evenly over a range, as a stand-in for a classifier's output on one class.
fn scores(count: u32, low: f64, high: f64) -> impl Iterator<Item = f64> {
    (0..count).map(move |i| low + (high - low) * (f64::from(i) + 0.5) / f64::from(count))
}

fn batch(negatives: u32, positives: u32) -> Result<Posteriors, Error> {
    let scores: Vec<f64> = scores(negatives, 0.0, 0.7).chain(scores(positives, 0.3, 1.0)).collect();
    Ok(Posteriors::binary(&scores)?)
}

fn main() -> Result<(), Error> {
    let holdout = Holdout::new(batch(500, 500)?, &[[0; 500], [1; 500]].concat())?;
    let target = batch(100, 400)?;
    println!("class 1 is 0.800 of the target");
    for name in registry::names() {
        let estimate = registry::method(name)?.fit(&holdout)?.estimate(&target)?;
        println!("{name:>12}: {:.3}", estimate.target_prior()[1]);
    }
    Ok(())
}
