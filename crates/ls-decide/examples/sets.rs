//! Prediction sets for a mix in which the second class has become rare.

use ls_decide::ls_core::Weights;
use ls_decide::{Posteriors, Prior, Result, Sets};

fn main() -> Result<()> {
    let scores: Vec<f64> = (0..200).map(|row| f64::from(row) / 200.0).collect();
    let labels: Vec<usize> = (0..200).map(|row| usize::from(row * 37 % 200 < row)).collect();
    let mix = Prior::binary(0.2)?;
    let weights = Weights::from_priors(&Prior::from_labels(&labels, 2)?, &mix)?;

    let sets =
        Sets::weighted(&Posteriors::binary(&scores)?.reweight(&weights)?, &labels, &mix, 0.9)?;
    for score in [0.1, 0.8, 0.99] {
        let corrected = weights.correct_binary(score)?;
        println!("{score}: {:?}", sets.members(corrected.posterior()).collect::<Vec<_>>());
    }
    Ok(())
}
