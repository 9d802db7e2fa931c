//! Corrects a matrix of posteriors for a target in which one class cannot occur.

use ls_core::{Error, Posteriors, Prior, Weights};

fn main() -> Result<(), Error> {
    let source_prior = Prior::new([0.5, 0.3, 0.2])?;
    let target_prior = Prior::new([0.2, 0.8, 0.0])?;
    let weights = Weights::from_priors(&source_prior, &target_prior)?;

    let posteriors = Posteriors::from_rows(&[[0.6, 0.3, 0.1], [0.0, 0.0, 1.0]])?;
    for (row, corrected) in posteriors.reweight_partial(&weights)?.rows().enumerate() {
        match corrected {
            Some(corrected) => println!("row {row}: {corrected:.3?}"),
            None => println!("row {row}: impossible under the target prior"),
        }
    }
    Ok(())
}
