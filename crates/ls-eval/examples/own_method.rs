//! Compares a method of your own with a built-in one.

use ls_eval::adapt::{Features, Frame};
use ls_eval::quantify::{self, Classes, Estimate, Holdout, Method, Posteriors, Prior, Quantifier};
use ls_eval::{Data, Experiment, Protocol};

/// The baseline that always answers the source prior.
struct NoShift;

struct Constant(Prior);

impl Method for NoShift {
    fn fit(&self, holdout: &Holdout) -> quantify::Result<Box<dyn Quantifier>> {
        Ok(Box::new(Constant(holdout.label_prior().clone())))
    }
}

impl Quantifier for Constant {
    fn estimate(&self, _: &Posteriors) -> quantify::Result<Estimate> {
        Estimate::from_prior(self.0.clone(), self.0.clone())
    }
}

fn main() -> ls_eval::Result<()> {
    let labels: Vec<usize> = (0..3000).map(|row| row % 3).collect();
    let rows: Vec<[f64; 1]> =
        (0..3000).map(|row| [f64::from(row % 3) + f64::from(row).sin()]).collect();
    let frame = Frame::from_features(&Features::from_rows(&rows)?);
    let data = Data::features("waves", frame, &Classes::new(["low", "middle", "high"])?, &labels)?;

    let experiment = Experiment::new(Protocol::uniform()).data(data).splits(6);
    print!(
        "{}",
        experiment.method("no shift", NoShift).method_from("auto", "auto")?.run()?.markdown()
    );
    Ok(())
}
